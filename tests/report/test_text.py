import io

import pytest
from rich.console import Console

from verifier.prove.result import NearMiss, Result
from verifier.report.markdown import summary
from verifier.report.terminal import explanation, verdict_table

NASTY = "[red]x[/bold] \x1b[2J :smile: | <b>@all</b> `` \r\n# y"


def printed(renderable, width=80):
    Console(file=(file := io.StringIO()), width=width).print(renderable)
    return file.getvalue()


def mixed():
    return [
        Result(id="a.fine", verdict="proved", strength="bounded"),
        Result(id="a." + "long_" * 30, verdict="undecided", reason="the budget ran out"),
        Result(id="a.vacuous", verdict="proved", strength="instance", near_misses=[NearMiss("proved", label="no x")]),
    ]


@pytest.mark.parametrize("width", [40, 80])
def test_the_table_gives_whole_ids_and_the_reason_for_each_surprise(width):
    text = printed(verdict_table(mixed()), width)
    assert all(result.id in text for result in mixed())
    words = " ".join(text.split())
    assert text.count("SURPRISE") == 2
    assert "the budget ran out" in words and "the near miss “no x” must be refuted" in words
    assert words.endswith("3 claims: 2 proved, 1 undecided. 2 surprises.")


def test_no_claim_is_said_plainly():
    assert "No claim was checked." in printed(verdict_table([]))
    assert "No claim was checked." in summary([])


def test_users_text_is_neither_markup_nor_control():
    result = Result(id=NASTY, statement=NASTY, reason=NASTY, draws={NASTY: NASTY}, formulas=[["name", NASTY]])
    for text in printed(verdict_table([result]), 200), printed(explanation(result), 200):
        assert "[red]x[/bold] \\x1b[2J :smile:" in text
        assert "\x1b" not in text and "\r" not in text
    row = summary([result]).splitlines()[-1]
    assert row.startswith("| ``` [red]") and row.replace(r"\|", "").count("|") == 6


def test_the_summary_puts_surprises_first():
    rows = summary(mixed()).splitlines()[-3:]
    assert ["Surprise" in row for row in rows] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lemma_02.joint", "ξ̄(h) = 3/4 > "),
        ("theorem_03.as_printed", "Laws and background"),
        ("theorem_03.as_printed", "τ₁, τ₂, P 2/33 try"),
        ("lemma_13.finite_class", "half always pays 1/2."),
        ("definition_06.as_printed", "are 1, −1/2, 3/2. One is negative. Their sum is 2, which is above 1."),
        ("theorem_10.finite_class", "by at most 1/2"),
        ("lemma_13.finite_class", "= 2/3 > 4/9 ="),
        ("proposition_09.pomdp_value", "Every choice of code fails (8 cases)."),
        ("example_01.dominance", "the probability (n + 1/2)/(n + 1)"),
        ("theorem_03.as_printed", "So no number bounds the errors."),
    ],
)
def test_an_explanation_shows_why_the_formula_fails(refutations, name, said):
    result = refutations[name]
    text = printed(explanation(result))
    assert said in " ".join(text.split())
    assert "exactrl replay" not in text, "nothing has written the witness"

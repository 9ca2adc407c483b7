import subprocess
import sys
from dataclasses import replace

import pytest

from theorems.binarisation import theorem_10
from verifier import InputError, P, Paper, check, claim, iid
from verifier.report.errata import write_errata

NASTY = r"\input{/x} $^_^$ 100% #1 & ~ {[ \\ ]] `a_b` \end{document} 日本語 " + "W" * 300
USERS = '''"""Lemma 1 says that a square is at most its root."""
from verifier import Paper, claim

ITEM = Paper("On Squares", "A. Writer").item("Lemma 1")


@claim(source=ITEM, expect="refuted", fault="missing hypothesis", needs="x is at most 1")
def as_printed(w):
    """For x ≥ 0, x² ≤ x."""
    x = w.real("x", 0)
    yield x**2 <= x


@claim(source=ITEM, repairs=[as_printed])
def repaired(w):
    """So it is on the unit interval."""
    x = w.real("x", 0, 1)
    yield x**2 <= x
'''


@claim(source=Paper("Coins").item("Lemma 1"), expect="refuted", fault="slip")
def certain(w):
    """A coin always pays."""
    yield P(iid({0: {0: "1/2", 1: "1/2"}}), [(0, 0, 1)]) == 1


def about(result, id, **source):
    return replace(result, id=id, source=result.source | source)


def test_each_fault_has_its_statement_inputs_and_correction(refutations, typeset, tmp_path):
    repair = check(theorem_10.repaired)
    first, second = write_errata([*refutations.values(), repair], tmp_path)
    assert [first.name, second.name] == ["binarisation.tex", "laws.tex"]
    text = " ".join(typeset(first))
    for said in "Version", "What is trusted", "Theorem 10 says", "Missing hypothesis", "Where it holds", "Correction":
        assert said in text
    assert "half always pays 1/2" in text and "Proof of the correction to Theorem 10" in text
    assert "3/4 > 5/8" in text, "the example that is written out is preferred to the one that was found"
    assert "halving_orders_lotteries" not in text, "a caution is no fault"
    text = " ".join(typeset(second))
    assert "Laws and background" in text and "2/33" in text


def test_a_paper_with_no_fault_gets_none(tmp_path):
    result = check(certain)
    assert write_errata([replace(result, fault=None), replace(result, source=None)], tmp_path) == []
    assert write_errata([replace(result, verdict="undecided", witness=None)], tmp_path) == []


def test_papers_that_share_a_module_or_a_title_get_files_of_their_own(tmp_path):
    titles = "Coins", "coins!", "../日本語"
    results = [about(check(certain), f"one.{n}", paper=title) for n, title in enumerate(titles)]
    assert [path.name for path in write_errata(results, tmp_path)] == ["coins.tex", "coins.2.tex", "paper.tex"]


def test_many_faults_and_hostile_text_stay_within_eight_pages(typeset, tmp_path):
    result = replace(check(certain), context=f"{NASTY}\n\n{NASTY}", holds=NASTY)
    results = [about(result, f"a.{n}", item=f"Lemma {n}", authors=NASTY, preface=NASTY * 9) for n in range(99)]
    *pages, _ = typeset(write_errata(results, tmp_path)[0])
    assert len(pages) == 8 and "only in the full report" in pages[-1]


def test_the_version_follows_the_findings(tmp_path):
    def version(result):
        return next(line for line in write_errata([result], tmp_path)[0].read_text().splitlines() if "Version" in line)

    assert version(check(certain)) == version(check(certain)) != version(replace(check(certain), statement="Other."))


def test_the_command_writes_a_users_erratum_and_removes_it_with_the_fault(tmp_path):
    def verify(text):
        (tmp_path / "squares.py").write_text(text, "utf-8")
        command = [sys.executable, "-m", "verifier.cli", "verify", "squares.py", "--no-pdf", "--jobs", "1"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return [path.name for path in (tmp_path / "build" / "errata").iterdir()]

    assert verify(USERS) == ["squares.tex"]
    assert "unit interval" in (tmp_path / "build" / "errata" / "squares.tex").read_text()
    assert verify(USERS.replace(', fault="missing hypothesis", needs="x is at most 1"', "")) == []


@pytest.mark.parametrize("options", [{"fault": "missing hypothesis"}, {"fault": "slip", "needs": "x > 0"}])
def test_a_missing_hypothesis_must_be_named(options):
    with pytest.raises(InputError, match="go together"):
        claim(**options)(certain.body)

import random
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

from verifier import P, Paper, Plot, Policy, V, Vstar, check, claim, defined, iid, mdp, span, term
from verifier.prove.result import NearMiss, Result
from verifier.report.document import write_report
from verifier.report.tex import MATHS

NASTY = r"\input{/x} $^_^$ 100% #1 & ~ {[ \\ ]] ^^M `a_b` \end{document} <|> 日本語 😀 é̄̌ Þ" + '"\x00\x1b ' + "W" * 300
HUGE = Fraction(7**900 - 1, 7**900)
PAPER = Paper(NASTY, NASTY)


def chart():
    points = [(n, Fraction(1, 2**n)) for n in range(1_000)]
    return Plot(NASTY, NASTY, NASTY, {NASTY: points, "zero": [(0, 0)], "one": [(1, 1)], "none": []}, logarithmic=True)


@claim(source=PAPER.item(NASTY), expect="refuted", fault="false result", unchecked=NASTY, plot=chart)
def hostile(w):
    mu = iid({NASTY: {HUGE: HUGE, 0: 1 - HUGE}, "V": {1: 1}}, name=NASTY)
    pi = Policy.always({NASTY: HUGE, "V": 1 - HUGE}, name=NASTY)
    w.assume(w.real(NASTY, 0, 1) >= 0, NASTY)
    yield V(mu, pi, HUGE, 3) == defined(NASTY, (NASTY, w.choice("k", [NASTY])), term(3)) + P(
        mu, [(NASTY, 0, HUGE)] * 30
    )


@claim(source=PAPER.item("Lemma 2", rests_on=[NASTY]))
def large(w):
    moves = {
        s: {a: [(Fraction(1, 9), (s + k) % 12, Fraction(a, 9)) for k in range(9)] for a in range(6)} for s in range(12)
    }
    yield Vstar(mdp(moves, dict.fromkeys(range(8), Fraction(1, 8))), "1/2", 6) <= 0


@claim
def doubling(w):
    """Twice x is x + x."""
    yield 2 * w.real("x") == w.real("x") + w.real("x")


def noise(seed):
    """Paragraphs of whatever might be taken for mathematics."""
    chance = random.Random(seed)
    atoms = [*MATHS, *"ax1 2(){}[]^_*'′″,.|=<-+…₀ᵗ⁻²\u0304\u030c\\$%#&`\"" * 6, "ln", "max", *[" "] * 120]
    return "\n\n".join("".join(chance.choices(atoms, k=400)) for _ in range(12))


def test_the_report_of_real_refutations(refutations, typeset, tmp_path):
    first, *rest = typeset(write_report(list(refutations.values()), tmp_path))
    assert "10 claims: 10 refuted. All as expected." in first
    assert "Theorem 10" in first and "finite_class" in first
    text = " ".join(rest)
    assert "What rests on what." in text and "The ratio halves at every step." in text
    claims, records = text.split("Machine records")
    assert records.count("exactrl replay witnesses/") == records.count("Method:") == len(refutations)
    assert "exactrl replay" not in claims and "Method" not in claims.replace("Methods, second", "")
    assert "needs a hypothesis: that the class contains each member’s pushforward" in first
    assert "enumerable semimeasures" in first


def test_hostile_text_huge_numbers_and_large_trees_stay_on_the_page(typeset, tmp_path):
    results = [check(hostile), check(large)]
    assert [result.verdict for result in results] == ["refuted", "refuted"]
    miss = NearMiss(**{name: getattr(results[0], name) for name in ("verdict", "witness", "shown_for")}, label=NASTY)
    results[0] = replace(results[0], statement=NASTY, context=noise(1), near_misses=[miss])
    results += [
        Result(id="../" + NASTY, reason=NASTY * 3, statement=noise(2), cites=[results[0].id], repairs=[NASTY]),
        Result(id="bare", verdict="undecided", near_misses=[NearMiss("error", label=NASTY, reason=NASTY)]),
    ]
    text = " ".join(typeset(write_report(results, tmp_path / "out")))
    assert r"\input{/x}" in text and "3 surprises" in text
    assert "It was checked whole and exact." in text
    assert "more rows in the witness" in text and "Some points are not drawn" in text
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_claims_with_no_paper(typeset, tmp_path):
    pages = typeset(write_report([check(doubling)], tmp_path))
    assert "1 claim: 1 proved. As expected." in pages[0] and "Proved (instance)" in pages[0]
    assert "falls" not in " ".join(pages)


def test_a_report_needs_no_sympy(tmp_path):
    script = """
import pathlib, sys
from theorems.laws import theorem_03
from verifier import check
from verifier.report.document import write_report
write_report([check(theorem_03.as_printed)], pathlib.Path(sys.argv[1]))
assert "sympy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_a_drawn_mdp_is_a_state_diagram(typeset, tmp_path):
    @claim(expect="refuted")
    def values_are_alike(w):
        M = w.mdp("M")
        yield span(M.Vstar) <= 1

    report = write_report([check(values_are_alike)], tmp_path)
    assert report.read_text().count("exactrl state]") >= 2
    assert "A box is an action with its reward" in " ".join(typeset(report))


def test_the_proof_leads_and_the_records_follow(typeset, tmp_path):
    result = replace(
        check(doubling),
        argument=[{"depth": 0, "says": ["Add x to itself."]}],
        lean="accepted",
        reason="no induction, because of a loop",
    )
    claims, records = " ".join(typeset(write_report([result], tmp_path))).split("Machine records")
    assert "to itself." in claims and "accepted by Lean" in claims and "Replay agrees" not in claims
    assert "Replay agrees at" in records and "Lean: Accepted" in records
    assert "no induction" not in (claims + records).lower()


def test_an_item_with_no_claim_has_a_row_and_its_reason(typeset, tmp_path):
    paper = Paper("Mine", preface="A glimpse is a short look.", unclaimed={"Definition 1": "It only names a set."})
    pages = typeset(write_report([check(replace(doubling, source=paper.item("Lemma 2")))], tmp_path))
    assert "Definition 1 has no claim" in pages[0]
    assert "It only names a set." in " ".join(pages) and "A glimpse is a short look." in " ".join(pages)


def test_no_claim(typeset, tmp_path):
    assert "No claim was checked" in typeset(write_report([], tmp_path))[0]


def test_fragments_go_into_a_plain_two_column_article(refutations, typeset, tmp_path):
    write_report(list(refutations.values()), tmp_path / "build")
    inputs = "".join(rf"\input{{build/fragments/{result.id}.tex}}" for result in refutations.values())
    start = r"\documentclass[twocolumn]{article}\input{build/fragments/preamble.tex}\begin{document}Mine."
    (paper := tmp_path / "paper.tex").write_text(start + inputs + r"\end{document}")
    assert " ".join(typeset(paper)).count("Failure") == len(refutations)


def test_the_files_do_not_depend_on_the_hash_seed(tmp_path):
    script = """
import pathlib, sys
from theorems.binarisation import corollary_08, definition_06, lemma_02, lemma_12
from verifier import check
from verifier.report.document import write_report
from verifier.report.errata import write_errata
claims = corollary_08.fixed_policy, definition_06.as_printed, lemma_02.joint, lemma_12.finite_class
results = [check(claim) for claim in claims]
write_report(results, pathlib.Path(sys.argv[1]))
write_errata(results, pathlib.Path(sys.argv[1]))
"""
    for seed in "12":
        subprocess.run([sys.executable, "-c", script, tmp_path / seed], env={"PYTHONHASHSEED": seed}, check=True)
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / seed).rglob("*.tex")} for seed in "12")
    assert first == second and len(first) == 7

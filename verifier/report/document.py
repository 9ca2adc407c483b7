"""The report, and each claim as a fragment that an author can put in a paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from verifier import files
from verifier.prove.result import Result
from verifier.report import account, findings, plots, prose
from verifier.report.diagrams import history_dags
from verifier.report.graph import graph
from verifier.report.notation import Notation
from verifier.report.proofs import written_proof
from verifier.report.setting import HELPERS, Figure, Section, entries, safe
from verifier.report.standing import TONES, Standing, groups
from verifier.report.tex import Latex, render
from verifier.report.trees import trees
from verifier.report.verdicts import qualifier, tally

FRAGMENTS = "fragments"


def _related(result: Result, by_id: Mapping[str, Result]) -> list[Section]:
    """Links to the claims that this one cites or repairs, and to those proved that repair it."""
    repairs = [other.id for other in by_id.values() if result.id in other.repairs and other.verdict == "proved"]

    def links(ids: Sequence[str]) -> Latex:
        named = [findings.link(safe(one), prose.code(one)) if one in by_id else prose.code(one) for one in ids]
        return Latex(", ".join(named) + ".")

    related = ("Repaired by", repairs), ("Repairs", result.repairs), ("Cites", result.cites)
    return [Section(label, [links(ids)]) for label, ids in related if ids]


def _fragment(result: Result, by_id: Mapping[str, Result]) -> tuple[Latex, set[str]]:
    """The LaTeX of one claim, and the operations that it prints."""
    notation = Notation(result)
    stated = [*account.surprise(result), *account.statement(result, notation), *account.scope(result)]
    shown = list(account.counterexample(result, notation))
    pictures, caption = trees(result.witness, notation) if result.witness else ([], "")
    figures = [Section("Trees" if pictures[1:] else "Tree", [Figure(pictures, caption)])] if pictures else []
    if result.dags:
        figures.append(Section("History DAG", [Figure(history_dags(result.dags["panels"]), result.dags["caption"])]))
    limits = [*account.remedy(result), *account.limits(result)]
    proof = [Section("Proof", [written])] if (written := written_proof(result)) else []
    words, working = (
        account.split(result.statement) if account.plainest(result) is not result else (result.statement, "")
    )
    variant = [Section("By hand", [prose.paragraphs(working)])] if working else []  # it is not about this witness
    made = render(
        "claim.tex",
        words=words,
        result=result,
        label=safe(result.id),
        tone=_tone(result),
        qualifier=qualifier(result),
        entries=entries([*stated, *proof, *shown, *figures, *variant, *limits, *_related(result, by_id)]),
        plot=result.plot and plots.series(result.plot),
        shortened=account.SHORTENED * account.is_cut([*stated, *shown, *limits], counted_too=False),
        **HELPERS,
    )
    return Latex(made), notation.used


def _tone(result: Result) -> str:
    if not result.as_expected:
        return "open"
    return "stands" if result.verdict == "proved" else TONES.get(result.fault or "", "answer")


def write_report(results: Sequence[Result], out: Path) -> Path:
    """Write `report.tex`, which stands alone, and `fragments/`, in `out`. Return the path of the report."""
    by_id = {result.id: result for result in results}
    made = {result.id: _fragment(result, by_id) for result in results}
    papers = groups(results)
    standings = {item.standing for paper in papers for item in paper.items}
    report = render(
        "report.tex",
        results=results,
        tally=tally(results),
        groups=papers,
        standings=[standing for standing in Standing if standing in standings],
        fragments={claim_id: fragment for claim_id, (fragment, _) in made.items()},
        records={result.id: list(account.records(result, written=True)) for result in results},
        used={op for _, used in made.values() for op in used},
        findings=findings,
        graph=graph,
        safe=safe,
        **HELPERS,
    )
    files.replace(out / FRAGMENTS / "preamble.tex", render("macros.tex", plots=True))
    for claim_id, (fragment, _) in made.items():
        files.replace(out / FRAGMENTS / f"{safe(claim_id)}.tex", fragment)
    files.replace(path := out / "report.tex", report)
    return path

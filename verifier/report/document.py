"""The report, and each claim as a fragment that an author can put in a paper."""

import re
import zlib
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from verifier import files
from verifier.prove.result import Result
from verifier.report import findings, plots, prose
from verifier.report.account import SHORTENED, Block, Command, Formula, account, is_cut
from verifier.report.graph import graph
from verifier.report.machines import Table
from verifier.report.notation import Notation
from verifier.report.standing import Standing, groups
from verifier.report.symbols import Maths
from verifier.report.tex import Latex, render
from verifier.report.trees import trees
from verifier.report.verdicts import counted, qualifier, tally

FRAGMENTS = "fragments"
MAX_ID = 200
MAX_WIDTH = 58
"""The most characters in a row of a table that does not wrap."""
HELPERS = {"line": prose.line, "prose": prose.prose, "paragraphs": prose.paragraphs, "code": prose.code}


def _safe(claim_id: str) -> Latex:
    """An id as a label and a file name. An unusual character is spelt by its number; a very long id ends in a hash."""
    spelt = re.sub(r"[^A-Za-z0-9_.]|^\.", lambda found: f"-{ord(found[0]):x}-", claim_id)
    return Latex(spelt if len(spelt) <= MAX_ID else f"{spelt[:MAX_ID]}-{zlib.crc32(spelt.encode()):x}")


def _kind(block: Block) -> str:
    if isinstance(block, Table):
        return "machines" if block.wide is None else "table"
    return "formula" if isinstance(block, Formula) else "command" if isinstance(block, Command) else "line"


def _wraps(table: Table) -> bool:
    widths = [[sum(p.width if isinstance(p, Maths) else len(p) for p in cell) for cell in row] for row in table.rows]
    return sum(map(max, zip(*widths, strict=True))) > MAX_WIDTH


def _related(result: Result, by_id: Mapping[str, Result]) -> list[tuple[str, Latex]]:
    """Links to the claims that this one cites or repairs, and to those proved that repair it."""
    repairs = [other.id for other in by_id.values() if result.id in other.repairs and other.verdict == "proved"]
    related = []
    for label, ids in ("Repair", repairs), ("Repairs", result.repairs), ("Cites", result.cites):
        for other in ids:
            name = findings.link(_safe(other), prose.code(other)) if other in by_id else prose.code(other)
            said = f": {prose.prose(by_id[other].statement)}" if label == "Repair" and by_id[other].statement else "."
            related.append((label * (other == ids[0]), Latex(name + said)))
    return related


def _fragment(result: Result, by_id: Mapping[str, Result]) -> tuple[Latex, set[str]]:
    """The LaTeX of one claim, and the operations that it prints."""
    notation = Notation(result)
    entries = account(result, notation)
    pictures, caption = trees(result.witness, notation) if result.witness else ([], "")
    written = render(
        "claim.tex",
        result=result,
        label=_safe(result.id),
        tone=_tone(result),
        qualifier=qualifier(result),
        entries=[(label, [(kind, list(run)) for kind, run in groupby(blocks, _kind)]) for label, blocks in entries],
        trees=pictures,
        caption=caption,
        related=_related(result, by_id),
        plot=result.plot and plots.series(result.plot),
        shortened=SHORTENED * is_cut(entries),
        wraps=_wraps,
        counted=counted,
        **HELPERS,
    )
    return Latex(written), notation.used


def _tone(result: Result) -> str:
    if not result.as_expected:
        return "open"
    faults: dict[Any, str] = {
        "false result": "falls",
        "missing hypothesis": "repair",
        "slip": "repair",
        "reading": "reading",
        None: "answer",
    }
    return "stands" if result.verdict == "proved" else faults[result.fault]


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
        used={op for _, used in made.values() for op in used},
        findings=findings,
        graph=graph,
        safe=_safe,
        counted=counted,
        **HELPERS,
    )
    files.replace(out / FRAGMENTS / "preamble.tex", render("macros.tex", plots=True))
    for claim_id, (fragment, _) in made.items():
        files.replace(out / FRAGMENTS / f"{_safe(claim_id)}.tex", fragment)
    files.replace(path := out / "report.tex", report)
    return path

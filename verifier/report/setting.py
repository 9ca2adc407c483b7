"""An account's entries as LaTeX, for the report and the errata alike."""

import re
import zlib
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from verifier.report import prose
from verifier.report.account import Block, Command, Entry, Formula
from verifier.report.diagrams import state_diagram
from verifier.report.drawn import Diagram
from verifier.report.symbols import Maths
from verifier.report.tables import Table
from verifier.report.tex import Latex, render
from verifier.report.trees import Picture
from verifier.report.verdicts import counted

MAX_ID = 200
MAX_WIDTH = 58
"""The most characters in a row of a table that does not wrap."""
HELPERS = {
    "line": prose.line,
    "prose": prose.prose,
    "paragraphs": prose.paragraphs,
    "code": prose.code,
    "counted": counted,
}


class Figure(NamedTuple):
    """Pictures side by side, over a caption."""

    pictures: list[Picture]
    caption: str


class Section(NamedTuple):
    """Like an `Entry`, with what only LaTeX can show among its blocks."""

    label: str
    blocks: list[Block | Figure | Latex]


def safe(claim_id: str) -> Latex:
    """An id as a label and a file name. An unusual character is spelt by its number; a very long id ends in a hash."""
    spelt = re.sub(r"[^A-Za-z0-9_.]|^\.", lambda found: f"-{ord(found[0]):x}-", claim_id)
    return Latex(spelt if len(spelt) <= MAX_ID else f"{spelt[:MAX_ID]}-{zlib.crc32(spelt.encode()):x}")


def _kind(block: object) -> str:
    if isinstance(block, Table):
        return "panels" if block.wide is None else "table"
    kinds = {Formula: "formula", Command: "command", Diagram: "diagram", Figure: "figure", Latex: "latex"}
    return kinds.get(type(block), "line")


def _wraps(table: Table) -> bool:
    widths = [[sum(p.width if isinstance(p, Maths) else len(p) for p in cell) for cell in row] for row in table.rows]
    return sum(map(max, zip(*widths, strict=True))) > MAX_WIDTH


def entries(listed: Iterable[Entry | Section]) -> Latex:
    """The items of the list `exactrlentries`."""
    runs = [(label, [(kind, list(run)) for kind, run in groupby(blocks, _kind)]) for label, blocks in listed if blocks]
    return Latex(render("entries.tex", entries=runs, wraps=_wraps, state_diagram=state_diagram, **HELPERS))

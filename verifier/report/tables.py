"""The small tables that show a witness, for the terminal and for LaTeX."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths, word

Witness = dict[str, Any]
MAX_ROWS = 12


class Table(NamedTuple):
    """`wide` is the column that holds formulas, and may wrap. `left_out` counts the rows that are not shown."""

    title: Line
    head: list[str]
    rows: list[list[Line]]
    left_out: int = 0
    wide: int | None = None


def capped(title: Line, head: list[str], rows: Sequence[list[Line]], wide: int | None = None) -> Table:
    """A table of the first rows."""
    return Table(title, head, list(rows[:MAX_ROWS]), max(len(rows) - MAX_ROWS, 0), wide)


def without(head: list[str], rows: list[list[Line]], idle: Container[str]) -> tuple[list[str], list[list[Line]]]:
    """The head and rows without the `idle` columns, which say nothing."""
    kept = [at for at, column in enumerate(head) if column not in idle]
    return [head[at] for at in kept], [[row[at] for at in kept] for row in rows]


def letter(text: str | None) -> Maths:
    """An action, observation or reward of a witness."""
    return Maths(r"{\cdot}", "·") if text is None else Maths(r"\textnormal{--}", "–") if text == "_" else word(text)


def called(witness: Witness, kind: str, key: str, notation: Notation) -> Line:
    """The symbol of one of the "environments" or "policies", with a number if others have the same."""
    label = witness[kind][key]["label"]
    alike = [other for other, table in witness[kind].items() if table["label"] == label]
    symbol = notation.policy(label) if kind == "policies" else notation.environment(label)
    return [symbol, f" (no. {alike.index(key) + 1})"] if alike[1:] else [symbol]

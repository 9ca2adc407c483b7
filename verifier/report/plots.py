"""A plot's exact points, rounded for pgfplots."""

from decimal import Decimal
from typing import Any, NamedTuple

from verifier.report.numbers import decimal_text
from verifier.report.symbols import NUMBER
from verifier.report.tex import Latex
from verifier.scalars.symbolic import Rational

MAX_SERIES, MAX_POINTS = 8, 200


class Series(NamedTuple):
    """A name, and pgfplots' coordinates."""

    name: str
    coordinates: Latex


def series(plot: dict[str, Any]) -> tuple[list[Series], bool]:
    """The series of a plot that can be drawn, and whether any point is left out."""
    drawn, complete = [], len(plot["series"]) <= MAX_SERIES
    for name, points in list(plot["series"].items())[:MAX_SERIES]:
        rounded = [[_coordinate(text) for text in point] for point in points[:: len(points) // MAX_POINTS + 1]]
        kept = [(x, y) for x, y in rounded if x is not None and y is not None and (y > 0 or not plot["logarithmic"])]
        complete &= len(kept) == len(points)
        if kept:
            drawn.append(Series(name, Latex("\n".join(f"({x},{y})" for x, y in kept))))
    return drawn, not complete


def _coordinate(text: str) -> Decimal | None:
    """None for what is no number, or beyond the range of pgfplots."""
    if not NUMBER.fullmatch(text):
        return None
    rounded = Decimal(decimal_text(Rational(text), 6) or 0)
    return rounded if abs(rounded.adjusted()) <= 200 else None

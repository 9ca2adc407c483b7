"""The tables of a Cassandra file. Unset cells are 0, and the last statement wins, cell by cell."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, product
from typing import Any

from verifier.formats.source import ROW
from verifier.scalars.symbolic import ONE, ZERO, Scalar

TOLERANCE = ONE / 100_000
"""How far from 1 the format lets a row's sum be."""

Row = dict[int, Scalar]
Index = int | None
"""None is the wildcard."""


class Repairs:
    """The rows whose sums missed 1 by rounding."""

    def __init__(self) -> None:
        self._rows: list[tuple[str, Scalar]] = []

    def allow(self, title: str, mass: Scalar) -> bool:
        """Whether a row may be divided by its sum `mass`. If so, that is noted."""
        if near := bool(abs(mass - 1) <= TOLERANCE):
            self._rows.append((title, mass))
        return near

    def summary(self) -> tuple[str, ...]:
        """A sentence, if there was such a row."""
        if not self._rows:
            return ()
        title, mass = max(self._rows, key=lambda item: abs(item[1] - 1))
        if len(self._rows) == 1:
            return (f"the row '{title}' summed to {mass}, and was divided by that",)
        furthest = f"the furthest, '{title}', summed to {mass}"
        return (f"{len(self._rows)} rows missed 1 by rounding, and were divided by their sums; {furthest}",)


def span(index: Index, size: int) -> Sequence[int]:
    """The indices that `index` stands for."""
    return range(size) if index is None else (index,)


class Probabilities:
    """A sparse row for each (action, state), with the line that last wrote to it. `spend` hears of each cell."""

    def __init__(self, actions: int, states: int, width: int, spend: Callable[[int], None]) -> None:
        self.shape, self._spend = (actions, states, width), spend
        self.rows: dict[tuple[int, int], Row] = {}
        self.lines: dict[tuple[int, int], int] = {}

    def places(self, action: Index, state: Index) -> Iterator[tuple[int, int]]:
        """The rows that a header names."""
        return product(span(action, self.shape[0]), span(state, self.shape[1]))

    def _afford(self, action: Index, state: Index, cells: int) -> None:
        self._spend(len(span(action, self.shape[0])) * len(span(state, self.shape[1])) * cells)

    def set_row(self, action: Index, state: Index, row: Row, line: int) -> None:
        """Replace whole rows."""
        self._afford(action, state, len(row) or 1)
        for place in self.places(action, state):
            self.rows[place], self.lines[place] = row.copy(), line

    def set_cell(self, action: Index, state: Index, column: Index, probability: Scalar, line: int) -> None:
        """Replace one cell of each row, or with a wildcard `column` all of them."""
        if column is None:
            row: dict[int, Scalar] = dict.fromkeys(range(self.shape[2]), probability) if probability else {}
            return self.set_row(action, state, row, line)
        self._afford(action, state, 1)
        for place in self.places(action, state):
            row, self.lines[place] = self.rows.setdefault(place, {}), line
            if probability:
                row[column] = probability
            else:
                row.pop(column, None)
        return None


class Rewards:
    """R(action, state, next state, observation). Wildcards are kept as they are, and resolved on reading."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self._spend, self._order = spend, count()
        self._cells: dict[tuple[Index, ...], tuple[int, Scalar]] = {}
        self._patterns: dict[tuple[bool, ...], None] = {}

    def set(self, place: tuple[Index, ...], reward: Scalar) -> None:
        """Write `reward` over every cell that `place` matches."""
        self._spend(ROW // 2)
        self._patterns[tuple(index is None for index in place)] = None
        self._cells[place] = next(self._order), reward

    def __call__(self, a: int, s: int, to: int, o: int) -> Scalar:
        latest: Any = -1, ZERO
        for any_a, any_s, any_to, any_o in self._patterns:
            place = None if any_a else a, None if any_s else s, None if any_to else to, None if any_o else o
            if (cell := self._cells.get(place)) is not None and cell[0] > latest[0]:
                latest = cell
        return latest[1]

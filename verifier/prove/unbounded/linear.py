"""Non-negative solutions of sparse linear equations. Floats choose the unknowns to use; rationals give their values."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from verifier.prove.unbounded.algebra import Number
from verifier.scalars.rational import Rational

Vector = Mapping[Any, Number]
WHOLE = "whole"
"""The equation whose right side is 1. That of every other is 0."""
OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "solver": "simplex",
    "presolve": "off",
    "simplex_iteration_limit": 20_000,
}


class Program:
    """A linear program in floats, grown a column at a time. Each solution starts from the last."""

    def __init__(self) -> None:
        import highspy

        self._solver, self._solved = highspy.Highs(), highspy.HighsModelStatus.kOptimal
        for option in OPTIONS.items():
            self._solver.setOptionValue(*option)
        self._solver.addRow(1.0, 1.0, 0, [], [])
        self._rows: dict[Hashable, int] = {WHOLE: 0}
        self._new: list[tuple[Vector, float, float]] = []
        self._size = 0

    def add(self, column: Vector, cost: float) -> int:
        """Add an unknown, which is not negative, and give its place."""
        self._new.append((column, cost, math.inf))
        return self._size + len(self._new) - 1

    def drop(self, place: int) -> None:
        """Keep an unknown at 0."""
        if place < self._size:
            self._solver.changeColBounds(place, 0.0, 0.0)
        else:
            self._new[place - self._size] = {}, 0.0, 0.0

    def support(self) -> list[int]:
        """The unknowns that are not 0 in the cheapest solution; none if there is no solution."""
        rows, before, solver = self._rows, len(self._rows), self._solver
        if self._new:
            columns, costs, limits = zip(*self._new, strict=True)
            indices = [rows.setdefault(key, len(rows)) for column in columns for key in column]
            entries = [float(entry) for column in columns for entry in column.values()]
            starts, zeros = [0, *accumulate(map(len, columns[:-1]))], [0.0] * (len(rows) - before)
            solver.addRows(len(zeros), zeros, zeros, 0, [], [], [])
            solver.addCols(len(columns), costs, [0.0] * len(columns), limits, len(entries), starts, indices, entries)
            self._size, self._new = self._size + len(columns), []
        solver.run()
        if solver.getModelStatus() != self._solved:
            return []
        return [j for j, weight in enumerate(solver.getSolution().col_value) if weight > 1e-11]


def combine(columns: Sequence[Vector], costs: Sequence[float]) -> dict[int, Number] | None:
    """The exact weights of a cheap solution."""
    program = Program()
    for column, cost in zip(columns, costs, strict=True):
        program.add(column, cost)
    support = program.support()
    weights = _solve([columns[j] for j in support]) if support else None
    if weights is None or min(weights) < 0:
        return None
    return {j: weight for j, weight in zip(support, weights, strict=True) if weight}


def _solve(columns: Sequence[Vector]) -> list[Number] | None:
    from flint import fmpq, fmpq_mat

    rows = {key: i for i, key in enumerate(dict.fromkeys([WHOLE, *(key for column in columns for key in column)]))}
    matrix, size = fmpq_mat(len(rows), len(columns) + 1), len(columns)
    for j, column in enumerate([*columns, {WHOLE: Rational(1)}]):
        for key, entry in column.items():
            matrix[rows[key], j] = fmpq(int(entry.numerator), int(entry.denominator))
    reduced, rank = matrix.rref()
    weights, pivot = [Rational(0)] * size, 0
    for i in range(rank):
        while not reduced[i, pivot]:
            pivot += 1
        if pivot == size:
            return None
        weights[pivot] = Rational(int(reduced[i, size].p), int(reduced[i, size].q))
    return weights

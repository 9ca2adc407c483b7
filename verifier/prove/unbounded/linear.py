"""Non-negative solutions of sparse linear equations. Floats choose the unknowns to use; rationals give their values."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any

from gmpy2 import mpq

from verifier.prove.unbounded.algebra import Number

Vector = Mapping[Any, Number]
WHOLE = "whole"
"""The equation whose right side is 1. That of every other is 0."""
OPTIONS = {"output_flag": False, "threads": 1, "solver": "simplex", "simplex_iteration_limit": 20_000}


@cache
def _solver() -> Any:
    import highspy

    solver = highspy.Highs()
    for option in OPTIONS.items():
        solver.setOptionValue(*option)
    return solver


class Program:
    """A linear program in floats, grown a column at a time."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, int] = {WHOLE: 0}
        self._starts, self._indices = [0], list[int]()
        self._entries: list[float] = []
        self._costs: list[float] = []

    def add(self, column: Vector, cost: float) -> None:
        """Add an unknown, which is not negative."""
        rows = self._rows
        self._indices += [rows.setdefault(key, len(rows)) for key in column]
        self._entries += map(float, column.values())
        self._starts.append(len(self._indices))
        self._costs.append(cost)

    def support(self) -> list[int]:
        """The unknowns that are not 0 in the cheapest solution; none if there is no solution."""
        import highspy

        program, columns, rows = highspy.HighsLp(), len(self._costs), len(self._rows)
        program.num_col_, program.num_row_, program.col_cost_ = columns, rows, self._costs
        program.col_lower_, program.col_upper_ = [0.0] * columns, [highspy.kHighsInf] * columns
        program.row_lower_ = program.row_upper_ = [1.0] + [0.0] * (rows - 1)
        matrix = program.a_matrix_
        matrix.start_, matrix.index_, matrix.value_ = self._starts, self._indices, self._entries
        (solver := _solver()).passModel(program)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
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
    for j, column in enumerate([*columns, {WHOLE: mpq(1)}]):
        for key, entry in column.items():
            matrix[rows[key], j] = fmpq(int(entry.numerator), int(entry.denominator))
    reduced, rank = matrix.rref()
    weights, pivot = [mpq(0)] * size, 0
    for i in range(rank):
        while not reduced[i, pivot]:
            pivot += 1
        if pivot == size:
            return None
        weights[pivot] = mpq(int(reduced[i, size].p), int(reduced[i, size].q))
    return weights

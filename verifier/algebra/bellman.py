"""Exact solutions of Bellman's equation V = max(r + γPV)."""

from collections.abc import Sequence

from verifier.algebra.symbolic import ZERO, Scalar, is_number, reciprocal, total
from verifier.errors import InputError

Row = tuple[Scalar, dict[int, Scalar]]
"""An expected reward, and the weight of each next state."""


def solve_bellman(options: Sequence[Sequence[Row]], rate: Scalar) -> list[Scalar]:
    """The value of each state, given its rows, for 0 ≤ `rate` < 1."""
    chosen = [rows[0] for rows in options]
    while True:
        values = solve_linear(chosen, rate)
        if all(len(rows) == 1 for rows in options):
            return values
        if not all(map(is_number, values)):
            raise InputError("which policy is optimal depends on the symbols; give them values, or fix a policy")

        def worth(row: Row, values: list[Scalar] = values) -> Scalar:
            return row[0] + rate * total(weight * values[j] for j, weight in row[1].items())

        better = [max([now, *rows], key=worth) for now, rows in zip(chosen, options, strict=True)]
        if all(new is old for new, old in zip(better, chosen, strict=True)):
            return values
        chosen = better


def solve_linear(rows: Sequence[Row], rate: Scalar) -> list[Scalar]:
    """The x with x = r + rate·Px. The caller makes sure that (rate·P)ⁿ tends to 0."""
    n = len(rows)
    matrix = [[int(i == j) - rate * row.get(j, ZERO) for j in range(n)] + [r] for i, (r, row) in enumerate(rows)]
    for i in range(n):
        pivot = reciprocal(matrix[i][i])
        matrix[i] = [x * pivot for x in matrix[i]]
        for k in range(n):
            if k != i:
                matrix[k] = [x - matrix[k][i] * y for x, y in zip(matrix[k], matrix[i], strict=True)]
    return [row[n] for row in matrix]

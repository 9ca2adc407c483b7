"""Values of a policy that never returns to a state which it has left, as on a shortest path: no system is solved."""

from collections.abc import Sequence

from verifier.scalars.symbolic import ZERO, Scalar, Variable
from verifier.solvers.systems import Options, Row

MAX_BITS = 1_000
"""Longer fractions cost more to reduce than the system costs to solve."""
_NEW, _OPEN = Variable("new"), Variable("open")
"""In place of the value of a state that has not been met, and of one that is being worked out."""


def substitute(rows: Sequence[Row], rate: Scalar) -> list[Scalar] | None:
    """The x with x = r + rate·Px, from the last states back; or None, if there is a cycle or the values grow long."""
    values: list[Scalar] = [_NEW] * len(rows)
    path = list(range(len(rows)))
    while path:
        if (known := values[i := path[-1]]) is not _NEW and known is not _OPEN:
            path.pop()
            continue
        (reward, weights), values[i], later = rows[i], _OPEN, ZERO
        for j, weight in weights.items():
            if j == i:
                continue
            if values[j] is _OPEN:
                return None
            if values[j] is _NEW:
                path.append(j)
            elif path[-1] == i:
                later += weight * values[j]
        if path[-1] == i:
            if not (leaving := 1 - rate * weights.get(i, ZERO)):
                return None
            values[i] = (reward + rate * later) / leaving
            if values[i].denominator.bit_length() > MAX_BITS:
                return None
    return values


def unimprovable(options: Options, rate: Scalar, values: Sequence[Scalar]) -> bool:
    """Whether no row is worth more than its state's value."""
    later = [rate * value for value in values]
    for rows, value in zip(options, values, strict=True):
        for worth, weights in rows:
            for j, weight in weights.items():
                worth += weight * later[j]
            if worth > value:
                return False
    return True

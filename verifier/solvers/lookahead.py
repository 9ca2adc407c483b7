"""The optimal value of many beliefs with two steps left, as one product of integer matrices.

A belief's last reward is linear in its weights for each (action, percept, last action). So the beliefs of the last
step, which outnumber all the others, need never be made.
"""

from collections.abc import Callable, Sequence
from itertools import chain

from flint import fmpz_mat

from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar
from verifier.solvers.systems import common_denominator

Vector = tuple[Scalar, ...]
"""A number for each state."""
CELLS = 200_000
"""How much of the product is held at a time."""


def best_sums(
    beliefs: Sequence[dict[int, Scalar]], plans: Sequence[Sequence[Sequence[Vector]]], progress: Callable[[int], None]
) -> list[Scalar]:
    """For each belief b: the maximum over `plans` of the sum, over a plan's groups, of the group's greatest b·v."""
    columns: dict[Vector, int] = {}
    indexed = [[{columns.setdefault(v, len(columns)) for v in group} for group in plan] for plan in plans]
    states, scale = len(next(iter(columns))), common_denominator(chain.from_iterable(columns))
    vectors = fmpz_mat([[int(x * scale) for x in vector] for vector in columns])
    values: list[Scalar] = []
    batch = max(1, CELLS // max(states, len(columns)))
    for start in range(0, len(beliefs), batch):
        progress(start)
        some = beliefs[start : start + batch]
        sizes = [common_denominator(belief.values()) for belief in some]
        weights = fmpz_mat(states, len(some))
        for k, (belief, size) in enumerate(zip(some, sizes, strict=True)):
            for state, weight in belief.items():
                weights[state, k] = int(weight.numerator * (size // weight.denominator))
        worth = (vectors * weights).tolist()
        sums = [
            map(sum, zip(*(map(max, zip(*(worth[c] for c in group), strict=True)) for group in plan), strict=True))
            for plan in indexed
        ]
        values += [Rational(int(max(each)), size * scale) for size, *each in zip(sizes, *sums, strict=True)]
    return values

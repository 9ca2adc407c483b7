"""Close the gap between the two bounds, by making points of the beliefs at which most of it arises."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from verifier.scalars.symbolic import Rational, Scalar, total
from verifier.solvers.pomdp.check import Above, Below, Layer
from verifier.solvers.pomdp.fixed import UNIT, Floats, Integers, from_floats
from verifier.solvers.pomdp.lower import Lower
from verifier.solvers.pomdp.problem import Indices, Problem
from verifier.solvers.pomdp.upper import Upper

GROWTH = 0.2
FEW_ROUNDS = 4
MAX_CELLS = 12_000_000
"""The most weights in the links, with the values at all times."""
FINEST = 1e-11
"""Below this gap, in the units of a problem, rounding is all that is left."""


class Found(NamedTuple):
    """Exact bounds from the start, and the range of the optimum over all starts that the same controller shows.

    The controller `layers` earns at least `lower` if it starts at `nodes[root]`, and at least `least` from any state if
    it starts at `restart`. From no state can any policy earn more than `most`.
    """

    lower: Scalar
    upper: Scalar
    least: Scalar
    most: Scalar
    layers: list[Layer]
    nodes: list[int]
    restart: int


class Search:
    """`start` has the weight of each root. `steps` is the horizon, if there is one."""

    def __init__(self, problem: Problem, start: Sequence[Scalar], steps: int | None) -> None:
        self.problem, self._weights, self._steps, self.work = problem, start, steps, 0.0
        self._start: Floats = np.array(list(map(float, start)))
        self.upper = Upper(problem, steps, self._spend)
        self.lower = Lower(problem, steps, self._start, self._spend)

    def _spend(self, work: float) -> None:
        self.work += work

    def rounds(self, left: Callable[[], float]) -> Iterator[tuple[float, float, float, float]]:
        """Ever closer estimates of the four numbers of `Found`, for as long as work is `left` and there is room."""
        upper, lower, n, gap, idle = self.upper, self.lower, self.problem.states, 0.01, 0
        roots, each = np.arange(n, n + self.problem.roots), 0.0
        met, below = csr_array((0, n)), 0.0
        for rounds in count():
            upper.solve(gap / 50)
            flow = upper.flow(self._start)
            if rounds < FEW_ROUNDS or idle or 2 * below <= self.work:  # each bound gets about half of the work
                size, before = 40 + (upper.points.shape[0] - n) // 4, self.work
                points = upper.points[np.union1d(roots, _top(flow.points, size))]
                if rounds >= FEW_ROUNDS:  # those points can be far from the beliefs that a good policy meets
                    met = vstack([lower.explore(upper.values[:, :n], 4 + size // 50), met], "csr")[: 4 * size]
                lower.improve(vstack([points, met], "csr"), gap / 50, 6 if rounds < FEW_ROUNDS else 12)
                below += self.work - before
            low, high = lower.value(lower.best), float(self._start @ upper.values[0, roots].max(axis=1))
            yield low, high, float(lower.best.min(axis=1).max()), float(upper.values[0, :n].max())
            loose = upper.loose(flow)
            idle = 0 if len(loose) or high - low < 0.999 * gap else idle + 1
            gap = high - low
            if left() <= 0 or gap < FINEST or idle > 3 or upper.beliefs.nnz + upper.values.size > MAX_CELLS:
                return
            if len(loose):
                times, before = flow.times[loose], self.work
                gaps = upper.bounds(upper.weights[loose], times) - lower.bounds(upper.beliefs[loose], times)
                wanted = 8 + int(GROWTH * (upper.points.shape[0] - n))
                chosen = _top(flow.links[loose] * np.maximum(gaps, FINEST), min(wanted, 1 + int(left() / (each + 1))))
                upper.add(loose[chosen], times[chosen])
                visited = _top(flow.links, wanted * 2 * self.problem.blocks)
                upper.relink(visited, flow.times[visited])
                each = (self.work - before) / len(chosen)

    def check(self, spare: float, precision: float) -> Found:
        """What the exact pass makes of the bounds so far. It may give up `spare` for a smaller controller."""
        problem, n = self.problem, self.problem.states
        above, below = Above(problem, self.upper.certificate()), Below(problem)
        layers, attained = self.lower.controller(self.lower.value(self.lower.best) - spare)
        if self._steps is not None:
            values, vectors = above.finite(self._steps), below.finite(layers)
        else:
            self.upper.solve(precision)
            values = from_floats(self.upper.values[0])
            values = above.endless(values + self._margin(above.backup(values) - values))
            vectors = from_floats(attained)
            vectors = np.maximum(vectors - self._margin(vectors - below.backup(layers[0], vectors)), 0)
            vectors = below.endless(layers[0], vectors)
        worth, floors = below.at_roots(vectors), vectors.min(axis=1)
        lower, upper = (
            total(weight * int(x) for weight, x in zip(self._weights, table.max(axis=1), strict=True)) / UNIT
            for table in (worth, values[n : n + problem.roots])
        )
        least, most = Rational(int(floors.max()), UNIT), Rational(int(values[:n].max()), UNIT)
        return Found(lower, upper, least, most, layers, worth.argmax(axis=1).tolist(), int(floors.argmax()))

    def _margin(self, excess: Integers) -> int:
        """A shift of all the values that makes up for rounding, which has left them off by `excess` after a backup."""
        return int(2 * (int(excess.max(initial=0)) + self.problem.blocks + 2) / (1 - self.problem.rate)) + 1


def _top(scores: Floats, count: int) -> Indices:
    """The places of the greatest positive `scores`."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]

"""A POMDP as matrices, with its rewards rescaled so that none is negative and no value is above 1.

Values are then monotone in every probability, so rounding all of those one way moves a value the same way.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from verifier.scalars.symbolic import Scalar
from verifier.solvers.pomdp.fixed import UNIT, Matrix, rounded

Indices = NDArray[np.intp]


class Numbers(NamedTuple):
    """`moves[s, k·n + s′]` is the discount times the chance of block k's percept and the state s′.

    `rewards[s, a]` is a mean reward, and `roots` has the belief after each first observation.
    """

    moves: Matrix
    rewards: Matrix
    roots: Matrix


class Problem:
    """A *block* is an action with a percept. Those of action a are `edges[a]` up to `edges[a + 1]`.

    `cells` maps (state, block, next state) to a probability, and the cells of a state and an action sum to 1.
    """

    def __init__(
        self,
        cells: dict[tuple[int, int, int], Scalar],
        edges: Sequence[int],
        rewards: Sequence[Sequence[Scalar]],
        roots: Sequence[Sequence[Scalar]],
        rate: Scalar,
    ) -> None:
        self._cells, self._rewards, self._roots, self.rate, self.edges = cells, rewards, roots, rate, edges
        self.states, self.actions, self.blocks, self.roots = len(rewards), len(edges) - 1, edges[-1], len(roots)
        self.action_of: Indices = np.repeat(np.arange(self.actions), np.diff(edges))

    def _rounded(self, up: bool) -> Numbers:
        n, (state, block, to) = self.states, np.array(list(self._cells)).T
        weights = rounded((self.rate * p for p in self._cells.values()), up)
        moves = csr_array((weights, (state, block * n + to)), (n, self.blocks * n))
        rewards, roots = (np.array([rounded(row, up) for row in rows]) for rows in (self._rewards, self._roots))
        return Numbers(moves, rewards, roots)

    @cached_property
    def above(self) -> Numbers:
        """In fixed point, rounded up."""
        return self._rounded(True)

    @cached_property
    def below(self) -> Numbers:
        """In fixed point, rounded down."""
        return self._rounded(False)

    @cached_property
    def floats(self) -> Numbers:
        """For the search."""
        return Numbers(*(x / UNIT for x in self.above))

    def by_action(self, moves: Matrix) -> list[Matrix]:
        """The columns of `moves` that belong to each action."""
        n = self.states
        return [moves[:, self.edges[a] * n : self.edges[a + 1] * n] for a in range(self.actions)]

    def successors(self, moved: Matrix) -> Matrix:
        """Beliefs times `moves`, with a row for each pair of a belief i and a block k: row i·blocks + k."""
        return moved.reshape((moved.shape[0] * self.blocks, self.states)).tocsr()

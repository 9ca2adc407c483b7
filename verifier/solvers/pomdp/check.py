"""The exact pass. It takes what the search found as data, trusts none of it, and uses integers alone.

Below: a controller is a policy, so its value is a lower bound. With a horizon that value is backed up, rounding down.
With none, vectors that one backup does not lower are at most the controller's values.

Above: Q*(·, a) is convex, homogeneous and, with no negative reward, monotone in the weights of the states. So for any
λ ≥ 0, Q*(x, a) ≤ Σⱼ λⱼ Q*(bⱼ, a) + Σₛ (x − Σⱼ λⱼ bⱼ)⁺[s] · Q*(s, a). That turns Bellman's backup at the points bⱼ into
one on numbers at those same points. With a horizon it is applied, rounding up. With none, numbers that it does not
raise are at least the optimal values, by induction on the horizon.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, vstack

from verifier.solvers.pomdp.fixed import UNIT, Factor, Floats, Integers, Matrix, Rejected, require_fixed
from verifier.solvers.pomdp.problem import Indices, Problem

CELLS = 250_000
"""How many entries of vectors are gathered at a time."""
T = TypeVar("T", Floats, Integers)


class Layer(NamedTuple):
    """Nodes of a controller. Node i takes `actions[i]`, and after block k of that action goes to `following[i, k]`."""

    actions: Indices
    following: Indices


class Points(NamedTuple):
    """Beliefs, which come after the states and the roots, and `weights` on the roots and on them.

    Row i·blocks + k of `weights` is the λ for what point i leads to by block k.
    """

    beliefs: Matrix
    weights: Matrix


class Below:
    """The backup of a controller's vectors, rounded down."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._moves = problem, [Factor(x, False) for x in problem.by_action(problem.below.moves)]

    def backup(self, layer: Layer, later: Integers) -> Integers:
        """A vector for each node of `layer`, given those of the nodes that follow."""
        if not np.isin(layer.actions, range(self._problem.actions)).all():
            raise Rejected("a node has no action")
        if not ((layer.following >= 0) & (layer.following < len(later))).all():
            raise Rejected("a node leads to no node")
        return back_up(self._problem, self._moves, self._problem.below.rewards, layer, later)

    def finite(self, layers: Sequence[Layer]) -> Integers:
        """At most the values of the nodes of the first layer, over one step for each of `layers`."""
        vectors = np.zeros((1, self._problem.states), np.int64)
        for layer in reversed(layers):
            vectors = self.backup(layer, vectors)
        return vectors

    def endless(self, layer: Layer, vectors: Integers) -> Integers:
        """`vectors`, once they are shown to be at most the values of a layer that follows itself."""
        if (
            self._problem.rate >= 1
            or len(vectors) != len(layer.actions)
            or (self.backup(layer, vectors) < vectors).any()
        ):
            raise Rejected("the controller does not attain its vectors")
        return vectors

    def at_roots(self, vectors: Integers) -> Integers:
        """The value of each node at each root."""
        return Factor(self._problem.below.roots, False) @ vectors.T


def back_up(problem: Problem, moves: Sequence[Matrix], rewards: T, layer: Layer, later: T) -> T:
    """Each node's reward, and the mean of the vectors that it leads to. `moves` has a matrix for each action."""
    vectors = rewards.T[layer.actions]
    for a, matrix in enumerate(moves):
        taking, batch = np.flatnonzero(layer.actions == a), 1 + CELLS // matrix.shape[1]
        for nodes in (taking[first : first + batch] for first in range(0, len(taking), batch)):
            following = later[layer.following[nodes, problem.edges[a] : problem.edges[a + 1]]]
            vectors[nodes] += (matrix @ following.reshape(len(nodes), -1).T).T
    return vectors


def greatest(rows: Matrix) -> Matrix:
    """The maximum of each row. NumPy's own is slow on rows this short."""
    return np.ascontiguousarray(rows.T).max(axis=0)


class Above:
    """The backup of Q at `points`, rounded up."""

    def __init__(self, problem: Problem, points: Points) -> None:
        self._problem, numbers, n = problem, problem.above, problem.states
        require_fixed(points.beliefs)
        inner = vstack([csr_array(numbers.roots), points.beliefs], "csr")
        beliefs = Factor(vstack([eye_array(n, dtype=np.int64) * UNIT, inner], "csr"), True)
        self._paid = beliefs @ numbers.rewards
        if points.weights.shape != (len(self._paid) * problem.blocks, inner.shape[0]):
            raise Rejected("the weights do not fit the points")
        rest = problem.successors(beliefs @ numbers.moves) - Factor(points.weights, False) @ inner
        weights = hstack([rest.maximum(0), points.weights], "csr")
        used = np.flatnonzero(np.diff(weights.indptr))
        self._weights = Factor(weights[used], True)
        self._places = used // problem.blocks, problem.action_of[used % problem.blocks]

    def backup(self, later: Integers) -> Integers:
        """Q at each point and action, given Q one step later."""
        now = self._paid.copy()
        np.add.at(now, self._places, greatest(self._weights @ later))
        return now

    def finite(self, steps: int) -> Integers:
        """At least the optimal Q over so many steps."""
        values = np.zeros_like(self._paid)
        for _ in range(steps):
            values = self.backup(values)
        return values

    def endless(self, values: Integers) -> Integers:
        """`values`, once they are shown to be at least the optimal Q with no horizon."""
        if values.shape != self._paid.shape or (self.backup(values) > values).any():
            raise Rejected("one backup raises the upper bound")
        return values

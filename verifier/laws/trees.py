"""Context-tree weighting, and the trees with KT leaves that it is the mixture of (Example 2)."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from verifier.constructions.mixture import Mixture
from verifier.core.aliases import Action
from verifier.core.letters import in_order
from verifier.core.reach import within_limit
from verifier.errors import IllFormed
from verifier.laws.classes import environment
from verifier.laws.context import Context
from verifier.laws.estimators import HALF, counted, estimate
from verifier.laws.law import StochasticLaw
from verifier.laws.space import Percept, Space
from verifier.scalars.symbolic import ONE, Scalar

MAX_DEPTH = 256
Path = tuple[Hashable, ...]
"""A context: symbols, the latest first."""


class _Node(NamedTuple):
    """What followed one context: the counts, their KT probability, and the weighted probability."""

    counts: tuple[int, ...]
    estimated: Scalar = ONE
    weighted: Scalar = ONE
    children: frozenset[tuple[Hashable, _Node]] = frozenset()


class ContextTrees:
    """The trees that predict `feature` from up to `depth` of the latest symbols.

    Each step adds to the symbols its action, if `actions`, and then the features in `reads`, by default `feature`.
    So with `actions` the latest symbol is the action being taken. `past` has the `depth` symbols before the first
    step, oldest first; by default they are the first letter of `feature`.
    """

    def __init__(
        self,
        space: Space,
        feature: str,
        depth: int,
        past: Iterable[object] | None = None,
        *,
        reads: Sequence[str] | None = None,
        actions: bool = False,
    ) -> None:
        self.space, self.feature, self.depth, self._actions = space, feature, depth, actions
        self._letters, self._reads = space.letters(feature), (feature,) if reads is None else in_order(reads)
        if not isinstance(depth, int) or not 0 <= depth <= MAX_DEPTH:
            raise IllFormed(f"the depth of a context tree must be a whole number from 0 to {MAX_DEPTH}")
        self._past: Path = (self._letters[0],) * depth if past is None else tuple(past)[::-1]
        letters = [letter for read in self._reads for letter in space.letters(read)]
        self._symbols = tuple(dict.fromkeys([*letters, *(space.actions if actions else ())]))
        if len(self._past) != depth or any(symbol not in self._symbols for symbol in self._past):
            raise IllFormed(f"the past must have {depth} symbols, each one of {', '.join(map(str, self._symbols))}")
        self._empty = _Node((0,) * len(self._letters))

    def _path(self, window: Path, action: Action) -> Path:
        return (action, *window)[: self.depth] if self._actions else window

    def _law(self, start: object, learn: Any, chances: Any, name: str) -> StochasticLaw:
        """The law with a state that follows `learn(state, path, letter)`, and predicts `chances(state, path)`."""

        def update(memory: Any, action: Action, percept: Percept) -> Any:
            path = self._path(memory[0], action)
            window = (*(percept[read] for read in reversed(self._reads)), *path)[: self.depth]
            return window, learn(memory[1], path, percept[self.feature])

        def predict(memory: Any, action: Action) -> Any:
            row = chances(memory[1], self._path(memory[0], action))
            return {self.feature: dict(zip(self._letters, row, strict=True))}

        name, reads = f"{name} for {self.feature}", dict.fromkeys([*self._reads, self.feature])
        context = Context((self._past, start), update, reads=reads, finite=False, name=f"state of {name}")
        return StochasticLaw(predict, context, name=name)

    def _learn(self, node: _Node, path: Path, letter: object) -> _Node:
        if letter not in self._letters:
            return node
        estimated = node.estimated * estimate(node.counts)[self._letters.index(letter)]
        children = dict(node.children)
        if path:
            children[path[0]] = self._learn(children.get(path[0], self._empty), path[1:], letter)
        weighted = HALF * (estimated + prod(child.weighted for child in children.values())) if path else estimated
        return _Node(counted(node.counts, self._letters, letter), estimated, weighted, frozenset(children.items()))

    def ctw(self) -> StochasticLaw:
        """Context-tree weighting: the mixture of all the trees, at a cost in proportion to the depth."""

        def chances(root: _Node, path: Path) -> list[Scalar]:
            return [self._learn(root, path, letter).weighted / root.weighted for letter in self._letters]

        return self._law(self._empty, self._learn, chances, "CTW")

    def prior(self) -> dict[tuple[Path, ...], Scalar]:
        """Each tree, as its leaves, with its weight: 1/2 for each node that is above the full depth."""
        trees: dict[tuple[Path, ...], Scalar] = {((),): ONE}
        for _ in range(self.depth):
            within_limit(len(trees) ** len(self._symbols), "trees", "lower the depth, or use ctw")
            grown: dict[tuple[Path, ...], Scalar] = {((),): HALF}
            for subtrees in product(trees, repeat=len(self._symbols)):
                pairs = zip(self._symbols, subtrees, strict=True)
                leaves = tuple((symbol, *leaf) for symbol, subtree in pairs for leaf in subtree)
                grown[leaves] = HALF * prod(trees[subtree] for subtree in subtrees)
            trees = grown
        return trees

    def tree(self, leaves: Iterable[Iterable[Hashable]]) -> StochasticLaw:
        """The law with a KT estimator at each of `leaves`: contexts, each with its latest symbol first."""
        listed = [tuple(leaf) for leaf in leaves]

        def leaf_of(path: Path) -> int:
            if len(found := [i for i, leaf in enumerate(listed) if path[: len(leaf)] == leaf]) != 1:
                raise IllFormed(f"{len(found)} leaves of the tree match the context {' '.join(map(str, path))}")
            return found[0]

        def learn(table: tuple[Any, ...], path: Path, letter: Hashable) -> tuple[Any, ...]:
            at = leaf_of(path)
            return (*table[:at], counted(table[at], self._letters, letter), *table[at + 1 :])

        start = (self._empty.counts,) * len(listed)
        return self._law(start, learn, lambda table, path: estimate(table[leaf_of(path)]), "a tree")

    def mixture(self, others: Iterable[Any] = ()) -> Mixture:
        """The explicit Bayes mixture, with a member for each tree. The laws in `others` predict any other features."""
        rest = list(others)
        return Mixture(
            (environment(self.space, [self.tree(leaves), *rest], name=f"tree{i}"), weight)
            for i, (leaves, weight) in enumerate(self.prior().items())
        )

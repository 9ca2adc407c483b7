"""The optimistic value of a class that laws generate, as the optimal value of one imagined decision process.

In that process a move is an action together with a prediction for it. The *lazy* planner drops the laws that an
imagined step refutes, and allows a step only if those left still generate an environment. The *relaxed* one forgets
this after each step, so it may use rival laws in turn. The *listed* one plans in each environment apart.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from verifier.core.aliases import Action
from verifier.core.belief import gather
from verifier.core.reach import closure, within_limit
from verifier.errors import InputError
from verifier.laws.agent import Decision
from verifier.laws.classes import Generated
from verifier.laws.lawset import LawSet, Place, Situation
from verifier.laws.product import completions, percepts
from verifier.laws.subsets import EVERY, union
from verifier.scalars.symbolic import Scalar, is_number, total
from verifier.solvers.bellman import solve_bellman

METHODS = "auto", "lazy", "relaxed", "listed"
_TOO_MANY = "imagined situations", 'plan with a lookahead, or with a shorter one, or with planner="relaxed"'


class Move(NamedTuple):
    """A prediction: the laws that it refutes, its expected reward, and the chance of each next situation."""

    refuted: int
    reward: Scalar
    following: dict[Situation, Scalar]


Node = tuple[Situation, int, int | None]
"""A situation, the laws in play, and the number of rewards left to count."""
Row = tuple[Scalar, dict[Node, Scalar], int]
"""A move at a node: its expected reward, the chance of each next node, and the laws that it refutes."""


class Planner:
    """Plans for the classes of one set of laws. All that it works out is kept, for later histories and other truths."""

    def __init__(self, laws: LawSet, rate: Scalar, lookahead: int | None, method: str) -> None:
        if method == "lazy" and laws.uncertain:
            raise InputError("the lazy planner is for deterministic laws without a background; leave planner= out")
        if lookahead is None and laws.horizon is None:
            if rate >= 1:
                raise InputError("with a discount of 1 or more the value may be infinite; give a lookahead")
            if not laws.bounded(laws.uncertain):
                raise InputError("a law's context has infinitely many values; give a lookahead, or the set a horizon")
        self.laws, self.rate, self.lookahead, self.method = laws, rate, lookahead, method
        # Independent choices are enough only if a plan cannot vary with anything that the laws do not see.
        self._stationary = lookahead is None and laws.used(laws.all) == laws.used(laws.certain)
        self._regions: dict[Place, int] = {}
        self._moves: dict[tuple[Place, int], list[Move]] = {}
        self._values: dict[bool, dict[Node, Scalar]] = {False: {}, True: {}}

    def plan(self, known: Generated) -> Decision:
        """The best actions for the most favourable member of the class."""
        laws, alive, left = self.laws, known.alive, self.lookahead
        if laws.horizon is not None:
            remaining = max(laws.horizon - known.situation[0], 0)
            left = remaining if left is None else min(left, remaining)
        if left == 0:
            return Decision.best(dict.fromkeys(laws.space.actions, total(())), "lazy")
        certain = known.checked().alive & laws.certain
        method, root = self.method, (known.situation, alive, left)
        if method in ("auto", "relaxed"):
            plan = Decision.best(self._worth(root, False), "relaxed")
            exact = (
                left == 1
                or laws.subsets.clash(certain) is None
                or (self._stationary and laws.subsets.independent(certain))
                or all(self._attained(root, action, known.need) for action in plan.actions)
            )
            if exact or method == "relaxed":
                return plan._replace(exact=exact)
            method = "listed" if laws.uncertain else "lazy"
        if method == "listed":
            sets = [chosen | alive & laws.uncertain for chosen in laws.subsets.lean(certain, known.need)]
        else:
            sets = [alive]
        worths = [self._worth((known.situation, chosen, left), method == "lazy") for chosen in sets]
        best = {action: max(worth[action] for worth in worths) for action in laws.space.actions}
        return Decision.best(best, method)

    def _attained(self, root: Node, action: Action, need: int) -> bool:
        """Whether one member of the class makes every prediction that a best relaxed plan after `action` relies on."""
        kept = root[1]

        def rely(node: Node, actions: Iterable[Action]) -> dict[Node, Scalar]:
            nonlocal kept
            rows = (row for a in actions for row in self._rows(node, a, False))
            _, children, refuted = max(rows, key=lambda row: self._backup(row[0], row[1], False))
            kept &= ~refuted
            return children

        closure(rely(root, [action]), lambda node: rely(node, self.laws.space.actions), *_TOO_MANY)
        return not self.laws.subsets.stuck(kept, need)

    def _backup(self, reward: Scalar, children: dict[Node, Scalar], lazy: bool) -> Scalar:
        """The reward, and the discounted values of those `children` that have been solved."""
        values = self._values[lazy]
        return reward + self.rate * total(p * values[child] for child, p in children.items() if child in values)

    def _worth(self, root: Node, lazy: bool) -> dict[Hashable, Scalar]:
        """The optimistic Q of each action."""
        values, actions = self._values[lazy], self.laws.space.actions
        table: dict[Node, list[Row]] = {}

        def following(node: Node) -> list[Node]:
            rows = table[node] = [row for action in actions for row in self._rows(node, action, lazy)]
            return [child for _, children, _ in rows for child in children if child not in values]

        def backup(row: Row) -> Scalar:
            return self._backup(row[0], row[1], lazy)

        if root not in values:
            fresh = closure([root], following, *_TOO_MANY)
            if root[2] is None:
                index = {node: i for i, node in enumerate(fresh)}
                options = [
                    [(backup(row), {index[c]: p for c, p in row[1].items() if c in index}) for row in table[node]]
                    for node in fresh
                ]
                values.update(zip(fresh, solve_bellman(options, self.rate), strict=True))
            else:
                for node in reversed(fresh):
                    values[node] = max(map(backup, table[node]))
        return {action: max(map(backup, self._rows(root, action, lazy))) for action in actions}

    def _rows(self, node: Node, action: Action, lazy: bool) -> Iterator[Row]:
        situation, alive, left = node
        place = Place(situation, action)
        if place not in self._regions:
            speaking = union(mask for votes in self.laws.votes(place).values() for mask in votes.values())
            self._regions[place] = self.laws.subsets.linked(speaking) | self.laws.uncertain
        if (key := (place, alive & self._regions[place])) not in self._moves:
            self._moves[key] = list(self._imagine(*key))
        for refuted, reward, following in self._moves[key]:
            kept = alive & ~refuted if lazy else alive
            yield reward, {} if left == 1 else {(s, kept, left and left - 1): p for s, p in following.items()}, refuted

    def _imagine(self, place: Place, alive: int) -> Iterator[Move]:
        """Each prediction that some member of the class makes, of just the features that can affect a value."""
        laws = self.laws
        need = alive if laws.uncertain else EVERY
        products = [[laws.block(i, place) for i in partition] for partition in completions(laws, place, alive)]
        matter = laws.watched.union(*(block.features for blocks in products for block in blocks))
        partial: list[tuple[dict[str, Any], int]] = [({}, alive)]
        for feature, votes in laws.votes(place).items():
            if feature in matter and (speaking := union(votes.values()) & alive):
                partial = [
                    ({**fixed, feature: value}, left)
                    for fixed, kept in partial
                    for value, agreeing in votes.items()
                    if not laws.subsets.stuck(left := kept & ~(speaking & ~agreeing), need, speaking)
                ]
                within_limit(len(partial), "predictions for one step", "let the contexts name the features they read")
        for fixed, kept in partial:
            for blocks in products:
                row = percepts(fixed, blocks, laws.watched)
                if not all(is_number(p) for _, p in row):
                    raise InputError("which actions are optimistic depends on the symbols; give them values")
                reward = total(p * percept[laws.space.reward] for percept, p in row)
                yield Move(alive & ~kept, reward, gather((laws.after(*place, percept), p) for percept, p in row))

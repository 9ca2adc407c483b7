"""A finite set of laws over one space, and the properties of its subsets (Definitions 5, 7 and 8)."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

from verifier.core.aliases import Action
from verifier.core.environment import Environment
from verifier.core.history import ANY
from verifier.core.letters import in_order, label
from verifier.core.reach import closure, within_limit
from verifier.core.weights import require_possible
from verifier.errors import IllFormed, InputError
from verifier.laws.context import CLOCK, NOTHING, Context, Exactly
from verifier.laws.law import AnyLaw, Block, Law
from verifier.laws.space import Percept, Space
from verifier.laws.subsets import EVERY, Cell, Subsets, bits, union

Situation = tuple[Any, ...]
"""The value of each context of a set of laws."""


class Place(NamedTuple):
    """A situation and an action."""

    situation: Situation
    action: Action


class LawSet:
    """The set T. Its properties are judged at every history, possible or not, or at those shorter than `horizon`.

    `certain` and `uncertain` are the deterministic and the stochastic laws, as bit masks.
    """

    def __init__(self, space: Space, laws: Iterable[AnyLaw], *, horizon: int | None = None) -> None:
        self.space, self.laws, self.horizon = space, in_order(laws, lambda law: getattr(law, "name", "") or ""), horizon
        if not all(isinstance(law, AnyLaw) for law in self.laws):
            raise IllFormed("each member of a set of laws must be a Law or a StochasticLaw")
        self._index = {law: i for i, law in enumerate(self.laws)}
        if len(self._index) < len(self.laws):
            raise IllFormed("a law is in the set twice")
        if horizon is not None and (not isinstance(horizon, int) or horizon < 1):
            raise IllFormed("a horizon must be a whole number, at least 1")
        for i, law in enumerate(self.laws):
            if law.action is not ANY and law.action not in space.actions:
                raise IllFormed(f"{self.name(i)} is for the action {label(law.action)}, which the space lacks")
        self.contexts = tuple(dict.fromkeys([CLOCK] * (horizon is not None) + [law.context for law in self.laws]))
        self._slots = [self.contexts.index(law.context) for law in self.laws]
        self.start: Situation = tuple(context.start for context in self.contexts)
        self.watched = {space.reward, *reads(space, self.contexts)}
        self.all = (1 << len(self.laws)) - 1
        self.certain = self.mask(law for law in self.laws if isinstance(law, Law))
        self.uncertain = self.all & ~self.certain
        self._blocks: dict[tuple[int, Hashable, Hashable], Block] = {}
        self._votes: dict[Place, dict[str, dict[Hashable, int]]] = {}

    def __iter__(self) -> Iterator[AnyLaw]:
        return iter(self.laws)

    def __len__(self) -> int:
        return len(self.laws)

    def mask(self, subset: Iterable[AnyLaw] | None) -> int:
        """`subset` as a bit mask; None is the whole set."""
        indices = range(len(self.laws)) if subset is None else [self._index.get(law, -1) for law in subset]
        if -1 in indices:
            raise IllFormed("the subset has a law that is not in the set")
        return union(1 << i for i in indices)

    def members(self, mask: int) -> tuple[AnyLaw, ...]:
        """The laws of a bit mask."""
        return tuple(self.laws[i] for i in bits(mask))

    def name(self, i: int) -> str:
        """A law, for an error."""
        return f"law {i}" if self.laws[i].name is None else f'law "{self.laws[i].name}"'

    def where(self, place: Place, laws: int = EVERY) -> str:
        """`place` as the contexts of `laws` see it, for an error."""
        used = self.used(laws & self.all)
        pairs = zip(self.contexts, place.situation, strict=True)
        values = ", ".join(f"{c.name} = {label(value)[:200]}" for c, value in pairs if c in used)
        return f"{f'in the context {values}' if values else 'in every context'}, action {label(place.action)}"

    def used(self, laws: int) -> set[Context]:
        """The contexts that `laws` depend on, with the clock if there is a horizon."""
        return {law.context for law in self.members(laws)} - {NOTHING} | ({CLOCK} if self.horizon else set())

    def after(self, situation: Situation, action: Action, percept: Percept) -> Situation:
        """The situation one step later."""
        percept = {feature: percept[feature] for feature in self.space.features if feature in percept}  # in this order
        return tuple(c.after(value, action, percept) for c, value in zip(self.contexts, situation, strict=True))

    def block(self, i: int, place: Place) -> Block:
        """The checked prediction of law `i`."""
        key = i, place.situation[self._slots[i]], place.action
        if key not in self._blocks:
            try:
                self._blocks[key] = self.laws[i].block(self.space, *key[1:])
            except IllFormed as error:
                raise IllFormed(f"{self.name(i)}, {self.where(place, 1 << i)}: {error}") from error
        return self._blocks[key]

    def votes(self, place: Place) -> dict[str, dict[Hashable, int]]:
        """For each feature, the deterministic laws that predict each value."""
        if place not in self._votes:
            votes: dict[str, dict[Hashable, int]] = {feature: {} for feature in self.space.features}
            for i in bits(self.certain):
                features, (values,) = self.block(i, place)
                for feature, value in zip(features, values, strict=True):
                    votes[feature][value] = votes[feature].get(value, 0) | 1 << i
            self._votes[place] = votes
        return self._votes[place]

    def refuted(self, place: Place, percept: Percept) -> int:
        """The deterministic laws that `percept` contradicts."""
        return union(m for f, votes in self.votes(place).items() for value, m in votes.items() if value != percept[f])

    def partitions(self, place: Place, laws: int, features: Iterable[str]) -> Iterator[tuple[int, ...]]:
        """Each way for `laws`, no two of which may overlap, to predict all of `features`."""
        spans = {i: set(self.block(i, place).features) for i in bits(laws)}
        stack: list[tuple[tuple[int, ...], set[str]]] = [((), set())]
        features = tuple(features)
        while stack:
            chosen, covered = stack.pop()
            if (first := next((f for f in features if f not in covered), None)) is None:
                yield chosen
            else:
                fitting = [i for i, span in spans.items() if first in span and not span & covered]
                stack += [((*chosen, i), covered | spans[i]) for i in reversed(fitting)]

    def bounded(self, laws: int) -> bool:
        """Whether the contexts of `laws` take finitely many values before the horizon, as far as they say."""
        return self.horizon is not None or all(context.finite for context in self.used(laws))

    def places(self, laws: int) -> list[Place]:
        """Every place that `laws` can tell apart. The other contexts stay at their start."""
        remedy = "give the laws finite contexts that name what they read, or the set a horizon"
        if not self.bounded(laws):
            raise InputError(f"a context has infinitely many values, so not all histories can be checked; {remedy}")
        used = self.used(laws)
        alphabets = {feature: self.space.features[feature] for feature in reads(self.space, used)}
        within_limit(prod(map(len, alphabets.values())), "percepts that the contexts read", remedy)
        percepts = [dict(zip(alphabets, values, strict=True)) for values in product(*alphabets.values())]

        def following(situation: Situation) -> Iterator[Situation]:
            if self.horizon is None or situation[0] + 1 < self.horizon:
                for action, percept in product(self.space.actions, percepts):
                    pairs = zip(self.contexts, situation, strict=True)
                    yield tuple(c.after(value, action, percept) if c in used else value for c, value in pairs)

        situations = closure([self.start], following, "values of the contexts", remedy)
        return [Place(situation, action) for situation in situations for action in self.space.actions]

    @cached_property
    def subsets(self) -> Subsets:
        """The table of what the deterministic laws say, and where."""
        places = self.places(self.certain)
        return Subsets(Cell(place, *entry) for place in places for entry in self.votes(place).items())

    def complete(self, subset: Iterable[AnyLaw] | None = None) -> bool:
        """Whether `subset` always predicts every feature. Stochastic laws must do so without overlap (Definition 5)."""
        laws = self.mask(subset)
        if not laws & self.uncertain:
            return self.subsets.gap(laws, EVERY) is None
        return all(
            next(self.partitions(place, laws & self.uncertain, self.unpredicted(place, laws)), None) is not None
            for place in self.places(laws)
        )

    def coherent(self, subset: Iterable[AnyLaw] | None = None) -> bool:
        """Whether the deterministic laws of `subset` agree wherever two of them predict the same feature."""
        return self.subsets.clash(self.mask(subset)) is None

    def maximal(self, subset: Iterable[AnyLaw]) -> bool:
        """Whether the deterministic laws of `subset` predict all that those of the whole set do (Definition 8)."""
        return self.subsets.gap(self.mask(subset), self.certain) is None

    def unpredicted(self, place: Place, laws: int) -> list[str]:
        """The features that no deterministic law among `laws` predicts: q₁ of Definition 7."""
        return [feature for feature, votes in self.votes(place).items() if not union(votes.values()) & laws]

    def false_in(self, truth: Environment) -> tuple[AnyLaw, ...]:
        """The deterministic laws that some possible history of the finite-state `truth` refutes."""
        false = 0

        def following(node: tuple[object, Situation]) -> Iterator[tuple[Any, Situation]]:
            nonlocal false
            state, situation = node
            for action in map(self.space.action, truth.actions):
                for branch in truth.step(state, action):
                    require_possible(branch.probability)
                    percept = self.space.percept(branch.observation, branch.shown)
                    false |= self.refuted(Place(situation, action), percept)
                    if self.horizon is None or situation[0] + 1 < self.horizon:
                        yield branch.state, self.after(situation, action, percept)

        for start in truth.start:
            require_possible(start.weight)
        roots = [(start.state, self.start) for start in truth.start]
        closure(roots, following, "states of the truth and the contexts", "give the set a horizon")
        return self.members(false)


def reads(space: Space, contexts: Iterable[Context]) -> list[str]:
    """The features that any of `contexts` reads, in the order of `space`."""
    read = {f: space.letters(f) for c in contexts for f in (space.features if c.reads is None else c.reads)}
    return [feature for feature in space.features if feature in read]


def tabular(space: Space, context: Context = NOTHING, features: Iterable[str] | None = None) -> list[Law]:
    """A law for each value of the finite `context`, each action, and each value of each of `features`, or of all."""
    named = (features,) if isinstance(features, str) else in_order(space.features if features is None else features)
    return [
        Law({f: value}, context, at=Exactly(at), action=a, name=f"{label(at)}, {label(a)}: {f} = {label(value)}")
        for (at,), a in LawSet(space, [Law({}, context)]).places(1)
        for f in named
        for value in space.letters(f)
    ]

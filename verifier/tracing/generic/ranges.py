"""What binders and means go over in a trace for all sizes: times, histories, and the outcomes of a distribution."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, cast

from verifier.core.environment import Environment
from verifier.core.policy import Policy
from verifier.core.recipe import Recipe
from verifier.language import domains
from verifier.language.runs import NextAction, NextPercept, NextStep
from verifier.scalars.symbolic import Scalar
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.builder import AbstractSet, Builder
from verifier.tracing.generic.histories import Alphabet, AnyHistory, Histories
from verifier.tracing.generic.logic import OutOfReach
from verifier.tracing.generic.reals import Whole, scalar
from verifier.tracing.generic.stand_ins import Domain, Opaque, real_term
from verifier.tracing.generic.world import StandIns


@dataclass(frozen=True, eq=False, repr=False)
class Times(Opaque):
    """The whole numbers from `start`, short of `stop`."""

    _noun, domain = "a set of times", None

    builder: Builder
    start: int | Whole
    stop: int | Whole

    @property
    def recipe(self) -> Recipe:  # type: ignore[override]
        return Recipe("times", (self.stop,) if type(self.start) is int and not self.start else (self.start, self.stop))

    def stand_in(self, name: str) -> Whole:
        """`start`, plus a new variable for how many came before."""
        self.builder.has_binders = True
        time = Whole({self.builder.variable(name, Domain("nat")): 1}) + self.start
        time.recipe = Recipe(name)
        return time


@dataclass(frozen=True, eq=False, repr=False)
class Pasts(Opaque):
    """The histories over `alphabets` that are shorter than `before`; with `mu` and `pi`, those that can happen."""

    _noun, domain = "a set of histories", None

    builder: Builder
    alphabets: Sequence[Alphabet]
    before: Any
    mu: Environment | None = None
    pi: Policy | None = None

    @property
    def recipe(self) -> Recipe:  # type: ignore[override]
        if self.mu is not None:
            return Recipe("reachable", (self.mu, self.pi, self.before))
        return Recipe("histories", () if self.before is None else (self.before,))

    def stand_in(self, name: str) -> AnyHistory:
        """A new variable for any history over the alphabets."""
        return Histories(self.builder, self.alphabets).stand_in(name)


class Ranges:
    """The `Universe` of one statement."""

    def __init__(self, store: StandIns) -> None:
        self._store, self._builder = store, store.builder

    def times(self, start: Any, stop: Any) -> Times:
        if not all(isinstance(end, int | Whole) for end in (start, stop)):
            raise OutOfReach("an end of times is not plainly a whole number")
        return Times(self._builder, start, stop)

    def histories(self, alphabets: Sequence[Alphabet], before: object) -> Pasts:
        return Pasts(self._builder, alphabets, before)

    def reachable(self, mu: Environment, pi: Policy, before: object) -> Pasts:
        return Pasts(self._builder, self.alphabets(mu), before, mu, pi)

    def outcomes(self, distribution: Any, names: Sequence[str]) -> Sequence[tuple[object, ...]]:
        self._builder.has_binders = True
        if isinstance(distribution, NextAction):
            return self._letters([self.actions(distribution.pi)], names)
        alphabets = self.alphabets(distribution.mu)
        if isinstance(distribution, NextPercept | NextStep):
            return self._letters(alphabets[-len(names) :], names)
        return [(Histories(self._builder, alphabets).stand_in(names[0]),)]

    def _letters(self, alphabets: Sequence[Alphabet], names: Sequence[str]) -> list[tuple[object, ...]]:
        pairs = zip(alphabets, names, strict=True)
        return list(product(*([x.stand_in(name)] if isinstance(x, AbstractSet) else x for x, name in pairs)))

    def mass(self, chances: Sequence[Scalar]) -> Scalar:
        if any(self._store.summed.intersection(logic.free_variables(x)) for x in forks.answers_so_far()):
            raise OutOfReach("the mass of a row is taken, and its branches depend on a test of their percept")

        def summed(term: logic.Tree) -> logic.Tree:
            variables = [logic.var(name) for name in logic.free_variables(term) if name in self._store.summed]
            # New names, so that the total is not itself taken for the chance of one of the outcomes.
            fresh = {x[1]: self._builder.variable(x[1][0], self._builder.domains[x[1]]) for x in variables}
            return logic.bind("sum", self._builder.binders(*fresh.values()), logic.substitute(term, fresh))

        return scalar(logic.add(*(summed(real_term(chance)) for chance in chances)))

    def alphabets(self, mu: Environment) -> Sequence[Alphabet]:
        """Its actions, and a guess at its observations and rewards. That it has no others is left to be shown."""
        drawn = next((x for x in self._draws(mu) if isinstance(x, domains.Environments)), None)
        if drawn is None:
            raise OutOfReach(f"{mu.recipe.name} is not made from a drawn environment, so its percepts are not known")
        return cast(Sequence[Alphabet], (mu.actions, *drawn.alphabets[1:]))

    def actions(self, pi: Policy) -> Alphabet:
        """A guess at the actions of `pi`. That it takes no other is left to be shown."""
        for drawn in *self._draws(pi), *self._store.domains.values():
            if isinstance(drawn, domains.Policies | domains.Environments):
                return drawn.actions if isinstance(drawn, domains.Policies) else drawn.alphabets[0]  # type: ignore[return-value]
        raise OutOfReach(f"the actions of {pi.recipe.name} are not known")

    def _draws(self, machine: object) -> Iterable[domains.Domain | None]:
        """The domains of the draws that `machine` is made from, the nearest first."""
        waiting = [machine]
        for thing in waiting:
            if isinstance(thing, Environment | Policy):
                yield None if thing.recipe.args else self._store.domains.get(thing.recipe.name)
                waiting += thing.recipe.args
            elif isinstance(thing, tuple):
                waiting += thing

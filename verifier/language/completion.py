"""A semimeasure made a measure, by a state that takes the missing mass."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from verifier.constructions.rules import Derived, alike
from verifier.core.aliases import Action, Observation
from verifier.core.belief import require_whole_start
from verifier.core.environment import Branch, Environment
from verifier.core.history import BLANK
from verifier.core.recipe import construction
from verifier.errors import IllFormed
from verifier.language.binders import universe
from verifier.language.quantities import as_environment
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, Scalar, exact, is_nil, total

ALIVE, DEAD = "alive", ("dead",)


class _Completion(Derived):
    def __init__(self, source: Environment, reward: Scalar) -> None:
        super().__init__(source.actions, [s._replace(state=(ALIVE, s.state)) for s in source.start], source.signed)
        self._source, self._reward = source, reward
        require_whole_start(source, "complete each member, with a full prior", _mass)
        if source.after is not None:
            self.after = self._after

    def allowed(self, state: Any) -> tuple[Any, ...]:
        allowed = self._source.allowed(state[1]) if state[0] == ALIVE else ()
        return self.actions if alike(allowed, ()) else allowed

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        row = () if state[0] != ALIVE else self._source._source_branches(state[1], action)
        if any(b.observation is BLANK for b in row):
            raise IllFormed(f"{self._source.where(state[1], action)}: the observation None looks like death")
        if universe.get() is None and not tape.may_hash():
            tape.concretise("the chances of a row were added up")
        missing = ONE - _mass([b.probability for b in row])
        death = [] if is_nil(missing) else [Branch(BLANK, self._reward, missing, DEAD, BLANK)]
        return (*(b._replace(state=(ALIVE, b.state)) for b in row), *death)

    def _after(self, state: Any, action: Action, observation: Observation, shown: Hashable) -> object:
        assert self._source.after is not None
        if state[0] != ALIVE or observation is BLANK:
            return DEAD
        return ALIVE, self._source.after(state[1], action, observation, shown)


def _mass(chances: list[Scalar]) -> Scalar:
    return total(chances) if (sizes := universe.get()) is None else sizes.mass(chances)


@construction
def completion(mu: Environment, reward: object = 0) -> Environment:
    """`mu`, with the mass that a step misses sent to a state that shows nothing, and pays `reward` for ever."""
    return _Completion(as_environment(mu), exact(reward))

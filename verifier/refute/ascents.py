"""The climbs that one case of a claim gives, from its trace with symbols."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

from verifier.decide import logic
from verifier.decide.logic import Fact, Open
from verifier.errors import GraphTooLarge
from verifier.language.stores import Point
from verifier.refute.climb import Climb
from verifier.refute.objective import Objective
from verifier.refute.program import NoFloats
from verifier.scalars.symbolic import cone
from verifier.tracing.statement import Statement

Found = TypeVar("Found")

TRACE, NODE = 1_500, 10
"""The work of tracing a case and compiling it: so much to begin with, and so much for each scalar."""
TOO_LARGE = 4_000_000
"""The work of a trace that is given up for its size."""
MAX_APART, MAX_FALSE_ALARMS = 4, 6


class Ascent:
    """Looks for points where the assumptions of `said` hold and a formula fails. `setup` is the work of its trace."""

    def __init__(self, said: Statement) -> None:
        self._said, self._false_alarms, self.work = said, 0, 0
        self.setup = TRACE + NODE * len(cone(logic.scalars(said.goal) + logic.scalars(said.assumed)))
        self.setup += TOO_LARGE * isinstance(said.error, GraphTooLarge)
        self.has_floats = not said.concretisations and said.error is None

    @cached_property
    def _climbs(self) -> list[Climb]:
        said, climbs = self._said, []
        targets = [logic.negate(part) for part in logic.conjuncts(said.goal)]
        for group in _groups(targets) if self.has_floats and not said.excluded else ():
            try:
                climbs.append(Climb(Objective(said.store, said.assumed, group, list(said.record.domains))))
            except NoFloats:
                self.has_floats = False
        del self._said
        return climbs

    def fits(self, work: int) -> bool:
        """Whether so much work is enough to begin."""
        return self.setup <= work and all(climb.batch_work <= work for climb in self._climbs)

    @property
    def is_promising(self) -> bool:
        """Whether there is still a slope to climb."""
        return self._false_alarms < MAX_FALSE_ALARMS and not all(climb.is_flat for climb in self._climbs)

    def advance(self, work: int, confirm: Callable[[Point], Found | None]) -> Found | None:
        """Spend about `work` more. Gives what `confirm` makes of the plainest point that it accepts, if any."""
        try:
            for climb in self._climbs:
                for point in climb.advance(climb.work + max(1, work // len(self._climbs) // (1 + 7 * climb.is_flat))):
                    if self._false_alarms >= MAX_FALSE_ALARMS:
                        return None
                    if found := confirm(point):
                        return [found, *filter(None, map(confirm, climb.plainer()))][-1]
                    self._false_alarms += 1
            return None
        finally:
            self.work = sum(climb.work for climb in self._climbs)


def _groups(targets: list[Fact]) -> list[list[Fact]]:
    """A target that needs an equation to hold is climbed alone, so that the equation can be solved for."""
    needs = [any(isinstance(x, Open) and x.op == "==" for x in logic.conjuncts(target)) for target in targets]
    apart = [[target] for target, need in zip(targets, needs, strict=True) if need]
    together = [targets] if len(apart) < len(targets) or len(apart) > MAX_APART else []
    return together + apart[:MAX_APART]


def meeting(said: Statement, assumed: Fact, work: int, seed: int) -> Iterator[Point]:
    """Points that look in floats as if they meet `assumed`, a fact about the symbols of `said`."""
    try:
        objective = Objective(said.store, assumed, [True], list(said.record.domains))
    except NoFloats:
        return
    yield from Climb(objective, seed).feasible(work)

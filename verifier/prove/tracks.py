"""Induction over the length of a history: where machines are after it, and how its probabilities compare.

A track is one machine fed one mapped form of a drawn history. The states of all tracks together are generalised until
one generic step leads from the pattern back into it. Since the start fits too, the pattern holds after every history.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from verifier.constructions.rules import alike, require_action
from verifier.core.environment import Environment, Start
from verifier.core.history import ANY, Step
from verifier.core.policy import Policy
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.language.terms import Formula, Node
from verifier.prove.patterns import fit, unify
from verifier.prove.sums import Sums
from verifier.scalars.symbolic import ONE, Scalar, Variable, is_nil, total
from verifier.tracing.opaque import AnyHistory, Opaques, OutOfReach, bound_in

HIDDEN = "the state is not a function of the visible history"


@dataclass
class Track:
    """`factors` has the probability of each block, if the track `weighs`; `weight` stands for their product."""

    machine: Environment | Policy
    history: Any
    state: Any
    weighs: bool
    factors: list[Scalar] = field(default_factory=list)
    weight: Scalar = ONE


class Tracks:
    """The tracks that some queries need, each at its invariant."""

    def __init__(
        self, store: Opaques, sums: Sums, decider: Decider, queries: Iterable[Node], assumptions: Sequence[Formula]
    ) -> None:
        self._store, self._sums, self._decider = store, sums, decider
        self._possible = [f.args[0].args for f in assumptions if _says_possible(f)]
        self._tracks: dict[Hashable, Track] = {}
        for query in queries:
            environment, history = query.args[0], query.args[4 if query.op == "V" else 1]
            for start in environment.start:
                self._track(environment, history, start, query.op == "P")
                if query.op == "V" and query.args[1] is not None:
                    self._track(query.args[1], history, start)
        drawn = [track for track in self._tracks.values() if isinstance(track.history, AnyHistory)]
        for base in {track.history.base: None for track in drawn}:
            self._settle([track for track in drawn if track.history.base == base])

    def _track(self, machine: Environment | Policy, history: Any, start: Start, weighs: bool = False) -> Track:
        if not isinstance(history, AnyHistory) and history.opening is not ANY:
            raise OutOfReach("a history names its first observation")
        if (key := (id(machine), id(history), id(start), weighs)) not in self._tracks:
            state = machine.start(start.observation) if isinstance(machine, Policy) else start.state
            self._tracks[key] = Track(machine, history, state, weighs)
        return self._tracks[key]

    def _settle(self, tracks: list[Track]) -> None:
        if len({len(track.history.blocks) for track in tracks}) > 1:
            raise OutOfReach("two forms of a history have different letters")
        pattern, closed = tuple(track.state for track in tracks), False
        while not closed:
            runs = [
                [self._run(track, state, block) for block in track.history.blocks]
                for track, state in zip(tracks, pattern, strict=True)
            ]
            closed = True
            for outcome in zip(*runs, strict=True):
                pattern, filling = fit(self._store, pattern, tuple(state for state, _ in outcome))
                closed &= filling is not None
        for track, state, run in zip(tracks, pattern, runs, strict=True):
            track.state, track.factors = state, [factor for _, factor in run]
        self._compare([track for track in tracks if track.weighs])

    def _compare(self, tracks: list[Track]) -> None:
        """Products of equal factors are equal, and products of non-negative factors keep their order."""

        def always(relation: str, first: Track, second: Track) -> bool:
            pairs = zip(first.factors, second.factors, strict=True)
            return all(self._decider.certify(logic.compare(relation, x, y)) for x, y in pairs)

        for i, track in enumerate(tracks):
            twin = next((other for other in tracks[:i] if always("==", track, other)), None)
            track.weight = twin.weight if twin else Variable("product", "" if _is_signed(track) else ">=")
        for first, second in ((x, y) for x in tracks for y in tracks if x.weight is not y.weight):
            if not _is_signed(second) and always(">=", first, second):
                self._sums.lemmas.append(logic.compare(">=", first.weight, second.weight))

    def _run(self, track: Track, state: Any, steps: Sequence[Step]) -> tuple[Any, Scalar]:
        """The state after `steps`, and their probability if the track weighs. Only on the way may it be uncertain."""
        machine = track.machine
        if any(step.observation is ANY or step.reward is ANY for step in steps):
            raise OutOfReach("a history leaves a percept open")
        if isinstance(machine, Policy):
            for step in steps:
                state = machine.update(state, *step)
            return state, ONE
        if machine.after is not None:
            weight = ONE
            for step in steps:
                weight *= self._chance(machine, state, step) if track.weighs else ONE
                state = machine.after(state, *step)
            return state, weight
        ways = [(state, ONE)]
        for step in steps:
            ways = [(to, weight * p) for at, weight in ways for to, p in self._matches(machine, at, step)]
            if any(bound_in(to) for to, _ in ways):
                raise OutOfReach(HIDDEN)
            ways = [(to, self._sums.close(weight)) for to, weight in ways]
        if not ways or not all(alike(ways[0][0], to) for to, _ in ways):
            raise OutOfReach(HIDDEN)
        return ways[0][0], total(weight for _, weight in ways)

    def _matches(self, environment: Environment, state: Any, step: Step) -> Iterator[tuple[Any, Scalar]]:
        """The (next state, probability) of each branch that gives the percept of `step`."""
        require_action(environment, step.action)
        for branch in environment._branches(state, step.action):
            if (images := unify(self._store, (branch.observation, branch.shown), step)) is not None:
                following, probability = self._store.replace((branch.state, branch.probability), images)
                if not is_nil(probability):
                    yield following, probability

    def _chance(self, environment: Environment, state: Any, step: Step) -> Scalar:
        return self._sums.close(total(probability for _, probability in self._matches(environment, state, step)))

    def _finish(self, track: Track) -> tuple[Any, Scalar]:
        history = track.history
        state, weight = self._run(track, track.state, history.suffix if isinstance(history, AnyHistory) else history)
        return state, weight * track.weight

    def probability(self, environment: Environment, history: Any) -> Scalar:
        """P(history): the sum over start states."""
        starts = environment.start
        return total(s.weight * self._finish(self._track(environment, history, s, True))[1] for s in starts)

    def chance(self, environment: Environment, history: Any, step: Step) -> Scalar:
        """The probability of one more step."""
        return self._chance(environment, self.place(environment, None, history)[0], step)

    def place(self, environment: Environment, policy: Policy | None, history: Any) -> tuple[Any, Any]:
        """The state and the policy's memory after `history`, which must fix them."""
        if len(environment.start) != 1 or not alike(environment.start[0].weight, ONE):
            raise OutOfReach(HIDDEN)
        is_empty = not isinstance(history, AnyHistory) and not history
        is_possible = any(mu.derived is environment.derived and h is history for mu, h in self._possible)
        if environment.after is None and not is_empty and not is_possible:
            raise OutOfReach(f"{HIDDEN} unless that is possible; assume P(environment, history) > 0")
        (start,) = environment.start
        memory = policy and self._finish(self._track(policy, history, start))[0]
        return self._finish(self._track(environment, history, start))[0], memory


def _is_signed(track: Track) -> bool:
    return isinstance(track.machine, Environment) and track.machine.signed


def _says_possible(assumption: Formula) -> bool:
    if assumption.op not in (">", "!=") or assumption.args[0].op != "P" or assumption.args[1].op != "number":
        return False
    return is_nil(assumption.args[1].args[0]) and not assumption.args[0].args[0].signed

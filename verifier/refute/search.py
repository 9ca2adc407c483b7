"""Counterexamples: the body run on concrete numbers, and a failure shrunk until it can be checked by hand."""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from verifier.decide.decider import Decider
from verifier.errors import TooLarge
from verifier.language.body import Record
from verifier.language.cases import Case
from verifier.language.stores import Numbers, Point, Shape, Store, plain_values
from verifier.language.terms import Formula
from verifier.scalars import tape
from verifier.scalars.symbolic import Rational, Scalar
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer

MAX_SAMPLES = 3_000
MAX_SHRINKS = 400


@dataclass
class Run:
    """The body at a point where its assumptions hold: the formula that `failed`, or the `error` that it raised."""

    said: Statement
    failed: Formula | None = None
    error: Exception | None = None

    @property
    def case(self) -> Case:
        """The finite choices that the run made."""
        return self.said.case

    @property
    def store(self) -> Store:
        """Where its numbers came from."""
        return self.said.store

    @property
    def record(self) -> Record:
        """What it drew and assumed."""
        return self.said.record

    @property
    def point(self) -> Point:
        """The numbers that the run used."""
        return {key: values for key, _, values in self.store.drawn.values()}


class Search:
    """Runs one body on numbers. Its samples are seeded and counted, so it finds the same thing every time."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._chance, self._decider = random.Random(0), Decider()
        self.samples = 0
        self.assumptions_met = False

    def run(self, picks: Mapping[Hashable, int], point: Point, chance: random.Random | None = None) -> Run | None:
        """The run at `point`, filled in at random or plainly. None if an assumption fails there."""
        store = Numbers(point, chance)
        said = self._tracer.trace(Case(picks, chance), store)
        run = Run(said)
        if said.excluded or not self._decider.truth(said.assumed):
            return None
        self.assumptions_met |= bool(said.formulas)
        evaluated = zip(said.formulas, said.facts, strict=False)
        run.failed = next((formula for formula, fact in evaluated if self._decider.truth(fact) is False), None)
        if run.failed is None:
            if isinstance(said.error, TooLarge | tape.Concretised):
                return None
            run.error = said.error
        return run

    def sample(self, picks: Mapping[Hashable, int], times: int) -> Run | None:
        """A failing run among random ones in this case; or else one that raised; or None."""
        raised = None
        for _ in range(min(times, MAX_SAMPLES - self.samples)):
            self.samples += 1
            run = self.run(picks, {}, self._chance)
            if run is None:
                continue
            if run.failed is not None:
                return run
            raised = raised or (run if run.error else None)
            if not run.store.drawn and not run.case.opened:
                break
        return raised

    def shrink(self, run: Run) -> Run:
        """Make choices earlier and numbers plainer, one at a time, for as long as the claim still fails."""
        budget = MAX_SHRINKS

        def attempt(picks: Mapping[Hashable, int], point: Point) -> bool:
            nonlocal run, budget
            budget -= 1
            smaller = self.run(picks, point) if budget >= 0 else None
            if smaller is None or smaller.failed is None:
                return False
            run = smaller
            return True

        for key, _, _ in run.case.opened:
            any(attempt({**run.case.picks, key: index}, run.point) for index in range(run.case.picks[key]))
        improved = True
        while improved and budget > 0:
            improved = False
            for place in list(run.store.drawn):
                if place in run.store.drawn:
                    key, shape, values = run.store.drawn[place]
                    improved |= any(attempt(run.case.picks, {**run.point, key: v}) for v in _plainer(shape, values))
        return run


def _clutter(values: tuple[Scalar, ...]) -> tuple[int, int, int]:
    return sum(x != 0 for x in values), max(x.denominator for x in values), sum(abs(x.numerator) for x in values)


def _plainer(shape: Shape, values: tuple[Scalar, ...]) -> list[tuple[Scalar, ...]]:
    """Values of `shape` with fewer non-zero entries or smaller denominators, the plainest first."""
    options = dict.fromkeys([*plain_values(shape), *_roundings(shape, values)])
    return sorted((v for v in options if shape.admits(v) and _clutter(v) < _clutter(values)), key=_clutter)


def _roundings(shape: Shape, values: tuple[Scalar, ...]) -> Iterator[tuple[Scalar, ...]]:
    for denominator in 1, 2, 3, 4, 5, 8, 10, 100, 1000:
        rounded = [Rational(round(x * denominator), denominator) for x in values]
        if shape.row:
            rounded[values.index(max(values))] += 1 - sum(rounded)
        yield tuple(rounded)
    if shape.row:
        support = [i for i, x in enumerate(values) if x]
        for dropped in support if len(support) > 1 else ():
            yield tuple(Rational(int(i in support and i != dropped), len(support) - 1) for i in range(len(values)))
            yield tuple(Rational(0) if i == dropped else x / (1 - values[dropped]) for i, x in enumerate(values))

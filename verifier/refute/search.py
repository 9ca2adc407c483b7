"""Counterexamples: floats climb on a claim's violation, a concrete run confirms what they find, and that is shrunk.

Work is counted and never timed, so a search finds the same thing on every run. A million units take about 0.3 s.
"""

from __future__ import annotations

import random
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from verifier.core.unfolding import limited, limits
from verifier.decide.decider import Decider
from verifier.errors import TooLarge
from verifier.language.body import Record
from verifier.language.cases import Case, cases
from verifier.language.domains import Distributions, Environments, Policies, Reals
from verifier.language.stores import Numbers, Point, Shape, Store, Symbols, plain_values
from verifier.language.terms import Formula
from verifier.scalars import tape
from verifier.scalars.symbolic import Rational, Scalar
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer

if TYPE_CHECKING:
    from verifier.refute.ascents import Ascent

MAX_SAMPLES = 3_000
MAX_SHRINKS = 400
QUICK, DOUBTING, EXPECTING, THOROUGH = 25_000, 800_000, 2_000_000, 6_000_000
"""The work of a hunt: before any prover; before the slow ones; if a counterexample is expected; and once all fail."""
FIRST_ROUND, NEW_CASES = 10_000, 6
"""In each round a case gets twice the work of the round before, and new cases get so many times that between them."""
IN_ONE_CASE, IN_ALL_CASES = 100_000, 2_000_000
"""The work of one call of `climb`, and of all."""
LARGE_CASE = 60_000
"""A hunt passes over a case that takes more work than this to begin on, and more than half its own."""
MAX_SITUATIONS = 20_000
"""A case whose history graph outgrows this is too large to climb in."""
FEW_ENTRIES, FEW_CASES, MANY_CASES = 24, 8, 32
SAMPLE, SAMPLES_WITHOUT_FLOATS = 500, 3


@dataclass
class Run:
    """The body at a point where its assumptions hold: the formula that `failed`, or the `error` that it raised."""

    said: Statement
    failed: Formula | None = None
    error: Exception | None = None
    is_plain: bool = False
    """Whether its numbers have been made as plain as shrinking would make them."""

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
        self._ascents: dict[frozenset[tuple[Hashable, int]], Ascent] = {}
        self.work = self._climbed = self._hunted = 0

    def counterexample(self, work: int) -> Run | None:
        """What a hunt of that much `work` finds, shrunk."""
        return (run := self.hunt(work)) and self.shrink(run)

    def hunt(self, work: int) -> Run | None:
        """A failing run, from samples of the smallest cases and then ever longer climbs in those that have a slope.

        A claim that draws no numbers is left alone: evaluating each of its cases decides it. So is one that has had
        as long a hunt already.
        """
        if work <= self._hunted:
            return None
        self._hunted = work
        if not draws_numbers(self._tracer.trace(Case({}), Symbols(), evaluate=False)):
            return None
        end, share, unseen = self.work + work, FIRST_ROUND, self._cases(work >= THOROUGH)
        promising: list[tuple[Case, Ascent]] = []
        while self.work < end:
            until, seen = min(end, self.work + NEW_CASES * share), 0
            while self.work < until and (case := next(unseen, None)):
                seen += 1
                if (ascent := self._ascent(case)).fits(max(work // 2, LARGE_CASE)):
                    promising.append((case, ascent))
                    if run := self._advance(case, ascent, 1):
                        return run
            promising = [pair for pair in promising if pair[1].is_promising]
            if not promising and (not seen or (work < THOROUGH and len(self._ascents) >= FEW_CASES)):
                break
            for case, ascent in promising:
                if self.work < end and (run := self._advance(case, ascent, min(share, end - self.work))):
                    return run
            share *= 2
        return None

    def _cases(self, at_random_too: bool) -> Iterator[Case]:
        """The cases, smallest first. There may be too many to reach the largest, so random ones may come between."""
        chance = random.Random(1)
        with suppress(TooLarge):
            for count, case in enumerate(cases()):
                yield case
                if at_random_too and count >= MANY_CASES:
                    yield Case({}, chance)

    def climb(self, picks: Mapping[Hashable, int]) -> Run | None:
        """A failing run, from a climb in one case. Each call on a case goes on from the last, while work is left."""
        if self._climbed >= IN_ALL_CASES:
            return None
        before, case = self.work, Case(picks)
        ascent = self._ascent(case)
        run = self._advance(case, ascent, IN_ONE_CASE) if ascent.fits(IN_ALL_CASES // 2) else None
        self._climbed += self.work - before
        return run

    def _ascent(self, case: Case) -> Ascent:
        """The ascent of `case`, which is left with every choice made. Its store is its own, so as to be small."""
        from verifier.refute.ascents import Ascent  # NumPy is slow to load, and many claims never need it

        with limited(limits.get()._replace(situations=min(MAX_SITUATIONS, limits.get().situations))):
            said = self._tracer.trace(case, Symbols())
        if (key := frozenset(case.picks.items())) not in self._ascents:
            self._ascents[key] = Ascent(said)
        self.work += self._ascents[key].setup
        return self._ascents[key]

    def _advance(self, case: Case, ascent: Ascent, work: int) -> Run | None:
        def confirm(point: Point) -> Run | None:
            run = self.run(case.picks, point)
            return replace(run, is_plain=len(point) <= FEW_ENTRIES) if run and run.failed is not None else None

        before = ascent.work
        found = ascent.advance(work, confirm)
        self.work += ascent.work - before + SAMPLE * SAMPLES_WITHOUT_FLOATS * (not ascent.has_floats)
        run = found if found or ascent.has_floats else self.sample(case.picks, SAMPLES_WITHOUT_FLOATS)
        return run if run and run.failed is not None else None

    def run(self, picks: Mapping[Hashable, int], point: Point, chance: random.Random | None = None) -> Run | None:
        """The run at `point`, filled in at random or plainly. None if an assumption fails there."""
        return self.evaluated(Case(picks, chance), Numbers(point, chance))

    def evaluated(self, case: Case, store: Numbers) -> Run | None:
        """The run of `case` on the numbers of `store`. None if an assumption fails there."""
        said = self._tracer.trace(case, store)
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
            budget -= 1 + len(run.store.drawn) // FEW_ENTRIES
            smaller = self.run(picks, point) if budget >= 0 else None
            if smaller is None or smaller.failed is None:
                return False
            run = smaller
            return True

        for key, _ in run.case.opened:
            any(attempt({**run.case.picks, key: index}, run.point) for index in range(run.case.picks[key]))
        improved = not run.is_plain
        while improved and budget > 0:
            improved = False
            for place in list(run.store.drawn):
                if place in run.store.drawn:
                    key, shape, values = run.store.drawn[place]
                    improved |= any(attempt(run.case.picks, {**run.point, key: v}) for v in _plainer(shape, values))
        return run


def draws_numbers(said: Statement) -> bool:
    """Whether it draws anything but finite choices."""
    kinds = Reals | Distributions | Environments | Policies
    return bool(said.store.drawn) or any(isinstance(domain, kinds) for domain in said.record.domains.values())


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

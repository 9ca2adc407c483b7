"""Many climbers at once, each keeping the best of a few mutations; and then the same, towards small fractions."""

from collections.abc import Iterator

import numpy as np

from verifier.language.stores import Point
from verifier.refute.objective import MEASURES, Objective, Scores
from verifier.refute.program import Floats, Indices

BROOD, MOST_CLIMBERS, FEWEST_CLIMBERS = 8, 48, 4
GENERATION = 2_500
"""A large case has fewer climbers, so that a generation costs about this much work."""
PATIENCE, PROGRESS = 8, 2e-3
"""A climber starts afresh after so many generations in which it gains less than this."""
MANY_ENTRIES = 24
"""Among more rows and reals than this, a random change seldom hits one that matters, so the gradient helps."""
TRAIL = 0.15
"""The rate at which a running mean of a climber's places follows it."""
DEEPENING, SIMPLIFIERS, SIMPLIFYING, SETTLED = 6, 24, 80, 10
READABLE, FOR_PLAINER, LATER_FINDS = 7, 200_000, 3
"""The clutter of a fraction such as 9/10, and how far to look on, in work and in finds, if a point has worse."""
GRIDS, FEASIBLE_GRIDS = [1, 2, 2, 3, 4, 5, 6, 10, 20, 100], [2, 4, 12]
"""The denominators to which whole candidates are rounded."""


class Climb:
    """A search of one objective, which can be taken up again. It is seeded, and `work` counts what it has cost."""

    def __init__(self, objective: Objective, seed: int = 0) -> None:
        self._objective, self._space = objective, objective.space
        self._chance = np.random.default_rng(seed)
        climbers = MOST_CLIMBERS
        while climbers > FEWEST_CLIMBERS and objective.work(climbers * BROOD) > objective.work(0) + GENERATION:
            climbers -= FEWEST_CLIMBERS
        self._climbers, self.work, self.batch_work = climbers, 0, objective.work(climbers * BROOD)
        self._parents, self._trail = np.zeros((2, self._space.width, self._space.count, climbers))
        self._scores, self._marks = np.full((2, climbers), -np.inf)
        self._targets, self._measures, self._idle = np.zeros((3, climbers), np.intp)
        self._repairs = np.arange(climbers) % 4 > 0
        self._live: Indices | None = None
        self._plain: list[Floats] = []

    @property
    def is_flat(self) -> bool:
        """Whether no target has a slope to climb, as with an identity. Only sampling is then of any use."""
        return self._live is not None and not self._live.size

    def _scored(self, batch: Floats, repairs: np.ndarray, measures: Indices | None = None) -> Scores:
        self.work += self._objective.work(batch.shape[2])
        self._objective.repair(batch, repairs)
        return self._objective(batch, measures)

    def advance(self, work: int) -> Iterator[Point]:
        """Climb until `work` has been spent in all, and give each point that seems to meet the objective."""
        while self.work < work:
            with np.errstate(all="ignore"):
                self._plain = [] if (found := self._step()) is None else self._simplified(found)
            yield from map(self._space.point, self._plain)

    def _step(self) -> Floats | None:
        return self._generation() if self._live is not None and self._live.size else self._sample()

    def plainer(self) -> Iterator[Point]:
        """If the last point given is hard to read, ever plainer ones from later finds."""
        least, end = self._space.clutter(self._plain[0][..., None]), self.work + FOR_PLAINER
        finds = 0
        while self.work < end and finds < LATER_FINDS and least.max() > READABLE:
            with np.errstate(all="ignore"):
                plain = [] if (found := self._step()) is None else self._simplified(found)
            finds += bool(plain)
            if plain and (clutter := self._space.clutter(plain[0][..., None])).sum() < least.sum():
                least = clutter
                yield self._space.point(plain[0])

    def _sample(self) -> Floats | None:
        """A batch of random candidates, which also shows the targets that have a slope."""
        batch = self._space.sample(self._climbers * BROOD, self._chance)
        scores = self._scored(batch, np.repeat(self._repairs, BROOD))
        defined = np.where(scores.margins > -1, scores.margins, np.nan)
        self._live = np.flatnonzero(np.fmax.reduce(defined, 1) - np.fmin.reduce(defined, 1) > 1e-6)
        if not self._live.size and (scores.penalty < 0).all():
            self._live = np.arange(self._objective.targets)
        if self._live.size:
            self._restart(np.arange(self._climbers))
        return batch[:, :, scores.best > 0] if (scores.best > 0).any() else None

    def _restart(self, which: Indices) -> None:
        assert self._live is not None
        self._parents[:, :, which] = self._trail[:, :, which] = self._space.sample(len(which), self._chance)
        self._scores[which] = self._marks[which] = -np.inf
        self._targets[which] = self._chance.choice(self._live, len(which))
        self._measures[which], self._idle[which] = self._chance.integers(MEASURES, size=len(which)), 0

    def _generation(self) -> Floats | None:
        """One step of every climber. Gives the candidates that meet the objective, if any do."""
        batch = np.repeat(self._parents, BROOD, 2)
        self._space.mutate(batch, self._chance)
        self._stride(batch)
        self._trail += TRAIL * (self._parents - self._trail)
        scores = self._scored(batch, np.repeat(self._repairs, BROOD), np.repeat(self._measures, BROOD))
        _keep_best(self._parents, self._scores, batch, scores.toward(np.repeat(self._targets, BROOD)))
        gained = self._scores > self._marks + PROGRESS
        self._marks, self._idle = np.where(gained, self._scores, self._marks), np.where(gained, 0, self._idle + 1)
        if (met := scores.best > 0).any():
            self._restart(np.flatnonzero(met.reshape(-1, BROOD).any(1)))
            return batch[:, :, met]
        if (stuck := np.flatnonzero(self._idle > PATIENCE)).size > self._climbers // 8:
            self._restart(stuck)
        return None

    def _stride(self, batch: Floats) -> None:
        """Some of each brood change many numbers at once: on the way that their parent came, by a shift, or uphill."""
        if self._space.count > MANY_ENTRIES:
            self.work += self._objective.work(3 * self._climbers)
            slopes = self._objective.uphill(self._parents, self._measures, self._targets)
            for child in range(2, 6):
                batch[:, :, child::BROOD] = self._space.stepped(self._parents, slopes, self._chance)
        ahead = (self._parents - self._trail) * 10 ** (1.5 * self._chance.random(self._climbers) - 1)
        batch[:, :, 0::BROOD] = self._space.fitted(self._parents + ahead)
        batch[:, :, 1::BROOD] = self._space.shifted(batch[:, :, 1::BROOD], self._chance)

    def _simplified(self, found: Floats) -> list[Floats]:
        """Climb on for room to round in, and then towards the least clutter. Gives the two plainest points."""
        climbers = min(SIMPLIFIERS, self._climbers)
        parents = found[:, :, np.arange(climbers) % found.shape[2]]
        measures = np.repeat(np.arange(climbers) % MEASURES, BROOD)
        fitness, record, idle = np.full(climbers, -np.inf), -np.inf, 0
        for generation in range(DEEPENING + SIMPLIFYING):
            rounds = generation >= DEEPENING
            batch = np.repeat(parents, BROOD, 2)
            if generation == DEEPENING:
                fitness[:], record = -np.inf, -np.inf
                batch = self._space.rounded(batch, self._chance.choice(GRIDS, batch.shape[2]))
            else:
                self._space.mutate(batch, self._chance, 0.8 * rounds)
            if generation > DEEPENING:
                batch[:, :, 1::BROOD] = self._space.rounded(batch[:, :, 1::BROOD], self._chance.choice(GRIDS, climbers))
            if generation in (0, DEEPENING):
                batch[:, :, ::BROOD] = parents
            scores = self._scored(batch, np.arange(batch.shape[2]) % 4 > 0, measures).best
            met = scores > 0
            scores = np.where(met, scores, -np.inf)
            if rounds:
                scores[met] = 0.1 * scores[met] - self._space.clutter(batch[:, :, met]).sum(0)
            _keep_best(parents, fitness, batch, scores)
            if rounds and generation % 4 == 0:  # the worst climbers take up from the best
                order = np.argsort(fitness, kind="stable")
                worst, best = order[: climbers // 4], order[-(climbers // 4) :]
                parents[:, :, worst], fitness[worst] = parents[:, :, best], fitness[best]
            record, idle = (fitness.max(), 0) if fitness.max() > record + 0.2 else (record, idle + 1)
            if rounds and idle >= SETTLED:
                break
        order = np.argsort(-fitness, kind="stable")
        return [parents[:, :, at] for at in order[[0, climbers // 2]]]

    def feasible(self, work: int) -> Iterator[Point]:
        """Points of small fractions that seem to meet the assumptions, with no more in common than those ask."""
        parents, fitness = self._space.sample(self._climbers, self._chance), np.full(self._climbers, -np.inf)
        while self.work < work:
            with np.errstate(all="ignore"):
                batch = np.repeat(parents, BROOD, 2)
                self._space.mutate(batch, self._chance)
                batch = self._space.rounded(batch, self._chance.choice(FEASIBLE_GRIDS, batch.shape[2]))
                penalty = self._scored(batch, np.repeat(self._repairs, BROOD)).penalty
                _keep_best(parents, fitness, batch, penalty)
            for at in np.flatnonzero(fitness == 0)[:2]:
                yield self._space.point(parents[:, :, at])


def _keep_best(parents: Floats, fitness: Floats, batch: Floats, scores: Floats) -> None:
    """Put the best of its brood in place of each parent, if it is no worse."""
    best = scores.reshape(-1, BROOD).argmax(1) + BROOD * np.arange(len(fitness))
    better = (scores[best] >= fitness) & (scores[best] > -np.inf)
    parents[:, :, better], fitness[better] = batch[:, :, best[better]], scores[best[better]]

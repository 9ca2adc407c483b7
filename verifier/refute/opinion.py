"""A second opinion on a proof: replay checks the claim at a few exact points, on tables from concrete runs of its body.

A prover reads a trace with symbols. These points tie that trace to the code that was traced, with other arithmetic and
other definitions of the values. They can overturn a proof, and add nothing to its strength.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from verifier import replay
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.errors import InputError, TooLarge
from verifier.language.cases import Case, SizeOf
from verifier.language.stores import Point, Symbols
from verifier.language.terms import Formula, Node
from verifier.refute.search import Run, Search, draws_numbers
from verifier.refute.sparse import Sparse
from verifier.refute.witness import NoCertificate, Writer
from verifier.scalars import tape
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer

FEWEST_POINTS, MOST_POINTS, MOST_ATTEMPTS = 6, 24, 60
WORK, WORK_AT_A_POINT, MOST_AT_A_POINT = 2_500, 600, 6_000
"""In entries of tables and terms: after which no point is begun, no formula is begun, and a point is given up."""
TRACE = 10
"""The work of a run of the body, beside that of its rows."""
CORNERS = 0, 1, 0.5
"""For each point in turn, the share of its numbers that lie at corners."""
PLAIN_ATTEMPTS, MOST_CLIMBS, CLIMB = 4, 6, 15_000
NO_POINT = "no exact point was found that meets the assumptions"
TOO_LARGE = "the tables of some cases are too large"


@dataclass
class Opinion:
    """Replay agreed at so many `points`, in so many `cases`. `not_checked` says why it could not take part elsewhere.

    `met` is whether some point meets the assumptions and has something asserted of it. The proof falls if there is a
    `counterexample` or a `disagreement`.
    """

    points: int = 0
    cases: int = 0
    not_checked: list[str] = field(default_factory=list)
    met: bool = False
    counterexample: Run | None = None
    disagreement: str = ""

    def summary(self) -> dict[str, Any]:
        """What `results.json` says of it."""
        return {"points": self.points, "cases": self.cases, "not_checked": self.not_checked}


def second_opinion(tracer: Tracer) -> Opinion:
    """Check a claim that is thought to be proved. An error that its body raises at a point is raised here."""
    return _Points(tracer).opinion()


class _Spread(Case):
    """Takes the options that have been `used` least; but with the chance `largest`, the largest of a size.

    Sizes go only the share `reach` of the way to the scope's.
    """

    def __init__(
        self, used: Counter[tuple[Hashable, int]], largest: float, reach: float, chance: random.Random
    ) -> None:
        super().__init__({})
        self._used, self._largest, self._reach, self._random = used, largest, reach, chance

    def pick(self, key: Hashable, options: int) -> int:
        if key not in self.picks and options:
            is_size = isinstance(key, SizeOf)
            within = math.ceil(options * self._reach) if is_size else options
            some = self._random.sample(range(within), min(within, MOST_POINTS))
            least_used = min(some, key=lambda index: self._used[key, index] + PLAIN_ATTEMPTS * self._random.random())
            self.picks[key] = within - 1 if is_size and self._random.random() < self._largest else least_used
            self.opened.append((key, options))
        return super().pick(key, options)


class _Points:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._chance, self._decider = tracer, random.Random(0), Decider()
        self._used: Counter[tuple[Hashable, int]] = Counter()
        self._reach = 1.0
        self._met: set[tuple[Hashable, int]] = set()
        self._options: dict[Hashable, int] = {}
        self._cases: set[frozenset[tuple[Hashable, int]]] = set()
        self._opinion, self._work, self._climbs, self._looked_at = Opinion(), 0, 0, 0

    def opinion(self) -> Opinion:
        found, misses = self._opinion, 0
        for _ in range(MOST_ATTEMPTS):
            largest = (0.6 if misses else 1) if self._looked_at in (0, 2) else 0
            case, corners = (
                _Spread(self._used, largest, self._reach, self._chance),
                CORNERS[(self._looked_at + misses) % 3],
            )
            said = self._run(case, {}, corners)
            if said is None and (self._climbs or misses >= PLAIN_ATTEMPTS - 1):
                said = next(filter(None, (self._run(Case(case.picks), at, 0) for at in self._climbed(case))), None)
            misses = 0 if said else misses + 1
            self._used.update(dict.fromkeys(case.picks.items(), 1 if said is None else PLAIN_ATTEMPTS))
            if said is None and self._work >= (WORK if found.met else MOST_AT_A_POINT):
                break
            if said is None:
                continue
            self._met.update(case.picks.items())
            self._options.update((key, options) for key, options in case.opened if isinstance(key, SizeOf | str))
            if draws_numbers(said) or frozenset(case.picks.items()) not in self._cases:
                self._check(said)
            if found.counterexample or found.disagreement or self._is_enough(said):
                break
        if not found.met:
            self._note(NO_POINT)
        return found

    def _is_enough(self, last: Statement) -> bool:
        """Whether every size and every option of a choice has been met, or the work is spent."""
        if self._looked_at >= MOST_POINTS or (self._work >= WORK and self._looked_at >= len(CORNERS)):
            return True
        if self._work >= MOST_AT_A_POINT:
            return True
        unmet = any((key, i) not in self._met for key, count in self._options.items() for i in range(count))
        return not unmet and (self._looked_at >= FEWEST_POINTS or not draws_numbers(last))

    def _note(self, reason: str) -> None:
        if reason not in self._opinion.not_checked:
            self._opinion.not_checked.append(reason)

    def _run(self, case: Case, point: Point, corners: float) -> Statement | None:
        """A concrete run, if its assumptions hold and it asserts something."""
        said = self._tracer.trace(case, Sparse(point, corners, self._chance), evaluate=False)
        self._work += TRACE + len(said.store.drawn)
        if said.excluded:
            return None
        try:
            with tape.recording(said.store.tape):
                if not all(self._decider.truth(assumed.evaluate()) for _, assumed in said.record.assumptions):
                    return None
            if said.error is not None:
                raise said.error
        except (TooLarge, tape.Concretised) as limit:
            self._note(str(limit))
            return None
        return said if any(True for formula in said.formulas for _ in formula.leaves()) else None

    def _climbed(self, case: Case) -> Iterator[Point]:
        """Points for assumptions that random ones do not meet."""
        if self._climbs >= MOST_CLIMBS:
            return
        said = self._tracer.trace(Case(case.picks), Symbols(), evaluate=False)
        if said.excluded or said.error or not draws_numbers(said):
            return
        try:
            with tape.recording(said.store.tape):
                assumed = logic.every(assumption.evaluate() for _, assumption in said.record.assumptions)
        except InputError:
            return
        from verifier.refute.ascents import meeting

        self._climbs, self._work = self._climbs + 1, self._work + WORK_AT_A_POINT
        yield from islice(meeting(said, assumed, CLIMB * self._climbs, self._climbs), 4)

    def _check(self, said: Statement) -> None:
        found, writer = self._opinion, Writer(said, MOST_AT_A_POINT)
        found.met, self._looked_at = True, self._looked_at + 1
        parts = [part for formula in said.formulas for part in _conjuncts(formula)]
        self._chance.shuffle(parts)
        try:
            with tape.recording(said.store.tape):
                written = [self._written(writer, part, said) for part in parts if writer.tables.work < WORK_AT_A_POINT]
                assumed = [self._written(writer, part, said) for _, part in said.record.assumptions]
                document = writer.document(None, list(filter(None, assumed)))
            truths = self._truths(document, list(filter(None, written)))
        except (TooLarge, RecursionError):
            self._note(TOO_LARGE)
            self._reach, self._work = self._reach / 3, self._work + WORK_AT_A_POINT
            return
        except replay.Rejected as reason:
            found.disagreement, truths = f"replay rejected the numbers of a concrete run: {reason}", []
        self._work += writer.tables.work
        if not all(truths) or found.disagreement:
            self._overturn(said)
        elif truths:
            self._cases.add(frozenset(said.case.picks.items()))
            found.points, found.cases = found.points + 1, len(self._cases)

    def _written(self, writer: Writer, formula: Formula, said: Statement) -> object:
        """None if replay lacks an operation for it. It is then still evaluated, if that may show something new."""
        try:
            return writer.ground(formula)
        except TooLarge:
            raise
        except InputError as reason:
            self._note(str(reason))
            self._work += WORK_AT_A_POINT
            is_new = draws_numbers(said) or not isinstance(reason, NoCertificate)
        if is_new and self._decider.truth(formula.evaluate()) is False:
            self._opinion.disagreement = "a formula fails in a concrete run"
        return None

    def _truths(self, document: dict[str, Any], formulas: list[object]) -> list[bool]:
        try:
            return [replay.truth({**document, "formula": ["and", *formulas]})] if formulas else []
        except replay.Unchecked as reason:
            self._note(str(reason))
        if len(formulas) == 1:
            return []
        return [truth for formula in formulas[:MOST_POINTS] for truth in self._truths(document, [formula])]

    def _overturn(self, said: Statement) -> None:
        search = Search(self._tracer)
        run = search.run(said.case.picks, Run(said).point)
        if run is not None and run.error is not None:
            raise run.error
        if run is not None and run.failed is not None:
            self._opinion.counterexample = search.shrink(run)
        self._opinion.disagreement = self._opinion.disagreement or "replay finds the formula false in a concrete run"


def _conjuncts(formula: Node) -> Iterator[Any]:
    waiting = [formula]
    while waiting:
        part = waiting.pop()
        if part.op in ("and", "defined"):
            waiting += part.args if part.op == "and" else part.args[2:]
        else:
            yield part

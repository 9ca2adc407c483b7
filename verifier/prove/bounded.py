"""The bounded check: every case in scope, with a symbol for each drawn number, until one fails or all are proved."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from verifier.core.captures import Capture
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact
from verifier.errors import IllFormed, InputError, TooLarge
from verifier.language.body import Excluded, Record, formulas, outside_reads
from verifier.language.cases import Case, cases
from verifier.language.claim import Claim, Scope
from verifier.language.stores import Symbols
from verifier.language.terms import Formula
from verifier.language.world import World, sharing
from verifier.prove import conditions
from verifier.prove.coverage import Coverage
from verifier.refute.search import MAX_SAMPLES, Run, Search
from verifier.scalars import tape
from verifier.scalars.symbolic import Enclosure, variables
from verifier.scalars.tape import Tape
from verifier.tracing.purity import flaws

SAMPLES_IN_A_CASE, SAMPLES_AFTER_PROOF, SAMPLES_AFTER_DOUBT = 10, 30, 500
MAX_SOLVER_FAILURES = 8


class Found(Exception):
    """A concrete run on which the claim fails."""

    def __init__(self, run: Run) -> None:
        self.run = run


class Bounded:
    """Checks one body. Afterwards `doubt` is why some case stayed open, or empty if every case was proved."""

    def __init__(self, body: Callable[..., Any], options: Mapping[str, Any], scope: Scope, hunting: bool) -> None:
        """`hunting` only changes the order of the work: a counterexample is expected, so sampling comes first."""
        self._early = 3 * SAMPLES_IN_A_CASE if hunting else 2
        self._body, self._options, self._scope = body, options, scope
        self.decider, self.search = Decider(), Search(body, options, scope)
        self.coverage = Coverage(scope)
        self.doubt = ""
        self.flaws: list[str] = []
        self._captured: list[Capture] = []
        self._symbolic = self._asserted = self._satisfiable = self._perhaps_satisfiable = False
        self._solver_failures = 0

    def run(self) -> Run | None:
        """A shrunk counterexample, if there is one to be found. An ill-formed claim raises.

        Code with `flaws` might tell a symbol from a number, so its proof is also put to the test on numbers.
        """
        self._captured = outside_reads(self._body, self._options)
        self.flaws = flaws(self._body, self._options)
        store, book = Symbols(), Tape()
        try:
            for case in cases():
                with tape.recording(book):
                    reusable = self._check(case, store, book)
                self._symbolic |= bool(store.drawn)
                if not reusable:
                    store, book = Symbols(), Tape()
                    self.decider.forget()
                if self.doubt and self.search.samples >= MAX_SAMPLES:
                    break
            if self.doubt:
                self._consider(self.search.sample({}, SAMPLES_AFTER_DOUBT))
            elif self._symbolic and self.flaws:
                self._consider(self.search.sample({}, SAMPLES_AFTER_PROOF), errors=False)
        except Found as found:
            return self.search.shrink(found.run)
        except TooLarge as limit:
            self.doubt = str(limit)
        if not self.doubt and not self._satisfiable:
            if self._perhaps_satisfiable:
                self.doubt = "nothing was found that meets the assumptions"
            elif self._asserted or self.coverage.excluded:
                raise IllFormed("nothing in the scope meets the claim's assumptions")
            else:
                raise IllFormed("the claim asserts nothing; it must yield at least one formula")
        return None

    def _check(self, case: Case, store: Symbols, book: Tape) -> bool:
        """Check one case, and say whether later cases may reuse what it computed.

        They may if every side condition that it met holds everywhere, and not just under this case's assumptions.
        """
        record = Record()
        world = World(self._scope, case, store, record)
        try:
            asserted = formulas(self._body, world, self._options, self._captured)
            assumed = logic.every(assumption.evaluate() for _, assumption in record.assumptions)
            goal = logic.every(formula.evaluate() for formula in asserted)
            pending = self._pending(book)
        except Excluded:
            if not book.concretisations:
                self.coverage.excluded += 1
                return self._excluded(case, store, book, record)
        except Exception as error:
            if store.drawn and isinstance(error, InputError) and not isinstance(error, IllFormed | TooLarge):
                book.concretisations.append(str(error))  # a solver that needs numbers
            if not book.concretisations:
                self._consider(self.search.sample(case.picks, SAMPLES_IN_A_CASE if record.assumptions else 0))
                raise
        if book.concretisations:
            self.coverage.add(record, [], proved=False)
            self._leave_open(case, f"{book.concretisations[0]}, so it could only be sampled")
            return False
        proved = self._discharge(case, store, pending, assumed)
        proved &= self._prove(case, store, goal, assumed, world, record, book)
        self.coverage.add(record, asserted, proved)
        self._note_content(case, asserted, assumed)
        return not pending and not book.conditions and not book.concretisations

    def _excluded(self, case: Case, store: Symbols, book: Tape, record: Record) -> bool:
        """An assumption that is plainly false closes the case, provided that it is well defined."""
        earlier = logic.every(fact for _, a in record.assumptions if (fact := a.evaluate()) is not False)
        pending = self._pending(book)
        self._discharge(case, store, pending, earlier)
        return not pending

    def _pending(self, book: Tape) -> list[tape.Condition]:
        met, book.conditions = book.conditions, []
        self.coverage.conditions.update((conditions.KINDS[condition.relation], None) for condition in met)
        methods = dict(self.decider.methods)
        pending = conditions.conditional(met, self.decider)
        self.decider.methods = methods
        return pending

    def _discharge(self, case: Case, store: Symbols, pending: list[tape.Condition], assumed: Fact) -> bool:
        return all(
            self._attack(case, store, conditions.fact_of(c), conditions.usable(assumed, c), lambda c=c: _worry(c))  # type: ignore[misc]
            for c in pending
        )

    def _prove(
        self, case: Case, store: Symbols, goal: Fact, assumed: Fact, world: World, record: Record, book: Tape
    ) -> bool:
        doubts = [part for part in logic.conjuncts(goal) if not self.decider.certify(part, assumed)]
        if doubts and record.cited:
            assumed = logic.every([assumed, *(self._lemma(cited, world, record, book) for cited in list(record.cited))])
        return all(self._attack(case, store, part, assumed, lambda: "no method settled a formula") for part in doubts)

    def _lemma(self, cited: Claim, world: World, record: Record, book: Tape) -> Fact:
        """What `cited` says about this case's draws, if its own check covers them."""
        if not cited.scope.covers(self._scope):
            return True
        own = Record()
        try:
            said = formulas(cited.body, sharing(world, own), {})
            given = logic.every(assumption.evaluate() for _, assumption in own.assumptions)
            lemma = logic.some([logic.negate(given), logic.every(formula.evaluate() for formula in said)])
        except (Excluded, IllFormed, tape.Concretised):
            return True
        return True if book.concretisations else lemma

    def _attack(self, case: Case, store: Symbols, fact: Fact, assumed: Fact, doubt: Callable[[], str]) -> bool:
        """Prove `fact`, or raise with a counterexample, or leave the case open."""
        if self.decider.certify(fact, assumed):
            return True
        self._consider(
            self.search.sample(case.picks, self._early * (self.search.samples < 10 * self._early)), errors=False
        )
        if self.decider.induct(fact, assumed) or self.decider.relax(fact, assumed):
            return True
        self._consider(self.search.sample(case.picks, 4), errors=False)
        if self._solver_failures < MAX_SOLVER_FAILURES:
            answer = self.decider.settle(fact, assumed)
            if answer is True:
                return True
            if isinstance(answer, dict):
                self._consider(self.search.run(case.picks, store.point(answer)))
            self._solver_failures += 1 if isinstance(answer, dict) else 4  # giving up takes far longer
        self._leave_open(case, doubt())
        return False

    def _leave_open(self, case: Case, doubt: str) -> None:
        self._consider(self.search.sample(case.picks, SAMPLES_IN_A_CASE))
        self.doubt = self.doubt or doubt

    def _consider(self, run: Run | None, errors: bool = True) -> None:
        if run is not None and run.failed is not None:
            raise Found(run)
        if run is not None and run.error is not None and errors:
            raise run.error

    def _note_content(self, case: Case, asserted: list[Formula], assumed: Fact) -> None:
        """A proof counts only if some case asserts something, under assumptions that something meets."""
        if self._satisfiable or not any(True for formula in asserted for _ in formula.leaves()):
            return
        self._asserted = True
        if assumed is not True:
            self.search.assumptions_met = False
            self._consider(self.search.sample(case.picks, SAMPLES_IN_A_CASE), errors=False)
        answer = {} if assumed is True or self.search.assumptions_met else self.decider.solver.solve(assumed)
        if answer and any(isinstance(x, Enclosure) for x in variables(logic.scalars(assumed))):
            answer = None  # the point may give a logarithm a value that it does not have
        self._satisfiable = isinstance(answer, dict)
        self._perhaps_satisfiable |= answer is None


def _worry(condition: tape.Condition) -> str:
    if condition.relation == "!=":
        return f"it was not ruled out that {condition.fault(0)}"
    return f"it was not shown that {conditions.KINDS[condition.relation]}"

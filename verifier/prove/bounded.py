"""The bounded check: every case in scope, with a symbol for each drawn number, until one fails or all are proved."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from verifier.decide import logic
from verifier.decide.conditionals import without_conditionals
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact
from verifier.errors import IllFormed, InputError, TooLarge
from verifier.language.cases import Case, cases
from verifier.language.claim import Claim, Scope
from verifier.language.stores import Symbols
from verifier.language.terms import Formula
from verifier.prove import conditions
from verifier.prove.coverage import Coverage
from verifier.refute.search import DOUBTING, EXPECTING, MAX_SAMPLES, Run, Search
from verifier.scalars import tape
from verifier.scalars.symbolic import Enclosure, variables
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer

SAMPLES_IN_A_CASE, SAMPLES_AFTER_DOUBT = 10, 500
MAX_SOLVER_FAILURES, FEW_VARIABLES = 8, 8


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
        self.tracer = Tracer(body, options, scope)
        self.decider, self.search = Decider(), Search(self.tracer)
        self.coverage = Coverage(scope)
        self.doubt = ""
        self._asserted = self._satisfiable = self._perhaps_satisfiable = False
        self._solver_failures = 0

    def run(self) -> Run | None:
        """A shrunk counterexample, if there is one to be found. An ill-formed claim raises."""
        store = Symbols()
        try:
            for case in cases():
                with tape.recording(store.tape):
                    reusable = self._check(case, store)
                if not reusable:
                    store = Symbols()
                    self.decider.forget()
                if self.doubt and self.search.samples >= MAX_SAMPLES:
                    break
            if self.doubt:
                self._consider(self.search.sample({}, SAMPLES_AFTER_DOUBT))
            self.tracer.finish()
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

    def _check(self, case: Case, store: Symbols) -> bool:
        """Check one case, and say whether later cases may reuse what it computed.

        They may if every side condition that it met holds everywhere, and not just under this case's assumptions.
        """
        said = self.tracer.trace(case, store)
        record, error = said.record, said.error
        if store.drawn and isinstance(error, InputError) and not isinstance(error, IllFormed | TooLarge):
            said.concretisations.append(str(error))  # a solver that needs numbers
        if said.concretisations:
            self.coverage.add(record, [], proved=False)
            self._leave_open(case, f"{said.concretisations[0]}, so it could only be sampled")
            return False
        if error is not None:
            self._consider(self.search.sample(case.picks, SAMPLES_IN_A_CASE if record.assumptions else 0))
            raise error
        pending = self._pending(said.conditions)
        proved = self._discharge(case, store, pending, said.assumed)
        if said.excluded:  # a plainly false assumption closes the case, provided that it is well defined
            self.coverage.exclude(record)
            return not pending
        proved &= self._prove(said, store)
        self.coverage.add(record, said.formulas, proved)
        self._note_content(case, said.formulas, said.assumed)
        return not (pending or store.tape.conditions or store.tape.concretisations)

    def _pending(self, met: list[tape.Condition]) -> list[tape.Condition]:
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

    def _prove(self, said: Statement, store: Symbols) -> bool:
        (goal, assumed), case = without_conditionals(said.goal, said.assumed, self.decider), said.case
        doubts = [part for part in logic.conjuncts(goal) if not self.decider.certify(part, assumed)]
        if doubts and said.record.cited:
            assumed = logic.every([assumed, *(self._lemma(cited, said) for cited in said.record.cited)])
        return all(self._attack(case, store, part, assumed, lambda: "no method settled a formula") for part in doubts)

    def _lemma(self, cited: Claim, by: Statement) -> Fact:
        """What `cited` says about this case's draws, if its own check covers them."""
        if not cited.scope.covers(self._scope):
            return True
        said = self.tracer.cited(cited, by)
        by.store.tape.conditions += said.conditions  # unchecked here, so the store is not used again
        if said.excluded or said.error or said.concretisations:
            return True
        return logic.some([logic.negate(said.assumed), said.goal])

    def _attack(self, case: Case, store: Symbols, fact: Fact, assumed: Fact, doubt: Callable[[], str]) -> bool:
        """Prove `fact`, or raise with a counterexample, or leave the case open."""
        if self.decider.certify(fact, assumed):
            return True
        self._consider(
            self.search.sample(case.picks, self._early * (self.search.samples < 10 * self._early)), errors=False
        )
        is_hard = len(variables(logic.scalars(fact))) > FEW_VARIABLES  # then what follows may take longer than a hunt
        self._consider(self.search.hunt(DOUBTING) if is_hard else None)
        if self.decider.induct(fact, assumed) or self.decider.relax(fact, assumed):
            return True
        self._consider(self.search.sample(case.picks, 4), errors=False)
        self._consider(self.search.hunt(EXPECTING) if is_hard else None)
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
        self._consider(self.search.climb(case.picks))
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
        answer = {} if assumed is True or self.search.assumptions_met else self.decider.example(assumed)
        if answer and any(isinstance(x, Enclosure) for x in variables(logic.scalars(assumed))):
            answer = None  # the point may give a logarithm a value that it does not have
        self._satisfiable = isinstance(answer, dict)
        self._perhaps_satisfiable |= answer is None


def _worry(condition: tape.Condition) -> str:
    if condition.relation == "!=":
        return f"it was not ruled out that {condition.fault(0)}"
    return f"it was not shown that {conditions.KINDS[condition.relation]}"

"""The bounded check: every case in scope, with a symbol for each drawn number, until one fails or all are proved."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

from verifier.decide import logic
from verifier.decide.conditionals import without_conditionals
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact
from verifier.decide.smt import Model
from verifier.errors import IllFormed, InputError, TooLarge
from verifier.language.body import Record
from verifier.language.cases import Case, cases
from verifier.language.claim import Claim, Scope
from verifier.language.steps import Step
from verifier.language.stores import Symbols
from verifier.language.terms import Formula
from verifier.prove import conditions
from verifier.prove.coverage import Coverage, describe
from verifier.prove.extent import Sizes, in_words
from verifier.refute.search import DOUBTING, EXPECTING, MAX_SAMPLES, QUICK, THOROUGH, Run, Search
from verifier.scalars import tape
from verifier.scalars.logarithm import Logarithm
from verifier.scalars.symbolic import Enclosure, cone, variables
from verifier.tracing.statement import Statement
from verifier.tracing.steps import StepTracer
from verifier.tracing.tracer import Tracer

SAMPLES_IN_A_CASE, SAMPLES_AFTER_DOUBT, CASES_FOR_AN_EXAMPLE = 10, 500, 50
MAX_SOLVER_FAILURES, FEW_VARIABLES, MANY_VARIABLES = 8, 8, 100
OUT_OF_MEMORY = "it ran past the cap on memory (--max-memory)"


class Found(Exception):
    """A concrete run on which the claim fails."""

    def __init__(self, run: Run) -> None:
        self.run = run


@dataclass
class _Goal:
    """A `fact` to prove. `doubt` says that it stayed open, and `formula` is the one that it is part of, if any."""

    fact: Fact
    assumed: Fact
    doubt: str
    formula: Formula | None = None


class Bounded:
    """Checks one body. Afterwards `doubt` is why some case stayed open, or empty if every case was proved.

    `limit` is the limit of size or memory that ended the check early, if one did.
    """

    def __init__(self, body: Callable[..., object], options: Mapping[str, object], scope: Scope, hunting: bool) -> None:
        """`hunting` only changes the order of the work: a counterexample is expected, so sampling comes first."""
        self._early = 3 * SAMPLES_IN_A_CASE if hunting else 2
        self._claim, self._scope = (body, options), scope
        self.tracer, self._steps = Tracer(body, options, scope), StepTracer(body, options, scope)
        self.decider, self.search = Decider(), Search(self.tracer)
        self.coverage = Coverage(scope)
        self.doubt = self.limit = self.false_step = ""
        self.satisfiable = self._asserted = self._perhaps_satisfiable = False
        self._solver_failures = 0
        self._steps_searched: set[Hashable] = set()

    def run(self) -> Run | None:
        """A shrunk counterexample, if there is one to be found. An ill-formed claim raises."""
        try:
            self._check_each()
            if self.limit.startswith(OUT_OF_MEMORY):
                self._retreat()
            if self.doubt:
                self._consider(self.search.sample({}, SAMPLES_AFTER_DOUBT))
            self.tracer.finish()
        except Found as found:
            return self.search.shrink(found.run)
        except TooLarge as limit:
            self.limit = str(limit)
        self.doubt = self.false_step or self.doubt or self.limit
        if not self.doubt and not self.satisfiable:
            if self._perhaps_satisfiable:
                self.doubt = "nothing was found that meets the assumptions"
            elif self._asserted or self.coverage.excluded:
                raise IllFormed("nothing in the scope meets the claim's assumptions")
            else:
                raise IllFormed("the claim asserts nothing; it must yield at least one formula")
        return None

    def _retreat(self) -> None:
        """From now on, search only the sizes that are proved: the larger ones would run out of memory again."""
        if not (greatest := self.coverage.extent.greatest()):
            raise MemoryError
        sizes = {kind: max(size for (of, _), size in greatest.items() if of == kind) for kind, _ in greatest}
        self.tracer.finish()
        self.tracer = Tracer(*self._claim, replace(self._scope, **sizes))
        self.search = Search(self.tracer)

    def has_false_step(self) -> bool:
        """Whether a search finds a step false. Only a claim with steps in its first case is searched."""
        self._search_steps(self.tracer.trace(Case({}), Symbols(), evaluate=False).record.steps, QUICK)
        return bool(self.false_step)

    def find_example(self) -> bool:
        """Whether something in one of the first cases meets the assumptions, with something asserted of it."""
        with suppress(Found, TooLarge):
            for case in islice(cases(), CASES_FOR_AN_EXAMPLE):
                said = self.tracer.trace(case, store := Symbols())
                if not (said.error or said.excluded or said.concretisations) and _asserts(said):
                    with tape.recording(store.tape):
                        if self._is_met(said):
                            return True
        return False

    def _check_each(self) -> None:
        store, extent = Symbols(), self.coverage.extent
        for case in cases():
            reusable, open_before = False, self.doubt
            try:
                with tape.recording(store.tape):
                    reusable = self._check(case, store)
            except TooLarge as limit:
                self.limit = str(limit)
            except MemoryError:
                self.limit = OUT_OF_MEMORY
            if not reusable:
                store = Symbols()
                self.decider.forget()
            if self.limit:
                extent.add(case, proved=False)
                sizes = extent.sizes(case)
                self.limit += f", at {in_words(sizes)}" * bool(sizes)
                self.doubt = open_before
                return
            if self.doubt and self.search.samples >= MAX_SAMPLES:
                return
        extent.finished = True

    def _check(self, case: Case, store: Symbols) -> bool:
        """Check one case, and say whether later cases may reuse what it computed.

        They may if every side condition that it met holds everywhere, and not just under this case's assumptions.
        """
        said, coverage = self.tracer.trace(case, store), self.coverage
        record, error, sizes = said.record, said.error, coverage.extent.sizes(case)
        if store.drawn and isinstance(error, InputError) and not isinstance(error, IllFormed | TooLarge):
            said.concretisations.append(str(error))  # a solver that needs numbers
        if record.forgetful:
            said.concretisations.append("with no horizon, what is drawn may read histories of any length")
        if said.concretisations:
            coverage.add(record, [], proved=False)
            coverage.extent.add(case, proved=False)
            self._leave_open(said, _Goal(False, True, f"{said.concretisations[0]}, so it could only be sampled"))
            return False
        if error is not None:
            self._consider(self.search.sample(case.picks, SAMPLES_IN_A_CASE if record.assumptions else 0))
            raise error
        pending = self._pending(said)
        if proved := all(self._attack(said, goal) for goal in pending):
            coverage.conditions.update((condition.says, None) for condition in said.conditions)
        if said.excluded:  # a plainly false assumption closes the case, provided that it is well defined
            coverage.exclude(record)
            coverage.extent.add(case, proved)
            coverage.extent.note(sizes if record.assumptions else {}, met=False)
            return not pending
        self._search_steps(record.steps, EXPECTING)
        proved &= self._prove(said)
        coverage.add(record, said.formulas, proved)
        coverage.extent.add(case, proved)
        self._note_content(said, sizes)
        return not (pending or record.steps or store.tape.conditions or store.tape.concretisations)

    def _pending(self, said: Statement) -> list[_Goal]:
        """The side conditions that do not plainly hold everywhere."""
        methods = dict(self.decider.methods)
        pending = conditions.conditional(said.conditions, self.decider)
        self.decider.methods = methods
        return [_Goal(conditions.fact_of(c), conditions.usable(said.assumed, c), conditions.doubt(c)) for c in pending]

    def _prove(self, said: Statement) -> bool:
        goals = []
        for formula, whole in zip(said.formulas, said.facts, strict=False):
            fact, assumed = without_conditionals(whole, said.assumed, self.decider)
            lines = said.record.places.get(id(formula))
            place = f" ({Path(said.record.file).name}, line {lines[0]})" if lines else ""
            doubt = f"no method settled a formula{place}"
            parts = [part for part in logic.conjuncts(fact) if not self.decider.certify(part, assumed)]
            if not (parts[1:] and self.decider.at_every_state(logic.every(parts), assumed)):
                goals += [_Goal(part, assumed, doubt, formula) for part in parts]
        if not goals:
            return True
        lemmas = [self._lemma(cited, said) for cited in said.record.cited]
        known, stuck = self._proved_steps(said, logic.every([said.assumed, *lemmas]))
        for goal in goals:
            helped = logic.every([goal.assumed, *lemmas, *known])
            if known and (self.decider.certify(goal.fact, helped) or self.decider.relax(goal.fact, helped)):
                continue
            goal.assumed = logic.every([goal.assumed, *lemmas])
            goal.doubt += f", nor {stuck}" * bool(stuck)
            if not self._attack(said, goal, logic.every(known)):
                return False
        return True

    def _search_steps(self, steps: list[Step], work: int) -> None:
        """Look once for a point at which a step is false. That is a fault of the proof, and not of the claim."""
        if self.false_step or (places := {(step.place, work) for step in steps}) <= self._steps_searched:
            return
        self._steps_searched |= places
        if (run := Search(self._steps).counterexample(work)) is not None:
            step = next(step for step in run.record.steps if step.formula is run.failed)
            self.false_step = f"{step} is false{_where(run.record, self.coverage.extent.sizes(run.case))}"
            self.coverage.open = run.record, [step.formula]

    def _proved_steps(self, said: Statement, assumed: Fact) -> tuple[list[Fact], Step | None]:
        """The steps that follow, each from the assumptions and those before it; and the first that was not shown to."""
        if not (steps := said.record.steps):
            return [], None
        traced = self._steps.trace(said.case, said.store)
        defined = (self.decider.prove(goal.fact, goal.assumed) for goal in self._pending(traced))
        if traced.concretisations or not all(defined):
            return [], steps[0]
        known: list[Fact] = []
        for step, fact in zip_longest(steps, traced.facts):
            if fact is False:
                sizes = self.coverage.extent.sizes(said.case)
                self.false_step = self.false_step or f"{step} is false{_where(said.record, sizes)}"
            if fact is None or not self._follows(fact, assumed, logic.every(known)):
                return known, step
            known.append(fact)
        return known, None

    def _follows(self, step: Fact, assumed: Fact, known: Fact) -> bool:
        decider, both = self.decider, logic.every([assumed, known])
        return all(
            decider.certify(part, both)
            or decider.induct(part, assumed)
            or decider.relax(part, both)
            or (known is not True and decider.relax(part, assumed))
            or self._settle(part, both) is True
            for part in logic.conjuncts(without_conditionals(step, assumed, decider)[0])
        )

    def _lemma(self, cited: Claim, by: Statement) -> Fact:
        """What `cited` says about this case's draws, if its own check covers them."""
        if not cited.scope.covers(self._scope):
            return True
        said = self.tracer.cited(cited, by)
        by.store.tape.conditions += said.conditions  # unchecked here, so the store is not used again
        if said.excluded or said.error or said.concretisations:
            return True
        return logic.some([logic.negate(said.assumed), said.goal])

    def _attack(self, said: Statement, goal: _Goal, steps: Fact = True) -> bool:
        """Prove `goal`, or raise with a counterexample, or leave the case open."""
        fact, assumed, picks, search = goal.fact, goal.assumed, said.case.picks, self.search
        if self.decider.certify(fact, assumed):
            return True
        self.decider.solver.exhausted.clear()
        self._consider(search.sample(picks, self._early * (search.samples < 10 * self._early)), errors=False)
        symbols = len(variables(logic.scalars(fact) + logic.scalars(assumed)))
        is_hard = symbols > FEW_VARIABLES  # then the slower methods may take longer than a hunt
        if self.decider.induct(fact, assumed) or (
            symbols <= MANY_VARIABLES and self.decider.relax(fact, assumed, thorough=False)
        ):
            return True
        self._consider(search.hunt(DOUBTING) if is_hard else None)
        if self.decider.relax(fact, assumed):
            return True
        self._consider(search.sample(picks, 4), errors=False)
        self._consider(search.hunt(EXPECTING) if is_hard else None)
        if (answer := self._settle(fact, logic.every([assumed, steps]))) is True:
            return True
        if isinstance(answer, dict):
            assert isinstance(said.store, Symbols)
            self._consider(search.run(picks, said.store.point(answer)))
        self._leave_open(said, goal)
        return False

    def _settle(self, fact: Fact, assumed: Fact) -> Model | bool | None:
        if self._solver_failures >= MAX_SOLVER_FAILURES:
            self.decider.solver.exhausted["the budget of queries to z3"] = None
            return None
        if (answer := self.decider.settle(fact, assumed)) is not True:
            self._solver_failures += 1 if isinstance(answer, dict) else 4  # giving up takes far longer
        return answer

    def _leave_open(self, said: Statement, goal: _Goal) -> None:
        self._consider(self.search.sample(said.case.picks, SAMPLES_IN_A_CASE))
        self._consider(self.search.climb(said.case.picks))
        self._consider(self.search.hunt(THOROUGH))  # now, and not after z3 has failed on every later case too
        if self.doubt:
            return
        self.doubt = goal.doubt + _where(said.record, self.coverage.extent.sizes(said.case))
        if goal.fact is not False and (budgets := self.decider.solver.exhausted):
            self.doubt += f"; it reached {' and '.join(budgets)}"
        if goal.formula is not None and not self.false_step:
            self.coverage.open = said.record, [goal.formula]

    def _consider(self, run: Run | None, errors: bool = True) -> None:
        if run is not None and run.failed is not None:
            raise Found(run)
        if run is not None and run.error is not None and errors:
            raise run.error

    def _note_content(self, said: Statement, sizes: Sizes) -> None:
        """A proof counts only at the sizes where something meets the assumptions, and only if something is asserted."""
        if not _asserts(said):
            return
        self._asserted = True
        if not self.satisfiable or self.coverage.extent.wants_example(sizes):
            self.coverage.extent.note(sizes, met := self._is_met(said))
            self.satisfiable |= bool(met)
            self._perhaps_satisfiable |= met is None

    def _is_met(self, said: Statement) -> bool | None:
        """Whether something meets the assumptions of this case; None if that stays open."""
        if said.assumed is True:
            return True
        # A solver's point may give a logarithm a value that it does not have.
        exact = not any(isinstance(x, Enclosure | Logarithm) for x in cone(logic.scalars(said.assumed)))
        if exact and self.decider.has_plain_example(said.assumed):
            return True
        self.search.assumptions_met = False
        self._consider(self.search.sample(said.case.picks, SAMPLES_IN_A_CASE), errors=False)
        if self.search.assumptions_met:
            return True
        methods, opposites = dict(self.decider.methods), map(logic.negate, logic.conjuncts(said.assumed))
        impossible = any(self.decider.induct(opposite, True) for opposite in opposites)
        self.decider.methods = methods
        if impossible or (answer := self.decider.solve(said.assumed)) is False:
            return False
        return (exact and isinstance(answer, dict)) or None


def _asserts(said: Statement) -> bool:
    return any(True for formula in said.formulas for _ in formula.leaves())


def _where(record: Record, sizes: Sizes) -> str:
    """A case in words: its sizes, and the values that are numbers or finite choices."""
    texts = {name: describe(x) for name, x in record.values.items() if ("horizon", name) not in sizes}
    parts = [in_words(sizes)] * bool(sizes) + [f"{name} = {text}" for name, text in texts.items() if text is not None]
    return f", at {', '.join(parts)}" if parts else ""

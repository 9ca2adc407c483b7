"""The one way to run a claim's body: a case and a store go in, and a statement comes out."""

from collections.abc import Callable, Mapping
from typing import Any

from verifier.decide import logic
from verifier.language.body import Excluded, formulas, outside_reads
from verifier.language.cases import Case
from verifier.language.claim import Claim, Scope
from verifier.language.stores import Store
from verifier.language.world import World
from verifier.scalars import tape
from verifier.tracing.statement import Statement

MakeWorld = Callable[..., World]
"""Takes what `World` takes: a scope, a case, a store and a record."""


class Tracer:
    """Runs `body(w, **options)`, each time from the same state."""

    def __init__(self, body: Callable[..., Any], options: Mapping[str, Any], scope: Scope) -> None:
        self._body, self._options, self.scope = body, options, scope
        self._captured: Any = None

    def trace(self, case: Case, store: Store, world: MakeWorld = World, evaluate: bool = True) -> Statement:
        """The statement of one case: symbolic if `store` gives symbols, and a concrete run if it gives numbers.

        What the body raises is kept as the statement's `error`. Without `evaluate`, no fact is worked out.
        To ask the statement's machines for more, do so inside `tape.recording(store.tape)`.
        """
        if self._captured is None:
            self._captured = outside_reads(self._body, self._options)
        statement = Statement(case, store)
        self._run(statement, world(self.scope, case, store, statement.record), evaluate)
        return statement

    def cited(self, claim: Claim, by: Statement) -> Statement:
        """What `claim` says of the draws of `by` that have the same names."""
        statement = Statement(by.case, by.store)
        world = World(self.scope, by.case, by.store, statement.record)
        world._specs = dict(by.domains)
        tracer = Tracer(claim.body, {}, self.scope)
        tracer._captured = ()
        tracer._run(statement, world, evaluate=True)
        return statement

    def _run(self, statement: Statement, world: World, evaluate: bool) -> None:
        statement.domains = world._specs
        with tape.recording(statement.store.tape) as recorded:
            try:
                try:
                    statement.formulas = formulas(self._body, world, self._options, self._captured)
                except Excluded:
                    statement.excluded = True
                if evaluate:
                    _evaluate(statement)
            except Excluded:
                statement.excluded = True
            except MemoryError:
                raise
            except Exception as error:
                statement.error = error
        statement.conditions, recorded.conditions = recorded.conditions, []
        statement.concretisations = list(recorded.concretisations)


def _evaluate(statement: Statement) -> None:
    assumed = [assumption.evaluate() for _, assumption in statement.record.assumptions]
    statement.assumed = logic.every(fact for fact in assumed if not (statement.excluded and fact is False))
    for formula in statement.formulas:
        statement.facts.append(fact := formula.evaluate())
        if fact is False:
            break

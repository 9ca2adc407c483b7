"""A claim's steps as a claim of their own, so that they are traced, proved and searched as its formulas are."""

from collections.abc import Iterator

from verifier.language.terms import Formula
from verifier.language.world import World
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer


class StepTracer(Tracer):
    """Its statements have the formulas of `w.have` and `w.use`, in place of those that the body yields."""

    def _formulas(self, statement: Statement, world: World) -> Iterator[Formula]:
        for _ in super()._formulas(statement, world):
            pass
        return (step.formula for step in statement.record.steps)

"""Facts handed to z3, as they are or relaxed to linear arithmetic. Budgets count z3's work."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from verifier.decide import clock, logic
from verifier.decide.encodings import Exact
from verifier.decide.logic import Fact, Open
from verifier.errors import TooLarge
from verifier.scalars.symbolic import Rational, Scalar, variables

WORK, LINEAR_WORK = 3_000_000, 20_000_000
"""z3's resource limit for one query. In linear arithmetic it gets through far more of its units in a second."""
ORDERINGS = (3, 2, 0)
"""z3's ways to order the variables. One that takes 10 ms can take for ever under another, so each gets a short try."""
MAX_NONLINEAR_VARIABLES = 64

Model = dict[int, Scalar]
"""Values of variables, by serial."""


class Solver:
    """One z3 context, so that answers depend only on the queries that were put to it."""

    def __init__(self) -> None:
        self.exhausted: dict[str, None] = {}
        """The budgets that ran out, in words."""

    @cached_property
    def _context(self) -> object:
        import z3

        return z3.Context()

    def _ask(self, solver: Any, lines: Iterable[str], work: int) -> str:
        solver.set("rlimit", work)
        solver.from_string("\n".join(lines))
        with clock.capped("z3", solver.interrupt):  # in some of its polynomial arithmetic z3 counts no work
            answer = str(solver.check())
        if answer == "unknown":
            self.exhausted["z3's budget of work"] = None
        return answer

    def _default(self, quantified: bool) -> object:
        """z3's own strategies for real arithmetic change course by the wall clock, so their steps are named here."""
        import z3

        context = self._context
        nlsat = z3.Tactic("qfnra-nlsat", context)
        if quantified:
            general = z3.OrElse("nlqsat", "smt", ctx=context)
            nlsat = z3.Then("qe-light", "simplify", z3.Cond(z3.Probe("is-qfnra", context), nlsat, general), ctx=context)
        return z3.Then("simplify", "propagate-values", nlsat, ctx=context).solver()

    def solve(self, fact: Fact) -> Model | bool | None:
        """A model of `fact`, with irrational values rounded; False if there is none; None if z3 gave up."""
        if not isinstance(fact, Open):
            return {} if fact else False
        import z3

        unknowns = {member.serial: member for v in variables(logic.scalars(fact)) for member in v.row or [v]}
        if len(unknowns) > MAX_NONLINEAR_VARIABLES:
            self.exhausted[f"the limit of {MAX_NONLINEAR_VARIABLES} symbols in real arithmetic"] = None
            return None
        try:
            encoding = Exact(fact, list(unknowns.values()))
        except TooLarge as limit:
            self.exhausted[f"the budget of real arithmetic ({limit})"] = None
            return None
        context = self._context
        for ordering in (None,) if has_quantifier(fact) else (*ORDERINGS, None):
            if ordering is None:
                solver = self._default(has_quantifier(fact))
            else:
                nlsat = z3.With(z3.Tactic("qfnra-nlsat", context), variable_ordering_strategy=ordering)
                cases = z3.OrElse("split-clause", "skip", ctx=context)
                solver = z3.Then("simplify", cases, nlsat, ctx=context).solver()
            answer = self._ask(solver, encoding.lines, WORK if ordering is None else WORK // 4)
            if answer != "unknown":
                return answer == "sat" and encoding.model(lambda name, s=solver: self._read(s.model(), name))  # type: ignore[misc]
        return None

    def _read(self, model: Any, name: str) -> Scalar:
        import z3

        value = model.eval(z3.Real(name, self._context), model_completion=True)
        return Rational((value if z3.is_rational_value(value) else value.approx(12)).as_string())

    def linearly_impossible(self, encode: Callable[[], Iterable[str]]) -> bool:
        """Whether a relaxation to linear arithmetic has no model. False says nothing."""
        import z3

        try:
            lines = encode()
        except TooLarge as limit:
            self.exhausted[f"the budget of a linear relaxation ({limit})"] = None
            return False
        return self._ask(z3.SimpleSolver(ctx=self._context), lines, LINEAR_WORK) == "unsat"


def has_quantifier(fact: Fact) -> bool:
    """Whether `fact` has a "there exists", or its negation."""
    return any(part.op in ("exists", "forall") for part in logic.parts(fact))

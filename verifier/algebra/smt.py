"""Facts handed to z3, as they are or relaxed to linear arithmetic. Budgets count z3's work, never seconds."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from verifier.algebra import logic
from verifier.algebra.logic import Fact, Open
from verifier.algebra.polynomials import Polynomial, Powers, Ring
from verifier.algebra.signs import POSITIVE, Signs
from verifier.algebra.symbolic import RELATIONS, Rational, Scalar, Symbolic, Variable, fold, variables
from verifier.errors import TooLarge

WORK = 3_000_000
"""z3's resource limit for one query."""
MAX_MONOMIALS = 20_000
MAX_NONLINEAR_VARIABLES = 120

Model = dict[int, Scalar]
"""Values of variables, by serial."""


class Solver:
    """One z3 context, so that answers depend only on the queries that were put to it."""

    @cached_property
    def _context(self) -> Any:
        import z3

        return z3.Context()

    def _ask(self, lines: Iterable[str], logic_name: str) -> tuple[str, Any]:
        import z3

        solver = z3.SolverFor(logic_name, ctx=self._context)
        solver.set("rlimit", WORK)
        solver.from_string("\n".join(lines))
        return str(solver.check()), solver

    def solve(self, fact: Fact) -> Model | bool | None:
        """A model of `fact`, with irrational values rounded; False if there is none; None if z3 gave up."""
        if not isinstance(fact, Open):
            return {} if fact else False
        sides = logic.scalars(fact)
        unknowns = {member.serial: member for v in variables(sides) for member in v.row or [v]}
        if len(unknowns) > MAX_NONLINEAR_VARIABLES:
            return None
        names = {serial: f"x{i}" for i, serial in enumerate(unknowns)}
        bound = {v.serial for part in logic.parts(fact) if part.op in ("exists", "forall") for v in part.args[0]}
        free = [v for v in unknowns.values() if v.serial not in bound]
        lines = [f"(declare-const {names[v.serial]} Real)" for v in free]
        lines.append(f"(assert {_domain(free, names)})")
        lines.append(f"(assert {_statement(fact, lambda a, b: _let(a, b, names), names)})")
        answer, solver = self._ask(lines, "NRA" if bound else "QF_NRA")
        if answer != "sat":
            return False if answer == "unsat" else None
        import z3

        model = solver.model()
        values = {v.serial: model.eval(z3.Real(names[v.serial], self._context), model_completion=True) for v in free}
        return {s: Rational((x if z3.is_rational_value(x) else x.approx(12)).as_string()) for s, x in values.items()}

    def linearly_impossible(self, fact: Open, signs: Signs) -> bool:
        """Whether `fact` fails even when each monomial is an unknown of its own. False says nothing."""
        if any(part.op in ("exists", "forall") for part in logic.parts(fact)):
            return False
        try:
            relaxation = _Relaxation(Ring(logic.scalars(fact), whole_rows=True), signs)
            statement = _statement(fact, relaxation.difference, {})
        except TooLarge:
            return False
        return self._ask([*relaxation.lines, f"(assert {statement})"], "QF_LRA")[0] == "unsat"


def _number(x: Scalar) -> str:
    size = f"(/ {abs(x.numerator)}.0 {x.denominator}.0)"
    return f"(- {size})" if x < 0 else size


def _statement(fact: Open, difference: Callable[[Scalar, Scalar], str], names: dict[int, str]) -> str:
    if fact.op in RELATIONS:
        return f"({ {'==': '=', '!=': 'distinct'}.get(fact.op, fact.op) } {difference(*fact.args)} 0.0)"
    if fact.op in ("and", "or"):
        return f"({fact.op} {' '.join(_statement(part, difference, names) for part in fact.args)})"
    unknowns, body = fact.args
    binders = " ".join(f"({names[v.serial]} Real)" for v in unknowns)
    link = "and" if fact.op == "exists" else "=>"
    return f"({fact.op} ({binders}) ({link} {_domain(unknowns, names)} {_statement(body, difference, names)}))"


def _domain(unknowns: Iterable[Variable], names: dict[int, str]) -> str:
    limits = ["true"]
    for v in unknowns:
        name = names[v.serial]
        if v.sign:
            limits.append(f"({v.sign} {name} 0.0)")
        if v.vertex:
            limits.append(f"(or (= {name} 0.0) (= {name} 1.0))")
        if v.row and v.row[0] is v:
            limits.append(f"(= (+ 0.0 {' '.join(names[member.serial] for member in v.row)}) 1.0)")
    return f"(and {' '.join(limits)})"


def _let(left: Scalar, right: Scalar, names: dict[int, str]) -> str:
    """`left − right` as nested bindings, one for each node. z3 leaves 1/0 unspecified, so nothing is assumed of it."""
    bindings: list[str] = []

    def bind(node: Symbolic, given: list[Any]) -> str:
        if isinstance(node, Variable):
            return names[node.serial]
        args = [x if isinstance(x, str) else _number(x) for x in given]
        text = args[0]
        if node.op == "max":
            for other in args[1:]:
                text = f"(let ((best {text})) (ite (>= best {other}) best {other}))"
        elif node.op == "1/":
            text = f"(/ 1.0 {text})"
        elif node.op == "^":
            text = f"(* {' '.join([text] * int(given[1]))})"
        elif node.op != "joint":
            text = f"({node.op} {' '.join(args)})"
        bindings.append(f"(let ((n{len(bindings)} {text})) ")
        return f"n{len(bindings) - 1}"

    a, b = (x if isinstance(x, str) else _number(x) for x in fold([left, right], bind))
    return f"{''.join(bindings)}(- {a} {b}){')' * len(bindings)}"


class _Relaxation:
    """Linear facts about monomials: their signs, that a row sums to 1, and that m·max(a, b) = max(ma, mb) for m ≥ 0."""

    def __init__(self, ring: Ring, signs: Signs) -> None:
        self._ring, self._signs = ring, signs
        self._names: dict[Powers, str] = {(): "1.0"}
        self._summed: set[tuple[Powers, int]] = set()
        self.lines: list[str] = []

    def difference(self, left: Scalar, right: Scalar) -> str:
        (a, b), (c, d) = self._ring.quotient(left), self._ring.quotient(right)
        if b is not self._ring.one or d is not self._ring.one:
            raise TooLarge("a quotient is not linear in monomials")
        return self._linear(a - c, ())

    def _linear(self, polynomial: Polynomial, factor: Powers) -> str:
        terms = self._ring.terms(polynomial)
        return f"(+ 0.0 0.0 {' '.join(f'(* {_number(c)} {self._name(_times(p, factor))})' for c, p in terms)})"

    def _name(self, powers: Powers) -> str:
        if powers in self._names:
            return self._names[powers]
        if len(self._names) > MAX_MONOMIALS:
            raise TooLarge("too many monomials")
        ring = self._ring
        name = self._names[powers] = f"m{len(self._names)}"
        self.lines.append(f"(declare-const {name} Real)")
        if sign := self._signs.monomial(ring, powers):
            self.lines.append(f"(assert ({'>' if sign == POSITIVE else '>='} {name} 0.0))")
        if maxima := [i for i, _ in powers if i in ring.options]:
            rest = _times(powers, ((maxima[-1], -1),))
            options = ring.options[maxima[-1]]
            if self._signs.monomial(ring, rest) and all(bottom is ring.one for _, bottom in options):
                scaled = [self._linear(top, rest) for top, _ in options]
                self.lines += [f"(assert (>= {name} {option}))" for option in scaled]
                self.lines.append(f"(assert (or {' '.join(f'(<= {name} {option})' for option in scaled)}))")
        elif isinstance(newest := ring.atoms[powers[-1][0]], Variable) and newest.row:
            # Later steps have newer variables, so summing out the newest row walks a history back to its start.
            rest = _times(powers, ((powers[-1][0], -1),))
            if (key := (rest, newest.row[0].serial)) not in self._summed:
                self._summed.add(key)
                row = [self._name(_times(rest, ((ring.index[v.serial], 1),))) for v in newest.row]
                self.lines.append(f"(assert (= (+ 0.0 {' '.join(row)}) {self._name(rest)}))")
        return name


def _times(a: Powers, b: Powers) -> Powers:
    exponents = dict(a)
    for i, n in b:
        exponents[i] = exponents.get(i, 0) + n
    return tuple(sorted((i, n) for i, n in exponents.items() if n))

"""A fact as SMT-LIB text: exactly, over the reals; or relaxed, with an unknown for each monomial."""

from collections.abc import Callable, Iterable, Sequence

from verifier.decide import logic
from verifier.decide.logic import Open
from verifier.decide.signs import POSITIVE, Signs
from verifier.errors import TooLarge
from verifier.scalars.polynomials import Polynomial, Powers, Quotient, Ring
from verifier.scalars.symbolic import RELATIONS, Scalar, Variable, total

MAX_MONOMIALS = 20_000
MAX_SPLITS = 4
_SPELLING = {"==": "=", "!=": "distinct"}


def number(x: Scalar) -> str:
    size = f"(/ {abs(x.numerator)}.0 {x.denominator}.0)"
    return f"(- {size})" if x < 0 else size


def smt_sum(terms: Iterable[str]) -> str:
    return f"(+ 0.0 0.0 {' '.join(terms)})"


def against_zero(relation: str, quantity: str) -> str:
    return f"({_SPELLING.get(relation, relation)} {quantity} 0.0)"


class Exact:
    """The fact itself, in the form that z3's nonlinear solver does best on.

    The last variable of a row is 1 minus the others, polynomials are expanded, and a comparison with a maximum is split
    into one with each option. A quotient is compared as numerator × denominator; the side conditions answer for the
    denominator not being 0.
    """

    def __init__(self, fact: Open, unknowns: Sequence[Variable]) -> None:
        self._ring = Ring([*logic.scalars(fact), *unknowns], normalised=True)
        self._terms = 0
        bound = {v.serial for part in logic.parts(fact) if part.op in ("exists", "forall") for v in part.args[0]}
        self._free = [v for v in unknowns if v.serial not in bound]
        self.lines = [f"(declare-const {name} Real)" for name in self._names(self._free)]
        self.lines += [f"(assert {self._domain(self._free)})", f"(assert {self._statement(fact)})"]

    def model(self, read: Callable[[str], Scalar]) -> dict[int, Scalar]:
        """The value of each variable, by serial, given z3's for each name."""
        values = {v.serial: read(name) for v in self._free for name in self._names([v])}
        return values | {v.serial: 1 - total(values[u.serial] for u in v.row[:-1]) for v in self._free if _is_last(v)}

    def _names(self, unknowns: Iterable[Variable]) -> list[str]:
        return [f"x{self._ring.index[v.serial]}" for v in unknowns if not _is_last(v)]

    def _domain(self, unknowns: Iterable[Variable]) -> str:
        limits = ["true"]
        for v in unknowns:
            value = self._quotient(self._ring.quotient(v))
            limits += [against_zero(v.sign, value)] * bool(v.sign)
            limits += [f"(or (= {value} 0.0) (= {value} 1.0))"] * v.vertex
        return f"(and {' '.join(limits)})"

    def _statement(self, fact: Open) -> str:
        ring = self._ring
        if fact.op in RELATIONS:
            (a, b), (c, d) = map(ring.quotient, fact.args)
            top, bottom = (a - c, b) if b == d else (ring.times(a, d) - ring.times(c, b), ring.times(b, d))
            return self._comparison(fact.op, top if fact.op in _SPELLING else ring.times(top, bottom), MAX_SPLITS)
        if fact.op in ("and", "or"):
            return f"({fact.op} {' '.join(map(self._statement, fact.args))})"
        unknowns, body = fact.args
        binders = " ".join(f"({name} Real)" for name in ["unused", *self._names(unknowns)])
        link = "and" if fact.op == "exists" else "=>"
        return f"({fact.op} ({binders}) ({link} {self._domain(unknowns)} {self._statement(body)}))"

    def _comparison(self, relation: str, gap: Polynomial, splits: int) -> str:
        ring = self._ring
        for i in reversed(ring.options) if splits and relation not in _SPELLING else ():
            slope = gap.derivative(i)
            if slope.is_constant() and not slope.is_zero() and all(b is ring.one for _, b in ring.options[i]):
                rest = gap - slope * ring.context.gen(i)
                cases = [self._comparison(relation, rest + slope * top, splits - 1) for top, _ in ring.options[i]]
                return f"({'or' if slope.leading_coefficient() > 0 else 'and'} {' '.join(cases)})"
        return against_zero(relation, self._polynomial(gap))

    def _quotient(self, quotient: Quotient) -> str:
        top, bottom = map(self._polynomial, quotient)
        return top if quotient[1] is self._ring.one else f"(/ {top} {bottom})"

    def _polynomial(self, polynomial: Polynomial) -> str:
        self._terms += len(polynomial)
        if self._terms > MAX_MONOMIALS:
            raise TooLarge("too many monomials")
        terms = self._ring.terms(polynomial)
        return smt_sum(f"(* 1.0 {number(c)} {''.join(f'{self._atom(i)} ' * n for i, n in p)})" for c, p in terms)

    def _atom(self, index: int) -> str:
        if index not in self._ring.options:
            return f"x{index}"
        text, *others = map(self._quotient, self._ring.options[index])
        for other in others:
            text = f"(let ((a {text}) (b {other})) (ite (>= a b) a b))"
        return text


def _is_last(variable: Variable) -> bool:
    return bool(variable.row) and variable.row[-1] is variable


class Relaxed:
    """The fact, with linear facts about monomials: signs, that a row sums to 1, and m·max(a, b) = max(ma, mb)."""

    def __init__(self, fact: Open, signs: Signs) -> None:
        self._ring, self._signs = Ring(logic.scalars(fact), whole_rows=True), signs
        self._names: dict[Powers, str] = {(): "1.0"}
        self._summed: set[tuple[Powers, int]] = set()
        self._maxima: list[tuple[Powers, Powers, list[Quotient]]] = []
        self.lines: list[str] = []
        statement = self._statement(fact)
        self._weigh_maxima()
        self.lines.append(f"(assert {statement})")

    def _statement(self, fact: Open) -> str:
        if fact.op not in RELATIONS:
            return f"({fact.op} {' '.join(map(self._statement, fact.args))})"
        (a, b), (c, d) = map(self._ring.quotient, fact.args)
        if b is not self._ring.one or d is not self._ring.one:
            raise TooLarge("a quotient is not linear in monomials")
        return against_zero(fact.op, self._linear(a - c, ()))

    def _linear(self, polynomial: Polynomial, factor: Powers) -> str:
        return smt_sum([f"(* {number(c)} {self._name(_times(p, factor))})" for c, p in self._ring.terms(polynomial)])

    def _name(self, powers: Powers) -> str:
        if powers in self._names:
            return self._names[powers]
        if len(self._names) > MAX_MONOMIALS:
            raise TooLarge("too many monomials")
        ring = self._ring
        name = self._names[powers] = f"m{len(self._names)}"
        self.lines.append(f"(declare-const {name} Real)")
        if sign := self._signs.monomial(ring, powers):
            self.lines.append(f"(assert {against_zero('>' if sign == POSITIVE else '>=', name)})")
        if maxima := [i for i, _ in powers if i in ring.options]:
            rest = _times(powers, ((maxima[-1], -1),))
            options = ring.options[maxima[-1]]
            if self._signs.monomial(ring, rest) and all(bottom is ring.one for _, bottom in options):
                self._maxima.append((powers, rest, options))
                scaled = [self._linear(top, rest) for top, _ in options]
                self.lines += [f"(assert (>= {name} {option}))" for option in scaled]
                self.lines.append(f"(assert (or {' '.join(f'(<= {name} {option})' for option in scaled)}))")
        elif in_rows := [(v.depth, i, v) for i, _ in powers if isinstance(v := ring.atoms[i], Variable) and v.row]:
            # Summing out the deepest row, again and again, walks a history back to its start.
            _, place, deepest = max(in_rows)
            self._sum_out(_times(powers, ((place, -1),)), deepest.row)
        return name

    def _sum_out(self, rest: Powers, row: tuple[Variable, ...]) -> None:
        if (key := (rest, row[0].serial)) not in self._summed:
            self._summed.add(key)
            parts = smt_sum([self._name(_times(rest, ((self._ring.index[v.serial], 1),))) for v in row])
            whole = self._name(rest)
            self.lines.append(f"(assert (= {parts} {whole}))")

    def _weigh_maxima(self) -> None:
        """Where the fact weighs an option by a probability, weigh the maximum by that row too: a mean is at most it."""
        weights: dict[Powers, dict[int, tuple[Variable, ...]]] = {}
        for powers in self._names:
            for i, _ in powers:
                if isinstance(v := self._ring.atoms[i], Variable) and v.row:
                    weights.setdefault(_times(powers, ((i, -1),)), {})[v.row[0].serial] = v.row
        for powers, rest, options in self._maxima:  # it grows, as weighing a maximum reaches the later ones
            monomials = [_times(rest, p) for top, _ in options for _, p in self._ring.terms(top)]
            for row in {
                first: row for monomial in monomials for first, row in weights.get(monomial, {}).items()
            }.values():
                if len(row) == len(options):
                    self._sum_out(powers, row)


def _times(a: Powers, b: Powers) -> Powers:
    exponents = dict(a)
    for i, n in b:
        exponents[i] = exponents.get(i, 0) + n
    return tuple(sorted((i, n) for i, n in exponents.items() if n))

"""The multipliers of the terms of a sum.

They may depend on the discount γ. So the terms are first chosen at one value of γ, which is cheap, and only those are
then tried times each small γⁱ(1 − γ)ʲ, against the goal times a power of 1 − γ.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from verifier.prove.unbounded.algebra import ONE, UNIT, Atom, Monomial, Number, Poly, Tree, gather, product
from verifier.prove.unbounded.context import Context, Proof, Step, term
from verifier.prove.unbounded.instances import Sign, Use
from verifier.prove.unbounded.linear import WHOLE, Program, combine

TYPICAL, OTHERS = 0.8713, (0.0917, 0.4931)
"""The discounts at which terms are chosen. Near 1 a bound has the least room."""
MAX_EXTRA_DEGREE, MAX_SCALE = 4, 3
HOPE, STEEPEST = 20.0, 16
"""The price of a monomial that no term supplies yet. It doubles with each unit of the cost of reaching it, so far."""
Need = tuple[Monomial, int]
"""A monomial, and the sign with which some term must supply it."""


class Column(NamedTuple):
    """A term: the sum `over` some variables of `factor` times the facts `uses`. `op` is how it compares with 0."""

    poly: Poly
    op: str
    over: Monomial
    factor: Monomial
    uses: tuple[Use, ...]
    cost: int


class Rate(NamedTuple):
    """The discount, and why γ and 1 − γ are not negative."""

    atom: Atom
    low: Sign
    high: Sign


class Multiple(NamedTuple):
    """`sign`·γ^`low`·(1 − γ)^`high` times a term."""

    column: Column
    low: int
    high: int
    sign: int


def at(poly: Poly, rate: Rate | None, discount: float = TYPICAL) -> dict[Monomial, float]:
    """The coefficients of `poly` at one value of the discount."""
    if rate is None:
        return {monomial: float(c) for monomial, c in poly.items()}
    values: dict[Monomial, float] = {}
    for monomial, c in poly.items():
        rest = tuple([x for x in monomial if x != rate.atom]) if rate.atom in monomial else monomial
        values[rest] = values.get(rest, 0.0) + float(c) * discount ** (len(monomial) - len(rest))
    return values


class Scales:
    """The terms found so far for the goal `gap op 0`, and the monomials that terms not yet found may supply."""

    def __init__(self, context: Context, op: str, gap: Poly, rate: Rate | None) -> None:
        self._context, self._op, self._gap, self._rate = context, op, gap, rate
        self._columns: list[Column] = []
        self._program, self._owners = self._start(TYPICAL), dict[int, int]()
        self._hopes: dict[Need, int] = {}
        self._needs: dict[int, Need] = {}

    def _goal(self, gap: dict[Any, Any]) -> dict[Any, object]:
        return {key: -c for key, c in gap.items()} | ({} if self._op == ">" else {WHOLE: ONE})

    def _marked(self, vector: dict[Any, Any], strict: bool) -> dict[Hashable, object]:
        return vector | {WHOLE: ONE} if strict and self._op == ">" else vector

    def _start(self, discount: float) -> Program:
        (program := Program()).add(self._goal(at(self._gap, self._rate, discount)), 1.0)
        return program

    def _enter(self, program: Program, place: int, values: dict[Monomial, float]) -> dict[int, int]:
        column = self._columns[place]
        vectors = [self._marked(values, column.op == ">")]
        vectors += [{key: -c for key, c in values.items()}] if column.op == "==" else []
        return {program.add(vector, 1 + (column.cost + len(column.uses)) / 8): place for vector in vectors}

    def add(self, column: Column, values: dict[Monomial, float]) -> None:
        """Offer a term, with its coefficients at the typical discount."""
        self._columns.append(column)
        self._owners |= self._enter(self._program, len(self._columns) - 1, values)

    def hope(self, need: Need, cost: int) -> None:
        """Suppose, at a price, that `need` can be met."""
        self.give_up(need)
        self._hopes[need] = place = self._program.add(
            self._marked({need[0]: need[1]}, True), HOPE * 2 ** min(cost, STEEPEST)
        )
        self._needs[place] = need

    def give_up(self, need: Need) -> None:
        """Suppose so no longer."""
        if need in self._hopes:
            self._program.drop(self._hopes.pop(need))

    def weigh(self) -> tuple[list[Need], Proof | None]:
        """What the cheapest sum still needs; and if that is nothing, the proof, if there is one."""
        self._context.problem.spend(10 + len(self._columns) // 16)
        support = self._program.support()
        if not support or (needs := [self._needs[j] for j in support if j in self._needs]):
            return needs if support else [], None
        chosen = {self._owners[j] for j in support if j}
        if (proof := self._exact(chosen)) or not self._rate:
            return [], proof
        for discount in OTHERS:
            program, owners = self._start(discount), dict[int, int]()
            for place, column in enumerate(self._columns):
                owners |= self._enter(program, place, at(column.poly, self._rate, discount))
            if not (support := program.support()):
                return [], None
            chosen.update(owners[j] for j in support if j)
        proof = self._exact(chosen | {j for j, column in enumerate(self._columns) if not column.uses})
        return [], proof

    def _exact(self, chosen: set[int]) -> Proof | None:
        rate, columns = self._rate, [self._columns[j] for j in sorted(chosen)]
        if rate is None:
            return self._weigh(columns, 0, 0)
        degree = max((monomial.count(rate.atom) for monomial in self._gap), default=0)
        scales = range(MAX_SCALE + 1 if rate.high.strict and self._gap else 1)
        attempts = [(degree + scale + extra, scale) for extra in (1, MAX_EXTRA_DEGREE) for scale in scales]
        return next(filter(None, (self._weigh(columns, *attempt) for attempt in attempts)), None)

    def _weigh(self, columns: list[Column], degree: int, scale: int) -> Proof | None:
        rate, multiples, vectors = self._rate, [], []
        gamma = rate.atom.poly if rate else UNIT
        for column in columns:
            shrunk = column.poly
            for j in range(1 if column.op == "==" else min(degree, MAX_EXTRA_DEGREE) + 1):
                poly = shrunk = shrunk * (UNIT - gamma) if j else shrunk
                for i in range(degree - j + 1):
                    poly = poly * gamma if i else poly
                    strict = column.op == ">" and not (
                        rate and ((i and not rate.low.strict) or (j and not rate.high.strict))
                    )
                    for sign in (1, -1) if column.op == "==" else (1,):
                        multiples.append(Multiple(column, i, j, sign))
                        vectors.append(self._marked(poly if sign > 0 else -poly, strict))
        self._context.problem.spend(len(vectors))
        goal = self._goal(self._gap * product([UNIT - gamma] * scale))
        weights = combine([*vectors, goal], [*(1 + (m.low + m.high) / 8 for m in multiples), 1.0])
        if weights is None:
            return None
        whole = weights.pop(len(vectors), None if self._gap else ONE)
        return self._written([(multiples[j], weight) for j, weight in weights.items()], whole, scale)

    def _written(self, weights: list[tuple[Multiple, Number]], whole: Number | None, scale: int) -> Proof:
        context, rate = self._context, self._rate
        if whole is None:  # the facts alone contradict each other
            context.steps.append({"rule": "contradict", "name": context.problem.name("denial")})
        equations: dict[tuple[Monomial, tuple[Use, ...]], list[tuple[Monomial, Number]]] = {}
        terms: list[Step] = []
        for (column, i, j, sign), weight in weights:
            weight = sign * weight / (whole or 1)
            if column.op == "==":
                factor = tuple(sorted(column.factor + ((rate.atom,) * i if rate else ())))
                equations.setdefault((column.over, column.uses), []).append((factor, weight))
            else:
                uses = (rate.low.uses * i + rate.high.uses * j if rate else ()) + column.uses
                terms.append(self._term(str(weight), column.over, uses))
        terms += [self._term(context.table.quote(gather(times)), *key) for key, times in equations.items()]
        if not (rate and scale and whole):
            return context.finish("sum", terms=terms)
        return context.finish("sum", terms=terms, scale=self._term("1", (), rate.high.uses * scale)["facts"])

    def _term(self, times: Tree, over: Monomial, uses: tuple[Use, ...]) -> Step:
        table = self._context.table
        return term(times, *([name, *map(table.quote, args)] for name, args in uses), over=table.binders(over))

"""A comparison as a sum of multiples of facts: the search for the terms, and the linear program that weighs them.

A monomial of the goal must be cancelled by a term that has it too. So terms are grown backwards: wherever a fact
mentions a part of such a monomial, even under sums, the rest of the monomial is a multiplier for that fact. The term's
other monomials must then be cancelled in turn, the cheapest first. The discount γ is kept apart: every term is also
tried times each small γⁱ(1 − γ)ʲ.
"""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterator
from itertools import count
from typing import NamedTuple

from verifier.prove.unbounded.algebra import UNIT, Atom, Monomial, Number, Poly, Tree, gather, of, product, without
from verifier.prove.unbounded.context import Context, Fact, Proof, Step, Tactic, term
from verifier.prove.unbounded.instances import Instances, Level, Sign, Use
from verifier.prove.unbounded.linear import combine

SAMPLES = (0.03, 0.5, 0.97)
"""The discounts at which the sign of a coefficient is read."""
WHOLE = "whole"
"""The equation of the linear program that keeps its solution from being 0."""
MAX_WEIGHT_TERMS, WEIGHT_COST = 3, 2


class Effort(NamedTuple):
    """The most `monomials` to cancel, and the greatest `cost` of the chain of facts that leads to one."""

    monomials: int
    cost: int


class Column(NamedTuple):
    """A term: the sum `over` some variables of `factor` times the facts `uses`. `op` is how it compares with 0."""

    poly: Poly
    op: str
    over: Monomial
    factor: Monomial
    uses: tuple[Use, ...]
    cost: int


class Rate(NamedTuple):
    """The discount, the facts γ ≥ 0 and 1 − γ ≥ 0, and whether each is strict."""

    atom: Atom
    low: Sign
    high: Sign


class Columns:
    """The search for one goal, `gap op 0`."""

    def __init__(self, context: Context, op: str, gap: Poly, aside: Tactic | None) -> None:
        self._context, self._op, self._gap = context, op, gap
        self._instances = Instances(context, aside)
        self._rate = self._find_rate()
        self._columns: dict[tuple[Poly, str], Column] = {}
        self._waiting: list[tuple[int, int, Monomial, int]] = []
        self._costs: dict[tuple[Monomial, int], int] = {}
        self._seen: set[Hashable] = set()
        self._order = count()
        self._vectors: list[Poly] = []
        self._origins: list[tuple[Column, int, int, int]] = []
        degree = max((monomial.count(self._rate.atom) for monomial in gap), default=0) if self._rate else 0
        self._degree = max(2, degree) if self._rate else 0
        self._need(gap, 1, 0)
        if op != "==":
            self._add(Column(UNIT, ">", (), (), (), 0), 0, None)
        for fact in context.facts.values():
            is_plain = not fact.binders and not fact.premise and op in (fact.op, ">", ">=")
            if (is_plain and fact.cost > 1) or fact.name.partition(".")[0] in context.notes.get("cases", ()):
                if is_plain and not any(self._signs(fact.pattern)):  # it mentions the discount alone
                    self._add(Column(fact.pattern, fact.op, (), (), ((fact.name, ()),), 0), 0, None)

    def _find_rate(self) -> Rate | None:
        for name in self._context.problem.rates:
            if (atom := self._context.forms.term(("app", name), {}).atom) and (low := self._instances.sign((atom,))):
                bounds = [
                    f for f, _, gap in self._instances.about((atom,)) if gap == UNIT - atom.poly and not f.premise
                ]
                if bounds := [fact for fact in bounds if fact.op != "==" and not fact.binders]:
                    fact = min(bounds, key=lambda fact: fact.op != ">")
                    return Rate(atom, low, Sign((), ((fact.name, ()),), fact.op == ">"))
        return None

    def _signs(self, poly: Poly) -> dict[Monomial, set[int]]:
        """The signs that the coefficient of each monomial takes, as a function of the discount."""
        rate, values = self._rate and self._rate.atom, {}
        for monomial, c in poly.items():
            rest = tuple([x for x in monomial if x != rate])
            values.setdefault(rest, []).append((c, len(monomial) - len(rest)))
        return {
            rest: {1 if terms[0][0] > 0 else -1}
            if len(terms) == 1
            else {1 if y > 0 else -1 for x in SAMPLES if (y := sum(float(c) * x**k for c, k in terms))}
            for rest, terms in values.items()
        }

    def _need(self, poly: Poly, direction: int, cost: int, met: Monomial | None = None) -> None:
        """Queue the monomials that other terms must supply, with the sign of their coefficient times `direction`."""
        for monomial, signs in self._signs(poly).items():
            for sign in sorted(signs) if monomial and monomial != met else ():
                if cost < self._costs.get(key := (monomial, sign * direction), cost + 1):
                    self._costs[key] = cost
                    heapq.heappush(self._waiting, (cost, next(self._order), *key))

    def _add(self, column: Column, direction: int, met: Monomial | None) -> None:
        self._need(column.poly, -direction, column.cost, met) if direction else None
        if not column.poly or (key := (column.poly, column.op)) in self._columns:
            return
        self._columns[key] = column
        is_equation = column.op == "=="
        for j in range(1 if is_equation or not self._rate else 3):
            poly = column.poly * product([UNIT - self._rate.atom.poly] * j) if self._rate and j else column.poly
            for i in range(self._degree + is_equation * (self._op != "==" and bool(self._rate)) - j + 1):
                poly = poly * self._rate.atom.poly if self._rate and i else poly
                for sign in (1, -1) if is_equation else (1,):
                    self._vectors.append(poly if sign > 0 else -poly)
                    self._origins.append((column, i, j, sign))

    def _expand(self, monomial: Monomial, sign: int, cost: int, most: int) -> None:
        instances = self._instances
        if sign > 0 and self._op != "==" and (why := instances.sign(monomial)):
            self._add(Column(of(monomial), ">" if why.strict else ">=", why.over, (), why.uses, 0), 0, None)
        for level in instances.levels(monomial):
            for fact, args, gap in instances.about(level.monomial):
                if (self._op == "==" and fact.op != "==") or (len(gap) == 1 and fact.op != "==" and not fact.cost):
                    continue
                price = cost + fact.cost
                for part, signs in self._signs(gap).items():
                    if price <= most and part and (rest := without(level.monomial, part)) is not None:
                        for own in sorted(signs):
                            self._place(Level(level.path, rest), fact, args, own * sign, price, monomial, most)

    def _place(
        self, level: Level, fact: Fact, args: tuple[Poly, ...], direction: int, cost: int, met: Monomial, most: int
    ) -> None:
        """The terms that put an instance where `level` is. A positive `direction` means that its own sign is wanted."""
        if (key := (level, fact, args, direction)) in self._seen:
            return
        self._seen.add(key)
        factors = [*(outer for outer, _ in level.path), level.monomial]
        variables, gap = tuple(x for _, x in level.path), fact.instance(args)
        if fact.op == "==":
            if use := self._instances.use(fact, args):
                poly, factor = self._wrap(list(map(of, factors)), variables, gap), tuple(sorted(sum(factors, ())))
                self._add(Column(poly, "==", variables, factor, (use,), cost), direction, met)
            return
        for polys, why, extra in self._multipliers(factors, direction, cost + WEIGHT_COST <= most):
            if use := self._instances.use(fact, args):
                op, uses = ">" if why.strict and fact.op == ">" else ">=", (*why.uses, use)
                column = Column(self._wrap(polys, variables, gap), op, variables + why.over, (), uses, cost + extra)
                self._add(column, 1, met)

    def _multipliers(
        self, factors: list[Monomial], direction: int, vary: bool
    ) -> Iterator[tuple[list[Poly], Sign, int]]:
        """The factors themselves; or with one of them, x, replaced by a short fact about it, such as 1 − x ≥ 0."""
        instances, polys = self._instances, list(map(of, factors))
        if direction > 0 and (why := instances.sign(tuple(sorted(sum(factors, ()))), True)):
            yield polys, why, 0
        for place, monomial in enumerate(factors if vary else ()):
            for atom in dict.fromkeys(monomial):
                rest = without(monomial, (atom,)) or ()
                for fact, args, gap in instances.about((atom,)):
                    fits = gap.get((atom,), 0) * direction > 0 and 1 < len(gap) <= MAX_WEIGHT_TERMS
                    if fits and fact.op != "==" and not fact.premise and not any(x.bound for x in gap.atoms):
                        others = sum([*factors[:place], rest, *factors[place + 1 :]], ())
                        if why := instances.sign(tuple(sorted(others))):
                            why = why.times(Sign((), ((fact.name, args),), fact.op == ">"))
                            yield [*polys[:place], of(rest) * gap, *polys[place + 1 :]], why, WEIGHT_COST

    def _wrap(self, factors: list[Poly], variables: Monomial, gap: Poly) -> Poly:
        self._context.problem.spend(len(gap) * len(factors))
        poly = factors[-1] * gap
        for factor, x in zip(factors[-2::-1], variables[::-1], strict=True):
            poly = factor * self._context.forms.summed(x, poly)
        return poly

    def seed(self, poly: Poly) -> None:
        """Also look for terms that cancel `poly`, which a fact offers."""
        self._need(poly, -1, 0)
        self._need(poly, 1, 0)

    def search(self, effort: Effort) -> Proof | None:
        """The proof, if there is one within `effort`."""
        solved, done, level = 0, 0, -1
        while True:
            more = bool(self._waiting) and done < effort.monomials
            cost = self._waiting[0][0] if more else 0
            grown = len(self._columns) - solved
            if grown and (not more or (cost > level and done and grown * 4 > solved) or grown > max(200, solved)):
                if proof := self._solve():
                    return proof
                solved = len(self._columns)
            if not more:
                return None
            level, _, monomial, sign = heapq.heappop(self._waiting)
            if self._costs[monomial, sign] == level:
                done += 1
                self._expand(monomial, sign, level, effort.cost)

    def _is_strict(self, column: Column, i: int, j: int) -> bool:
        rate = self._rate
        return column.op == ">" and (not rate or ((not i or rate.low.strict) and (not j or rate.high.strict)))

    def _solve(self) -> Proof | None:
        rate, strict = self._rate, self._op == ">"
        self._context.problem.spend(len(self._vectors) // 4)
        vectors: list[dict[Hashable, Number]] = list(self._vectors)  # type: ignore[arg-type]
        if strict:
            vectors = [
                {**v, WHOLE: UNIT[()]} if self._is_strict(*o[:3]) else v
                for v, o in zip(vectors, self._origins, strict=True)
            ]
        costs = [1 + (column.cost + len(column.uses) + i + j) / 8 for column, i, j, _ in self._origins]
        scales = 2 if rate and rate.high.strict and self._op != "==" and self._gap else 1
        for k in range(scales):
            goal = self._gap * product([UNIT - rate.atom.poly] * k) if rate else self._gap
            last: dict[Hashable, Number] = {**-goal, **({} if strict else {WHOLE: UNIT[()]})}  # type: ignore[dict-item]
            if weights := combine([*vectors, last], [*costs, 1.0], WHOLE):
                return self._written(weights, weights.pop(len(vectors), None) if self._gap else 1, k)
        return None

    def _written(self, weights: dict[int, Number], whole: Number | None, power: int) -> Proof:
        context, rate = self._context, self._rate
        weights.pop(len(self._vectors), None)
        if whole is None:  # the facts alone contradict each other
            context.steps.append({"rule": "contradict", "name": context.problem.name("denial")})
        equations: dict[tuple[Monomial, tuple[Use, ...]], list[tuple[Monomial, Number]]] = {}
        terms: list[Step] = []
        for place, weight in weights.items():
            column, i, j, sign = self._origins[place]
            weight = sign * weight / (whole or 1)
            if column.op == "==":
                factor = tuple(sorted(column.factor + ((rate.atom,) * i if rate else ())))
                equations.setdefault((column.over, column.uses), []).append((factor, weight))
            else:
                uses = (rate.low.uses * i + rate.high.uses * j if rate else ()) + column.uses
                terms.append(self._term(str(weight), column.over, uses))
        terms += [self._term(context.table.quote(gather(times)), *key) for key, times in equations.items()]
        scale = {"scale": [[name] for name, _ in rate.high.uses * power]} if rate and power and whole else {}
        return context.finish("sum", terms=terms, **scale)

    def _term(self, times: Tree, over: Monomial, uses: tuple[Use, ...]) -> Step:
        table = self._context.table
        return term(times, *([name, *map(table.quote, args)] for name, args in uses), over=table.binders(over))

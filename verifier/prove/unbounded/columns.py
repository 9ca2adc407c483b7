"""The search for the terms of a sum that gives a comparison.

A monomial of the goal must be cancelled by a term that has it too. So terms are grown backwards: wherever a fact
mentions a part of such a monomial, even under sums, the rest of the monomial is a multiplier for that fact. The term's
other monomials must then be cancelled in turn, the cheapest first.
"""

from __future__ import annotations

import heapq
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from verifier.prove.unbounded.algebra import UNIT, Atom, Monomial, Poly, of, without
from verifier.prove.unbounded.context import Context, Fact, Proof, Tactic
from verifier.prove.unbounded.instances import SWAP_COST, Instances, Level, Sign
from verifier.prove.unbounded.weighing import Column, Need, Rate, Scales, at

WEIGHT_COST = 2
"""For a product of two facts."""
DEPTH_COST = 5
"""For a fact that opens a further sum where it stands under one already."""
BREADTH = 4
"""How many of the cheapest monomials are looked for in each round, whether or not they seem needed."""


class Effort(NamedTuple):
    """The most `monomials` to cancel, and the greatest `cost` of the chain of facts that leads to one.

    With `swaps`, sums may change places.
    """

    monomials: int
    cost: int
    swaps: bool = False


def _height(atoms: Iterable[Atom]) -> int:
    return max((atom.height for atom in atoms if atom.free), default=0)


class Columns:
    """The search for one goal, `gap op 0`. `aside` proves premises and signs."""

    def __init__(self, context: Context, op: str, gap: Poly, aside: Tactic | None) -> None:
        self._context, self._op, self._gap = context, op, gap
        self._instances = Instances(context, aside)
        self._rate = self._find_rate()
        self._scales = Scales(context, op, gap, self._rate)
        self._columns: set[tuple[Poly, str]] = set()
        self._waiting: dict[Need, None] = {}
        self._costs: dict[Need, int] = {}
        self._seen: set[Hashable] = set()
        self._most, self._swaps = 0, False
        self._need(at(gap, self._rate), 1, 0)
        if op != "==":
            self._add(Column(UNIT, ">", (), (), (), 0), 0)
        for fact in context.facts.values():
            if not fact.binders and not fact.premise and op in (fact.op, ">", ">="):
                if fact.name.partition(".")[0] in context.notes.get("cases", ()):
                    for direction in (1, -1) if fact.op == "==" else (1,):
                        self._add(Column(fact.pattern, fact.op, (), (), ((fact.name, ()),), 2), direction)
                elif not any(at(fact.pattern, self._rate)):
                    self._add(Column(fact.pattern, fact.op, (), (), ((fact.name, ()),), 2), 0)

    def _find_rate(self) -> Rate | None:
        for name in self._context.problem.rates:
            if (atom := self._context.forms.term(("app", name), {}).atom) and (low := self._instances.sign((atom,))):
                for gap, high in self._instances.bounds(atom):
                    if gap == UNIT - atom.poly:
                        return Rate(atom, low, high)
        return None

    def _need(self, values: dict[Monomial, float], direction: int, cost: int, met: Monomial = ()) -> None:
        """Queue the monomials that other terms must supply, with the sign of their coefficient times `direction`."""
        for monomial, c in values.items():
            key = monomial, direction if c > 0 else -direction
            if monomial and monomial != met and cost < self._costs.get(key, cost + 1):
                self._costs[key], self._waiting[key] = cost, None
                self._scales.hope(key, cost)

    def _add(self, column: Column, direction: int, met: Monomial = ()) -> None:
        values = at(column.poly, self._rate)
        if direction:
            self._need(values, -direction, column.cost, met)
        if column.poly and (column.poly, column.op) not in self._columns:
            self._columns.add((column.poly, column.op))
            self._scales.add(column, values)

    def _expand(self, monomial: Monomial, sign: int, cost: int) -> None:
        instances = self._instances
        if sign > 0 and self._op != "==" and (why := instances.sign(monomial)):
            self._add(Column(of(monomial), ">" if why.strict else ">=", why.over, (), why.uses, 0), 0)
        for level in instances.levels(monomial):
            swaps = instances.swaps(level.monomial) if self._swaps and cost + SWAP_COST <= self._most else ()
            for fact, args in [*instances.about(level.monomial, self._op == "=="), *swaps]:
                if cost + fact.cost > self._most:
                    continue
                gap = fact.instance(args)
                for part, c in at(gap, self._rate).items():
                    inside = not level.path or any(level.path[-1][1] in x.free for x in part)
                    if part and inside and (rest := without(level.monomial, part)) is not None:
                        price = (
                            cost + fact.cost + DEPTH_COST * (bool(level.path) and _height(gap.atoms) > _height(part))
                        )
                        if price <= self._most:
                            self._place(Level(level.path, rest), fact, args, sign if c > 0 else -sign, price, monomial)

    def _place(
        self, level: Level, fact: Fact, args: tuple[Poly, ...], direction: int, cost: int, met: Monomial
    ) -> None:
        """The terms that put an instance where `level` is. A positive `direction` means that its own sign is wanted."""
        if (key := (level, fact, args, direction, cost)) in self._seen:
            return
        self._seen.add(key)
        factors = [*(outer for outer, _ in level.path), level.monomial]
        variables, gap = tuple(x for _, x in level.path), fact.instance(args)
        if fact.op == "==":
            if use := self._instances.use(fact, args):
                poly, factor = self._wrap(list(map(of, factors)), variables, gap), tuple(sorted(sum(factors, ())))
                self._add(Column(poly, "==", variables, factor, (use,), cost), direction, met)
            return
        for polys, why, extra in self._multipliers(factors, direction, cost + WEIGHT_COST <= self._most):
            if use := self._instances.use(fact, args):
                op, uses = ">" if why.strict and fact.op == ">" else ">=", (*why.uses, use)
                self._add(
                    Column(self._wrap(polys, variables, gap), op, variables + why.over, (), uses, cost + extra), 1, met
                )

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
                for gap, bound in instances.bounds(atom):
                    others = tuple(sorted(sum([*factors[:place], rest, *factors[place + 1 :]], ())))
                    if len(gap) > 1 and gap[(atom,)] * direction > 0 and (why := instances.sign(others)):
                        yield [*polys[:place], of(rest) * gap, *polys[place + 1 :]], why.times(bound), WEIGHT_COST

    def _wrap(self, factors: list[Poly], variables: Monomial, gap: Poly) -> Poly:
        self._context.problem.spend(len(gap) * len(factors))
        poly = factors[-1] * gap
        for factor, x in zip(factors[-2::-1], variables[::-1], strict=True):
            poly = factor * self._context.forms.summed(x, poly)
        return poly

    def search(self, effort: Effort) -> Proof | None:
        """The proof, if there is one within `effort`.

        The linear program is told that any monomial can be had at a price, and those that it buys are looked for.
        """
        self._most, self._swaps, done = effort.cost, effort.swaps, 0
        needs, proof = list(self._waiting), None
        while not proof and self._waiting and done < effort.monomials:
            cheapest = heapq.nsmallest(BREADTH + (0 if needs else done // 2), self._waiting, self._costs.__getitem__)
            for need in [x for x in dict.fromkeys([*needs, *cheapest]) if x in self._waiting]:  # floats may buy any
                self._scales.give_up(need)
                del self._waiting[need]
                self._expand(*need, self._costs[need])
                done += 1
            needs, proof = self._scales.weigh()
        return proof if done else self._scales.weigh()[1]

"""A fact relaxed to linear arithmetic, after each comparison has been multiplied by the weights that its atoms carry.

Where γ·p·x occurs and x ≤ y is known, so is γ·p·x ≤ γ·p·y. With the maximum of a difference of values over the states
as one more atom, that is the usual argument about a fixed point: the maximum is at most γ times itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations

from verifier.decide.encodings import against_zero, number, smt_sum
from verifier.decide.logic import Fact, Open
from verifier.decide.signs import POSITIVE, Signs
from verifier.decide.sparse import Expander, Monomial, Polynomial, add, atoms_of, less, scaled, without
from verifier.errors import TooLarge
from verifier.scalars.fixed_points import Unknown
from verifier.scalars.symbolic import ONE, RELATIONS, Scalar, Variable

BUDGET, MAX_MONOMIALS, ROUNDS, MAX_VECTORS = 300_000, 5_000, 4, 5
Vector = list[int]
"""An atom for each state."""


@dataclass(eq=False)
class _Comparison:
    """`gap relation 0`, and its multipliers. It `attains` if it says that an option reaches a maximum."""

    relation: str
    gap: Polynomial
    attains: bool = False
    multipliers: dict[Monomial, None] = field(default_factory=lambda: {(): None})


_Formula = _Comparison | tuple[str, list["_Formula"]]


class Products:
    """`lines` is SMT-LIB text that has a model if `doubt` and `assumed` can hold together.

    A `thorough` one has the maximum of each difference of two vectors, and products of one degree more.
    """

    def __init__(self, doubt: Fact, assumed: Fact, signs: Signs, thorough: bool) -> None:
        self._expand = Expander(signs, BUDGET, through_cuts=True)
        self._comparisons: list[_Comparison] = []
        self._names: dict[Monomial, str] = {(): "1.0"}
        self._defined: set[int] = set()
        formulas = [self._formula(doubt)]
        goals = list(self._comparisons)
        formulas += [self._formula(assumed), *self._maxima()]
        given = len(self._comparisons)
        for family in self._families([goal.gap for goal in goals], thorough):
            self._expand.maximum(family)
        formulas += self._maxima()
        self._saturate(goals + self._comparisons[given:], thorough)
        lemmas = list(self._lemmas())
        asserted = [*map(self._text, formulas), *lemmas]
        self.lines = [f"(declare-const {name} Real)" for monomial, name in self._names.items() if monomial]
        self.lines += [f"(assert {text})" for text in asserted]

    def _formula(self, fact: Fact) -> _Formula:
        if not isinstance(fact, Open):
            return "and" if fact else "or", []
        if fact.op not in RELATIONS:
            return fact.op, list(map(self._formula, fact.args))
        gap = self._expand.cleared(less(*map(self._expand, fact.args)))
        if fact.op == "!=":
            return "or", [self._compared(">", gap), self._compared(">", less({}, gap))]
        return self._compared(fact.op, gap)

    def _compared(self, relation: str, gap: Polynomial, attains: bool = False) -> _Comparison:
        self._comparisons.append(comparison := _Comparison(relation, gap, attains))
        return comparison

    def _maxima(self) -> Iterator[_Formula]:
        """Each maximum not yet defined is at least every option, and at most one."""
        for atom, options in self._expand.options.items():
            if atom not in self._defined:
                self._defined.add(atom)
                yield from (self._compared(">=", less({(atom,): ONE}, option)) for option in options)
                yield "or", [self._compared(">=", less(option, {(atom,): ONE}), True) for option in options]

    def _families(self, goals: list[Polynomial], thorough: bool) -> Iterator[list[Polynomial]]:
        """Combinations of vectors, at each state: those that the goals have at some state, and perhaps all pairs."""
        if len(goals) > 2 or (goals[1:] and add(goals)):  # one formula at several states is such a family itself
            yield goals
            if not thorough:
                return
        vectors, solved = self._vectors()
        shapes: dict[tuple[tuple[int, Scalar], ...], None] = {}
        for goal in goals:
            for state in range(len(vectors[0]) if vectors else 0):
                by_weight: dict[Monomial, dict[int, Scalar]] = {}
                for k, vector in enumerate(vectors):
                    for monomial, c in goal.items():
                        if (weight := without(monomial, (vector[state],))) is not None:
                            by_weight.setdefault(weight, {})[k] = c
                for shape in by_weight.values():
                    size = abs(next(iter(shape.values())))
                    shapes[tuple((k, c / size) for k, c in shape.items())] = None
        if thorough:
            shapes |= dict.fromkeys(((k, sign),) for k in range(len(vectors)) for sign in (ONE, -ONE))
            pairs = permutations(range(len(vectors)), 2)
            shapes |= dict.fromkeys(tuple(sorted([(i, ONE), (j, -ONE)])) for i, j in pairs)
        for terms in shapes:
            if any(vectors[k][0] in solved for k, _ in terms):
                yield [add({(vectors[k][s],): c} for k, c in terms) for s in range(len(vectors[0]))]

    def _vectors(self) -> tuple[list[Vector], set[int]]:
        """The atoms that look like values, in vectors whose states match; and those that are compared with their means.

        It is only a guess, since the maximum of any terms may be named. Two atoms are taken to be of one state if the
        same probabilities weigh them.
        """
        expand, groups, weights, solved = self._expand, dict[object, Vector](), dict[int, set[int]](), set[int]()
        for comparison in self._comparisons:
            for monomial in comparison.gap:
                for atom in monomial:
                    weights.setdefault(atom, set()).update(x for x in monomial if expand.row(x) and x != atom)
                solved.update(monomial if len(monomial) == 1 else ())
        for atom in sorted(weights):
            node = expand.nodes[atom]
            if isinstance(node, Variable) and not node.row and atom not in expand.options.keys() | expand.divisors:
                key = node.system.serial if isinstance(node, Unknown) else re.sub(r"_?\d+$", "", node.name)
                groups.setdefault(key, []).append(atom)
        listed: list[Vector] = sorted((g for g in groups.values() if len(g) > 1), key=lambda g: g[0] not in solved)
        vectors = [vector for vector in listed if len(vector) == len(listed[0])][:MAX_VECTORS]
        for vector in vectors[1:]:
            for state, first in enumerate(vectors[0]):
                best = max(vector[state:], key=lambda atom: len(weights[atom] & weights[first]))
                vector.insert(state, vector.pop(vector.index(best)))
        return vectors, solved

    def _name(self, monomial: Monomial) -> str:
        if monomial not in self._names:
            if len(self._names) > MAX_MONOMIALS:
                raise TooLarge("too many monomials")
            self._names[monomial] = f"m{len(self._names)}"
        return self._names[monomial]

    def _multiply(self, comparison: _Comparison, multiplier: Monomial) -> None:
        comparison.multipliers[multiplier] = None
        self._expand.spend(len(comparison.gap))
        for monomial in scaled(comparison.gap, multiplier):
            self._name(monomial)

    def _saturate(self, strict: list[_Comparison], thorough: bool) -> None:
        """Multiply each comparison so as to meet each monomial that one of its own divides, up to the degree given.

        The comparisons `strict` are also multiplied by the discount and its complement, so that 1 − γ can be cancelled.
        """
        expand = self._expand
        degrees = {c: max(map(len, c.gap), default=0) for c in self._comparisons}
        most = max(degrees.values(), default=0) + thorough
        triggers: dict[int, list[tuple[_Comparison, Monomial]]] = {}
        for comparison in self._comparisons:
            self._multiply(comparison, ())
            if comparison.attains and not thorough:
                continue
            valued = [monomial for monomial in comparison.gap if not all(map(expand.row, monomial))]
            for monomial in valued if len(valued) > 1 else filter(None, comparison.gap):
                rarest = min(monomial, key=lambda atom: (bool(expand.row(atom)), -atom))
                triggers.setdefault(rarest, []).append((comparison, monomial))
        discounts = [row for atom in atoms_of(self._names) if len(row := expand.row(atom)) == 2 and not row[0].depth]
        for member in {member.serial: member for row in discounts for member in row}.values():
            for comparison in strict:
                self._multiply(comparison, (expand.atom(member),))
        done = 0
        for _ in range(ROUNDS):
            fresh, done = list(self._names)[done:], len(self._names)
            for monomial in fresh:
                for comparison, factor in (pair for atom in sorted(set(monomial)) for pair in triggers.get(atom, ())):
                    multiplier = without(monomial, factor)
                    if not multiplier or multiplier in comparison.multipliers:
                        continue
                    signed = expand.sign(multiplier) or (thorough and comparison.relation == "==")
                    if signed and len(multiplier) + degrees[comparison] <= most:
                        self._multiply(comparison, multiplier)

    def _lemmas(self) -> Iterator[str]:
        """The sign of each monomial, and what the members of a row add up to, where they share their other factors."""
        expand, summed = self._expand, set()
        for comparison in self._comparisons:
            for multiplier in comparison.multipliers if comparison.relation == ">" else ():
                self._name(multiplier if len(multiplier) == 1 else ())
        for degree in range(max(map(len, self._names)), 0, -1):
            for monomial in [monomial for monomial in self._names if len(monomial) == degree]:
                if sign := expand.sign(monomial):
                    yield against_zero(">" if sign == POSITIVE else ">=", self._names[monomial])
                for atom in monomial:
                    rest, row = without(monomial, (atom,)) or (), expand.row(atom)
                    if row and (rest, row[0].serial) not in summed:
                        summed.add((rest, row[0].serial))
                        products = (tuple(sorted((*rest, member.serial))) for member in row)
                        shares = [self._names[product] for product in products if product in self._names]
                        if len(shares) == len(row) or expand.sign(rest):
                            yield f"({'=' if len(shares) == len(row) else '<='} {smt_sum(shares)} {self._name(rest)})"

    def _text(self, formula: _Formula) -> str:
        if not isinstance(formula, _Comparison):
            return (
                f"({formula[0]} {'true' if formula[0] == 'and' else 'false'} {' '.join(map(self._text, formula[1]))})"
            )
        products = []
        for multiplier in formula.multipliers:
            terms = scaled(formula.gap, multiplier).items()
            product = smt_sum(f"(* {number(c)} {self._names[monomial]})" for monomial, c in terms)
            if formula.relation != ">" or self._expand.sign(multiplier) == POSITIVE:
                products.append(against_zero(formula.relation, product))
                continue
            products.append(against_zero(">=", product))
            if len(multiplier) == 1:
                products.append(f"(=> {against_zero('>', self._names[multiplier])} {against_zero('>', product)})")
        return f"(and {' '.join(products)})"

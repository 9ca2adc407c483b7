"""Normal forms: symbolic scalars expanded to quotients of polynomials in one FLINT ring."""

from __future__ import annotations

import math
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly_ctx

from verifier.errors import IllFormed, TooLarge
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar, Symbolic, Variable, cone, power, total

Polynomial: TypeAlias = Any
Quotient: TypeAlias = tuple[Polynomial, Polynomial]
Powers: TypeAlias = tuple[tuple[int, int], ...]
"""A monomial, as (index of an atom, exponent) pairs."""

MAX_CELLS = 200_000_000
"""The most terms × variables in one polynomial. FLINT keeps about a byte for each."""


class Ring:
    """A polynomial ring just large enough for `roots`, in which any part of them can be expanded.

    Its indeterminates, the `atoms`, are the variables, the maxima, and the cut points whose serial is in `cuts`. A cut
    point in `rewrites` is expanded as the equal scalar given there. With `normalised`, the last variable of each row is
    1 minus the others, so that equal functions have equal forms.
    """

    def __init__(
        self,
        roots: Iterable[Scalar],
        cuts: Container[int] = (),
        rewrites: Mapping[int, Scalar] | None = None,
        normalised: bool = False,
        whole_rows: bool = False,
    ) -> None:
        self._cuts, self._rewrites, self._normalised = cuts, rewrites or {}, normalised
        self._done: dict[int, Quotient] = {}
        self._maxima: dict[frozenset[str], Quotient] = {}
        self.options: dict[int, list[Quotient]] = {}
        """For each atom that is a maximum, by index: its distinct arguments."""
        self._roots, self._whole_rows = list(roots), whole_rows

    @cached_property
    def atoms(self) -> list[Symbolic]:
        """The indeterminates, oldest first."""
        return [
            node
            for node in cone(self._roots, self._whole_row if self._whole_rows else self._parts)
            if node.op in ("variable", "max") or (node.op == "cut" and not self._parts(node))
        ]

    @cached_property
    def index(self) -> dict[int, int]:
        """The place of each atom, by its serial."""
        return {atom.serial: i for i, atom in enumerate(self.atoms)}

    @cached_property
    def _width(self) -> int:
        """FLINT contexts are cached for good, so sizes are rounded up to keep them few."""
        return max(1, -(-len(self.atoms) // 8) * 8)

    @cached_property
    def context(self) -> Any:
        """The FLINT ring."""
        return fmpq_mpoly_ctx.get(("x", self._width), "lex")

    @cached_property
    def one(self) -> Polynomial:
        """The polynomial 1."""
        return self.context.constant(1)

    def _whole_row(self, node: Symbolic) -> Sequence[Scalar]:
        return node.row if isinstance(node, Variable) else self._parts(node)

    def _parts(self, node: Symbolic) -> Sequence[Scalar]:
        if node.op == "cut":
            return (
                (self._rewrites[node.serial],)
                if node.serial in self._rewrites
                else node.args * (node.serial not in self._cuts)
            )
        if self._normalised and isinstance(node, Variable) and node.row and node.row[-1] is node:
            return node.row[:-1]
        return () if node.op == "variable" else node.args

    def signature(self) -> Hashable:
        """Equal for two rings only if their roots are the same expressions, up to a renaming that keeps signs and rows.

        A history graph poses the same small problem at each of its nodes, so this saves solving it again.
        """
        below = self._whole_row if self._whole_rows else self._parts
        places: dict[int, int] = {}
        rows: dict[int, int] = {}
        entries: list[Hashable] = [self._normalised, len(self._roots)]
        met = list(self._roots)
        for x in met:  # A node is described where it is first met, and its parts come in their turn.
            if type(x) is Rational:
                entries.append((x,))
            elif (serial := x.serial) in places:
                entries.append(places[serial])
            else:
                places[serial] = len(places)
                met += (parts := x.args if (op := x.op) in ("*", "+") else below(x))
                if op == "variable":
                    assert isinstance(x, Variable)
                    row = x.row and rows.setdefault(x.row[0].serial, len(rows))
                    entries.append((x.sign, x.vertex, row, len(x.row), x.place, len(parts)))
                else:
                    entries.append((op, len(parts)))
        return tuple(entries)

    def quotient(self, x: Scalar) -> Quotient:
        """`x` as (numerator, denominator). The denominator divides a product of the divisors in `x`."""
        if type(x) is Rational:
            return self.context.constant(to_flint(x)), self.one
        done = self._done
        stack = [x]
        while stack:
            node = stack[-1]
            if node.serial in done:
                stack.pop()
                continue
            parts = self._parts(node)
            if waiting := [part for part in parts if type(part) is not Rational and part.serial not in done]:
                stack.extend(waiting)
                continue
            values = [(to_flint(part), self.one) if type(part) is Rational else done[part.serial] for part in parts]
            done[stack.pop().serial] = self._expand(node, values)
        return done[x.serial]

    def _expand(self, node: Symbolic, parts: list[Quotient]) -> Quotient:
        one = self.one
        if node.op == "cut" and parts:
            return parts[0][0] * one, parts[0][1]
        if not parts:
            return self.context.gen(self.index[node.serial]), one
        match node.op:
            case "*":
                (a, b), (c, d) = parts
                return self.times(a, c), one if b is one and d is one else self.times(b, d)
            case "+":
                return self._sum(parts)
            case "variable":
                return 1 - self._sum(parts)[0], one
            case "^":
                (top, bottom), exponent = parts[0], int(node.args[1])
                return self._power(top, exponent), one if bottom is one else self._power(bottom, exponent)
            case "1/":
                if parts[0][0].is_zero():
                    raise IllFormed("a divisor is 0")
                return parts[0][1], parts[0][0]
        return self._maximum(node, [(top * one, bottom) for top, bottom in parts])

    def _power(self, base: Polynomial, exponent: int) -> Polynomial:
        """The power, unless it could be past the limit of size. Its coefficients grow with `exponent`, and count."""
        if len(base) > 1:
            by_degrees = math.prod(exponent * int(degree) + 1 for degree in base.degrees())
            self._afford(min(by_degrees, math.comb(exponent + len(base) - 1, exponent)), 1 + exponent // 8)
        return base**exponent

    def _sum(self, parts: list[Quotient]) -> Quotient:
        top, bottom = parts[0]
        for a, b in parts[1:]:
            if b is bottom or b == bottom:
                top = top + a
            else:
                shared = bottom.gcd(b)
                top, bottom = (
                    self.times(top, b / shared) + self.times(a, bottom / shared),
                    self.times(bottom, b / shared),
                )
        self._afford(len(top), 1)
        return top, bottom

    def _maximum(self, node: Symbolic, parts: list[Quotient]) -> Quotient:
        """One atom for all maxima of the same options."""
        distinct = {f"({top})/({bottom})": (top, bottom) for top, bottom in parts}
        options = list(distinct.values())
        if len(options) == 1:
            return options[0]
        if (key := frozenset(distinct)) not in self._maxima:
            self.options[self.index[node.serial]] = options
            self._maxima[key] = self.context.gen(self.index[node.serial]), self.one
        return self._maxima[key]

    def same(self, left: Scalar, right: Scalar) -> bool:
        """Whether the two have the same normal form."""
        (a, b), (c, d) = self.quotient(left), self.quotient(right)
        return a == c if b == d else self.times(a, d) == self.times(c, b)

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """The product, unless it could be past the limit of size."""
        if type(a) is not fmpq and type(b) is not fmpq:
            self._afford(len(a), len(b))
        return a * b

    def _afford(self, a: int, b: int) -> None:
        if a * b * self._width > MAX_CELLS:
            raise TooLarge(
                f"a polynomial in {len(self.atoms)} symbols would grow past {MAX_CELLS // self._width} terms"
            )

    def lowest_terms(self, quotient: Quotient) -> Quotient:
        """The same quotient with no common factor, and a denominator whose lowest term is 1."""
        top, bottom = quotient
        shared = top.gcd(bottom)
        shared *= (bottom / shared).coeffs()[-1]
        return top / shared, bottom / shared

    def terms(self, polynomial: Polynomial) -> list[tuple[Rational, Powers]]:
        """The (coefficient, monomial) pairs of `polynomial`."""
        places = range(self._width)
        return [
            (from_flint(coefficient), tuple((i, int(exponents[i])) for i in compress(places, exponents)))
            for exponents, coefficient in polynomial.terms()
        ]

    def number(self, x: Scalar) -> Rational | None:
        """The normal form of `x`, if that is a number."""
        top, bottom = self.lowest_terms(self.quotient(x))
        return sum((c for c, _ in self.terms(top)), Rational(0)) if top.is_constant() and bottom.is_constant() else None

    def scalar(self, polynomial: Polynomial) -> Scalar:
        """`polynomial` as a scalar over the atoms."""
        terms = self.terms(polynomial)
        return total(math.prod((power(self.atoms[i], n) for i, n in powers), start=c) for c, powers in terms)


def to_flint(number: Scalar) -> fmpq:
    """A rational, for FLINT."""
    return fmpq(int(number.numerator), int(number.denominator))


def from_flint(number: fmpq) -> Rational:
    """A rational, from FLINT."""
    return Rational(int(number.p), int(number.q))

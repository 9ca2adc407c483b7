"""x = r + γPx as rational functions, from the characteristic polynomial of P and the power series of x in γ.

A few symbols in P and r ride along as huge powers of 2, so that all the work is on integers. With more symbols, or
with a number for γ, `elimination` is faster.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from flint import fmpq_poly, fmpz_mat
from gmpy2 import mpz, unpack

from verifier.errors import TooLarge
from verifier.scalars.polynomials import Ring, to_flint
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import ONE, Scalar, is_number, power, reciprocal, total
from verifier.solvers.elimination import eliminate
from verifier.solvers.roots import never_negative
from verifier.solvers.systems import Integer, OnDemand, Options, Row, common_denominator, entries

MAX_STATES = 1_000
MAX_PACKED_SYMBOLS = 2
MAX_PACKED_BITS = 4_000_000_000
"""The most bits in the series: states × states × the bits of one packed polynomial."""


def solve(rows: Sequence[Row], rate: Scalar) -> Sequence[Scalar]:
    """The solution. Each divisor in it is a factor of det(1 − rate·P) or of a divisor in the rows."""
    _check_size(len(rows))
    if not is_number(rate) and (packing := _Packing(rows)).fits:
        return _Series(rows, packing).values(rate)
    return eliminate(rows, rate)


def solve_if_always_optimal(options: Options, chosen: Sequence[int], rate: Scalar) -> Sequence[Scalar] | None:
    """The values of the `chosen` rows, which hold numbers alone, if no other row is better for any rate in [0, 1)."""
    _check_size(len(options))
    rows = [choices[k] for choices, k in zip(options, chosen, strict=True)]
    series = _Series(rows, _Packing(rows))
    tops, bottom = series.polynomials()
    leads = (top - worth(row, tops, bottom) for top, choices in zip(tops, options, strict=True) for row in choices)
    return series.values(rate) if all(map(never_negative, leads)) else None


def polynomials(rows: Sequence[Row]) -> tuple[list[fmpq_poly], fmpq_poly]:
    """For rows of numbers, FLINT polynomials in γ: state i is worth tops[i]/bottom, and on [0, 1), bottom > 0."""
    _check_size(len(rows))
    return _Series(rows, _Packing(rows)).polynomials()


def worth(row: Row, tops: Sequence[fmpq_poly], bottom: fmpq_poly) -> fmpq_poly:
    """`bottom` times the value of `row`, if state j is worth tops[j]/bottom afterwards."""
    later = sum((to_flint(weight) * tops[j] for j, weight in row[1].items()), fmpq_poly())
    return to_flint(row[0]) * bottom + later.left_shift(1)


def _check_size(states: int) -> None:
    if states > MAX_STATES:
        raise TooLarge(f"the limit for a closed form is {MAX_STATES} states, and there are {states}; give numbers")


class _Packing:
    """Kronecker's substitution: `scale` times an entry of the rows is one integer, with a slot for each monomial."""

    def __init__(self, rows: Sequence[Row]) -> None:
        given = entries(rows)
        ring = Ring(given)
        self._atoms, self._monomials = ring.atoms, dict[int, Scalar]()
        self.fits = len(ring.atoms) <= MAX_PACKED_SYMBOLS
        if not self.fits:
            return
        self._terms: dict[int, list[Any]] = {}
        for x in given:
            if type(x) is Rational:
                self._terms[id(x)] = [(x, ())]
            elif id(x) not in self._terms:
                top, bottom = ring.lowest_terms(ring.quotient(x))
                self.fits &= bottom.is_one()
                self._terms[id(x)] = ring.terms(top)
        self.scale = common_denominator(c for terms in self._terms.values() for c, _ in terms)
        # Every result is a minor of [1 − z·scale·P | scale·r], so the rows bound its degrees and its size.
        bound, degrees = mpz(1), [0] * len(ring.atoms)
        for row in rows if ring.atoms else ():
            terms = [term for x in entries([row]) for term in self._terms[id(x)]]
            bound *= 1 + (self.scale * sum(abs(c) for c, _ in terms)).numerator
            for atom in range(len(degrees)):
                degrees[atom] += max((dict(powers).get(atom, 0) for _, powers in terms), default=0)
        self._width = bound.bit_length() + 1
        self._strides = [math.prod(d + 1 for d in degrees[:atom]) for atom in range(len(degrees) + 1)]
        self.fits &= len(rows) ** 2 * self._width * self._strides[-1] <= MAX_PACKED_BITS

    def pack(self, x: Scalar) -> Integer:
        """`scale` times the entry `x`."""
        return sum(
            (c * self.scale).numerator << self._width * sum(n * self._strides[atom] for atom, n in powers)
            for c, powers in self._terms[id(x)]
        )

    def unpack(self, packed: Integer) -> Scalar:
        """The polynomial with integer coefficients that `packed` stands for."""
        if not self._atoms:
            return Rational(packed)
        width = self._width
        half, slots = mpz(1) << (width - 1), mpz(packed).bit_length() // width + 1
        raised = packed + half * ((mpz(1) << width * slots) // ((mpz(1) << width) - 1))
        digits = enumerate(unpack(raised, width))
        return total([self._monomial(slot) * Rational(digit - half) for slot, digit in digits if digit != half])

    def _monomial(self, slot: int) -> Scalar:
        if slot not in self._monomials:
            exponents = (slot % above // stride for stride, above in pairwise(self._strides))
            self._monomials[slot] = math.prod(map(power, self._atoms, exponents), start=ONE)
        return self._monomials[slot]


class _Series:
    """With z = rate/scale: scale·x = Σ tops[k]·zᵏ / Σ bottom[k]·zᵏ. The series times `bottom` is finite."""

    def __init__(self, rows: Sequence[Row], packing: _Packing) -> None:
        n, self._packing = len(rows), packing
        rewards = [packing.pack(reward) for reward, _ in rows]
        moves = [[(j, packing.pack(weight)) for j, weight in weights.items()] for _, weights in rows]
        matrix = fmpz_mat(n, n)
        for i, row in enumerate(moves):
            for j, weight in row:
                matrix[i, j] = int(weight)
        self.bottom = [mpz(int(c)) for c in reversed(matrix.charpoly().coeffs())]
        self.tops = [rewards]
        for coefficient in self.bottom[1:n]:
            last, vector = self.tops[-1], []
            for reward, row in zip(rewards, moves, strict=True):
                entry = coefficient * reward
                for j, weight in row:
                    entry += weight * last[j]
                vector.append(entry)
            self.tops.append(vector)

    def polynomials(self) -> tuple[list[fmpq_poly], fmpq_poly]:
        """The solution as (tops, bottom) in the rate, if no symbols are packed."""
        scale, n = self._packing.scale, len(self.tops)
        powers = [scale ** (n - k) for k in range(n + 1)]

        def polynomial(coefficients: Sequence[Integer]) -> fmpq_poly:
            return fmpq_poly([int(c * factor) for c, factor in zip(coefficients, powers, strict=False)])

        return [polynomial(top) for top in zip(*self.tops, strict=True)], polynomial(self.bottom) * int(scale)

    def values(self, rate: Scalar) -> Sequence[Scalar]:
        """The solution at the symbolic `rate`."""
        z, powers = rate * (ONE / self._packing.scale), [ONE]
        for _ in self.tops:
            powers.append(powers[-1] * z)

        def polynomial(coefficients: Sequence[Integer]) -> Scalar:
            return total(self._packing.unpack(c) * powers[k] for k, c in enumerate(coefficients) if c)

        inverse = reciprocal(polynomial(self.bottom) * self._packing.scale)
        return OnDemand(len(self.tops[0]), lambda i: polynomial([vector[i] for vector in self.tops]) * inverse)

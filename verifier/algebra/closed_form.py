"""x = r + γPx as rational functions, from the characteristic polynomial of P and the power series of x in γ.

A few symbols in P and r ride along as huge powers of 2, so that all the work is on integers. With more symbols, or
with a number for γ, `elimination` is faster.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from flint import fmpz_mat, fmpz_poly
from gmpy2 import mpq, mpz, unpack

from verifier.algebra.elimination import eliminate
from verifier.algebra.polynomials import Ring
from verifier.algebra.symbolic import ONE, Scalar, is_number, power, reciprocal, total
from verifier.algebra.systems import Integer, OnDemand, Options, Row, common_denominator, entries
from verifier.errors import TooLarge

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
    packing = _Packing(rows)
    series = _Series(rows, packing)
    # In z = rate/scale, the value of state i is tops[i]/(scale·bottom), and bottom is positive.
    scale, z = int(packing.scale), fmpz_poly([0, 1])
    bottom = fmpz_poly([int(c) for c in series.bottom])
    tops = [fmpz_poly([int(vector[i]) for vector in series.tops]) for i in range(len(rows))]
    for top, choices in zip(tops, options, strict=True):
        for reward, weights in choices:
            clear = common_denominator([reward, *weights.values()])
            later = sum(int(weight * clear) * tops[j] for j, weight in weights.items())
            lead = int(clear) * top - scale * (int(reward * clear) * bottom + z * later)
            degree = lead.degree()
            if not _never_negative(fmpz_poly([c * scale ** (degree - k) for k, c in enumerate(lead.coeffs())])):
                return None
    return series.values(rate)


def _check_size(states: int) -> None:
    if states > MAX_STATES:
        raise TooLarge(f"the limit for a closed form is {MAX_STATES} states, and there are {states}; give numbers")


def _never_negative(polynomial: Any) -> bool:
    """Whether an integer polynomial is at least 0 all over [0, 1]."""
    if polynomial.is_zero():
        return True
    if next(c for c in polynomial.coeffs() if c) < 0:
        return False
    # It starts positive, and can change sign only at a root of odd order. Descartes' rule and bisection find those.
    pieces = [factor for factor, order in polynomial.factor_squarefree()[1] if order % 2]
    while pieces:
        piece = pieces.pop()
        signs = [c > 0 for c in fmpz_poly(piece.coeffs()[::-1])(fmpz_poly([1, 1])).coeffs() if c]
        if len(set(signs)) > 1:
            left = fmpz_poly([c << (piece.degree() - k) for k, c in enumerate(piece.coeffs())])
            if signs[0] != signs[-1] or not left(1):
                return False
            pieces += [left, left(fmpz_poly([1, 1]))]
    return True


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
            if type(x) is mpq:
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
            return mpq(packed)
        width = self._width
        half, slots = mpz(1) << (width - 1), mpz(packed).bit_length() // width + 1
        raised = packed + half * ((mpz(1) << width * slots) // ((mpz(1) << width) - 1))
        digits = enumerate(unpack(raised, width))
        return total([self._monomial(slot) * mpq(digit - half) for slot, digit in digits if digit != half])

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

    def values(self, rate: Scalar) -> Sequence[Scalar]:
        """The solution at the symbolic `rate`."""
        z, powers = rate * (ONE / self._packing.scale), [ONE]
        for _ in self.tops:
            powers.append(powers[-1] * z)

        def polynomial(coefficients: Sequence[Integer]) -> Scalar:
            return total(self._packing.unpack(c) * powers[k] for k, c in enumerate(coefficients) if c)

        inverse = reciprocal(polynomial(self.bottom) * self._packing.scale)
        return OnDemand(len(self.tops[0]), lambda i: polynomial([vector[i] for vector in self.tops]) * inverse)

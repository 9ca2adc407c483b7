"""Real roots of polynomials in one variable, held between rationals and compared exactly."""

from __future__ import annotations

from itertools import pairwise

from flint import arb, ctx, fmpq, fmpq_poly, fmpz_poly

from verifier.scalars.polynomials import from_flint
from verifier.scalars.symbolic import Scalar

BITS = 32


def _isolated(polynomial: fmpq_poly, bits: int) -> list[tuple[fmpq, fmpq]]:
    """In order, disjoint intervals around the real roots of an irreducible polynomial, as FLINT isolates them."""
    if polynomial.degree() == 1:
        return [(-polynomial[0], -polynomial[0])]
    with ctx.workprec(bits):
        balls = [root.real for root, _ in polynomial.complex_roots() if root.imag.is_zero()]
    middles, radii = (
        [fmpq(m) * fmpq(2) ** int(e) for m, e in map(arb.man_exp, map(part, balls))] for part in (arb.mid, arb.rad)
    )
    return sorted((middle - radius, middle + radius) for middle, radius in zip(middles, radii, strict=True))


class Root:
    """The real root of an irreducible monic `polynomial` at a `rank` from the least. It lies from `low` to `high`."""

    def __init__(self, polynomial: fmpq_poly, rank: int, interval: tuple[fmpq, fmpq]) -> None:
        self.polynomial, self._rank, (self.low, self.high), self._bits = polynomial, rank, interval, BITS

    @staticmethod
    def at(number: fmpq) -> Root:
        """A rational."""
        return Root(fmpq_poly([-number, 1]), 0, (fmpq(number), fmpq(number)))

    def _narrow(self) -> None:
        self._bits *= 2
        low, high = _isolated(self.polynomial, self._bits)[self._rank]
        self.low, self.high = max(self.low, low), min(self.high, high)

    def __lt__(self, other: Root) -> bool:
        """After True, the two intervals are apart."""
        if self.polynomial == other.polynomial and self._rank >= other._rank:
            return False
        while max(self.low, other.low) <= min(self.high, other.high):
            self._narrow()
            other._narrow()
        return bool(self.high < other.low)

    def near(self, digits: int) -> Scalar:
        """The root if it is rational, and otherwise a rational within 10^−`digits` of it."""
        while (self.high - self.low) * 10**digits > 1:
            self._narrow()
        return from_flint(self.low)

    @property
    def rational(self) -> bool:
        """Whether `near` is exact."""
        return bool(self.polynomial.degree() == 1)


def roots_between(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> list[Root]:
    """The roots of a rational polynomial, not 0, that lie strictly between two rationals."""
    if not _variations(polynomial, low, high):
        return []
    found = []
    for factor, _ in polynomial.factor()[1]:
        monic = factor / factor.leading_coefficient()
        if monic.degree() == 1 or _variations(monic, low, high):
            roots = [Root(monic, *ranked) for ranked in enumerate(_isolated(monic, BITS))]
            found += [root for root in roots if Root.at(low) < root < Root.at(high)]
    return found


def never_negative(polynomial: fmpq_poly) -> bool:
    """Whether a rational polynomial is at least 0 all over [0, 1]."""
    if polynomial.is_zero():
        return True
    if next(c for c in polynomial.numer().coeffs() if c) < 0 or (most := _variations(polynomial, 0, 1)) % 2:
        return False
    # It starts positive, and can change sign only at a root of odd order.
    factors = polynomial.factor_squarefree()[1] if most else ()
    return not any(roots_between(factor, fmpq(0), fmpq(1)) for factor, order in factors if order % 2)


def _variations(polynomial: fmpq_poly, low: fmpq, high: fmpq) -> int:
    """Descartes' bound on the number of roots between `low` and `high`. It is too high by an even number.

    It is mostly 0, and then spares the isolation of every complex root.
    """
    moved = polynomial(fmpq_poly([low, high - low])).numer()
    signs = [c > 0 for c in fmpz_poly(moved.coeffs()[::-1])(fmpz_poly([1, 1])).coeffs() if c]
    return sum(a != b for a, b in pairwise(signs))

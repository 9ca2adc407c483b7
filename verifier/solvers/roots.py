"""Real roots of polynomials in one variable, held between rationals and compared exactly."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_poly

from verifier.scalars.polynomials import from_flint
from verifier.scalars.symbolic import Scalar


class Root:
    """The one root of an irreducible monic `polynomial` from `low` to `high`, which are equal if it is rational."""

    def __init__(self, polynomial: Any, low: Any, high: Any) -> None:
        self.polynomial, self.low, self.high = polynomial, low, high

    @staticmethod
    def at(number: Any) -> Root:
        """A rational."""
        return Root(fmpq_poly([-number, 1]), fmpq(number), fmpq(number))

    def _changes_sign(self, low: Any, high: Any) -> bool:
        return bool(self.polynomial(low) * self.polynomial(high) <= 0)

    def _narrow(self) -> None:
        middle = (self.low + self.high) / 2
        self.low, self.high = (self.low, middle) if self._changes_sign(self.low, middle) else (middle, self.high)

    def __lt__(self, other: Root) -> bool:
        """After True, the two intervals are apart."""
        while (low := max(self.low, other.low)) <= (high := min(self.high, other.high)):
            if self.polynomial == other.polynomial and self._changes_sign(low, high):
                return False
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


def roots_between(polynomial: Any, low: Any, high: Any) -> list[Root]:
    """The roots of a rational polynomial, not 0, that lie strictly between two rationals."""
    if not _variations(polynomial, low, high):
        return []
    found = []
    for factor, _ in polynomial.factor()[1]:
        monic = factor / factor.leading_coefficient()
        if monic.degree() == 1:
            found += [Root.at(-monic[0])] if low < -monic[0] < high else []
            continue
        intervals = [(low, high)]
        while intervals:
            a, b = intervals.pop()
            if (most := _variations(monic, a, b)) == 1:
                found.append(Root(monic, a, b))
            elif most:
                intervals += [(a, (a + b) / 2), ((a + b) / 2, b)]
    return found


def never_negative(polynomial: Any) -> bool:
    """Whether a rational polynomial is at least 0 all over [0, 1]."""
    if polynomial.is_zero():
        return True
    if next(c for c in polynomial.numer().coeffs() if c) < 0 or (most := _variations(polynomial, 0, 1)) % 2:
        return False
    # It starts positive, and can change sign only at a root of odd order.
    factors = polynomial.factor_squarefree()[1] if most else ()
    return not any(roots_between(factor, fmpq(0), fmpq(1)) for factor, order in factors if order % 2)


def _variations(polynomial: Any, low: Any, high: Any) -> int:
    """Descartes' bound on the number of roots between `low` and `high`. It is too high by an even number."""
    moved = polynomial(fmpq_poly([low, high - low])).numer()
    signs = [c > 0 for c in fmpz_poly(moved.coeffs()[::-1])(fmpz_poly([1, 1])).coeffs() if c]
    return sum(a != b for a, b in pairwise(signs))

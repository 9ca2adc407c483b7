"""Floats in a user's table, as the exact numbers that they stand for."""

import math
import numbers
from collections.abc import Sequence
from functools import lru_cache

from verifier.errors import IllFormed
from verifier.formats.tables import Repairs
from verifier.scalars.symbolic import ZERO, Rational, Scalar, exact, total
from verifier.solvers.systems import all_numbers

FLOAT_ERROR = 4
"""A float stands for the simplest fraction within this many units in its last place."""
TYPED_DIGITS = 12
"""But one that is a decimal of so few digits stands for that decimal, even if a simpler fraction is as near."""
PLAIN_DENOMINATOR = 1_000_000
"""Fractions with greater denominators lie so close together that every float is near one by chance."""
_SINGLE = 2**29
"""A unit in the last place of a single-precision float, in those of a double."""


@lru_cache(4096)
def _simplest(x: float, error: float) -> Scalar:
    """The fraction with the least denominator within `error` of `x`, for x > error."""
    (a, b), (c, d) = x.as_integer_ratio(), error.as_integer_ratio()
    low, high, under_low, under_high = a * d - c * b, a * d + c * b, b * d, b * d
    top, bottom, top_before, bottom_before = 1, 0, 0, 1
    while (whole := -(-low // under_low)) * under_high > high:  # the continued fraction that both ends share
        whole -= 1
        low, under_low, high, under_high = under_high, high - whole * under_high, under_low, low - whole * under_low
        top, bottom, top_before, bottom_before = whole * top + top_before, whole * bottom + bottom_before, top, bottom
    return Rational(whole * top + top_before, whole * bottom + bottom_before)


def _is_float(given: object) -> bool:
    return isinstance(given, float) or (isinstance(given, numbers.Real) and not isinstance(given, numbers.Rational))


def _is_single(given: object) -> bool:
    return getattr(given, "itemsize", 8) == 4


class Floats:
    """Reads the numbers of the model `name`, and keeps account of what it changed.

    With `plain`, a float that is near no plain fraction stands for its own decimal digits. In a large array of
    measured or random numbers that keeps one common denominator.
    """

    def __init__(self, name: str, plain: bool = False) -> None:
        self.name, self._plain = name, plain
        self._converted: dict[float, Scalar] = {}
        self._rows = Repairs()
        self._rounded = 0

    def number(self, given: object) -> Scalar:
        """`given`, exact."""
        if not _is_float(given):
            return exact(given)
        if (number := self._fraction(given, 0)) is None:
            number, self._rounded = exact(str(given)), self._rounded + 1
        else:
            self._note(given, number)
        return number

    def _fraction(self, given: object, scale: float) -> Scalar | None:
        """The error of a probability is that of 1, its `scale`, since it often comes as 1 − x."""
        if not _is_float(given):
            return exact(given)
        x = float(given)  # type: ignore[arg-type]
        if not math.isfinite(x):
            raise IllFormed(f"{self.name} holds {x}, which is not a number")
        if x.is_integer():
            return exact(int(x))
        if float(short := f"{x:.{TYPED_DIGITS}g}") == x:
            return _decimal(short)
        unit = math.ulp(max(abs(x), scale)) * (_SINGLE if _is_single(given) else 1)
        number = _simplest(abs(x), min(FLOAT_ERROR * unit, abs(x) / 2))
        return None if self._plain and number.denominator > PLAIN_DENOMINATOR else number if x > 0 else -number

    def _note(self, given: object, number: Scalar) -> None:
        if _is_float(given) and (x := float(given)) not in self._converted and number != x:  # type: ignore[arg-type]
            self._converted[x] = number

    def row(self, given: Sequence[object], title: str) -> list[Scalar]:
        """The probabilities `given`, exact and with sum 1."""
        weights = []
        for entry in given:
            if (weight := self._fraction(entry, 1)) is None:
                break
            weights.append(weight)
        if len(weights) == len(given) and total(weights) == 1:
            for entry, weight in zip(given, weights, strict=True):
                self._note(entry, weight)
        else:
            weights = [self._digits(entry) for entry in given]
            self._rounded += sum(map(_is_float, given))
            if not all_numbers(weights):
                raise IllFormed(f"{self.name}: {title} holds a symbol; use a JSON model, or mdp(...)")
            if (mass := sum(weights, ZERO)) != 1:
                if not self._rows.allow(title, mass):
                    raise IllFormed(f"{self.name}: {title} sums to {mass}, not to 1")
                weights = [weight / mass for weight in weights]
        if min(weights, default=ZERO) < 0:
            raise IllFormed(f"{self.name}: {title} has a negative probability")
        return weights

    def _digits(self, given: object) -> Scalar:
        """A probability, to the decimal places that a float near 1 has; but what is possible stays possible."""
        if not _is_float(given) or not math.isfinite(x := float(given)):  # type: ignore[arg-type]
            return self.number(given)
        places = 7 if _is_single(given) else 15
        return Rational(round(x * 10**places), 10**places) if x * 10**places > 1000 else exact(str(given))

    def repairs(self) -> tuple[str, ...]:
        """A sentence for each way in which the numbers differ from the floats."""
        notes = []
        if self._converted:
            examples = ", ".join(f"{x!r} as {number}" for x, number in list(self._converted.items())[:4])
            rest = f", and {len(self._converted) - 4} more" if len(self._converted) > 4 else ""
            notes.append(f"floats were read as the simplest fractions within their rounding error: {examples}{rest}")
        if self._rounded:
            notes.append(f"{self._rounded} floats were read as decimals, to the places that a float holds")
        return (*notes, *self._rows.summary())


_decimal = lru_cache(4096)(exact)

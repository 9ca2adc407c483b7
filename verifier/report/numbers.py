"""Exact values as text, and the decimals that stand beside them."""

import decimal

from verifier.errors import TooLarge
from verifier.scalars.conversion import to_sympy
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar, Symbolic, fold, is_number

DIGITS = 15
MAX_MAXIMA = 500
"""The most maxima in a printed formula. Nested ones are written out each time, so they multiply with the horizon."""


def exact_text(x: Scalar) -> str:
    """A fraction in lowest terms, whole however long; or a formula in Python's notation."""
    if is_number(x):
        return str(x)
    if sum(fold([x], _maxima)[0].values()) > MAX_MAXIMA:
        raise TooLarge(
            f"the formula would hold more than {MAX_MAXIMA} maxima; shorten the horizon, fix a policy, or give the"
            " symbols values with --set"
        )
    return str(to_sympy(x))


def _maxima(node: Symbolic, parts: list[Rational | dict[int, int]]) -> dict[int, int]:
    """For each outermost maximum in `node`, how many it stands for when written out."""
    inner = [part for part in parts if isinstance(part, dict)]
    if node.op == "max":
        return {node.serial: 1 + sum(sum(part.values()) for part in inner)}
    return {serial: size for part in inner for serial, size in part.items()}


def decimal_text(x: Scalar | None, digits: int = DIGITS, rounding: str = decimal.ROUND_HALF_EVEN) -> str | None:
    """`x` rounded to so many significant digits, or None if it is symbolic."""
    if not is_number(x):
        return None
    context = decimal.Context(prec=digits, rounding=rounding, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
    rounded = context.divide(decimal.Decimal(str(x.numerator)), decimal.Decimal(str(x.denominator))).normalize(context)
    return format(rounded, "f" if -7 < rounded.adjusted() < digits else "e")


def with_decimal(x: Scalar) -> str:
    """The exact text of `x`, then its decimal if that says more."""
    text, rounded = exact_text(x), decimal_text(x)
    if rounded is None or rounded == text:
        return text
    return (
        f"{text} ({'=' if decimal.Decimal(rounded).as_integer_ratio() == x.as_integer_ratio() else 'about'} {rounded})"
    )

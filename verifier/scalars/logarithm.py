"""Natural logarithms, as unknowns inside rational enclosures."""

from functools import cache

from flint import arb, ctx

from verifier.errors import IllFormed
from verifier.scalars.polynomials import from_flint, to_flint
from verifier.scalars.symbolic import ZERO, Enclosure, Scalar, bind_row, is_number

BITS = 96


def logarithm(x: Scalar) -> Scalar:
    """ln x: a variable point of a tight interval that holds it. What is true of all such points is true of ln x."""
    if not is_number(x) or x <= 0:
        raise IllFormed("a logarithm needs a positive number; draw its argument from a finite choice")
    return _enclosed(x) if x != 1 else ZERO


@cache
def _enclosed(x: Scalar) -> Scalar:
    with ctx.workprec(BITS):
        ball = arb(to_flint(x)).log()
        low, high = from_flint(ball.lower().fmpq()), from_flint(ball.upper().fmpq())
    row = Enclosure(f"ln({x})", ">="), Enclosure(f"1 - ln({x})", ">=")
    bind_row(row)
    return low * row[1] + high * row[0]

"""Natural logarithms: of a number, an unknown inside a rational enclosure; of a symbol, one between two tangents."""

from collections.abc import Sequence
from functools import cache

from flint import arb, ctx

from verifier.scalars import tape
from verifier.scalars.fixed_points import Relation, System, Unknown, structure
from verifier.scalars.polynomials import from_flint, to_flint
from verifier.scalars.symbolic import ZERO, Enclosure, Scalar, bind_row, is_number, maximum, require

BITS = 96


class Logarithm(System):
    """The one unknown is ln of the one argument, which is positive wherever the unknown is used."""

    __slots__ = ()

    def __init__(self, x: Scalar) -> None:
        super().__init__("ln", (x,))
        self.unknowns = (Unknown(self, 0),)

    def facts(self) -> list[Relation]:
        """1 − 1/x ≤ ln x ≤ x − 1. Some number meets these whatever x is, so they hold in a branch not taken too."""
        (x,), (ln,) = self.args, self.unknowns
        size = maximum((x, ZERO))
        return [(">=", size * (x - 1), size * ln), (">=", size * ln, x - 1)]

    def solved(self, inputs: list[Scalar]) -> Sequence[Scalar]:
        return (logarithm(*inputs),)


def logarithm(x: Scalar) -> Scalar:
    """ln x. For a number it is any point of a tight interval: what is true of all such points is true of ln x."""
    require(
        ">",
        x,
        lambda value: f"a logarithm needs a positive number, and got {value}",
        "query",
        says="every logarithm is of a positive number",
    )
    if is_number(x):
        return _enclosed(x) if x != 1 else ZERO
    return tape.memo().setdefault((Logarithm, structure([x])), Logarithm(x)).unknowns[0]


@cache
def _enclosed(x: Scalar) -> Scalar:
    with ctx.workprec(BITS):
        ball = arb(to_flint(x)).log()
        low, high = from_flint(ball.lower().fmpq()), from_flint(ball.upper().fmpq())
    row = Enclosure(f"ln({x})", ">="), Enclosure(f"1 - ln({x})", ">=")
    bind_row(row)
    return low * row[1] + high * row[0]

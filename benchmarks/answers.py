"""One spelling for each answer, so that the two sides' answers are equal exactly when their texts are."""

from collections.abc import Iterable
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

Terms = Iterable[tuple[tuple[int, int], Any]]
"""A polynomial, as ((power of g, power of p), coefficient) pairs."""


def rational_function(top: Terms, bottom: Terms) -> str:
    """The quotient in lowest terms, with a monic denominator."""
    ring = fmpq_mpoly_ctx.get(("g", "p"), "lex")
    above, below = (ring.from_dict({powers: fmpq(str(c)) for powers, c in terms}) for terms in (top, bottom))
    shared = above.gcd(below) * below.leading_coefficient()
    return f"({above / shared})/({below / shared})"

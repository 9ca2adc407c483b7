"""Corollary 22 says that μ̌ gives g(h) the probability that μ gives h.

It is right as printed.
"""

from theorems.binarisation import PAPER, WIDTHS
from verifier import Formulas, P, Scope, World, action_bits, bit_strings, claim, g

ITEM = PAPER.item("Corollary 22", rests_on=["Theorem 21"])


@claim(source=ITEM, scope=Scope(history=2), fails_if={"g uses another blank": {"blank": 1}})
def as_printed(w: World, blank: int = 0) -> Formulas:
    """μ̌(g(h)) = μ(h)."""
    d = w.choice("d", WIDTHS)
    mu = w.environment("mu", semimeasure=True, actions=bit_strings(d))
    h = w.history("h", actions=bit_strings(d), checked_to=None if d <= 2 else 1)
    yield P(action_bits(mu), g(h, bit_strings(d), blank)) == P(mu, h)

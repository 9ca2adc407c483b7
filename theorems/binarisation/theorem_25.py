"""Theorem 25 says that the action-bit form of the original mixture dominates every member, through g.

It is right when dominance is read with ≥.
"""

from theorems.binarisation import PAPER, WIDTHS
from verifier import Formulas, Mixture, P, Scope, World, action_bits, bit_strings, claim, g

ITEM = PAPER.item("Theorem 25", rests_on=["Theorem 21"])


@claim(
    source=ITEM,
    scope=Scope(history=1),
    unchecked="Everything about the class of all enumerable semimeasures, other than that it is a mixture.",
    fails_if={"the constant is 1": {"weighted": False}},
)
def as_printed(w: World, weighted: bool = True) -> Formulas:
    """ξ̌(g(h)) ≥ w(ρ)·ρ(h). The rest of the mixture, of any size, is one more semimeasure."""
    d = w.choice("d", WIDTHS)
    rho, rest = (w.environment(name, semimeasure=True, actions=bit_strings(d)) for name in ("rho", "rest"))
    prior, h = w.distribution("w", (0, 1)), w.history("h", actions=bit_strings(d))
    xi = Mixture({rho: prior[0], rest: prior[1]})
    yield P(action_bits(xi), g(h, bit_strings(d))) >= (prior[0] if weighted else 1) * P(rho, h)

"""Theorem 24 says that the mixture over environments with binary actions dominates every environment, through g.

It is right when its > is read as ≥, with the prior weight of ρ̌ as the constant. With >, it fails wherever
the two sides are equal, as they are on an impossible history.
"""

from theorems.binarisation import PAPER, corollary_22
from verifier import BITS, Formulas, Mixture, P, Scope, World, action_bits, bit_strings, claim, g

ITEM = PAPER.item("Theorem 24", rests_on=["Corollary 22"])


@claim(
    source=ITEM,
    scope=Scope(history=2),
    unchecked="That ρ̌ is enumerable if ρ is, which puts it in the universal class.",
    fails_if={"the inequality is strict": {"strict": True}},
)
def as_printed(w: World, strict: bool = False) -> Formulas:
    """ξ(g(h)) ≥ w(ρ̌)·ρ(h). The rest of the mixture, of any size, is one more semimeasure."""
    w.cite(corollary_22.as_printed)
    d = w.choice("d", (1, 2, 3))
    rho, prior = w.environment("rho", semimeasure=True, actions=bit_strings(d)), w.distribution("w", (0, 1))
    rest = w.environment("rest", semimeasure=True, actions=BITS)
    h = w.history("h", actions=bit_strings(d), checked_to=None if d <= 2 else 1)
    mixed, own = P(Mixture({action_bits(rho): prior[0], rest: prior[1]}), g(h, bit_strings(d))), prior[0] * P(rho, h)
    yield mixed > own if strict else mixed >= own

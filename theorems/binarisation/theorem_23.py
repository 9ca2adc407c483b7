"""Theorem 23, also from Majeed and Hutter, says that a policy within γ^((d−1)/d)·ε of optimal in μ̌ is within ε in μ.

It is right with the discount that the paper leaves unstated: λ for each bit, where λᵈ = γ and λ > 0. Every value, and
so every loss, is then λᵈ⁻¹ times the original.
"""

from theorems.binarisation import PAPER
from verifier import BITS, Formulas, Scope, V, Vstar, World, action_bits, bit_strings, claim, whole_actions

ITEM = PAPER.item("Theorem 23", rests_on=["Definition 20"])


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"each bit is discounted by γ itself": {"root": False}})
def as_printed(w: World, root: bool = True) -> Formulas:
    """The value of every policy over bits, and the optimal value, is λᵈ⁻¹ times the original."""
    d, lam = w.choice("d", (1, 2, 3)), w.real("lambda", above=0, at_most=1)
    m = w.horizon("m", checked_to=None if d <= 2 else 1)
    mu, pi = w.environment("mu", semimeasure=True, actions=bit_strings(d)), w.policy("pi", actions=BITS)
    gamma, scale = lam**d if root else lam, lam ** (d - 1)
    yield V(action_bits(mu), pi, lam, d * m) == scale * V(mu, whole_actions(pi, bit_strings(d)), gamma, m)
    yield Vstar(action_bits(mu), lam, d * m) == scale * Vstar(mu, gamma, m)

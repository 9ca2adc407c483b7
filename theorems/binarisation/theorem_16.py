"""Theorem 16 says that spelling rewards out in bits keeps every value, for a policy that reads the history through ψ.

It rests on Definition 15, which has a slip. With that repaired it is true: for the exact weights γ′, with the horizon
counted in blocks, and for rewards that have exact codes. The policy may do as it likes inside a block.
"""

from collections.abc import Sequence

from theorems.binarisation import PAPER, WIDTHS, dags, definition_15
from verifier import Formulas, P, Scope, V, World, bit_weights, claim, exact_rewards, multi_bit, psi, spelt, through_psi

ITEM = PAPER.item("Theorem 16", rests_on=["Definition 15", "Section 6.1", "Lemma 18"])


@claim(
    source=ITEM,
    scope=Scope(horizon=3, history=1),
    repairs=[definition_15.as_printed],
    dags=dags.theorem_16,
    fails_if={
        "the discount is left unchanged": {"halving": False},
        "the policy reads more than ψ at a block's start": {"reads_psi": False, "widths": (2,)},
    },
)
def repaired(w: World, halving: bool = True, reads_psi: bool = True, widths: Sequence[int] = WIDTHS) -> Formulas:
    """With Definition 15 repaired and the weights γ′, the bits are worth what the rewards are, after any possible
    history of whole blocks. The horizon counts blocks, the rewards have exact codes, and the policy reads ψ(h) at a
    block's start.
    """
    d = w.choice("d", widths)
    mu, pi, idle = w.environment("mu", semimeasure=True, rewards=exact_rewards(d)), w.policy("pi"), w.policy("idle")
    gamma, m = w.discount("gamma"), w.horizon("m", checked_to=None if d <= 2 else 1)
    h = spelt(w.history("h", before=m, rewards=exact_rewards(d)), d, w.fresh("a'", "actions"))
    hat, pi_hat = multi_bit(mu, d), through_psi(pi, idle, d) if reads_psi else pi
    w.assume(P(hat, h) > 0, "the history is possible")
    yield V(hat, pi_hat, bit_weights(gamma, d) if halving else gamma, d * m, h) == V(mu, pi, gamma, m, psi(h, d))

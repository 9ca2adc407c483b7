"""Theorem 7 says that one reward bit keeps every value, if neither the environment nor the policy reads past rewards.

The appendix's algebra is right, but it runs on the weights of Definition 6, which are no environment. With Definition 1
in their place the theorem is true, for semimeasures and for every discount.
"""

from theorems.binarisation import PAPER, dags, definition_06, lemma_17
from verifier import Formulas, Scope, V, World, claim, single_bit

ITEM = PAPER.item("Theorem 7", rests_on=["Definition 6", "Lemma 17"])


@claim(source=ITEM, scope=Scope(history=1), fails_if={"the environment reads rewards": {"blind": False}})
def formal_identity(w: World, blind: bool = True) -> Formulas:
    """Bellman's recursion on the signed weights of Definition 6 gives the original value."""
    mu, pi = w.environment("mu", reads_rewards=not blind), w.policy("pi", reads_rewards=False)
    gamma, m, code = w.real("gamma", 0, 1), w.horizon("m"), w.reward_map("code")
    h, bar = w.history("h", before=m), definition_06.definition_6(mu, pi, gamma, m, w.observations, w.rewards)
    yield V(bar, pi, gamma, m, code(h)) == V(mu, pi, gamma, m, h)


@claim(
    source=ITEM,
    scope=Scope(horizon=5, history=2),
    repairs=[definition_06.as_printed],
    dags=dags.theorem_7,
    fails_if={"the policy reads rewards": {"blind_policy": False}, "the environment reads rewards": {"blind": False}},
)
def repaired(w: World, blind: bool = True, blind_policy: bool = True) -> Formulas:
    """With the bar of Definition 1, a policy that ignores rewards has the same value in μ̄ as in μ, for μ in M*. That is
    so at every history, and under every map from rewards to bits.
    """
    w.cite(lemma_17.as_printed)
    mu = w.environment("mu", semimeasure=True, reads_rewards=not blind)
    pi = w.policy("pi", reads_rewards=not blind_policy)
    gamma, m, code = w.discount("gamma"), w.horizon("m"), w.reward_map("code")
    h = w.history("h", before=m)
    yield V(single_bit(mu), pi, gamma, m, code(h)) == V(mu, pi, gamma, m, h)

"""Lemma 17 says that in M*, the value of a policy that ignores rewards does not depend on the rewards of the history.

It is right as printed.
"""

from theorems.binarisation import PAPER, any_life
from verifier import Formulas, Scope, V, World, claim

ITEM = PAPER.item("Lemma 17", rests_on=["Definition 5"])


@claim(source=ITEM, scope=Scope(history=1), fails_if={"the policy reads rewards": {"blind": False}})
def as_printed(w: World, blind: bool = True) -> Formulas:
    """Putting any rewards in place of a history's own, its bits for one, leaves the value as it is."""
    mu, pi = w.environment("mu", semimeasure=True, reads_rewards=False), w.policy("pi", reads_rewards=not blind)
    (gamma, m), other = any_life(w), w.fresh("r'", "rewards")
    h = w.history("h", before=m)
    k = h.map(lambda step: [(step.action, step.observation, other())], "rerewarded")
    yield V(mu, pi, gamma, m, k) == V(mu, pi, gamma, m, h)

"""Definition 5 calls M* the class of environments whose predictions ignore past rewards.

The definition is sound, and Definition 1 stays inside the class. A Bayes mixture of its members need not, because a
reward can tell the members apart.
"""

from theorems.binarisation import PAPER
from verifier import Environment, Formula, Formulas, Mixture, P, Scope, World, chance, claim, single_bit

ITEM = PAPER.item("Definition 5")


def ignores_rewards(w: World, mu: Environment) -> Formula:
    """Two histories that differ only in their rewards predict alike, wherever both are possible.

    It is stated on joint probabilities, so that it does not depend on how 0/0 is read.
    """
    h, other = w.history("h"), w.fresh("r'", "rewards")
    k = h.map(lambda step: [(step.action, step.observation, other())], "rerewarded")
    step = w.action("a"), w.observation("o"), w.reward("r")
    return P(mu, h.then(*step)) * P(mu, k) == P(mu, k.then(*step)) * P(mu, h)


@claim(source=ITEM, scope=Scope(history=2), fails_if={"a mixture of two members replaces the bar": {"mix": True}})
def closed(w: World, mix: bool = False) -> Formulas:
    """The bar of a member of M* is in M*."""
    mu = w.environment("mu", semimeasure=True, reads_rewards=False)
    if mix:
        yield ignores_rewards(w, Mixture({mu: "1/2", w.environment("nu", reads_rewards=False): "1/2"}))
        return
    h, a, o, other = w.history("h"), w.action("a"), w.observation("o"), w.fresh("r'", "rewards")
    k = h.map(lambda step: [(step.action, step.observation, other())], "rerewarded")
    for bit in 0, 1:
        yield chance(single_bit(mu), h, a, o, bit) == chance(single_bit(mu), k, a, o, bit)

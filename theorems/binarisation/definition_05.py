"""Definition 5 calls M* the class of environments whose predictions ignore past rewards.

The definition is sound, and Definition 1 stays inside the class. A Bayes mixture of its members need not, because a
reward can tell the members apart.
"""

from theorems.binarisation import HALF, PAPER
from verifier import Formulas, History, Mixture, P, Scope, World, chance, claim, single_bit

ITEM = PAPER.item("Definition 5")


def unrewarded(h: History) -> History:
    """`h` with every reward 0. In M*, each history predicts as this one does."""
    return h.map(lambda step: [(step.action, step.observation, 0)], "unrewarded")


@claim(source=ITEM, scope=Scope(history=1), fails_if={"a mixture of two members replaces the bar": {"mix": True}})
def closed(w: World, mix: bool = False) -> Formulas:
    """The bar of a member of M* is in M*."""
    mu = w.environment("mu", semimeasure=True, reads_rewards=False)
    h, a, o, made = w.history("h"), w.action("a"), w.observation("o"), single_bit(mu)
    if mix:
        made = Mixture({mu: HALF, w.environment("nu", reads_rewards=False): HALF})
        w.assume((P(made, h) > 0) & (P(made, unrewarded(h)) > 0), "no conditional is 0/0")
    for bit in 0, 1:
        yield chance(made, h, a, o, bit) == chance(made, unrewarded(h), a, o, bit)

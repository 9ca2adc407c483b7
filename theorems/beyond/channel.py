"""The channel form pays a bit whose mean is the reward, and lets the environment go on from the reward it really drew.

Unlike Definition 1 it needs nothing of the environment, so it is the binarisation to use for POMDPs. What it cannot
keep is information: the bit tells the agent less than the reward did, though more than nothing.
"""

from fractions import Fraction

from theorems.beyond import QUESTIONS
from verifier import Formulas, Mixture, Scope, V, Vstar, World, channel, claim, hidden_reward, iid, single_bit

ITEM = QUESTIONS.item("The channel form")


@claim(source=ITEM, fails_if={"the policy reads rewards": {"blind": False}, "with Definition 1": {"bar": True}})
def keeps_value(w: World, blind: bool = True, bar: bool = False) -> Formulas:
    """It keeps the start value of every policy that ignores rewards, in every environment."""
    mu, pi = w.environment("mu", semimeasure=True), w.policy("pi", reads_rewards=not blind)
    gamma, m = w.discount("gamma"), w.horizon("m")
    yield V(single_bit(mu) if bar else channel(mu), pi, gamma, m) == V(mu, pi, gamma, m)


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"the bit is said to be as good as the reward": {"equal": True}})
def information_order(w: World, equal: bool = False) -> Formulas:
    """V* seeing nothing ≤ V* seeing the bit ≤ V* seeing the reward. For two arms in unknown order, both are strict."""
    mu, gamma, m = w.environment("mu", semimeasure=True), w.discount("gamma"), w.horizon("m")
    nothing, bit, reward = (Vstar(nu, gamma, m) for nu in (hidden_reward(mu), channel(mu), mu))
    yield nothing <= bit
    yield bit == reward if equal else bit <= reward
    good, poor = {Fraction(2, 3): 1}, {Fraction(1, 3): 1}
    arms = Mixture({iid({0: good, 1: poor}, name="left"): "1/2", iid({0: poor, 1: good}, name="right"): "1/2"})
    nothing, bit, reward = (Vstar(nu, "1/2", 2) for nu in (hidden_reward(arms), channel(arms), arms))
    yield (nothing < bit) & (bit < reward)

"""Theorem 4's obstacle is that a bit forgets which reward came. If the observation says so, nothing is lost."""

from theorems.beyond import QUESTIONS
from verifier import Formulas, V, World, channel, claim, observed_reward, reading_observed_reward

ITEM = QUESTIONS.item("The reward as an observation")


@claim(source=ITEM, fails_if={"the reward is not copied": {"copied": False}})
def keeps_value(w: World, copied: bool = True) -> Formulas:
    """With the reward copied into the observation, one reward bit is exact for every environment and every policy."""
    mu, pi, gamma, m = w.environment("mu", semimeasure=True), w.policy("pi"), w.discount("gamma"), w.horizon("m")
    nu, reader = (observed_reward(mu), reading_observed_reward(pi)) if copied else (mu, pi)
    yield V(channel(nu), reader, gamma, m) == V(mu, pi, gamma, m)

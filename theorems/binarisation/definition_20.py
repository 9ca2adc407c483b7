"""Definition 20, which the paper takes from Majeed and Hutter, is the environment μ̌ that takes an action one bit at a
time, and answers with a blank until the last.

It is an environment if the blank is one of the observations, and if the index i may reach d. If the blank is read as a
new symbol, the second case of the definition also fires on the last bit, and the mass there is 2.
"""

from collections.abc import Sequence
from typing import Any

from theorems.binarisation import PAPER
from verifier import (
    Environment,
    Formulas,
    History,
    Scope,
    World,
    action_bits,
    bit_strings,
    chance,
    claim,
    for_all,
    from_history,
    g,
    is_environment,
)

ITEM = PAPER.item("Definition 20", rests_on=["Definition 19"])


def printed(mu: Environment, d: int, blank: Any, observations: Any, rewards: Any) -> Environment:
    """The paper's three cases. A history that ends in a percept of μ at the end of a block is an image of g."""

    def predict(tau: Any, bit: int) -> Any:
        bits, at_end = (*(step.action for step in tau), bit), len(tau) % d == d - 1
        h = [(bits[t - d + 1 : t + 1], *tau[t][1:]) for t in range(d - 1, len(tau), d)]
        if at_end:
            yield from ((o, r, chance(mu, h, bits[-d:], o, r)) for o in observations for r in rewards)
        if not at_end or blank not in observations:
            yield blank, 0, 1

    return from_history((0, 1), predict, name="mu_20", signed=True)


def waiting(tau: History, bits: Sequence[int]) -> History:
    """`tau`, and then `bits`, each answered by the blank and no reward."""
    for bit in bits:
        tau = tau.then(bit, 0, 0)
    return tau


@claim(source=ITEM, scope=Scope(horizon=2, history=1), fails_if={"the blank is a new symbol": {"fresh": True}})
def well_formed(w: World, fresh: bool = False) -> Formulas:
    """With the observation 0 as the blank, μ̌ is an environment, and it answers as the definition's cases say."""
    d = w.choice("d", (1, 2, 3))
    actions, m = bit_strings(d), w.horizon("m", checked_to=2 if d < 3 else 1)
    mu, h = w.environment("mu", semimeasure=True, actions=actions), w.history("h", actions=actions)
    check = printed(mu, d, "blank", w.observations, w.rewards) if fresh else action_bits(mu)
    tau, o, r = g(h, actions), w.observation("o"), w.reward("r")
    yield is_environment(check, d * m)
    for i in range(d - 1):
        yield for_all(actions, lambda a, i=i: chance(check, waiting(tau, a[:i]), a[i], 0, 0) == 1)
    yield for_all(actions, lambda a: chance(check, waiting(tau, a[:-1]), a[-1], o, r) == chance(mu, h, a, o, r))


@claim(source=ITEM, expect="refuted", fault="reading", holds="If the blank is one of the observations.")
def fresh_blank(w: World) -> Formulas:
    """The kernel μ₂₀ of Definition 20 is an environment when the blank is not in the set of observations.

    Take d = 2. On an action's second bit, the first case gives μ's percept the weight 1. The blank there is no image of
    g, so the second case gives it the weight 1 as well.
    """
    mu = w.environment("mu", actions=bit_strings(2))
    yield is_environment(printed(mu, 2, "blank", w.observations, w.rewards), 2)

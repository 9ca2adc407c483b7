"""Definition 6 binarises a member of M* so as to keep one policy's value. The weight of (o, 1) is the expected reward
and future value that go with o, less the future value after o; the weight of (o, 0) is 1 minus that.

This is a slip: with two observations the weights sum to 2, and they can be negative. Definition 1 does the same job and
is an environment, so Theorem 7 survives.
"""

from collections.abc import Sequence
from typing import Any

from theorems.binarisation import HALF, PAPER
from verifier import (
    Action,
    Environment,
    Formulas,
    HistoryLike,
    NumberLike,
    Observation,
    Policy,
    Term,
    V,
    Vstar,
    World,
    chance,
    claim,
    construction,
    from_history,
    iid,
    is_environment,
)

ITEM = PAPER.item("Definition 6", rests_on=["Definition 5"])


@construction
def definition_6(
    mu: Environment, pi: Policy | None, gamma: NumberLike, m: int, observations: Sequence[Observation], rewards: Any
) -> Environment:
    """The paper's weights, as a signed kernel, for `pi` or with None for an optimal policy.

    In M* the value after o is the same whichever reward came with it.
    """

    def value(h: HistoryLike) -> Term:
        return V(mu, pi, gamma, m, h) if pi else Vstar(mu, gamma, m, h)

    def predict(h: HistoryLike, a: Action) -> Any:
        for o in observations:
            later = {r: gamma * value((*h, (a, o, r))) for r in rewards}
            one = sum(chance(mu, h, a, o, r) * (r + later[r]) for r in rewards) - later[0]
            yield from [(o, 1, one), (o, 0, 1 - one)]

    return from_history(mu.actions, predict, name="mu_6", signed=True)


@claim(source=ITEM, expect="refuted", fault="slip", fails_if={"μ always shows 0 and pays 1": {"example": True}})
def as_printed(w: World, example: bool = False) -> Formulas:
    """The weights ν of Definition 6 are an environment's at the first step, with γ = 1/2.

    Take two observations and m = 2, and let μ always show 0 and pay 1, so that the last step is worth 1. The
    observation 0 gets the weights 1 and 0. The observation 1 never comes, so it gets 0 − γ and 1 + γ.
    """
    mu = iid({0: {1: 1}}) if example else w.environment("mu", reads_rewards=False)
    m = 2 if example else w.horizon("m")
    yield is_environment(definition_6(mu, Policy.always(0), HALF, m, w.observations, w.rewards), 1)

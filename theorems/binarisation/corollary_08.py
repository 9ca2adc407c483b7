"""Corollary 8 says that, in M*, an optimal policy of the binarised environment is optimal in the original.

Definition 6 is built for one policy, and the corollary does not say which. Built for an arbitrary one, it can reverse
the choice of action; built for an optimal one, it does not, as far as checked. With Definition 1 the question does not
arise.
"""

from fractions import Fraction

from theorems.binarisation import PAPER, any_life, definition_06
from verifier import Formulas, Policy, Qstar, Scope, World, automaton, claim, optimal, single_bit

ITEM = PAPER.item("Corollary 8", rests_on=["Theorem 7"])

# In state 0, action 0 pays 1/4 and stays, and action 1 pays 0 and moves on. In state 1, action a pays a.
detour = automaton(
    actions=[0, 1],
    start=0,
    predict=lambda state, a: {(1, a): 1} if state else {(1, 0): 1} if a else {(0, Fraction(1, 4)): 1},
    after=lambda _state, _a, observation, _r: observation,
)


@claim(
    source=ITEM,
    expect="refuted",
    fault="reading",
    holds="If Definition 6 is built for an optimal policy, as the authors probably meant.",
    fails_if={"μ is a detour of two states": {"example": True}},
)
def fixed_policy(w: World, example: bool = False) -> Formulas:
    """With Definition 6 built for the policy "action 0", at γ = 1 and m = 2, its optimal actions are optimal in μ.

    Let the state be observed. In state 0, action 0 pays 1/4 and stays, and action 1 pays 0 and moves to state 1, where
    action a pays a. The last step is worth at best 1/4 after the observation 0, and 1 after the observation 1. The
    weights ν of Definition 6 give each observation the mass 1, so both count in full. Under the policy “action 0”, the
    last step is worth 1/4 and 0 instead. So the weights of (0, 1) and (1, 1) at the first step are 1/4 and 0 under
    action 0, and −1/4 and 0 under action 1. Then ν values the two actions at 3/2 and 1, while μ values them at 1/2 and
    1.
    """
    rewards = (0, Fraction(1, 4), 1)
    mu = (
        detour
        if example
        else w.environment("mu", reads_rewards=False, actions=(0, 1), observations=(0, 1), rewards=rewards)
    )
    bar = definition_06.definition_6(mu, Policy.always(0), 1, 2, (0, 1), rewards)
    for a in mu.actions:
        yield optimal(bar, 1, 2).includes(a).implies(optimal(mu, 1, 2).includes(a))


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"it is built for action 0": {"pi": Policy.always(0)}})
def optimal_policy(w: World, pi: Policy | None = None) -> Formulas:
    """With Definition 6 built for an optimal policy, Q* is the same at the start."""
    mu, gamma, m, a = w.environment("mu", reads_rewards=False), w.real("gamma", 0, 1), w.horizon("m"), w.action("a")
    bar = definition_06.definition_6(mu, pi, gamma, m, w.observations, w.rewards)
    yield Qstar(bar, gamma, m, (), a) == Qstar(mu, gamma, m, (), a)


@claim(
    source=ITEM,
    scope=Scope(history=1),
    repairs=[fixed_policy],
    fails_if={"the environment reads rewards": {"blind": False}},
)
def repaired(w: World, blind: bool = True) -> Formulas:
    """With Definition 1 and μ in M*, Q* is the same after every history, and so are the sets of optimal actions."""
    mu = w.environment("mu", semimeasure=True, reads_rewards=not blind)
    (gamma, m), code, a = any_life(w), w.reward_map("code"), w.action("a")
    h = w.history("h", before=m)
    yield Qstar(single_bit(mu), gamma, m, code(h), a) == Qstar(mu, gamma, m, h, a)
    yield optimal(single_bit(mu), gamma, m, code(h)) == optimal(mu, gamma, m, h)

"""Section 7 asks whether an agent that is near optimal on binarised rewards is near optimal on the real ones.

With one bit it need not be: a reward may carry the news on which the next decision depends. With all the bits it is,
and then nothing need be assumed of the policy.
"""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import combinations
from typing import Any

import verifier
from theorems.beyond import QUESTIONS
from theorems.binarisation import HALF, REWARDS
from verifier import (
    Environment,
    Formula,
    Formulas,
    Outcome,
    Scope,
    Vstar,
    World,
    all_of,
    automaton,
    bit_weights,
    claim,
    exact_rewards,
    exists_map,
    rule,
)

ITEM = QUESTIONS.item("Near-optimal agents")


def riddle(clues: tuple[Hashable, Hashable]) -> Environment:
    """The first reward is one of two clues, and names the safe action. That pays 1 for ever, and the other 0."""

    def predict(state: Any, a: int) -> Any:
        stage, fact = state
        return {(0, r): HALF for r in clues} if stage == 0 else {(0, int(a == fact) if stage == 1 else fact): 1}

    def after(state: Any, a: int, _: int, reward: object) -> Any:
        stage, fact = state
        return (1, int(reward == clues[1])) if stage == 0 else (2, int(a == fact)) if stage == 1 else state

    return automaton([0, 1], (0, 0), predict, after, name="riddle")


@rule
def showing(b: Outcome, code: Any) -> Iterator[Outcome]:
    yield b.but(shown=code(b.reward))


@claim(source=ITEM, expect="refuted")
def single_bit(w: World) -> Formulas:
    """Under some map, the best policy that reads only bits loses at most 1/4 in each riddle, at γ = 1/2 and m = 4.

    In a riddle the first reward is one of two clues, and names the safe action, which then pays 1 for ever. The other
    action pays 0 for ever. There is a riddle for each pair of rewards, and every map merges some pair.
    """
    riddles = [riddle(clues) for clues in combinations(REWARDS, 2)]

    def loses_little(code: Hashable) -> Formula:
        return all_of(Vstar(mu, HALF, 4) - Vstar(showing(mu, code), HALF, 4) <= Fraction(1, 4) for mu in riddles)

    yield exists_map("code", REWARDS, loses_little)


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"the discount is left unchanged": {"halving": False}})
def multi_bit(w: World, halving: bool = True) -> Formulas:
    """The optimal value of the bits is the optimal value of the rewards."""
    d, gamma, m = w.choice("d", (1, 2, 3)), w.discount("gamma"), w.horizon("m")
    mu = w.environment("mu", semimeasure=True, rewards=exact_rewards(d))
    yield Vstar(verifier.multi_bit(mu, d), bit_weights(gamma, d) if halving else gamma, d * m) == Vstar(mu, gamma, m)

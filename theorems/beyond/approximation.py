"""Section 4.1 asks whether one reward bit can at least give every value to within ε.

It cannot. Two rewards that the map merges may lead to the best and the worst future, and one binary environment must
answer for both. That error, half the range of values, is also the most that need ever be made.
"""

from itertools import combinations

from theorems.beyond import QUESTIONS
from theorems.binarisation import HALF, REWARDS, coin, paying
from verifier import Environment, Formulas, NumberLike, Policy, V, World, any_of, automaton, claim, maximum

ITEM = QUESTIONS.item("The least error of one bit")


def fateful(good: object, bad: object) -> Environment:
    """It first pays `good` or `bad`, evenly; then 1 for ever after `good`, and 0 for ever after `bad`."""
    return automaton(
        actions=[0],
        start="start",
        predict=lambda state, _: {(0, good): HALF, (0, bad): HALF} if state == "start" else {(0, state): 1},
        after=lambda state, _a, _o, reward: int(reward == good) if state == "start" else state,
    )


@claim(source=ITEM, fails_if={"the error is said to be larger": {"share": "3/5"}})
def minimax_error(w: World, share: NumberLike = HALF) -> Formulas:
    """For each map, some μ makes any estimate v wrong by 1/(2(1−γ)); and coin is never further from any value u."""
    gamma, code, v, u = w.real("gamma", 0, below=1), w.reward_map("code"), w.real("v"), w.real("u", 0, 1)
    pi, error = Policy.always(0), share / (1 - gamma)
    merged = [pair for pair in combinations(REWARDS, 2) if code(pair[0]) == code(pair[1])]
    fates = {pair: fateful(*pair) for pair in merged}
    yield any_of(maximum(abs(v - V(fates[pair], pi, gamma, None, paying(r))) for r in pair) >= error for pair in merged)
    yield abs(V(coin, pi, gamma, None) - u / (1 - gamma)) <= error

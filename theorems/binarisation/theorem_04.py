"""Theorem 4 says that, whichever map sends rewards to bits, no binary environment has every environment's values.

In its example the first reward decides how well the environment pays from then on. Three histories then have three
different values, and a map to bits must merge two of them. The theorem is right as printed.
"""

from fractions import Fraction
from itertools import combinations

from theorems.binarisation import HALF, PAPER, REWARDS, dags, paying
from verifier import Dag, Formulas, Policy, V, World, all_of, any_of, automaton, claim

ITEM = PAPER.item("Theorem 4")

PAYS_ONE = {0: Fraction(1), HALF: Fraction(2, 3), 1: Fraction(1, 3)}
mu = automaton(
    actions=[0],
    start=None,
    predict=lambda first, _: (
        {(0, r): Fraction(1, 3) for r in REWARDS}
        if first is None
        else {(0, 1): PAYS_ONE[first], (0, 0): 1 - PAYS_ONE[first]}
    ),
    after=lambda first, _a, _o, reward: reward if first is None else first,
)


def three_values() -> list[Dag]:
    """The value of each history of up to one step, with no horizon. No map to bits keeps the three leaves apart."""
    return [Dag("μ", mu, dags.ONLY, 1, lambda h: V(mu, dags.ONLY, dags.gamma, None, h))]


@claim(source=ITEM, dags=three_values, fails_if={"there are only two rewards": {"rewards": (0, 1)}})
def as_printed(w: World, rewards: tuple[Fraction | int, ...] = REWARDS) -> Formulas:
    """The three values are as the paper has them, and for each γ below 1 every map merges two that differ."""
    gamma, code = w.real("gamma", 0, below=1), w.reward_map("code")
    values = {r: V(mu, Policy.always(0), gamma, None, paying(r)) for r in rewards}
    pairs = list(combinations(rewards, 2))
    yield all_of(values[r] == PAYS_ONE[r] / (1 - gamma) for r in rewards)
    yield all_of(values[r] != values[s] for r, s in pairs)
    yield any_of(values[r] != values[s] for r, s in pairs if code(r) == code(s))

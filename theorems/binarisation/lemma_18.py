"""Lemma 18 writes the value of the bits as a recursion over whole blocks: the policy's d actions, the source's percept,
γ(t) times the reward, and the value after the block.

The printed sums mix time counted from 0 and from 1, which may be the typesetting. From 0, and with Definition 15
repaired, it holds for every policy.
"""

from itertools import product
from math import prod
from typing import Any

from theorems.binarisation import PAPER, definition_15
from verifier import (
    Discount,
    Formulas,
    History,
    P,
    Policy,
    Scope,
    Term,
    World,
    all_of,
    bit_weights,
    chance,
    claim,
    digits,
    exact_rewards,
    multi_bit,
    psi,
    spelt,
    weighted_V,
)

ITEM = PAPER.item("Lemma 18", rests_on=["Definition 15", "Section 6.1"])


@claim(
    source=ITEM,
    scope=Scope(horizon=2, history=1),
    repairs=[definition_15.as_printed],
    fails_if={"time is counted from 1": {"shift": 1}},
)
def repaired(w: World, shift: int = 0) -> Formulas:
    """The value at the start of block t is the mean of γ(t)·r plus the value after the block.

    Both sides are multiplied by the history's probability, so that nothing rests on a value after an impossible block.
    """
    d, m = w.choice("d", (1, 2)), w.horizon("m")
    rewards, acts, gamma = exact_rewards(d), w.kernel("pi", w.actions), w.function("gamma", 0)
    mu, pi = w.environment("mu", semimeasure=True, rewards=rewards), Policy(acts)
    h = spelt(w.history("h", before=m, rewards=rewards), d, w.fresh("a'", "actions"))
    hat, weights, t = multi_bit(mu, d), bit_weights(Discount.sequence(gamma), d), len(h) // d
    blocks = list(product(product(w.actions, repeat=d), w.observations, rewards))

    def after(actions: tuple[int, ...], o: int, r: Any) -> History:
        return History([*h, *zip(actions, [o] * d, digits(r, d), strict=True)])

    def share(actions: tuple[int, ...], o: int, r: Any) -> Term:
        k = after(actions, o, r)
        chosen = prod(acts(k[: len(h) + j])[a] for j, a in enumerate(actions))
        return chosen * (P(hat, k) * gamma(t + shift) * r + weighted_V(hat, pi, weights, d * m, k))

    yield weighted_V(hat, pi, weights, d * m, h) == sum(share(*block) for block in blocks)
    yield all_of(P(hat, after(a, o, r)) == P(hat, h) * chance(mu, psi(h, d), a[0], o, r) for a, o, r in blocks)

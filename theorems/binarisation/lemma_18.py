"""Lemma 18 writes the value of the bits as a recursion over whole blocks: the policy's d actions, the source's percept,
γ(t) times the reward, and the value after the block.

The printed sums mix time counted from 0 and from 1, which may be the typesetting. From 0, and with Definition 15
repaired, it holds for every policy.
"""

from collections.abc import Sequence
from fractions import Fraction

from theorems.binarisation import PAPER, definition_15
from verifier import (
    Discount,
    Formulas,
    History,
    P,
    Scope,
    Term,
    World,
    bit_weights,
    chance,
    claim,
    digits,
    exact_rewards,
    for_all,
    multi_bit,
    spelt,
    sum_over,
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
    """The value at the start of block t, counted from 0, is the mean of γ(t)·r plus the value after the block.

    Both sides are multiplied by the history's probability, so that nothing rests on a value after an impossible block.
    """
    d = w.choice("d", (1, 2, 3))
    rewards, gamma = exact_rewards(d), w.function("gamma", 0)
    mu, pi = w.environment("mu", semimeasure=True, rewards=rewards), w.policy("pi")
    h = w.history("h", rewards=rewards)
    m = len(h) + 1 + w.horizon("n", at_least=0, checked_to=int(d < 3))
    hat, weights, t = multi_bit(mu, d), bit_weights(Discount.sequence(gamma), d), len(h)
    start = spelt(h, d, w.fresh("a'", "actions"))

    def rest(k: History, o: object, r: Fraction, bits: Sequence[int]) -> Term:
        """The mean over the actions that go with `bits`, which are what is left of the block."""
        if not bits:
            return P(hat, k) * gamma(t + shift) * r + weighted_V(hat, pi, weights, d * m, k)
        return sum_over(w.actions, lambda a: chance(pi, k, a) * rest(k.then(a, o, bits[0]), o, r, bits[1:]))

    def block(a: object, o: object, r: Fraction) -> Term:
        first, *others = digits(r, d)
        return chance(pi, start, a) * rest(start.then(a, o, first), o, r, others)

    yield weighted_V(hat, pi, weights, d * m, start) == sum_over(w.actions, w.observations, rewards, block)
    a, o, later = w.action("a"), w.observation("o"), [w.action(f"a_{j}") for j in range(1, d)]
    ends = dict.fromkeys(rewards, start)
    for r in rewards:
        for action, bit in zip((a, *later), digits(r, d), strict=True):
            ends[r] = ends[r].then(action, o, bit)
    yield for_all(rewards, lambda r: P(hat, ends[r]) == P(hat, start) * chance(mu, h, a, o, r))

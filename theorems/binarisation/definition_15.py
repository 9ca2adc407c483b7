"""Definition 15 spells a reward out over d steps, and gives the probability of a history that ends inside a block.

As printed, it multiplies the marginal probabilities of the bits so far, as if they were independent. This is a slip: a
prefix can then weigh less than its own completion. The joint probability of the prefix, under the block's first action,
is what is meant.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Any

from theorems.binarisation import HALF, PAPER
from verifier import (
    Environment,
    Formulas,
    P,
    Scope,
    Term,
    World,
    chance,
    claim,
    defined,
    digits,
    exact_rewards,
    iid,
    is_environment,
    multi_bit,
    term,
)

ITEM = PAPER.item("Definition 15")


def printed(mu: Environment, d: int, bits: Sequence[int]) -> Term:
    """The paper's weight for the first bits of the first block, with one action and one observation."""

    def mass(wanted: Any) -> Term:
        return term(sum(chance(mu, (), 0, 0, r) for r in exact_rewards(d) if wanted(digits(r, d))))

    if len(bits) == d:
        return defined("weight", bits, mass(lambda code: code == tuple(bits)))
    return defined("weight", bits, term(prod(mass(lambda code, j=j: code[j] == bits[j]) for j in range(len(bits)))))


EXAMPLE = iid({0: {Fraction(3, 4): HALF, 1: HALF}})


@claim(source=ITEM, expect="refuted", fault="slip", fails_if={"the codes are 011 and 100, evenly": {"mu": EXAMPLE}})
def as_printed(w: World, mu: Environment | None = None) -> Formulas:
    """Of three bits, the prefix 01 weighs at least as much as 010 and 011 together.

    Let the rewards 3/4 and 1, whose codes are 011 and 100, be equally likely. The first bit is 0 with probability 1/2,
    and the second is 1 with probability 1/2, so the printed weight of 01 is 1/4. A whole block weighs its true
    probability, which is 1/2 for 011 and 0 for 010.
    """
    mu = mu or w.environment("mu", actions=[0], observations=[0], rewards=exact_rewards(3))
    yield printed(mu, 3, (0, 1)) >= printed(mu, 3, (0, 1, 0)) + printed(mu, 3, (0, 1, 1))


@claim(
    source=ITEM,
    scope=Scope(horizon=2, history=1),
    repairs=[as_printed],
    fails_if={"the prefix is weighed under the block's last action": {"action": -1}},
)
def repaired(w: World, action: int = 0) -> Formulas:
    """If a prefix weighs the total probability of the codes that start with it, under the block's first action, then μ̂
    is an environment.

    The prefix has the j ≤ d bits b₀, b₁, ….
    """
    d = w.choice("d", (1, 2, 3))
    mu, m = w.environment("mu", semimeasure=True, rewards=exact_rewards(d)), w.horizon("m", checked_to=1 + (d < 3))
    yield is_environment(multi_bit(mu, d), d * m)
    o, length = w.observation("o"), w.choice("j", range(1, d + 1))
    prefix = [(w.action(f"a_{j}"), o, w.choice(f"b_{j}", (1, 0))) for j in range(length)]
    bits, first = tuple(step[2] for step in prefix), prefix[action][0]
    completions = [r for r in exact_rewards(d) if digits(r, d)[:length] == bits]
    yield P(multi_bit(mu, d), prefix) == sum(chance(mu, (), first, o, r) for r in completions)

"""Section 6.1 weighs bit j of block n by γ′(dn + j) = γ(n)·2⁻ʲ, so that the bits of a reward add up to it.

That is exact with time counted from 0 and the code b₀.b₁b₂…. The section's own example writes rewards as 0.b₁b₂…, and
on that reading every reward counts double. Its simpler proposal, that each weight be at least twice the next, does
order sure rewards, as checked for 4 bits. As a caution, and no fault of the paper, it need not order lotteries over
them; the full report has an example.
"""

from fractions import Fraction
from itertools import pairwise, product

from theorems.binarisation import HALF, PAPER, WIDTHS
from verifier import (
    Discount,
    Environment,
    Formulas,
    Policy,
    Q,
    V,
    World,
    all_of,
    bit_weights,
    claim,
    defined,
    digits,
    exact_rewards,
    iid,
    multi_bit,
)

ITEM = PAPER.item("Section 6.1", rests_on=["Definition 15"])


@claim(source=ITEM, fails_if={"the bits are weighed with the discount unchanged": {"halving": False}})
def exact_weights(w: World, halving: bool = True) -> Formulas:
    """Under γ′, the bits that repeating an action is paid are worth exactly what its rewards are under γ."""
    d = w.choice("d", WIDTHS)
    mu, pi = w.environment("mu", semimeasure=True, rewards=exact_rewards(d)), Policy.always(w.action("a"))
    gamma, m = w.discount("gamma"), w.horizon("m", checked_to=None if d <= 2 else 1)
    yield V(multi_bit(mu, d), pi, bit_weights(gamma, d) if halving else gamma, d * m) == V(mu, pi, gamma, m)


@claim(source=ITEM, expect="refuted", fault="reading", holds="With time counted from 0, and the code b₀.b₁b₂….")
def fractional_code(w: World) -> Formulas:
    """With the code 0.10010 for 9/16, the weighted bits are worth the reward.

    The weights are 1, 1/2, 1/4, 1/8 and 1/16, so the bits 1, 0, 0, 1, 0 are worth 1 + 1/8. Below, ν pays those five
    bits in turn.
    """
    mu, pi = iid({0: {Fraction(9, 16): 1}}), Policy.always(0)
    hat = multi_bit(mu, 5, lambda reward, d: digits(reward, d + 1)[1:])
    yield V(hat, pi, bit_weights(HALF, 5), 5) == V(mu, pi, HALF, 1)


@claim(source=ITEM, fails_if={"each weight is only 3/2 times the next": {"factor": Fraction(3, 2)}})
def halving_orders_codes(w: World, factor: Fraction | int = 2) -> Formulas:
    """If each of 4 positive weights is at least twice the next, a greater code of 4 bits is worth more."""
    weights = [w.real(f"gamma_{t}", above=0) for t in range(4)]
    w.assume(all_of(now >= factor * then for now, then in pairwise(weights)), "each weight is at least twice the next")
    codes = list(product((0, 1), repeat=4))
    worth = [defined("worth", code, sum(b * x for b, x in zip(code, weights, strict=True))) for code in codes]
    yield from (less < more for less, more in pairwise(worth))


LOTTERY = iid({0: {HALF: 1}, 1: {1: Fraction(1, 3), 0: Fraction(2, 3)}})


@claim(source=ITEM, expect="refuted", fails_if={"a sure 1/2 meets 1 at odds of 1 in 3": {"mu": LOTTERY}})
def halving_orders_lotteries(w: World, mu: Environment | None = None) -> Formulas:
    """Under the weights (1, 1/4) for two bits, the better of two actions is no worse."""
    mu, pi = mu or w.environment("mu", actions=(0, 1), rewards=exact_rewards(2)), Policy.always(0)
    hat, weights = multi_bit(mu, 2), Discount.sequence([1, Fraction(1, 4)])
    better = Q(mu, pi, HALF, 1, (), 0) > Q(mu, pi, HALF, 1, (), 1)
    yield better.implies(Q(hat, pi, weights, 2, (), 0) >= Q(hat, pi, weights, 2, (), 1))

"""Lemma 2 says that the bar of Definition 1 is linear: the bar of xμ₁ + yμ₂ is xμ̄₁ + yμ̄₂.

That holds for sums of one-step conditionals, which is how the paper's proof reads it. It fails for sums of joint
probabilities, which is what a Bayes mixture is, so the lemma cannot be applied to ξ.
"""

from theorems.binarisation import HALF, PAPER, dags, half, one
from verifier import Blend, Environment, Formulas, Mixture, P, Scope, World, chance, claim, single_bit

ITEM = PAPER.item("Lemma 2", rests_on=["Definition 1"])


@claim(
    source=ITEM, scope=Scope(history=1), dags=dags.lemma_2, fails_if={"the weights change places": {"swapped": True}}
)
def conditional(w: World, swapped: bool = False) -> Formulas:
    """The bar is linear in conditionals, for all real weights."""
    mu1, mu2 = w.environment("mu_1", semimeasure=True), w.environment("mu_2", semimeasure=True)
    x, y, h, a, o = w.real("x"), w.real("y"), w.history("h"), w.action("a"), w.observation("o")
    rho = Blend({mu1: y, mu2: x} if swapped else {mu1: x, mu2: y}, signed=True)
    for bit in 0, 1:
        whole, first, second = (chance(single_bit(nu), h, a, o, bit) for nu in (rho, mu1, mu2))
        yield whole == x * first + y * second


@claim(
    source=ITEM,
    scope=Scope(actions=1, observations=1, history=2),
    expect="refuted",
    fault="reading",
    holds="On the reading of the paper's own proof, where xμ₁ + yμ₂ is a sum of one-step conditionals.",
    fails_if={"the members are half and one": {"members": (half, one)}},
)
def joint(w: World, members: tuple[Environment, ...] = ()) -> Formulas:
    """The bar is linear in joint probabilities: the bar of an even mixture is the even mixture of the bars.

    Take half and one, and the rewards 1, 1. The bar of their mixture gives the first the probability 3/4. It then goes
    on as if 1 had been paid, which only one does, so the second is certain. The mixture of the bars gives 1/8 + 1/2.
    """
    mu1, mu2 = members or (w.environment("mu_1"), w.environment("mu_2"))
    xi, h = Mixture({mu1: HALF, mu2: HALF}), w.history("h", rewards=(0, 1))
    w.assume(P(xi, h) > 0, "no conditional is 0/0")
    yield P(single_bit(xi), h) == HALF * P(single_bit(mu1), h) + HALF * P(single_bit(mu2), h)

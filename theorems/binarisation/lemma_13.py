"""Lemma 13 says that the bar of a mixture is a mixture of the binary members, for a suitable prior.

For finite classes this is a false result, whatever the prior. The bar of ξ updates its posterior as if each bit had
been the reward, while a mixture of bars updates on the bars' own likelihoods. The channel form has no such mismatch.
"""

from fractions import Fraction
from itertools import product

from theorems.binarisation import PAPER, coin, half, one, paying
from verifier import Formulas, Mixture, P, Scope, World, all_of, channel, claim, exists_prior, single_bit

ITEM = PAPER.item("Lemma 13", rests_on=["Lemma 2", "Lemma 12"])


@claim(
    source=ITEM,
    expect="refuted",
    fault="false result",
    unchecked="The class of all enumerable semimeasures, and lower semicomputable priors: there the lemma stays open.",
)
def finite_class(w: World) -> Formulas:
    """For the uniform mixture of {half, coin, one}, some prior over coin and one gives its bar's probabilities."""
    bar = single_bit(Mixture(dict.fromkeys([half, coin, one], Fraction(1, 3))))
    histories = [paying(*bits) for length in (1, 2) for bits in product((0, 1), repeat=length)]
    yield exists_prior("w", 2, lambda v: all_of(v[0] * P(coin, h) + v[1] * P(one, h) == P(bar, h) for h in histories))


@claim(source=ITEM, scope=Scope(history=2), repairs=[finite_class], fails_if={"with the bar": {"bar": True}})
def repaired(w: World, bar: bool = False) -> Formulas:
    """The channel form of a mixture is the mixture of the channel forms, with the same prior."""
    mu, nu = w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True)
    prior, h = w.distribution("w", ("mu", "nu"), semimeasure=True), w.history("h", rewards=(0, 1))
    binarise = single_bit if bar else channel
    xi = Mixture({mu: prior["mu"], nu: prior["nu"]})
    if bar:
        w.assume(P(xi, h) > 0, "no conditional is 0/0")
    yield P(binarise(xi), h) == P(Mixture({binarise(mu): prior["mu"], binarise(nu): prior["nu"]}), h)

"""Lemma 13 says that the bar of a mixture is a mixture of the binary members, for a suitable prior.

For finite classes, which Section 5 allows, this can fail for every prior, even if the class is closed under the bar.
The bar of ξ updates its posterior as if each bit had been the reward, while a mixture of bars updates on the bars' own
likelihoods. The channel form has no such mismatch.
"""

from fractions import Fraction
from itertools import product

from theorems.binarisation import BINARY, PAPER, coin, half, one, paying
from verifier import Formulas, Mixture, P, Scope, World, all_of, channel, claim, exists_prior, single_bit

ITEM = PAPER.item("Lemma 13", rests_on=["Lemma 2", "Lemma 12"])


@claim(
    source=ITEM,
    expect="refuted",
    fault="false result",
    unchecked="The class of all enumerable semimeasures, with lower semicomputable priors. There the lemma is open.",
    fails_if={"the weights are a prior, and must fit all histories of up to two bits": {"as_prior": True}},
)
def finite_class(w: World, as_prior: bool = False) -> Formulas:
    """For the uniform mixture ξ of {half, coin, one}, some weights on coin and one give the probabilities of ξ̄.

    The class is closed under the bar, since the bar of half is coin. Only coin can pay 0, so each history with a 0 in
    it fixes the weight of coin, whatever the weights sum to. The first bit of ξ̄ is 0 with probability 1/3. After a 1,
    its posterior is 1/3 on coin and 2/3 on one, so a 0 follows with probability 1/6.
    """
    bar = single_bit(Mixture(dict.fromkeys([half, coin, one], Fraction(1, 3))))
    if not as_prior:
        short, long = paying(0), paying(1, 0)
        w.assume((P(one, short) == 0) & (P(one, long) == 0), "only coin pays 0")
        yield P(bar, short) / P(coin, short) == P(bar, long) / P(coin, long)
        return
    histories = [paying(*bits) for length in (1, 2) for bits in product((0, 1), repeat=length)]
    yield exists_prior("w", 2, lambda v: all_of(v[0] * P(coin, h) + v[1] * P(one, h) == P(bar, h) for h in histories))


@claim(source=ITEM, scope=Scope(history=2), repairs=[finite_class], fails_if={"with the bar": {"bar": True}})
def repaired(w: World, bar: bool = False) -> Formulas:
    """The channel form of a mixture of two semimeasures is the mixture of the channel forms, with the same prior."""
    mu, nu = w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True)
    prior, h = w.distribution("w", ("mu", "nu"), semimeasure=True), w.history("h", rewards=BINARY)
    binarise = single_bit if bar else channel
    xi = Mixture({mu: prior["mu"], nu: prior["nu"]})
    if bar:
        w.assume(P(xi, h) > 0, "no conditional is 0/0")
    yield P(binarise(xi), h) == P(Mixture({binarise(mu): prior["mu"], binarise(nu): prior["nu"]}), h)

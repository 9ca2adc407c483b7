"""Theorem 10 says that the mixture over the binary members of a class dominates every member, read as bits.

We read its > as ≥. Section 5 says that this covers finite classes, but a finite class may hold no binary member that
resembles μ. Apart from that, the proof has a slip. It uses another environment for each string of rewards, and takes
the supremum of their prior weights as the constant. Only their infimum would follow, and that is 0. One environment,
the pushforward of μ, serves for all strings at once.
"""

from theorems.binarisation import BINARY, ENUMERABLE, HALF, PAPER, REWARDS, coin, half, paying, rounded_up
from verifier import (
    Environment,
    Formulas,
    Mixture,
    P,
    Plot,
    Scope,
    World,
    claim,
    dominates,
    iid,
    maximum,
    pushforward,
    single_bit,
)

ITEM = PAPER.item("Theorem 10")
CLOSED = "the class contains each member's pushforward"
UNIVERSAL_CLASS = "That the pushforward of an enumerable semimeasure is enumerable."


def decay(xi: Environment) -> Plot:
    """The ratio that dominance would keep above a constant."""
    points = [(n, P(xi, paying(*[1] * n)) / P(half, paying(*[HALF] * n))) for n in range(11)]
    return Plot("The ratio halves at every step.", "n", "ξ(⟨h⟩)/μ(h)", {"μ = half": points}, logarithmic=True)


@claim(
    source=ITEM,
    expect="refuted",
    fault="missing hypothesis",
    needs=CLOSED,
    holds=ENUMERABLE,
    plot=lambda: decay(Mixture({coin: HALF})),
)
def finite_class(w: World) -> Formulas:
    """In the class {half, coin}, the mixture over the one binary member dominates half.

    The only history of half is 1/2, 1/2, …, which is read as 1, 1, …. Coin gives n of those the probability 2⁻ⁿ.
    """
    yield dominates(Mixture({coin: HALF}), half, rounded_up)


@claim(source=ITEM, expect="refuted", fault="slip")
def supremum(w: World) -> Formulas:
    """The greatest prior weight of the proof's environments will do as the constant c.

    Take μ = half. For each first reward r, the proof's environment pays the bit ⟨r⟩ with μ's probability of r, and
    otherwise the other bit. So those for 0 and 1/2 pay 1, and that for 1 pays 0. Let them weigh 1/16, 1/16 and 3/4.
    """
    prior = {}
    for r, name, weight in zip(REWARDS, ("mu_0", "mu_half", "mu_1"), ("1/16", "1/16", "3/4"), strict=True):
        bit = rounded_up(r) if r == HALF else 1 - rounded_up(r)
        prior[iid({0: {bit: 1}}, name=name)] = weight
    yield P(Mixture(prior), paying(1)) >= maximum(*prior.values()) * P(half, paying(HALF))


@claim(
    source=ITEM,
    scope=Scope(history=2),
    repairs=[finite_class, supremum],
    unchecked=UNIVERSAL_CLASS,
    fails_if={"the class holds the bar of μ instead": {"bar": True}},
)
def repaired(w: World, bar: bool = False) -> Formulas:
    """If μ's pushforward ν has the prior weight w, then ξ(⟨h⟩) ≥ w·μ(h), whatever the rest of the mixture is."""
    mu, rest = w.environment("mu", semimeasure=True), w.environment("rest", semimeasure=True, rewards=BINARY)
    prior, code, h = w.distribution("w", ("nu", "rest"), semimeasure=True), w.reward_map("code"), w.history("h")
    nu = single_bit(mu) if bar else pushforward(mu, code)
    yield P(Mixture({nu: prior["nu"], rest: prior["rest"]}), code(h)) >= prior["nu"] * P(mu, h)

"""Theorem 10 says that the mixture over the binary members of a class dominates every member, read as bits.

Section 5 says that this covers finite classes, and for those it is a false result: the class may hold no binary member
that resembles μ. The proof also takes a supremum of prior weights where it needs an infimum. The theorem holds for a
class that has each member's pushforward.
"""

from theorems.binarisation import HALF, PAPER, coin, half, paying, rounded_up
from verifier import Environment, Formulas, Mixture, P, Plot, Scope, World, claim, dominates, pushforward, single_bit

ITEM = PAPER.item("Theorem 10")
UNIVERSAL_CLASS = (
    "Everything about lower semicomputability. The pushforward of an enumerable semimeasure is enumerable, so for the"
    " class of all of them the printed theorem follows from this repair."
)


def decay(xi: Environment) -> Plot:
    """The ratio that dominance would keep above a constant."""
    points = [(n, P(xi, paying(*[1] * n)) / P(half, paying(*[HALF] * n))) for n in range(11)]
    return Plot("The ratio halves at every step.", "n", "ξ(⟨h⟩)/μ(h)", {"μ = half": points}, logarithmic=True)


@claim(source=ITEM, expect="refuted", fault="false result", plot=lambda: decay(Mixture({coin: HALF})))
def finite_class(w: World) -> Formulas:
    """In the class {half, coin}, the mixture over the one binary member dominates half."""
    yield dominates(Mixture({coin: HALF}), half, rounded_up)


@claim(
    source=ITEM,
    scope=Scope(history=2),
    repairs=[finite_class],
    unchecked=UNIVERSAL_CLASS,
    fails_if={"the class holds the bar of μ instead": {"bar": True}},
)
def repaired(w: World, bar: bool = False) -> Formulas:
    """If μ's pushforward ν has the prior weight w, then ξ(⟨h⟩) ≥ w·μ(h), whatever the rest of the mixture is."""
    mu, rest = w.environment("mu", semimeasure=True), w.environment("rest", semimeasure=True, rewards=(0, 1))
    prior, code, h = w.distribution("w", ("nu", "rest"), semimeasure=True), w.reward_map("code"), w.history("h")
    nu = single_bit(mu) if bar else pushforward(mu, code)
    yield P(Mixture({nu: prior["nu"], rest: prior["rest"]}), code(h)) >= prior["nu"] * P(mu, h)

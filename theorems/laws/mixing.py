"""An informal paragraph says that dominant stochastic laws can stand in for the background, with finitely many errors.

Read with dominance as its only assumption, it fails: a dominant law learns only about the actions that are taken. The
authors probably meant to keep Theorem 2's assumption that the class is optimistic, which rules this case out.
"""

from fractions import Fraction

from theorems.laws import HALF, PAPER
from verifier import Formulas, Mixture, World, claim, iid, laws

ITEM = PAPER.item("Mixing deterministic and stochastic laws", rests_on=["Theorem 2", "Theorem 3"])


@claim(source=ITEM, expect="refuted", fault="reading")
def as_printed(w: World) -> Formulas:
    """With a true law for A and a dominant one for B, and γ = 0, the optimist's gap is at last never above 1/4.

    Action A pays 1/2, and B pays 1. The dominant law gives the truth the weight 1/4, and the rest to "B pays 0".
    """
    space, mu = laws.Space("AB", {"r": (0, HALF, 1)}), iid({"A": {HALF: 1}, "B": {1: 1}})
    xi = Mixture({mu: Fraction(1, 4), iid({"A": {HALF: 1}, "B": {0: 1}}, name="gloom"): Fraction(3, 4)})
    T = laws.LawSet(space, [laws.Law({"r": HALF}, action="A"), laws.StochasticLaw.of(space, xi)])
    yield laws.errors_end(mu, laws.optimist(T, 0), 0, Fraction(1, 4))

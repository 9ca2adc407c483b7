"""Definition 3 makes a stochastic law a distribution on percepts in which each feature is surely blank or surely not.

Definition 4 then says when a law predicts a feature. In the text that we read, its 0 and 1 are swapped, which may be
the typesetting. We take a law to predict a feature when it gives the blank probability 0.
"""

from itertools import product

from theorems.laws import PAPER
from verifier import Environment, Formulas, World, chance, claim, laws

SPACE = laws.Space([0], {"x": (0, 1), "r": (0, 1)})


def any_law(w: World) -> tuple[Environment, bool]:
    """What any law says of one feature, and whether that feature is in the law's block."""
    block, j = tuple(w.choice("block", ("x", "r", "xr"))), w.choice("j", SPACE.features)
    row = w.distribution("p", product((0, 1), repeat=len(block)))
    return laws.forecast(SPACE, laws.StochasticLaw({block: row}, name="the law"), j), j in block


@claim(source=PAPER.item("Definition 3"), fails_if={"no feature may be blank": {"blank": 0}})
def well_formed(w: World, blank: int = 1) -> Formulas:
    """Any distribution on a block of two binary features is such a law, with the other features blank."""
    tau, _ = any_law(w)
    yield chance(tau, [], 0) == 1
    yield (chance(tau, [], 0, None) == 0) | (chance(tau, [], 0, None) == blank)


@claim(source=PAPER.item("Definition 4", rests_on=["Definition 3"]), fails_if={"0 and 1 change places": {"sure": 0}})
def predicts(w: World, sure: int = 1) -> Formulas:
    """On our reading, the features that such a law predicts are exactly those of its block."""
    tau, inside = any_law(w)
    yield chance(tau, [], 0, None) == (1 - sure if inside else sure)

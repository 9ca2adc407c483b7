"""Definition 7 splits the features into q₁, which a set of deterministic laws cannot predict, and q₂, the rest.

Its formula ranges over environments, which never give a blank, so we read it as ranging over the laws.
"""

from theorems.laws import FAIR, HALF, PAPER
from verifier import Formulas, World, chance, claim, laws

ITEM = PAPER.item("Definition 7")


@claim(source=ITEM)
def splits(w: World) -> Formulas:
    """Whatever laws say of two bits, a bit in q₂ is what they say, and a bit in q₁ follows a fair background."""
    space = laws.Space([0], {"x": (0, 1), "r": (0, 1)})
    said = {j: w.choice(j, (None, 0, 1)) for j in space.features}
    certain = [laws.Law({j: value}) for j, value in said.items() if value is not None]
    nu = laws.environment(space, certain, laws.StochasticLaw(dict.fromkeys(space.features, FAIR)))
    yield chance(nu, [], 0, 1) == (HALF if said["x"] is None else said["x"])
    yield chance(nu, [], 0, ..., 1) == (HALF if said["r"] is None else said["r"])

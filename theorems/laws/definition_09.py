"""Definition 9 lets coherent deterministic laws fix some features, and draws the rest from a background given those.

It is right as printed, wherever the background gives what the laws predict a positive probability.
"""

from itertools import product

from theorems.laws import HALF, PAPER
from verifier import Formulas, P, Scope, World, chance, claim, is_environment, laws

ITEM = PAPER.item("Definition 9", rests_on=["Definition 7", "Definition 8"])
SPACE = laws.Space((0, 1), {"x": (0, 1), "r": (0, HALF, 1)})
PERCEPTS = list(product(*SPACE.features.values()))


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"the background is not conditioned": {"conditioned": False}})
def well_formed(w: World, conditioned: bool = True) -> Formulas:
    """Whatever the laws say of two features, any positive background of the history completes them to a measure.

    Among the percepts that fit the laws, it keeps the background's proportions.
    """
    said = {j: w.choice(j, (None, *letters)) for j, letters in SPACE.features.items()}
    kernel, m = w.kernel("P", PERCEPTS, positive=True), w.horizon("m")
    certain = [laws.Law({j: value}) for j, value in said.items() if value is not None]
    nu = laws.environment(SPACE, certain, laws.StochasticLaw(lambda h, a: {("x", "r"): kernel(h, a)}))
    fitting = [(x, r) for x, r in PERCEPTS if said["x"] in (None, x) and said["r"] in (None, r)]
    yield is_environment(nu, m)
    for actions in product(SPACE.actions, repeat=m):
        yield P(nu, [(a, ..., ...) for a in actions]) == 1
    for a in SPACE.actions:
        mass = sum(kernel((), a)[e] for e in fitting) if conditioned else 1
        yield from (chance(nu, [], a, *e) * mass == kernel((), a)[e] for e in fitting)

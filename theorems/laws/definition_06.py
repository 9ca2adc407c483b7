"""Definition 6 makes an environment by multiplying stochastic laws whose blocks of features partition the percept.

It is right as printed.
"""

from itertools import product
from math import prod
from typing import Any

from theorems.laws import HALF, PAPER
from verifier import Formulas, HistoryLike, P, Scope, World, claim, from_history, is_environment, laws

ITEM = PAPER.item("Definition 6", rests_on=["Definition 3", "Definition 4", "Definition 5"])
SPACE = laws.Space((0, 1), {"x": (0, 1), "y": (0, 1), "r": (0, HALF, 1)})
PARTITIONS = ("x y r", "xy r", "xr y", "x yr", "xyr")


@claim(source=ITEM, scope=Scope(horizon=2), fails_if={"two blocks share a feature": {"overlap": True}})
def well_formed(w: World, overlap: bool = False) -> Formulas:
    """With two actions and three features, any laws of the history, over any partition, multiply to a measure."""
    blocks = [tuple(block) for block in ("xy yr" if overlap else w.choice("partition", PARTITIONS)).split()]
    tau = {J: w.kernel(f"tau_{''.join(J)}", product(*map(SPACE.letters, J))) for J in blocks}

    def multiplied(h: HistoryLike, a: int) -> dict[Any, Any]:
        percepts = [dict(zip("xyr", x, strict=True)) for x in product(*SPACE.features.values())]
        return {SPACE.shown(x): prod(tau[J](h, a)[tuple(x[j] for j in J)] for J in blocks) for x in percepts}

    def law(J: tuple[str, ...]) -> laws.StochasticLaw:
        return laws.StochasticLaw(lambda h, a: {J: tau[J](h, a)})

    # The library refuses laws that overlap, so the near miss multiplies them itself.
    nu = from_history(SPACE.actions, multiplied, name="nu") if overlap else laws.environment(SPACE, map(law, blocks))
    m = w.horizon("m")
    yield is_environment(nu, m)
    for actions in product(SPACE.actions, repeat=m):
        yield P(nu, [(a, ..., ...) for a in actions]) == 1

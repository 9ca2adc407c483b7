"""Definition 5 calls a set of stochastic laws complete if the blocks of some of them always partition the features.

It is right as printed. It asks for more than that each feature be predicted, since blocks may not overlap.
"""

from itertools import combinations, product

from theorems.laws import FAIR, PAPER
from verifier import Formulas, World, claim, defined, laws, term

ITEM = PAPER.item("Definition 5")
BLOCKS = ("x", "y", "r", "xy", "xr", "yr", "xyr")


@claim(source=ITEM, fails_if={"it is enough that each feature is predicted": {"disjoint": False}})
def complete(w: World, disjoint: bool = True) -> Formulas:
    """Of the 127 sets of blocks of three features, the optimist accepts as complete just those with a partition."""
    space = laws.Space([0], dict.fromkeys("xyr", (0, 1)))
    T = laws.LawSet(space, [laws.StochasticLaw(dict.fromkeys(block, FAIR)) for block in BLOCKS])
    for S in (S for size in range(1, 8) for S in combinations(range(7), size)):
        covers = ["".join(parts) for parts in product(*(("", BLOCKS[i]) for i in S))]
        meant = any(sorted(cover if disjoint else set(cover)) == sorted("xyr") for cover in covers)
        blocks, accepted = [BLOCKS[i] for i in S], T.complete([T.laws[i] for i in S])
        yield defined("complete", blocks, term(int(accepted))) == defined("partitions", blocks, term(int(meant)))

"""Example 2 takes its laws from context-tree weighting, a mixture of all context trees up to some depth.

It is right that CTW is that mixture, so it dominates each tree with KT estimators at its leaves. A tree with fixed
probabilities at its leaves is another matter; see Example 1.
"""

from fractions import Fraction
from itertools import product

from theorems.laws import BIT, PAPER
from verifier import Formulas, Mixture, P, World, all_of, claim, laws

ITEM = PAPER.item("Example 2", rests_on=["Example 1"])


@claim(source=ITEM, fails_if={"all trees have the same weight": {"uniform": True}})
def tree_mixture(w: World, uniform: bool = False) -> Formulas:
    """On all strings of up to 5 bits, CTW is the explicit mixture of the trees (26 at depth 3), and dominates each."""
    depth = w.choice("depth", range(4))
    trees = laws.ContextTrees(BIT, "r", depth, (0, 1, 0)[3 - depth :])
    ctw, xi = laws.environment(BIT, [trees.ctw()], name="CTW"), trees.mixture()
    if uniform:
        xi = Mixture(dict.fromkeys(xi.members, Fraction(1, len(xi.members))))
    for x in (BIT.history(bits) for n in range(1, 6) for bits in product((0, 1), repeat=n)):
        yield P(ctw, x) == P(xi, x)
        yield all_of(P(ctw, x) >= P(tree, x) * xi.prior(tree) for tree in xi.members)

"""Example 5 has the agent trust deterministic laws until they are contradicted, and then fall back on a background.

The authors claim no guarantee for it, and this is a caution, not a fault of theirs: a false law that is gloomy about an
action stops the agent from trying that action, so it is never contradicted.
"""

from fractions import Fraction

from theorems.laws import FAIR, PAPER
from verifier import Formulas, World, claim, iid, laws

ITEM = PAPER.item("Example 5", rests_on=["Example 2"])


@claim(source=ITEM, expect="refuted")
def trap(w: World) -> Formulas:
    """With the truth itself as the background, and γ = 0, the optimist's gap is at last never above 1/8.

    Action A pays 1/4, and B a fair bit. The laws are "A pays 1/4", "B pays 0" and "B pays 1".
    """
    space, mu = laws.Space("AB", {"r": (0, "1/4", 1)}), iid({"A": {"1/4": 1}, "B": FAIR})
    T = laws.LawSet(space, [laws.Law({"r": r}, action=a) for a, r in (("A", "1/4"), ("B", 0), ("B", 1))])
    yield laws.errors_end(mu, laws.optimist(T, 0, background=mu), 0, Fraction(1, 8))

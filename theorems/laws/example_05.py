"""Example 5 has the agent trust deterministic laws until they are contradicted, and then fall back on a background.

The authors claim no guarantee for it, and this is a caution, not a fault of theirs: a false law that is gloomy about an
action stops the agent from trying that action, so it is never contradicted.
"""

from fractions import Fraction
from itertools import pairwise, product

from theorems.laws import BIT, FAIR, PAPER
from verifier import Formulas, World, chance, claim, defined, iid, laws, maximum

ITEM = PAPER.item("Example 5", rests_on=["Example 2"])
ARMS = laws.Space("AB", {"r": (0, "1/4", 1)})
GUESSES = [laws.Law({"r": r}, action=a) for a, r in (("A", "1/4"), ("B", 0), ("B", 1))]


@claim(source=ITEM)
def falls_back(w: World) -> Formulas:
    """With two laws for each last bit, and CTW of depth 1, the agent uses CTW just where both laws are contradicted.

    Elsewhere it hopes for a 1 if that law stands, and expects a 0 if not. This is checked on strings of up to 4 bits.
    """
    ctw = laws.ContextTrees(BIT, "r", 1).ctw()
    agent = laws.optimist(laws.LawSet(BIT, [*laws.tabular(BIT, laws.Context.last("r", 0)), ctw]), 0)
    xi = laws.environment(BIT, [ctw], name="CTW")
    for x in (x for n in range(4, 0, -1) for x in product((0, 1), repeat=n)):
        h, seen = BIT.history(x), {bit for before, bit in pairwise((0, *x)) if before == x[-1]}
        hope = defined("hope", [h], maximum(chance(nu, [], 0, 0, 1) for nu in agent.memory(h)))
        yield hope == (chance(xi, h, 0, 0, 1) if seen == {0, 1} else int(0 not in seen))


@claim(source=ITEM, expect="refuted")
def trap(w: World) -> Formulas:
    """With the truth itself as the background, and γ = 0, the optimist's gap exceeds 1/8 only finitely often.

    Action A pays 1/4, and B a fair bit. The laws are "A pays 1/4", "B pays 0" and "B pays 1".
    """
    mu = iid({"A": {"1/4": 1}, "B": FAIR})
    yield laws.errors_end(mu, laws.optimist(laws.LawSet(ARMS, GUESSES), 0, background=mu), 0, Fraction(1, 8))


@claim(source=ITEM)
def trap_with_ctw(w: World) -> Formulas:
    """The same happens with CTW as the background: once B has paid 0, the optimist takes A at each of 12 steps."""
    agent = laws.optimist(laws.LawSet(ARMS, [*GUESSES, laws.ContextTrees(ARMS, "r", 1, actions=True).ctw()]), 0)
    yield chance(agent, [], "B") == 1
    yield from (chance(agent, [("B", 0, 0), *[("A", 0, "1/4")] * n], "A") == 1 for n in range(12))

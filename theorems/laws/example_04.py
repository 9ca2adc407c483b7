"""Example 4 says that, for a bit of unknown bias, the fixed laws are soon excluded and the agent falls back on KT.

It is right, though how soon depends on the bias, without bound.
"""

from itertools import product

from theorems.laws import BIT, HALF, PAPER, all_refuted, coin
from verifier import Formulas, World, chance, claim, iid, laws

ITEM = PAPER.item("Example 4", rests_on=["Example 1"])


@claim(source=ITEM, fails_if={"the mean time is one step longer": {"saved": 0}})
def exclusion_time(w: World, saved: int = 1) -> Formulas:
    """For a Bernoulli(p) bit, both fixed laws are refuted after 1/(p(1 − p)) − 1 steps on average; then KT predicts.

    A background has no part in refuting laws, so the time is taken over a fair one, which keeps the agent finite. That
    KT takes over is checked after each string of up to 4 bits that holds a 0 and a 1.
    """
    p, fixed = w.real("p", above=0, below=1), laws.tabular(BIT)
    agent = laws.optimist(laws.LawSet(BIT, fixed), HALF, background=coin)
    yield laws.mean_time(iid({0: {0: 1 - p, 1: p}}), agent, all_refuted) == 1 / (p * (1 - p)) - saved
    mixed = laws.optimist(laws.LawSet(BIT, [*fixed, laws.kt(BIT, "r")]), 0)
    for x in (x for n in range(2, 5) for x in product((0, 1), repeat=n) if 0 < sum(x) < n):
        (belief,) = mixed.memory(BIT.history(x))
        yield chance(belief, [], 0, 0, 1) == (sum(x) + HALF) / (len(x) + 1)

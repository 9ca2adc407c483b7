"""Example 4 says that, for a bit of unknown bias, the fixed laws are soon excluded and the agent falls back on KT.

It is right, though how soon depends on the bias, without bound.
"""

from itertools import product

from theorems.laws import FAIR, HALF, PAPER, refuted
from verifier import Formulas, World, automaton, chance, claim, laws

ITEM = PAPER.item("Example 4", rests_on=["Example 1"])
SPACE = laws.Space((0, 1), {"x": (0, 1), "r": (0, 1)})
FIXED = [*(laws.Law({"x": v}, name=f"x = {v}") for v in (0, 1)), *laws.tabular(SPACE, features=["r"])]


@claim(source=ITEM, fails_if={"the mean time is one step longer": {"saved": 0}})
def exclusion_time(w: World, saved: int = 1) -> Formulas:
    """For a Bernoulli(p) bit x, both fixed laws are refuted after 1/(p(1 − p)) − 1 steps on average; then KT predicts.

    Meanwhile the optimist learns which of two arms pays. A background has no part in refuting laws, so the time is
    taken over a fair one. That KT takes over is checked after each string of up to 4 bits that holds a 0 and a 1.
    """
    p = w.real("p", above=0, below=1)
    mu = automaton(SPACE.actions, 0, lambda _, a: {(0, a): 1 - p, (1, a): p}, lambda *_: 0)
    agent = laws.optimist(laws.LawSet(SPACE, FIXED), HALF, background=laws.StochasticLaw({"x": FAIR}))
    yield laws.mean_time(mu, agent, refuted) == 1 / (p * (1 - p)) - saved
    mixed = laws.optimist(laws.LawSet(SPACE, [*FIXED, laws.kt(SPACE, "x")]), 0)
    for x in (x for n in range(2, 5) for x in product((0, 1), repeat=n) if 0 < sum(x) < n):
        h = [(int(t > 0), bit, int(t > 0)) for t, bit in enumerate(x)]
        (belief,) = mixed.memory(h)
        yield (chance(belief, [], 1, 1) == (sum(x) + HALF) / (len(x) + 1)) & (chance(mixed, h, 1) == 1)

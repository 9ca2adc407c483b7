"""The paper excludes one of two stochastic laws after m disagreements, and says that k laws have at most mk² in all.

That is right, and so is its remark that the true number is a little less.
"""

from theorems.laws import PAPER
from verifier import Formulas, World, claim, defined, laws, term

ITEM = PAPER.item("Excluding stochastic laws")


@claim(source=ITEM, fails_if={"the bound is linear in k": {"power": 1}})
def bound(w: World, power: int = 2) -> Formulas:
    """An adversary who picks each pair, and each loser, gets (m − 1)k(k − 1)/2 + k − 1 ≤ mk² rounds at best."""
    k, m = w.choice("k", range(1, 5)), w.choice("m", range(1, 4))
    rounds = defined("longest_dispute", (k, m), term(laws.longest_dispute(k, m)))
    yield rounds == term(m - 1) * k * (k - 1) / 2 + k - 1
    yield rounds <= m * term(k) ** power

"""The paper excludes one of two stochastic laws after m disagreements, and says that k laws have at most mk² in all.

On the cases checked that is right, and so is its remark that the true number is a little less. The paper takes m to be
of the order ln(k/δ)/ε², which is what a chance of exp(−mε²/2) against each of k rivals asks for.
"""

from fractions import Fraction
from itertools import permutations
from typing import Any

from theorems.laws import BIT, PAPER
from verifier import Formulas, World, claim, defined, iid, laws, log, term

ITEM = PAPER.item("Excluding stochastic laws")


@claim(source=ITEM, fails_if={"the bound is linear in k": {"power": 1}})
def bound(w: World, power: int = 2) -> Formulas:
    """An adversary who picks each pair, and each loser, gets (m − 1)k(k − 1)/2 + k − 1 ≤ mk² rounds at best."""
    k, m = w.choice("k", range(1, 5)), w.choice("m", range(1, 4))
    rounds = defined("longest_dispute", (k, m), term(laws.longest_dispute(k, m)))
    yield rounds == term(m - 1) * k * (k - 1) / 2 + k - 1
    yield rounds <= m * term(k) ** power


def truth_excluded(memory: Any) -> bool:
    return all(law.name != "truth" for law in memory[0].surviving)


@claim(
    source=ITEM,
    unchecked="Laws whose predictions change with the history, and the errors that the agent makes when γ > 0.",
    fails_if={"the exponent is four times as large": {"rate": Fraction(2)}},
)
def sample_size(w: World, rate: Fraction = Fraction(1, 2)) -> Formulas:
    """Two laws give a bit the biases p and q, and p is right. After m disagreements, the true law is the one excluded
    with probability at most exp(−m(p − q)²/2).
    """
    p, q = w.choice("p,q", permutations((Fraction(1, 8), Fraction(1, 2), Fraction(3, 4)), 2))
    m = w.choice("m", (1, 2, 4, 8, 16))
    pair = [laws.StochasticLaw({"r": {0: 1 - x, 1: x}}, name=name) for x, name in ((q, "rival"), (p, "truth"))]
    agent = laws.optimist(laws.LawSet(BIT, pair), 0, exclusion=laws.Exclusion(int(m)))
    yield log(laws.chance_by(iid({0: {0: 1 - p, 1: p}}), agent, truth_excluded, m)) <= -rate * term(m) * (p - q) ** 2

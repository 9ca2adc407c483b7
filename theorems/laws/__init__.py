"""Sunehag and Hutter's paper on laws and the optimistic agent: one module for each numbered item."""

from fractions import Fraction
from typing import Any

from verifier import NumberLike, Paper, Term, iid, laws, log, term

PAPER = Paper(
    "Using Localization and Factorization to Reduce the Complexity of Reinforcement Learning",
    "Sunehag and Hutter",
    preface="""The optimist is the agent of Theorems 1 to 3, and U is the optimal value of the most favourable
    environment that it still holds. Its gap is V* − V in the truth, and an error is a step at which the gap exceeds ε.
    N counts the errors, K counts the false laws, and H is the least k with γᵏ ≤ ε(1 − γ). The residual d = U(h) − E[r +
    γU(h′)] is the hope that a step loses, and TV is the total variation of one step between the truth and what was
    hoped for.

    M(T) has an environment for each coherent, complete subset of the laws T. Ξ(T) is the class of Definition 6. We
    take a law to predict a feature when it gives the blank probability 0, since Definition 4 seems to swap its two
    cases. We take Definition 7 to range over laws, the sets of Definition 10 to be coherent, and log to be the
    natural logarithm. The reward is the last feature. The environment “coin” pays a fair bit, and KT is the
    estimator of Example 1.""",
    unclaimed={"Definition 2": "It only names a kind of function. Every claim about deterministic laws uses it."},
)

HALF = Fraction(1, 2)
FAIR = {0: HALF, 1: HALF}
BIT = laws.Space([0], {"r": (0, 1)})
coin = iid({0: FAIR}, name="coin")


def fixed_bits(m: int) -> laws.LawSet:
    """The 2m laws of Example 3: for each of m binary features, one law says that it is always 0 and one always 1."""
    space = laws.Space([0], {f"x{j}": (0, 1) for j in range(m)})
    return laws.LawSet(space, [laws.Law({x: v}, name=f"{x} = {v}") for x in space.features for v in (0, 1)])


def refuted(known: Any) -> bool:
    """The event that the optimist has neither of the laws "x = 0" and "x = 1" left."""
    return not any(law.name in ("x = 0", "x = 1") for law in known.surviving)


def printed_bound(T: laws.LawSet, gamma: NumberLike, epsilon: NumberLike) -> Term:
    """The number of errors that Theorems 1 and 3 allow."""
    return len(T) * -log(term(epsilon) * (1 - term(gamma))) / (1 - term(gamma))

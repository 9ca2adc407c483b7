"""Sunehag and Hutter's paper on laws and the optimistic agent: one module for each numbered item."""

from fractions import Fraction
from typing import Any

from verifier import Paper, Term, iid, laws, log, term

PAPER = Paper(
    "Using Localization and Factorization to Reduce the Complexity of Reinforcement Learning", "Sunehag and Hutter"
)

HALF = Fraction(1, 2)
FAIR = {0: HALF, 1: HALF}
BIT = laws.Space([0], {"r": (0, 1)})
coin = iid({0: FAIR}, name="coin")


def fixed_bits(m: int) -> laws.LawSet:
    """The 2m laws of Example 3: for each of m binary features, one law says that it is always 0 and one always 1."""
    space = laws.Space([0], {f"x{j}": (0, 1) for j in range(m)})
    return laws.LawSet(space, [laws.Law({x: v}, name=f"{x} = {v}") for x in space.features for v in (0, 1)])


def all_refuted(known: Any) -> bool:
    """The event that the optimist has no deterministic law left."""
    return not any(isinstance(law, laws.Law) for law in known.surviving)


def printed_bound(T: laws.LawSet, gamma: Any, epsilon: Any) -> Term:
    """The number of errors that Theorems 1 and 3 allow."""
    return len(T) * -log(term(epsilon) * (1 - term(gamma))) / (1 - term(gamma))

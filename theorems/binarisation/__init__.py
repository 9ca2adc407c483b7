"""Catt, Hutter and Veness, "On Reward Binarisation and Bayesian Agents": one module for each numbered item."""

from fractions import Fraction

from verifier import Paper, iid

PAPER = Paper("On Reward Binarisation and Bayesian Agents", "Catt, Hutter and Veness")

HALF = Fraction(1, 2)
REWARDS = (Fraction(0), HALF, Fraction(1))

# Three environments with one action and one observation, which answer alike on every history, possible or not.
half = iid({0: {HALF: 1}}, name="half")
one = iid({0: {1: 1}}, name="one")
coin = iid({0: {0: HALF, 1: HALF}}, name="coin")


def paying(*rewards: Fraction | int) -> list[tuple[int, int, Fraction | int]]:
    """The history with these rewards, where there is one action and one observation."""
    return [(0, 0, reward) for reward in rewards]


def rounded_up(reward: Fraction) -> int:
    """The map from rewards to bits that sends 1/2 to 1."""
    return int(reward > 0)

"""Environments made of laws, and the optimistic agent.

After Sunehag and Hutter, "Using Localization and Factorization to Reduce the Complexity of Reinforcement Learning".
"""

from verifier.laws.agent import Agent, Decision, Hypotheses, aixi
from verifier.laws.analysis import Analysis, TieBreaks, effective_horizon
from verifier.laws.chain import Chain
from verifier.laws.classes import M, M_bar, Xi, environment
from verifier.laws.context import CLOCK, HISTORY, Context
from verifier.laws.estimators import estimator, kt, laplace
from verifier.laws.exclusion import Exclusion, longest_dispute
from verifier.laws.law import Law, StochasticLaw, forecast
from verifier.laws.lawset import LawSet, tabular
from verifier.laws.optimism import consistent, optimist, optimistic, surviving
from verifier.laws.repeats import dominates_repeating
from verifier.laws.space import Space
from verifier.laws.terms import (
    chance_by,
    errors,
    errors_bounded,
    errors_end,
    expected_errors,
    gap,
    mean_time,
    worst_errors,
)
from verifier.laws.trees import ContextTrees

__all__ = [
    "CLOCK",
    "HISTORY",
    "Agent",
    "Analysis",
    "Chain",
    "Context",
    "ContextTrees",
    "Decision",
    "Exclusion",
    "Hypotheses",
    "Law",
    "LawSet",
    "M",
    "M_bar",
    "Space",
    "StochasticLaw",
    "TieBreaks",
    "Xi",
    "aixi",
    "chance_by",
    "consistent",
    "dominates_repeating",
    "effective_horizon",
    "environment",
    "errors",
    "errors_bounded",
    "errors_end",
    "estimator",
    "expected_errors",
    "forecast",
    "gap",
    "kt",
    "laplace",
    "longest_dispute",
    "mean_time",
    "optimist",
    "optimistic",
    "surviving",
    "tabular",
    "worst_errors",
]

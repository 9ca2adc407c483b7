"""Environments made of laws, and the optimistic agent.

After Sunehag and Hutter, "Using Localization and Factorization to Reduce the Complexity of Reinforcement Learning".
"""

from verifier.constructions.laws.agent import Agent, Decision, Hypotheses, aixi
from verifier.constructions.laws.analysis import Analysis, TieBreaks, effective_horizon
from verifier.constructions.laws.chain import Chain
from verifier.constructions.laws.classes import M, M_bar, Xi, environment
from verifier.constructions.laws.context import CLOCK, HISTORY, Context
from verifier.constructions.laws.estimators import estimator, kt, laplace
from verifier.constructions.laws.exclusion import Exclusion, longest_dispute
from verifier.constructions.laws.law import Law, StochasticLaw, forecast
from verifier.constructions.laws.lawset import LawSet, tabular
from verifier.constructions.laws.optimism import consistent, optimist, optimistic, surviving
from verifier.constructions.laws.space import Space
from verifier.constructions.laws.trees import ContextTrees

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
    "consistent",
    "effective_horizon",
    "environment",
    "estimator",
    "forecast",
    "kt",
    "laplace",
    "longest_dispute",
    "optimist",
    "optimistic",
    "surviving",
    "tabular",
]

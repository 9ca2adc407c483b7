"""The standard lemmas of dynamic programming, for every finite discounted MDP."""

from verifier import Paper

TEXTBOOK = Paper("Standard results on discounted MDPs")
TIGHT = {"the bound is 19/20 of this": {"c": "19/20"}}
"""The near miss of a bound that some MDP comes close to."""

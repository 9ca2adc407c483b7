"""The standard lemmas of general reinforcement learning, where an environment is any function of the history."""

from verifier import Paper

GENERAL = Paper("Standard results on general environments")

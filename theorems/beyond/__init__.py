"""Answers to the questions that "On Reward Binarisation and Bayesian Agents" leaves open."""

from verifier import Paper

QUESTIONS = Paper("Beyond the binarisation paper: its open questions")

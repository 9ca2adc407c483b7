"""Environments, policies, discounts, the history graph, and values over it."""

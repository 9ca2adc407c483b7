"""Environments and policies built from others: rules, mixtures and binarisations."""

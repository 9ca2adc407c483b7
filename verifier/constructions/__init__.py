"""Environments and agents built from others: binarisations, mixtures, laws, estimators, the optimist."""

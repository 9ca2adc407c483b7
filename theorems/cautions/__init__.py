"""Tempting statements that are false, each written as its author would write it; and two that are true."""

from verifier import Paper

CAUTIONS = Paper("Tempting statements that are false")

"""The public names of `verifier.constructions.laws`, for `from verifier import laws`."""

from verifier.constructions.laws import *  # noqa: F403

"""Files to environments: Cassandra's format, Gymnasium's tables, and exactrl's own JSON for models and policies."""

from verifier.formats.loading import load_model
from verifier.formats.model import Model
from verifier.formats.policy_file import load_policy

__all__ = ["Model", "load_model", "load_policy"]

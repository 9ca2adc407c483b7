"""The trace for all sizes: a claim's body, run on stand-ins, becomes closed statements in the certificate format."""

from verifier.tracing.generic import mdps  # noqa: F401 (it has translations)
from verifier.tracing.generic.logic import OutOfReach
from verifier.tracing.generic.statements import General, statements

__all__ = ["General", "OutOfReach", "statements"]

"""The certificate checker. It uses the standard library alone, and shares no code with the rest of exactrl.

`syntax` has the terms and formulas, `grammar` says which are well formed, `theory` derives the facts that a statement
gives, `forms` computes normal forms, and `proofs` checks each step.
The format is described in docs/certificates.md.
"""

from .proofs import FORMAT, check
from .syntax import Rejected
from .theory import Theory

__all__ = ["FORMAT", "Rejected", "Theory", "check"]

"""The path for all sizes on its own, with no search or bounded check before it to catch a false claim."""

from verifier import kernel
from verifier.prove.unbounded import Stuck, prove
from verifier.prove.unbounded.context import Budget
from verifier.tracing.generic import OutOfReach, statements

ENOUGH, A_LITTLE = 1_000_000, 1_500


def strength(body, options, scope, work=ENOUGH):
    """What is proved, or None. A proof that the kernel rejects is an error."""
    try:
        general, budget = statements(body, options, scope), Budget(work)
        proofs = [prove(statement, kernel.Theory(statement), budget) for statement in general.statements]
    except (OutOfReach, Stuck):
        return None
    if proofs:
        kernel.check({"format": kernel.FORMAT, "statements": general.statements, "proof": proofs})
    return general.strength if proofs else None

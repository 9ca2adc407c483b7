"""Well-known results from other papers, stated on the public names alone, as a user's own claims would be."""

from verifier import Paper

CLASSICS = Paper("Results from other papers")

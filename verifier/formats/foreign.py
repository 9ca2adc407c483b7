"""Model formats that exactrl does not read, known by sight so that the message can name them."""

import re

from verifier.errors import InputError

_MARKS = {
    "PRISM's language": r"^[ \t]*(dtmc|ctmc|mdp|pomdp|pta|smg|endmodule|module\s+\w+)\s*(//.*)?$|\bendmodule\b",
    "Storm's DRN format": r"^@(type|model)\b",
    "the POMDPX format": r"<pomdpx\b",
    "the JANI format": r'"jani-version"',
    "RDDL": r"^[ \t]*(domain|non-fluents|instance)\s+[\w-]+\s*\{",
    "MATLAB's format": r"\AMATLAB \d",
    "NumPy's format for one array": r"\A.NUMPY",
}


def refuse_foreign(text: str, file: str) -> None:
    """For a file that could not be read: if it is in another known format, say so."""
    for name, mark in _MARKS.items():
        if re.search(mark, text[:1_000_000], re.MULTILINE):
            raise InputError(
                f"{file} is in {name}, which exactrl does not read; give the model in Cassandra's format, as"
                " exactrl's JSON, or as arrays P and R in a .npz file"
            ) from None

"""A certificate as Lean theorems: first all that a reader must check, and then the proofs."""

from verifier.kernel.syntax import Tree, read
from verifier.lean.proofs import Branch
from verifier.lean.sorts import Sorts
from verifier.lean.statement import Statement
from verifier.lean.terms import Printer
from verifier.lean.text import NotExported, Source, comment

OPENING = "open Classical\nvariable {K : Type} [OrderedField K]"
MAX_LENGTH = 600_000
"""Lean checks about 5,000 characters of such proofs a second."""


def theorems(certificate: Tree) -> Source:
    """A theorem `claim` for each statement of `certificate`, in a namespace of its own if there are several."""
    cases = list(zip(read(certificate["statements"]), read(certificate["proof"]), strict=True))
    statements, proofs, names = [], [], []
    for i, (statement, proof) in enumerate(cases, 1):
        _case(statement, proof, sorts := Sorts())
        sorts.solve()
        said, proved = _case(statement, proof, sorts)
        if len(cases) > 1:
            about = comment(", ".join(f"{key} = {value}" for key, value in statement.get("case", {}).items()), False)
            head = f"namespace case{i} {about * bool(statement.get('case'))}".strip()
            said, proved = ([head, *part, f"end case{i}"] for part in (said, proved))
        statements += said
        proofs += proved
        if sum(map(len, proofs)) > MAX_LENGTH:
            raise NotExported(f"its proof would be longer than {MAX_LENGTH:,} characters")
        names.append(f"case{i}." * (len(cases) > 1) + "claim")
    return Source([OPENING, *statements], [OPENING, *proofs], names)


def _case(given: Tree, proof: Tree, sorts: Sorts) -> tuple[list[str], list[str]]:
    printer = Printer(sorts)
    statement = Statement(given, printer)
    root = Branch(printer, {}, {}, statement.goal)
    for name, (formula, shown) in statement.facts.items():
        root.learn(name, formula, shown)
    steps = root.prove(proof)
    lines = [" ".join(["intro w ok", *statement.assumptions]), *statement.context, *steps]
    theorem = "\n  ".join(["theorem claim : Statement K := by", *lines])
    lemmas = statement.lemmas()
    return statement.declarations(), [*lemmas, theorem]

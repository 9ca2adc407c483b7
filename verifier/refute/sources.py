"""The tables that a construction was applied to, kept in a witness so that Lean can apply the construction itself."""

from verifier.constructions.mixture import Mixture
from verifier.constructions.rules import AsIf
from verifier.constructions.single_bit import single_bit
from verifier.core.environment import Environment
from verifier.language.tables import EnvironmentTable, Names


def note_sources(source: Environment, written: EnvironmentTable, letter: Names) -> None:
    """If `source` is a mixture or a single-bit binarisation, put its sources' tables under the key "made" of its own.

    They hold the rows that are read when the construction is made again and is asked all that `written` was.
    """
    if isinstance(source, Mixture):
        parts = list(source.members)
    elif isinstance(source, AsIf) and source.recipe.name == "single_bit" and len(source.recipe.args) == 1:
        parts = list(source.recipe.args)
    else:
        return
    if source.signed or not all(isinstance(part, Environment) for part in parts):
        return
    tables = [EnvironmentTable(part, letter, lambda _: None) for part in parts]
    again = Mixture(zip(tables, source.weights, strict=True)) if isinstance(source, Mixture) else single_bit(tables[0])
    if any(getattr(again, rule)(*given) != getattr(source, rule)(*given) for rule, given in written.asked):
        return
    for part, table in zip(parts, tables, strict=True):
        note_sources(part, table, letter)
    if isinstance(source, Mixture):
        written.table["made"] = ["mixture", *([str(w), t.table] for w, t in zip(source.weights, tables, strict=True))]
    else:
        written.table["made"] = ["single_bit", tables[0].table]

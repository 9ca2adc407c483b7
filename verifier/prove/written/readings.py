"""Two ways to read a term as a polynomial: as it is written, and worked out."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any

from verifier.prove.unbounded.algebra import UNIT, Atom, Poly, Table, Tree
from verifier.prove.unbounded.forms import Forms, Scope, Theory


class AsWritten(Forms):
    """The definitions that are `closed` are not unfolded."""

    def __init__(self, forms: Forms, closed: Container[str]) -> None:
        super().__init__(forms.theory, forms.table, forms.values, forms.rewrites)
        self._closed = closed

    def clause(self, name: str, xs: Sequence[Poly]) -> tuple[Tree, Scope] | None:
        """As in the normal form, unless the definition is closed."""
        return None if name in self._closed else super().clause(name, xs)


class WorkedOut(Forms):
    """The normal form, in which the sum of a whole row of probabilities is 1. `masses` counts the sums so replaced.

    `rows` has the draws of the rows that sum to 1.
    """

    def __init__(
        self,
        theory: Theory,
        table: Table,
        values: dict[str, Tree],
        rewrites: Mapping[Any, object],
        rows: dict[str, Tree],
    ) -> None:
        super().__init__(theory, table, values, rewrites)
        self.rows, self.masses = rows, 0

    def rewriting(self, key: object, image: object) -> WorkedOut:
        """These forms, with one more rewrite."""
        return WorkedOut(self.theory, self.table, self.values, {**self.rewrites, key: image}, self.rows)

    def _read(self, atom: Atom) -> Poly:
        if atom.op == "sum" and self._is_mass(atom):
            self.masses += 1
            return UNIT
        return super()._read(atom)

    def _is_mass(self, atom: Atom) -> bool:
        bound: list[Atom] = []
        while atom.op == "sum" and (inner := atom.args[0].atom):
            bound, atom = [*bound, *atom.bound], inner
        if atom.op != "app" or (row := self.rows.get(atom.label)) is None or len(bound) != len(row["over"]):
            return False
        given, outcome = atom.args[: len(row["of"])], atom.args[len(row["of"]) :]
        return (
            {x.atom for x in outcome} == set(bound)
            and all(x.free.isdisjoint(bound) for x in given)
            and all(map(self.member, atom.args, row["of"] + row["over"]))
        )

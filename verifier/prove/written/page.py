"""The lines of a written proof: sentences and chains, with their reasons in words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from verifier.kernel.syntax import prefix
from verifier.prove.unbounded.algebra import Table, Tree
from verifier.prove.unbounded.forms import Theory
from verifier.prove.written.glossary import Glossary, Words, name, series, size
from verifier.prove.written.meanings import Meanings
from verifier.prove.written.places import Place, Reason, flattened
from verifier.prove.written.readings import AsWritten, WorkedOut
from verifier.prove.written.tidy import Tidy

Line = dict[str, Any]
"""Its "depth"; and what it "says", or a chain's "first" term and its "links" as [relation, term, reason]."""
MAX_FORMULA, MAX_REASON, MAX_REASONS = 330, 24, 5
"""The most symbols in a formula that is printed, and in one that is given as a reason; the most reasons in a link."""
ROOM, FULL = 1_500, 2_300
"""After so many symbols only the outline of a proof is written, and after so many nothing more."""
MAX_WORK = 200_000
OPENINGS = {"Bellman": "Bellman's equation for ", "definition": "the definition of "}


class Full(Exception):
    """The proof has taken all the room, or all the work, that it may."""


class Page:
    """The `lines` written so far about one statement. `root` is the place at which its proof starts."""

    def __init__(self, statement: Tree, theory: Theory) -> None:
        self.lines: list[Line] = []
        self.depth = self._used = self._work = 0
        self.table, values = Table(self._spend), dict(theory.values)
        rows = {d["name"]: d for d in statement["draws"] if d["is"] == "row" and not d.get("semimeasure")}
        self.root = Place(WorkedOut(theory, self.table, values, {}, rows))
        drawn = {draw["name"] for draw in statement["draws"]}
        machines = dict(statement.get("machines", ()))
        self.steps = {x: rules["step"] for x, rules in machines.items() if "step" in rules and x not in drawn}
        """The one-step rule of each constructed environment."""
        plain = {rules.get(key) for x, rules in machines.items() if x in drawn for key in ("step", "act", "after")}
        self.written = AsWritten(self.root.forms, theory.clauses.keys() - plain)
        self.glossary = Glossary(statement, theory, lambda words: self.say(*words))
        self.tidy = Tidy(self.root.forms, statement)
        self.glossary.define = Meanings(self.glossary, self.tidy)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise Full

    @property
    def has_room(self) -> bool:
        """Whether details are still written."""
        return self._used < ROOM

    def add(self, line: Line) -> None:
        """Write a line."""
        if self._used > FULL:
            raise Full
        self._used += 5 + size(["", *line.values()]) + sum(size(x[1]) for x in line.get("links", ())[:1])
        self.lines.append({"depth": self.depth, **line})

    def say(self, *words: Tree) -> None:
        """Write a sentence."""
        self.add({"says": [part for part in words if part != ""]})

    @contextmanager
    def indented(self) -> Iterator[None]:
        """Write a subproof."""
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def formula(self, place: Place, formula: Tree, most: int = MAX_FORMULA) -> Tree | None:
        """The display tree of `formula`, unless it is too long."""
        if size(formula) > 8 * most or size(tidied := self.tidy.formula(self.written, _upwards(formula), {})) > most:
            return None
        return self.glossary.show(tidied, place.letters)

    def stated(self, place: Place, formula: Tree) -> Tree:
        """`formula`, or words in place of a long one."""
        return self.formula(place, formula) or "a formula that is too long to print"

    def because(self, place: Place, reasons: Iterable[Reason], gaps: tuple[str, str] = (", ", " and ")) -> Words:
        """`reasons` in words."""
        listed = list(dict.fromkeys(flattened(reasons)))
        listed = [reason for reason in listed if not reason.minor] or listed
        worded: list[Words] = []
        for reason in listed[:MAX_REASONS]:
            if (words := self._worded(place, reason)) not in worded:
                worded.append(words)
        return series([*worded, *[["more that is in the certificate"]] * bool(listed[MAX_REASONS:])], *gaps)

    def aside(self, place: Place, reasons: Iterable[Reason]) -> Words:
        """The same, to stand in brackets."""
        words = self.because(place, reasons, ("; ", "; "))
        return ["by ", *words] if words[0][:1] == "(" else words

    def _worded(self, place: Place, reason: Reason) -> Words:
        kind, about, _ = reason
        if kind == "assumption":
            pieces = re.split(r"( )", about)
            return (
                [name(x) if x in self.glossary.draws and x[1:] else x for x in pieces] if len(pieces) < 20 else [about]
            )
        if kind == "mass":
            return ["the rows of ", name(about[0]), " sum to 1" if about[1] == "==" else " sum to at most 1"]
        if kind in OPENINGS:
            return [OPENINGS[kind], self.glossary.head(about)]
        if kind == "choice":
            return ["the choice of ", *series([self.glossary.head(x)] for x in about)]
        if kind == "maximum":
            return self._maximum(place, *about)
        if kind == "formula":
            shown = self.formula(place, about, MAX_REASON)
            unquantified = shown[3] if shown and shown[0] == "bound" and prefix(about)[1][0] != "implies" else shown
            return [unquantified or "a side condition"]
        return [about]

    def _maximum(self, place: Place, over: Tree, term: Tree) -> Words:
        if term[0] == "max":
            form = place.forms.term(term, {x: self.table.fresh(domain).poly for x, domain in over}).atom
            is_absolute = form and len(form.args) == 2 and form.args[0] == -form.args[1]
            return ["the definition of the absolute value" if is_absolute else "the definition of the maximum"]
        tidied = None if over else self.tidy(place.forms.term(term, {}))
        tidied = tidied[2] if tidied and tidied[:2] == ("*", "-1") else tidied
        if tidied and tidied[0] in ("named", "app"):
            return ["the definition of ", self.glossary.show(tidied, place.letters)]
        return ["the definition of the maximum"]


def _upwards(formula: Tree) -> Tree:
    """`formula` with the smaller side of its conclusion first, unless the other is a number."""
    op, *parts = formula
    if op in ("forall", "implies"):
        return op, parts[0], _upwards(parts[1])
    if op == "and":
        return op, *map(_upwards, parts)
    return (op.replace(">", "<"), *parts[::-1]) if op in (">=", ">") and not isinstance(parts[1], str) else formula

"""A definition by clauses as a Lean definition: a `match` on tuples, with a test for each number in a pattern."""

from collections.abc import Sequence
from typing import NamedTuple

from verifier.kernel.syntax import Tree, parts, substitute
from verifier.lean.sorts import ITEM, argument, outcome
from verifier.lean.terms import Printer
from verifier.lean.text import NotExported


class Clause(NamedTuple):
    """Patterns with a variable in each place that is not matched on, the `tests` on those, and the body."""

    patterns: tuple[Tree, ...]
    tests: tuple[Tree, ...]
    body: Tree


class Definition:
    """The function or row `name`, with the `clauses` that the statement gives it."""

    def __init__(self, printer: Printer, name: str, clauses: Tree, is_row: bool) -> None:
        self._printer, self._name, self._is_row = printer, name, is_row
        self._head = printer.symbols[name].replace("w.", "World.", 1)
        self._clauses = [self._clause(patterns, body) for patterns, body in clauses]
        self.parameters = [self._parameter(i) for i in range(len(clauses[0][0]))]
        widths = printer.sorts.widths
        if is_row and name not in widths:
            widths[name] = next(filter(None, (_width(body, widths) for _, body in clauses)), 1)
        self._places = [outcome(name, i) for i in range(widths[name] if is_row else 1)]

    def _clause(self, patterns: Tree, body: Tree) -> Clause:
        printer, variables, tests = self._printer, {}, []

        def opened(pattern: Tree, place: str) -> Tree:
            if pattern[0] == "make":
                printer.sorts.flow([ITEM], place)
                key = printer.items.constructor(pattern[1], len(pattern) - 2)[1]
                return *pattern[:2], *(opened(part, argument(key, i)) for i, part in enumerate(pattern[2:]))
            if pattern[0] in ("done", "more"):
                return pattern[0], *(opened(part, place) for part in pattern[1:])
            printer.sorts.unify(place, new := printer.unique("x" if isinstance(pattern, str) else pattern[1]))
            if isinstance(pattern, str):
                tests.append(("==", ("var", new), pattern))
            else:
                variables[pattern[1]] = new
            return "var", new

        shapes = tuple(opened(pattern, argument(self._name, i)) for i, pattern in enumerate(patterns))
        return Clause(shapes, tuple(tests), printer.fresh(body, variables))

    def _parameter(self, i: int) -> str:
        """A variable for an argument. The clauses that give it a name of their own are changed to use this one."""
        pattern = self._clauses[0].patterns[i]
        new = self._printer.unique(pattern[1] if pattern[0] == "var" else "x" if pattern[0] == "make" else "n")
        self._printer.sorts.unify(new, argument(self._name, i))
        if not any(clause.patterns[i][0] == "make" for clause in self._clauses):
            for j, (patterns, tests, body) in enumerate(self._clauses):
                image = ("-", ("var", new), "1") if patterns[i][0] == "more" else ("var", new)
                images = dict.fromkeys(_variables(patterns[i : i + 1]), image)
                self._clauses[j] = Clause(patterns, _each(tests, images), substitute(body, images))
        return new

    def signature(self, given: Sequence[str]) -> str:
        """The parameters with their types, given their identifiers."""
        pairs = zip(given, self.parameters, strict=True)
        return "(w : World K)" + "".join(f" ({x} : {self._printer.sorts.type(place)})" for x, place in pairs)

    def _result(self) -> str:
        return self._printer.row_type(self._places) if self._is_row else self._printer.sorts.type(*self._places)

    def declaration(self, body: str, given: Sequence[str]) -> str:
        """The definition, with this `body`."""
        return f"noncomputable def {self._head} {self.signature(given)} : {self._result()} :=\n  {body}"

    @property
    def counts_down(self) -> bool:
        """Whether it is a recursion on a whole number."""
        return any(part[0] in ("done", "more") for c in self._clauses for x in c.patterns for part, _ in parts(x))

    def text(self) -> str:
        """The definition."""
        with self._printer.binding(self.parameters) as given:
            return self.declaration(self._recursion(given) if self.counts_down else self._match(self._clauses), given)

    def _body(self, body: Tree) -> str:
        return self._printer.row(body, self._places) if self._is_row else self._printer.into(body, self._places[0], 0)

    def _match(self, clauses: list[Clause], indent: str = "\n  ") -> str:
        taken = [i for i in range(len(self.parameters)) if any(c.patterns[i][0] == "make" for c in self._clauses)]
        if not taken:
            return self._chain(clauses, indent)
        arms, seen = [], []
        for i, clause in enumerate(clauses):
            if (shape := _shape(clause.patterns)) not in seen:
                seen.append(shape)
                patterns = [clause.patterns[j] for j in taken]
                with self._printer.binding(_variables(patterns)):
                    left = ", ".join(self._printer.typed(x, self._is_item(x), 0) for x in patterns)
                    arms.append(f"| {left} => {self._chain(clauses[i:], indent + '  ')}")
        arms.append(f"| {', '.join('_' * len(taken))} => default")
        return indent.join([f"match {', '.join(self._printer.scope[self.parameters[i]] for i in taken)} with", *arms])

    def _is_item(self, pattern: Tree) -> bool:
        return self._printer.sorts.is_item(*self._printer.sources(pattern))

    def _chain(self, clauses: list[Clause], indent: str) -> str:
        """The first clause, whose tuples fit; and if its numbers may not, the later ones that might."""
        first, *later = clauses
        if not first.tests:
            return self._body(first.body)
        later = [clause for clause in later if all(map(_overlap, first.patterns, clause.patterns))]
        if not later:
            rest = "default"
        elif _shape(later[0].patterns) == _shape(first.patterns):
            images = {x: ("var", y) for x, y in zip(*map(_variables, (later[0].patterns, first.patterns)), strict=True)}
            renamed = Clause(first.patterns, _each(later[0].tests, images), substitute(later[0].body, images))
            rest = self._chain([renamed, *later[1:]], indent)
        else:
            rest = f"({self._match(later, indent + '  ')})"
        return (
            f"if _ : {self._printer.condition(('and', *first.tests))} then {self._body(first.body)}{indent}else {rest}"
        )

    def _ends(self) -> tuple[Tree, Tree]:
        """The bodies for 0 and for n + 1."""
        bodies = {c.patterns[0][0]: c.body for c in self._clauses if not c.tests and not any(_shape(c.patterns[1:]))}
        if len(self._clauses) != 2 or bodies.keys() != {"done", "more"}:
            raise NotExported(f"{self._name} counts down and also matches on its other arguments")
        return bodies["done"], bodies["more"]

    def _recursion(self, given: list[str]) -> str:
        printer, (done, more), (n, *rest) = self._printer, self._ends(), given
        others, own, less = "".join(f" {x}" for x in rest), self._name, ("-", ("var", self.parameters[0]), "1")

        def inner(tree: Tree) -> Tree:
            if tree == less or isinstance(tree, str):
                return ("var", self.parameters[0]) if tree == less else tree
            return tuple(map(inner, tree))

        outer, printer.symbols[own] = printer.symbols[own], "(fun _ : K => v)"
        step = f"fun {n} v{others} => {self._body(inner(more))}"
        printer.symbols[own] = outer
        types = [printer.sorts.type(place) for place in self.parameters[1:]]
        base = f"fun{others} => " * bool(rest) + self._body(done)
        return f"recur (X := {' → '.join([*types, self._result()])}) ({base})\n    ({step}) {n}{others}"

    def lemmas(self, rule: str, *more: str) -> list[str]:
        """The two clauses of a recursion on a whole number, each shown by `rule`_done or by `rule`_more and `more`."""
        with self._printer.binding(self.parameters) as given:
            call, lemmas = " ".join([self._printer.symbols[self._name], *given]), []
            cases = (f"-{given[0]}", f"{given[0]} - 1"), self._ends(), ([f"{rule}_done"], [f"{rule}_more", *more])
            for i, (natural, body, (first, *rest)) in enumerate(zip(*cases, strict=True)):
                sides, f = (call, self._body(body)), ""
                if self._is_row:
                    sides, f = (f"Row.mean ({call}) f", f"Row.mean ({sides[1]}) f"), " (f)"
                lemmas.append(
                    f"theorem {self._head}.clause_{i} {self.signature(given)}{f} (ok : Natural ({natural})) :\n"
                    f"    {' = '.join(sides)} := by\n"
                    f"  unfold {self._head}\n  rw [{', '.join([f'{first} ok', *rest])}]\n  try rfl"
                )
        return lemmas


def _variables(patterns: Sequence[Tree]) -> list[str]:
    found: list[str] = []
    for op, *args in patterns:
        found += args if op == "var" else _variables(args[op == "make" :])
    return found


def _shape(patterns: Sequence[Tree]) -> tuple[Tree, ...]:
    return tuple((x[1], _shape(x[2:])) if x[0] == "make" else None for x in patterns)


def _overlap(x: Tree, y: Tree) -> bool:
    return "var" in (x[0], y[0]) or ((x[1], len(x)) == (y[1], len(y)) and all(map(_overlap, x[2:], y[2:])))


def _each(trees: tuple[Tree, ...], images: dict[str, Tree]) -> tuple[Tree, ...]:
    return tuple(substitute(tree, images) for tree in trees)


def _width(row: Tree, widths: dict[str, int]) -> int | None:
    """How many parts the outcomes of `row` have, if it shows that."""
    op, *args = row
    if op in ("just", "app"):
        return len(args) if op == "just" else widths.get(args[0])
    inner = args if op == "+" else args[1:] if op == "if" else args[-1:]
    return next(filter(None, (_width(part, widths) for part in inner)), None)

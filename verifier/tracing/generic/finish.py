"""The last pass over a statement: plain names for variables, and just the definitions that it needs, in order."""

from ast import literal_eval
from collections.abc import Callable, Iterator, Mapping

from verifier.core.canonical import is_numeral
from verifier.tracing.generic import logic
from verifier.tracing.generic.builder import Builder, Clause, Entry
from verifier.tracing.generic.logic import OutOfReach, Tree


def finish(builder: Builder, resolve: Callable[[Tree], Tree]) -> Entry:
    """The statement of `builder`, with `resolve` applied to each operation."""
    statement = _Finisher(builder, resolve).statement()
    for numeral in _numerals(statement) if builder.has_same else ():
        raise OutOfReach(f"`same` may meet the letter {numeral}, which is text; make that letter a number")
    return statement


def _numerals(data: object) -> Iterator[str]:
    """The letters anywhere in `data` that are text for a number."""
    match data:
        case "make", str(tag) if tag.startswith("'") and is_numeral(literal_eval(tag)):
            yield tag
        case dict() | tuple() | list():
            for part in data.values() if isinstance(data, dict) else data:
                yield from _numerals(part)


class _Finisher:
    def __init__(self, builder: Builder, resolve: Callable[[Tree], Tree]) -> None:
        self._builder, self._resolve = builder, resolve
        self._definitions: list[Entry] = []
        self._machines: dict[str, Entry] = {}
        self._met: set[str] = set()
        self._owners = {
            member["name"]: name
            for name, definition in builder.definitions.items()
            for member in definition.get("members", (definition,))
        }

    def statement(self) -> Entry:
        builder = self._builder
        assumptions, conditions, goals = (
            [{**entry, "formula": self._term(entry["formula"])} for entry in entries]
            for entries in (builder.assumptions, builder.conditions, builder.goals)
        )
        return {
            "draws": sorted(builder.draws.values(), key=lambda draw: draw["is"] != "set"),
            "machines": self._machines,
            "definitions": self._definitions,
            "assumptions": assumptions,
            "goals": [*{goal["formula"]: goal for goal in conditions}.values(), *goals],
        }

    def _term(self, term: Tree, scope: Mapping[str, str] = {}) -> Tree:
        term = logic.rewrite(term, lambda part: self._power(part) if part[0] == "power" else self._resolve(part))
        for part in logic.subterms(term):
            if part[0] == "app":
                self._need(part[1])
        return logic.tidy(term, scope)

    def _power(self, part: Tree) -> Tree:
        """("power", n, x) is x to the power of an integer n that is not negative."""
        builder = self._builder
        if (name := builder.name("power", "power")) not in builder.definitions:
            n, x = builder.variable("n"), builder.variable("x")
            clauses = [((("done",), x), "1"), ((("more", n), x), logic.multiply(x, logic.app(name, n, x)))]
            self._owners[name] = builder.define(name, "function", clauses, **{"as": ("power",)})
        return logic.app(name, *part[1:])

    def _need(self, name: str | None) -> None:
        if name in self._owners and (owner := self._owners[name]) not in self._met:
            self._met.add(owner)
            self._definitions.append(self._definition(self._builder.definitions[owner]))

    def _definition(self, given: Entry) -> Entry:
        entry = dict(given)
        for key in "machine", "policy":
            if machine := entry.get(key):
                self._machines[machine] = rules = self._builder.machines[machine]
                for rule in "start", "step", "act", "after", "percepts":
                    self._need(rules.get(rule))
        for name in *map(entry.get, ("belief", "value")), *map(entry.get("discount", {}).get, ("now", "later")):
            self._need(name)
        if "rate" in entry.get("discount", ()):
            entry["discount"] = {"rate": self._term(entry["discount"]["rate"])}
        if "clauses" in entry:
            entry["clauses"] = tuple(self._clause(*clause) for clause in entry["clauses"])
        if "members" in entry:
            entry["rate"], entry["members"] = self._term(entry["rate"]), tuple(map(self._member, entry["members"]))
        return entry

    def _clause(self, patterns: tuple[Tree, ...], body: Tree) -> Clause:
        scope = logic.plain_names(logic.free_variables(("and", *patterns)), {})
        return tuple(self._term(pattern, scope) for pattern in patterns), self._term(body, scope)

    def _member(self, member: Entry) -> Entry:
        keys: list[str] = [key for key in ("over", "choose") if key in member]
        scope = logic.plain_names((name for key in keys for name, _ in member[key]), {})
        binders = {key: tuple((scope[name], domain) for name, domain in member[key]) for key in keys}
        return {**member, **binders, **{key: self._term(member[key], scope) for key in ("reward", "next")}}

"""A statement under construction: its draws, definitions, assumptions and goals."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

from verifier.core.history import BLANK
from verifier.core.recipe import Recipe
from verifier.scalars import tape
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.forks import Way
from verifier.tracing.generic.logic import SERIAL, Binders, OutOfReach, Tree
from verifier.tracing.generic.reals import Real, Whole
from verifier.tracing.generic.stand_ins import UNIT, Domain, Letter, Opaque, real_term

T = TypeVar("T")
Entry = dict[str, Any]
"""An object of the format, with tuples for lists."""
Clause = tuple[tuple[Tree, ...], Tree]
SELF = "itself"
"""What a definition calls itself, until it has a name. No symbol gets this one."""


class AbstractSet(Opaque):
    """A finite set of any size. `kind` is a plural, such as "actions"; `elements` is the domain of its elements."""

    def __init__(self, builder: Builder, kind: str, elements: Domain) -> None:
        self._builder, self.kind, self.elements = builder, kind, elements
        self.term, self.domain, self._noun, self.recipe = elements.term, elements, f"the set of {kind}", Recipe(kind)

    def element(self, term: Tree) -> Letter | Real:
        """The stand-in for the element `term`."""
        noun = f"one of the {self.kind}"
        return Real(term, self.elements, noun) if self.elements.unit else Letter(term, self.elements, noun)

    def stand_in(self, name: str) -> Letter | Real:
        """A new variable for any element."""
        self._builder.has_binders = True
        element = self.element(self._builder.variable(name, self.elements))
        element.recipe = Recipe(name)
        return element

    def __contains__(self, letter: object) -> bool:  # type: ignore[override]
        return self.elements.holds(letter) or self._refuse("asked whether it has a letter that it may lack")


class Builder:
    """The parts of one statement. Terms may mention a definition before it is made; `finish` puts them in order."""

    def __init__(self) -> None:
        self.draws: dict[str, Entry] = {}
        self.machines: dict[str, Entry] = {}
        self.definitions: dict[str, Entry] = {}
        self.assumptions: list[Entry] = []
        self.goals: list[Entry] = []
        self.conditions: list[Entry] = []
        """The goals that make the others well defined."""
        self.before_assumptions: list[int] = []
        """For each of the body's assumptions, how many conditions there were when it was made."""
        self.domains: dict[str, Domain | None] = {}
        """That of each variable."""
        self.sets: dict[str, AbstractSet] = {}
        self.mapping: list[tuple[Tree, Tree]] = []
        """For each map under way, the history that is mapped and the variable for what precedes a step."""
        self.running = 0
        """How many functions are being explored, one inside another."""
        self.has_bits = False
        """Whether a drawn string of bits has a stand-in for each."""
        self.has_binders = False
        """Whether a function of the body's has been called once for all the elements of a set."""
        self.has_same = False
        """Whether a stand-in is compared by `same`, which reads a numeral as its number where `==` does not."""
        self._names: dict[Hashable, str] = {object(): SELF}
        self._serials = count()
        self._guards: list[Tree] = []

    def name(self, stem: str, key: Hashable) -> str:
        """The name of the symbol `key`, which is `stem` unless another has taken that."""
        if key not in self._names:
            taken = set(self._names.values())
            self._names[key] = next(x for n in count(1) if (x := stem if n == 1 else f"{stem}_{n}") not in taken)
        return self._names[key]

    def variable(self, stem: str, domain: Domain | None = None) -> Tree:
        """A new variable. It is never the blank, which has clauses of its own."""
        if domain and any(member is BLANK for member in domain.members):
            raise OutOfReach("a letter that may be None would need a variable")
        self.domains[name := f"{stem.replace(SERIAL, '')}{SERIAL}{next(self._serials)}"] = domain
        return logic.var(name)

    def binders(self, *variables: Tree) -> Binders:
        """The binders of `variables`, each over its domain."""
        return tuple((name, domain.term if (domain := self.domains[name]) else "any") for _, name in variables)

    def set(self, kind: str, stem: str, members: Iterable[object] = (), unit: bool = False) -> AbstractSet:
        """The drawn set `kind`, called `stem`. It has `members`; if `unit`, its elements are numbers from 0 to 1."""
        if kind not in self.sets:
            elements = Domain(("set", name := self.name(stem, ("set", kind))), unit, members)
            bounds = {"at_least": "0", "at_most": "1"} if unit else {}
            holds = tuple(map(str, elements.members))
            self.draws[name] = {"name": name, "is": "set", "holds": holds, **bounds, "says": kind}
            self.sets[kind] = AbstractSet(self, kind, elements)
        return self.sets[kind]

    def draw(self, stem: str, key: Hashable, kind: str, **entries: object) -> str:
        """The name of the drawn "function" or "row" `key`, which has these `entries` if it is new."""
        name = self.name(stem, ("draw", key))
        self.draws.setdefault(name, {"name": name, "is": kind, **entries})
        return name

    def define(self, name: str, kind: str, clauses: Iterable[Clause] | None = None, /, **entries: object) -> str:
        """Give `name` a definition of this `kind`."""
        listed = {} if clauses is None else {"clauses": tuple(clauses)}
        self.definitions[name] = {"name": name, "is": kind, **listed, **entries}
        return name

    @contextmanager
    def guarded(self, premise: Tree) -> Iterator[None]:
        """What is required within the block need hold only where the formula `premise` does."""
        self.flush()
        self._guards.append(premise)
        try:
            yield
            self.flush()
        finally:
            self._guards.pop()

    def closed(self, formula: Tree) -> Tree:
        """That `formula` holds for all values of its free variables."""
        variables = [logic.var(name) for name in logic.free_variables(formula)]
        loose = [x for x in variables if self.domains[x[1]] == UNIT]
        bounds = logic.every(*(bound for x in loose for bound in ((">=", x, "0"), ("<=", x, "1"))))
        return logic.bind("forall", self.binders(*variables), logic.implies(bounds, formula))

    @property
    def premises(self) -> list[Tree]:
        """The formulas that hold around the term at hand."""
        return [part for guard in self._guards for part in (guard[1:] if guard[0] == "and" else [guard])]

    def require(self, formula: Tree, says: str) -> None:
        """Add a side condition, for all values of its free variables."""
        premises, variables = self.premises, set(logic.free_variables(formula))
        for premise in premises[::-1]:  # a premise that is only about other variables is left out
            variables.update(own if variables.intersection(own := logic.free_variables(premise)) else ())
        kept = (x for x in premises if not (own := logic.free_variables(x)) or variables.intersection(own))
        closed = self.closed(logic.implies(logic.every(*kept), formula))
        self.conditions.append({"formula": closed, "kind": "condition", "says": says})

    def require_horizon(self, m: object) -> None:
        """Require that the horizon `m` is not negative, unless the bounds of its parts say so."""
        if not isinstance(m, Whole):
            return
        least = [self._least(part) if factor > 0 else None for part, factor in m.multiples.items()]
        if (
            None in least
            or m.constant + sum(k * (x or 0) for k, x in zip(m.multiples.values(), least, strict=True)) < 0
        ):
            self.require((">=", m.term, "0"), "a horizon is not negative")

    def _least(self, part: Tree) -> int | None:
        """A lower bound of the whole number `part`, if it plainly has one."""
        if part[0] == "app":
            draw = self.draws.get(part[1], {})
            return int(draw["at_least"]) if draw.get("values") == "nat" else None
        return 0 if part[0] == "length" or (part[0] == "var" and self.domains[part[1]] == Domain("nat")) else None

    def flush(self) -> None:
        """Require the side conditions that are on the tape, except those that the bounds of the draws state."""
        for condition in tape.take_conditions():
            quantity = real_term(condition.quantity)
            if not (condition.relation == ">=" and self._is_drawn_weight(quantity)):
                self.require((condition.relation, quantity, "0"), condition.says)

    def _is_drawn_weight(self, term: Tree) -> bool:
        """Whether `term` is a product of numbers and draws that are not negative, or 1 less a drawn probability."""
        if isinstance(term, str) or term[0] == "*":
            return term[0] != "-" if isinstance(term, str) else all(map(self._is_drawn_weight, term[1:]))
        drawn = term[2] if term[:2] == ("-", "1") else term
        draw = self.draws.get(drawn[1], {}) if drawn[0] == "app" else {}
        return draw.get("is") == "row" or (
            drawn is term and str(draw.get("at_least", draw.get("above", "-")))[0] != "-"
        )

    def explore(self, code: Callable[[], T], known: Mapping[Tree, bool] = {}) -> list[Way[T]]:
        """Every way through `code`. The side conditions of each are required where it is taken."""

        def run() -> T:
            before = len(self.conditions)
            result = code()
            self.flush()
            if refusals := tape.concretisations():  # the code may have caught the exception
                raise tape.Concretised(refusals[0])
            met, self.conditions[before:] = self.conditions[before:], []
            for condition in met:
                self._require_where(forks.premise(forks.answers_so_far()), condition)
            return result

        self.flush()
        self.running += 1
        guards, self._guards = self._guards, []  # what comes of the code is kept, and used under other premises too
        try:
            return forks.explore(run, known)
        finally:
            self.running -= 1
            self._guards = guards

    def _require_where(self, premise: Tree, condition: Entry) -> None:
        if premise == logic.TRUE:
            self.conditions.append(condition)
            return
        formula = condition["formula"]
        self.require(logic.implies(premise, formula[2] if formula[0] == "forall" else formula), condition["says"])

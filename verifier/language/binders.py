"""Sums, maxima and "for all" over a set, and if-then-else, as terms.

The function that gives the body is called at once, so the node is closed data. Over a listed set it is called on each
element, and the node abbreviates the unrolled sum, maximum or conjunction. Over an `Abstract` set it is called once, on
a stand-in for any element.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, NoReturn, Protocol, Self, cast

from verifier.core.canonical import canonical
from verifier.core.environment import Environment
from verifier.core.frozen import freeze_for_all
from verifier.core.letters import in_order
from verifier.core.policy import Policy
from verifier.core.recipe import Recipe
from verifier.decide import logic
from verifier.errors import IllFormed, a_kind, calling
from verifier.language.guards import guarded
from verifier.language.outcomes import at_outcomes
from verifier.language.terms import Formula, Meanings, Node, Term, defined, formula, term
from verifier.scalars import tape
from verifier.scalars.piecewise import select
from verifier.scalars.symbolic import RELATIONS, Scalar, exact

Kind = Literal["sum", "max", "min", "all", "mean", "total", "derivative"]
_UNROLLED = {"sum": "+", "max": "max", "min": "min", "all": "and"}


class Abstract(Protocol):
    """A set of any size. It cannot be listed."""

    def stand_in(self, name: str) -> object:
        """A fresh variable called `name`, which stands for any element."""


class Universe(Protocol):
    """Hands out the abstract sets and the stand-ins of a trace for all sizes."""

    def times(self, start: object, stop: object) -> Abstract:
        """The whole numbers from `start`, short of `stop`."""

    def histories(self, alphabets: Sequence[Any], before: object) -> Abstract:
        """The histories that are shorter than `before`, or with None all of them."""

    def reachable(self, mu: Environment, pi: Policy, before: object) -> Abstract:
        """Those of them that have a positive probability."""

    def outcomes(self, distribution: Any, names: Sequence[str]) -> Sequence[tuple[object, ...]]:
        """Outcomes of `distribution` that together stand for all, with a fresh variable for each abstract part."""

    def mass(self, chances: Sequence[Scalar]) -> Scalar:
        """The total of a machine's row, in which one chance may stand for those of many outcomes."""


universe: ContextVar[Universe | None] = ContextVar("universe", default=None)
"""It is set during a trace for all sizes."""


class Listed(tuple[object, ...]):
    """A finite set that prints as its recipe, and not as its elements. One with no arguments goes without saying."""

    recipe: Recipe

    def __new__(cls, elements: Iterable[object] = (), recipe: Recipe = Recipe("set")) -> Self:  # noqa: B008
        made = super().__new__(cls, elements)
        made.recipe = recipe
        return made


class Possible(Sequence[object]):
    """A finite set, each of whose candidates belongs to it only where its premise holds.

    A binder carries the premises along. Any other use asks for the members, so the premises must then be decided.
    """

    def __init__(self, candidates: Iterable[tuple[object, Formula]], is_sure: bool, recipe: Recipe) -> None:
        self._candidates, self._is_sure, self.recipe = tuple(candidates), is_sure, recipe

    @cached_property
    def _evaluated(self) -> tuple[list[object], bool]:
        """The candidates that may belong, and whether all of them do."""
        facts = [(candidate, premise.evaluate()) for candidate, premise in self._candidates]
        return [x for x, fact in facts if fact is not False], all(isinstance(fact, bool) for _, fact in facts)

    def _members(self) -> list[object]:
        members, is_decided = self._evaluated
        if not is_decided:
            tape.note_concretisation(
                f"the members of {self.recipe.name}(...) depend on drawn numbers, and were listed outside a sum_over or"
                " a for_all"
            )
        return members

    def __iter__(self) -> Iterator[object]:
        return iter(self._members())

    def __len__(self) -> int:
        return len(self._members())

    def __getitem__(self, at: Any) -> Any:
        return self._members()[at]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))


@dataclass(frozen=True, eq=False)
class Binding:
    """The sum, maximum, minimum or conjunction of `bodies`, as the variable `name` goes over `domain`.

    `bodies[i]` is the body at `elements[i]`. An abstract domain has one element, its stand-in. For the kind
    "mean" the domain is a distribution, and each element is a tuple with one part for each word of `name`. For
    "total" it is a `runs.Total`, and for "derivative" the point.
    """

    kind: Kind
    name: str
    domain: object
    elements: tuple[object, ...]
    bodies: tuple[Any, ...]
    title: str = "f"
    """What the body is called, where it cannot be printed as one formula."""


def is_abstract(domain: object) -> bool:
    """Whether `domain` is an `Abstract` set."""
    return hasattr(type(domain), "stand_in")


def binding_of(node: Node) -> Binding | None:
    """What `node` binds, if it is a binder. Over a listed set its op is "defined", and otherwise "bind"."""
    first = node.args[0] if node.op == "bind" else node.args[1][0] if node.op == "defined" and node.args[1] else None
    return first if isinstance(first, Binding) else None


def bind(kind: Kind, name: str, domain: object, body: Callable[[Any], object]) -> Node:
    """The binder of one variable: a formula for the kind "all", and otherwise a term."""
    made, coerce = (Formula, formula) if kind == "all" else (Term, term)
    if is_abstract(domain):
        body = freeze_for_all(body)
        variable = cast(Abstract, domain).stand_in(name)
        return made("bind", Binding(kind, name, domain, (variable,), (coerce(body(variable)),)), meaning=unlisted)
    if isinstance(domain, str) or not isinstance(domain, Iterable):
        raise IllFormed(f"{name} must go over a set such as w.actions, and not over {a_kind(domain)}")
    if isinstance(domain, Possible) and kind not in ("sum", "all"):
        if not domain._is_sure:
            raise IllFormed(f"which values {name} takes depends on the draws, so it can go only in a sum or a for_all")
        domain = Listed(domain, domain.recipe)
    elements = tuple((x for x, _ in domain._candidates) if isinstance(domain, Possible) else in_order(domain))
    if not elements and kind in ("max", "min"):
        raise IllFormed(f"a maximum or minimum over {name} needs at least one element")
    if isinstance(domain, Possible):
        bodies = tuple(coerce(x) for x in at_outcomes(body, [*zip(elements)], domain._is_sure))
    else:
        bodies = tuple(coerce(calling(body, element)) for element in elements)
    binding = Binding(kind, name, domain if isinstance(domain, Listed | Possible) else elements, elements, bodies)
    if isinstance(domain, Possible):
        guard: Any = Formula.implies if kind == "all" else lambda premise, x: if_else(premise, x, 0)
        bodies = tuple(guard(premise, x) for (_, premise), x in zip(domain._candidates, bodies, strict=True))
    return cast(Node, defined(kind, (binding,), made(_UNROLLED[kind], *bodies)))


def computed(what: str, value: object) -> Term:
    """A `value` that has no unrolling, so that replay cannot check it. `what` says what it is."""
    return Term("computed", what, exact(value), meaning=lambda _, x: x)


def unlisted(binding: Binding) -> NoReturn:
    """The meaning of a binder over an abstract set: it has no one value."""
    tape.concretise(f"the values of {binding.name} were listed")


def variable_names(body: object, count: int, stem: str = "x") -> list[str]:
    """The names of the `count` parameters of `body`, which a formula prints as its variables."""
    if not callable(body):
        raise IllFormed("the last argument is a function of the variable, as in sum_over(w.actions, lambda a: ...)")
    signature = inspect.signature(body)
    try:
        given = signature.bind(*range(count)).arguments
    except TypeError:
        raise IllFormed(f"the function must take {count} argument{'s' * (count != 1)}, one for each set") from None
    names = [name for name, at in given.items() if isinstance(at, int)]
    return names + [f"{stem}{at or ''}" for at in range(len(names), count)]


def title_of(body: object) -> str:
    """The name of the function `body`, or f if it has none."""
    name = getattr(body, "__name__", "")
    return name if name.isidentifier() else "f"


def _nested(kind: Kind, given: tuple[Any, ...]) -> Node:
    if len(given) < 2:
        raise IllFormed("give a set and a function of its elements, as in sum_over(w.actions, lambda a: ...)")
    *sets, body = given
    names = variable_names(body, len(sets))
    return _inner(kind, tuple(names), tuple(map(_lasting, sets)), body)


def _lasting(domain: Any) -> object:
    """`domain`, which can then be gone through more than once."""
    if not hasattr(type(domain), "__next__"):
        return domain
    if not (elements := tuple(domain)):
        raise IllFormed("a set is an iterator with nothing in it, and may have been used up; make it a list")
    return elements


def _inner(kind: Kind, names: tuple[str, ...], domains: tuple[object, ...], body: Any, *chosen: object) -> Node:
    """The binders over the sets that are left. A snapshot sees into a `partial`, and so watches the sets' elements."""
    if (at := len(chosen)) == len(domains):
        return cast(Node, body(*chosen))
    return bind(kind, names[at], domains[at], partial(_inner, kind, names, domains, body, *chosen))


def sum_over(*sets_and_body: object) -> Term:
    """Σ over one set or several, as in `sum_over(w.observations, w.rewards, lambda o, r: ...)`."""
    return cast(Term, _nested("sum", sets_and_body))


def max_over(*sets_and_body: object) -> Term:
    """The maximum over one set or several, as in `max_over(w.actions, lambda a: ...)`."""
    return cast(Term, _nested("max", sets_and_body))


def min_over(*sets_and_body: object) -> Term:
    """The minimum over one set or several, as in `min_over(w.actions, lambda a: ...)`."""
    return cast(Term, _nested("min", sets_and_body))


def for_all(*sets_and_body: object) -> Formula:
    """The formula that holds at every element of one set or several, as in `for_all(w.actions, lambda a: ...)`."""
    return cast(Formula, _nested("all", sets_and_body))


def times(*ends: Any) -> Any:
    """The whole numbers of `range(stop)` or `range(start, stop)`, as a set. Its ends may be drawn horizons."""
    if not 1 <= len(ends) <= 2 or not all(isinstance(end, int | tape.Sealed) for end in ends):
        raise IllFormed("times takes a stop, or a start and a stop, which are whole numbers")
    if (sizes := universe.get()) is not None and not all(isinstance(end, int) for end in ends):
        return sizes.times(*(0, *ends)[-2:])
    return Listed(range(*ends), Recipe("times", ends))


def same(x: object, y: object) -> Formula:
    """The formula that two letters are equal. Unlike `==`, it can be said of letters from an alphabet of any size.

    They are compared by value, as the arguments of a drawn function are: "1/2" is the reward 1/2.
    """
    if isinstance(x, Node) or isinstance(y, Node):
        return term(x) == term(y)  # type: ignore[no-any-return, unused-ignore]
    values = canonical(x), canonical(y)
    if tape.has_stand_in(values):
        return Formula("same", *values, meaning=lambda *_: tape.concretise("two letters were compared"))
    if isinstance(equal := values[0] == values[1], Node):
        raise IllFormed("same compares letters; compare terms and functions of states with ==")
    return cast(Formula, defined("same", (x, y), term(0) == int(not equal)))


class Conditional(Term):
    """The operation "if", on a formula and two terms. Where the formula is decided, only one term is evaluated."""

    __slots__ = ()

    def evaluate(self, special: Meanings | None = None) -> Scalar:
        condition, then, otherwise = self.args
        if isinstance(fact := condition.evaluate(special), bool):
            return (then if fact else otherwise).evaluate(special)
        return _selected(fact, self.under(fact, then, special), self.under(logic.negate(fact), otherwise, special))

    @staticmethod
    def under(premise: logic.Fact, branch: Node, special: Meanings | None) -> Scalar:
        """The value of `branch`, which need be defined only where `premise` holds."""
        with guarded(premise):
            return branch.evaluate(special)


def _selected(fact: logic.Open, then: Scalar, otherwise: Scalar) -> Scalar:
    if fact.op in RELATIONS:
        return select(fact.op, fact.args[0] - fact.args[1], then, otherwise)
    if fact.op not in ("and", "or"):
        raise IllFormed("the condition of if_else cannot hold exists_prior")
    for part in fact.args:
        chosen = _selected(part, then, otherwise)
        then, otherwise = (chosen, otherwise) if fact.op == "and" else (then, chosen)
    return chosen


def if_else(condition: Formula | bool, then: object, otherwise: object) -> Term:
    """The term `then` where `condition` holds, and `otherwise` elsewhere. Only the one that applies need be defined."""
    if isinstance(condition, bool):
        return term(then if condition else otherwise)
    return Conditional("if", formula(condition), term(then), term(otherwise))

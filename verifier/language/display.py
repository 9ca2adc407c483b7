"""Terms, formulas and what they mention, as trees of plain lists that a report can print without running anything.

["number", "1/2"]   ["text", label]   ["name", name]   ["apply", name, *arguments]   ["tuple", *items]
["history", *steps], each a ["tuple", action, observation, reward]   ["opening", observation, history]
["exists", name, domain, codomain, *cases]   ["exists_prior", name, size, formula]
["over", the kind of a binder, its variables in one text, its domain or None, body]
["optimal", environment, discount, horizon, history]
[op, *operands], for arithmetic, relations and connectives; and for the leaves of `quantities` and `properties`,
with their arguments in order. An argument that is left out (no policy, no horizon, any action) is None.
"""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from itertools import chain, count
from typing import Any

from verifier.core.history import ANY, History, opening_of
from verifier.core.letters import label
from verifier.core.recipe import Made, Recipe, identity
from verifier.language.binders import Binding, Listed, binding_of
from verifier.language.distributions import Distribution
from verifier.language.properties import Cases
from verifier.language.quantities import OptimalActions
from verifier.language.terms import ARITHMETIC, RELATIONS, Node
from verifier.scalars.symbolic import Symbolic, Variable, is_number

Tree = Any
MAX_DEPTH, MANY_PARTS = 48, 50_000
MAX_OPERANDS = 12
"""A longer list of operands ends in ["more", how many were left out]."""


class _Named(list[Any]):
    """The tree ["name", name] of a machine or a function that is not drawn. `identity` tells it from its namesakes."""

    identity = 0


def _named(name: str, thing: object) -> Tree:
    made = _Named(["name", name])
    made.identity = identity(thing) if isinstance(thing, Made) else id(thing)
    return made


class Spelling:
    """Rewrites the trees of one run so that no two objects in them have one name. The `drawn` names stay."""

    def __init__(self, drawn: Iterable[str]) -> None:
        self._taken = set(drawn)
        self._names: dict[tuple[str, int], str] = {}

    def __call__(self, shown: Tree) -> Tree:
        if isinstance(shown, dict):
            return {key: self(part) for key, part in shown.items()}
        if not isinstance(shown, _Named):
            return list(map(self, shown)) if isinstance(shown, list) else shown
        if (key := (name := shown[1], shown.identity)) not in self._names:
            options = chain((name + "'" * primes for primes in range(3)), (f"{name}_{n}" for n in count(4)))
            self._names[key] = next(option for option in options if option not in self._taken)
            self._taken.add(self._names[key])
        return ["name", self._names[key]]


_reached: ContextVar[tuple[int, Iterator[int]] | None] = ContextVar("reached", default=None)


def tree(thing: object) -> Tree:
    """`thing` as a tree. What is nested past all reading is left out."""
    depth, parts = _reached.get() or (0, count())
    if depth > (MAX_DEPTH if next(parts) < MANY_PARTS else MAX_DEPTH // 4):
        return ["text", "…"]
    token = _reached.set((depth + 1, parts))
    try:
        return _tree(thing)
    finally:
        _reached.reset(token)


def _tree(thing: object) -> Tree:
    if thing is None or thing is ANY:
        return None
    if isinstance(thing, Node):
        if thing.op == "number":
            return tree(thing.args[0])
        if isinstance(thing, Cases):
            return ["exists", thing.name, _listed(thing.domain), _listed(thing.codomain), *_several(thing.args)]
        if binding := binding_of(thing):
            return _bound(binding) or tree(thing.args[2])
        if thing.op == "exists_prior":
            return [thing.op, thing.args[0], len(thing.args[1]), tree(thing.args[2])]
        if thing.op == "unknown":
            return ["apply", thing.args[0], tree(thing.args[1])]
        if thing.op == "defined":
            return _recipe(Recipe(*thing.args[:2]))
        return [thing.op, *_several(thing.args)]
    if isinstance(thing, Binding):
        return _bound(thing)
    if isinstance(thing, OptimalActions):
        return ["optimal", *_several(thing.query)]
    if isinstance(thing, Variable):
        return _recipe(recipe) if (recipe := getattr(thing, "recipe", None)) else ["name", thing.name]
    if is_number(thing) or type(thing) is int:
        return ["number", str(thing)]
    if isinstance(thing, Symbolic):
        return ["text", "?"]
    if isinstance(recipe := getattr(thing, "recipe", None), Recipe):
        own_name = isinstance(thing, Made) and not (recipe.args or thing.is_drawn)
        return _named(recipe.name, thing) if own_name else _recipe(recipe)
    if isinstance(thing, tuple | list):
        steps = ["history" if isinstance(thing, History) else "tuple", *_several(thing)]
        return steps if (opening := opening_of(thing)) is ANY else ["opening", tree(opening), steps]
    if callable(thing):
        name = getattr(thing, "__name__", type(thing).__name__).strip("<>_")
        return _named("function" if name == "lambda" else name, thing)
    return ["text", label(thing)]


def _recipe(recipe: Recipe) -> Tree:
    name, args = recipe
    if name == "over":
        return tree(args[0])
    if not args:
        return ["name", name]
    return [name, *_several(args)] if name in ARITHMETIC or name in RELATIONS else ["apply", name, *_several(args)]


def _bound(binding: Binding) -> Tree:
    """A binder with one body for all its elements; None if that is better written out."""
    domain, names = binding.domain, binding.name.split()
    unrolls = binding.kind in ("sum", "max", "min", "all") and (isinstance(domain, Listed) or type(domain) is tuple)
    over, bodies = _listed(domain) if type(domain) is tuple else tree(domain), list(map(tree, binding.bodies))
    outcomes: Any = binding.elements if isinstance(domain, Distribution) else [(x,) for x in binding.elements]
    roles: list[tuple[Tree, list[Tree]]] = []
    for name, values in zip(names, zip(*outcomes, strict=True), strict=False):
        roles.append((["name", name], list(map(tree, values))))
        if all(isinstance(x, History) for x in values):
            roles.append((["abs", ["name", name]], [tree(len(h)) for h in values]))
    named = bool(bodies) and all(values == [symbol] for symbol, values in roles)
    body = _pattern(bodies, roles) if named or bodies[1:] else _NO_PATTERN
    if body is _NO_PATTERN:
        if unrolls:
            return None
        body = ["apply", binding.title, *(["name", name] for name in names)]
    goes_unsaid = binding.kind != "derivative" and over[0] == "name"
    return ["over", binding.kind, binding.name, None if goes_unsaid else over, body]


_NO_PATTERN = object()
_INFIX = ("+", "-", "*", "/")


def _pattern(trees: list[Tree], roles: list[tuple[Tree, list[Tree]]]) -> Tree:
    """The tree that gives `trees[i]` when each role's symbol is replaced by its i-th value (anti-unification)."""
    first = trees[0]
    if all(other == first for other in trees):
        return first
    for symbol, values in roles:
        if trees == values:
            return symbol
    if not all(isinstance(other, list) and len(other) == len(first) for other in trees):
        return _NO_PATTERN
    parts = [_pattern(list(column), roles) for column in zip(*trees, strict=True)]
    return _NO_PATTERN if any(part is _NO_PATTERN for part in parts) else parts


def _listed(things: Any) -> Tree:
    return ["tuple", *_several(things)]


def text(shown: Tree) -> str:
    """A tree as one short line of plain text, with every operation but arithmetic written as a call."""
    if not isinstance(shown, list):
        return "_" if shown is None else str(shown)
    head, *rest = shown
    if head in ("number", "text", "name"):
        return str(rest[0])
    if head in _INFIX and len(rest) > 1:
        return f" {head} ".join(f"({text(x)})" if x and x[0] in _INFIX else text(x) for x in rest)
    name = rest.pop(0) if head == "apply" else "" if head in ("tuple", "history") else head
    return f"{name}({', '.join(map(text, rest))})"


def _several(things: Any) -> list[Tree]:
    extra = len(things) - MAX_OPERANDS
    return [*map(tree, things[:MAX_OPERANDS]), *([["more", extra]] if extra > 0 else [])]

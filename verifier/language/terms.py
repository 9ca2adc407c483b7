"""Unevaluated terms, and the formulas that comparing them builds. Provers, witnesses and reports walk the same tree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, NoReturn

from verifier.core.frozen.audit import require_functions_outside
from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.errors import IllFormed, a_kind
from verifier.language import guards
from verifier.scalars import symbolic, tape
from verifier.scalars.conversion import to_sympy
from verifier.scalars.symbolic import Scalar, exact

Meanings = Mapping[str, Callable[..., Any]]
"""Other meanings for some operations, as a prover that cannot evaluate them directly supplies."""

ARITHMETIC: dict[str, Any] = {
    "+": lambda *xs: symbolic.total(xs),
    "-": lambda x, y: x - y,
    "*": lambda *xs: math.prod(xs, start=symbolic.ONE),
    "/": guards.divide,
    "^": guards.power,
    "abs": lambda x: symbolic.maximum((x, -x)),
    "max": lambda *xs: symbolic.maximum(xs),
    "min": lambda *xs: -symbolic.maximum(-x for x in xs),
}
RELATIONS = ("==", "!=", ">=", ">", "<=", "<")
CONNECTIVES: dict[str, Callable[[list[Fact]], Fact]] = {
    "and": logic.every,
    "or": logic.some,
    "not": lambda facts: logic.negate(facts[0]),
    "implies": lambda facts: logic.some([logic.negate(facts[0]), facts[1]]),
}


class Node:
    """The operation `op` on `args`. A leaf has a `meaning`, which computes it from its arguments.

    The operation "defined" has the arguments (name, what the name is applied to, the node that it abbreviates).
    """

    __slots__ = ("args", "meaning", "op")

    def __init__(self, op: str, *args: Any, meaning: Callable[..., Any] | None = None) -> None:
        self.op, self.args, self.meaning = op, args, meaning

    def evaluate(self, special: Meanings | None = None) -> Any:
        """The scalar of a term, or the fact of a formula."""
        if self.meaning is None:
            return _evaluate(self, special)
        if self.op not in ("number", "log") and not tape.may_hash():  # the engine would take one outcome for them all
            tape.concretise("a term was evaluated")
        meaning = self.meaning if special is None else special.get(self.op, self.meaning)
        return meaning(*self.args) if self.op == "number" else guards.ask(meaning, self.args, self.op == "log")

    def leaves(self) -> Iterable[Node]:
        """The nodes that have a meaning of their own, from left to right, each once."""
        waiting, seen = [self], set()
        while waiting:
            if id(node := waiting.pop()) not in seen:
                seen.add(id(node))
                if node.meaning is not None:
                    yield node
                else:
                    waiting += reversed(node.args[2:] if node.op == "defined" else node.args)

    def __bool__(self) -> NoReturn:
        raise IllFormed(
            "a formula or term has no truth value, so it cannot go in `if`, `and`, `or`, `not`, `max` or a chain of"
            " comparisons; yield it, or use &, |, ~, .implies, maximum or w.assume"
        )


def _evaluate(root: Node, special: Meanings | None) -> object:
    """Evaluate without recursion, and each shared part once. A false premise leaves its conclusion alone."""
    known: dict[int, Any] = {}
    waiting: list[tuple[Node, list[Any]]] = [(root, [])]
    conclusions: list[tuple[ExitStack, int]] = []
    try:
        while True:
            node, values = waiting[-1]
            parts = node.args[2:] if node.op == "defined" else node.args
            while len(values) < len(parts):
                if values and node.op == "implies":
                    if values[0] is False:
                        values.append(True)
                        continue
                    conclusions.append((guard := ExitStack(), len(known)))
                    guard.enter_context(guards.guarded(values[0]))
                if id(part := parts[len(values)]) not in known:
                    if part.meaning is None and type(part).evaluate is Node.evaluate:
                        waiting.append((part, []))
                        break
                    known[id(part)] = part.evaluate(special)
                values.append(known[id(part)])
            else:
                if node.op == "implies" and values[0] is not False:
                    guard, before = conclusions.pop()
                    guard.close()
                    while values[0] is not True and len(known) > before:  # elsewhere, their conditions are due again
                        known.popitem()
                known[id(node)] = result = _combine(node.op, values)
                waiting.pop()
                if not waiting:
                    return result
                waiting[-1][1].append(result)
    finally:
        for guard, _ in reversed(conclusions):
            guard.close()


def _combine(op: str, values: list[Any]) -> object:
    if op == "defined":
        return values[0]
    if op in ARITHMETIC:
        return ARITHMETIC[op](*values)
    return logic.compare(op, *values) if op in RELATIONS else CONNECTIVES[op](values)


def _is_vector(x: object) -> bool:
    """Whether `x` is a function of states, which takes over any arithmetic that it is part of."""
    return hasattr(type(x), "pointwise")


def _arithmetic(op: str, reflected: bool = False) -> Callable[[Term, Any], Term]:
    def apply(self: Term, other: object) -> Term:
        if _is_vector(other):
            return NotImplemented
        left, right = (term(other), self) if reflected else (self, term(other))
        return (
            Term(op, *left.args, right)
            if op == left.op and op in "+*" and type(left) is Term
            else Term(op, left, right)
        )

    return apply


def _relation(op: str) -> Any:
    return lambda self, other: NotImplemented if _is_vector(other) else Formula(op, self, term(other))


class Term(Node):
    """A real number, not yet computed. Arithmetic builds terms, and comparison builds a formula."""

    __slots__ = ()
    __add__, __sub__, __mul__, __truediv__, __pow__ = (_arithmetic(op) for op in "+-*/^")
    __radd__, __rsub__, __rmul__, __rtruediv__, __rpow__ = (_arithmetic(op, reflected=True) for op in "+-*/^")
    __eq__, __ne__, __ge__, __gt__, __le__, __lt__ = map(_relation, RELATIONS)

    def __hash__(self) -> NoReturn:
        raise IllFormed("a term cannot be a key, or the argument of a drawn function; use a finite choice")

    def __neg__(self) -> Term:
        return -1 * self

    def __abs__(self) -> Term:
        return Term("abs", self)

    def __scalar__(self) -> Scalar:
        return self.evaluate() if (stand_in := tape.translation(self)) is None else stand_in

    @property
    def expr(self) -> Any:
        """The value, as a sympy expression."""
        scalar = self.evaluate()
        require_functions_outside([self])
        if not symbolic.is_number(scalar):
            tape.note_concretisation("the .expr of a drawn quantity was read")
        return to_sympy(scalar)


class Formula(Node):
    """A statement, not yet decided. Combine formulas with &, |, ~ and `implies`."""

    __slots__ = ()

    def __and__(self, other: Formula) -> Formula:
        return all_of([*self._parts("and"), other])

    def __or__(self, other: Formula) -> Formula:
        return any_of([*self._parts("or"), other])

    def _parts(self, op: str) -> tuple[Formula, ...]:
        return self.args if self.op == op and type(self) is Formula else (self,)

    def __invert__(self) -> Formula:
        return Formula("not", self)

    def implies(self, other: Formula) -> Formula:
        """If this, then `other`."""
        return Formula("implies", self, formula(other))

    def __eq__(self, other: object) -> NoReturn:
        raise IllFormed("formulas cannot be compared; use .implies both ways")


Formulas = Iterator[Formula]
"""What the body of a claim gives."""


def term(given: object) -> Term:
    """`given` as a term: an integer, a fraction, text such as "1/3", or a sympy expression."""
    if isinstance(given, Term):
        return given
    if isinstance(given, bool):
        raise IllFormed("True and False are not numbers; compare terms, so that the formula can be checked")
    number = Term("number", exact(given), meaning=lambda x: x)
    recipe = getattr(given, "recipe", None) if isinstance(given, int) else None
    return defined(recipe.name, recipe.args, number) if recipe else number


def formula(given: object) -> Formula:
    """`given`, which must be a formula."""
    if not isinstance(given, Formula):
        raise IllFormed(
            f"expected a formula, and got {a_kind(given)}; compare terms, such as V(...) == V(...) or term(3) > 2"
        )
    return given


def defined(name: str, applied_to: Iterable[Any], definition: Any) -> Any:
    """The term or formula `definition`, printed as `name` applied to those arguments."""
    return (Formula if isinstance(definition, Formula) else Term)(
        "defined", name, tuple(applied_to), definition if isinstance(definition, Node) else term(definition)
    )


def all_of(formulas: Iterable[Formula]) -> Formula:
    """Every one of `formulas` holds."""
    return Formula("and", *map(formula, formulas))


def any_of(formulas: Iterable[Formula]) -> Formula:
    """At least one of `formulas` holds."""
    return Formula("or", *map(formula, formulas))


def _extreme(op: str, given: tuple[Any, ...]) -> Any:
    if len(given) == 1 and _is_vector(given[0]):
        raise IllFormed("for the extremes of one function of states use largest(v), smallest(v) or q.max()")
    if len(given) == 1 and isinstance(given[0], Mapping):
        raise IllFormed("a maximum or minimum of a mapping could be of either side; give its .values() or its .keys()")
    several = len(given) == 1 and isinstance(given[0], Iterable) and not isinstance(given[0], str)
    options = list(given[0] if several else given)
    if not options:
        raise IllFormed("a maximum or minimum needs at least one term")
    vector = next(filter(_is_vector, options), None)
    return Term(op, *map(term, options)) if vector is None else vector.pointwise(op, *options)


def maximum(*terms: Any) -> Term:
    """The greatest of several terms, or of one iterable of them; of functions of states, pointwise."""
    return _extreme("max", terms)


def minimum(*terms: object) -> Term:
    """The least of several terms, or of one iterable of them; of functions of states, pointwise."""
    return _extreme("min", terms)


def log(x: Any) -> Term:
    """The natural logarithm of a positive number. It is compared through rational enclosures."""
    from verifier.scalars.logarithm import logarithm

    return Term("log", term(x), meaning=lambda argument: logarithm(argument.evaluate()))

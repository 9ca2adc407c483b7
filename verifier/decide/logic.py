"""Statements about scalars. What can be settled by comparing numbers is settled at once, to a plain bool."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from verifier.scalars import tape
from verifier.scalars.symbolic import RELATIONS, Scalar, Variable, is_number


@dataclass(frozen=True, eq=False, slots=True)
class Open:
    """A statement that depends on variables.

    `op` is a relation between two scalars, "and" or "or" of facts, or "exists" or "forall" with (variables, fact).
    """

    op: str
    args: tuple[Any, ...]

    def __bool__(self) -> NoReturn:
        tape.concretise("a statement about symbols was tested for truth")


Fact: TypeAlias = "bool | Open"


def compare(relation: str, left: Scalar, right: Scalar) -> Fact:
    """`left relation right`, for any of the six relations."""
    if relation in ("<=", "<"):
        return compare(relation.replace("<", ">"), right, left)
    if is_number(left) and is_number(right):
        return RELATIONS[relation](left, right)
    return Open(relation, (left, right))


def _connect(op: str, facts: Iterable[Fact], decisive: bool) -> Fact:
    parts: list[Open] = []
    for fact in list(facts):  # every part is evaluated, so that none can hide a division by 0
        if fact is decisive:
            return decisive
        if isinstance(fact, Open):
            parts += fact.args if fact.op == op else [fact]
    return (not decisive) if not parts else parts[0] if len(parts) == 1 else Open(op, tuple(parts))


def every(facts: Iterable[Fact]) -> Fact:
    """The conjunction."""
    return _connect("and", facts, False)


def some(facts: Iterable[Fact]) -> Fact:
    """The disjunction."""
    return _connect("or", facts, True)


def exists(unknowns: Sequence[Variable], fact: Fact) -> Fact:
    """Some values of `unknowns`, within their signs and rows, make `fact` true."""
    return Open("exists", (tuple(unknowns), fact)) if isinstance(fact, Open) else fact


def negate(fact: Fact) -> Fact:
    """The opposite, with the negation pushed down to the relations."""
    if not isinstance(fact, Open):
        return not fact
    if fact.op in RELATIONS:
        return compare({"==": "!=", "!=": "==", ">=": "<", ">": "<="}[fact.op], *fact.args)
    if fact.op in ("and", "or"):
        return (some if fact.op == "and" else every)(map(negate, fact.args))
    return Open("forall" if fact.op == "exists" else "exists", (fact.args[0], negate(fact.args[1])))


def conjuncts(fact: Fact) -> Sequence[Fact]:
    """The parts of a conjunction, or the fact alone."""
    return fact.args if isinstance(fact, Open) and fact.op == "and" else () if fact is True else (fact,)


def parts(fact: Fact) -> Iterator[Open]:
    """`fact` and every statement inside it."""
    if isinstance(fact, Open):
        yield fact
        for part in fact.args:
            yield from parts(part)


def scalars(fact: Fact) -> list[Scalar]:
    """Both sides of every relation in `fact`."""
    return [side for part in parts(fact) if part.op in RELATIONS for side in part.args]


def mapped(fact: Fact, image: Callable[[Scalar], Scalar]) -> Fact:
    """`fact`, with `image(x)` in place of each side x of a relation."""
    if not isinstance(fact, Open):
        return fact
    if fact.op in RELATIONS:
        return compare(fact.op, *map(image, fact.args))
    if fact.op in ("and", "or"):
        return (every if fact.op == "and" else some)(mapped(part, image) for part in fact.args)
    body = mapped(fact.args[1], image)
    return Open(fact.op, (fact.args[0], body)) if isinstance(body, Open) else body

"""Stand-ins, and those for letters. Each carries its term, and either answers exactly or refuses.

A comparison is answered both ways, in two runs. A refusal ends the trace, and never leads to a proof.
"""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Iterable
from enum import Enum
from itertools import islice
from typing import Any, NoReturn

from verifier.core.frozen.callbacks import note_letter
from verifier.core.frozen.equals import are_two_letters
from verifier.core.frozen.kinds import words
from verifier.core.history import ANY, BLANK
from verifier.core.letters import BITS, BitStrings, label
from verifier.core.recipe import Recipe
from verifier.errors import a_kind
from verifier.language.terms import Node
from verifier.provenance import class_owner, is_ours, users_place
from verifier.scalars import symbolic, tape
from verifier.scalars.symbolic import Scalar, Symbolic, is_number
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.answers import answer
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.sites import ONE_SIDED
from verifier.tracing.vetted import PUBLIC

MAX_PARTS = 5_000


class Refusal(str):
    """The words for a question that a stand-in could not answer."""

    stand_in: StandIn
    place: str


_SECOND = frozenset(name for name in ONE_SIDED if name.startswith("__r")) | words(
    "__eq__ __ne__ __lt__ __le__ __gt__ __ge__"
)
"""The methods by which the right operand can have a say."""


def _unless_overridden(operator: Callable[..., object]) -> Callable[..., object]:
    """`operator`, which refuses text or a tuple of a class that would answer in a real value's place."""

    def method(self: StandIn, other: object) -> object:
        if isinstance(other, str | tuple) and class_owner(type(other)) == "user":
            own = (vars(base) for base in type(other).__mro__ if class_owner(base) == "user")
            if not all(map(_SECOND.isdisjoint, own)):
                self._refuse(f"combined with {a_kind(other)}, which has operators of its own")
        return operator(self, other)

    return method


class StandIn(tape.Sealed):
    """Any value that `term` may have. It lies in the `domain`, if there is one."""

    __slots__ = ()
    term: Tree
    domain: Domain | None
    may_be_none = False

    def __getattribute__(self, name: str) -> Any:
        """Its own attributes are for exactrl alone: a real letter may have a field of the same name."""
        found = object.__getattribute__(self, name)
        if name[0] != "_" and not is_ours(sys._getframe(1).f_code) and name not in PUBLIC and not tape.may_hash():
            self._refuse(f"asked for its attribute {name}")
        return found

    def __setattr__(self, name: str, value: object) -> None:
        if not is_ours(sys._getframe(1).f_code) and not tape.may_hash():
            self._refuse("given an attribute")
        object.__setattr__(self, name, value)

    def __init_subclass__(cls) -> None:
        for name in ONE_SIDED.intersection(vars(cls)):
            setattr(cls, name, _unless_overridden(vars(cls)[name]))

    def _refuse(self, verb: str) -> NoReturn:
        refusal = Refusal(f"{self._noun} was {verb}")
        refusal.stand_in, refusal.place = self, users_place()
        tape.concretise(refusal)

    def _is_among(self, letters: tuple[object, ...]) -> bool:
        return bool(self.domain and self.domain.listed and all(member in letters for member in self.domain.members))

    def _same(self, other: object) -> bool:
        return isinstance(other, StandIn) and self.term == other.term


class Opaque(StandIn):
    """A stand-in for something that is not known to be a number."""

    recipe: Recipe | None = None

    def __scalar__(self, *_: object) -> NoReturn:
        self._refuse("used as a number")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse(f"asked for its attribute {name}")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __scalar__
    __pow__ = __neg__ = __abs__ = __divmod__ = __scalar__


class Domain:
    """A set of values, whose `term` is a domain of the format. It is `unit` if they are numbers from 0 to 1."""

    def __init__(self, term: Tree, unit: bool = False, members: Iterable[object] = ()) -> None:
        self.term, self.unit = term, unit
        self.members = members if isinstance(members, tuple) else tuple(members)
        """All of them if it is `listed`, and otherwise those that it is known to have."""
        self.listed = term[0] == "list"

    @staticmethod
    def of(members: Iterable[object]) -> Domain:
        """The domain of just these distinct values."""
        listed = members if isinstance(members, tuple) else tuple(members)
        unit = all(is_number(x) and 0 <= x <= 1 for x in listed)
        return Domain(("list", *map(letter_term, listed)), unit, listed)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Domain) or (self.term, self.unit) != (other.term, other.unit):
            return False
        return self.members is other.members or not any(map(are_two_letters, self.members, other.members))

    def __hash__(self) -> int:
        return hash(self.term)

    def holds(self, value: object) -> bool:
        """Whether `value` plainly lies in it."""
        if isinstance(value, StandIn):
            inner = value.domain
            return inner == self or bool(inner and inner.listed and all(map(self.holds, inner.members)))
        if isinstance(self.members, BitStrings) and type(value) is tuple and len(value) == len(self.members[0]):
            return all(map(Domain.of(BITS).holds, value))
        return letter_term(value) in (self.term[1:] if self.listed else map(letter_term, self.members))


UNIT = Domain("any", unit=True)


class Letter(Opaque):
    """An action, an observation or a hidden state. It is never the blank."""

    def __init__(self, term: Tree, domain: Domain | None = None, noun: str = "a letter") -> None:
        self.term, self.domain, self._noun = term, domain, noun

    def _equals(self, other: object) -> bool:
        if other is BLANK or other is ANY:
            return False
        if (term := letter_term(other)) == self.term:
            return True
        if self.domain and self.domain.listed:  # it is plainer to go through the list
            self._refuse("compared")
        return forks.decide(("==", self.term, term))

    def __eq__(self, other: object) -> Any:
        return NotImplemented if isinstance(other, Node) else answer(self._equals(other), other)

    def __ne__(self, other: object) -> Any:
        return NotImplemented if isinstance(other, Node) else answer(not self._equals(other), other)

    __hash__ = Opaque.__hash__  # type: ignore[assignment]


class Past(Opaque):
    """What a drawn machine remembers."""

    _noun = "the state of a drawn machine"
    domain = None

    def __init__(self, term: Tree) -> None:
        self.term = term


def small(term: Tree) -> Tree:
    """`term`, unless it is too long to write out."""
    if next(islice(logic.subterms(term), MAX_PARTS, None), None):
        raise OutOfReach(f"a number, written out, has more than {MAX_PARTS} parts")
    return term


def real_term(x: Scalar) -> Tree:
    """The term of a scalar."""
    if isinstance(x, StandIn):
        return x.term
    if not isinstance(x, Symbolic):
        return str(x)
    return symbolic.fold([x], _combined)[0]


def _combined(x: Symbolic, parts: list[Tree]) -> Tree:
    if isinstance(x, StandIn):
        return x.term
    if x.op not in _OPERATIONS:
        raise OutOfReach("a number is a symbol that was not drawn from w")
    return small(_OPERATIONS[x.op](*(str(part) if is_number(part) else part for part in parts)))


_OPERATIONS: dict[str, Any] = {
    "+": logic.add,
    "*": logic.multiply,
    "^": lambda base, exponent: ("^", base, exponent),
    "1/": lambda divisor: ("/", "1", divisor),
    "max": lambda *options: ("max", *options),
    "cut": lambda x: x,
}


def letter_term(value: object) -> Tree:
    """The term of an action, an observation or a reward. Two terms are equal exactly when the values are."""
    if isinstance(value, Letter):
        return value.term
    if isinstance(value, Symbolic):
        return real_term(value)
    if isinstance(value, StandIn):
        value._refuse("used as a letter")
    if value is BLANK:
        return "make", "blank"
    note_letter(value)
    if isinstance(value, numbers.Rational):
        return str(symbolic.Rational(int(value.numerator), int(value.denominator)))
    equality: object = type(value).__eq__
    if isinstance(value, tuple) and equality is tuple.__eq__:
        return "make", f"tuple{len(value)}", *map(letter_term, value)
    if isinstance(value, str) and equality is str.__eq__:
        return "make", str.__repr__(value)
    if isinstance(value, Enum) and equality is object.__eq__ and _ENUMS.setdefault(label(value), value) is value:
        return "make", f"<{label(value)}>"
    raise OutOfReach(f"{a_kind(value)} is used as a letter, and not a number, text or a tuple")


_ENUMS: dict[str, Enum] = {}

"""Stand-ins for letters, numbers and sequences. Each carries its term, and either answers exactly or refuses.

A comparison is answered both ways, in two runs. A refusal ends the trace, and never leads to a proof.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from fractions import Fraction
from itertools import islice
from typing import Any, NoReturn

from verifier.core.history import ANY, BLANK, opening_of
from verifier.core.letters import BITS, BitStrings, label
from verifier.core.recipe import Recipe
from verifier.language.terms import Node
from verifier.provenance import package
from verifier.scalars import symbolic, tape
from verifier.scalars.symbolic import Scalar, Symbolic, Variable, exact, is_number
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.logic import OutOfReach, Tree

MAX_PARTS = 5_000
INDEXED = "indexed further back than its last steps"


class Refusal(str):
    """The words for a question that a stand-in could not answer."""

    stand_in: StandIn


class StandIn(tape.Sealed):
    """Any value that `term` may have. It lies in the `domain`, if there is one."""

    __slots__ = ()
    term: Tree
    domain: Domain | None
    may_be_none = False

    def _refuse(self, verb: str) -> NoReturn:
        refusal = Refusal(f"{self._noun} was {verb}")
        refusal.stand_in = self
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
        return isinstance(other, Domain) and (self.term, self.unit) == (other.term, other.unit)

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

    def __eq__(self, other: object) -> bool:  # type: ignore[override]
        if isinstance(other, Node):
            return NotImplemented
        if other is BLANK or other is ANY:
            return False
        if (term := letter_term(other)) == self.term:
            return True
        if self.domain and self.domain.listed:  # it is plainer to go through the list
            self._refuse("compared")
        return forks.decide(("==", self.term, term))

    def __ne__(self, other: object) -> bool:  # type: ignore[override]
        return NotImplemented if isinstance(other, Node) else not self == other

    __hash__ = Opaque.__hash__  # type: ignore[assignment]


class Past(Opaque):
    """What a drawn machine remembers."""

    _noun = "the state of a drawn machine"
    domain = None

    def __init__(self, term: Tree) -> None:
        self.term = term


def _may_be_int(x: object) -> bool:
    """Whether `x` is, or stands for, one of Python's own integers, whose quotients are floats."""
    members = x.domain.members if isinstance(x, Real) and x.domain and x.domain.listed else ()
    return isinstance(x, int | Integer) or any(isinstance(member, int) for member in members)


def _of_ints(result: Scalar, *operands: object) -> Scalar:
    return Integer(real_term(result)) if isinstance(result, Symbolic) and all(map(_may_be_int, operands)) else result


def _arithmetic(combine: Callable[[Tree, Tree], Tree], reflected: bool = False) -> Any:
    def method(self: Real, other: object) -> Scalar:
        if isinstance(other, Node):
            return NotImplemented
        terms = self.term, real_term(self._operand(other))
        return _of_ints(scalar(combine(*(terms[::-1] if reflected else terms))), self, other)

    return method


def _comparison(relation: str, negated: bool = False) -> Any:
    def method(self: Real, other: object) -> bool:
        if isinstance(other, Node):
            return NotImplemented
        if relation == "==" and (other is BLANK or other is ANY or isinstance(other, str | tuple)):
            return negated
        if not isinstance(other, numbers.Rational | Symbolic):
            return self._refuse("compared") if not isinstance(other, Letter) else NotImplemented
        return self._compare(relation, other) != negated

    return method


class Real(StandIn, Variable):
    """A number."""

    __slots__ = ("_noun", "domain", "recipe", "term")
    recipe: Recipe | None

    def __init__(self, term: Tree, domain: Domain | None = None, noun: str = "a number") -> None:
        super().__init__(noun)
        self.term, self.domain, self._noun, self.recipe = term, domain, noun, None

    def _compare(self, relation: str, other: object) -> bool:
        term = real_term(exact(other))
        return term == self.term or forks.decide((relation, self.term, term))

    __add__, __radd__ = _arithmetic(logic.add), _arithmetic(logic.add, True)
    __sub__, __rsub__ = _arithmetic(logic.subtract), _arithmetic(logic.subtract, True)
    __mul__, __rmul__ = _arithmetic(logic.multiply), _arithmetic(logic.multiply, True)
    __eq__, __ge__, __le__ = map(_comparison, ("==", ">=", "<="))
    __ne__, __lt__, __gt__ = (_comparison(relation, True) for relation in ("==", ">=", "<="))
    __hash__ = StandIn.__hash__  # type: ignore[assignment]

    def _operand(self, other: object, divides: bool = False) -> Scalar:
        is_exact = isinstance(other, int | Fraction | symbolic.Rational | tape.Sealed)
        if not (is_exact or hasattr(type(other), "__scalar__") or package(type(other).__module__) == "sympy"):
            self._refuse(f"used in arithmetic with {'text' if isinstance(other, str) else f'a {type(other).__name__}'}")
        if divides and _may_be_int(self) and _may_be_int(other):
            self._refuse("made a float")
        return exact(other)

    def __truediv__(self, other: Any) -> Scalar:
        if isinstance(other, Node):
            return NotImplemented
        return scalar(real_term(symbolic.divide(self, self._operand(other, divides=True))))

    def __rtruediv__(self, other: Any) -> Scalar:
        return symbolic.divide(self._operand(other, divides=True), self)

    def __pow__(self, exponent: Any) -> Scalar:
        whole = self._operand(exponent, divides=isinstance(exponent, int) and exponent < 0)
        return _of_ints(symbolic.power(self, whole), self, exponent)

    def __abs__(self) -> Scalar:
        return _of_ints(super().__abs__(), self)

    def __bool__(self) -> bool:  # type: ignore[override]
        return not self._compare("==", 0)


class Integer(Real):
    """One of Python's own integers."""

    __slots__ = ()


class Whole(Integer):
    """An integer: a `constant`, plus whole multiples of some terms. It may be a time, a horizon or a length."""

    __slots__ = ("constant", "multiples")

    def __init__(self, multiples: Mapping[Tree, int], constant: int = 0, recipe: Recipe | None = None) -> None:
        parts = (logic.multiply(str(factor), term) for term, factor in multiples.items())
        super().__init__(logic.add(*parts, str(constant)), noun="the time or horizon")
        self.multiples, self.constant, self.recipe = multiples, constant, recipe

    def _plus(self, other: int | Whole, sign: int, recipe: Recipe) -> int | Whole:
        multiples, constant = dict(self.multiples), other if isinstance(other, int) else other.constant
        for term, factor in ({} if isinstance(other, int) else other.multiples).items():
            multiples[term] = multiples.get(term, 0) + sign * factor
        return whole(multiples, self.constant + sign * int(constant), recipe)

    def __add__(self, other: Any) -> Any:
        fits = isinstance(other, int | Whole)
        return self._plus(other, 1, Recipe("+", (self, other))) if fits else super().__add__(other)

    def __sub__(self, other: Any) -> Any:
        fits = isinstance(other, int | Whole)
        return self._plus(other, -1, Recipe("-", (self, other))) if fits else super().__sub__(other)

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, int):
            return super().__mul__(other)
        multiples = {term: factor * int(other) for term, factor in self.multiples.items()}
        return whole(multiples, self.constant * int(other), Recipe("*", (other, self)))

    def as_exponent(self, base: object) -> Scalar:
        """`base` to this power."""
        symbolic.require(">=", self, str, says="no exponent is negative")
        return _of_ints(Real(("power", self.term, real_term(self._operand(base)))), base)

    __radd__, __rmul__, __rpow__ = __add__, __mul__, as_exponent  # type: ignore[assignment]

    def __rsub__(self, other: Any) -> Any:
        return self * -1 + other

    def __floordiv__(self, divisor: object) -> int | Whole:  # type: ignore[override]
        if not isinstance(divisor, int) or divisor < 1:
            self._refuse("divided by something other than a positive integer")
        if any(factor % divisor for factor in self.multiples.values()):
            return Whole({("div", self.term, str(int(divisor))): 1})
        return whole({term: factor // divisor for term, factor in self.multiples.items()}, self.constant // divisor)

    def __mod__(self, divisor: int) -> int:  # type: ignore[override]
        rest = self - self // divisor * divisor
        return next((j for j in range(divisor - 1) if rest == j), int(divisor) - 1)

    def __divmod__(self, divisor: int) -> tuple[int | Whole, int]:  # type: ignore[override]
        return self // divisor, self % divisor

    def _compare(self, relation: str, other: object) -> bool:
        if isinstance(other, int | Whole) and isinstance(gap := self - other, int):
            return gap == 0 or (relation != "==" and (gap > 0) == (relation == ">="))
        return super()._compare(relation, other)


def whole(multiples: Mapping[Tree, int], constant: int = 0, recipe: Recipe | None = None) -> int | Whole:
    kept = {term: factor for term, factor in multiples.items() if factor}
    return Whole(kept, constant, recipe) if kept else constant


class Sequence(Opaque):
    """A tuple: the `size` items that the term `base` stands for, and then the items of `suffix`."""

    _noun = "a history"
    domain = None

    def __init__(self, base: Tree, suffix: tuple[object, ...] = (), size: int | Whole | None = None) -> None:
        self.base, self.suffix = base, suffix
        self.size = size if size is not None else 0 if base == logic.EMPTY else Whole({("length", base): 1})

    @property
    def term(self) -> Tree:
        return sequence_term(self.base, self.suffix)

    def length(self) -> int | Whole:
        return self.size + len(self.suffix)

    def plain(self) -> Sequence:
        """`(*self,)`."""
        return self

    def _ending(self, suffix: tuple[object, ...]) -> Sequence:
        return Sequence(self.base, suffix, self.size)

    def __add__(self, items: object) -> Sequence:  # type: ignore[override]
        if not isinstance(items, tuple):
            self._refuse("joined to something other than a tuple")
        return self._ending((*self.suffix, *items))

    def __bool__(self) -> bool:  # type: ignore[override]
        return bool(self.suffix) or self.size != 0

    def __eq__(self, other: object) -> bool:  # type: ignore[override]
        if type(other) is str:  # as where a memory is a history until it becomes a word
            return False
        return not self if type(other) is tuple and not other else self._refuse("compared")

    def __ne__(self, other: object) -> bool:  # type: ignore[override]
        return not self == other

    __hash__ = Opaque.__hash__  # type: ignore[assignment]

    def __getitem__(self, index: object) -> Any:
        """Its last items, or all before them, if they are in the `suffix`."""
        start, stop, step = (index.start, index.stop, index.step) if isinstance(index, slice) else (index, None, None)
        given = [end for end in (start, stop) if end is not None]
        if step is not None or not all(isinstance(end, int) and -len(self.suffix) <= end < 0 for end in given):
            self._refuse(INDEXED)
        part = self.suffix[index]  # type: ignore[call-overload]
        return self._ending(part) if start is None else part


def scalar(term: Tree) -> Scalar:
    """The number, or the stand-in, whose term this is."""
    return symbolic.Rational(term) if isinstance(term, str) else Real(_small(term))


def _small(term: Tree) -> Tree:
    if next(islice(logic.subterms(term), MAX_PARTS, None), None):
        raise OutOfReach(f"a number, written out, has more than {MAX_PARTS} parts")
    return term


def real_term(x: Scalar) -> Tree:
    """The term of a scalar."""
    if isinstance(x, Real):
        return x.term
    if not isinstance(x, Symbolic):
        return str(x)
    return symbolic.fold([x], _combined)[0]


def _combined(x: Symbolic, parts: list[Tree]) -> Tree:
    if isinstance(x, Real):
        return x.term
    if x.op not in _OPERATIONS:
        raise OutOfReach("a number is a symbol that was not drawn from w")
    return _small(_OPERATIONS[x.op](*(str(part) if is_number(part) else part for part in parts)))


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
    if isinstance(value, numbers.Rational):
        return str(symbolic.Rational(int(value.numerator), int(value.denominator)))
    equality: object = type(value).__eq__
    if isinstance(value, tuple) and equality is tuple.__eq__:
        return "make", f"tuple{len(value)}", *map(letter_term, value)
    if isinstance(value, str) and equality is str.__eq__:
        return "make", str.__repr__(value)
    if isinstance(value, Enum) and equality is object.__eq__ and _ENUMS.setdefault(label(value), value) is value:
        return "make", f"<{label(value)}>"
    raise OutOfReach(f"a {type(value).__name__} is used as a letter, and not a number, text or a tuple")


_ENUMS: dict[str, Enum] = {}


def sequence_term(base: Tree, items: Iterable[object]) -> Tree:
    """The history `base`, and then `items`. An item that is a tuple of several parts gives the step those parts."""
    for item in items:
        parts = item if isinstance(item, tuple) and type(item).__eq__ is tuple.__eq__ and len(item) > 1 else (item,)
        base = "make", "then", base, *map(letter_term, parts)
    return base


def is_history(value: object) -> bool:
    """Whether `value` is a sequence of any length, or a tuple of tuples."""
    return isinstance(value, Sequence | Past) or (isinstance(value, tuple) and all(isinstance(x, tuple) for x in value))


def argument_term(value: object) -> Tree:
    """The term of an argument of a drawn function. Values that are not equal never share one."""
    if isinstance(value, Sequence | Past):
        return value.term
    if opening_of(value) is not ANY:
        raise OutOfReach("a drawn function is given a history that has an opening")
    if is_history(value):
        return sequence_term(logic.EMPTY, value)  # type: ignore[arg-type]
    if isinstance(value, tuple) and type(value).__eq__ is tuple.__eq__:
        return "make", f"tuple{len(value)}", *map(argument_term, value)
    return letter_term(value)

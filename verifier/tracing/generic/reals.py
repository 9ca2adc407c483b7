"""Stand-ins for numbers. Each knows which type of number it stands for, since the types differ in what they do."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, TypeGuard

from verifier.core.canonical import NUMERAL_COMPARED, is_numeral
from verifier.core.history import ANY, BLANK
from verifier.core.recipe import Recipe
from verifier.errors import Slip, a_kind
from verifier.language.terms import Node
from verifier.provenance import package
from verifier.scalars import symbolic, tape
from verifier.scalars.symbolic import Scalar, Symbolic, Variable, exact
from verifier.tracing.generic import forks, logic
from verifier.tracing.generic.answers import Truth, answer, is_ordinary
from verifier.tracing.generic.logic import Tree
from verifier.tracing.generic.stand_ins import Domain, Letter, StandIn, real_term, small


def _may_be_int(x: object) -> bool:
    """Whether `x` is, or stands for, one of Python's own integers, whose quotients are floats."""
    members = x.domain.members if isinstance(x, Real) and x.domain and x.domain.listed else ()
    return isinstance(x, int | Integer) or any(isinstance(member, int) for member in members)


def _is_int(x: object) -> TypeGuard[int]:
    return isinstance(x, int) and is_ordinary(x)


def _is_sympys(x: object) -> bool:
    """Whether `x` is, or may stand for, a number of SymPy's. A bare expression does not record that."""
    if isinstance(x, Symbolic):
        return isinstance(x, SympyReal) or not isinstance(x, Real)
    return package(type(x).__module__) == "sympy"


def _typed(result: Scalar, *operands: object) -> Scalar:
    """`result`, as the type of number that these `operands` give. Only a rational may become a plain number."""
    if any(map(_is_sympys, operands)):
        return SympyReal(real_term(result))
    if any(isinstance(x, Fraction) for x in operands):  # even a constant may then be a Fraction, or a library's
        return Real(small(real_term(result)))
    return (Integer if all(map(_may_be_int, operands)) else scalar)(real_term(result))


def _arithmetic(combine: Callable[[Tree, Tree], Tree], reflected: bool = False) -> Any:
    def method(self: Real, other: object) -> Scalar:
        if isinstance(other, Node):
            return NotImplemented
        terms = self.term, real_term(self._operand(other))
        return _typed(scalar(combine(*(terms[::-1] if reflected else terms))), self, other)

    return method


def _comparison(relation: str, negated: bool = False) -> Any:
    def method(self: Real, other: object) -> object:
        if isinstance(other, Node):
            return NotImplemented
        if is_numeral(other):
            raise Slip(NUMERAL_COMPARED)
        if relation == "==" and (other is BLANK or other is ANY or isinstance(other, str | tuple)):
            return negated
        if not isinstance(other, numbers.Rational | Symbolic):
            return self._refuse("compared") if not isinstance(other, Letter) else NotImplemented
        given = answer(self._compare(relation, other) != negated, other)
        return Truth(bool(given)) if relation != "==" and any(map(_is_sympys, (self, other))) else given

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
        is_exact = isinstance(other, int | Fraction | symbolic.Rational) and is_ordinary(other)
        if not (is_exact or isinstance(other, tape.Sealed | Node) or _is_sympys(other)):
            self._refuse(f"used in arithmetic with {'text' if isinstance(other, str) else a_kind(other)}")
        if divides and _may_be_int(self) and _may_be_int(other):
            self._refuse("made a float")
        return exact(other)

    def __truediv__(self, other: Any) -> Scalar:
        if isinstance(other, Node):
            return NotImplemented
        return _typed(symbolic.divide(self, self._operand(other, divides=True)), self, other)

    def __rtruediv__(self, other: Any) -> Scalar:
        return _typed(symbolic.divide(self._operand(other, divides=True), self), self, other)

    def __pow__(self, exponent: Any) -> Scalar:
        if isinstance(exponent, Fraction | symbolic.Rational):
            self._refuse("made a float")
        if isinstance(exponent, int) and not exponent and not _may_be_int(self):
            return type(self)("1")
        whole = self._operand(exponent, divides=isinstance(exponent, int) and exponent < 0)
        return _typed(symbolic.power(self, whole), self, exponent)

    def __abs__(self) -> Scalar:
        return _typed(super().__abs__(), self)

    def __bool__(self) -> bool:  # type: ignore[override]
        return not self._compare("==", 0)


class Integer(Real):
    """One of Python's own integers."""

    __slots__ = ()


class SympyReal(Real):
    """A number that may be SymPy's, as any is once one of SymPy's has gone into it."""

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
        fits = _is_int(other) or isinstance(other, Whole)
        return self._plus(other, 1, Recipe("+", (self, other))) if fits else super().__add__(other)

    def __sub__(self, other: Any) -> Any:
        fits = _is_int(other) or isinstance(other, Whole)
        return self._plus(other, -1, Recipe("-", (self, other))) if fits else super().__sub__(other)

    def __mul__(self, other: Any) -> Any:
        if not _is_int(other):
            return super().__mul__(other)
        multiples = {term: factor * int(other) for term, factor in self.multiples.items()}
        return whole(multiples, self.constant * int(other), Recipe("*", (other, self)))

    def as_exponent(self, base: object) -> Scalar:
        """`base` to this power."""
        symbolic.require(">=", self, str, says="no exponent is negative")
        return _typed(Real(("power", self.term, real_term(self._operand(base)))), base)

    __radd__, __rmul__, __rpow__ = __add__, __mul__, as_exponent  # type: ignore[assignment]

    def __rsub__(self, other: Any) -> Any:
        return self * -1 + other if _is_int(other) else super().__rsub__(other)

    def __floordiv__(self, divisor: object) -> int | Whole:  # type: ignore[override]
        if not _is_int(divisor) or divisor < 1:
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
        if (_is_int(other) or isinstance(other, Whole)) and isinstance(gap := self - other, int):
            return gap == 0 or (relation != "==" and (gap > 0) == (relation == ">="))
        return super()._compare(relation, other)


def whole(multiples: Mapping[Tree, int], constant: int = 0, recipe: Recipe | None = None) -> int | Whole:
    kept = {term: factor for term, factor in multiples.items() if factor}
    return Whole(kept, constant, recipe) if kept else constant


def scalar(term: Tree) -> Scalar:
    """The number, or the stand-in, whose term this is."""
    return symbolic.Rational(term) if isinstance(term, str) else Real(small(term))

"""What a comparison with a stand-in gives. That depends on the type of the other side, as it does for a real value."""

from __future__ import annotations

import numbers
from fractions import Fraction
from functools import lru_cache
from itertools import takewhile

from gmpy2 import mpz

from verifier.errors import a_kind
from verifier.provenance import class_owner, package
from verifier.scalars.rational import Rational
from verifier.scalars.tape import Sealed, concretise
from verifier.tracing.sites import ONE_SIDED

_PLAIN = bool, int, Fraction, Rational, mpz


@lru_cache(256)
def _has_plain_operators(kind: type) -> bool:
    own = takewhile(lambda base: base not in _PLAIN, kind.__mro__)
    return issubclass(kind, _PLAIN) and all(ONE_SIDED.isdisjoint(vars(base)) for base in own)


def is_ordinary(x: object) -> bool:
    """Whether `x` is a number of Python's, gmpy2's or exactrl's. A subclass with operators of its own is not."""
    return isinstance(x, numbers.Rational) and (class_owner(kind := type(x)) == "exactrl" or _has_plain_operators(kind))


class Truth(Sealed):
    """A `bool` that may be NumPy's or SymPy's. They agree with Python's on `if`, `&` and `|`, but not on `~` or `+`."""

    __slots__ = ("_holds",)
    _noun, may_be_none = "a comparison with a number of NumPy's or SymPy's", False

    def __init__(self, holds: bool) -> None:
        self._holds = holds

    def __bool__(self) -> bool:  # type: ignore[override]
        return self._holds

    def _not_followed(self, *_: object) -> Truth:
        self._refuse("used other than by `if`, `not`, `&` or `|`")

    def __and__(self, other: object) -> Truth:  # type: ignore[override]
        return Truth(self._holds and bool(other)) if isinstance(other, bool | Truth) else self._not_followed()

    def __or__(self, other: object) -> Truth:  # type: ignore[override]
        return Truth(self._holds or bool(other)) if isinstance(other, bool | Truth) else self._not_followed()

    __rand__, __ror__ = __and__, __or__
    __invert__ = __neg__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __scalar__ = _not_followed


def answer(holds: bool, other: object) -> bool | Truth:
    """What a comparison with `other` gives, where it `holds` or does not."""
    if not isinstance(other, numbers.Number) or is_ordinary(other):
        return holds
    if package(type(other).__module__) not in ("numpy", "sympy"):
        concretise(f"a stand-in was compared with {a_kind(other)}, which has operators of its own")
    return Truth(holds)

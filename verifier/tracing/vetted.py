"""Which code of a library's is known to ask a stand-in what it needs, so that the stand-in can answer or refuse.

Python code can be seen as it is called. Compiled code cannot, so only what is listed here may be given a stand-in.
"""

import operator
from abc import ABCMeta
from enum import Enum, EnumType
from fractions import Fraction
from functools import partial
from numbers import Number
from types import (
    BuiltinMethodType,
    FrameType,
    FunctionType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    NoneType,
    UnionType,
)
from typing import Any, get_args

from verifier.core.frozen.kinds import own_names, words
from verifier.core.history import History
from verifier.provenance import class_owner, owner, package
from verifier.scalars.conversion import is_sympy_operator
from verifier.scalars.tape import Sealed
from verifier.tracing.sites import ONE_SIDED, is_special

IDENTITY_TESTS = (operator.is_, operator.is_not)
BLIND = {id(function) for function in (type, isinstance, id, callable, hasattr, getattr, dir, vars, *IDENTITY_TESTS)}
PUBLIC = frozenset([*dir(History), *dir(dict), *dir(int), *dir(Fraction), "opening"])
"""The attributes of the values that stand-ins are for."""
_CARRIERS = words("abc collections contextlib copy dataclasses enum fractions logging typing")
"""Libraries that pass their arguments along, or leave the answer to them."""
_ASKING = words("builtins math itertools operator _operator functools _functools collections _collections gmpy2")
_ASKING |= words("bisect _bisect heapq _heapq")
"""The compiled modules whose routines ask, but for those that are `BLIND` or `_BY_NAME`, and most special methods."""
_VETTED = _ASKING | _CARRIERS | words("sympy types")
_BY_NAME = words("attrgetter methodcaller length_hint")
_NO_NUMBERS = NoneType, object, type, FunctionType, float, str, bytes, tuple, list, dict, set, frozenset


def sorts_no_numbers(kinds: object) -> bool:
    """Whether a test for `kinds`, or for one object of that class, is sure to treat a number and its stand-in alike.

    Any class of a library's that is not listed may be that of a number, as SymPy's `Integer` and `One` are.
    """
    if type(kinds) in (tuple, UnionType):
        return all(map(sorts_no_numbers, kinds if isinstance(kinds, tuple) else get_args(kinds)))
    if not isinstance(kinds, type) or (whose := class_owner(kinds)) == "library":
        return any(kinds is kind for kind in _NO_NUMBERS)
    by_descent = type(kinds) in (type, EnumType) or (whose == "exactrl" and type(kinds) is ABCMeta)
    return by_descent and not issubclass(kinds, Number | Sealed)


def has_identity(thing: Any) -> bool:
    """Whether `thing` is known, and no other key that equals it could take its place."""
    kind: Any = type(thing)
    is_single = thing is None or isinstance(thing, bool | Enum) or kind.__eq__ is object.__eq__
    return is_single or kind.__hash__ is None


def is_a_stand_ins(attribute: str, kind: type = Sealed) -> bool:
    """Whether some stand-in of this `kind` may have `attribute`."""
    return attribute in own_names(kind) or any(map(partial(is_a_stand_ins, attribute), kind.__subclasses__()))


def only_carries(frame: FrameType) -> bool:
    """Whether a library's `frame` is sure not to test the type of its arguments."""
    library, name = package(frame.f_globals.get("__name__")), frame.f_code.co_name
    if library == "sympy":
        return is_sympy_operator(frame)
    return (library in _CARRIERS and (library, name) != ("fractions", "__new__")) or library.startswith("namedtuple_")


def is_one_sided(thing: object) -> bool:
    """Whether `thing` is a bound method that answers for its argument, such as `(7).__eq__`."""
    return (
        isinstance(thing, MethodWrapperType | MethodType | BuiltinMethodType)
        and getattr(thing, "__name__", None) in ONE_SIDED
    )


def is_plain(routine: object) -> bool:
    """Whether a library's function, class or module is sure not to test the type of what it is given."""
    name = routine.__name__ if isinstance(routine, ModuleType) else getattr(routine, "__module__", None)
    is_blind = id(routine) in BLIND or is_one_sided(routine)
    return not is_blind and package(name) in ("builtins", "math", "itertools", *_CARRIERS)


def _home(thing: object) -> object:
    """The name of the module that a routine, or the class of another object, is from."""
    if isinstance(thing, BuiltinMethodType | MethodWrapperType) and not isinstance(thing.__self__, ModuleType | None):
        thing = thing.__self__ if isinstance(thing.__self__, type) else type(thing.__self__)
    thing = getattr(thing, "__objclass__", thing)
    if isinstance(thing, type):
        return next(kind for kind in thing.__mro__ if class_owner(kind) == "library").__module__
    return thing.__module__ if isinstance(thing, BuiltinMethodType) else type(thing).__module__


def is_unvetted(thing: object) -> bool:
    """Whether a call of `thing`, or of a part of it, may run compiled code that is not known to ask."""
    if isinstance(thing, ModuleType):
        return owner(vars(thing)) == "library" and package(thing.__name__) not in _VETTED
    kind = thing if isinstance(thing, type) else type(thing)
    if kind in (FunctionType, MethodType, partial) or class_owner(kind) != "library":
        return isinstance(thing, MethodType) and is_unvetted(thing.__func__)
    name = getattr(thing, "__name__", None) or kind.__name__
    return id(thing) in BLIND or is_special(name) or name in _BY_NAME or package(_home(thing)) not in _VETTED

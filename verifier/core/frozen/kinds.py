"""What is known of libraries and classes: which of their objects are values, and where the others keep their state."""

import gc
import inspect
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, lru_cache
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, TypeVar

from verifier.core.frozen.mutables import CONTAINERS
from verifier.provenance import nested, package
from verifier.scalars.symbolic import Rational

T = TypeVar("T")
ATOMS = frozenset([int, bool, float, str, bytes, range, type(None), type(...), Fraction, Rational])


def words(text: str) -> frozenset[str]:
    """The set of the words of `text`."""
    return frozenset(text.split())


PURE = words(
    """builtins math fractions numbers itertools operator _operator functools _functools collections typing dataclasses
    enum abc string bisect _bisect heapq _heapq sympy gmpy2 __future__"""
)
"""Libraries whose functions have no state, those that draw at random aside."""
UNCOPIED = PURE | words(
    """io _io sys os logging threading _thread contextvars _contextvars weakref re pathlib datetime decimal tempfile
    flint z3 rich tqdm pytest _pytest hypothesis unittest ipykernel IPython"""
)
TRANSPARENT = words("collections types argparse networkx")
"""Libraries whose objects are made of attributes, as the user's are."""
IMPURE_BUILTINS = words("open input id setattr delattr exec eval globals vars __import__")
_OPEN = ATOMS | {object, tuple, frozenset, SimpleNamespace, *CONTAINERS}
BOOKKEEPING = frozenset(["_abc_impl", "_field_defaults", "_fields", "_make", "_replace", "_asdict", "_is_protocol"])
PYTHONS = frozenset(
    f"__{name}__"
    for name in words(
        """module qualname doc dict weakref slots slotnames annotations annotate annotate_func annotations_cache
        firstlineno static_attributes classdictcell match_args orig_bases parameters type_params abstractmethods
        dataclass_fields dataclass_params protocol_attrs subclasshook required_keys optional_keys total"""
    )
)
MAKING = words("__init__ __post_init__ __setattr__ __setstate__")


def _by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    return lru_cache(1024)(function)


def public_names(namespace: dict[str, Any]) -> list[str]:
    return [name for name in namespace if name.isidentifier() and not name.startswith("__")]


def is_pythons(name: str, part: object) -> bool:
    """Whether an entry of a class is one that Python or its standard library keeps there."""
    return name in PYTHONS or (name.startswith("__") and name.endswith("__") and part is None)


def has_parts(thing: object) -> bool:
    return hasattr(thing, "__dict__") or bool(slots_of(type(thing)))


@_by_class
def slots_of(kind: type) -> dict[str, MemberDescriptorType]:
    tables = (vars(base) for base in kind.__mro__ if "__slots__" in vars(base))
    return {name: part for table in tables for name, part in table.items() if isinstance(part, MemberDescriptorType)}


@_by_class
def cached_properties(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name, part in vars(base).items() if isinstance(part, cached_property)]


@_by_class
def own_names(kind: type) -> frozenset[str]:
    """The attributes that `kind` declares or that its code mentions. An object got any other from outside."""
    tables = [vars(base) for base in kind.__mro__]
    parts = (inspect.unwrap(getattr(x, "func", x)) for table in tables for x in table.values())
    codes = (code for part in parts if isinstance(part, FunctionType) for code in nested(part.__code__))
    return frozenset().union(*tables, *map(inspect.get_annotations, kind.__mro__), *(code.co_names for code in codes))


@_by_class
def has_hidden_parts(kind: type) -> bool:
    """Whether `kind` has a compiled base that may keep state outside its attributes and items."""
    compiled = (base for base in kind.__mro__ if isinstance(vars(base).get("__new__"), BuiltinFunctionType))
    return not _OPEN.issuperset(compiled)


def is_value(thing: object) -> bool:
    """Whether a library's object is sure to answer alike for ever."""
    kind, library = type(thing), package(type(thing).__module__)
    hashed: object = kind.__hash__
    if hashed is None or kind is memoryview:
        return False
    if hashed is not object.__hash__ or library in ("typing", "dataclasses", "__future__"):
        return True
    if callable(thing) and getattr(sys.modules.get(library), getattr(thing, "__name__", ""), None) is thing:
        return True
    parts = (x for part in gc.get_referents(thing) for x in (part if type(part) is tuple else [part]))
    is_simple = (kind is object or callable(thing)) and not has_parts(thing)
    return is_simple and all(type(part) in ATOMS or isinstance(part, type) for part in parts)


@_by_class
def is_frozen(kind: type) -> bool:
    """Whether `kind` is itself a frozen dataclass, whose objects never gain or change an attribute once made."""
    if not getattr(vars(kind).get("__dataclass_params__"), "frozen", False) or cached_properties(kind):
        return False
    later = (part for base in kind.__mro__ for name, part in vars(base).items() if name not in MAKING)
    methods = (x for part in later if isinstance(x := getattr(part, "fget", part), FunctionType))
    return all("__setattr__" not in code.co_names for x in methods for code in nested(x.__code__))

"""What is known of libraries and classes: which of their objects are values, and where the others keep their state."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, lru_cache
from types import MemberDescriptorType
from typing import Any, TypeVar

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
"""Libraries whose functions have no state, and whose objects are values unless they are containers."""
UNCOPIED = PURE | words(
    """io _io sys os logging threading _thread contextvars _contextvars weakref re pathlib datetime decimal tempfile
    flint z3 rich tqdm pytest _pytest hypothesis unittest ipykernel IPython"""
)
TRANSPARENT = words("collections types argparse networkx")
"""Libraries whose objects are made of attributes, as the user's are."""
IMPURE_BUILTINS = words("open input id setattr delattr exec eval globals vars")
BOOKKEEPING = frozenset(["_abc_impl", "_field_defaults", "_fields", "_make", "_replace", "_asdict", "_is_protocol"])


def _by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    return lru_cache(1024)(function)


def public_names(namespace: dict[str, Any]) -> list[str]:
    return [name for name in namespace if name.isidentifier() and not name.startswith("__")]


def has_parts(thing: object) -> bool:
    return hasattr(thing, "__dict__") or bool(slots_of(type(thing)))


@_by_class
def slots_of(kind: type) -> dict[str, MemberDescriptorType]:
    tables = (vars(base) for base in kind.__mro__ if "__slots__" in vars(base))
    return {name: part for table in tables for name, part in table.items() if isinstance(part, MemberDescriptorType)}


@_by_class
def cached_properties(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name, part in vars(base).items() if isinstance(part, cached_property)]


def is_frozen(kind: type) -> bool:
    """Whether `kind` is a frozen dataclass whose objects never gain an attribute."""
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)) and not cached_properties(kind)

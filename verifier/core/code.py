"""Whose code a function is, and which names it reads and writes."""

import dis
import site
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parents[1]
_OURS = f"{PACKAGE / '_'}"[:-1]
_INSTALLED = (_OURS, *site.getsitepackages(), site.getusersitepackages())
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "LOAD_ATTR")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_GROWERS = ("add", "append", "appendleft", "extend", "setdefault", "update")


def is_ours(code: CodeType) -> bool:
    """Whether `code` is exactrl's own."""
    return code.co_filename.startswith(_OURS)


def in_package(kind: Any) -> bool:
    """Whether a class was defined in exactrl."""
    return str(getattr(kind, "__module__", None)).partition(".")[0] == PACKAGE.name


@lru_cache(1024)
def is_users(holder: type | ModuleType) -> bool:
    """Whether a class or a module is the user's own: neither exactrl's, nor Python's, nor of an installed library."""
    name = str(holder.__name__ if isinstance(holder, ModuleType) else holder.__module__).partition(".")[0]
    file = str(getattr(sys.modules.get(name), "__file__", None))
    return name == "__main__" or (name not in sys.stdlib_module_names and not file.startswith(_INSTALLED))


def codes(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


class Uses(NamedTuple):
    """What some code does with names. In the sets, the name of an attribute starts with a dot.

    It writes `x[k] = v` for a name that is `filled`, and `x.append(v)` or the like for one that is `grown`. One that is
    `indexed` occurs only as `x[k]`.
    """

    globals: tuple[str, ...]
    attributes: tuple[str, ...]
    assigned: frozenset[str]
    filled: frozenset[str]
    grown: frozenset[str]
    indexed: frozenset[str]


@cache
def uses(code: CodeType) -> Uses:
    """What `code` and the functions in it do with names."""
    steps = [step for inner in codes(code) for step in dis.get_instructions(inner)]
    filled, grown, indexed = set[str](), set[str](), set[Any]()
    loaded: dict[Any, Any] = {}  # by where it starts in the source, the longest name so far, such as `self.memo`
    for step in steps:
        place = (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)
        if step.opname == "STORE_SUBSCR" or (step.opname in _ATTRIBUTES and step.argval in _GROWERS):
            (filled if step.opname == "STORE_SUBSCR" else grown).update(loaded.get(place) or loaded.get(place[0], ()))
        elif step.opname == "BINARY_SUBSCR" or step.argrepr == "[]":
            indexed.add(place)
        elif step.opname.startswith(_LOADS) and type(step.argval) is tuple:  # two loads in one, with one place
            loaded[place[0]] = step.argval
        elif step.opname.startswith(_LOADS):
            loaded[place] = [_name(step)]

    def names(*operations: str) -> tuple[str, ...]:
        return tuple({step.argval: None for step in steps if step.opname in operations})

    assigned = frozenset(_name(step) for step in steps if step.opname in ("STORE_GLOBAL", "STORE_ATTR"))
    loads = Counter(_name(step) for step in steps if step.opname.startswith(_LOADS))
    lookups = Counter(name for place in indexed for name in loaded.get(place, ()))
    only = frozenset(name for name in lookups if lookups[name] == loads[name])
    return Uses(names("LOAD_GLOBAL"), names(*_ATTRIBUTES), assigned, frozenset(filled), frozenset(grown), only)


def _name(step: dis.Instruction) -> str:
    return f"{'.' * step.opname.endswith('ATTR')}{step.argval}"

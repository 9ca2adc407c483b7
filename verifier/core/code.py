"""Whose code a function is, and which names it reads and writes."""

import dis
import site
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parents[1]
_OURS = f"{PACKAGE / '_'}"[:-1]
_INSTALLED = (_OURS, *site.getsitepackages(), site.getusersitepackages())
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "LOAD_ATTR")


def is_ours(code: CodeType) -> bool:
    """Whether `code` is exactrl's own."""
    return code.co_filename.startswith(_OURS)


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
    """The names that some code reads; those that it assigns to; and those that it fills, as `x` in `x[k] = v`.

    In the last two, the name of an attribute starts with a dot.
    """

    globals: tuple[str, ...]
    attributes: tuple[str, ...]
    assigned: frozenset[str]
    filled: frozenset[str]


@cache
def uses(code: CodeType) -> Uses:
    """What `code` and the functions in it do with names."""
    steps = [step for inner in codes(code) for step in dis.get_instructions(inner)]
    filled: set[str] = set()
    loaded: dict[Any, Any] = {}  # by where it starts in the source, the longest name so far, such as `self.memo`
    for step in steps:
        line, column = (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)
        if step.opname == "STORE_SUBSCR" or step.argval == "setdefault":
            filled.update(loaded.get((line, column)) or loaded.get(line, ()))
        elif step.opname.startswith(_LOADS) and type(step.argval) is tuple:  # two loads in one, with one place
            loaded[line] = step.argval
        elif step.opname.startswith(_LOADS):
            loaded[line, column] = [_name(step)]

    def names(*operations: str) -> tuple[str, ...]:
        return tuple({step.argval: None for step in steps if step.opname in operations})

    assigned = frozenset(_name(step) for step in steps if step.opname in ("STORE_GLOBAL", "STORE_ATTR"))
    return Uses(names("LOAD_GLOBAL"), names("LOAD_ATTR", "LOAD_METHOD"), assigned, frozenset(filled))


def _name(step: dis.Instruction) -> str:
    return f"{'.' * step.opname.endswith('ATTR')}{step.argval}"

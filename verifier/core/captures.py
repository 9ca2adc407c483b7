"""What a user's function reads from outside itself.

A machine calls its functions long after it was made. A function defined in a loop would by then see the loop's last
value, and the claim that is checked would not be the one written. So what it reads is noted, and compared later.
"""

import dis
import operator
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

PACKAGE = Path(__file__).parents[1]
_OURS = f"{PACKAGE / '_'}"[:-1]
MAX_DEPTH, MAX_ITEMS = 8, 1_000
_UNSET = object()


def is_ours(function: FunctionType) -> bool:
    """Whether `function` is exactrl's own."""
    return function.__code__.co_filename.startswith(_OURS)


class Settled:
    """An object whose functions were noted when it was made, or that holds none of the user's."""


class Capture:
    """`function` reads `name`. If the function itself `stores` into containers, as a cache does, those may change."""

    def __init__(self, function: str, name: str, read: Callable[[], Any], stores: bool = False) -> None:
        self.function, self.name, self._read, self._stores = function, name, read, stores
        self.value = read()
        self._held = self._contents()

    def _contents(self) -> list[Any]:
        found = [self._read()]
        for thing in () if self._stores else found:
            if len(found) < MAX_ITEMS and not _is_library(thing):
                found += _parts(thing)
        return found

    @property
    def changed(self) -> bool:
        """Whether the function would now read something else."""
        now = self._contents()
        return self.value is not _UNSET and (len(now) != len(self._held) or not all(map(operator.is_, now, self._held)))


def captures(thing: Any, depth: int = 0, seen: set[int] | None = None) -> Iterator[Capture]:
    """The outside values read by the user's functions in `thing`, and by those that they call."""
    seen = set() if seen is None else seen
    if depth > MAX_DEPTH or id(thing) in seen:
        return
    found = []
    if isinstance(thing, FunctionType) and is_ours(thing):
        parts = [_read(cell) for cell in thing.__closure__ or ()]
    elif isinstance(thing, FunctionType):
        found = _reads(thing)
        parts = [capture.value for capture in found]
    else:
        parts = _parts(thing)
        if isinstance(thing, partial | MethodType):
            found = [Capture("a function", "an argument", lambda: thing)]
    yield from found
    if parts:
        seen.add(id(thing))
    for part in parts:
        if not isinstance(part, int | str):
            yield from captures(part, depth + 1, seen)


def _reads(function: FunctionType) -> list[Capture]:
    code, scope = function.__code__, function.__globals__
    names, stores = _uses(code)
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    reads = [(f"`{name}`", partial(_read, cell)) for name, cell in cells]
    reads += [
        (f"`{name}`", partial(scope.get, name)) for name in names if name in scope and not _is_library(scope[name])
    ]
    for default in *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values():
        reads.append(("a default argument", partial(operator.getitem, (default,), 0)))
    return [Capture(f"`{function.__name__.strip('<>')}`", name, read, stores) for name, read in reads]


@cache
def _uses(code: CodeType) -> tuple[tuple[str, ...], bool]:
    """The globals that `code` reads, and whether it stores into a container."""
    steps = [step for inner in codes(code) for step in dis.get_instructions(inner)]
    stores = any(step.opname == "STORE_SUBSCR" or step.argval == "setdefault" for step in steps)
    return tuple({step.argval: None for step in steps if step.opname == "LOAD_GLOBAL"}), stores


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, tuple | list | set | dict):
        return [] if len(thing) > MAX_ITEMS else [*thing, *(thing.values() if isinstance(thing, dict) else ())]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    return [] if isinstance(thing, type | ModuleType | Settled) else list(getattr(thing, "__dict__", {}).values())


def _is_library(thing: Any) -> bool:
    """Whether `thing` is a class, a module, or one of our own functions or objects, which may keep caches."""
    if isinstance(thing, FunctionType):
        return is_ours(thing)
    return isinstance(thing, type | ModuleType) or type(thing).__module__.startswith(f"{PACKAGE.name}.")


def _read(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNSET


def codes(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)

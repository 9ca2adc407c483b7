"""What a user's function reads from outside itself.

A machine calls its functions long after it was made. A function defined in a loop would by then see the loop's last
value, and the claim that is checked would not be the one written. So what it reads is noted, and compared later.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parents[1]
_OURS = f"{PACKAGE / '_'}"[:-1]
MAX_DEPTH, MAX_ITEMS = 8, 32
_UNSET = object()


def is_ours(function: FunctionType) -> bool:
    """Whether `function` is exactrl's own."""
    return function.__code__.co_filename.startswith(_OURS)


class Settled:
    """An object whose functions were noted when it was made, or that holds none of the user's."""


class Capture(NamedTuple):
    """`function` reads `name`, which was `value`, and held `contents` if it is a list or a dict."""

    function: str
    name: str
    value: Any
    contents: Any
    read: Callable[[], Any]

    @property
    def changed(self) -> bool:
        """Whether the function would now read something else. A dict may grow, as a cache does."""
        now = self.read()
        if now is not self.value:
            return self.value is not _UNSET
        if isinstance(now, dict):
            return any(now.get(key, _UNSET) is not value for key, value in self.contents.items())
        return isinstance(now, list) and list(map(id, now)) != list(map(id, self.contents))


def captures(thing: Any, depth: int = 0, seen: set[int] | None = None) -> Iterator[Capture]:
    """The outside values read by the user's functions in `thing`, and by those that they call."""
    seen = set() if seen is None else seen
    if depth > MAX_DEPTH or id(thing) in seen:
        return
    parts: Any = ()
    if isinstance(thing, FunctionType):
        reads = [
            (name, _reader(cell))
            for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True)
        ]
        if not is_ours(thing):
            scope, names = thing.__globals__, (name for code in codes(thing.__code__) for name in code.co_names)
            reads += [(name, _reader(scope, name)) for name in names if name in scope and not _is_library(scope[name])]
            reads += [("a default argument", _reader({0: x}, 0)) for x in thing.__defaults__ or ()]
        parts = [read() for _, read in reads]
        for (name, read), value in zip(reads, parts, strict=True) if not is_ours(thing) else ():
            contents = value.copy() if isinstance(value, list | dict) else None
            yield Capture(thing.__name__.strip("<>"), name, value, contents, read)
    elif isinstance(thing, tuple | list | dict):
        parts = () if len(thing) > MAX_ITEMS else thing.values() if isinstance(thing, dict) else thing
    elif not isinstance(thing, type | ModuleType | Settled):
        parts = getattr(thing, "__dict__", {}).values()
    if parts:
        seen.add(id(thing))
    for part in parts:
        if not isinstance(part, int | str):
            yield from captures(part, depth + 1, seen)


def _is_library(thing: Any) -> bool:
    return isinstance(thing, type | ModuleType) or (isinstance(thing, FunctionType) and is_ours(thing))


def _reader(holder: Any, name: Any = None) -> Callable[[], Any]:
    def read() -> Any:
        try:
            return holder.cell_contents if name is None else holder[name]
        except (ValueError, KeyError):
            return _UNSET

    return read


def codes(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)

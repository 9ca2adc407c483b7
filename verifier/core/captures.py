"""What a user's function reads from outside itself.

A machine calls its functions long after it was made. A function defined in a loop would by then see the loop's last
value, and the claim that is checked would not be the one written. So what it reads is noted, and compared later.
"""

import operator
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import starmap
from types import (
    BuiltinMethodType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from verifier.core.code import Uses, in_package, is_ours, is_users, uses
from verifier.scalars.symbolic import Rational
from verifier.scalars.tape import Sealed

MAX_DEPTH, MAX_ITEMS, MAX_BYTES = 8, 1_000, 100_000
_CONTAINERS = tuple, list, deque, set, frozenset, dict
_PLAIN = int, str, Rational, type(None), Sealed
_UNSET = object()

Read = Callable[[], Any]


class Settled:
    """An object whose functions were noted when it was made, or that holds none of the user's.

    If it was made outside a claim, it keeps those notes as `captured`.
    """

    captured: Sequence["Capture"] = ()


class Capture:
    """`function` reads `name`. It is `early` if it is of a machine that was made outside a claim."""

    def __init__(self, function: str, name: str, read: Read, early: bool) -> None:
        self.function, self.name, self._read, self.early = function, name, read, early
        self.value = read()
        self._held: list[tuple[Any, dict[Any, Any], bool]] = []

    def watch(self, may_grow: bool, indexed: bool, own: Container[str]) -> None:
        """Note the contents too, but for the attributes that are the function's `own` to change.

        An early machine lives long, so of the objects that it reads only the attributes that its code names count.
        """
        met = [self.value]
        for thing in met:
            holds = isinstance(thing, _CONTAINERS) or _is_array(thing)
            if len(met) < MAX_ITEMS and (holds or not (self.early or _is_library(thing))):
                if (entries := _entries(thing)) is None:
                    continue
                kept = entries if holds else {key: part for key, part in entries.items() if f".{key}" not in own}
                looked_up = indexed and thing is self.value and type(thing) is dict
                self._held.append((thing, kept, may_grow or not holds or looked_up))
                met += kept.values()

    def shallow(self) -> "Capture":
        """The same, with no eye on the contents."""
        return Capture(self.function, self.name, self._read, self.early)

    @property
    def changed(self) -> bool:
        """Whether the function would now read something else."""
        return (self.value is not _UNSET and self._read() is not self.value) or any(starmap(_differs, self._held))


def _differs(thing: Any, before: dict[Any, Any], may_grow: bool) -> bool:
    now = _entries(thing, sys.maxsize) or {}
    if _is_array(thing):
        return now != before
    grown = not may_grow and len(now) != len(before) and not _only_read(thing, now.keys() - before.keys())
    return grown or any(now.get(key, _UNSET) is not part for key, part in before.items())


def _only_read(table: Any, keys: Any) -> bool:
    """Whether `table` is a defaultdict that holds no more at `keys` than reading it would have put there."""
    if not isinstance(table, defaultdict) or table.default_factory is None:
        return False
    plain = table.default_factory()
    parts = map(table.get, keys)
    return all(not isinstance(x, Sealed) and ((x == plain) is True or _only_read(x, x)) for x in parts)


def captures(thing: Any, early: bool = False, most: int = sys.maxsize) -> list[Capture]:
    """The outside values read by the user's functions in `thing`, and by those they call; among its `most` nearest.

    What those functions change themselves, such as a cache or a counter, is theirs to change.
    """
    walk = _Walk(thing, most)
    found = list(dict.fromkeys(walk.inherited))
    if walk.reads:
        assigned = {name for used in walk.uses for name in used.assigned}
        own = assigned | {name for used in walk.uses for name in used.filled if name.startswith(".")}
        growing = {name for used in walk.uses for name in used.filled | used.grown}
        for function, name, read, used in walk.reads:
            if name not in assigned:
                found.append(capture := Capture(function, name, read, early))
                if name not in own and not (used and name in used.filled):
                    capture.watch(name in growing, used is not None and name in used.indexed, own)
    return found


class _Walk:
    """Follows values and the code in them. Of the user's objects, it reads the attributes that are named."""

    def __init__(self, root: Any, most: int) -> None:
        self.reads: list[tuple[str, str, Read, Uses | None]] = []
        self.inherited: list[Capture] = []
        self.uses: list[Uses] = []
        self._attributes: dict[str, str] = {"__call__": "an object"}
        """Each that is named, with a function that names it."""
        self._holders: list[tuple[Any, int]] = []
        self._met, self._most, seen = [(root, 0)], most, set[int]()
        for thing, depth in self._met:
            if id(thing) not in seen and depth <= MAX_DEPTH:
                seen.add(id(thing))
                self._visit(thing, depth + 1)

    def _visit(self, thing: Any, depth: int) -> None:
        if isinstance(thing, FunctionType):
            self._function(thing, depth)
            return
        if type(thing) in (tuple, list):  # most of what is met
            self._follow(thing if len(thing) <= MAX_ITEMS else [], depth)
            return
        if isinstance(thing, Settled):
            self.inherited += thing.captured
        elif isinstance(thing, MethodType):
            self._follow([thing.__func__, thing.__self__], depth)
        elif isinstance(thing, BuiltinMethodType | MethodWrapperType) and isinstance(thing.__self__, _CONTAINERS):
            self._read(f"the method `{thing.__name__}`", "its container", _constant(thing.__self__), depth)
        elif isinstance(thing, partial):
            self._follow([thing.func], depth)
            for place, given in *enumerate(thing.args, 1), *thing.keywords.items():
                self._read("a construction or a partial function", f"argument {place}", _constant(given), depth)
        elif isinstance(thing, property | cached_property | staticmethod | classmethod):
            self._follow([getattr(thing, name, None) for name in ("fget", "func", "__func__")], depth)
        elif not isinstance(thing, type | ModuleType) and not _is_array(thing) and (entries := _entries(thing)):
            self._follow([*entries.values(), *(entries if isinstance(thing, dict | set | frozenset) else ())], depth)
        kind = thing if isinstance(thing, type | ModuleType) else type(thing)
        if kind is SimpleNamespace or is_users(kind):
            self._holders.append((thing, depth))
            for name in list(self._attributes):
                self._attribute(thing, name, depth)

    def _follow(self, parts: Sequence[Any], depth: int) -> None:
        if len(self._met) < self._most:
            self._met += [(part, depth) for part in parts[: self._most] if not isinstance(part, _PLAIN)]

    def _read(self, function: str, name: str, read: Read, depth: int, used: Uses | None = None) -> None:
        self.reads.append((function, name, read, used))
        if not isinstance(value := read(), _PLAIN):  # whatever the limit: it may be a function that this one calls
            self._met.append((value, depth))

    def _function(self, function: FunctionType, depth: int) -> None:
        code, title = function.__code__, f"`{function.__name__.strip('<>')}`"
        if is_ours(code):
            self._follow([_contents(cell) for cell in function.__closure__ or ()], depth)
            return
        self.uses.append(used := uses(code))
        for name, read in _variables(function):
            self._read(title, name, read, depth, used)
        for name in used.attributes:
            if name not in self._attributes:
                self._attributes[name] = title
                for holder, its_depth in self._holders:
                    self._attribute(holder, name, its_depth)

    def _attribute(self, holder: Any, name: str, depth: int) -> None:
        kinds = filter(is_users, (holder if isinstance(holder, type) else type(holder)).__mro__)
        for table in getattr(holder, "__dict__", {}), *map(vars, kinds):
            if name in table:
                in_slot = isinstance(table[name], MemberDescriptorType)
                read = partial(getattr, holder, name, None) if in_slot else partial(table.get, name)
                self._read(self._attributes[name], f".{name}", read, depth)
                return


def _variables(function: FunctionType) -> Iterator[tuple[str, Read]]:
    """The variables around `function` that it reads, and its default arguments."""
    code, scope = function.__code__, function.__globals__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield name, partial(_contents, cell)
    yield from ((name, partial(scope.get, name)) for name in uses(code).globals if name in scope)
    defaults = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    yield from ((name, _constant(default)) for name, default in (*defaults, *(function.__kwdefaults__ or {}).items()))


def _entries(thing: Any, most: int = MAX_ITEMS) -> dict[Any, Any] | None:
    """What a container holds by key or place, or an object by attribute; None for one that is too large to watch."""
    if isinstance(thing, _CONTAINERS):
        if len(thing) > most:
            return None
        unordered = isinstance(thing, set | frozenset)
        return dict(thing) if isinstance(thing, dict) else dict.fromkeys(thing) if unordered else dict(enumerate(thing))
    if _is_array(thing):
        return {0: thing.tobytes()} if getattr(thing, "nbytes", 0) <= MAX_BYTES else None
    if isinstance(thing, Sealed):
        return None
    return {**getattr(thing, "__dict__", {}), **{name: getattr(thing, name, None) for name in _slots(thing.__class__)}}


@lru_cache(1024)
def _slots(kind: type) -> list[str]:
    """The slots of a class of the user's or of ours. A library's are its own business: sympy fills some lazily."""
    bases = (base for base in kind.__mro__ if is_users(base) or in_package(base))
    tables = (vars(base) for base in bases if "__slots__" in vars(base))
    return [name for table in tables for name, part in table.items() if isinstance(part, MemberDescriptorType)]


def _is_array(thing: Any) -> bool:
    return hasattr(type(thing), "tobytes")


def _is_library(thing: Any) -> bool:
    """Whether `thing` is a class, a module, a function or one of our own objects, which may keep caches."""
    return isinstance(thing, type | ModuleType | FunctionType | Settled) or in_package(type(thing))


def _constant(value: Any) -> Read:
    return partial(operator.getitem, (value,), 0)


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNSET

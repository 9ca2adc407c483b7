"""What a user's function reads from outside itself.

A machine calls its functions long after it was made. A function defined in a loop would by then see the loop's last
value, and the claim that is checked would not be the one written. So what it reads is noted, and compared later.
"""

import dis
import operator
import site
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parents[1]
_OURS = f"{PACKAGE / '_'}"[:-1]
MAX_DEPTH, MAX_ITEMS = 8, 1_000
_INSTALLED = (_OURS, *site.getsitepackages(), site.getusersitepackages())
_STORES = ("STORE_SUBSCR", "STORE_ATTR")
_UNSET = object()


def is_ours(function: FunctionType) -> bool:
    """Whether `function` is exactrl's own."""
    return function.__code__.co_filename.startswith(_OURS)


def is_users(holder: type | ModuleType) -> bool:
    """Whether a class or a module is the user's own: neither exactrl's, nor Python's, nor of an installed library."""
    name = str(holder.__name__ if isinstance(holder, ModuleType) else holder.__module__).partition(".")[0]
    file = str(getattr(sys.modules.get(name), "__file__", None))
    return name == "__main__" or (name not in sys.stdlib_module_names and not file.startswith(_INSTALLED))


class Settled:
    """An object whose functions were noted when it was made, or that holds none of the user's.

    If it was made outside a claim, it keeps those notes as `captured`.
    """

    captured: Sequence["Capture"] = ()


class Capture:
    """`function` reads `name`. If the function itself `stores` into that, as into a cache, its contents may change."""

    early = False
    """Whether the machine was made outside a claim."""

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
        return self.value is not _UNSET and (len(now) != len(self._held) or not all(map(_same, now, self._held)))


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) is bytes and a == b)


def captures(thing: Any, most: int = sys.maxsize) -> Iterator[Capture]:
    """The outside values read by the user's functions in `thing`, and by those they call; among its `most` nearest."""
    waiting, seen = [(thing, 0)], set()
    for thing, depth in waiting:
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, Settled):
            yield from thing.captured
        yield from (found := _reads(thing))
        if depth < MAX_DEPTH and len(waiting) < most:
            if isinstance(thing, FunctionType) and is_ours(thing):
                parts = [_read(cell) for cell in thing.__closure__ or ()]
            else:
                parts = [capture.value for capture in found] + ([] if type(thing) is FunctionType else _parts(thing))
            waiting += [(part, depth + 1) for part in parts[:most] if not isinstance(part, int | str)]


def _reads(thing: Any) -> list[Capture]:
    if isinstance(thing, partial | MethodType) or (_call(thing) and not isinstance(thing, Settled)):
        method = getattr(thing, "__func__", None) or _call(thing)
        code = getattr(method, "__code__", None)
        stores = code is not None and not _uses(code).stored.isdisjoint(code.co_varnames[:1])
        return [Capture("a function", "an argument", lambda: thing, stores)]
    if not isinstance(thing, FunctionType) or is_ours(thing):
        return []
    code, scope = thing.__code__, thing.__globals__
    names, attributes, stored = _uses(code)
    cells = zip(code.co_freevars, thing.__closure__ or (), strict=True)
    reads = [(name, partial(_read, cell)) for name, cell in cells]
    reads += [(name, partial(scope.get, name)) for name in names if name in scope]
    defaults = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(thing.__defaults__ or ()), strict=False)
    for name, default in *defaults, *(thing.__kwdefaults__ or {}).items():
        reads.append((name, partial(operator.getitem, (default,), 0)))
    for name, read in list(reads):
        if isinstance(holder := read(), type | ModuleType) and is_users(holder):
            reads += [
                (f"{name}.{part}", partial(vars(holder).get, part)) for part in attributes if part in vars(holder)
            ]
    title = f"`{thing.__name__.strip('<>')}`"
    return [Capture(title, f"`{name}`", read, name.partition(".")[0] in stored) for name, read in reads]


def _call(thing: Any) -> FunctionType | None:
    """The method that makes an object of a user's class callable."""
    call = type(thing).__call__
    return call if isinstance(call, FunctionType) and is_users(type(thing)) else None


class _Uses(NamedTuple):
    """The names that some code reads. It stores into those of `stored`, as into `x` in `x[k] = v`."""

    globals: tuple[str, ...]
    attributes: tuple[str, ...]
    stored: frozenset[str]


@cache
def _uses(code: CodeType) -> _Uses:
    steps = [step for inner in codes(code) for step in dis.get_instructions(inner)]
    targets = {_start(step) for step in steps if step.opname in _STORES or step.argval == "setdefault"}
    lines, stored = {line for line, _ in targets}, set[str]()
    for step in steps:
        if step.opname.startswith("LOAD_FAST") and type(step.argval) is tuple:  # two loads in one, with one place
            stored.update(step.argval if _start(step)[0] in lines else ())
        elif step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")) and _start(step) in targets:
            stored.add(step.argval)

    def names(*operations: str) -> tuple[str, ...]:
        return tuple({step.argval: None for step in steps if step.opname in operations})

    return _Uses(names("LOAD_GLOBAL"), names("LOAD_ATTR", "LOAD_METHOD"), frozenset(stored))


def _start(step: dis.Instruction) -> tuple[Any, Any]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)


def fields(thing: Any) -> list[Any]:
    """The values of an object's attributes, those in slots too."""
    slots = (part for kind in type(thing).__mro__ if is_users(kind) for part in vars(kind).values())
    in_slots = [getattr(thing, slot.__name__, None) for slot in slots if isinstance(slot, MemberDescriptorType)]
    return [*getattr(thing, "__dict__", {}).values(), *in_slots]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, tuple | list | set | dict | deque):
        return [] if len(thing) > MAX_ITEMS else [*thing, *(thing.values() if isinstance(thing, dict) else ())]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, type | ModuleType | Settled):
        return []
    if hasattr(type(thing), "tobytes"):  # an array
        return [thing.tobytes()]
    return [*fields(thing), *filter(None, [_call(thing)])]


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

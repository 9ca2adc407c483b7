"""What the operands of an instruction are, or may be, as far as can be told without running anything."""

import gc
import inspect
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from types import BuiltinMethodType, FrameType, FunctionType, MemberDescriptorType, MethodDescriptorType, ModuleType
from typing import Any, NamedTuple

from verifier.core.frozen.kinds import ATOMS, PURE, words
from verifier.core.history import Step
from verifier.provenance import class_owner, is_users, package
from verifier.scalars.tape import Sealed
from verifier.tracing.sites import Expression

_CHANGING = words(
    """pop popleft popitem heappop heapreplace heappushpop next send get_nowait clear remove append appendleft extend
    extendleft update"""
)
"""The compiled routines that can take something out of a container."""
_FIELDS = MemberDescriptorType, type(Step.action)


class Unknown(NamedTuple):
    """A value that could not be looked up, and what it was computed from."""

    sources: list[object]
    is_whole: bool
    """Whether the value can be found in them. They are looked at afterwards, so not if it may have been taken out."""


def _unknown(sources: list[object], frame: FrameType, calls: bool = True) -> Unknown:
    code = frame.f_code
    if code.co_freevars and not code.co_flags & inspect.CO_OPTIMIZED:  # a class's body does not show those it reads
        return Unknown(sources, False)
    if not calls:
        return Unknown(sources, True)
    routines = (x.__name__ for x in sources if isinstance(x, BuiltinMethodType | MethodDescriptorType))
    is_taken = not _CHANGING.isdisjoint([*code.co_names, *routines])
    # A loop's own iterator has no name that an expression could use.
    iterators = (x for x in sources if isinstance(x, Iterator) and x is not frame.f_locals.get(".0"))
    return Unknown(sources, not is_taken and next(iterators, None) is None)


class Operands:
    """Looks values up in the frames that it is told of."""

    def __init__(self) -> None:
        self.returned: dict[FrameType, list[tuple[int, object]]] = {}
        """For each frame of the user's, what its calls have given, and the offset of each call."""

    def everything(self, frame: FrameType) -> Unknown:
        """All that a value in `frame` may come from."""
        shared = [frame.f_globals.get(name) for name in frame.f_code.co_names]
        return _unknown([*frame.f_locals.values(), *shared, *self.returned.get(frame, ())], frame)

    def value(self, expression: Expression, frame: FrameType) -> Any:
        """The value of `expression`, if that can be found without running anything."""
        if expression is None:
            return self.everything(frame)
        stack: list[object] = []
        sources: list[object] = []
        for kind, argument, *_ in expression:
            if kind == "constant":
                stack.append(argument)
            elif kind in ("local", "global"):
                scopes = frame.f_locals if kind == "local" else {}, frame.f_globals, frame.f_builtins
                stack.append(next((scope[argument] for scope in scopes if argument in scope), None))
            elif kind == "attribute" and stack and (part := _attribute(stack[-1], argument)) is not _MISSING:
                stack[-1] = part
            elif kind == "item" and len(stack) > 1 and (part := _item(*stack[-2:])) is not _MISSING:
                stack[-2:] = [part]
            else:
                sources, stack = [*sources, *stack, None], []
        if not sources and len(stack) == 1:
            return stack[0]
        start = expression[0].offset if expression else 0
        given = [answer for offset, answer in self.returned.get(frame, ()) if start <= offset <= frame.f_lasti]
        calls = any(op.kind == "other" and op.argument.startswith(("CALL", "LIST_", "GET_")) for op in expression)
        return _unknown([*sources, *stack, *given], frame, calls)


_MISSING = object()


def _attribute(thing: object, name: str) -> Any:
    if isinstance(thing, Sealed):
        return _MISSING
    if name == "__class__":
        return type(thing)
    part = inspect.getattr_static(thing, name, _MISSING)
    if isinstance(part, _FIELDS) and not isinstance(thing, type):
        return getattr(thing, name, _MISSING)
    return _MISSING if hasattr(type(part), "__get__") and not isinstance(thing, ModuleType) else part


def _item(things: object, key: object) -> object:
    if isinstance(things, tuple | list) and isinstance(key, int) and -len(things) <= key < len(things):
        return tuple.__getitem__(things, key) if isinstance(things, tuple) else list.__getitem__(things, key)
    return dict.get(things, key, _MISSING) if isinstance(things, dict) and type(key) in ATOMS else _MISSING


def _contents(thing: Any, libraries: bool) -> Iterable[object]:
    """What an object of the user's, an iterator or a closure holds; with `libraries`, any of theirs too."""
    if libraries and isinstance(thing, type | ModuleType | FunctionType) and is_users(thing):
        own = [getattr(thing, name, None) for name in ("__bases__", "__closure__", "__defaults__", "__kwdefaults__")]
        return *own, *(part for name, part in vars(thing).items() if name != "__builtins__")
    if isinstance(thing, type | ModuleType) or class_owner(type(thing)) == "exactrl":
        return ()
    if inspect.isfunction(thing):
        return (thing.__closure__ or ()) if is_users(thing) else ()
    if libraries and "numpy" in sys.modules and isinstance(thing, sys.modules["numpy"].ndarray):
        return thing.ravel().tolist() if thing.dtype.hasobject else ()
    holder = libraries or class_owner(type(thing)) == "user" or package(type(thing).__module__) in (*PURE, "types")
    return gc.get_referents(thing) if holder and not inspect.isframe(thing) else ()


def within(things: Iterable[object], deep: bool = True, libraries: bool = False) -> Iterator[object]:
    """`things`, and what the containers among them hold; if `deep`, what other objects hold too."""
    waiting, seen = list(things), set()
    for thing in waiting:
        if type(thing) in ATOMS or id(thing) in seen:
            continue
        seen.add(id(thing))
        yield thing
        if isinstance(thing, tuple | list | deque):
            waiting += thing
        elif isinstance(thing, dict):
            waiting += dict.values(thing)
        elif type(thing) is partial:
            waiting += thing.func, thing.args, thing.keywords
        elif deep and not isinstance(thing, Sealed):
            waiting += _contents(thing, libraries)

"""What the operands of an instruction are, or may be, as far as can be told without running anything."""

import gc
import inspect
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from types import FrameType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from verifier.core.frozen.kinds import ATOMS, PURE
from verifier.core.history import Step
from verifier.provenance import class_owner, is_users, package
from verifier.scalars.tape import Sealed
from verifier.tracing.sites import Expression

_BUILDING = "BUILD_", "LIST_TO_TUPLE", "UNARY_", "COMPARE_OP", "BINARY_OP", "FORMAT_"
"""The instructions whose result holds no stand-in unless an operand does."""
_FIELDS = MemberDescriptorType, type(Step.action)


class Unknown(NamedTuple):
    """A value that could not be looked up, and what it was computed from."""

    sources: list[object]
    is_whole: bool
    """Whether it is built from them alone. If a call or a lookup had a part, it may be anything."""


class Operands:
    """Looks values up in the frames that it is told of."""

    def __init__(self) -> None:
        self.returned: dict[FrameType, list[tuple[int, object]]] = {}
        """For each frame of the user's, what its calls have given, and the offset of each call."""

    def everything(self, frame: FrameType) -> Unknown:
        """All that a value in `frame` may come from."""
        shared = [frame.f_globals.get(name) for name in frame.f_code.co_names]
        return Unknown([*frame.f_locals.values(), *shared, *self.returned.get(frame, ())], is_whole=False)

    def value(self, expression: Expression, frame: FrameType) -> Any:
        """The value of `expression`, if that can be found without running anything."""
        if expression is None:
            return self.everything(frame)
        stack: list[object] = []
        sources: list[object] = []
        is_whole = True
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
                is_whole &= kind == "other" and argument.startswith(_BUILDING)
        if not sources and len(stack) == 1:
            return stack[0]
        calls = [op for op in expression if op.kind == "other" and op.argument.startswith("CALL")]
        if sources and sources[0] is type and calls == [expression[-1]]:  # a class; that call is judged by itself
            return Unknown([], is_whole=True)
        start = expression[0].offset if expression else 0
        given = [answer for offset, answer in self.returned.get(frame, ()) if start <= offset <= frame.f_lasti]
        return Unknown([*sources, *stack, *given], is_whole and not any(is_users(type(x)) for x in sources))


_MISSING = object()


def _attribute(thing: object, name: str) -> Any:
    if isinstance(thing, Sealed) or inspect.isfunction(inspect.getattr_static(type(thing), "__getattribute__")):
        return _MISSING
    if name == "__class__":
        return type(thing)
    part = inspect.getattr_static(thing, name, _MISSING)
    if isinstance(part, _FIELDS) and not isinstance(thing, type):
        return getattr(thing, name, _MISSING)
    return _MISSING if hasattr(type(part), "__get__") and not isinstance(thing, ModuleType) else part


def _item(things: object, key: object) -> object:
    if inspect.isfunction(inspect.getattr_static(type(things), "__getitem__", None)):
        return _MISSING
    if isinstance(things, tuple | list) and isinstance(key, int) and -len(things) <= key < len(things):
        return tuple.__getitem__(things, key) if isinstance(things, tuple) else list.__getitem__(things, key)
    return dict.get(things, key, _MISSING) if isinstance(things, dict) and type(key) in ATOMS else _MISSING


def _contents(thing: object) -> Iterable[object]:
    """What an object of the user's, an iterator or a closure holds."""
    if isinstance(thing, type | ModuleType) or class_owner(type(thing)) == "exactrl":
        return ()
    if inspect.isfunction(thing):
        return (thing.__closure__ or ()) if is_users(thing) else ()
    holder = class_owner(type(thing)) == "user" or package(type(thing).__module__) in (*PURE, "types")
    return gc.get_referents(thing) if holder and not inspect.isframe(thing) else ()


def within(things: Iterable[object], deep: bool = True) -> Iterator[object]:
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
            waiting += _contents(thing)

"""Whether the user's code, as it actually ran, may have told a stand-in from a real value.

A stand-in notices when it is compared, hashed or unpacked. It cannot notice `is`, a type test, a pattern, a library
that inspects it, or an error that it caused and that was then caught. So the user's frames are stepped through, and at
each such place the operands are looked up. Where one cannot be, all that it was computed from counts.
"""

from __future__ import annotations

import gc
import inspect
import operator
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from types import BuiltinMethodType, FrameType, MemberDescriptorType, MethodType, MethodWrapperType, ModuleType
from typing import Any, NamedTuple

from verifier.core.frozen.callbacks import Session, entering
from verifier.core.frozen.kinds import ATOMS, PURE, words
from verifier.core.frozen.reach import Reach
from verifier.core.history import Step
from verifier.errors import InputError
from verifier.provenance import class_owner, owner, package, place
from verifier.scalars.symbolic import Rational, Symbolic
from verifier.scalars.tape import Sealed, note_concretisation
from verifier.tracing.sites import ONE_SIDED, Expression, Site, is_suspect, sites

_TYPE_TESTS = (type, isinstance, id, callable, hasattr, getattr, dir, vars)
_IDENTITY_TESTS = (operator.is_, operator.is_not)
_BLIND = {id(function) for function in (*_TYPE_TESTS, *_IDENTITY_TESTS)}
_NUMBERS = int, Fraction, Rational
_FIELDS = MemberDescriptorType, type(Step.action)
_INNOCENT = LookupError, StopIteration, ArithmeticError, ImportError, OSError, GeneratorExit
"""A stand-in cannot cause these without being asked something."""
_CARRIERS = words("abc collections contextlib copy dataclasses enum fractions logging typing")
"""Libraries that pass their arguments along, or leave the answer to them."""
_OPERATORS = frozenset(["__sympifyit_wrapper", "_func", "binary_op_wrapper"])


class Unknown(NamedTuple):
    """A value that could not be looked up, and what it was computed from."""

    sources: list[object]


def _any(_: Sealed) -> bool:
    return True


def _no_number(stand_in: Sealed) -> bool:
    return not isinstance(stand_in, Symbolic)


def _maybe_none(stand_in: Sealed) -> bool:
    return stand_in.may_be_none


class Watch:
    """Collects `doubts`. Unless `letters`, the only stand-ins are symbolic numbers, and `symbolic()` says if any is."""

    def __init__(self, letters: bool = True, symbolic: Callable[[], bool] = lambda: True) -> None:
        self.doubts: list[str] = []
        self._letters, self._symbolic, self._active = letters, symbolic, False
        self._caught: BaseException | None = None
        self._returned: dict[FrameType, list[tuple[int, object]]] = {}
        """For each frame of the user's, what its calls have given, and the offset of each call."""

    def __enter__(self) -> None:
        self._previous, self._active = sys.gettrace(), True
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports opcodes only if some frame has asked already
        sys.settrace(self._called)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._previous)
        self._active = False
        self._returned.clear()

    def over(self, reach: Reach) -> AbstractContextManager[object] | None:
        """This watch, if the code that `reach` found has anything to watch, and it is not being watched already."""
        needed = any(map(is_suspect, reach.codes)) or not all(map(_is_plain, reach.routines)) or reach.libraries
        return self if needed and not self._active else None

    def _called(self, frame: FrameType, _event: str, _argument: object) -> Any:
        whose, caller = owner(frame.f_globals), frame.f_back
        if whose == "user":
            self._returned.setdefault(frame, [])
            frame.f_trace, frame.f_trace_lines, frame.f_trace_opcodes = self._stepped, False, True
            return self._stepped
        if caller not in self._returned:
            return None
        if whose == "library" and not _only_carries(frame) and self._holds(_arguments(frame), deep=False):
            self._doubt(caller, f"gives a stand-in to `{frame.f_code.co_name}`, which may test its type")
        frame.f_trace_lines = False
        return self._stepped

    def _stepped(self, frame: FrameType, event: str, argument: Any) -> object:
        if event == "opcode":
            if (site := sites(frame.f_code).get(frame.f_lasti)) and (fault := self._judge(site, frame)):
                self._doubt(frame, fault)
        elif event == "exception":
            self._caught = argument[1]
        elif event == "return" and frame.f_back in self._returned and type(argument) not in ATOMS:
            self._returned[frame.f_back].append((frame.f_back.f_lasti, argument))
        return self._stepped

    def _doubt(self, frame: FrameType, fault: str) -> None:
        doubt = f"`{frame.f_code.co_name.strip('<>')}`{place(frame.f_code.co_filename, frame.f_lineno)} {fault}"
        if doubt not in self.doubts:
            self.doubts.append(doubt)

    def _judge(self, site: Site, frame: FrameType) -> str | None:
        """What is wrong with running `site` now, if anything."""
        if site.kind == "handled":
            error = self._caught
            caused = self._symbolic() if isinstance(error, InputError) else self._holds(self._everything(frame).sources)
            if caused and not isinstance(error, _INNOCENT):
                return f"catches a {type(error).__name__}, which a stand-in may have caused"
            return None
        if site.kind == "blind call":
            return "tests the type of a stand-in" if self._is_stand_in(self._everything(frame)) else None
        if site.kind == "call":
            return self._judge_call(site, frame)
        values = [self._value(operand, frame) for operand in site.operands]
        if site.kind == "is":
            return self._judge_identity(*values)
        if self._is_stand_in(values[0], _any if site.kind == "type" else _no_number):
            return f"tests the {site.kind} of a stand-in"
        return None

    def _judge_identity(self, first: object, second: object) -> str | None:
        for one, other in (first, second), (second, first):
            numeric = isinstance(other, (*_NUMBERS, Sealed, Unknown))
            if self._is_stand_in(one, _any if numeric else _maybe_none if other is None else _no_number):
                return "uses `is` on a stand-in"
        return None

    def _judge_call(self, site: Site, frame: FrameType) -> str | None:
        values = [None if operand is None else self._value(operand, frame) for operand in site.operands]
        if any(map(_is_one_sided, values)) and self._is_stand_in(self._everything(frame)):
            return "calls a method that does not ask a stand-in; use the operator"
        if _BLIND.isdisjoint(map(id, values)):
            return None
        function, *given = (self._value(operand, frame) for operand in site.operands)
        if id(function) not in _BLIND:  # it is handed on, as in map(type, xs)
            is_class = getattr(function, "__name__", "") in ("isinstance", "issubclass")
            return "tests the type of a stand-in" if not is_class and self._holds(given) else None
        if function in _IDENTITY_TESTS:
            return self._judge_identity(*given[:2]) if len(given) > 1 else None
        harmless = function is isinstance and len(given) > 1 and _excludes_numbers(given[1])
        if given and self._is_stand_in(given[0], _no_number if harmless else _any):
            return f"uses `{function.__name__}` on a stand-in"
        return None

    def _is_stand_in(self, value: object, matters: Callable[[Sealed], bool] = _any) -> bool:
        """Whether `value` may be a stand-in of a kind that `matters`."""
        if isinstance(value, Unknown):
            return self._holds(value.sources, matters)
        return isinstance(value, Sealed) and matters(value)

    def _holds(self, things: Iterable[object], matters: Callable[[Sealed], bool] = _any, deep: bool = True) -> bool:
        waiting, seen = list(things) if matters is _any or self._letters else [], set()
        for thing in waiting:
            if type(thing) in ATOMS or id(thing) in seen:
                continue
            seen.add(id(thing))
            if isinstance(thing, Sealed):
                if matters(thing):
                    return True
            elif isinstance(thing, tuple | list | deque):
                waiting += thing
            elif isinstance(thing, dict):
                waiting += dict.values(thing)
            elif deep:
                waiting += _contents(thing)
        return False

    def _everything(self, frame: FrameType) -> Unknown:
        shared = [frame.f_globals.get(name) for name in frame.f_code.co_names]
        return Unknown([*frame.f_locals.values(), *shared, *self._returned.get(frame, ())])

    def _value(self, expression: Expression, frame: FrameType) -> Any:
        """The value of `expression`, if that can be found without running anything."""
        if expression is None:
            return self._everything(frame)
        stack: list[object] = []
        sources: list[object] = []
        for kind, argument, *_ in expression:
            if kind == "constant":
                stack.append(argument)
            elif kind in ("local", "global"):
                scopes = frame.f_locals if kind == "local" else frame.f_globals, frame.f_builtins, frame.f_locals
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
        given = [answer for offset, answer in self._returned.get(frame, ()) if start <= offset <= frame.f_lasti]
        return Unknown([*sources, *stack, *given])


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


def _contents(thing: object) -> Iterable[object]:
    """What an object of the user's, an iterator or a closure holds."""
    if isinstance(thing, type | ModuleType) or class_owner(type(thing)) == "exactrl":
        return ()
    if inspect.isfunction(thing):
        return thing.__closure__ or ()
    holder = class_owner(type(thing)) == "user" or package(type(thing).__module__) in (*PURE, "types")
    return gc.get_referents(thing) if holder and not inspect.isframe(thing) else ()


def _excludes_numbers(kinds: Any) -> bool:
    try:
        return not any(issubclass(number, kinds) for number in (*_NUMBERS, Symbolic))
    except TypeError:
        return False


def _arguments(frame: FrameType) -> list[object]:
    return list(frame.f_locals.values()) if frame.f_code.co_name != "<module>" else []


def _only_carries(frame: FrameType) -> bool:
    library, name = package(frame.f_globals.get("__name__")), frame.f_code.co_name
    if library == "sympy":
        return name in _OPERATORS or (name.startswith("__") and name not in ("__new__", "__call__"))
    return (library in _CARRIERS and (library, name) != ("fractions", "__new__")) or library.startswith("namedtuple_")


def _is_one_sided(thing: object) -> bool:
    return (
        isinstance(thing, MethodWrapperType | MethodType | BuiltinMethodType)
        and getattr(thing, "__name__", None) in ONE_SIDED
    )


def _is_plain(routine: object) -> bool:
    """Whether a library's function, class or module is sure not to test the type of what it is given."""
    name = routine.__name__ if isinstance(routine, ModuleType) else getattr(routine, "__module__", None)
    is_blind = id(routine) in _BLIND or _is_one_sided(routine)
    return not is_blind and package(name) in ("builtins", "math", "itertools", *_CARRIERS)


@contextmanager
def strict_comparisons() -> Iterator[None]:
    """Within the block, `NotImplemented` has no truth value, as from Python 3.14.

    A method such as `(7).__ne__` gives it for a stand-in, which is never asked, and it would count as true.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "NotImplemented should not be used", DeprecationWarning)
        yield


@contextmanager
def watching() -> Iterator[None]:
    """Watch the functions that machines call in the block. Each doubt goes on the open tape, as a concretisation."""
    watch = Watch()
    try:
        with entering(Session(watch.over, called={})):
            yield
    finally:
        for doubt in watch.doubts:
            note_concretisation(doubt)

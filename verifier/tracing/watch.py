"""Whether the user's code, as it actually ran, may have told a stand-in from a real value.

A stand-in notices when it is compared, hashed or unpacked. It cannot notice `is`, a type test, a pattern, a library
that inspects it, or an error that it caused and that was then caught. So the user's frames are stepped through, and at
each such place the operands are looked up. Where one cannot be, all that it was computed from counts.

In a trace for all sizes, a stand-in may go only to code that is seen or is vetted.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from inspect import getattr_static
from itertools import chain
from threading import Condition, Thread
from traceback import walk_tb
from types import FrameType, TracebackType
from typing import Any, NamedTuple

from verifier.core.canonical import NUMERAL_COMPARED
from verifier.core.frozen.callbacks import Session, entering
from verifier.core.frozen.kinds import ATOMS
from verifier.core.frozen.reach import Reach
from verifier.core.frozen.snapshot import Snapshot
from verifier.decide.logic import Open
from verifier.errors import InputError, Slip, a_kind
from verifier.provenance import OURS, class_owner, frames, is_users, owner, place
from verifier.scalars.symbolic import Symbolic, is_number
from verifier.scalars.tape import Sealed, note_concretisation
from verifier.tracing.operands import Operands, Unknown, within
from verifier.tracing.sites import Site, guarded, is_suspect, sites
from verifier.tracing.vetted import (
    BLIND,
    IDENTITY_TESTS,
    PUBLIC,
    has_identity,
    is_a_stand_ins,
    is_one_sided,
    is_plain,
    is_unvetted,
    only_carries,
    sorts_no_numbers,
)

_INNOCENT = LookupError, StopIteration, ArithmeticError, ImportError, OSError, GeneratorExit
"""A stand-in cannot cause these without being asked something."""
_CALLS_BACK = Snapshot.run.__code__
_POOLS = frozenset(["concurrent", "multiprocessing", "asyncio", "joblib"])
_WAITS = Condition.wait.__code__, Thread.join.__code__
"""How a library gets the answer of another thread, whoever started that."""
VIEWED = "keeps the `items()` of a dict, which would not ask a stand-in whether it is a pair; make that a list"
UNVETTED = "gives a stand-in to compiled code, which may test its type"


class _Raised(NamedTuple):
    """An `error` that has reached the user's code: where it last did, and whether a stand-in was ever at hand."""

    error: BaseException
    title: str
    at_hand: bool


def _title(frame: FrameType) -> str:
    if frame.f_code is _CALLS_BACK:
        return "a machine's function"
    return f"`{frame.f_code.co_name.strip('<>')}`{place(frame.f_code.co_filename, frame.f_lineno)}"


def _came_through_exactrl(trace: TracebackType | None) -> bool:
    """Whether an error has come up through exactrl, which may have asked about an outcome that cannot happen."""
    return any(owner(frame.f_globals) == "exactrl" for frame, _ in walk_tb(trace))


def _any(_: Sealed) -> bool:
    return True


def _no_number(stand_in: Sealed) -> bool:
    return not isinstance(stand_in, Symbolic)


def _maybe_none(stand_in: Sealed) -> bool:
    return stand_in.may_be_none


class Watch:
    """Collects `doubts`. Unless `letters`, the only stand-ins are numbers. `symbolic()` says if any has been drawn."""

    def __init__(self, letters: bool = True, symbolic: Callable[[], bool] = lambda: True) -> None:
        self.doubts: list[str] = []
        self._letters, self._symbolic, self._active = letters, symbolic, False
        self._operands, self.kept_on = Operands(), ExitStack()
        self._raised: dict[int, _Raised] = {}
        self._has_waited, self._has_had_one, self._handed = False, False, list[str]()
        self.slip: Slip | None = None

    def __enter__(self) -> None:
        self._previous, self._active = sys.gettrace(), True
        sys._getframe().f_trace_opcodes = True  # Python 3.12 reports opcodes only if some frame has asked already
        sys.settrace(self._called)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        sys.settrace(self._previous)
        self._active = False
        self._operands.returned.clear()
        # A library may have caught one. exactrl's own are caught by exactrl, as are gmpy2's `SystemError`s.
        others = (x for x in self._raised.values() if class_owner(type(x.error)) != "exactrl")
        self._doubt_errors(x for x in others if error is None and type(x.error) is not SystemError)

    def over(self, reach: Reach) -> AbstractContextManager[object] | None:
        """This watch, if the code that `reach` found has anything to watch, and it is not being watched already.

        Once letters are drawn it is instead turned on now, and stays on to the end of `kept_on`. What that code gives
        back, such as a mapping of the user's own class, may run more of it later.
        """
        if self._letters and reach.has_item_views and (doubt := f"the claim {VIEWED}") not in self.doubts:
            self.doubts.append(doubt)
        needed = any(map(is_suspect, reach.codes)) or not all(map(is_plain, reach.routines)) or reach.libraries
        if self._active or not (needed or any(is_users(type(machine)) for machine in reach.kept)):
            return None
        if not (self._letters and self._symbolic()):
            return self
        self.kept_on.enter_context(self)
        return None

    def judge_unseen(self, reach: Reach) -> None:
        """Once the run is over: doubt the code that ran out of sight, in compiled iterators, threads or processes."""
        self.doubts += self._handed[:1] * self._is_about()
        starts_one = "threading" in reach.libraries and "start" in reach.attributes
        if self._symbolic() and (self._has_waited or starts_one or not _POOLS.isdisjoint(reach.libraries)):
            self.doubts.append("the claim may run code in another thread or process, where it is not traced")

    def _called(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code, caller = frame.f_code, frame.f_back
        if code.co_filename.startswith(OURS) and code is not _CALLS_BACK and caller not in self._operands.returned:
            return None  # nearly every call is one of these
        if (whose := owner(frame.f_globals)) == "user":
            self._note_handed(() if caller in self._operands.returned else _arguments(frame))
            self._operands.returned.setdefault(frame, [])
            frame.f_trace, frame.f_trace_lines, frame.f_trace_opcodes = self._stepped, False, True
            return self._stepped
        if code in _WAITS:
            self._has_waited |= all(outer.f_code is not Thread.start.__code__ for outer in frames(frame))
        if code is _CALLS_BACK and self._letters:
            self._judge_callback(frame)
        if caller is None or (caller not in self._operands.returned and caller.f_code is not _CALLS_BACK):
            return None
        if whose == "library" and not only_carries(frame) and self._holds(_arguments(frame), deep=False):
            self._doubt(caller, f"gives a stand-in to `{code.co_name}`, which may test its type")
        if whose == "exactrl" and self._letters and not isinstance(frame.f_locals.get("self"), Sealed):
            self._judge_handlers(caller)
        frame.f_trace_lines = False
        return self._stepped

    def _stepped(self, frame: FrameType, event: str, argument: Any) -> object:
        if event == "opcode":
            if (site := sites(frame.f_code).get(frame.f_lasti)) and (fault := self._judge(site, frame)):
                self._doubt(frame, fault)
        elif event == "exception":
            self._note_error(frame, *argument[1:])
        elif event == "return" and frame.f_back in self._operands.returned and type(argument) not in ATOMS:
            self._operands.returned[frame.f_back].append((frame.f_back.f_lasti, argument))
            self._note_handed([argument])
            if isinstance(argument, Open):
                self._doubt(frame.f_back, "evaluates a formula that is true of some values alone")
        return self._stepped

    def _doubt(self, frame: FrameType, fault: str) -> None:
        if (doubt := f"{_title(frame)} {fault}") not in self.doubts:
            self.doubts.append(doubt)

    def _note_error(self, frame: FrameType, error: BaseException, trace: TracebackType | None) -> None:
        if frame not in self._operands.returned:
            return
        through = isinstance(error, InputError) or _came_through_exactrl(trace)
        if through or not isinstance(error, _INNOCENT):
            at_hand = through and (self._letters or self._symbolic())
            at_hand |= not isinstance(error, InputError) and self._is_stand_in(self._operands.everything(frame))
            before = self._raised.get(id(error))
            self._raised[id(error)] = _Raised(error, _title(frame), at_hand or bool(before and before.at_hand))

    def _doubt_errors(self, caught: Iterable[_Raised]) -> None:
        for error, title, at_hand in caught:
            self.doubts += [f"{title} catches {a_kind(error)}, which a stand-in may have caused"] * at_hand
        self._raised.clear()

    def _judge_handlers(self, caller: FrameType) -> None:
        """exactrl may raise on some values and not on the stand-in for them, so no handler may be waiting."""
        for frame in self._handlers(caller):
            self._doubt(frame, "may catch an error that exactrl raises at some sizes alone")

    def _handlers(self, caller: FrameType) -> Iterator[FrameType]:
        """The user's frames that may catch an error in `caller`."""
        return (x for x in frames(caller) if x in self._operands.returned and x.f_lasti in guarded(x.f_code))

    def _judge_callback(self, frame: FrameType) -> None:
        """A machine's function is about to be called, and may be a library's own."""
        if self._meets_unvetted(frame.f_locals["function"], frame.f_locals["args"]):
            self._doubt(frame, UNVETTED)

    def _meets_unvetted(self, function: object, given: Sequence[object]) -> bool:
        """Whether this call may give a stand-in to unvetted code: the function, or one that is handed to it."""
        callee, arguments = _sources([function]), _sources(given)
        handed = filter(callable, within((x for x in arguments if id(x) not in BLIND), deep=False))  # those have sites
        if not any(map(is_unvetted, chain(within(callee, deep=isinstance(function, Unknown)), handed))):
            return False
        return any(map(self._is_lost, given)) or self._holds([*callee, *arguments])

    def _judge(self, site: Site, frame: FrameType) -> str | None:
        """What is wrong with running `site` now, if anything."""
        if site.kind == "handled":
            self._doubt_errors(self._raised.values())
            return None
        if site.kind == "view":
            return VIEWED if self._letters else None
        if site.kind == "special":
            return UNVETTED if self._letters and self._is_stand_in(self._operands.everything(frame)) else None
        if site.kind == "blind call":
            return "tests the type of a stand-in" if self._is_stand_in(self._operands.everything(frame)) else None
        if site.kind == "call":
            return self._judge_call(site, frame)
        values = [self._operands.value(operand, frame) for operand in site.operands]
        if site.kind == "numeral":
            if any(map(is_number, values)):
                self.slip = self.slip or Slip(f"in {_title(frame)}, {NUMERAL_COMPARED}")
            return None
        if site.kind == "attribute":
            return self._judge_attribute(values[0], site.name, frame)
        if site.kind == "is":
            return self._judge_identity(*values)
        if self._is_stand_in(values[0], _any if site.kind == "type" else _no_number):
            return f"tests the {site.kind} of a stand-in"
        return None

    def _judge_attribute(self, value: object, name: str, frame: FrameType) -> str | None:
        """A stand-in has attributes of its own, where a real value would raise an error that could be caught."""
        if name in PUBLIC:
            return None
        if isinstance(value, Unknown):
            has_it = bool(next(self._handlers(frame), None)) and self._is_lost(value) and is_a_stand_ins(name)
        else:
            has_it = isinstance(value, Sealed) and getattr_static(value, name, self) is not self
        return f"reads the attribute `{name}` of a stand-in" if has_it else None

    def _judge_identity(self, first: object, second: object) -> str | None:
        for one, other in (first, second), (second, first):
            numeric = isinstance(other, Unknown) or not sorts_no_numbers(type(other))
            if self._is_stand_in(one, _any if numeric else _maybe_none if other is None else _no_number):
                return "uses `is` on a stand-in"
        if self._letters and self._symbolic() and not (has_identity(first) or has_identity(second)):
            return "uses `is` on values, which a proof for all sizes does not tell from their equals; use =="
        return None

    def _judge_call(self, site: Site, frame: FrameType) -> str | None:
        values = [None if operand is None else self._operands.value(operand, frame) for operand in site.operands]
        if any(map(is_one_sided, values)) and self._is_stand_in(self._operands.everything(frame)):
            return "calls a method that does not ask a stand-in; use the operator"
        is_blind = not BLIND.isdisjoint(map(id, values))
        if not (is_blind or self._letters):
            return None
        function, *given = (self._operands.value(operand, frame) for operand in site.operands)
        if not is_blind:
            return UNVETTED if self._meets_unvetted(function, given) else None
        if id(function) not in BLIND:  # it is handed on, as in map(type, xs)
            is_class = getattr(function, "__name__", "") in ("isinstance", "issubclass")
            if not is_class:  # it may be lazy, and meet one that is not yet drawn
                self._handed.append(f"{_title(frame)} tests the type of what may be a stand-in")
            return None
        if function in IDENTITY_TESTS:
            return self._judge_identity(*given[:2]) if len(given) > 1 else None
        harmless = function is isinstance and len(given) > 1 and sorts_no_numbers(given[1])
        if given and self._is_stand_in(given[0], _no_number if harmless else _any):
            return f"uses `{function.__name__}` on a stand-in"
        return None

    def _is_stand_in(self, value: object, matters: Callable[[Sealed], bool] = _any) -> bool:
        """Whether `value` may be a stand-in of a kind that `matters`."""
        if isinstance(value, Unknown):
            may_matter = matters is _any or (self._letters and matters is _no_number)
            return (may_matter and self._is_lost(value)) or self._holds(value.sources, matters)
        return isinstance(value, Sealed) and matters(value)

    def _is_about(self) -> bool:
        """Whether the user's code may have a stand-in. It gets a symbolic number only by a call or a return."""
        return self._symbolic() if self._letters else self._has_had_one

    def _note_handed(self, things: Iterable[object]) -> None:
        self._has_had_one = self._has_had_one or self._letters or self._holds(things, deep=False)

    def _is_lost(self, value: object) -> bool:
        """Whether `value` could not be looked up, and so may be a stand-in."""
        return isinstance(value, Unknown) and not value.is_whole and self._is_about()

    def _holds(self, things: Iterable[object], matters: Callable[[Sealed], bool] = _any, deep: bool = True) -> bool:
        found = within(things, deep) if matters is _any or self._letters else ()
        return any(isinstance(thing, Sealed) and matters(thing) for thing in found)


def _sources(values: Iterable[object]) -> list[object]:
    return [source for value in values for source in (value.sources if isinstance(value, Unknown) else [value])]


def _arguments(frame: FrameType) -> list[object]:
    return list(frame.f_locals.values()) if frame.f_code.co_name != "<module>" else []


@contextmanager
def strict_comparisons() -> Iterator[None]:
    """Within the block, `NotImplemented` has no truth value, as from Python 3.14.

    A method such as `(7).__ne__` gives it for a stand-in, which is never asked, and it would count as true.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "NotImplemented should not be used", DeprecationWarning)
        yield


@contextmanager
def watching(reach: Reach) -> Iterator[None]:
    """Watch the code in `reach`, and what machines call. Each doubt goes on the open tape, as a concretisation."""
    watch = Watch()
    try:
        with entering(Session(watch.over, called={})), watch.kept_on:
            watch.over(reach)
            yield
    finally:
        for doubt in *watch.doubts, *watch._handed:
            note_concretisation(doubt)

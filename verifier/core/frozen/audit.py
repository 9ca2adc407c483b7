"""Whether a machine's functions are functions of their arguments.

A machine asks each question once, in an order of its own, and keeps the answer. So every call is made again, in
reverse, and must give the same answer. State that the calls change is allowed if the answers do not depend on it. A
cache settles, and gives the same answers whether it starts full or empty. A counter or a log never settles, so it is
replaced by a stand-in that cannot be read.
"""

import gc
import io
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

from verifier.core.frozen import callbacks as calling
from verifier.core.frozen.answers import Unread, imprint, same
from verifier.core.frozen.callbacks import DIFFERS, Call, Callbacks, Session
from verifier.core.frozen.changes import Changes, apply, changes
from verifier.core.frozen.mutables import identical
from verifier.core.frozen.snapshot import Saved
from verifier.errors import IllFormed
from verifier.scalars import tape

NEAREST, SMALL = 16, 64
"""After each repeated call, those of the nearest containers that are small are compared. All are after the last."""
FEW_CALLS = 64
PER_CALL = 100
CHANCES = 32
"""Code that can reach a clock or a source of random numbers makes at least this many calls again."""
_NOISY = frozenset(["random", "_random", "numpy", "time", "datetime", "secrets", "uuid", "os", "posix", "builtins"])

_unfinished: WeakSet[Callbacks] = WeakSet()


def audit(called: Iterable[Callbacks]) -> None:
    """Repeat the new calls of `called`, which ran side by side. One that fails gets a `fault`, and keeps it."""
    if not (called := list(called)):
        return
    quiet = io.StringIO()
    with calling.entering(Session(logging=False)), tape.recording(), redirect_stdout(quiet), redirect_stderr(quiet):
        written = {callbacks: _guarded(callbacks, _repeat) for callbacks in called}
        for writer, changed in written.items():
            for reader in called if changed else ():
                if reader is not writer:
                    _guarded(reader, _share, changed)


def audit_outside(thorough: bool = False) -> None:
    """Audit what was called outside claims. If `thorough`, repeat also the old calls that audits left out."""
    if thorough:
        for callbacks in list(_unfinished):
            callbacks.audited = 0
            calling.outside.add(callbacks)
        _unfinished.clear()
    due = list(calling.outside)
    calling.outside.clear()
    audit(due)


def require_functions_outside(things: Iterable[object]) -> None:
    """For a value that is read outside any claim: audit the calls so far, and then `require_functions`.

    An audit reads the whole snapshot, so that of a large one waits for a claim, or for calls in proportion.
    """
    if (now := calling.session.get()).called is None and now.logging and not now.in_callback:
        due = [one for one in calling.outside if (len(one.calls) - one.audited) * PER_CALL >= len(one.containers)]
        calling.outside.difference_update(due)
        audit(due)
        require_functions(things)


def require_functions(things: Iterable[object]) -> None:
    """Raise if any machine that `things` lead to has failed an audit. Its rows may be cached, and never asked again."""
    waiting, seen = list(things) if calling.faulty else [], set()
    for thing in waiting:
        if isinstance(thing, Callbacks) and thing.fault:
            raise IllFormed(thing.fault)
        if id(thing) not in seen:
            seen.add(id(thing))
            waiting += _parts(thing)


def _parts(thing: object) -> Iterable[object]:
    if isinstance(thing, Callbacks):
        return thing.kept
    if isinstance(thing, FunctionType):
        return thing.__closure__ or ()
    if isinstance(thing, type | ModuleType | tape.Sealed) or hasattr(thing, "tape"):  # the last is a store
        return ()
    if hasattr(thing, "_machinery"):  # what was worked out from a machine is no part of it
        return [part for name, part in vars(thing).items() if name not in ("derived", "_rows")]
    return gc.get_referents(thing)


def _guarded(callbacks: Callbacks, check: Any, *args: Any) -> Changes:
    state = callbacks.save()
    try:
        return {} if callbacks.fault else check(callbacks, state, *args)
    except IllFormed:
        if not callbacks.fault:
            raise
        return {}
    finally:
        callbacks.restore(state)


def _repeat(callbacks: Callbacks, state: Saved) -> Changes:
    """Raise unless the answers stand. Give what the calls have changed, memos apart; a stand-in if it never settles."""
    assert callbacks.initial is not None and callbacks.checked is not None
    calls, moved = list(callbacks.calls.values()), not state.is_identical(callbacks.checked)
    due = calls[callbacks.audited :]
    if moved and len(calls) < max(FEW_CALLS, 2 * callbacks.audited_in_full):
        due = calls[: min(FEW_CALLS, callbacks.audited)] + due
        _unfinished.add(callbacks)
    elif moved:
        due = calls
    if len(due) == len(calls):
        callbacks.audited_in_full = len(calls)
    callbacks.audited, callbacks.checked = len(calls), state
    if not due:
        return {}
    drawn = callbacks.drawn()
    restless = _ask_and_compare(callbacks, state, due[::-1] * (1 + CHANCES // len(due) * _is_noisy(callbacks)))
    if sources := callbacks.drawn_since(drawn):
        raise due[0].function.error(f"takes random numbers from `{sources[0]}`; give probabilities instead")
    settled = changes(callbacks, callbacks.initial, state)
    if settled:
        callbacks.restore(callbacks.initial)
        _ask(due[::-1], _depends(settled))
    if restless:
        callbacks.restore(state)
        apply(callbacks, restless := {place: (name, Unread()) for place, (name, _) in restless.items()})
        hidden = callbacks.save()
        touched = [i for i, contents in enumerate(hidden.contents) if not identical(contents, state.contents[i])]
        for call in due:  # a call may use them for notes of its own, but reads none from another
            _ask([call], _depends(restless))
            callbacks.values = [*hidden.values]
            for i in touched:
                callbacks.containers[i].restore(hidden.contents[i])
        if left := changes(callbacks, hidden, callbacks.save()):
            raise due[0].function.error(_depends(left))
    return {spot: new for spot, new in settled.items() if callbacks.memos.isdisjoint(spot)} | restless


def _is_noisy(callbacks: Callbacks) -> bool:
    return not _NOISY.isdisjoint(callbacks.libraries)


def _share(reader: Callbacks, _: Saved, changed: Changes) -> Changes:
    """Raise if `reader` would answer otherwise, were it to see what another machine's functions have changed."""
    if apply(reader, changed):
        _ask(list(reader.calls.values()), _depends(changed, "another machine's function changes"))
    return {}


def _depends(changed: Changes, how: str = "changes from call to call") -> str:
    name = next(iter(changed.values()))[0]
    return f"depends on `{name}`, which {how}; keep that in the state or the memory"


def _ask(calls: Iterable[Call], otherwise: str) -> None:
    for function, args, answer in calls:
        with tape.recording() as recorded:
            try:
                agrees = same(answer, imprint(function(*args)))
            except MemoryError:
                raise
            except Exception:
                agrees = False
        if not agrees or any(Unread._noun in what for what in recorded.concretisations):
            raise function.error(otherwise)


def _ask_and_compare(callbacks: Callbacks, state: Saved, calls: Sequence[Call]) -> Changes:
    """Make `calls` again, and give whatever changes at any time, even if it changes back."""
    restless: Changes = {}
    small = [i for i, contents in enumerate(state.contents[:NEAREST]) if len(contents) <= SMALL]
    for call in calls:
        _ask([call], DIFFERS)
        now = Saved(tuple(callbacks.values), [callbacks.containers[i].read() for i in small])
        if len(restless) < SMALL and not now.is_identical(Saved(state.values, [state.contents[i] for i in small])):
            restless |= changes(callbacks, state, callbacks.save(NEAREST))
    return restless | changes(callbacks, state, callbacks.save())

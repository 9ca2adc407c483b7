"""The user's functions as a machine holds them: each call sees what they would have read when it was made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakSet

from verifier.core.frozen.answers import imprint, same
from verifier.core.frozen.changes import is_hashable, kept, since
from verifier.core.frozen.equals import Differ, States, Twins, are_twins
from verifier.core.frozen.kinds import ATOMS
from verifier.core.frozen.mutables import Contents
from verifier.core.frozen.reach import Reach
from verifier.core.frozen.snapshot import Checkpoint, Saved, Snapshot
from verifier.core.frozen.unseen import unseen
from verifier.dynamic import setting
from verifier.errors import IllFormed
from verifier.provenance import class_owner, is_users, owner, place
from verifier.scalars import tape
from verifier.scalars.symbolic import Rational

F = TypeVar("F")
Watcher = Callable[[Reach], AbstractContextManager[object] | None]


@dataclass
class Session:
    """One trace of a claim, or all that happens outside claims."""

    watcher: Watcher | None = None
    """Gives the context in which to run the functions that lead to some code, if they need one."""
    logging: bool = True
    unsettled: WeakSet[Callbacks] = field(default_factory=WeakSet)
    """Made in this session, and may still have names to bind."""
    called: dict[Callbacks, None] | None = None
    """Those that have calls to audit. Outside claims they are in `outside`, which does not keep them alive."""
    in_callback: bool = False
    at_outcome: bool = False
    """Whether what runs now is a function of an outcome, which may be an impossible one."""
    quantified: bool = False
    """Whether what runs now belongs inside a "there exists"."""

    @property
    def may_not_run(self) -> bool:
        """Whether what runs now may be left out of another run of the same case, or come at another time."""
        return self.in_callback or self.at_outcome


session: ContextVar[Session] = ContextVar("session", default=Session())  # noqa: B039 (it is meant to be shared)
outside: WeakSet[Callbacks] = WeakSet()
faulty: WeakSet[Callbacks] = WeakSet()


def entering(new: Session) -> AbstractContextManager[Session]:
    """Make `new` the session for the duration of the block."""
    return setting(session, new)


@contextmanager
def quantified() -> Iterator[None]:
    """The block builds the inside of a "there exists". So do, later, the functions of the machines made in it."""
    now = session.get()
    before, now.quantified = now.quantified, True
    try:
        yield
    finally:
        now.quantified = before


def settle() -> None:
    """Give the names that were unbound when this session's machines were made the values that they have now."""
    unsettled = session.get().unsettled
    for callbacks in list(unsettled):
        if not callbacks.bind_late():
            unsettled.discard(callbacks)


class Call(NamedTuple):
    """A call, and the imprint of its answer."""

    function: Frozen
    args: tuple[Any, ...]
    answer: object


def _in_fractions(given: Any) -> Any:
    """`given`, with Python's own fractions in place of gmpy2's."""
    if type(given) is Rational:
        return Fraction(int(given.numerator), int(given.denominator))
    if type(given) is dict:
        return {key: _in_fractions(part) for key, part in given.items()}
    is_plain = isinstance(given, tuple) and not hasattr(given, "__dict__")
    return tuple.__new__(type(given), map(_in_fractions, given)) if is_plain else given


class Callbacks(Snapshot):
    """The snapshot that the functions of one machine share, and the calls that the audit will repeat."""

    def __init__(self) -> None:
        super().__init__()
        self.quantified = session.get().quantified
        self.calls: dict[object, Call] = {}
        self.audited = self.audited_in_full = 0
        """How many of the calls have been repeated; and how many there were when all last were."""
        self.initial: Saved | None = None
        self.checked: Saved | None = None
        """The state before the first call, and after the last audit."""
        self.fault = ""
        self.has_own_caches = True
        """Whether a run on plain values calls them through this snapshot too."""

    def run(self, function: Callable[..., Any], args: tuple[object, ...]) -> Any:
        """gmpy2's numbers are several times faster, but cannot meet a `Fraction` that was made from their parts."""
        try:
            return super().run(function, args)
        except SystemError:
            return super().run(function, _in_fractions(args))

    def kept_since(self, before: Saved) -> list[str]:
        """The names of what calls have changed, but for constants in a machine's own `functools.cache`."""
        return kept(self, before, self.save(), memos=self.has_own_caches)

    def drawn(self) -> list[Contents]:
        """The state of each source of random numbers."""
        return [source.read() for source in self.generators]

    def drawn_since(self, before: list[Contents]) -> list[str]:
        """The names of the sources that calls have taken random numbers from."""
        return [source.name for source, state in zip(self.generators, before, strict=True) if source.read() != state]

    @property
    def is_stateless(self) -> bool:
        """Whether there is nothing that a call could change, or that could differ between two calls."""
        return not (self.writes or self.containers or self.libraries)


class Frozen:
    """A function of the user's, fixed together with all that it reads."""

    def __init__(self, function: Callable[..., object], callbacks: Callbacks) -> None:
        self.function, self.callbacks = function, callbacks
        self.__name__: str = getattr(function, "__name__", type(function).__name__)
        self.states: States | None = None

    def __call__(self, *args: object) -> object:
        if self.states is None or not (session.get().logging and tape.may_hash()):
            return self._call(*args)
        try:
            return self.states.follow(args)
        except Differ as error:
            raise self.error(_tells(*error.args)) from None

    def _call(self, *args: object) -> object:
        now, callbacks = session.get(), self.callbacks
        if callbacks.initial is None:
            if callbacks in now.unsettled:
                now.unsettled.discard(callbacks)
                callbacks.bind_late()
            callbacks.initial = callbacks.checked = callbacks.save()
        before = now.in_callback, now.quantified
        now.in_callback, now.quantified = True, now.quantified or callbacks.quantified
        try:
            if now.watcher is None or (watch := now.watcher(callbacks)) is None:
                return self._logged(now, args)
            with watch:
                return self._logged(now, args)
        finally:
            now.in_callback, now.quantified = before

    def _logged(self, now: Session, args: tuple[object, ...]) -> object:
        callbacks = self.callbacks
        if not tape.may_hash():
            for name in unseen(callbacks)[:1]:
                tape.note_concretisation(f"{self._title()} can reach `{name}`, which may change from call to call")
        if now.logging and not tape.may_hash():
            return self._unrepeatable(args)
        if not now.logging or (callbacks.is_stateless and not any(map(callable, args))):
            return callbacks.run(self.function, args)
        given, answer = imprint(args), callbacks.run(self.function, args)
        if given is not args and not same(given, imprint(args)):
            raise self.error("changes its argument; return a new state or memory instead")
        call = Call(self, args, imprint(answer))
        if (earlier := callbacks.calls.setdefault(_key(self, args), call)) is not call:
            if not same(earlier.answer, call.answer):
                twins = [pair for pair in zip(earlier.args, args, strict=True) if are_twins(*pair)]
                raise self.error(_tells(*twins[0]) if twins else DIFFERS)
        elif now.called is None:
            outside.add(callbacks)
        else:
            now.called[callbacks] = None
        return answer

    def _unrepeatable(self, args: tuple[object, ...]) -> object:
        """One call on stand-ins is for all the calls of a run, so it may keep nothing, nor leave work for later."""
        callbacks = self.callbacks
        before, given, drawn = callbacks.save(), imprint(args), callbacks.drawn()
        handed = Checkpoint({"an argument": args})
        try:
            answer = callbacks.run(self.function, args)
            changed = callbacks.kept_since(before) + callbacks.drawn_since(drawn)
        finally:
            callbacks.restore(before)
        changed += kept_in(handed, memos=callbacks.has_own_caches)  # the methods of these are outside the snapshot
        if changed or not same(given, imprint(args)):
            tape.note_concretisation(f"{self._title()} changes {f'`{changed[0]}`' if changed else 'its argument'}")
        if _runs_later(answer):
            tape.note_concretisation(f"{self._title()} gives an object that runs code as it is read; give a list")
        return answer

    def _title(self) -> str:
        codes = (getattr(getattr(self.function, "__func__", self.function), "__code__", None), *self.callbacks.codes)
        if (code := next((code for code in codes if code in self.callbacks.codes), None)) is None:
            return f"`{self.__name__}`"
        return f"`{code.co_name.strip('<>')}`{place(code.co_filename, code.co_firstlineno)}"

    def error(self, what: str) -> IllFormed:
        """The error that this function is no function of its arguments, since it does `what`. It stays on record."""
        self.callbacks.fault = self.callbacks.fault or f"{self._title()} is no function of its arguments: it {what}"
        faulty.add(self.callbacks)
        return IllFormed(self.callbacks.fault)


DIFFERS = "gave two answers to one question; keep what changes in the machine's state or the policy's memory"


def _tells(first: object, second: object) -> str:
    return f"tells {first!r} from {second!r}, which compare equal; make them differ"


def _key(function: Frozen, args: tuple[object, ...]) -> object:
    """Equal for two calls only if they are the same call."""
    return (function, args) if is_hashable(args) else object()


def _runs_later(answer: object) -> bool:
    """Whether reading `answer` may run the user's code, which would then be outside its snapshot."""
    readers = (getattr(type(answer), name, None) for name in ("__iter__", "__getitem__", "items"))
    if isinstance(answer, Iterator) or any(isinstance(x, FunctionType) and is_users(x) for x in readers):
        return True
    parts = answer.items() if isinstance(answer, dict) else answer if isinstance(answer, tuple | list) else ()
    return any(type(part) not in ATOMS and _runs_later(part) for part in parts)


def freeze_together(*functions: object, holding: object = None) -> tuple[Any, ...]:
    """Each of `functions`, fixed as it is now. They share one snapshot, which also takes in the objects `holding`.

    Anything that is not callable, or has nothing of the user's in it, comes back as it is.
    """
    if not any(callable(function) and not isinstance(function, Frozen) for function in functions):
        return functions
    callbacks, frozen = Callbacks(), []
    for function in functions:
        if callable(function) and not isinstance(function, Frozen) and _leads_outside(function):
            function = Frozen(callbacks.add(function, getattr(function, "__name__", "an argument")), callbacks)
        frozen.append(function)
    if any(new is not old for new, old in zip(frozen, functions, strict=True)):
        callbacks.add(holding, "the start")
        session.get().unsettled.add(callbacks)
    return tuple(frozen)


def _leads_outside(function: object) -> bool:
    """Whether calling `function` may run the user's code or a library's, or read what the user can change."""
    if isinstance(function, FunctionType) and owner(function.__globals__) == "user":
        return True
    reach = Reach(copying=False)
    reach.add(function, "an argument")
    return bool(reach.codes or reach.containers or reach.libraries or reach.routines or reach.unread)


def freeze_again(functions: dict[str, Any]) -> dict[str, Any]:
    """As `freeze_together`, where those that are frozen already are fixed anew, in place."""
    thawed = [function.function if isinstance(function, Frozen) else function for function in functions.values()]
    frozen = dict(zip(functions, freeze_together(*thawed), strict=True))
    for name, old in functions.items():
        if isinstance(old, Frozen):
            frozen[name].states = old.states and old.states._replace(function=frozen[name]._call)
            vars(old).update(vars(frozen[name]))
    return frozen


def freeze(function: F) -> F:
    """`function`, fixed as it is now. Whatever keeps a user's function to call it later must keep this instead."""
    return cast(F, freeze_together(function)[0])


def follow_states(function: object, start: Iterable[object] = (), **how: Any) -> None:
    """Require that equal states act alike, if `function` is the user's. `how` is as for `States`."""
    if isinstance(function, Frozen) and function.states is None:
        function.states = States(function._call, **{"twins": Twins(function.callbacks.known_by_identity()), **how})
        for state in start:
            function.states.twins.meet(state)


def follow_with(giver: object, function: object, **how: Any) -> None:
    """As `follow_states`, for a `function` that deals in the states of `giver`. By default it only reads them."""
    if isinstance(giver, Frozen) and giver.states is not None:
        follow_states(function, **{"twins": giver.states.twins, "given": lambda _: (), **how})


def note_letter(letter: object) -> None:
    """A function may come by `letter` through exactrl, and not through what it holds. Its calls may not change it."""
    if type(letter) in ATOMS or session.get().watcher is None:
        return
    key: Any = type(letter), id(letter) if hasattr(letter, "__dict__") or not isinstance(letter, tuple) else None
    if class_owner(type(letter)) == "user" and key not in (letters := tape.letters()):
        letters[key] = Checkpoint({"a letter": letter})
    for part in letter if isinstance(letter, tuple) else ():
        note_letter(part)


def kept_in(*starts: Checkpoint, memos: bool = False) -> list[str]:
    """The names of what has changed since `starts`, or in the letters that were noted, or may have changed unseen."""
    return [name for start in (*starts, *tape.letters().values()) for name in (*since(start, memos), *unseen(start))]


def freeze_for_all(function: F) -> F:
    """`freeze`, for a function that is called once for all the elements of a set. It may not even fill a cache."""
    frozen = freeze(function)
    if frozen is not function and isinstance(frozen, Frozen):
        frozen.callbacks.has_own_caches = False
    return frozen

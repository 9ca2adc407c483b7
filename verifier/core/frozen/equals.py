"""Values that compare equal and are not the same, such as `Left(0)` and `Right(0)` for two kinds of named tuple.

A machine keeps one such state for all. So each question that is put to one is put to the others, and all must agree.
"""

import numbers
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple, cast

from verifier.core.frozen.answers import imprint, same
from verifier.core.frozen.kinds import ATOMS, cached_properties
from verifier.errors import IllFormed
from verifier.provenance import class_owner
from verifier.scalars.rational import Rational
from verifier.scalars.tape import Concretised, Sealed, concretisations

MAX_TWINS = 1024
_PLAIN = ATOMS - {Fraction, Rational, float, range}
"""Two equal values of one of these classes are the same."""
Arguments = tuple[Any, ...]
Question = tuple["States", Arguments, object]
"""A call, and its answer."""


class Differ(Exception):
    """Two equal states got different answers, or too many are equal to try them all."""


class _Equals:
    """States that compare equal, by their `forms` once there are two, and the questions that they were `asked`."""

    __slots__ = ("asked", "first", "forms")

    def __init__(self, first: object) -> None:
        self.first = first
        self.forms: dict[Hashable, object] = {}
        self.asked: list[Question] = []


class Twins:
    """The states that the functions of one machine have been given, and have given.

    The functions may know the objects whose ids are `held` by their identity.
    """

    def __init__(self, held: Container[int] = ()) -> None:
        self._held = held
        self._equals: dict[object, _Equals] = {}

    def meet(self, state: object) -> _Equals | None:
        """Take in `state`, and give all that equal it. One that is new is asked all that the others were."""
        if (known := _entry(self._equals, state)) is None or known.first is state:
            return known
        known.forms = known.forms or {self._form(known.first): known.first}
        if (form := self._form(state)) not in known.forms:
            known.forms[form] = state
            if len(known.forms) > MAX_TWINS:
                raise Differ(known.first, state)
            for question in tuple(known.asked):
                _compare(known.first, state, question)
        return known

    def _form(self, state: object) -> Hashable:
        return (form_of(state), tuple(self._identities(state))) if self._held else form_of(state)

    def _identities(self, state: object) -> Iterator[int]:
        yield id(state) * (id(state) in self._held)
        for part in state if isinstance(state, tuple) else ():
            yield from self._identities(part)

    def note(self, state: object, question: Question) -> None:
        """`question` has been put to `state`."""
        if known := self.meet(state):
            known.asked.append(question)
            for twin in tuple(known.forms.values()) if len(known.forms) > 1 else ():
                _compare(state, twin, question)


def _entry(table: dict[object, _Equals], key: object) -> _Equals | None:
    """The entry for `key`; None if it is no key, so that no machine merges it with another."""
    try:
        return table.setdefault(key, _Equals(key))
    except Concretised:
        concretisations().pop()  # nothing rests on the question
    except TypeError:
        pass
    return None


class Letters:
    """The observations of one environment. Others read them, at any later time, so each must have one form."""

    def __init__(self) -> None:
        self._equals: dict[object, _Equals] = {}

    def meet(self, letter: object) -> None:
        """Take in `letter`."""
        if (known := _entry(self._equals, letter)) and are_two_letters(first := known.first, letter):
            raise IllFormed(f"the observations {first!r} and {letter!r} compare equal; make them differ, or the same")


class States(NamedTuple):
    """How `function` deals in states: those `given` in an answer; the one `taken` in a call; a call with `another`."""

    function: Callable[..., object]
    twins: Twins
    given: Callable[[Any], Iterable[object]] = lambda state: (state,)
    taken: Callable[[Arguments], object] | None = lambda args: args[0]
    another: Callable[[Arguments, object], Arguments] = lambda args, twin: (twin, *args[1:])

    def follow(self, args: Arguments) -> object:
        """`function(*args)`, checked against what it gives for the equal states."""
        found = self.answer(args)
        if self.taken is not None:
            self.twins.note(self.taken(args), (self, args, found))
        return found

    def answer(self, args: Arguments) -> object:
        """`function(*args)`, whose states are taken in."""
        for state in self.given(found := self.function(*args)):
            self.twins.meet(state)
        return found


def are_twins(first: object, second: object) -> bool:
    """Whether two values that compare equal are not the same."""
    return form_of(first) != form_of(second)


def are_two_letters(first: object, second: object) -> bool:
    """As `are_twins`, where a number is the same in any of Python's or a library's classes."""
    if first is second or (type(first) is type(second) and type(first) in _PLAIN):
        return False
    return form_of(first, any_number=True) != form_of(second, any_number=True)


def _compare(state: object, twin: object, question: Question) -> None:
    states, args, answer = question
    if not same(imprint(answer), imprint(states.answer(states.another(args, twin)))):
        raise Differ(state, twin)


def form_of(thing: Any, any_number: bool = False, within: tuple[int, ...] = ()) -> Hashable:
    """All that may differ between `thing` and an equal key: its classes, and what its objects hold."""
    kind: Any = type(thing)
    if kind in _PLAIN:
        return kind
    if kind in (Fraction, Rational):
        return int if any_number else kind
    if kind is tuple:
        is_flat = _PLAIN.issuperset(kinds := tuple(map(type, thing)))
        return kinds if is_flat else tuple([form_of(part, any_number, within) for part in thing])
    if isinstance(thing, Sealed):
        return id(thing)
    if (whose := class_owner(kind)) != "user" and isinstance(thing, numbers.Rational):
        return int if any_number or whose == "exactrl" else kind
    if id(thing) in within or (kind.__eq__ is object.__eq__ and not within):
        return kind
    items = tuple(form_of(part, any_number, within) for part in thing) if isinstance(thing, tuple) else ()
    if kind is frozenset:
        return kind, frozenset((member, form_of(member, any_number, within)) for member in thing)
    if whose == "user":
        state = object.__getstate__(thing)  # type: ignore[attr-defined, unused-ignore]
        return kind, items, _held([state, _bare(thing)], any_number, (*within, id(thing)), kind)
    return kind, items if whose == "exactrl" or items else repr(thing)


def _bare(thing: object) -> object:
    """What an object of the user's is as one of its built-in base class."""
    if isinstance(thing, tuple | frozenset):
        return tuple(thing) if isinstance(thing, tuple) else frozenset(thing)
    return next((base.__repr__(thing) for base in (int, str, bytes, float, Fraction) if isinstance(thing, base)), None)


def _held(part: Any, any_number: bool, within: tuple[int, ...], holder: type | None = None) -> Hashable:
    """The value and the form of something that an object holds, and that its equality may not read."""
    if isinstance(part, dict):
        kept = (item for item in part.items() if holder is None or item[0] not in cached_properties(holder))
        return _held(list(kept), any_number, within) or None
    if type(part) in (list, tuple, set):
        return tuple(_held(one, any_number, within, holder) for one in part)
    if part is None or cast(Any, type(part)).__eq__ is object.__eq__:
        return part
    is_key = isinstance(part, Hashable) and not isinstance(part, Sealed)
    return form_of(part, any_number, within), part if is_key else None

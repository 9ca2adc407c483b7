"""Values that compare equal and are not the same, such as `Left(0)` and `Right(0)` for two kinds of named tuple.

A machine keeps one such state for all. So each question that is put to one is put to the others, and all must agree.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from verifier.core.frozen.answers import imprint, same
from verifier.core.frozen.kinds import ATOMS
from verifier.errors import IllFormed
from verifier.provenance import class_owner
from verifier.scalars.rational import Rational
from verifier.scalars.tape import Sealed

MAX_TWINS = 32
Ask = Callable[[object], object]
Arguments = tuple[Any, ...]


class Differ(Exception):
    """Two equal states got different answers, or too many are equal to try them all."""


class Twins:
    """The states that the functions of one machine have been given, and have given."""

    def __init__(self) -> None:
        self._forms: dict[object, list[tuple[object, object]]] = defaultdict(list)
        self._asked: dict[object, list[tuple[Ask, object]]] = defaultdict(list)

    def meet(self, state: object) -> list[object]:
        """Take in `state`, and give all that equal it. One that is new is asked all that the others were."""
        try:
            form, known = _form(state), self._forms[state]
        except TypeError:  # it is no key, so no machine merges it with another
            return []
        if not any(same(form, other) for other, _ in known):
            known.append((form, state))
            if len(known) > MAX_TWINS:
                raise Differ(known[0][1], state)
            for question in tuple(self._asked.get(state, ())):
                _compare(known[0][1], state, *question)
        return [twin for _, twin in known]

    def note(self, ask: Ask, state: object, answer: object) -> None:
        """`ask(state)` has given `answer`."""
        if twins := self.meet(state):
            self._asked[state].append((ask, answer))
        for twin in twins if len(twins) > 1 else ():
            _compare(state, twin, ask, answer)

    def require_one_letter(self, letter: object) -> None:
        """Others read a letter, at any later time. So it may not be of two classes of the user's."""
        if _is_users(letter) and len(equal := self.meet(letter)) > 1:
            raise IllFormed(f"the letters {equal[0]!r} and {equal[1]!r} compare equal; make them differ")


class States(NamedTuple):
    """How a function deals in states: those `given` in an answer; the one `taken` in a call; a call with `another`."""

    twins: Twins
    given: Callable[[Any], Iterable[object]] = lambda state: (state,)
    taken: Callable[[Arguments], object] | None = lambda args: args[0]
    another: Callable[[Arguments, object], Arguments] = lambda args, twin: (twin, *args[1:])

    def follow(self, function: Callable[..., object], args: Arguments) -> object:
        """`function(*args)`, checked against what it gives for the equal states."""

        def answer(args: Arguments) -> object:
            for state in self.given(found := function(*args)):
                self.twins.meet(state)
            return found

        found = answer(args)
        if self.taken is not None:
            self.twins.note(lambda twin: answer(self.another(args, twin)), self.taken(args), found)
        return found


def are_twins(first: object, second: object) -> bool:
    """Whether two values that compare equal are not the same."""
    return not same(_form(first), _form(second))


def _compare(state: object, twin: object, ask: Ask, answer: object) -> None:
    if not same(imprint(answer), imprint(ask(twin))):
        raise Differ(state, twin)


def _is_users(thing: object) -> bool:
    if (kind := type(thing)) in ATOMS or isinstance(thing, Sealed):
        return False
    return (isinstance(thing, tuple) and any(map(_is_users, thing))) or (
        kind is not tuple and class_owner(kind) == "user"
    )


def _form(state: Any) -> object:
    """What may differ between `state` and an equal one: its classes, and the fields of the user's objects."""
    kind: Any = type(state)
    if kind in ATOMS:
        return int if kind is Rational or kind is Fraction else kind
    if isinstance(state, Sealed):
        raise TypeError
    if isinstance(state, tuple):
        return kind, *map(_form, state)
    if isinstance(state, frozenset):
        return kind, frozenset((member, str(_form(member))) for member in state)
    is_by_value = class_owner(kind) == "user" and kind.__eq__ is not object.__eq__
    return (kind, imprint(state)) if is_by_value else kind

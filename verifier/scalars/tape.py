"""What a symbolic computation took for granted, kept so that a prover can answer for it afterwards."""

import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Self

from verifier.dynamic import setting
from verifier.errors import InputError
from verifier.provenance import users_place
from verifier.scalars.printing import is_printing

if TYPE_CHECKING:
    from verifier.scalars.symbolic import Scalar


class Concretised(InputError):
    """Code asked for the value of something that stands for many values."""


Whose = Literal["machine", "query", "term"]


class Condition(NamedTuple):
    """`quantity relation 0` must hold. `fault` words its failure, given the quantity's value.

    The condition of a machine is met once, when a row or a value is first worked out and kept. That of a term, or of a
    query itself, is met each time, and so need hold only where the `premise` of the formula around it does.
    """

    relation: str
    quantity: "Scalar"
    fault: Callable[["Scalar"], str]
    says: str
    """The kind of condition that it is, as a result lists it."""
    of: Whose = "machine"
    premise: Any = True


@dataclass
class Tape:
    """The side conditions met, and the concretisations attempted, since the tape was opened.

    What is `made` under a tape may be reused only under it, since its conditions are recorded just once.
    """

    conditions: list[Condition] = field(default_factory=list)
    concretisations: list[str] = field(default_factory=list)
    made: dict[Hashable, Any] = field(default_factory=dict)
    open_premises: int = 0
    """How many premises that depend on symbols are around the term that is being evaluated."""
    opaque: bool = False
    """Whether states, actions and percepts are opaque, so that nothing can be cached under them."""
    scalar_of: Callable[[Any], "Scalar"] | None = None
    """In an opaque run, the number that a machine gets for a term."""
    letters: dict[Hashable, Any] = field(default_factory=dict)
    """A checkpoint of each letter of a class of the user's, from when this trace first met it."""


_open: ContextVar[Tape | None] = ContextVar("tape", default=None)


@contextmanager
def recording(tape: Tape | None = None) -> Iterator[Tape]:
    """Write to `tape`, or to a fresh one, for the duration of the block."""
    tape = tape or Tape()
    with setting(_open, tape):
        yield tape


def is_recording() -> bool:
    """Whether a prover will answer for side conditions. If so, no cache may be shared with work done off the tape."""
    return _open.get() is not None


def conditions() -> list[Condition]:
    """The conditions on the open tape, to read or to add to. With none open, what is added is lost."""
    return [] if (tape := _open.get()) is None else tape.conditions


def concretisations() -> list[str]:
    """The concretisations on the open tape."""
    return [] if (tape := _open.get()) is None else tape.concretisations


def take_conditions() -> list[Condition]:
    """Move all conditions off the open tape. The caller answers for them."""
    tape = _open.get() or Tape()
    met, tape.conditions = tape.conditions, []
    return met


def restart(made: dict[Hashable, object]) -> None:
    """Empty the open tape for another attempt, which may reuse only what is in `made`."""
    tape = _open.get() or Tape()
    tape.concretisations, tape.conditions, tape.made = [], [], dict(made)


@contextmanager
def set_aside() -> Iterator[list[Condition]]:
    """When the block ends, its conditions move off the tape and into the list. The caller answers for them."""
    aside: list[Condition] = []
    with recording(_open.get()) as tape:
        before = len(tape.conditions)
        yield aside
        aside[:], tape.conditions[before:] = tape.conditions[before:], []


def repeating() -> AbstractContextManager[Tape]:
    """For a block that redoes arithmetic whose conditions are already recorded: they are not recorded again."""
    return recording(replace(_open.get() or Tape(), conditions=[]))


def open_premises() -> int:
    """How many premises that depend on symbols are around the term that is being evaluated."""
    return 0 if (tape := _open.get()) is None else tape.open_premises


def set_open_premises(count: int) -> None:
    """Set what `open_premises` gives."""
    if (tape := _open.get()) is not None:
        tape.open_premises = count


def translation(term: object) -> "Scalar | None":
    """In the trace for all sizes, the stand-in that a machine gets for `term`. In any other run, None."""
    return tape.scalar_of(term) if (tape := _open.get()) and tape.scalar_of else None


def memo() -> dict[Hashable, Any]:
    """Where to keep what is made under the open tape. With none open, nothing is kept."""
    return {} if (tape := _open.get()) is None else tape.made


def letters() -> dict[Hashable, Any]:
    """The `letters` of the open tape. With none open, nothing is kept."""
    return {} if (tape := _open.get()) is None else tape.letters


def may_hash() -> bool:
    """Whether states, actions and percepts can be used as keys."""
    return (tape := _open.get()) is None or not tape.opaque


def note_concretisation(what: str) -> None:
    """Record a concretisation, which voids any proof under way."""
    if (tape := _open.get()) is not None:
        tape.concretisations.append(what if type(what) is not str or ", line " in what else what + users_place())


def concretise(what: str) -> NoReturn:
    """Refuse a concretisation. It is recorded first, so catching the exception hides nothing."""
    note_concretisation(what)
    raise Concretised(what)


def _refusal(verb: str) -> Callable[..., NoReturn]:
    def refuse(self: "Sealed", *_: object) -> NoReturn:
        self._refuse(verb)

    return refuse


class Sealed:
    """A stand-in for many values: every question about which one it is is a concretisation."""

    __slots__ = ()
    _noun = "a symbol"
    may_be_none = True
    """Whether None is among the values that it stands for."""

    def __str__(self, _format: str = "") -> str:
        return "?" if is_printing(sys._getframe(1)) else self._refuse("printed")

    def __copy__(self, _memo: object = None) -> Self:
        return self

    def _refuse(self, verb: str) -> NoReturn:
        concretise(f"{self._noun} was {verb}")

    def _is_among(self, letters: tuple[object, ...]) -> bool:
        """Whether it is plainly one of `letters`, whichever that may be."""
        return False

    def _same(self, other: object) -> bool:
        """Whether it plainly stands for what `other` does. That is no concretisation."""
        return self is other

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal("compared")
    __hash__ = _refusal("used as a key")
    __bool__ = _refusal("tested for truth")
    __len__ = _refusal("measured")
    __iter__ = __getitem__ = __contains__ = __reversed__ = _refusal("indexed or unpacked")
    __repr__ = __format__ = __str__
    __deepcopy__ = __copy__
    __int__ = __index__ = __float__ = __round__ = __floor__ = __ceil__ = __trunc__ = _refusal("made a plain number")
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __pos__ = _refusal("used as something else")
    __divmod__ = __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __rdivmod__ = __rpow__ = _refusal(
        "used as an integer"
    )
    numerator = denominator = as_integer_ratio = is_integer = limit_denominator = property(
        _refusal("asked for its numerator or denominator")
    )


def has_stand_in(value: object) -> bool:
    """Whether `value` is a stand-in, or a tuple with one in it."""
    return isinstance(value, Sealed) or (isinstance(value, tuple) and any(map(has_stand_in, value)))

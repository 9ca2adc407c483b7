"""What a symbolic computation took for granted, kept so that a prover can answer for it afterwards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from verifier.errors import InputError


class Looked(InputError):
    """Code asked for the value of something that stands for many values."""


class Condition(NamedTuple):
    """`quantity relation 0` must hold. `fault` words its failure, given the quantity's value."""

    relation: str
    quantity: Any
    fault: Callable[[Any], str]


@dataclass
class Ledger:
    """The side conditions met, and the looks taken, since the ledger was opened.

    What is `made` under a ledger may be reused only under it, since its conditions are recorded just once.
    """

    conditions: list[Condition] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)
    made: dict[Any, Any] = field(default_factory=dict)
    captured: list[Any] = field(default_factory=list)
    """What the functions given to machines in this run read from outside themselves."""
    received: list[Any] = field(default_factory=list)
    """In an opaque run, all that machines and maps of histories were given."""
    quantifiers: int = 0
    """How many "there exists" are being built."""
    opaque: bool = False
    """Whether states, actions and percepts are opaque, so that nothing can be cached under them."""


current: ContextVar[Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def recording(ledger: Ledger | None = None) -> Iterator[Ledger]:
    """Write to `ledger`, or to a fresh one, for the duration of the block."""
    ledger = ledger or Ledger()
    token = current.set(ledger)
    try:
        yield ledger
    finally:
        current.reset(token)


def may_hash() -> bool:
    """Whether states, actions and percepts can be used as keys."""
    return (ledger := current.get()) is None or not ledger.opaque


def note_look(what: str) -> None:
    """Record a look, which voids any proof under way."""
    if (ledger := current.get()) is not None:
        ledger.looks.append(what)


def look(what: str) -> NoReturn:
    """Refuse a look. It is recorded first, so catching the exception hides nothing."""
    note_look(what)
    raise Looked(what)


def _refusal(verb: str) -> Callable[..., NoReturn]:
    def refuse(self: "Sealed", *_: object) -> NoReturn:
        look(f"{self._noun} was {verb}")

    return refuse


class Sealed:
    """A stand-in for many values: every question about which one it is counts as a look."""

    __slots__ = ()
    _noun = "a symbol"

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal("compared")
    __hash__ = _refusal("used as a key")
    __bool__ = _refusal("tested for truth")
    __len__ = _refusal("measured")
    __iter__ = __getitem__ = __contains__ = __reversed__ = _refusal("taken apart")
    __str__ = __repr__ = __format__ = _refusal("printed")
    __int__ = __index__ = __float__ = __round__ = __floor__ = __ceil__ = __trunc__ = _refusal("made a plain number")
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __pos__ = _refusal("used as something else")
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __rdivmod__ = __rpow__ = _refusal("used as an integer")
    numerator = denominator = property(_refusal("taken apart"))

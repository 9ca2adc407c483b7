"""Contexts: what a law remembers of the history."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from verifier.core.aliases import Action
from verifier.core.canonical import by_value, canonical, is_numeral
from verifier.core.frozen import follow_states, freeze
from verifier.core.letters import in_order, label
from verifier.errors import IllFormed
from verifier.laws.space import Percept
from verifier.scalars.symbolic import is_number


@dataclass(frozen=True)
class Exactly:
    """A value of a context as the context itself gave it: text in it is text."""

    value: object


def is_at(value: object, at: object) -> bool:
    """Whether a context's `value` is the one that a user means by `at`: a list for a tuple, and "1/2" for a reward."""
    if isinstance(at, Exactly):
        return value == at.value
    if isinstance(at, tuple | list) and isinstance(value, tuple):
        return len(value) == len(at) and all(map(is_at, value, at))
    return bool(value == (canonical(at) if isinstance(at, str) and not isinstance(value, str) else at))


def _next(letter: object, *earlier: object) -> object:
    """`letter`, unless it is a reward that follows the text of one, which it would never equal."""
    if is_number(letter) and any(map(is_numeral, earlier)):
        raise IllFormed('a context of rewards starts from numbers; write Fraction(1, 2) and not "1/2"')
    return letter


class Context:
    """A function of the history, as a machine: a hashable `start`, and `update(value, action, percept)`.

    The percept is a dict of the features in `reads`, or of all. Checks and plans skip the features that no context
    reads, so naming them keeps wide percepts cheap. Pass `finite=False` if there are infinitely many values.
    """

    def __init__(
        self,
        start: object,
        update: Callable[[Any, Any, Percept], Any],
        *,
        reads: Iterable[str] | None = None,
        finite: bool = True,
        name: str = "context",
    ) -> None:
        self.start, self._update, self.finite, self.name = start, freeze(update), finite, name
        follow_states(self._update, [start])
        self.reads = None if reads is None else (reads,) if isinstance(reads, str) else in_order(reads)

    def after(self, value: Any, action: Action, percept: Percept) -> Any:
        """The value one step later."""
        return self._update(value, action, percept if self.reads is None else {f: percept[f] for f in self.reads})

    @staticmethod
    def last(feature: str, start: Any) -> Context:
        """The latest value of `feature`, and `start` before there is one: the state of an MDP."""
        return Context(start, lambda old, _, seen: _next(seen[feature], old), reads=[feature], name=f"last {feature}")

    @staticmethod
    def recent(feature: str, past: Iterable[object]) -> Context:
        """The latest values of `feature`, oldest first: as many as there are in `past`, which precedes the history."""

        def update(old: tuple[object, ...], _action: Action, seen: Percept) -> tuple[Any, ...]:
            return (*old, _next(seen[feature], *old))[1:]

        return Context(tuple(past), update, reads=[feature], name=f"recent {feature}")

    def one_value(self, at: object) -> object:
        """`at`, checked to stand for one value of this context."""
        windowed = isinstance(self.start, tuple) and len(self.start) > 0
        if callable(at) or isinstance(at, set) or (windowed and not isinstance(at, tuple | list | Exactly)):
            raise IllFormed(f"at= takes one value of the context {self.name}, such as {label(self.start)}")
        return by_value(at)

    def beside(self, other: Context) -> Context:
        """The pair of this context's value and `other`'s."""
        return Context(
            (self.start, other.start),
            lambda pair, action, seen: (self.after(pair[0], action, seen), other.after(pair[1], action, seen)),
            reads=None if self.reads is None or other.reads is None else dict.fromkeys(self.reads + other.reads),
            finite=self.finite and other.finite,
            name=f"({self.name}, {other.name})",
        )


NOTHING = Context((), lambda *_: (), reads=(), name="nothing")
"""The context that is the same after every history."""
HISTORY = Context((), lambda past, action, seen: (*past, (action, *seen.values())), finite=False, name="history")
"""The whole history: a tuple of steps, each the action and then the features in their order."""
CLOCK = Context(0, lambda time, *_: time + 1, reads=(), finite=False, name="time")
"""The number of steps so far."""

"""Contexts: what a law remembers of the history."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from verifier.constructions.laws.space import Percept
from verifier.core.captures import Settled
from verifier.core.recipe import receive


class Context(Settled):
    """A function of the history, as a machine: a hashable `start`, and `update(value, action, percept)`.

    The percept is a dict of the features in `reads`, or of all. Checks and plans skip the features that no context
    reads, so naming them keeps wide percepts cheap. Pass `finite=False` if there are infinitely many values.
    """

    def __init__(
        self,
        start: Any,
        update: Callable[[Any, Any, Percept], Any],
        *,
        reads: Iterable[str] | None = None,
        finite: bool = True,
        name: str = "context",
    ) -> None:
        self.captured = receive((update,))
        self.start, self._update, self.finite, self.name = start, update, finite, name
        self.reads = None if reads is None else (reads,) if isinstance(reads, str) else tuple(reads)

    def after(self, value: Any, action: Any, percept: Percept) -> Any:
        """The value one step later."""
        return self._update(value, action, percept if self.reads is None else {f: percept[f] for f in self.reads})

    @staticmethod
    def last(feature: str, start: Any) -> Context:
        """The latest value of `feature`, and `start` before there is one: the state of an MDP."""
        return Context(start, lambda _value, _action, seen: seen[feature], reads=[feature], name=f"last {feature}")

    @staticmethod
    def recent(feature: str, past: Iterable[Any]) -> Context:
        """The latest values of `feature`, oldest first: as many as there are in `past`, which precedes the history."""
        return Context(
            tuple(past), lambda old, _, seen: (*old, seen[feature])[1:], reads=[feature], name=f"recent {feature}"
        )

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

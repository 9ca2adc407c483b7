"""Calls of a user's function on weighted outcomes.

A run on symbols lists an outcome whose weight may be 0, and a run on numbers leaves it out. What the function gives
there is weighed by 0, so the two runs agree provided that the call leaves nothing else behind.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from verifier.core.frozen.callbacks import session
from verifier.core.frozen.changes import kept
from verifier.core.frozen.snapshot import Checkpoint
from verifier.scalars import tape

Outcome: TypeAlias = tuple[Any, ...]


class Listing(NamedTuple):
    """The outcomes that may have a weight other than 0."""

    outcomes: Sequence[Outcome]
    is_sure: bool
    """Whether the list is the same whatever numbers are drawn."""


@contextmanager
def at_outcomes(f: object, is_sure: bool) -> Iterator[None]:
    """The block calls `f` on the outcomes of a listing."""
    now = session.get()
    start = None if is_sure or now.watcher is None else Checkpoint({"a function of outcomes": f})
    before, now.at_outcome = now.at_outcome, True
    try:
        yield
    finally:
        now.at_outcome = before
    if start is not None and (names := _left_behind(start)):
        tape.note_concretisation(
            f"a function of outcomes that may have the probability 0 may change `{names[0]}`; keep no state in it but a"
            " functools.cache"
        )


def _left_behind(start: Checkpoint) -> list[str]:
    then, now, count = start.then, start.now, len(start.containers)
    sources = zip(start.generators, then.contents[count:], now.contents[count:], strict=True)
    return [*kept(start, then, now, memos=True), *(x.name for x, old, new in sources if old != new), *start.unread]

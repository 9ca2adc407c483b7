"""Calls of a user's function on weighted outcomes.

A run on symbols lists an outcome whose weight may be 0, and a run on numbers leaves it out. What the function gives
there is weighed by 0, so the two runs agree provided that the call leaves nothing else behind.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from verifier.core.frozen.callbacks import session
from verifier.core.frozen.changes import kept
from verifier.core.frozen.snapshot import Checkpoint
from verifier.language.terms import Node
from verifier.scalars import tape
from verifier.scalars.symbolic import is_number


@contextmanager
def at_outcomes(f: object, weights: Iterable[Node]) -> Iterator[None]:
    """The block calls `f` on outcomes. `weights` are their probabilities, or the formulas that they can happen."""
    now = session.get()
    start = Checkpoint({"a function of outcomes": f}) if now.watcher is not None else None
    before, now.at_outcome = now.at_outcome, True
    try:
        yield
    finally:
        now.at_outcome = before
    if start is None or not (names := _left_behind(start)):
        return
    if not all(isinstance(value := weight.evaluate(), bool) or is_number(value) for weight in weights):
        tape.note_concretisation(
            f"a function of outcomes that may have the probability 0 may change `{names[0]}`; keep no state in it but a"
            " functools.cache"
        )


def _left_behind(start: Checkpoint) -> list[str]:
    then, now, count = start.then, start.now, len(start.containers)
    sources = zip(start.generators, then.contents[count:], now.contents[count:], strict=True)
    return [*kept(start, then, now, memos=True), *(x.name for x, old, new in sources if old != new), *start.unread]

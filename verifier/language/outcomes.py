"""Calls of a user's function on weighted outcomes.

A run on symbols lists an outcome whose weight may be 0, and a run on numbers leaves it out. What the function gives
there is weighed by 0, so the two runs agree provided that the call leaves nothing else behind.
"""

import sys
from collections.abc import Callable, Sequence
from io import StringIO
from typing import Any, NamedTuple, TypeAlias, TypeVar

from verifier.core.frozen.callbacks import kept_in, session
from verifier.core.frozen.snapshot import Checkpoint
from verifier.errors import calling
from verifier.scalars import tape

T = TypeVar("T")
Outcome: TypeAlias = tuple[Any, ...]


class Listing(NamedTuple):
    """The outcomes that may have a weight other than 0."""

    outcomes: Sequence[Outcome]
    is_sure: bool
    """Whether the list is the same whatever numbers are drawn."""


def at_outcomes(f: Callable[..., T], outcomes: Sequence[Outcome], is_sure: bool) -> tuple[T, ...]:
    """What `f` gives at each of the `outcomes` of a listing. Unless that `is_sure`, no call may change anything."""
    now = session.get()
    roots = {"a function of outcomes": f, "an outcome": tuple(outcomes), **_captured()}
    start = None if is_sure or now.watcher is None else Checkpoint(roots)
    names, given = list[str](), []
    before, now.at_outcome = now.at_outcome, True
    try:
        for outcome in outcomes:
            given.append(calling(f, *outcome))
            if start is not None and not names:
                names = kept_in(start)
    finally:
        now.at_outcome = before
    if names:
        tape.note_concretisation(
            f"a function of outcomes that may have the probability 0 may change `{names[0]}`; keep nothing in it"
        )
    return tuple(given)


def _captured() -> dict[str, object]:
    """Where `print` writes, if the claim can read it back."""
    return {"what is printed": sys.stdout} if isinstance(sys.stdout, StringIO) else {}

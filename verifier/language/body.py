"""One run of a claim's body: what it drew, assumed and yielded."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from verifier.core.captures import Capture, captures
from verifier.errors import IllFormed
from verifier.language.claim import Claim
from verifier.language.domains import Domain
from verifier.language.endless import Forget
from verifier.language.steps import Step
from verifier.language.terms import Formula, formula
from verifier.scalars import tape

AT_A_YIELD = 32
"""A value may be changed and put back, so at each yield this many of the first and of the last captures are checked."""


class Excluded(BaseException):
    """An assumption fails in this case. It is no `Exception`, so that a body's own handlers let it pass."""


@dataclass
class Record:
    """What a world was asked for. It is `general` if a machine, a function or a distribution was drawn.

    `places` tells, by a formula's id, which `yield` it came from.
    """

    draws: dict[str, str] = field(default_factory=dict)
    domains: dict[str, Domain] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    sizes: dict[str, None] = field(default_factory=dict)
    shortened: list[str] = field(default_factory=list)
    families: dict[str, list[Any]] = field(default_factory=dict)
    pinned: list[tuple[str, Any]] = field(default_factory=list)
    assumptions: list[tuple[str, Formula]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    cited: list[Claim] = field(default_factory=list)
    places: dict[int, tuple[int, ...]] = field(default_factory=dict)
    general: bool = False
    asserted: bool = False


def formulas(
    body: Callable[..., Any], world: Any, options: Mapping[str, Any], watched: Iterable[Capture] = ()
) -> list[Formula]:
    """Run `body`, and collect the formulas that it yields or the one that it returns. It must not change `watched`."""
    try:
        return _formulas(body, world, options, watched)
    except Forget:
        world._forget()
        return _formulas(body, world, options, watched)


def _formulas(
    body: Callable[..., Any], world: Any, options: Mapping[str, Any], watched: Iterable[Capture]
) -> list[Formula]:
    book = tape.current.get() or tape.Tape()
    book.captured[:] = watched
    given = body(world, **options)
    yielded = []
    try:
        while isinstance(given, Iterator):
            yielded.append(formula(next(given)))
            require_unchanged(book.captured[:AT_A_YIELD] + book.captured[AT_A_YIELD:][-AT_A_YIELD:])
            world._record.asserted = True
            world._record.places[id(yielded[-1])] = _place(given)
    except StopIteration as end:
        given = end.value
    except Excluded:
        if not yielded:
            raise
        given = None  # a later draw has no options in this case, and what was asserted before it still stands
    require_unchanged(book.captured)
    return yielded if given is None else [*yielded, formula(given)]


def _place(paused: Any) -> tuple[int, ...]:
    """The line at which a generator is paused, and those of the generators that it yields from."""
    frame = getattr(paused, "gi_frame", None)
    return (frame.f_lineno, *_place(paused.gi_yieldfrom)) if frame else ()


def require_unchanged(captured: Iterable[Capture]) -> None:
    """Insist that the machines' functions would still read what they would have read when the machines were made."""
    for capture in captured:
        if capture.changed:
            raise IllFormed(
                f"`{capture.name}` changed after a machine was made from {capture.function}, which reads it only"
                " later; bind a copy of it as a default argument, or draw it with w.choice"
            )


def outside_reads(body: Callable[..., Any], options: Mapping[str, Any]) -> list[Capture]:
    """Check what is read by the machines that were made before `body` runs, and give what to watch while it does.

    A body is run many times, so it must not itself read an iterator that its first run would use up.
    """
    found = captures((body, *options.values()))
    early, own = [c for c in found if c.early], [c for c in found if not c.early]
    for name, value in *options.items(), *((capture.name, capture.value) for capture in own):
        if isinstance(value, Iterator):
            raise IllFormed(f"`{name}` is an iterator, which the first run of the claim would use up; make it a tuple")
    require_unchanged(early)
    reached = {id(capture.value) for capture in own}
    return [*{id(c.value): c for c in early if id(c.value) in reached}.values(), *(c.shallow() for c in early)]

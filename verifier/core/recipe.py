"""How an object was made, kept so that a formula can name it and so that a construction is made only once."""

import copy
import inspect
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from verifier.core.captures import Capture, Settled, captures
from verifier.scalars import tape
from verifier.scalars.conversion import introduce_to_sympy
from verifier.scalars.symbolic import Rational

P = ParamSpec("P")


class Recipe(NamedTuple):
    """A name, and the arguments if the name is a construction's."""

    name: str
    args: tuple[Any, ...] = ()


NEAREST = 100
"""How much of a large table that a machine is given is searched for functions; inside a claim, ten times as much."""


def receive(given: tuple[Any, ...]) -> list[Capture]:
    """Note what will be called or read only later: for the claim that is being checked, or else for the caller."""
    if (open_tape := tape.current.get()) is None:
        return captures(given, True, NEAREST)
    if later := [x for x in given if not isinstance(x, int | str | Settled | list | None)]:
        open_tape.captured += captures(later, most=10 * NEAREST)
    if open_tape.opaque:
        open_tape.received += filter(callable, given)
    return []


class Made(Settled):
    """An object with a recipe. `derived` holds what has been worked out from it."""

    def __new__(cls, *args: Any, **options: Any) -> Self:
        made = super().__new__(cls)
        made.captured = receive((*args, *options.values()))
        return made

    def __init__(self, name: str) -> None:
        introduce_to_sympy()  # the user's own functions are about to be handed our numbers
        self.recipe = Recipe(name)
        self.derived: dict[Hashable, Any] = {}


M = TypeVar("M", bound=Made)


def construction(build: Callable[P, M]) -> Callable[P, M]:
    """Record the function's name and arguments on what it returns.

    While a claim is being checked, the same arguments share their work, from one case to the next.
    """
    signature = inspect.signature(build)

    @wraps(build)
    def recorded(*args: P.args, **options: P.kwargs) -> M:
        given = tuple(signature.bind(*args, **options).arguments.values()) if options else args
        identities = [_identity(argument) for argument in given]
        open_tape = tape.current.get()
        shared = open_tape is not None and None not in identities
        memo = open_tape.made if open_tape and shared else {}
        key = (build, *sorted(options), *identities)
        if key not in memo or any(capture.changed for capture in memo[key][2]):
            made = build(*args, **options)
            if not any(made is argument for argument in given):
                made.recipe = Recipe(build.__name__, given)
            # Holding the arguments keeps their ids in use.
            memo[key] = made, given, captures(build) if shared else []
            return made
        # Two environments may be two keys of a prior, so each call gives another object, over the same caches.
        return copy.copy(memo[key][0]) if hasattr(memo[key][0], "step") else memo[key][0]

    return recorded


def _identity(argument: object) -> object:
    """Equal for two arguments only if they must act alike; None for one that could have changed."""
    if isinstance(argument, int | str | Rational):
        return type(argument), argument
    if isinstance(argument, tuple) and getattr(argument, "opening", ...) is ...:
        return None if None in (parts := tuple(map(_identity, argument))) else (type(argument), parts)
    if isinstance(argument, Made):
        return id(argument.derived)
    return id(argument) if hasattr(type(argument), "__scalar__") else None

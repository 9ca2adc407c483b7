"""The errors that users are meant to read. Each message is one line that names the cause and, if any, the remedy."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def a_kind(thing: object) -> str:
    """The name of the class of `thing`, after "a" or "an"."""
    name = type(thing).__name__
    return f"{'an' if name[:1].lower() in 'aeio' else 'a'} {name}"


class InputError(ValueError):
    """Something given to exactrl cannot be used. The commands print the message and exit with 2."""


class IllFormed(InputError):
    """An environment, policy, discount or number breaks its definition."""


class Exhausted(IllFormed):
    """Replaces a `StopIteration` from a user's function, which a loop around it would take for its own end."""

    def __init__(
        self, cause: str = "a function calls next() where nothing is left, as in a lookup with no match"
    ) -> None:
        super().__init__(cause)


def calling(function: Callable[..., T], /, *args: object, **options: object) -> T:
    """What a user's `function` gives."""
    try:
        return function(*args, **options)
    except StopIteration as error:
        raise Exhausted from error


class Slip(InputError):
    """Code that Python runs, and that cannot mean what it does. Whichever run meets it, the claim is an error."""


class Endless(InputError):
    """A total reward has no limit. `trend` is 1 if it grows for ever, −1 if it falls, and 0 if it swings."""

    def __init__(self, cause: str, trend: int = 0) -> None:
        super().__init__(cause)
        self.cause, self.trend = cause, trend

    def __str__(self) -> str:
        return f"{self.cause}; give a horizon, or a discount below 1"


class TooLarge(InputError):
    """The job is past a stated limit of size or work."""


class GraphTooLarge(TooLarge):
    """The history graph is past one of its `Limits`, which the caller can raise."""

"""Values that hold for the duration of a block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[T]:
    """Give `variable` the `value` within the block."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)

"""The commands on a user's model."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()

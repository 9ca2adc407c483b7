"""Files are no part of a machine's snapshot, so its functions may not read one that the claim writes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from verifier.core.frozen.callbacks import session
from verifier.errors import IllFormed


class Files:
    """The files that the traces of one claim have `written`, and those that its machines' functions have `read`."""

    def __init__(self) -> None:
        self.written: set[str] = set()
        self.read: set[str] = set()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Note the files that the block opens, and raise at its end if one is of both kinds."""
        _listen()
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
        if both := sorted(self.written & self.read):
            name = os.path.basename(both[0])
            raise IllFormed(f"a machine's function reads {name}, which the claim writes; read it before the machine")


_current: ContextVar[Files | None] = ContextVar("files", default=None)


def _opened(event: str, args: tuple[object, ...]) -> None:
    if event == "open" and (files := _current.get()) and isinstance(args[0], str | bytes | os.PathLike):
        path, flags = os.path.realpath(os.fsdecode(args[0])), args[2]
        if isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR):
            files.written.add(path)
        elif session.get().in_callback:
            files.read.add(path)


@cache
def _listen() -> None:
    sys.addaudithook(_opened)

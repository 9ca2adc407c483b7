"""The cap on time for a library call that may run on without counting its work.

It is in processor time, so that a busy machine does not reach it sooner, and a result that it cut short says so.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import process_time

from verifier.dynamic import setting

SECONDS = 4.0
_RETRY = 0.01

_reached: ContextVar[dict[str, None]] = ContextVar("reached")


@contextmanager
def caps_reached() -> Iterator[dict[str, None]]:
    """Collect, as keys, a sentence for each library that was stopped inside the block."""
    sentences: dict[str, None] = {}
    with setting(_reached, sentences):
        yield sentences


@contextmanager
def capped(library: str, interrupt: Callable[[], None]) -> Iterator[None]:
    """Call `interrupt` from another thread once the block has used `SECONDS`, and go on until the block ends."""
    deadline, ended, sentences = process_time() + SECONDS, threading.Event(), _reached.get({})

    def watch() -> None:
        while not ended.wait(max(deadline - process_time(), _RETRY)):
            if process_time() >= deadline:
                sentences[f"{library} was stopped at its cap of {SECONDS:g} s of processor time for one query"] = None
                interrupt()

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()

"""Progress of a long run, on stderr: a live display on a terminal, and an occasional plain line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from verifier.report.text import printable

Report = Callable[[str, int, int | None], None]
"""Hears (what, done, total or None)."""


@contextmanager
def progress(quiet_seconds: float = 1, log_seconds: float = 5) -> Iterator[Report]:
    """Give a function to report to. A terminal shows nothing for `quiet_seconds`; a log, a line each `log_seconds`."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (quiet_seconds if terminal else log_seconds)
    display: Any = None

    def report(what: str, done: int, total: int | None) -> None:
        nonlocal due, display
        if (now := time.monotonic()) < due:
            return
        due = now + (0.05 if terminal else log_seconds)
        count = str(done) if total is None else f"{done} of {total}"
        if not terminal:
            print(f"{printable(what)}: {count}", file=sys.stderr, flush=True)
            return
        if display is None:
            display = _display()
            display.add_task("", total=None, count="")
            display.start()
        task = display.tasks[0]
        task.total = total  # `update` takes None to mean "as it was"
        display.update(task.id, description=printable(what), completed=done, count=count)

    try:
        yield report
    finally:
        if display is not None:
            display.stop()


def _display() -> object:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[count]}")
    return Progress(
        SpinnerColumn(), *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    )

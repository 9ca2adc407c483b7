"""The `exactrl` command: arguments in, exit code out. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from verifier.cli import claims, models
from verifier.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for name, gate_command in claims.COMMANDS.items():
    app.command(name)(gate_command)
for command in models.COMMANDS:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"exactrl {version('exactrl')}")
        raise typer.Exit


@app.callback()
def exactrl(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Prove or refute claims of general reinforcement learning, and value models, in exact arithmetic."""


def main() -> None:
    """Run the command line. Bad usage or bad input gives one line on stderr and exit code 2."""
    sys.set_int_max_str_digits(0)
    # A short command would spend a fifth of its time collecting cycles: while it imports, and again as it exits.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(standalone_mode=False) or 0)
    except (InputError, OSError, typer.TyperException) as error:
        from verifier.report.text import printable

        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print(f"exactrl: {printable(message)}", file=sys.stderr)
        sys.exit(2)
    except typer.Abort:
        sys.exit(130)

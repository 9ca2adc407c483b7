"""The commands on claims: their arguments. The work is in `claim_jobs`, imported only when one runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from verifier.cli.models import Json

Targets = Annotated[
    list[str] | None,
    Argument(
        metavar="[ID-PREFIX|PATH]...", help="Claims by id, file or folder. Default: those that ship with exactrl."
    ),
]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="How many claims run at once. Default: one for each core.")
]
Sizes = Annotated[list[str] | None, Option("--scope", metavar="horizon=6,...", help="Widen the bounded checks.")]
Seconds = Annotated[int | None, Option(min=1, metavar="N", help="The cap on one claim's wall-clock time.")]
Memory = Annotated[int | None, Option(min=256, metavar="MB", help="The cap on one claim's memory.")]


def verify(
    targets: Targets = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the results and the report.")] = Path("build"),
    jobs: Jobs = None,
    scope: Sizes = None,
    no_pdf: Annotated[bool, Option("--no-pdf", help="Do not run pdflatex.")] = False,
    lean: Annotated[bool, Option("--lean", help="Also write the proofs in Lean 4, and have Lean check them.")] = False,
    as_json: Json = False,
    max_seconds: Seconds = None,
    max_memory: Memory = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the claims on this Dask cluster.")] = None,
) -> int:
    """Check claims, and write the results and a report."""
    from verifier.cli.claim_jobs import Gate

    return Gate(targets, scope, jobs, max_seconds, max_memory, scheduler).verify(out, not no_pdf, as_json, lean)


def list_claims(targets: Targets = None, as_json: Json = False, max_seconds: Seconds = None) -> int:
    """List claims without checking them."""
    from verifier.cli.claim_jobs import Gate

    return Gate(targets, seconds=max_seconds).catalogue(as_json)


def explain(
    id: Annotated[str, Argument(metavar="ID", help="A claim's id, as `list` prints it.")],
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Where to look for it.")] = None,
    scope: Sizes = None,
    as_json: Json = False,
    max_seconds: Seconds = None,
    max_memory: Memory = None,
) -> int:
    """Check one claim, and show its statement, verdict and witness."""
    from verifier.cli.claim_jobs import Gate

    return Gate(paths or [id], scope, seconds=max_seconds, megabytes=max_memory).explain(id, as_json)


def replay(
    witnesses: Annotated[
        list[Path], Argument(metavar="FILE...", help="Witnesses and certificates that `verify` wrote.")
    ],
    as_json: Json = False,
) -> int:
    """Check witnesses and certificates again, with the independent checkers."""
    from verifier.cli.witnesses import replay_files

    return replay_files(witnesses, as_json)


COMMANDS: dict[str, Callable[..., int]] = {"verify": verify, "list": list_claims, "explain": explain, "replay": replay}

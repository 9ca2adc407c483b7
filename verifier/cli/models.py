"""The commands on a user's model: their arguments. The work is in `model_jobs`, imported only when one runs."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Sees(StrEnum):
    nothing = "nothing"
    bit = "bit"
    reward = "reward"


Model = Annotated[str, Argument(metavar="MODEL", help="A .pomdp, .mdp or .json file, or gym:NAME.")]
Horizon = Annotated[int | None, Option(min=0, metavar="N", help="The number of rewards. Left out, there is no end.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone.")]
Set = Annotated[list[str] | None, Option("--set", metavar="NAME=Q", help="Give a symbol of a JSON model a value.")]
MaxSize = Annotated[int | None, Option(min=1, metavar="N", help="Raise the limit on a model's table entries.")]
MaxBeliefs = Annotated[int | None, Option(min=1, metavar="N", help="Raise the limit on the state weights in beliefs.")]
MaxWork = Annotated[int | None, Option(min=1, metavar="N", help="Raise the limit on the work of a search.")]
Within = Annotated[
    str, Option(metavar="Q|P%", help="Where a POMDP's optimum is only bounded: the gap, as a number or a percentage.")
]


def value(
    model: Model,
    horizon: Horizon = None,
    discount: Annotated[
        str | None, Option(metavar="Q|NAME", help="A number, or a name for a closed form. Default: the model's.")
    ] = None,
    policy: Annotated[str, Option(metavar="optimal|uniform|FILE", help="Whose value.")] = "optimal",
    sees: Annotated[
        Sees | None, Option(help="What the agent sees of a reward. Default: nothing; in a binarised model, its bit.")
    ] = None,
    within: Within = "1%",
    save_policy: Annotated[
        Path | None, Option(metavar="FILE.json", help="Write the optimal policy, as a file that --policy reads.")
    ] = None,
    save_values: Annotated[
        Path | None, Option(metavar="FILE.csv|FILE.json", help="Write each state's V and Q.")
    ] = None,
    as_json: Json = False,
    settings: Set = None,
    max_size: MaxSize = None,
    max_beliefs: MaxBeliefs = None,
    max_work: MaxWork = None,
) -> None:
    """Print a model's exact value, or exact bounds on it, and its optimal first actions."""
    from verifier.cli.value_job import ValueJob

    job = ValueJob(model, settings, max_size, max_beliefs, max_work)
    job.value(horizon, discount, policy, sees.value if sees else None, within, save_policy, save_values, as_json)


def audit(
    model: Model,
    horizon: Horizon = None,
    discount: Annotated[str | None, Option(metavar="Q", help="Default: the model's.")] = None,
    within: Within = "1%",
    out: Annotated[Path | None, Option(metavar="DIR", help="Write audit.tex, audit.pdf and audit.json here.")] = None,
    no_pdf: Annotated[bool, Option("--no-pdf", help="Do not run pdflatex.")] = False,
    as_json: Json = False,
    settings: Set = None,
    max_size: MaxSize = None,
    max_beliefs: MaxBeliefs = None,
    max_work: MaxWork = None,
) -> None:
    """Say whether one reward bit is lossless for a model."""
    from verifier.cli.model_jobs import Job

    Job(model, settings, max_size, max_beliefs, max_work).audit(horizon, discount, within, out, not no_pdf, as_json)


def binarise(
    model: Model,
    out: Annotated[Path, Option("-o", "--out", metavar="FILE.json", help="Where to write the new model.")],
    as_json: Json = False,
    settings: Set = None,
    max_size: MaxSize = None,
) -> None:
    """Write a model with one Bernoulli bit in place of each reward."""
    from verifier.cli.model_jobs import Job

    Job(model, settings, max_size).binarise(out, as_json)


COMMANDS: tuple[Callable[..., None], ...] = (value, audit, binarise)

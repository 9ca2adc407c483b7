"""Verdicts and explanations for the terminal. All text goes in as `Text`, so none of it is read as markup."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from verifier.proof.result import Result
from verifier.report.text import printable
from verifier.report.verdicts import qualifier, surprises, tally


def verdict_table(results: Sequence[Result]) -> RenderableType:
    """A line for each claim, and a closing count."""
    lines = [" ".join([r.verdict, qualifier(r), r.id, *surprises(r)]) for r in results]
    return Group(*(Text(printable(line)) for line in [*lines, tally(results)]))


def explanation(result: Result) -> RenderableType:
    """One claim's statement and verdict."""
    return Group(Text(printable(result.statement)), verdict_table([result]))

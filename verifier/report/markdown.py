"""The verdicts as Markdown, for GitHub's job summary."""

import re
from collections.abc import Sequence

from verifier.prove.result import Result
from verifier.report.text import printable
from verifier.report.verdicts import qualifier, surprises, tally

MAX_ROWS, MAX_CELL = 1_000, 400
"""GitHub drops a summary of more than 1 MiB. Surprises come first, so it is the expected verdicts that are cut."""


def _literal(text: str) -> str:
    """A code span, in which GitHub reads no markup, link or mention."""
    text = printable(text)
    text = text if len(text) <= MAX_CELL else text[:MAX_CELL] + "…"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return fence + padding + text.replace("|", r"\|") + padding + fence


def _row(result: Result) -> str:
    item = _literal(result.source["item"]) if result.source else ""
    gate = "<br>".join(f"**Surprise:** {_literal(reason)}" for reason in surprises(result)) or "as expected"
    verdict = result.verdict if result.as_expected else f"**{result.verdict}**"
    return f"| {_literal(result.id)} | {item} | {verdict} | {qualifier(result)} | {gate} |"


def summary(results: Sequence[Result]) -> str:
    """The count, then a table of the verdicts with the surprises first."""
    lines = ["## exactrl", "", f"**{tally(results)}**"]
    if results:
        ordered = sorted(results, key=lambda result: result.as_expected)
        lines += ["", "| Claim | Item | Verdict | Strength or fault | Gate |", "|---|---|---|---|---|"]
        lines += map(_row, ordered[:MAX_ROWS])
    if len(results) > MAX_ROWS:
        lines += ["", f"{len(results) - MAX_ROWS} more are in `results.json`."]
    return "\n".join(lines) + "\n"

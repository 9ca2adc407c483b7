"""The report as one LaTeX file."""

from collections.abc import Sequence
from pathlib import Path

from verifier import files
from verifier.proof.result import Result
from verifier.report.tex import render
from verifier.report.verdicts import tally


def write_report(results: Sequence[Result], out: Path) -> Path:
    """Write `report.tex` in `out`, and return its path."""
    files.replace(path := out / "report.tex", render("report.tex", results=results, tally=tally(results)))
    return path

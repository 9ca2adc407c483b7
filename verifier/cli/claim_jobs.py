"""The work of the commands on claims. Each gives its exit code."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from verifier.cli.output import Output, say
from verifier.cli.progress import progress
from verifier.errors import InputError
from verifier.gate import catalogue, workers
from verifier.gate.runner import Runner
from verifier.language.claim import Scope
from verifier.prove.result import Result
from verifier.report.junit import junit_xml
from verifier.report.results import evidence_files, results_json
from verifier.report.text import printable

LOG_WIDTH = 120


def parse_sizes(settings: list[str] | None) -> dict[str, int]:
    """The sizes in options such as `horizon=6,actions=3`."""
    sizes: dict[str, int] = {}
    for setting in ",".join(settings).split(",") if settings else ():
        if not (match := re.fullmatch(r"\s*(\w+)\s*=\s*([0-9]+)\s*", setting)) or match[1] in sizes:
            raise InputError(f"--scope takes NAME=N, such as horizon=6, once for each name, and got {setting!r}")
        sizes[match[1]] = int(match[2])
    Scope().widened(sizes)  # refuses an unknown name
    Scope(**sizes)  # refuses a size out of range
    return sizes


class Gate:
    """The claims that a command names, and how to run them."""

    def __init__(
        self,
        targets: list[str] | None,
        scope: list[str] | None = None,
        jobs: int | None = None,
        seconds: int | None = None,
        megabytes: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if scheduler is not None and jobs is not None:
            raise InputError("--jobs is for this machine; with --scheduler, the cluster's threads set the number")
        self._selection, self._sizes = catalogue.select(targets or []), parse_sizes(scope)
        self._caps, self._jobs = workers.Caps.of(seconds, megabytes), jobs
        self._executor = workers.local(jobs) if scheduler is None else workers.cluster(scheduler)

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        with self._executor as executor, progress() as report:
            yield Runner(self._selection, executor, self._caps, self._sizes, report)

    def verify(self, out: Path, pdf: bool, as_json: bool, lean: bool = False) -> int:
        """Check the claims, print the verdicts and write the files."""
        output = Output(out)
        output.claim(["results.json", "junit.xml", "report.tex", *["report.pdf"] * pdf])
        with self._runner() as runner:
            from verifier.report import markdown, terminal

            import_module("verifier.report.document")  # all three load while the workers' server does
            entries, errors = runner.find()
            results = runner.check(entries, errors + _missing(runner))
        project, no_lean = _ask_lean(results, self._jobs) if lean else ({}, "")
        if as_json:
            print(results_json(results), end="", flush=True)
        else:
            _show(terminal.verdict_table(results))
        # A mistyped target spoils no earlier run.
        failure = "; ".join(filter(None, [_write(results, output, pdf, project), no_lean])) if entries or errors else ""
        if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
            with open(summary_file, "a", encoding="utf-8") as file:
                print(markdown.summary(results), file=file)
        if failure:
            say(f"exactrl: {failure}")
        return 1 if not all(result.as_expected for result in results) else 2 if failure else 0

    def catalogue(self, as_json: bool) -> int:
        """Print each claim's id, expected verdict and statement."""
        with self._runner() as runner:
            entries, errors = runner.find()
        errors += _missing(runner)
        if as_json:
            claims = [{"id": e.id, "expected": e.expected, "statement": e.statement} for e in entries]
            problems = [{"id": error.id, "reason": error.reason} for error in errors]
            print(json.dumps({"format": 1, "claims": claims, "errors": problems}, indent=1))
        else:
            width = max((len(entry.id) for entry in entries), default=0)
            for entry in entries:
                print(printable(f"{entry.id:{width}}  expects {entry.expected:7}  {entry.statement}".rstrip()))
        for error in errors:
            say(f"exactrl: {error.id}: {error.reason}")
        return int(bool(errors))

    def explain(self, id: str, as_json: bool) -> int:
        """Check the claim `id`, or else those that start with it, and print all that was found."""
        with self._runner() as runner:
            from verifier.report.terminal import explanation

            entries, errors = runner.find()
            named = [entry for entry in entries if id in (entry.id, entry.id.partition(".")[2])]
            named = named or [entry for entry in entries if catalogue.starts(entry.id, id) or os.path.exists(id)]
            errors = [] if named else errors or [_no_claim(id)]
            wanted = {one.id for one in named} | {error.id for error in errors}
            results = [result for result in runner.check(named, errors) if result.id in wanted]
        if as_json:
            print(results_json(results), end="")
        else:
            _show(*map(explanation, results))
        return int(not all(result.as_expected for result in results))


def _missing(runner: Runner) -> list[Result]:
    return [_no_claim(target) for target in runner.unmatched()]


def _no_claim(target: str) -> Result:
    where = "in this file or folder" if os.path.exists(target) else "whose id starts like this; see `exactrl list`"
    return Result(id=target or "theorems", reason=f"no claim found {where}")


def _ask_lean(results: list[Result], jobs: int | None) -> tuple[dict[str, str], str]:
    """Mark the results with Lean's answers. Gives the project's files, and what to do if Lean is missing."""
    from verifier.lean.project import examine

    with progress() as report:
        files, advice = examine(results, jobs, report)
    return {f"lean/{path}": text for path, text in files.items()}, advice


def _write(results: list[Result], output: Output, pdf: bool, project: dict[str, str]) -> str:
    """Write every file of a run. Gives the cause if TeX failed."""
    from verifier.report.document import write_report
    from verifier.report.errata import write_errata

    texts = {**evidence_files(results), "junit.xml": junit_xml(results), "results.json": results_json(results)}
    errata: list[Path] = []

    def write_tex(folder: Path) -> list[Path]:
        documents = [write_report(results, folder), *write_errata(results, folder)]
        errata.extend(output.folder / path.relative_to(folder) for path in documents[1:])
        return documents

    report = output.publish(write_tex, texts | project, pdf)
    notes = [
        f"Wrote the erratum {path.with_suffix('.tex' if report.failure else report.path.suffix)}." for path in errata
    ]
    for line in f"Wrote {output.folder / 'results.json'} and {report.path}.", *notes, *report.notes:
        say(line)
    return report.failure


def _show(*renderables: object) -> None:
    from rich.console import Console

    console = Console(width=None if sys.stdout.isatty() or "COLUMNS" in os.environ else LOG_WIDTH)
    for renderable in renderables:
        console.print(renderable)

"""Claims as pytest items. They run as `exactrl verify` runs them, and are never imported into pytest's process."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from verifier.cli.claim_jobs import parse_sizes
from verifier.errors import InputError
from verifier.gate import catalogue, jobs, workers
from verifier.gate.catalogue import Entry
from verifier.gate.runner import Runner
from verifier.prove.result import Result
from verifier.report.results import surprise
from verifier.report.text import printable

_HOMES = pytest.StashKey[dict[str, Path]]()


def with_claims(collectors: list[Any], path: Path, parent: pytest.Collector) -> list[Any]:
    """pytest's `collectors` for the file `path`, and one for its claims if it may have any."""
    is_test = any(path.match(pattern) for pattern in parent.config.getini("python_files"))
    if path.name in catalogue.SKIPPED or not catalogue.may_hold_claims(path):
        return collectors
    if is_test and not re.search(rb"^@(\w+\.)*claim\b", path.read_bytes(), re.MULTILINE):
        return collectors
    others = [collector for collector in collectors if is_test or type(collector) is not pytest.Module]
    # With a package as its parent, pytest would import that package's `__init__.py`.
    return [*others, ClaimFile.from_parent(parent.session, path=path)]


class ClaimFile(pytest.File):
    """A module of claims."""

    def collect(self) -> Iterator[pytest.Item]:
        option = self.config.option
        try:
            sizes = parse_sizes(option.exactrl_scope)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        self.config.add_cleanup((stack := ExitStack()).close)
        executor = stack.enter_context(workers.local())
        caps = workers.Caps.of(option.exactrl_max_seconds, option.exactrl_max_memory)
        runner = Runner(catalogue.select([str(self.path)]), executor, caps, sizes, more_to_come=True)
        entries, errors = runner.find()
        for entry in entries:
            if self.config.stash.setdefault(_HOMES, {}).setdefault(entry.id, entry.module.path) == entry.module.path:
                yield ClaimItem.from_parent(self, name=entry.id.rpartition(".")[2], runner=runner, subject=entry)
            else:
                errors.append(jobs.duplicate(entry.id))
        for problem in errors:
            yield ClaimItem.from_parent(self, name=problem.id.rpartition(".")[2], runner=runner, subject=problem)


class ClaimItem(pytest.Item):
    """A claim, or an error in finding one. It passes if the verdict is as expected."""

    def __init__(self, *, runner: Runner, subject: Entry | Result, **node: Any) -> None:
        super().__init__(**node)
        self._runner, self._subject = runner, subject

    def runtest(self) -> None:
        subject = self._subject
        results = self._runner.check([subject]) if isinstance(subject, Entry) else [subject]
        result = next(result for result in results if result.id == subject.id)
        if not result.as_expected:
            pytest.fail(f"{printable(surprise(result))}\n\n{_explained(result)}", pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self._subject.id


def _explained(result: Result) -> str:
    from rich.console import Console

    from verifier.report.terminal import explanation

    console = Console(color_system=None)
    with console.capture() as captured:
        console.print(explanation(result))
    return captured.get()

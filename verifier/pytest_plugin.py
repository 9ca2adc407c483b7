"""The pytest plugin. Every pytest run loads this, so it imports nothing more until a file mentions a claim."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("exactrl", "claims checked by exactrl")
    group.addoption("--exactrl-scope", action="append", metavar="horizon=6,...", help="Widen the bounded checks.")
    group.addoption("--exactrl-max-seconds", type=int, metavar="N", help="The cap on one claim's wall-clock time.")
    group.addoption("--exactrl-max-memory", type=int, metavar="MB", help="The cap on one claim's memory.")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, list[Any], list[Any]]:
    collectors = yield
    if file_path.suffix.lower() != ".py" or not _mentions_claims(file_path, parent.config.rootpath):
        return collectors
    from verifier.cli.collection import with_claims

    return with_claims(collectors, file_path, parent)


def _mentions_claims(path: Path, top: Path) -> bool:
    """Whether the file says `claim`, and it or a module that it could take the name from says `verifier`."""
    try:
        if b"claim" not in (text := path.read_bytes().replace(b"\0", b"")):
            return False
        near = (file for folder in path.parents if folder.is_relative_to(top) for file in folder.glob("*.py"))
        return b"verifier" in text or (b"@claim" in text and any(b"verifier" in file.read_bytes() for file in near))
    except OSError:
        return False

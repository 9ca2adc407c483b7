"""The pytest plugin, which is installed as the top-level module `exactrl_pytest`.

Every pytest run on the machine loads it, whatever the project and the version of pytest. So it imports nothing of
`verifier`, a name that another project may use, until it meets a claim.
"""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pluggy import Result

_IMPORTS_VERIFIER = re.compile(rb"\bfrom\s+verifier\b|\bimport\s+([\w ]+,\s*)*verifier\b")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("exactrl", "claims checked by exactrl")
    group.addoption("--exactrl-scope", action="append", metavar="horizon=6,...", help="Widen the bounded checks.")
    group.addoption("--exactrl-max-seconds", type=int, metavar="N", help="The cap on one claim's wall-clock time.")
    group.addoption("--exactrl-max-memory", type=int, metavar="MB", help="The cap on one claim's memory.")


if hasattr(pytest, "version_tuple"):  # before pytest 7, a hook with these arguments stops the run

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(
        file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Result[list[pytest.Collector]], None]:
        outcome = yield
        if not outcome.excinfo and file_path.suffix.lower() == ".py" and _has_claims(file_path, parent.config.rootpath):
            from verifier.cli.collection import with_claims

            outcome.force_result(with_claims(outcome.get_result(), file_path, parent))


def _has_claims(path: Path, top: Path) -> bool:
    """Whether the file says `claim`, and it or a module that it could take the name from imports exactrl."""
    folders = [folder for folder in path.parents if folder == path.parent or folder.is_relative_to(top)]
    try:
        if not re.search(rb"\bclaim\b", text := path.read_bytes().replace(b"\0", b"")):
            return False
        near = (file.read_bytes() for folder in folders for file in folder.glob("*.py") if b"@claim" in text)
        return any(_IMPORTS_VERIFIER.search(source) for some in ([text], near) for source in some) and _is_ours(folders)
    except OSError:
        return False


def _is_ours(folders: list[Path]) -> bool:
    """Whether `import verifier` means exactrl for a file below `folders`, and not a module of the project's own."""
    nearer = [file for folder in folders for file in (folder / "verifier.py", folder / "verifier" / "__init__.py")]
    try:
        spec = importlib.util.find_spec("verifier")
    except ValueError:  # the project has put a mock in its place
        return False
    if spec is None or spec.origin is None:
        return False
    return all(
        file.name == "__init__.py" and (file.parent / "cli" / "collection.py").is_file()
        for file in (Path(spec.origin), *nearer)
        if file.is_file()
    )

"""Running Lean on the files of a project, and reading the axioms that each theorem rests on."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from verifier.errors import InputError
from verifier.lean.text import library

STANDARD_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})
VERSION = "4.33.0"
MAX_SECONDS = 600
"""Lean's own budget counts work. This cap is for its kernel, which has none."""
AXIOMS = re.compile(r"'(.+)' (?:depends on axioms: \[(.*)\]|does not depend on any axioms)\s*", re.DOTALL)


class Lean:
    """The program `lean`, in a project's `folder`. It compiles the library there first."""

    def __init__(self, program: str, folder: Path) -> None:
        self._program, self._folder = program, folder
        for path in library():
            if problem := self.compile(path):
                raise InputError(f"{program} cannot compile {path}, which is for Lean {VERSION}: {problem}")

    def compile(self, path: str) -> str:
        """Make the file `path` ready to be imported. Gives the first error, if there is one."""
        return self._run(path, "-o", str(Path(path).with_suffix(".olean")))[0]

    def objection(self, path: str, theorems: Sequence[str]) -> str:
        """Why the file `path` is not accepted; empty if it prints each theorem's axioms, and all are standard."""
        problem, notes = self._run(path)
        if problem:
            return problem
        found = {match[1]: match[2] or "" for note in notes if (match := AXIOMS.fullmatch(note))}
        for theorem in theorems:
            if theorem not in found:
                return f"Lean did not list the axioms of {theorem}"
            if others := set(found[theorem].replace(",", " ").split()) - STANDARD_AXIOMS:
                return f"{theorem} rests on {', '.join(sorted(others))}"
        return ""

    def _run(self, path: str, *options: str) -> tuple[str, list[str]]:
        """The first error, and the text of every message."""
        try:
            done = subprocess.run(
                [self._program, "--json", "--threads=1", "--root=.", *options, path],
                cwd=self._folder,
                env=os.environ | {"LEAN_PATH": str(self._folder)},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=MAX_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"Lean did not finish within {MAX_SECONDS} s", []
        messages = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        errors = [f"{path}:{m['pos']['line']}: {m['data']}" for m in messages if m["severity"] == "error"]
        if done.returncode and not errors:
            errors = [done.stderr.strip() or f"Lean ended with status {done.returncode}"]
        return (errors[0].splitlines()[0] if errors else ""), [m["data"] for m in messages]

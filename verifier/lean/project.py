"""The Lake project for a run's results: the library, and two files for each claim that can be exported."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from verifier.lean.certificate import theorems
from verifier.lean.refutation import refutation
from verifier.lean.run import VERSION, Lean
from verifier.lean.text import NotExported, Source, comment, library, plain_name
from verifier.prove.result import Result

NOT_INSTALLED = f"lean is not on the PATH; install Lean {VERSION} (https://lean-lang.org/install) and run this again"
LAKEFILE = """\
name = "claims"
defaultTargets = ["Exactrl", "Proofs"]

[[lean_lib]]
name = "Exactrl"
globs = ["Exactrl.+"]

[[lean_lib]]
name = "Statements"

[[lean_lib]]
name = "Proofs"
globs = ["Proofs.+"]
"""
OPTIONS = """\
set_option autoImplicit false
set_option linter.all false
set_option match.ignoreUnusedAlts true
set_option genSizeOf false
set_option maxRecDepth 10000
set_option maxHeartbeats 4000000
set_option synthInstance.maxSize 100000"""
MAX_PROCESSES = 4


class Project:
    """`files` has each file's text by its path. A claim has one in Statements/, and one in Proofs/ that imports it."""

    def __init__(self) -> None:
        self.files = {"lean-toolchain": f"leanprover/lean4:v{VERSION}\n", "lakefile.toml": LAKEFILE, **library()}
        self._theorems: dict[str, list[str]] = {}

    def add(self, id: str, about: str, source: Source) -> str:
        """Add the files of a claim, and give their name."""
        name = f"claim_{plain_name(id)}"
        while name.lower() in map(str.lower, self._theorems):  # some file systems ignore case
            name += "_"
        self._theorems[name] = [f"{name}.{theorem}" for theorem in source.theorems]
        opening = f"{comment(f'{id}. {about}', doc=False)}\n{OPTIONS}\nnamespace {name}\nopen Exactrl"
        tactics = "import Exactrl.Tactics\n" * (source.trusted == "Definitions")
        axioms = "\n".join(f"#print axioms {theorem}" for theorem in self._theorems[name])
        statement = [f"import Exactrl.{source.trusted}\n{opening}", *source.statement, f"end {name}"]
        proof = [f"import Statements.{name}\n{tactics}{opening}", *source.proof, f"end {name}", axioms]
        for folder, parts in ("Statements", statement), ("Proofs", proof):
            self.files[f"{folder}/{name}.lean"] = "\n\n".join(parts) + "\n"
        return name

    def write(self, folder: Path) -> None:
        """Put the files in `folder`."""
        for path, text in self.files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")

    def objection(self, lean: Lean, name: str) -> str:
        """Why Lean does not accept a claim whose files have been written; empty if it does."""
        return lean.compile(f"Statements/{name}.lean") or lean.objection(f"Proofs/{name}.lean", self._theorems[name])


def examine(
    results: Sequence[Result], jobs: int | None, report: Callable[[str, int, int], None]
) -> tuple[dict[str, str], str]:
    """Mark each result with what Lean makes of it. Gives the project's files, and what to do if Lean is missing."""
    project, exported = Project(), {}
    for result in results:
        try:
            exported[project.add(result.id, f"{result.verdict.title()}: {result.statement}", _source(result))] = result
        except NotExported as reason:
            result.lean, result.lean_reason = "not exported", str(reason)
        except RecursionError:
            result.lean, result.lean_reason = "not exported", "its terms are nested too deeply"
    if (program := shutil.which("lean")) is None:
        return project.files, NOT_INSTALLED
    longest_first = sorted(exported, key=lambda name: -len(project.files[f"Proofs/{name}.lean"]))
    with tempfile.TemporaryDirectory() as folder:
        project.write(Path(folder))
        lean = Lean(os.path.abspath(program), Path(folder))
        with ThreadPoolExecutor(min(jobs or os.cpu_count() or 1, MAX_PROCESSES)) as pool:
            answers = pool.map(partial(project.objection, lean), longest_first)
            for done, (name, why) in enumerate(zip(longest_first, answers, strict=True), 1):
                report("Checking in Lean", done, len(exported))
                exported[name].lean, exported[name].lean_reason = "rejected" if why else "accepted", why
    return project.files, ""


def _source(result: Result) -> Source:
    if result.verdict == "refuted" and result.witness:
        return refutation(result.witness)
    if result.verdict == "proved" and result.certificate:
        return theorems(result.certificate)
    if result.verdict == "proved":
        raise NotExported(f"its proof ({result.strength}) has no certificate")
    raise NotExported("it is neither proved nor refuted by a witness")

"""The Lake project for a run's results: the library, and one file for each claim that can be exported."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from verifier.lean.certificate import theorems
from verifier.lean.refutation import refutation
from verifier.lean.run import VERSION, Lean
from verifier.lean.text import NotExported, Source, comment, library, plain_name
from verifier.prove.result import Result

NOT_INSTALLED = f"lean is not on the PATH; install Lean {VERSION} (https://lean-lang.org/install) and run this again"
LAKEFILE = """\
name = "claims"
defaultTargets = ["Exactrl", "Claims"]

[[lean_lib]]
name = "Exactrl"
globs = ["Exactrl.+"]

[[lean_lib]]
name = "Claims"
globs = ["Claims.*"]
"""
OPTIONS = """\
set_option autoImplicit false
set_option linter.all false
set_option match.ignoreUnusedAlts true
set_option genSizeOf false
set_option maxRecDepth 10000
set_option maxHeartbeats 4000000"""
MAX_PROCESSES = 4


class Module(NamedTuple):
    """A claim's file, and the full names of its theorems."""

    result: Result
    path: str
    theorems: list[str]


class Project:
    """`files` has each file's text by its path. A result that cannot be exported is marked so, with the reason."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.files = {"lean-toolchain": f"leanprover/lean4:v{VERSION}\n", "lakefile.toml": LAKEFILE, **library()}
        self._modules: list[Module] = []
        taken: set[str] = set()
        for result in results:
            try:
                source = _source(result)
            except NotExported as reason:
                result.lean, result.lean_reason = "not exported", str(reason)
                continue
            name = f"claim_{plain_name(result.id)}"
            while name.lower() in taken:  # some file systems ignore case
                name += "_"
            taken.add(name.lower())
            path, theorems = f"Claims/{name}.lean", [f"{name}.{theorem}" for theorem in source.theorems]
            self.files[path] = module_text(name, f"{result.id}, {result.verdict}. {result.statement}", source)
            self._modules.append(Module(result, path, theorems))
        imports = (f"import Claims.{Path(module.path).stem}\n" for module in self._modules)
        self.files["Claims.lean"] = "".join(imports)

    def check(self, jobs: int | None = None) -> bool:
        """Mark each exported result as accepted or rejected. False if Lean is not installed."""
        if (program := shutil.which("lean")) is None:
            return False
        with tempfile.TemporaryDirectory() as folder:
            self.write(Path(folder))
            lean = Lean(os.path.abspath(program), Path(folder))
            with ThreadPoolExecutor(min(jobs or os.cpu_count() or 1, MAX_PROCESSES)) as pool:
                objections = list(pool.map(lambda module: lean.objection(module.path, module.theorems), self._modules))
        for module, objection in zip(self._modules, objections, strict=True):
            module.result.lean, module.result.lean_reason = "rejected" if objection else "accepted", objection
        return True

    def write(self, folder: Path) -> None:
        """Put the files in `folder`."""
        for path, text in self.files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")


def module_text(name: str, about: str, source: Source) -> str:
    """A whole file, which ends by printing the axioms of its theorems."""
    head = f"import Exactrl.{source.module}\n{comment(about, doc=False)}\n{OPTIONS}\nnamespace {name}\nopen Exactrl"
    axioms = "".join(f"#print axioms {theorem}\n" for theorem in source.theorems)
    return "\n\n".join([head, *source.declarations, axioms])


def _source(result: Result) -> Source:
    if result.verdict == "refuted" and result.witness:
        return refutation(result.witness)
    if result.verdict == "proved" and result.certificate:
        return theorems(result.certificate)
    if result.verdict == "proved":
        raise NotExported(f"its proof ({result.strength}) has no certificate")
    raise NotExported("it is neither proved nor refuted by a witness")

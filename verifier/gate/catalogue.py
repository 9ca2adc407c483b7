"""Which files hold the claims that were asked for. Nothing is imported here; `loading` does that, in a worker."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from verifier.errors import InputError

ENGINE = Path(__file__).resolve().parents[1]
SHIPPED = ENGINE.with_name("theorems")
SKIPPED = frozenset(["__pycache__", "build", "dist", "node_modules", "site-packages", "setup.py", "conftest.py"])
_SIGN_OF_CLAIMS = re.compile(rb"\bfrom\s+verifier\b|\bimport\s+([\w ]+,\s*)*verifier\b|@(\w+\.)*claim\b")


@dataclass(frozen=True, order=True)
class Module:
    """A file of claims. It is named by its path from `root`, unless it is installed and has the name `installed`."""

    path: Path
    root: Path
    installed: str = ""

    @staticmethod
    def at(path: Path, root: Path) -> Module:
        """The module in the file `path`."""
        if SHIPPED in path.parents:
            return Module(path, SHIPPED, ".".join(_parts(path, SHIPPED.parent)))
        return Module(path, root)

    @property
    def prefix(self) -> str:
        """What the ids of its claims start with, unless it sets `__claims__`."""
        return self.installed.removeprefix("theorems.") or ".".join(_parts(self.path, self.root))


def _parts(path: Path, root: Path) -> tuple[str, ...]:
    return (path.parent if path.stem == "__init__" else path.with_suffix("")).relative_to(root).parts


@dataclass(frozen=True)
class Entry:
    """A claim that a worker can load, and the first paragraph of its statement. `effort` orders the jobs."""

    module: Module
    id: str
    expected: str = field(default="proved", compare=False)
    statement: str = field(default="", compare=False)
    effort: int = field(default=0, compare=False)


@dataclass
class Selection:
    """The modules to import. Each has the prefixes of the claims wanted from it, and "" stands for all of them."""

    root: Path
    modules: dict[Module, list[str]] = field(default_factory=dict)
    targets: dict[str, list[Module]] = field(default_factory=dict)

    def add(self, target: str, paths: Sequence[Path], prefix: str = "") -> None:
        """Record that `target` asks for the claims in `paths` that start with `prefix`."""
        self.targets[target] = [Module.at(path, self.root) for path in paths]
        for module in self.targets[target]:
            self.modules.setdefault(module, []).append(prefix)

    def wants(self, entry: Entry) -> bool:
        """Whether the claim was asked for."""
        return any(starts(entry.id, prefix) for prefix in self.modules[entry.module])


def select(targets: Sequence[str]) -> Selection:
    """The modules for `targets`, each a file, a folder or an id prefix. With none, those that ship with exactrl."""
    paths = {target: Path(target).resolve() for target in targets if target and os.path.exists(target)}
    selection = Selection(root_of(list(paths.values())))
    for target in targets or [""]:
        if target in paths:
            selection.add(target, _files(paths[target]))
        elif target.endswith(".py") or "/" in target or os.sep in target:
            raise InputError(f"there is no file or folder {target}")
        else:
            selection.add(target, _shipped(target) or _spelt_by(target, selection.root), target)
    return selection


def starts(id: str, prefix: str) -> bool:
    """Whether `id` starts with `prefix`, which may leave out the first package."""
    return id.startswith(prefix) or id.partition(".")[2].startswith(prefix)


def root_of(paths: Sequence[Path]) -> Path:
    """The folder that ids count from: the working folder if it holds all `paths`, and never the inside of a package."""
    root, theirs = Path.cwd().resolve(), [path for path in paths if not path.is_relative_to(SHIPPED)]
    if not all(path.is_relative_to(root) for path in theirs):
        root = Path(os.path.commonpath([path.parent for path in theirs]))
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return root


def may_hold_claims(path: Path) -> bool:
    """Whether a file that was not asked for by name is imported: it must import `verifier`, or use `@claim`."""
    if path.suffix.lower() != ".py" or not path.is_file():
        return False
    return bool(_SIGN_OF_CLAIMS.search(path.read_bytes().replace(b"\0", b"")))  # UTF-16 is refused, not passed over


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for file in _walk(path, set()) if may_hold_claims(file)]
    if path.suffix.lower() != ".py":
        raise InputError(f"claims are in .py files, and {path.name} is not one")
    return [path]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path.name)):
        if path.name.startswith(".") or path.name in SKIPPED or path == ENGINE:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen and not any((path / sign).exists() for sign in ("pyvenv.cfg", "conda-meta")):
            yield from _walk(path, seen)


def _shipped(prefix: str) -> list[Path]:
    def may_match(path: Path) -> bool:
        name = Module.at(path, SHIPPED).prefix
        inside = any(prefix.startswith(f"{start}.") for start in (name, name.partition(".")[2]))
        return inside or starts(name, prefix) or b"__claims__" in path.read_bytes()

    return [path for path in _walk(SHIPPED, set()) if path.suffix == ".py" and may_match(path)]


def _spelt_by(prefix: str, root: Path) -> list[Path]:
    """The user's file that an id such as `claims.draft.lemma_1` names."""
    parts = prefix.split(".")
    places = [Path(root, *parts[:length]) for length in range(len(parts), 0, -1)]
    files = [file for place in places for file in (Path(f"{place}.py"), place / "__init__.py")]
    return [file for file in files if may_hold_claims(file)][:1]

"""Importing a file of claims. What it imports stays imported, so it is done in a worker that has one job.

A user's files are imported inside one private package that mirrors their folders. So each is run once, however it is
reached, and none can stand in for a module of exactrl, of a library, or of another folder. Those modules
alone have an `__import__` of their own, which looks among the user's files first.
"""

import builtins
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

from verifier.errors import InputError
from verifier.gate.catalogue import ENGINE, SHIPPED, Entry, Module
from verifier.gate.clipping import clipped
from verifier.language.claim import Claim, observing

PRIVATE = "_claims"
MAX_ID_BYTES = 230
"""File systems allow 255 bytes in a name, and a witness's has the id and a suffix."""
PROOF_EFFORT = 3
"""A proof goes through every case, and so takes about as long as this many refutations."""

Globals = Mapping[str, object]


@contextmanager
def loading(root: Path) -> Iterator["Loader"]:
    """A loader for the files below `root`. A claim's body may import too, so it is checked inside the block."""
    loader = Loader(root)
    sys.meta_path.insert(0, loader)
    try:
        with observing(loader.note):
            loader.execute("theorems", SHIPPED)
            yield loader
    finally:
        sys.meta_path.remove(loader)


class _Builtins(dict[str, object]):
    """The built-in names of a user's module. Those that are installed later, as by gettext, are found too."""

    def __missing__(self, name: str) -> object:
        return vars(builtins)[name]


class _SourceLoader(SourceFileLoader):
    """Runs a file with the given built-in names."""

    def __init__(self, name: str, path: str, names: _Builtins) -> None:
        super().__init__(name, path)
        self._names = names

    def exec_module(self, module: ModuleType) -> None:
        if b"\0" in (file := Path(self.path)).read_bytes():
            raise InputError(f"{file.name} is not UTF-8 text; save it as UTF-8")
        if _is_private(vars(module)):
            vars(module)["__builtins__"] = self._names
        super().exec_module(module)


class Loader:
    """Imports modules, and notes each claim as it is made, so that one whose name is used again is not lost."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._made: dict[Claim, Module] = {}
        self._builtins = _Builtins(vars(builtins), __import__=self._import)

    def claims(self, module: Module) -> list[Claim]:
        """The claims that importing `module` makes, in order; not those that it imports from other modules."""
        if module.installed:
            importlib.import_module(module.installed)
        else:
            sys.dont_write_bytecode = True  # cached code misses an edit of the same length in the same second
            sys.path.append(str(module.path.parent))
            self._load(module.path.parent if module.path.stem == "__init__" else module.path)
        return [claim for claim, home in self._made.items() if home == module]

    def entry(self, claim: Claim) -> Entry:
        """How another worker finds `claim`."""
        if claim not in self._made:
            raise InputError(f"{claim.id} is made while another claim runs; define it at the top level of a module")
        if not claim.id.isprintable() or {"/", "\\"} & set(claim.id) or len(claim.id.encode()) > MAX_ID_BYTES:
            raise InputError(f"the id {claim.id!r} cannot be the name of a file")
        statement = inspect.cleandoc(claim.body.__doc__ or "").partition("\n\n")[0]
        effort = PROOF_EFFORT * (claim.expect == "proved") + len(claim.fails_if)
        return Entry(self._made[claim], claim.id, claim.expect, clipped(" ".join(statement.split())), effort)

    def note(self, claim: Claim) -> None:
        """Record which module is making `claim`."""
        if _is_private(scope := claim.body.__globals__):
            scope.setdefault("__claims__", self._module(scope).prefix)
        frame = inspect.currentframe()
        while frame and not (frame.f_code.co_name == "<module>" and "__file__" in frame.f_globals):
            frame = frame.f_back
        if frame and frame.f_globals["__name__"] != "__main__":
            self._made[claim] = self._module(frame.f_globals)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Python's hook for finding a module, here for those of the private package."""
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{PRIVATE}.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path, self._builtins)
        return spec

    def execute(self, name: str, path: Path) -> ModuleType:
        """Import the file or folder `path` as `name`."""
        file = path / "__init__.py" if path.is_dir() else path
        loader = _SourceLoader(name, str(file), self._builtins)
        spec = importlib.util.spec_from_file_location(name, file, loader=loader) if file.exists() else None
        spec = spec or ModuleSpec(name, None)
        if path.is_dir():
            spec.submodule_search_locations = [str(path)]
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)
        return module

    def _module(self, scope: Globals) -> Module:
        path = Path(str(scope["__file__"]))
        if _is_private(scope) or SHIPPED in path.parents:
            return Module.at(path, self._root)
        return Module(path, self._root, str(scope["__name__"]))

    def _load(self, path: Path) -> ModuleType:
        """The private module for a file or folder below the root."""
        if path == self._root:
            return sys.modules.get(PRIVATE) or self.execute(PRIVATE, path)
        parent, stem = self._load(path.parent), path.name if path.is_dir() else path.stem
        twin = path.with_name(stem) if path.is_file() else Path(f"{path}.py")
        outranked = (twin / "__init__.py").is_file() or (twin.is_file() and not (path / "__init__.py").is_file())
        name = f"{parent.__name__}.{stem.replace('.', '/')}{'/' * outranked}"  # x.py and x/ may stand side by side
        if name not in sys.modules:
            setattr(parent, name.rpartition(".")[2], self.execute(name, path))
        return sys.modules[name]

    def _import(
        self,
        name: str,
        globals: Globals | None = None,
        locals: Globals | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """`__import__`, where a user's module finds the files beside and above it first."""
        importer = globals.get("__file__") if globals and _is_private(globals) else None
        if level or not importer or not (folder := self._holder(name, fromlist, str(importer))):
            return __import__(name, globals, locals, fromlist, level)
        package = self._load(folder).__name__
        module = __import__(f"{package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{package}.{name.partition('.')[0]}"]

    def _holder(self, name: str, fromlist: Sequence[str] | None, importer: str) -> Path | None:
        """The nearest folder of the user's that has the module `name`."""
        top, *rest = name.split(".")
        if top == ENGINE.name or (top in sys.stdlib_module_names and top in sys.modules):
            return None
        wanted = rest[:1] or fromlist or ["*"]
        for folder in (folder for folder in Path(importer).parents if folder.is_relative_to(self._root)):
            place, file = folder / top, folder / f"{top}.py"
            if top == SHIPPED.name and (place == SHIPPED or (_has(SHIPPED, wanted[0]) and not _has(place, wanted[0]))):
                continue
            if (file.is_file() and file != Path(importer)) or (place / "__init__.py").is_file():
                return folder
            if place.is_dir() and (top == SHIPPED.name or not _is_installed(top)):
                return folder
        return None


def _is_private(scope: Globals) -> bool:
    return str(scope.get("__name__")).startswith(f"{PRIVATE}.")


def _has(folder: Path, name: str) -> bool:
    return (folder / name).is_dir() or (folder / f"{name}.py").is_file()


def _is_installed(name: str) -> bool:
    """Whether there is a module that Python would prefer to a folder without `__init__.py`."""
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None

"""The folder of a command's output. A record of its files lets a later run replace or remove those, and no others."""

import hashlib
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from verifier import files
from verifier.cli.lock import locked
from verifier.errors import InputError
from verifier.report.text import printable

NO_TEX = "pdflatex is not installed, so there is no PDF. Install TeX Live and run this again, or compile {} elsewhere."
MAX_TEX_RUNS = 4
UNFINISHED = ""
"""In place of the digest of a file that is about to be written."""


class Report(NamedTuple):
    """The PDF or else the LaTeX, what to tell the user of it, and the cause if TeX failed."""

    path: Path
    notes: list[str]
    failure: str


def say(line: str) -> None:
    """Tell the user something, on stderr."""
    print(printable(line), file=sys.stderr)


def require_writable(path: Path) -> None:
    """Refuse a place where no file can be written."""
    nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    shown = nearest if path.is_absolute() else os.path.relpath(nearest)
    if path.is_dir():
        raise InputError(f"cannot write {path}, which is a folder")
    if not nearest.is_dir():
        raise InputError(f"cannot write {path}, since {shown} is {'a file' if nearest.exists() else 'a broken link'}")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write {path}, since the folder {shown} is read-only")


class Output:
    """A folder of results, which may hold other files too. Each command keeps its own `record` there.

    Runs take turns in it, and each reads the record in its turn, so the folder ends with the files of one run.
    """

    def __init__(self, folder: Path, record: str = "exactrl-files.json") -> None:
        self.folder, self._record_path = folder, folder / record
        self._written: dict[str, str] = {}

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with locked(self.folder / ".exactrl.lock"):
            self._written = self._record()
            yield

    def _record(self) -> dict[str, str]:
        if not (path := self._record_path).is_file():
            return {}
        try:
            written = dict(json.loads(path.read_bytes())["files"])
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is damaged; empty that folder, or choose another with --out") from None
        inside = self.folder.resolve()
        return {name: digest for name, digest in written.items() if inside in (inside / name).resolve().parents}

    def claim(self, names: Sequence[str]) -> None:
        """Refuse unless each of the files `names` can be written without losing someone else's work."""
        require_writable(self.folder / names[0])
        if self.folder.is_dir():
            with self._turn():
                self._require_ours(names)

    def _require_ours(self, names: Iterable[str]) -> None:
        for name in names:
            require_writable(path := self.folder / name)
            if not path.exists() or (path.suffix == ".pdf" and f"{name[:-4]}.tex" in self._written):
                continue  # a PDF is made from its .tex, by whoever it may be
            if name not in self._written:
                raise InputError(f"exactrl did not write {path}; move it, or choose another folder with --out")
            if self._written[name] != UNFINISHED and not self._unedited(name):
                raise InputError(f"{path} was edited after exactrl wrote it; move or delete it")

    def _unedited(self, name: str) -> bool:
        content = (self.folder / name).read_bytes()
        return self._written[name] in (_digest(content), _digest(content.replace(b"\r\n", b"\n")))  # git may add CRs

    def publish(self, write_tex: Callable[[Path], Sequence[Path]], texts: Mapping[str, str], pdf: bool) -> Report:
        """Make a report and any other documents aside, with `write_tex(folder)`. Put them and `texts` in place."""
        from verifier.report.tex import TexFailed, compile_pdf

        failure = ""
        with tempfile.TemporaryDirectory() as folder:
            tex, *_ = documents = write_tex(draft := Path(folder))
            try:
                with ThreadPoolExecutor(MAX_TEX_RUNS) as runs:
                    made, *_ = runs.map(compile_pdf, documents) if pdf else [None]
            except TexFailed as error:
                made = tex.with_suffix(".pdf") if tex.with_suffix(".pdf").exists() else None
                failure = str(error).replace(folder, str(self.folder))
            found = {p.relative_to(draft).as_posix(): p.read_bytes() for p in sorted(draft.rglob("*")) if p.is_file()}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._turn():
            self._replace(found | {name: text.encode() for name, text in texts.items()})
        report, notes = self.folder / (made or tex).name, []
        if pdf and not made and not failure:
            notes.append(NO_TEX.format(report))
        if not made and (other := report.with_suffix(".pdf")).exists():
            notes.append(f"{other} is not from this run. exactrl did not write it, and has left it there.")
        return Report(report, notes, failure)

    def _replace(self, contents: Mapping[str, bytes]) -> None:
        """Write `contents`, and remove what is left of earlier runs. A request to stop waits until that is done."""
        self._require_ours(contents)
        digests = {name: _digest(content) for name, content in sorted(contents.items())}
        with _uninterrupted():
            self._save(self._written | dict.fromkeys(digests, UNFINISHED))
            for name, content in contents.items():
                files.replace(self.folder / name, content)
            for name in self._written.keys() - digests.keys():
                if (path := self.folder / name).is_file() and self._unedited(name):
                    path.unlink()
            self._save(digests)

    def _save(self, digests: dict[str, str]) -> None:
        files.replace(self._record_path, json.dumps({"format": 1, "files": digests}, indent=1) + "\n")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    received: list[int] = []
    stops = signal.SIGINT, signal.SIGTERM
    handlers = {stop: signal.signal(stop, lambda number, _: received.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    for number in received:
        signal.raise_signal(number)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

"""The folder that `verify` writes to. A record of its files lets a later run replace or remove those, and no others."""

import hashlib
import json
import signal
from collections.abc import Iterable, Mapping
from pathlib import Path

from verifier import files
from verifier.errors import InputError

RECORD = "exactrl-files.json"


class Output:
    """A folder of results, which may hold other files too."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written = self._record()

    def _record(self) -> dict[str, str]:
        if not (path := self.folder / RECORD).is_file():
            return {}
        try:
            written = dict(json.loads(path.read_bytes())["files"])
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is damaged; empty that folder, or choose another with --out") from None
        inside = self.folder.resolve()
        return {name: digest for name, digest in written.items() if inside in (inside / name).resolve().parents}

    def claim(self, names: Iterable[str]) -> None:
        """Refuse unless each of the files `names` can be written without losing someone else's."""
        for name in names:
            path = self.folder / name
            if blocked := [parent for parent in path.parents if parent.exists() and not parent.is_dir()]:
                raise InputError(f"cannot write {path}, since {blocked[0]} is a file")
            ours = name.replace(".pdf", ".tex") in self._written or name in self._written  # a PDF is made from its .tex
            if path.is_dir() or (path.exists() and not ours):
                raise InputError(f"exactrl did not write {path}; move it, or choose another folder with --out")

    def publish(self, contents: Mapping[str, bytes]) -> None:
        """Write `contents`, and remove what is left of earlier runs. Ctrl-C is held off, so that runs are not mixed."""
        self.claim(contents)
        digests = {name: _digest(content) for name, content in sorted(contents.items())}
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._save(digests | self._written)
            for name, content in contents.items():
                files.replace(self.folder / name, content)
            for name in self._written.keys() - digests.keys():
                if (path := self.folder / name).is_file() and _digest(path.read_bytes()) == self._written[name]:
                    path.unlink()
            self._save(digests)
        finally:
            signal.signal(signal.SIGINT, handler)

    def _save(self, digests: dict[str, str]) -> None:
        files.replace(self.folder / RECORD, json.dumps({"format": 1, "files": digests}, indent=1) + "\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

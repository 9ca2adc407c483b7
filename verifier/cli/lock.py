"""A lock between processes. The system releases it when its holder dies, so a killed run keeps no other waiting."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    import time

    @contextmanager
    def locked(path: Path) -> Iterator[None]:
        """Wait for the lock at `path`, a file that is there only while it is held."""
        while True:
            with suppress(FileExistsError):
                descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
                break
            time.sleep(0.05)
        try:
            yield
        finally:
            os.close(descriptor)

else:
    import fcntl

    @contextmanager
    def locked(path: Path) -> Iterator[None]:
        """Wait for the lock at `path`, a file that is there only while it is held."""
        while True:
            with path.open("ab") as file:
                with suppress(OSError):  # some clusters' file systems have no locks, and one run there needs none
                    fcntl.flock(file, fcntl.LOCK_EX)
                if _is_at(path, file.fileno()):  # or else the last holder removed it while this process waited
                    try:
                        yield
                    finally:
                        path.unlink(missing_ok=True)
                    return

    def _is_at(path: Path, descriptor: int) -> bool:
        with suppress(FileNotFoundError):
            return os.path.samestat(path.stat(), os.fstat(descriptor))
        return False

"""What the workers' server imports, once, so that the processes forked from it need not."""

import pkgutil
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from verifier.gate.catalogue import ENGINE, Module

ALWAYS = ("verifier.gate.jobs", "verifier.gate.check", "verifier.language.properties", "pkgutil", "resource")
LIBRARIES = ("z3", "numpy", "highspy")
ROOMS = ("constructions", "language", "tracing", "refute", "prove", "kernel")
SEVERAL = 4
"""From this many claims on, it pays to import the libraries and rooms that only some claims use."""
_CLAIM = re.compile(rb"\bclaim\(|@(?:\w+\.)*claim\b")
_SLOW_IMPORT = re.compile(rb"^(?:import|from)\s+(sympy|numpy|scipy|verifier\.laws)\b", re.MULTILINE)


def preloads(modules: Iterable[Module], more_to_come: bool = False) -> tuple[str, ...]:
    """The names to import before `modules` are read and their claims checked. They change no result."""
    sources = []
    for module in modules:
        with suppress(OSError):  # the worker that imports the file reports this
            sources.append(module.path.read_bytes())
    text = b"\n".join(sources)
    names = [*ALWAYS, *(name.decode() for name in _SLOW_IMPORT.findall(text))]
    if more_to_come or len(_CLAIM.findall(text)) >= SEVERAL:
        names += [*LIBRARIES, *(name for room in ROOMS for name in _below(ENGINE / room, f"{ENGINE.name}.{room}"))]
    return tuple(dict.fromkeys(names))


def _below(folder: Path, package: str) -> Iterator[str]:
    for found in pkgutil.iter_modules([str(folder)]):
        if found.name != "__main__":
            yield f"{package}.{found.name}"
        if found.ispkg:
            yield from _below(folder / found.name, f"{package}.{found.name}")

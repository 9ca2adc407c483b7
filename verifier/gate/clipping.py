"""Bounds on the text in a result. Much of it is the user's: messages, docstrings, names, labels and their values."""

import re
import zlib
from typing import TypeVar

from verifier.prove.result import Finding

MAX_TEXT = 2_000
MAX_PROSE = 20_000
_PROSE = frozenset(["statement", "context", "source", "unchecked", "holds"])
_WHOLE = frozenset(["witness", "certificate"])
"""What a checker has accepted is not edited afterwards."""
_TREES = frozenset(["formulas", "other_cases", "assumptions", "plot", "dags", "argument"])
"""The fields whose numbers are read again, and so keep every digit."""
_NUMBER = re.compile(r"-?[0-9]+(/[0-9]+)?")
_NOTE = 80

F = TypeVar("F", bound=Finding)


def clipped(text: str, limit: int = MAX_TEXT) -> str:
    """`text`, without its middle if it is longer than `limit`. A checksum keeps long names apart."""
    if len(text) <= limit:
        return text
    head, tail = (limit - _NOTE) * 3 // 4, (limit - _NOTE) // 4
    checksum = zlib.crc32(text.encode(errors="backslashreplace"))
    return f"{text[:head]} [{len(text) - head - tail:,} characters left out, checksum {checksum:08x}] {text[-tail:]}"


def clip(finding: F) -> F:
    """Bound every text of `finding`, at any depth and in place."""
    for name, value in vars(finding).items():
        if name not in _WHOLE:
            setattr(finding, name, _bounded(value, MAX_PROSE if name in _PROSE else MAX_TEXT, name in _TREES))
    return finding


def _bounded(value: object, limit: int, numbers: bool) -> object:
    if isinstance(value, str):
        return value if len(value) <= limit or (numbers and _NUMBER.fullmatch(value)) else clipped(value, limit)
    if isinstance(value, list):
        return [_bounded(item, limit, numbers) for item in value]
    if isinstance(value, dict):
        return {_bounded(key, limit, False): _bounded(item, limit, numbers) for key, item in value.items()}
    return clip(value) if isinstance(value, Finding) else value

"""What all readers share: a file's text, the limit of size, and errors that say where."""

import unicodedata
from pathlib import Path

from verifier.errors import InputError, TooLarge

MAX_SIZE = 10_000_000
"""The most table entries in a model. A row counts as `ROW` more, and a file may have `ROW` characters for each."""
ROW = 10


class FormatError(InputError):
    """A file does not follow its format."""

    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}")


def too_large(where: str, what: str, max_size: int) -> TooLarge:
    """The refusal of a model that is past `max_size`."""
    return TooLarge(f"{where}: {what} would pass the limit of {max_size} table entries; raise it with --max-size")


def read_text(path: Path, max_size: int) -> str:
    """The file as text. Bytes that are not UTF-8 become lone surrogates, which only a comment may hold."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(min(ROW * max_size, 2**31) + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(text) > min(ROW * max_size, 2**31):
        raise too_large(str(path), "a file this long", max_size)
    return unicodedata.normalize("NFC", text)


def quoted(text: object) -> str:
    """A piece of a file, for an error."""
    shown = str(text)
    if any(c == "\0" or "\ud800" <= c <= "\udfff" for c in shown):
        return "bytes that are not UTF-8 text (save the file as UTF-8)"
    return f"'{shown}'" if len(shown) <= 60 else f"'{shown[:57]}...'"

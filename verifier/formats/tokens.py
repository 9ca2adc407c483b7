"""A Cassandra file as a stream of tokens, in which line breaks mean nothing."""

import re
from collections import deque
from collections.abc import Iterator

from verifier.core.unfolding import limits
from verifier.errors import IllFormed
from verifier.formats.source import FormatError, quoted
from verifier.scalars.conversion import parse_number
from verifier.scalars.symbolic import Scalar

END = ""
_TOKEN = re.compile(r"#[^\r\n]*|\r\n?|[\n:*]|[-+]?[0-9.](?:[eE][-+]|[^\s:*#+-])*|[^\s:*#]+")
"""A sign starts a new number, unless it is an exponent's, so `1-5` is two numbers."""
_NUMERIC = frozenset("0123456789+-.")


def is_numeric(token: str) -> bool:
    """Whether `token` is meant as a number."""
    return token[:1] in _NUMERIC


def _scan(text: str) -> Iterator[tuple[str, int]]:
    line = last = 1
    sign, report = "", limits.get().progress
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] in "\r\n":
            line += 1
            if not line % 1024:
                report("reading line", line, None)
        elif token in ("-", "+") and not sign:  # it belongs to the next token
            sign, last = token, line
        elif token[0] != "#":
            yield sign + token, (last := line)
            sign = ""
    if sign:
        yield sign, last
    while True:
        yield END, last


class Tokens:
    """`line` is that of the token last taken."""

    def __init__(self, text: str, file: str) -> None:
        self.file, self.line = file, 1
        self._rest = _scan(text)
        self._ahead = deque(next(self._rest) for _ in range(3))
        self._numbers: dict[str, Scalar] = {}

    def peek(self, skip: int = 0) -> str:
        """One of the next three tokens."""
        return self._ahead[skip][0]

    @property
    def next_line(self) -> int | None:
        """The line of the next token, if there is one."""
        return None if self.peek() == END else self._ahead[0][1]

    def take(self) -> str:
        """The next token."""
        self._ahead.append(next(self._rest))
        token, self.line = self._ahead.popleft()
        return token

    def at_statement(self) -> bool:
        """Whether a statement starts here, or the file ends."""
        if self.peek() == END or self.peek(1) == ":":
            return True
        return self.peek().lower() == "start" and self.peek(1).lower() in ("include", "exclude") and self.peek(2) == ":"

    def number(self, token: str) -> Scalar:
        """The exact value of `token`."""
        if (number := self._numbers.get(token)) is None:
            if not is_numeric(token):
                raise self.expected("a number", token)
            try:
                number = self._numbers[token] = parse_number(token)
            except IllFormed as error:
                raise self.error(str(error)) from None
        return number

    def error(self, cause: str, line: int | None = None) -> FormatError:
        """An error at `line`, by default that of the token last taken."""
        return FormatError(self.file, line or self.line, cause)

    def expected(self, what: str, found: str) -> FormatError:
        """An error at the token `found`, just taken."""
        return self.error(f"expected {what}, and found {'the end of the file' if found == END else quoted(found)}")

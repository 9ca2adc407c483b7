"""A JSON file whose numbers stay exact and whose faults are reported by line."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from verifier.errors import IllFormed, InputError
from verifier.formats.expression import parse_expression
from verifier.formats.model import Name, as_name
from verifier.formats.source import FormatError, quoted
from verifier.formats.tables import Repairs
from verifier.scalars.symbolic import ONE, Scalar, as_number, is_number, total

FORMAT = 1


class _Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object, with any repeated key kept."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str, parse_float=str, parse_constant=str)
_BETWEEN = re.compile(r"[ \t\r\n,:]*")


class Document:
    """`root` is the whole file. `symbols` are those that its numbers may use."""

    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.symbols: Collection[str] = ()
        self.scalars: dict[str, Scalar] = {}
        self.repairs: Repairs | None = None
        """If set, rows of decimals may miss 1 by rounding."""
        if broken := re.search("[\0\ud800-\udfff]", text):
            raise FormatError(file, self.line(broken.start()), f"found {quoted(broken[0])}")
        try:
            self.root = Node(self, _DECODER.decode(text), None, 0)
        except json.JSONDecodeError as error:
            raise FormatError(file, error.lineno, f"not valid JSON at column {error.colno}: {error.msg}") from None
        except RecursionError:
            raise FormatError(file, 1, "lists or objects are nested too deep") from None
        if not isinstance(self.root.value, _Pairs) or (version := dict(self.root.value).get("format")) is None:
            raise self.root.error(f'expected an object with "format": {FORMAT}')
        if version not in (str(FORMAT), f"{FORMAT}.0"):
            raise dict(self.root.members())["format"].error(f"this version of exactrl reads only format {FORMAT}")

    def line(self, offset: int) -> int:
        """The line of a character."""
        return self.text.count("\n", 0, offset) + 1


class Node:
    """A value of the file. It is the `rank`-th value inside its `parent`, counting keys too."""

    __slots__ = ("document", "parent", "rank", "value")

    def __init__(self, document: Document, value: Any, parent: Node | None, rank: int) -> None:
        self.document, self.value, self.parent, self.rank = document, value, parent, rank

    def _offset(self) -> int:
        text = self.document.text

        def skip(offset: int) -> int:
            between = _BETWEEN.match(text, offset)
            assert between
            return between.end()

        offset = skip(0 if self.parent is None else self.parent._offset() + 1)
        for _ in range(self.rank):
            offset = skip(_DECODER.raw_decode(text, offset)[1])
        return offset

    def error(self, cause: str) -> FormatError:
        """An error at this value's line."""
        try:
            return FormatError(self.document.file, self.document.line(self._offset()), cause)
        except RecursionError:
            return FormatError(self.document.file, 1, cause)

    @property
    def is_object(self) -> bool:
        """Whether this is {…}."""
        return isinstance(self.value, _Pairs)

    def members(self) -> Iterator[tuple[str, Node]]:
        """The keys and values of an object."""
        if not self.is_object:
            raise self.error("expected an object, {...}")
        seen = set()
        for i, (key, value) in enumerate(self.value):
            node = Node(self.document, value, self, 2 * i + 1)
            if key in seen:
                raise node.error(f"the key {quoted(key)} is given twice")
            seen.add(key)
            yield key, node

    def fields(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Node]:
        """The members of an object with fixed keys. An optional one that is null counts as left out."""
        found = dict(self.members())
        for key, node in found.items():
            if key not in required and key not in optional:
                raise node.error(f"unknown key {quoted(key)}; the keys are {', '.join([*required, *optional])}")
        for key in required:
            if key not in found:
                raise self.error(f"the key '{key}' is missing")
        return {key: node for key, node in found.items() if key in required or node.value is not None}

    def items(self) -> list[Node]:
        """The items of a list."""
        if not isinstance(self.value, list):
            raise self.error("expected a list, [...]")
        return [Node(self.document, value, self, i) for i, value in enumerate(self.value)]

    def text(self, what: str = "text") -> str:
        """A string, or a number as it was written."""
        if not isinstance(self.value, str):
            raise self.error(f"expected {what}")
        return self.value

    def name(self, among: Collection[Name], what: str, key: str | None = None) -> Name:
        """This value, or the `key` that it stands under, as one of the names `among`."""
        if (name := as_name(self.text(what) if key is None else key)) not in among:
            raise self.error(f"{quoted(name)} is not {what}")
        return name

    def scalar(self) -> Scalar:
        """A number or an expression."""
        text, known = self.text("a number"), self.document.scalars
        if text not in known:
            try:
                known[text] = parse_expression(text, self.document.symbols)
            except IllFormed as error:
                raise self.error(str(error)) from None
        return known[text]

    def distribution(self, among: Collection[Name], what: str, partial: bool = False) -> dict[Name, Scalar]:
        """One name, or an object from names to probabilities."""
        if not self.is_object:
            return {self.name(among, what): ONE}
        weights = {node.name(among, what, key): node.scalar() for key, node in self.members()}
        written = (node for _, node in self.members())
        return dict(zip(weights, self.probabilities(written, "the distribution", partial), strict=True))

    def probabilities(self, nodes: Iterable[Node], title: str, partial: bool) -> list[Scalar]:
        """The numbers at `nodes`, which make up this row. Where mass may be missing, only an excess is rounding."""
        written = list(nodes)
        weights, repairs = [node.scalar() for node in written], self.document.repairs
        if repairs and is_number(mass := total(weights)) and (mass > 1 if partial else mass != 1):
            rounded = any("." in node.value for node in written)
            if rounded and repairs.allow(title.removeprefix("the row of ").replace("'", ""), mass):
                weights = [weight / mass for weight in weights]
        self._check(weights, title, partial)
        return weights

    def _check(self, weights: Collection[Scalar], title: str, partial: bool) -> None:
        """Require that `weights` sum to 1, whatever the symbols are; or if `partial`, to at most 1."""
        if negative := [weight for weight in weights if is_number(weight) and weight < 0]:
            raise self.error(f"{title} has the negative probability {negative[0]}")
        try:
            mass = as_number(total(weights))
        except InputError as error:
            raise self.error(f"{title}: {error}") from None
        if mass is None and not partial:
            raise self.error(f"{title} does not sum to 1 for all values of the symbols")
        if mass is not None and (mass > 1 if partial else mass != 1):
            raise self.error(f"{title} sums to {mass}, not to 1")

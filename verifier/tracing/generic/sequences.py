"""Stand-ins for histories, and for other tuples that grow."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from verifier.core.history import ANY, opening_of
from verifier.tracing.generic import logic
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Whole
from verifier.tracing.generic.stand_ins import Opaque, Past, letter_term

INDEXED = "indexed further back than its last steps"


class Sequence(Opaque):
    """A tuple: the `size` items that the term `base` stands for, and then the items of `suffix`."""

    _noun = "a history"
    domain = None

    def __init__(self, base: Tree, suffix: tuple[object, ...] = (), size: int | Whole | None = None) -> None:
        self.base, self.suffix = base, suffix
        self.size = size if size is not None else 0 if base == logic.EMPTY else Whole({("length", base): 1})

    @property
    def term(self) -> Tree:
        return sequence_term(self.base, self.suffix)

    def length(self) -> int | Whole:
        return self.size + len(self.suffix)

    def plain(self) -> Sequence:
        """`(*self,)`."""
        return self

    def _ending(self, suffix: tuple[object, ...]) -> Sequence:
        return Sequence(self.base, suffix, self.size)

    def __add__(self, items: object) -> Sequence:  # type: ignore[override]
        if not isinstance(items, tuple):
            self._refuse("joined to something other than a tuple")
        return self._ending((*self.suffix, *items))

    def __bool__(self) -> bool:  # type: ignore[override]
        return bool(self.suffix) or self.size != 0

    def __eq__(self, other: object) -> bool:  # type: ignore[override]
        if type(other) is str:  # as where a memory is a history until it becomes a word
            return False
        return not self if type(other) is tuple and not other else self._refuse("compared")

    def __ne__(self, other: object) -> bool:  # type: ignore[override]
        return not self == other

    __hash__ = Opaque.__hash__  # type: ignore[assignment]

    def __getitem__(self, index: object) -> Any:
        """Its last items, or all before them, if they are in the `suffix`."""
        start, stop, step = (index.start, index.stop, index.step) if isinstance(index, slice) else (index, None, None)
        given = [end for end in (start, stop) if end is not None]
        if step is not None or not all(isinstance(end, int) and -len(self.suffix) <= end < 0 for end in given):
            self._refuse(INDEXED)
        part = self.suffix[index]  # type: ignore[call-overload]
        return self._ending(part) if start is None else part


def sequence_term(base: Tree, items: Iterable[object]) -> Tree:
    """The history `base`, and then `items`. An item that is a tuple of several parts gives the step those parts."""
    for item in items:
        parts = item if isinstance(item, tuple) and type(item).__eq__ is tuple.__eq__ and len(item) > 1 else (item,)
        base = "make", "then", base, *map(letter_term, parts)
    return base


def is_history(value: object) -> bool:
    """Whether `value` is a sequence of any length, or a tuple of tuples."""
    return isinstance(value, Sequence | Past) or (isinstance(value, tuple) and all(isinstance(x, tuple) for x in value))


def argument_term(value: object) -> Tree:
    """The term of an argument of a drawn function. Values that are not equal never share one."""
    if isinstance(value, Sequence | Past):
        return value.term
    if opening_of(value) is not ANY:
        raise OutOfReach("a drawn function is given a history that has an opening")
    if is_history(value):
        return sequence_term(logic.EMPTY, value)  # type: ignore[arg-type]
    if isinstance(value, tuple) and type(value).__eq__ is tuple.__eq__:
        return "make", f"tuple{len(value)}", *map(argument_term, value)
    return letter_term(value)

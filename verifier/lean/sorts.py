"""Which places of an untyped statement hold only numbers, and which may hold tuples. Lean needs a type for each."""

from collections import defaultdict
from collections.abc import Iterable

ITEM = "a tuple"
"""The place that every tuple comes from."""


def argument(function: str, i: int) -> str:
    """The place of a function's argument, or of a part of a tuple."""
    return f"{function}\0argument {i}"


def outcome(function: str, i: int = 0) -> str:
    """The place of a function's value, or of a part of a row's outcomes."""
    return f"{function}\0outcome {i}"


class Sorts:
    """A first printing notes where each value flows. After `solve`, a place holds items if a tuple can reach it."""

    def __init__(self) -> None:
        self._flows: defaultdict[str, set[str]] = defaultdict(set)
        self._compared: defaultdict[str, set[str]] = defaultdict(set)
        self._items = {ITEM}
        self.general: set[str] = set()
        """Variables that range over anything. They take every value that the places where they are used can hold."""
        self.numeric: set[str] = set()
        """Places that arithmetic is done on."""
        self.widths: dict[str, int] = {}
        """How many parts the outcomes of each row have."""

    def flow(self, sources: Iterable[str], target: str) -> None:
        """Note that values go from `sources` to `target`."""
        for source in sources:
            self._flows[source].add(target)

    def compare(self, places: list[str]) -> None:
        """Note that the values of `places` may be equal."""
        for place in self.general.intersection(places):
            self._compared[place].update(places)

    def unify(self, first: str, *others: str) -> None:
        """Note that the places need one type."""
        self.flow(others, first)
        self._flows[first].update(others)

    def solve(self) -> None:
        """Find every place that a tuple can reach."""
        for variable in self.general - self.numeric:
            self.flow(self._flows[variable] | self._compared[variable], variable)
        waiting = [ITEM]
        while waiting:
            new = self._flows[waiting.pop()] - self._items
            self._items |= new
            waiting += new

    def is_item(self, *places: str) -> bool:
        """Whether any of `places` may hold a tuple."""
        return not self._items.isdisjoint(places)

    def type(self, *places: str) -> str:
        """The type that holds the values of all of `places`."""
        return "Item K" if self.is_item(*places) else "K"

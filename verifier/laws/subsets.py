"""The coherent subsets of deterministic laws that leave no gap. A set of laws is a bit mask here.

A *place* is a value of the contexts with an action, and a *cell* is a feature at a place.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import count, product
from math import prod
from operator import or_
from typing import Any, NamedTuple

from verifier.core.reach import within_limit

EVERY = -1


class Cell(NamedTuple):
    """`votes` maps each value that is predicted here to the laws that predict it."""

    place: Any
    feature: str
    votes: Mapping[Hashable, int]


def bits(mask: int) -> Iterator[int]:
    """The members of `mask`, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def union(masks: Iterable[int]) -> int:
    """The union of `masks`."""
    return reduce(or_, masks, 0)


class Subsets:
    """Which laws clash, and which share cells. Laws that are linked by no chain of shared cells are searched apart.

    Each search is among the `allowed` laws, for coherent sets that predict each cell that a law of `need` predicts.
    """

    def __init__(self, cells: Iterable[Cell]) -> None:
        self.cells: dict[int, list[Cell]] = {}
        """The cells, by the set of laws that speak there."""
        self._clashes: dict[int, int] = {}
        for cell in cells:
            speaking = union(cell.votes.values())
            self.cells.setdefault(speaking, []).append(cell)
            for agreeing in cell.votes.values():
                for law in bits(agreeing):
                    self._clashes[law] = self._clashes.get(law, 0) | speaking & ~agreeing
        self._groups: dict[int, list[int]] = {}
        for speaking in filter(None, self.cells):
            linked = [group for group in self._groups if group & speaking]
            shared = [other for group in linked for other in self._groups.pop(group)]
            self._groups[speaking | union(linked)] = [*shared, speaking]
        self._places = {speaking: {cell.place for cell in cells} for speaking, cells in self.cells.items()}
        self._holds: dict[tuple[int, int, int], bool] = {}

    def linked(self, laws: int) -> int:
        """All laws that are linked to one of `laws`."""
        return union(group for group in self._groups if group & laws)

    def clash(self, laws: int) -> Cell | None:
        """A cell where two of `laws` disagree."""
        if not any(self._clashes.get(law, 0) & laws for law in bits(laws)):
            return None
        everywhere = (cell for cells in self.cells.values() for cell in cells)
        return next(cell for cell in everywhere if sum(bool(mask & laws) for mask in cell.votes.values()) > 1)

    def gap(self, laws: int, need: int) -> Cell | None:
        """A cell that none of `laws` predicts, though one of `need` does; with `EVERY`, any such cell."""
        return next((cells[0] for s, cells in self.cells.items() if (need == EVERY or s & need) and not s & laws), None)

    def stuck(self, allowed: int, need: int, among: int = EVERY) -> int:
        """A group of linked laws, with one of `among`, in which the search fails; 0 if there is none."""
        for group in self._groups:
            if group & among:
                if (key := (group, allowed & group, need & group)) not in self._holds:
                    self._holds[key] = any(self._search(*key))
                if not self._holds[key]:
                    return group
        return 0

    def _search(self, group: int, allowed: int, need: int) -> Iterator[tuple[int, int]]:
        """Pairs (chosen, spare): each set sought is, for just one pair, the chosen laws with any of the spare ones."""
        stack, steps = [(0, allowed & group, [cell for cell in self._groups[group] if cell & need])], count()
        while stack:
            within_limit(next(steps), "steps in the search for coherent sets of laws", "use fewer overlapping laws")
            chosen, spare, cells = stack.pop()
            if not (cells := [cell for cell in cells if not cell & chosen]):
                yield chosen, spare
                continue
            branches = []
            for law in bits(min((cell & spare for cell in cells), key=int.bit_count)):
                spare &= ~(1 << law)
                branches.append((chosen | 1 << law, spare & ~self._clashes[law], cells))
            stack += reversed(branches)

    def _families(self, allowed: int, need: int) -> list[list[tuple[int, int]]]:
        silent = allowed & ~union(self._groups)
        return [[(0, silent)], *(list(self._search(group, allowed, need)) for group in self._groups)]

    def size(self, allowed: int, need: int) -> int:
        """How many sets there are."""
        return prod(sum(1 << spare.bit_count() for _, spare in pairs) for pairs in self._families(allowed, need))

    def each(self, allowed: int, need: int) -> Iterator[int]:
        """Every set."""
        for pairs in product(*self._families(allowed, need)):
            chosen, spare = map(union, zip(*pairs, strict=True))
            for extra in product(*((0, 1 << law) for law in bits(spare))):
                yield chosen | union(extra)

    def lean(self, allowed: int, need: int) -> Iterator[int]:
        """Enough of the sets to give every environment that any of them gives."""
        families = [[chosen for chosen, _ in pairs] for pairs in self._families(allowed, need)]
        within_limit(prod(map(len, families)), "environments to list", 'planner="relaxed" gives an upper bound')
        return map(union, product(*families))

    def independent(self, allowed: int) -> bool:
        """Whether it is shown that a choice at one place leaves the choices at all others open.

        A law that clashes with none settles its cells. Each other law must have its unsettled cells at one place.
        """
        settled = union(1 << law for law in bits(allowed) if not self._clashes.get(law, 0) & allowed)
        homes: dict[int, set[Hashable]] = {}
        return all(
            len(places) == 1 and homes.setdefault(law, places) == places
            for speaking, places in self._places.items()
            if not speaking & settled
            for law in bits(speaking & allowed)
        )

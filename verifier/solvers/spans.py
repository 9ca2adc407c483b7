"""The exact linear span of sparse integer vectors, grown a batch at a time."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from gmpy2 import gcd

Vector = dict[Any, int]
"""The entries that are not 0."""

PRIME = 2**61 - 1


def primitive(vector: Vector) -> Vector:
    """`vector` without its zeros, divided by the greatest common divisor of its entries."""
    divisor = int(gcd(*vector.values()))
    return {place: entry // divisor for place, entry in vector.items() if entry}


class _Block:
    """Vectors that share no place with those of any other block."""

    def __init__(self) -> None:
        self.places: list[Hashable] = []
        self.basis: list[Vector] = []
        self.offered: list[int] = []


class Span:
    """A subspace, at first {0}. `spend(work)` hears of each costly step before it is taken, and may raise."""

    def __init__(self, spend: Callable[[int], None] = lambda _: None) -> None:
        self._spend = spend
        self._blocks: dict[Hashable, _Block] = {}

    def extend(self, vectors: Sequence[Vector]) -> list[int]:
        """Add `vectors`, and return the positions of some that, with the old basis, are a basis of the new span."""
        touched: dict[_Block, None] = {}
        for position, vector in enumerate(vectors):
            if vector:
                block = self._join(vector)
                block.offered.append(position)
                touched[block] = None
        kept: list[int] = []
        for block in touched:
            offered, block.offered = sorted(block.offered), []
            if offered and (old := len(block.basis)) < len(block.places):
                rows = block.basis + [vectors[position] for position in offered]
                fresh = [offered[i - old] for i in self._independent(rows, block.places, old)]
                block.basis += [vectors[position] for position in fresh]
                kept += fresh
        return sorted(kept)

    def _join(self, vector: Vector) -> _Block:
        met = {self._blocks[place]: None for place in vector if place in self._blocks}
        block = max(met, key=lambda b: len(b.places)) if met else _Block()
        gained = [place for place in vector if place not in self._blocks]
        for other in met:
            if other is not block:
                gained += other.places
                block.basis += other.basis
                block.offered += other.offered
                other.offered = []
        block.places += gained
        self._blocks.update(dict.fromkeys(gained, block))
        return block

    def _independent(self, rows: list[Vector], places: list[Hashable], old: int) -> list[int]:
        """Which rows extend the first `old`, known to be independent, to a basis of all."""
        from flint import fmpz_mat, nmod_mat

        if len(rows) == 1:
            return [0]
        cells, side = len(rows) * len(places), min(len(rows), len(places))
        self._spend(cells + cells * side // 500)
        matrix = fmpz_mat([[row.get(place, 0) for row in rows] for place in places])
        # Independence modulo a prime implies independence. Dependence does not, so the rank is then found exactly.
        pivots = _pivots(*nmod_mat(matrix, PRIME).rref())
        if (rank := len(pivots)) < side or pivots[:old] != list(range(old)):
            # The cost follows the size of the answer, which is not known yet: a deposit is paid on its bound.
            price = (side - rank) * rank**2
            deposit = price * rank * max(max(map(abs, row.values())) for row in rows).bit_length() // 6000
            self._spend(deposit)
            _, denominator, exact_rank = (matrix if len(rows) == side else matrix.transpose()).rref()
            self._spend(price * (64 + denominator.bit_length()) // 600 - deposit)
            if exact_rank > rank or pivots[:old] != list(range(old)):
                pivots = _pivots(matrix.rref()[0], exact_rank)
        return pivots[old:]


def _pivots(echelon: Any, rank: int) -> list[int]:
    pivots, column = [], 0
    for row in range(rank):
        while not int(echelon[row, column]):
            column += 1
        pivots.append(column)
    return pivots

"""Excluding stochastic laws: after m disagreements of a pair, the one that predicted them worse goes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from verifier.core.reach import closure
from verifier.errors import InputError
from verifier.laws.classes import Generated
from verifier.laws.law import Block
from verifier.laws.lawset import Place
from verifier.laws.subsets import bits
from verifier.scalars.symbolic import ONE, ZERO, NumberLike, Scalar, exact, is_number, total


@dataclass(frozen=True)
class Disputes:
    """The `alive` laws as a bit mask, and for each pair of them (i, j, disagreements, i's loss less j's)."""

    m: int
    alive: int
    records: tuple[tuple[int, int, int, Scalar], ...] = ()

    def count(self, i: int, j: int) -> int:
        """How often the laws i < j have disagreed."""
        return next((record[2] for record in self.records if record[:2] == (i, j)), 0)

    def record(self, i: int, j: int, excess: Scalar) -> Disputes:
        """One more disagreement of the laws i < j, at which i lost `excess` more. On equal losses j goes."""
        table = {record[:2]: record[2:] for record in self.records}
        count, lead = table.get((i, j), (0, ZERO))
        table[i, j] = count + 1, lead + excess
        gone = None if count + 1 < self.m else i if lead + excess > 0 else j
        records = tuple(sorted((*pair, *entry) for pair, entry in table.items() if gone not in pair))
        return Disputes(self.m, self.alive if gone is None else self.alive & ~(1 << gone), records)


class Exclusion:
    """Two laws disagree at a step if their total variation, on the features that both predict, exceeds `threshold`.

    Each then loses the squared error of its probabilities for those features. A pair is judged after `m` such steps.
    """

    def __init__(self, m: int, threshold: NumberLike = 0) -> None:
        self.m, self.threshold = m, exact(threshold)
        if not isinstance(m, int) or m < 1 or not is_number(self.threshold) or not 0 <= self.threshold < 1:
            raise InputError("exclusion needs a whole number m of at least 1, and a threshold from 0 to below 1")

    def update(self, memory: tuple[Generated, Disputes], *step: object) -> tuple[Generated, Disputes]:
        """The class and the records, one step later."""
        known, disputes = memory
        laws, place = known.laws, Place(known.situation, step[0])
        percept = laws.space.percept(*step[1:])
        speaking = {i: block for i in bits(disputes.alive) if (block := laws.block(i, place)).features}
        for i, j in combinations(speaking, 2):
            shared = tuple(feature for feature in speaking[i].features if feature in speaking[j].features)
            if shared and disputes.alive >> i & disputes.alive >> j & 1:
                one, other = speaking[i].marginal(shared), speaking[j].marginal(shared)
                if _variation(one, other) > self.threshold:
                    seen = tuple(percept[feature] for feature in shared)
                    disputes = disputes.record(i, j, _loss(one, seen) - _loss(other, seen))
        later, excluded = known.then(*step), memory[1].alive & ~disputes.alive
        return replace(later, alive=later.alive & ~excluded), disputes


def _variation(one: Block, other: Block) -> Scalar:
    return total(max(p - other.chances.get(x, ZERO), ZERO) for x, p in one.chances.items())


def _loss(block: Block, seen: tuple[object, ...]) -> Scalar:
    return total(p * p for p in block.chances.values()) - 2 * block.chances.get(seen, ZERO) + 1


def longest_dispute(k: int, m: int) -> int:
    """The most disagreements among `k` laws, by trying every play of an adversary against `Disputes`.

    Each round it picks two surviving laws, and at their m-th disagreement, which of them loses.
    """
    if not all(isinstance(n, int) and n >= 1 for n in (k, m)):
        raise InputError("k and m must be whole numbers, at least 1")
    moves: dict[Disputes, list[Disputes]] = {}

    def plays(now: Disputes) -> Iterator[Disputes]:
        for i, j in combinations(bits(now.alive), 2):
            for excess in (-ONE, ONE) if now.count(i, j) + 1 == m else (ZERO,):
                yield now.record(i, j, excess)

    start = Disputes(m, (1 << k) - 1)
    found = closure([start], lambda now: moves.setdefault(now, list(plays(now))), "positions", "lower k or m")
    longest: dict[Disputes, int] = {}
    for now in sorted(found, key=lambda now: (now.alive.bit_count(), -sum(record[2] for record in now.records))):
        longest[now] = max((1 + longest[later] for later in moves[now]), default=0)
    return longest[start]

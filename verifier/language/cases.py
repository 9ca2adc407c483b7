"""The finite choices of a claim, explored in full by running its body again for each, smallest sizes first."""

import heapq
import random
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from verifier.errors import IllFormed, TooLarge

MAX_CASES = 200_000


@dataclass(frozen=True)
class SizeOf:
    """The key of a size: of the draw `name`, or with none of an alphabet. No key that a draw makes can equal it."""

    kind: str
    name: str
    least: int = 1
    """The size that the first option stands for."""


class Case:
    """One way of making every choice. A choice that is not `fixed` takes its first option, or a random one."""

    def __init__(
        self,
        fixed: Mapping[Hashable, int],
        chance: random.Random | None = None,
        counts: Mapping[Hashable, int] | None = None,
    ) -> None:
        self.picks, self.counts = dict(fixed), dict(counts or {})
        self.opened: list[tuple[Hashable, int]] = []
        self._chance = chance

    def pick(self, key: Hashable, options: int) -> int:
        """The index, below `options` if there are any, chosen for `key`."""
        if key not in self.picks:
            self.picks[key] = self._chance.randrange(options or 1) if self._chance else 0
            self.opened.append((key, options))
        if self.counts.setdefault(key, options) != options or self.picks[key] >= (options or 1):
            raise IllFormed("a draw had other options when the claim was run again; its body must be deterministic")
        return self.picks[key]


def cases() -> Iterator[Case]:
    """Every case. Run the body on each before taking the next: the choices that it opens lead to the others."""
    order = count()
    waiting: list[tuple[int, int, dict[Hashable, int], dict[Hashable, int]]] = [(0, next(order), {}, {})]
    while waiting:
        size, _, fixed, counts = heapq.heappop(waiting)
        case = Case(fixed, counts=counts)
        yield case
        for key, options in case.opened:
            counts, is_size = {**counts, key: options}, isinstance(key, SizeOf)
            for index in range(1, options):
                if (number := next(order)) >= MAX_CASES:
                    raise TooLarge(f"the claim has more than {MAX_CASES} cases; narrow its scope")
                heapq.heappush(waiting, (size + index * is_size, number, {**fixed, key: index}, counts))
            fixed = {**fixed, key: 0}


class Largest(Case):
    """The case that takes the last of all options, and so the greatest of all sizes."""

    def pick(self, key: Hashable, options: int) -> int:
        return options - 1

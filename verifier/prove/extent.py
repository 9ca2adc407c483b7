"""Which sizes a bounded check has covered: those where every case is proved, and something meets the assumptions."""

from collections import Counter
from collections.abc import Mapping

from verifier.language.cases import Case, SizeOf
from verifier.language.claim import SIZES

Sizes = Mapping[tuple[str, str], int]
"""By kind and name, such as ("horizon", "m")."""
Size = tuple[tuple[str, str], int]
"""The kind and name of a size, and one value of it."""
MAX_TRIES = 4
"""How often z3 may give up on the assumptions at one size."""
_LENGTHS = {"horizon": "horizon", "history": "history length"}


def in_words(sizes: Sizes, limit: bool = False) -> str:
    """Such as "2 actions, horizon 3"; or as a `limit`, "up to 2 actions, horizon up to 3"."""
    kinds, up_to = Counter(kind for kind, _ in sizes), "up to " * limit

    def words(kind: str, name: str, size: int) -> str:
        which = f" ({name})" * (kinds[kind] > 1 and bool(name))
        if kind in _LENGTHS:
            return f"{_LENGTHS[kind]}{which} {up_to}{size}"
        return f"{up_to}{size} {kind}{which}" if size > 1 else f"1 {kind[:-1]}{which}"

    return ", ".join(words(*key, size) for key, size in sizes.items())


def _picked(case: Case) -> dict[SizeOf, int]:
    return {size: index for size, index in case.picks.items() if isinstance(size, SizeOf)}


class Extent:
    """Hears of the cases in the order of `cases`, which is by the sum of their sizes."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], set[int]] = {}
        self._open: list[Sizes] = []
        self._met: set[Size] = set()
        self._unmet: dict[Size, int] = {}
        """For each size with assumptions, how often it was left open whether anything meets them."""
        self._reached = 0
        self._least: dict[tuple[str, str], int] = {}
        self.finished = False

    def sizes(self, case: Case) -> Sizes:
        """The sizes that `case` has picked."""
        picked = _picked(case)
        sizes = {(size.kind, size.name): size.least + index for size, index in picked.items()}
        return dict(sorted(sizes.items(), key=lambda size: (size[0][0] in _LENGTHS, SIZES.index(size[0][0]))))

    def add(self, case: Case, proved: bool) -> None:
        """Count one case."""
        picked = _picked(case)
        for size, index in picked.items():
            self._values.setdefault(key := (size.kind, size.name), set()).add(size.least + index)
            self._least[key] = min(self._least.get(key, size.least), size.least)
        self._reached, sizes = max(self._reached, sum(picked.values())), self.sizes(case)
        if not proved and sizes not in self._open:
            self._open.append(dict(sizes))

    def _rank(self, sizes: Sizes) -> int:
        """The latest that a case within `sizes` can come in the order."""
        return sum(size - self._least[key] for key, size in sizes.items())

    def wants_example(self, sizes: Sizes) -> bool:
        """Whether this case has a size at which nothing is yet known to meet the assumptions."""
        return any(size not in self._met and self._unmet.get(size, 0) < MAX_TRIES for size in sizes.items())

    def note(self, sizes: Sizes, met: bool | None) -> None:
        """Hear whether anything meets the assumptions of a case."""
        for size in sizes.items():
            self._unmet[size] = self._unmet.get(size, 0) + (met is None)
        self._met.update(sizes.items() if met else ())

    def largest_met(self, kind: str) -> int | None:
        """The largest size of this kind at which something meets the assumptions, if nothing does at a larger one."""
        met, tried = ([size for (of, _), size in sizes if of == kind] for sizes in (self._met, self._unmet))
        return max(met) if met and max(met) < max(tried) else None

    def gaps(self) -> list[str]:
        """In words, the sizes at which the claim says nothing."""
        gaps: dict[bool, list[str]] = {}
        for (key, size), doubts in sorted(self._unmet.items()):
            if (key, size) not in self._met:
                gaps.setdefault(bool(doubts), []).append(in_words({key: size}))
        verbs = {False: "nothing meets", True: "nothing was found that meets"}
        return [f"{verbs[doubt]} the assumptions at {', '.join(sizes)}" for doubt, sizes in gaps.items()]

    def greatest(self) -> Mapping[tuple[str, str], int]:
        """Sizes up to which every case is proved, none of which can be raised; empty if there are none."""
        box = {key: min(values) for key, values in self._values.items()}
        if not self._is_proved(box):
            return {}
        growing = list(box)
        for key in growing:  # in turn, so that no one size takes all the room
            if box[key] + 1 in self._values[key] and self._is_proved(larger := {**box, key: box[key] + 1}):
                box = larger
                growing.append(key)
        return box

    def _is_proved(self, box: Sizes) -> bool:
        inside = (all(size <= box[key] for key, size in sizes.items()) for sizes in self._open)
        return (self.finished or self._rank(box) < self._reached) and not any(inside)

"""The terms of a `sum` step, put in an order in which each changes a part of what is there."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from verifier.prove.unbounded.algebra import Poly

RELATIONS = ("==", "<=", "<")
"""From the weakest gain to the strongest."""
REVERSED = {"==": "==", "<=": ">=", "<": ">"}


class Addend(NamedTuple):
    """A `gain` that is 0, not negative or positive, as `relation` says, for some `reasons`."""

    gain: Poly
    relation: str
    reasons: tuple[Hashable, ...]
    uses_mass: bool = False


class Link(NamedTuple):
    """The line before it stands in `relation` to `reached`, and they differ by the sum of `addends`."""

    relation: str
    reached: Poly
    addends: list[Addend]


def _ordered(start: Poly, end: Poly, addends: Sequence[Addend], sign: int) -> tuple[int, list[Link]]:
    """The links from `start`, and how many of the addends cancelled nothing."""
    waiting, links, here, misses = list(addends), list[Link](), start, 0

    def cost(addend: Addend) -> tuple[bool, bool, int, int]:
        met = [m for m, c in addend.gain.items() if m in here and here[m] * c * sign < 0]
        new = sum(m not in here and m not in end for m in addend.gain)
        continues = bool(links) and links[-1].addends[-1].reasons == addend.reasons
        return not met, not continues, addend.relation != "==", new - 2 * len(met)

    while waiting:
        addend = waiting.pop(min(range(len(waiting)), key=lambda at: cost(waiting[at])))
        misses += cost(addend)[0]
        here += addend.gain.scaled(sign)
        same = bool(links) and links[-1].addends[-1].reasons == addend.reasons
        links.append(_link(here, [*(links.pop().addends if same else ()), addend]))
    return misses, links


def _link(reached: Poly, addends: list[Addend]) -> Link:
    return Link(max((addend.relation for addend in addends), key=RELATIONS.index), reached, addends)


def _shortened(links: list[Link], most: int, widest: int) -> list[Link]:
    """With the longest lines left out, until there are at most `most` and none has more than `widest` monomials."""
    while links[1:]:
        at = max(range(len(links) - 1), key=lambda i: len(links[i].reached))
        if len(links) <= most and len(links[at].reached) <= widest:
            break
        links[at : at + 2] = [_link(links[at + 1].reached, links[at].addends + links[at + 1].addends)]
    return links


def chain(smaller: Poly, greater: Poly, addends: Sequence[Addend], most: int, widest: int) -> tuple[bool, list[Link]]:
    """Whether it reads better downwards from the greater side, and the links in that direction."""
    misses, links = _ordered(smaller, greater, addends, 1)
    if misses:
        fewer, down = _ordered(greater, smaller, addends, -1)
        if fewer < misses:
            return True, [x._replace(relation=REVERSED[x.relation]) for x in _shortened(down, most, widest)]
    return False, _shortened(links, most, widest)

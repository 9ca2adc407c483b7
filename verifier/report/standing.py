"""How each item of a paper stands, worked out from the verdicts of its claims and the faults that they declare."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import NamedTuple

from verifier.prove.result import STRENGTHS, Result


class Look(NamedTuple):
    """A standing's words, for one item and for several. `tone` names its colour and its mark."""

    words: str
    one: str
    several: str
    tone: str


class Standing(Look, Enum):
    """In the order in which the findings give them."""

    FALLS = "falls", "falls", "fall", "falls"
    FALLS_IN_PART = "falls in part", "falls in part", "fall in part", "falls"
    REPAIRED = "true after a repair", "is true after a repair", "are true after a repair", "repair"
    SLIP = "has a slip", "has a slip", "have slips", "repair"
    READING = "stands on one reading", "stands only on the right reading", "stand only on the right reading", "reading"
    MISREAD = "fails on one reading", "fails on one reading", "fail on one reading", "reading"
    ANSWER = "answer or caution", "gets an answer or a caution", "get an answer or a caution", "answer"
    STANDS = "stands", "stands", "stand", "stands"
    PROVED = "proved", "is proved", "are proved", "stands"
    REFUTED = "refuted", "is refuted", "are refuted", "answer"
    SURPRISE = "a surprise", "is not as expected", "are not as expected", "open"
    OPEN = "not settled", "is not settled", "are not settled", "open"


@dataclass(eq=False)
class Item:
    """The claims about one item of a paper; or, with no `paper`, one claim that has no source.

    `mends` are the other items whose refuted claims this one repairs, and `rests_on` those that it uses.
    """

    name: str
    paper: str | None
    results: list[Result] = field(default_factory=list)
    mends: list["Item"] = field(default_factory=list)
    rests_on: list["Item"] = field(default_factory=list)
    anchor: str = ""

    def faults(self, *kinds: str | None) -> list[Result]:
        """The claims that were expected to show one of these kinds of fault, and did."""
        return [r for r in self.results if r.verdict == r.expected == "refuted" and r.fault in kinds]

    def proofs(self, repairs: bool) -> list[Result]:
        """The proved claims that are repairs, or those that are not."""
        return [r for r in self.results if r.verdict == r.expected == "proved" and bool(r.repairs) == repairs]

    def _has_a_sound_part(self) -> bool:
        """A claim called `as_printed` states the whole item, and one that another claim of it cites is only a step."""
        whole = any(result.id.endswith(".as_printed") for result in self.faults("false result"))
        steps = {cited for result in self.results for cited in result.cites}
        return not whole and any(result.id not in steps for result in self.proofs(repairs=False))

    @property
    def standing(self) -> Standing:
        """The gravest thing that the run showed of this item."""
        if self.paper and self.faults("false result"):
            return Standing.FALLS_IN_PART if self._has_a_sound_part() else Standing.FALLS
        if any(result.verdict in ("undecided", "error") for result in self.results):
            return Standing.OPEN
        if not all(result.as_expected for result in self.results):
            return Standing.SURPRISE
        if self.paper is None:
            return Standing.PROVED if self.results[0].verdict == "proved" else Standing.REFUTED
        mended = {other for result in self.proofs(repairs=True) for other in result.repairs}
        if slips := {result.id for result in self.faults("slip")}:
            states_something = not self.name.startswith("Definition")
            return Standing.REPAIRED if slips <= mended and states_something else Standing.SLIP
        if mended - {result.id for result in self.results}:
            return Standing.REPAIRED
        if self.faults("reading"):
            return Standing.READING if any(r.verdict == "proved" for r in self.results) else Standing.MISREAD
        return Standing.ANSWER if self.faults(None) else Standing.STANDS

    @property
    def strength(self) -> str:
        """That of the weakest proof behind the standing: the repairs if there are any, or else the other proofs."""
        proofs = self.proofs(repairs=True) or self.proofs(repairs=False)
        return min((result.strength or "" for result in proofs), key=STRENGTHS.index, default="")


class Group(NamedTuple):
    """A paper and its items; or, with no title, everything else."""

    title: str
    authors: str
    items: list[Item]


def _order(item: Item) -> tuple[int, list[tuple[int, ...]], str]:
    """By number; after the numbered items come those named by their section, and then the rest."""
    numbers = [tuple(map(int, found.split("."))) for found in re.findall(r"\d{1,9}(?:\.\d{1,9})*", item.name, re.ASCII)]
    return int(item.name.startswith("Section")) if numbers else 2, numbers, item.name


def _is_one_sequence(items: Sequence[Item]) -> bool:
    """Whether the paper numbers all kinds of item with one counter."""
    numbers = [numbers[0] for apart, numbers, _ in map(_order, items) if not apart]
    return len(set(numbers)) == len(numbers)


def _sorted(items: list[Item]) -> list[Item]:
    if _is_one_sequence(items):
        return sorted(items, key=_order)
    return sorted(items, key=lambda item: (_order(item)[0], item.name.split(" ")[0], _order(item)))


def _others(item: Item, found: Iterable[Item | None]) -> list[Item]:
    return [other for other in dict.fromkeys(found) if other is not None and other is not item]


def _link(item: Item, named: Mapping[tuple[str | None, str], Item], owner: Mapping[str, Item]) -> None:
    item.mends = _others(item, (owner.get(other) for result in item.proofs(repairs=True) for other in result.repairs))
    printed = [named.get((item.paper, name)) for r in item.results if r.source for name in r.source["rests_on"]]
    item.rests_on = _others(item, [*printed, *(owner.get(cited) for r in item.results for cited in r.cites)])


def groups(results: Sequence[Result]) -> list[Group]:
    """The papers, the largest first, each with its items in order. Papers with one item, among others, come last."""
    named: dict[tuple[str | None, str], Item] = {}
    owner: dict[str, Item] = {}
    papers: dict[str | None, Group] = {}
    for result in results:
        source = result.source or {"paper": None, "authors": "", "item": result.id}
        group = papers.setdefault(source["paper"], Group(source["paper"] or "", source["authors"], []))
        if (key := (source["paper"], source["item"])) not in named:
            named[key] = Item(source["item"], source["paper"])
            group.items.append(named[key])
        owner[result.id] = named[key]
        named[key].results.append(result)
    for item, number in zip(named.values(), count(1)):
        item.anchor = f"item.{number}"
        _link(item, named, owner)
    rest = papers.pop(None, Group("", "", []))
    lone = [title for title, group in papers.items() if len(group.items) == 1]
    rest.items[:0] = [item for title in lone if lone[1:] for item in papers.pop(title).items]
    ordered = [Group(title, authors, _sorted(items)) for title, authors, items in papers.values()]
    return sorted(ordered, key=lambda group: -len(group.items)) + [rest] * bool(rest.items)

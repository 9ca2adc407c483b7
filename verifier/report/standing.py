"""How each item of a paper stands, worked out from the verdicts of its claims and the faults that they declare."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import NamedTuple

from verifier.prove.result import STRENGTHS, Result

TONES = {"false result": "falls", "missing hypothesis": "repair", "slip": "repair", "reading": "reading"}
"""The kinds of fault, the gravest first, each with its colour and mark."""


class Wording(NamedTuple):
    """A standing's words, for one item and for several. `tone` names its colour and its mark."""

    words: str
    one: str
    several: str
    tone: str


class Standing(Wording, Enum):
    """In the order in which the findings give them."""

    FALLS = "falls", "does not hold as stated", "do not hold as stated", "falls"
    FALLS_IN_PART = "falls in part", "holds only in part", "hold only in part", "falls"
    NEEDS = "needs a hypothesis", "needs a hypothesis", "need a hypothesis", "repair"
    REPAIRED = "true after a repair", "is true after a repair", "are true after a repair", "repair"
    SLIP = "has a slip", "has a slip", "have slips", "repair"
    READING = "stands on one reading", "holds on one reading of two", "hold on one reading of two", "reading"
    MISREAD = "fails on one reading", "fails on one reading", "fail on one reading", "reading"
    ANSWER = "answer or caution", "gets an answer or a caution", "get an answer or a caution", "answer"
    STANDS = "stands", "stands", "stand", "stands"
    UNCLAIMED = "no claim", "has no claim", "have no claim", "silent"
    PROVED = "proved", "is proved", "are proved", "stands"
    REFUTED = "refuted", "is refuted", "are refuted", "answer"
    SURPRISE = "a surprise", "is not as expected", "are not as expected", "open"
    OPEN = "not settled", "is not settled", "are not settled", "open"


@dataclass(eq=False)
class Item:
    """The claims about one item of a paper; or, with no `paper`, one claim that has no source.

    `mends` are the other items whose refuted claims this one repairs, and `rests_on` those that it uses. An item
    with no results has the reason in `unclaimed`.
    """

    name: str
    paper: str | None
    results: list[Result] = field(default_factory=list)
    mends: list["Item"] = field(default_factory=list)
    rests_on: list["Item"] = field(default_factory=list)
    anchor: str = ""
    unclaimed: str = ""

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
        if not self.results:
            return Standing.UNCLAIMED
        if self.paper and self.faults("false result"):
            return Standing.FALLS_IN_PART if self._has_a_sound_part() else Standing.FALLS
        if any(result.verdict in ("undecided", "error") for result in self.results):
            return Standing.OPEN
        if not all(result.as_expected for result in self.results):
            return Standing.SURPRISE
        if self.paper is None:
            return Standing.PROVED if self.results[0].verdict == "proved" else Standing.REFUTED
        if self.faults("missing hypothesis"):
            return Standing.NEEDS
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
    def strengths(self) -> list[str]:
        """Those of the proofs behind the standing, the strongest first: of the repairs, or with none of the others."""
        found = {result.strength for result in self.proofs(repairs=True) or self.proofs(repairs=False)}
        return [strength for strength in reversed(STRENGTHS) if strength in found]


class Group(NamedTuple):
    """A paper and its items; or, with no title, everything else."""

    title: str
    authors: str
    items: list[Item]
    preface: str = ""


def _order(item: Item) -> tuple[int, list[tuple[int, ...]], str]:
    """By number; after the numbered items come those named by their section, and then the rest, as they came."""
    numbers = [tuple(map(int, found.split("."))) for found in re.findall(r"\d{1,9}(?:\.\d{1,9})*", item.name, re.ASCII)]
    return int(item.name.startswith("Section")) if numbers else 2, numbers, item.name * bool(numbers)


def _is_one_sequence(items: Sequence[Item]) -> bool:
    """Whether the paper numbers all kinds of item with one counter."""
    numbers = [numbers[0] for apart, numbers, _ in map(_order, items) if not apart]
    return len(set(numbers)) == len(numbers)


def _sorted(items: list[Item]) -> list[Item]:
    if _is_one_sequence(items):
        return sorted(items, key=_order)
    return sorted(items, key=lambda item: (_order(item)[0], _order(item)[2].split(" ")[0], _order(item)))


def _others(item: Item, found: Iterable[Item | None]) -> list[Item]:
    return [other for other in dict.fromkeys(found) if other is not None and other is not item]


def _link(item: Item, named: Mapping[tuple[str | None, str], Item], owner: Mapping[str, Item]) -> None:
    item.mends = _others(item, (owner.get(other) for result in item.proofs(repairs=True) for other in result.repairs))
    printed = [named.get((item.paper, name)) for r in item.results if r.source for name in r.source["rests_on"]]
    item.rests_on = _others(item, [*printed, *(owner.get(cited) for r in item.results for cited in r.cites)])


def _gathered(results: Sequence[Result]) -> dict[str | None, Group]:
    """The items of each paper, linked and in order. Under None are the claims with no source."""
    named: dict[tuple[str | None, str], Item] = {}
    found: dict[str | None, Group] = {}
    for result in results:
        source = result.source or {"paper": None, "authors": "", "item": result.id}
        title = source["paper"]
        group = found.setdefault(title, Group(title or "", source["authors"], [], source.get("preface", "")))
        for name, reason in {**source.get("unclaimed", {}), source["item"]: ""}.items():
            if (title, name) not in named:
                named[title, name] = Item(name, title, unclaimed=reason)
                group.items.append(named[title, name])
        named[title, source["item"]].results.append(result)
    owner = {result.id: item for item in named.values() for result in item.results}
    for item, number in zip(named.values(), count(1)):
        item.anchor = f"item.{number}"
        if faults := item.faults(*TONES):  # the module that states the item comes first
            item.results.sort(key=lambda result: result.context != faults[0].context)
        _link(item, named, owner)
    return {title: group._replace(items=_sorted(group.items)) if title else group for title, group in found.items()}


def papers(results: Sequence[Result]) -> list[Group]:
    """The papers, each with its items in order."""
    return [group for title, group in _gathered(results).items() if title is not None]


def groups(results: Sequence[Result]) -> list[Group]:
    """The papers, the largest first, and then the rest: papers with one item, among others, and claims of no paper."""
    found = _gathered(results)
    rest = found.pop(None, Group("", "", []))
    lone = [title for title, group in found.items() if len(group.items) == 1]
    rest.items[:0] = [item for title in lone if lone[1:] for item in found.pop(title).items]
    return sorted(found.values(), key=lambda group: -len(group.items)) + [rest] * bool(rest.items)

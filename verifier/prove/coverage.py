"""What a check covered, gathered from the runs themselves, and put into words."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

from verifier.core.history import History
from verifier.core.letters import UNNAMED, Coded, label
from verifier.core.recipe import Made
from verifier.language.binders import Listed
from verifier.language.body import Record
from verifier.language.claim import SIZES, Claim, Scope
from verifier.language.display import Spelling, tree
from verifier.language.domains import MAP, Options, Policies
from verifier.language.drawn import reward_alphabet
from verifier.language.named import RewardMap
from verifier.language.terms import Formula, Term
from verifier.prove.extent import Extent, Sizes
from verifier.prove.result import Finding
from verifier.scalars.tape import Sealed

Shown = tuple[Record, list[Formula]]

MAX_FORMULAS, MAX_OTHER_CASES, MAX_LISTED = 6, 6, 6
ALPHABETS = ("actions", "observations", "rewards")


def any_set_of(kind: str) -> str:
    """The words for a set that a proof leaves free."""
    return f"any finite set of {kind}" + " in [0, 1], including 0 and 1" * (kind == "rewards")


class Coverage:
    """Adds up the records of a claim's cases."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.cases = self.proved = self.excluded = self._silent = 0
        self.general = False
        """Whether a case drew an environment or a function, or had a size that the scope cuts off."""
        self.sizes: dict[str, None] = {}
        self.draws: dict[str, str] = {}
        self.conditions: dict[str, None] = {}
        self.cited: dict[Claim, None] = {}
        self._families: dict[str, list[Any]] = {}
        self._listings: dict[str, set[tuple[int, str]]] = {}
        self._descriptions: dict[str, set[str]] = {}
        self._assumed: dict[tuple[Hashable, str], Formula] = {}
        self._pinned: dict[str, dict[str, None]] = {}
        self._shortened: dict[str, None] = {}
        self._skipped: Counter[str] = Counter()
        self._may_be_skipped: dict[str, None] = {}
        self.extent = Extent()
        self.open: Shown | None = None
        """The first case and formula that stayed open."""
        self.kept: Sizes = {}
        """The sizes that a proof is reported at, if the check was cut short past them."""
        self._last: Shown = Record(), []
        self._reaching: dict[Hashable, Shown] = {}

    def add(self, record: Record, asserted: list[Formula], proved: bool) -> None:
        """Count one case."""
        self.cases += 1
        self.proved += proved
        self._silent += proved and not asserted
        self._assumed |= _assumptions(record)
        self.draws.update(_described(record))
        self.cited.update(dict.fromkeys(record.cited))
        self._note_limits(record)
        if asserted or not self._last[1]:
            self._last = record, asserted
        self._reaching.update(dict.fromkeys(record.places.values(), self._last) if asserted else {})

    def _note_limits(self, record: Record) -> None:
        """Take in all that narrows a case. One that is ruled out might not have been, without these limits."""
        self.general |= record.general or bool(record.sizes)
        self.sizes.update(record.sizes)
        for name, words in _described(record).items():
            self._descriptions.setdefault(name, set()).add(words)
        for name, options in record.families.items():
            self._listings.setdefault(name, set()).add((len(options), _listing(options)))
            self._families[name] = max(self._families.get(name, []), options, key=len)
        self._shortened.update(dict.fromkeys(record.shortened))
        for kind, letters in record.pinned:
            by_bits = isinstance(letters, Coded) and record.families
            words = "with codes of the stated bits" if by_bits else f"in {_listing(letters)}"
            self._pinned.setdefault(kind, {})[words] = None
        self._may_be_skipped |= dict.fromkeys(record.may_be_skipped)

    def exclude(self, record: Record) -> None:
        """Count a case in which an assumption is plainly false, or a draw has no options."""
        self.excluded += 1
        self._assumed |= {key: made for key, made in _assumptions(record).items() if key not in self._assumed}
        self._note_limits(record)
        self._skipped.update([record.skipped] if record.skipped else [])

    def finding(self, shown: Shown | None = None) -> Finding:
        """A finding with no verdict yet. It shows the given run, or else an open one, or the last case."""
        record, asserted = shown or self.open or self._last
        assumed = record.assumptions if shown else [(name, made) for (_, name), made in self._assumed.items()]
        spelling, own = Spelling(record.draws), {id(assumption) for _, assumption in record.assumptions}
        assumptions = [
            {"name": name, "formula": (spelling if id(assumption) in own else Spelling(self.draws))(tree(assumption))}
            for name, assumption in assumed
        ]
        varying = self._varying()
        return Finding(
            **_printed(record, asserted, spelling),
            other_cases=list(islice(self._other_cases(record), MAX_OTHER_CASES)),
            draws={
                name: words + " in the case shown" * (name in varying)
                for name, words in {**self.draws, **_described(record)}.items()
            },
            assumptions=assumptions,
            side_conditions=list(self.conditions),
            cites=[cited.id for cited in {**self.cited, **dict.fromkeys(record.cited)}],
        )

    def _varying(self) -> list[str]:
        """The draws that range over different things in different cases."""
        return [name for name, words in self._descriptions.items() if len(words) > 1]

    def _other_cases(self, shown: Record) -> Iterator[dict[str, Any]]:
        """For each `yield` that the case `shown` does not reach, the last case that does."""
        seen = set(shown.places.values())
        for place, (record, asserted) in self._reaching.items():
            if place not in seen:
                unseen = [formula for formula in asserted if record.places.get(id(formula)) not in seen]
                yield _printed(record, unseen, Spelling(record.draws))
                seen.update(record.places.values())

    def scope(self, strength: str, unlimited: Sequence[str] = ()) -> dict[str, Any]:
        """The sizes that the bounded check used, and as "text" what a proof of this `strength` covers.

        `unlimited` has the words for the sizes that such a proof leaves free.
        """
        sizes = {kind: self._scope.size(kind) for kind in SIZES if kind in self.sizes}
        parts = list(unlimited)
        unbounded = strength in ("all-horizons", "universal")
        if unbounded and not unlimited:
            parts.append("every finite horizon and history")
        for kind in () if unbounded else sizes:
            kept = [size for (of, _), size in self.kept.items() if of == kind]
            met = self.extent.largest_met(kind)
            sizes[kind] = min(sizes[kind], *kept, sizes[kind] if met is None else met)
        for kind, size in sizes.items():
            if strength == "universal" and any(words.startswith(f"any finite set of {kind} of ") for words in parts):
                continue  # the states or actions of a drawn MDP
            if kind in ALPHABETS and strength == "universal":
                parts.append(any_set_of(kind))
            elif kind == "rewards":
                parts.append(f"rewards in {_listing(reward_alphabet(size))}")
            elif kind in ("horizon", "history"):
                parts += [] if unbounded else [f"{'horizon' if kind == 'horizon' else 'history length'} up to {size}"]
            else:
                parts.append(f"up to {size} {kind}" if size > 1 else f"1 {kind[:-1]}")
        parts += [] if unbounded else [*self._shortened, *self.extent.gaps()]
        for kind, listings in self._pinned.items():
            is_also_free = kind in sizes or any(f"set of {kind}" in words for words in unlimited)
            parts.append(f"{'where the claim fixes them, ' * is_also_free}{kind} {' or '.join(listings)}")
        for name, options in self._families.items():
            varying = "a set that depends on the case, such as " * (len(self._listings[name]) > 1)
            parts.append(f"{name} in {varying}{_listing(options)}")
        parts += [f"what {name} ranges over depends on the case" for name in self._varying()]
        for name, count in self._skipped.items():
            parts.append(f"without the {f'{count} cases' if count > 1 else 'case'} in which {name} has no options")
        parts += [f"without the sizes at which {name} has no options" for name in self._may_be_skipped]
        if self._silent:
            parts.append(f"but nothing is asserted in {self._silent} of the {self.cases} cases")
        if strength == "instance":
            given = (arg for formula in self._last[1] for leaf in formula.leaves() for arg in leaf.args)
            named = "the named models" if any(isinstance(arg, Made) for arg in given) else "the formula as printed"
            parts.insert(0, named + (f", in {self.cases} cases" if self.cases > 1 else ""))
        elif strength == "bounded" and not {"horizon", "history"} & sizes.keys():
            parts.append("the horizons and sizes that the formula states")
        return {"text": "; ".join(parts), **sizes, "cases": self.cases}


def _assumptions(record: Record) -> dict[tuple[Hashable, str], Formula]:
    """A case's assumptions, under keys that are the same in another case only for those that the same line makes."""
    found, turns = dict[tuple[Hashable, str], Formula](), Counter[str]()
    for (name, assumption), place in zip(record.assumptions, record.assumed_at, strict=True):
        turns[place] += 1
        found[(place, turns[place]), name] = assumption
    return found


def _described(record: Record) -> dict[str, str]:
    """Each draw in words, with the letters or the values that the claim fixes for it."""
    described = dict(record.draws)

    def is_fixed(letters: object) -> bool:
        return any(letters is x for _, x in record.pinned) and not (isinstance(letters, Coded) and record.families)

    for name, domain in record.domains.items():
        alphabets = (domain.actions,) if isinstance(domain, Policies) else getattr(domain, "alphabets", ())
        fixed = [f"{kind} in {_listing(x)}" for kind, x in zip(ALPHABETS, alphabets, strict=False) if is_fixed(x)]
        if name in described and fixed:
            described[name] += f", with {' and '.join(fixed)}"
        elif isinstance(domain, Options) and is_fixed(domain.options):
            described[name] += f" in {_listing(domain.options)}"
        elif isinstance(domain, Options) and described.get(name) == MAP and isinstance(domain.options, tuple):
            described[name] = MAP if isinstance(domain.options, Listed) else f"map into {_listing(domain.options)}"
    return described


def _printed(record: Record, asserted: list[Formula], spelling: Spelling) -> dict[str, Any]:
    """The formulas of one case, and its finite choices. The first from each `yield` leads, as the rest may be cut."""
    firsts = {record.places.get(id(formula)): id(formula) for formula in reversed(asserted)}.values()
    ordered = sorted(asserted, key=lambda formula: id(formula) not in firsts)
    trees = list({repr(t): t for t in map(spelling, map(tree, ordered))}.values())
    return {
        "formulas": trees[:MAX_FORMULAS] + ([["more", len(trees) - MAX_FORMULAS]] if trees[MAX_FORMULAS:] else []),
        "shown_for": {name: text for name, value in record.values.items() if (text := describe(value)) is not None},
    }


def _listing(options: Any) -> str:
    texts = [describe(option) or "" for option in options[: MAX_LISTED + 1]]
    if len(options) > MAX_LISTED and all(type(x) is int for x in options):
        first = options[0]
        if list(options) == list(range(first, first + len(options))):
            return f"{{{first}, …, {options[-1]}}}"
    if len(options) > MAX_LISTED or not all(0 < len(text) <= 24 for text in texts):
        return f"a set of {len(options)}"
    return f"{{{', '.join(texts)}}}"


def describe(value: object) -> str | None:
    """A drawn value as text; None if it is symbolic, or has no text that is the same on every run."""
    if isinstance(value, Term):
        value = value.evaluate()
    if isinstance(value, Sealed):
        return None
    if isinstance(value, RewardMap):
        return ", ".join(f"{reward} ↦ {bit}" for reward, bit in sorted(value.used.items())) or None
    if isinstance(value, History):
        return " ".join(map(label, value)) or "ε"
    if isinstance(value, tuple | list):
        texts = [describe(item) for item in value]
        return None if None in texts else f"({', '.join(map(str, texts))})"
    if not isinstance(value, int) and hasattr(value, "recipe"):
        return None if value.recipe.args else value.recipe.name
    text = label(value)
    return None if UNNAMED in text else text

"""The gate: find the claims that were asked for, check them and all that they cite, and put the results in order."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field, replace
from typing import Any

from verifier.gate import jobs
from verifier.gate.catalogue import Entry, Module, Selection, starts
from verifier.gate.citations import settle_citations
from verifier.gate.preloading import preloads
from verifier.gate.workers import Caps, CutShort, capped, prepare
from verifier.prove.result import Result


@dataclass
class Runner:
    """Runs the jobs for `selection` on `executor`. `sizes` widens scopes, and `report` hears (what, done, total).

    With `more_to_come`, other runners will use the same workers.
    """

    selection: Selection
    executor: Executor
    caps: Caps = field(default_factory=Caps)
    sizes: Mapping[str, int] = field(default_factory=dict)
    report: Callable[[str, int, int | None], None] = lambda *_: None
    more_to_come: bool = False
    _listings: dict[Module, jobs.Listing] = field(default_factory=dict)
    _checked: dict[Entry, tuple[Result, list[Entry]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._preloads = preloads(self.selection.modules, self.more_to_come)
        self.executor.submit(prepare, self._preloads).result()

    def find(self) -> tuple[list[Entry], list[Result]]:
        """The claims that were asked for, by module and then as written; and the errors in finding them."""
        modules = sorted(self.selection.modules, key=lambda module: (module.prefix, module))
        self._list(modules)
        entries = [entry for module in modules for entry in self._listings[module].claims]
        errors = [error for module in modules for error in self._listings[module].errors]
        return list(filter(self.selection.wants, entries)), errors

    def unmatched(self) -> list[str]:
        """The targets for which `find` found neither a claim nor an error."""

        def matched(target: str, module: Module) -> bool:
            listing, prefix = self._listings[module], "" if os.path.exists(target) else target
            return bool(listing.errors) or any(starts(entry.id, prefix) for entry in listing.claims)

        return [t for t, modules in self.selection.targets.items() if not any(matched(t, m) for m in modules)]

    def check(self, entries: Iterable[Entry], errors: Iterable[Result] = ()) -> list[Result]:
        """The results of `entries`, and of all that they cite, with `errors` in their places. No id comes twice."""
        needed = dict.fromkeys(entries)
        while True:
            self._check([entry for entry in needed if entry not in self._checked])
            cited = [other for entry in needed for other in self._checked[entry][1] if other not in needed]
            if not cited:
                break
            needed |= dict.fromkeys(cited)
        results = {error.id: error for error in errors}
        broken = set(results)
        for entry in sorted(needed, key=self._place):
            result = self._checked[entry][0]
            if entry.id not in broken:  # settling changes a result, and this one may be asked for again
                copy = replace(result, scope=dict(result.scope))
                results[entry.id] = jobs.duplicate(entry.id) if entry.id in results else copy
        settle_citations(results.values())
        return sorted(results.values(), key=lambda result: result.id.split(".")[:-1] or [result.id])

    def _place(self, entry: Entry) -> tuple[Module, int]:
        written = list(self._listings[entry.module].claims)
        return entry.module, written.index(entry) if entry in written else len(written)

    def _list(self, modules: Iterable[Module]) -> None:
        new = [module for module in dict.fromkeys(modules) if module not in self._listings]
        for module, listing in self._each("Reading modules", jobs.list_claims, new):
            cut = isinstance(listing, CutShort)
            self._listings[module] = jobs.unimportable(module, listing.reason) if cut else listing

    def _check(self, entries: list[Entry]) -> None:
        self._list(entry.module for entry in entries)
        longest_first = sorted(entries, key=lambda entry: -entry.effort)
        answers = dict(self._each("Checking claims", jobs.check_claim, longest_first, self.sizes))
        cut = [entry for entry in longest_first if self.sizes and isinstance(answers[entry], CutShort)]
        for entry, narrower in self._each("Checking at the claims' own scopes", jobs.check_claim, cut, {}):
            if not isinstance(narrower, CutShort):  # what a wider scope could not add to is kept
                lost = f"the wider scope was not finished: {answers[entry].reason}"
                narrower[0].reason, answers[entry] = "; ".join(filter(None, [lost, narrower[0].reason])), narrower
        for entry, answer in answers.items():
            if isinstance(answer, CutShort):
                declared = self._listings[entry.module].claims.get(entry) or Result(id=entry.id)
                answer = replace(declared, verdict="undecided", reason=answer.reason), []
            self._checked[entry] = answer

    def _each(
        self, what: str, job: Callable[..., object], items: list[Any], *more: object
    ) -> Iterator[tuple[Any, Any]]:
        setting = self.caps, self._preloads, os.getcwd()
        futures = {self.executor.submit(capped, *setting, job, x, self.selection.root, *more): x for x in items}
        for done, future in enumerate(as_completed(futures), 1):
            yield futures[future], future.result()
            self.report(what, done, len(futures))

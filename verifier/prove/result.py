"""What checking a claim found, as plain data."""

from __future__ import annotations

import inspect
import sys
from dataclasses import dataclass, field
from typing import Any, Literal

from verifier.language.claim import Claim

Verdict = Literal["proved", "refuted", "undecided", "error"]
LeanVerdict = Literal["accepted", "rejected", "not exported"]
STRENGTHS = ("instance", "bounded", "all-horizons", "universal")
"""From the weakest to the strongest."""


@dataclass
class Finding:
    """The outcome for a claim's body, with or without a near miss's arguments.

    `scope` has the sentence "text", and the sizes that the bounded check reached. `reason` says why the verdict is
    `undecided` or `error`, or why a proof is no stronger. `formulas` are display trees: the one that failed, or those
    of the largest case, whose finite choices are `shown_for`. `other_cases` has those two keys for what only other
    cases assert. `draws` maps names to descriptions, and `assumptions` lists {"name", "formula"}. `witness` is a
    document that replay has accepted, and `certificate` one that the kernel has accepted. `argument` has the lines of
    the written proof, and `lean` what Lean made of it, if it was asked; `lean_reason` says why it was
    rejected or not exported. For a proof, `second_opinion` has the number of exact "points" at which replay agrees,
    how many "cases" they lie in, and in "not_checked" each reason why replay could not take part.
    """

    verdict: Verdict = "error"
    strength: str | None = None
    scope: dict[str, Any] = field(default_factory=dict)
    method: str = ""
    reason: str = ""
    formulas: list[object] = field(default_factory=list)
    shown_for: dict[str, str] = field(default_factory=dict)
    other_cases: list[dict[str, Any]] = field(default_factory=list)
    draws: dict[str, str] = field(default_factory=dict)
    assumptions: list[dict[str, Any]] = field(default_factory=list)
    side_conditions: list[str] = field(default_factory=list)
    cites: list[str] = field(default_factory=list)
    witness: dict[str, Any] | None = None
    certificate: dict[str, Any] | None = None
    argument: list[dict[str, Any]] | None = None
    lean: LeanVerdict | None = None
    lean_reason: str = ""
    second_opinion: dict[str, Any] | None = None


@dataclass
class NearMiss(Finding):
    """A finding for a claim with a hypothesis dropped, or a constant or construction changed."""

    label: str = ""


@dataclass
class Result(Finding):
    """A finding, with what the author declared. `statement` is the claim's docstring, and `context` its module's.

    `source` has "paper", "authors", "preface", "unclaimed", "item" and "rests_on". `plot` has the fields of a `Plot`,
    with numbers as text. `dags` has a "caption" and "panels", each with a "title", "nodes" as [time, display tree], and
    "edges" as [tail, head, step, display tree of the probability].
    """

    id: str = ""
    expected: str = "proved"
    statement: str = ""
    context: str = ""
    source: dict[str, Any] | None = None
    fault: str | None = None
    needs: str = ""
    holds: str = ""
    repairs: list[str] = field(default_factory=list)
    unchecked: str = ""
    plot: dict[str, Any] | None = None
    dags: dict[str, Any] | None = None
    near_misses: list[NearMiss] = field(default_factory=list)

    @property
    def as_expected(self) -> bool:
        """Whether the gate passes: the verdict is the expected one, near misses are refuted, Lean does not object."""
        misses_fail = all(miss.verdict == "refuted" for miss in self.near_misses)
        return self.verdict == self.expected and misses_fail and self.lean != "rejected"

    def witness_path(self, finding: Finding) -> str | None:
        """Where the witness of this result, or of one of its near misses, is written, relative to `results.json`."""
        return f"witnesses/{self.file_stem(finding)}.json" if finding.witness else None

    def certificate_path(self, finding: Finding) -> str | None:
        """Likewise for a certificate."""
        return f"certificates/{self.file_stem(finding)}.json" if finding.certificate else None

    def file_stem(self, finding: Finding) -> str:
        """What the files of this result, or of one of its near misses, are called."""
        return self.id + "".join(f".near-miss-{i}" for i, miss in enumerate(self.near_misses, 1) if miss is finding)

    @staticmethod
    def of(claim: Claim, finding: Finding) -> Result:
        """`finding`, with what `claim` declares."""
        source: dict[str, object] | None = None
        if claim.source is not None:
            paper, item, rests_on = claim.source.paper, claim.source.item, list(claim.source.rests_on)
            source = {"paper": paper.title, "authors": paper.authors, "item": item, "rests_on": rests_on}
            source |= {"preface": inspect.cleandoc(paper.preface), "unclaimed": dict(paper.unclaimed)}
        return Result(
            **vars(finding),
            id=claim.id,
            expected=claim.expect,
            statement=inspect.cleandoc(claim.body.__doc__ or ""),
            context=inspect.cleandoc(getattr(sys.modules.get(claim.body.__module__), "__doc__", None) or ""),
            source=source,
            fault=claim.fault,
            needs=claim.needs,
            holds=claim.holds,
            repairs=[repaired.id for repaired in claim.repairs],
            unchecked=claim.unchecked,
        )

"""The words for verdicts and surprises, which the terminal, the job summary and the report share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from verifier.prove.result import LeanVerdict, Result, Verdict


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 claim" or "2 claims"."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def qualifier(result: Result) -> str:
    """The strength of a proof, or the kind of fault that a refutation shows."""
    return (result.fault if result.verdict == "refuted" else result.strength) or ""


def surprises(result: Result) -> list[str]:
    """Why `result` fails the gate; nothing if it passes."""
    reasons = []
    if result.verdict != result.expected:
        why = f": {result.reason}" if result.reason and result.verdict in ("undecided", "error") else ""
        reasons.append(f"expected {result.expected}, but the verdict is {result.verdict}{why}")
    for miss in result.near_misses:
        if miss.verdict != "refuted":
            why = f": {miss.reason}" if miss.reason and miss.verdict != "proved" else ""
            reasons.append(f"the near miss “{miss.label}” must be refuted, but its verdict is {miss.verdict}{why}")
    if result.lean == "rejected":
        reasons.append(f"Lean rejected the exported proof, which does not change the verdict: {result.lean_reason}")
    return reasons


def tally(results: Sequence[Result]) -> str:
    """The closing count."""
    if not results:
        return "No claim was checked."
    counts = Counter(result.verdict for result in results)
    verdicts = ", ".join(
        counted(counts[v], v) if v == "error" else f"{counts[v]} {v}" for v in get_args(Verdict) if counts[v]
    )
    unexpected = sum(not result.as_expected for result in results)
    gate = counted(unexpected, "surprise") if unexpected else "All as expected" if results[1:] else "As expected"
    return f"{counted(len(results), 'claim')}: {verdicts}. {_lean_tally(results)}{gate}."


def _lean_tally(results: Sequence[Result]) -> str:
    counts = Counter(result.lean for result in results)
    found = ", ".join(f"{counts[outcome]} {outcome}" for outcome in get_args(LeanVerdict) if counts[outcome])
    return f"In Lean: {found}. " if found else ""

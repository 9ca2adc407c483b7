"""All that there is to say about one result, as labelled entries that the terminal and the report both set."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from verifier.language.display import Tree
from verifier.prove.result import Finding, NearMiss, Result
from verifier.report import evidence
from verifier.report.drawn import drawn
from verifier.report.machines import Table, machines
from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths, commas, word
from verifier.report.verdicts import counted, joined, surprises

MAX_DRAWS, MAX_ENTRIES, MAX_TEXT = 16, 6, 500
SHORTENED = "What is long is shortened at the dots, or rounded after ≈. It was checked whole and exact."


class Formula(NamedTuple):
    """A formula on a line of its own."""

    maths: Maths


class Command(NamedTuple):
    """A line to type."""

    text: str


Block = Line | Table | Formula | Command


class Entry(NamedTuple):
    """What stands beside one label."""

    label: str
    blocks: list[Block]


def sentence(text: str) -> str:
    """`text` with a full stop, and a capital unless it starts with a symbol or a name from the code."""
    starts_with_word = re.match(r"[a-z]{2,}(?=[ ,;:-]|$)|a ", text)
    return (text[0].upper() + text[1:] if starts_with_word else text) + "." * (text[-1:] not in ".?!")


def _series(phrases: Iterable[Line], separator: str, end: str = ".") -> Line:
    return [*[part for phrase in phrases for part in (separator, *phrase)][1:], end]


def _value(text: str) -> Line:
    """A drawn value, which a finding holds as text."""
    if text == "ε":
        return [Maths(r"\epsilon ", "ϵ")]
    return [word(text)] if len(text) <= 12 or re.fullmatch(r"[-/\d]+", text) else [text[:200] + "…" * (len(text) > 200)]


def _chosen(shown_for: dict[str, str], notation: Notation) -> list[Line]:
    """The finite choices of the case that is shown."""
    return [
        [notation.name(name), ": " if "↦" in text else Maths("{}={}", " = "), *_value(text)]
        for name, text in list(shown_for.items())[:MAX_DRAWS]
    ]


def _quantifiers(finding: Finding, notation: Notation) -> Line:
    kinds: dict[str, list[Maths]] = {}
    for name, kind in list(finding.draws.items())[:MAX_DRAWS]:
        kinds.setdefault("each option" if kind == "choice" else kind, []).append(notation.name(name))
    phrases: list[Line] = [[commas(names), f" ({kind})"] for kind, names in kinds.items()]
    if left_out := len(finding.draws) - min(len(finding.draws), MAX_DRAWS):
        phrases.append([f"and {left_out} more"])
    return _series(phrases, "; ")


def _where(notation: Notation) -> list[Block]:
    definitions = notation.where()
    return [["where ", *_series(([definition] for definition in definitions), "; ")]] if definitions else []


def _scope_words(text: str) -> str:
    """The scope, with the alphabets that are unrestricted in one phrase."""
    return re.sub(
        r"any finite set of \w+(; any finite set of \w+)+",
        lambda found: "any finite sets of " + joined(re.findall(r"set of (\w+)", found[0])),
        text,
    )


def _near_miss(miss: NearMiss) -> Line:
    notation = Notation(miss)
    if miss.witness is None:
        return [f"{sentence(miss.label)} Not refuted, but {miss.verdict}. " + sentence(miss.reason) * bool(miss.reason)]
    chosen = _series(_chosen(miss.shown_for, notation), ", ", ": ") if miss.shown_for else []
    line: Line = [f"{sentence(miss.label)} ", *(["Refuted at ", *chosen] if chosen else ["Refuted: "])]
    line += evidence.brief(miss.witness, notation)
    definitions = notation.where()
    return line + ([" Here ", *_series(([d] for d in definitions), "; ")] if definitions else [])


def _formulas(trees: list[Tree], notation: Notation) -> Iterator[Block]:
    """The first formulas, until they fill several lines."""
    length = 0
    for at, tree in enumerate(trees):
        if length > MAX_TEXT:
            yield Formula(notation(["more", sum(rest[1] if rest[0] == "more" else 1 for rest in trees[at:])]))
            return
        yield Formula(shown := notation(tree))
        length += shown.width


def _checked(result: Result, notation: Notation) -> Iterator[Entry]:
    yield Entry("For all", [_quantifiers(result, notation)] if result.draws else [])
    assumed: list[Block] = [
        [notation(a["formula"]), f" ({a['name']})." if a["name"] else "."] for a in result.assumptions[:MAX_ENTRIES]
    ]
    if left_out := len(result.assumptions[MAX_ENTRIES:]):
        assumed.append([f"And {counted(left_out, 'more assumption')}."])
    yield Entry("Assuming", assumed + _where(notation))
    for case in vars(result), *result.other_cases:
        explained = "bare" in notation.used and case is not vars(result)
        formulas = [*_formulas(case["formulas"], notation), *_where(notation)]
        if "bare" in notation.used and not explained:
            formulas.append(["With one action and one observation, a history is written as its rewards."])
        if case["shown_for"] and formulas and result.witness is None:
            formulas.append(["It is printed for the case ", *_series(_chosen(case["shown_for"], notation), ", ")])
        yield Entry("Formula" if case is vars(result) else "And also", formulas)


def _refutation(result: Result, notation: Notation, written: bool) -> Iterator[Entry]:
    if (witness := result.witness) is None:
        return
    yield Entry("Fails at", [_series(_chosen(result.shown_for, notation), ", ")] if result.shown_for else [])
    yield Entry("Failure", [*evidence.failure(witness, notation), *_where(notation)])
    yield Entry("Witness", [*drawn(witness, notation), *machines(witness, notation), *_where(notation)])
    yield Entry("Replay", [Command(shlex.join(["exactrl", "replay", str(result.witness_path(result))]))] * written)


def _second_opinion(opinion: dict[str, Any]) -> str:
    points, reasons = opinion["points"], "; ".join(opinion["not_checked"])
    if not points:
        return f"Replay could not take part: {reasons}."
    cases = f", in {opinion['cases']} cases" * (opinion["cases"] > 1)
    return f"Replay agrees at {counted(points, 'exact point')}{cases}." + f" It left some out: {reasons}." * bool(
        reasons
    )


def _coverage(result: Result) -> Iterator[Entry]:
    if result.verdict != "refuted" and result.verdict != "error" and result.scope.get("text"):
        yield Entry(
            "Scope" if result.verdict == "proved" else "Tried on", [[sentence(_scope_words(result.scope["text"]))]]
        )
    yield Entry("Method", [[sentence(result.method)]] if result.method else [])
    if result.verdict == "proved" and result.reason:
        yield Entry("Limit", [[sentence(result.reason)]])
    yield Entry("Second opinion", [[_second_opinion(result.second_opinion)]] if result.second_opinion else [])
    yield Entry("Conditions", [[f"Also shown: {'; '.join(result.side_conditions)}."]] if result.side_conditions else [])
    yield Entry("Variants" if result.verdict == "refuted" else "Near misses", list(map(_near_miss, result.near_misses)))
    yield Entry("Not checked", [[result.unchecked]] if result.unchecked else [])


def account(result: Result, notation: Notation, written: bool = True) -> list[Entry]:
    """The entries that have something in them. A file is named only if the run's files are `written`."""
    entries = [
        Entry("Surprise", [[sentence(reason)] for reason in surprises(result)]),
        *_checked(result, notation),
        *_refutation(result, notation, written),
        *_coverage(result),
    ]
    return [entry for entry in entries if entry.blocks]


def is_cut(entries: list[Entry]) -> bool:
    """Whether any mathematics in `entries` is shortened."""
    waiting: list[object] = list(entries)
    for part in waiting:
        waiting += part if isinstance(part, list | tuple) else []
    return any(isinstance(part, Maths) and part.cut for part in waiting)

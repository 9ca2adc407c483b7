"""All that there is to say about one result, as labelled entries that the terminal and the report both set."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from verifier.language.display import Tree
from verifier.prove.result import Finding, NearMiss, Result
from verifier.report import evidence, proofs
from verifier.report.agents import agents
from verifier.report.drawn import Diagram, drawn
from verifier.report.machines import machines
from verifier.report.notation import Notation
from verifier.report.symbols import Line, Maths, commas, word
from verifier.report.tables import Table
from verifier.report.verdicts import counted, joined, surprises

MAX_DRAWS, MAX_ENTRIES, MAX_TEXT = 16, 6, 400
SHORTENED = "What is long is shortened at the dots, or rounded after ≈. It was checked whole and exact."


class Formula(NamedTuple):
    """A formula on a line of its own."""

    maths: Maths


class Command(NamedTuple):
    """A line to type."""

    text: str


Block = Line | Table | Diagram | Formula | Command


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
        kinds.setdefault("each value in the scope" if kind == "choice" else kind, []).append(notation.name(name))
    phrases: list[Line] = [[commas(names), f" ({kind})"] for kind, names in kinds.items()]
    if left_out := len(finding.draws) - min(len(finding.draws), MAX_DRAWS):
        phrases.append([f"and {left_out} more"])
    return _series(phrases, "; ")


def _where(notation: Notation, word: str = "Here ") -> list[Block]:
    definitions = notation.where()
    return [[word, *_series(([definition] for definition in definitions), "; ")]] if definitions else []


def scope_words(result: Finding) -> str:
    """The scope as a sentence, with the alphabets that are unrestricted in one phrase."""
    text = re.sub(
        r"any finite set of \w+(; any finite set of \w+)+",
        lambda found: "any finite sets of " + joined(re.findall(r"set of (\w+)", found[0])),
        result.scope.get("text", ""),
    )
    return text and sentence(text)


def _near_miss(miss: NearMiss) -> Line:
    notation = Notation(miss)
    if miss.witness is None:
        return [f"{sentence(miss.label)} Not refuted, but {miss.verdict}. " + sentence(miss.reason) * bool(miss.reason)]
    chosen = _series(_chosen(miss.shown_for, notation), ", ", ": ") if miss.shown_for else []
    line: Line = [f"{sentence(miss.label)} ", *(["Refuted at ", *chosen] if chosen else ["Refuted: "])]
    line += evidence.brief(miss.witness, notation)
    definitions = notation.where()
    return line + ([" Here ", *_series(([d] for d in definitions), "; ")] if definitions else [])


def _formulas(trees: list[Tree], notation: Notation, most: int) -> Iterator[Block]:
    """The first formulas, to about `most` characters. Of many that differ only in their numbers, the first two."""
    length, left_out = 0, 0
    shapes: Counter[str] = Counter()
    for tree in trees:
        shapes[shape := re.sub(r"[-/\d']+", "", repr(tree))] += 1
        if tree[0] == "more" or length > most or (shapes[shape] > 2 and len(trees) > 4):
            left_out += tree[1] if tree[0] == "more" else 1
            continue
        yield Formula(shown := notation(tree))
        length += shown.width + 25
    if left_out:
        yield Formula(notation(["more", left_out]))


def _assumed(finding: Finding, notation: Notation) -> Entry:
    assumed: list[Block] = [
        [notation(a["formula"]), f" ({a['name']})." if a["name"] else "."] for a in finding.assumptions[:MAX_ENTRIES]
    ]
    if left_out := len(finding.assumptions[MAX_ENTRIES:]):
        assumed.append([f"And {counted(left_out, 'more assumption')}."])
    return Entry("Assuming", assumed + _where(notation))


def statement(result: Finding, notation: Notation, brief: bool = False) -> Iterator[Entry]:
    """The quantifiers, assumptions and formulas that were checked. If `brief`, fewer of the formulas."""
    yield Entry("For all", [_quantifiers(result, notation)] if result.draws else [])
    yield _assumed(result, notation)
    for case in vars(result), *result.other_cases:
        explained = brief or ("bare" in notation.used and case is not vars(result))
        formulas = [*_formulas(case["formulas"], notation, MAX_TEXT // (1 + 2 * brief)), *_where(notation, "where ")]
        if "bare" in notation.used and not explained:
            formulas.append(["With one action and one observation, a history is written as its rewards."])
        if case["shown_for"] and formulas and result.witness is None:
            subject = "It and its assumptions are" if result.assumptions and case is vars(result) else "It is"
            formulas.append([f"{subject} printed for the case ", *_series(_chosen(case["shown_for"], notation), ", ")])
        yield Entry("Formula" if case is vars(result) else "And also", formulas)


def counterexample(finding: Finding, notation: Notation, derived: bool = True) -> Iterator[Entry]:
    """All that a witness drew or was given, and then the values that fail. `derived` is as for `machines`."""
    if (witness := finding.witness) is None:
        return
    chosen: list[Block] = [_series(_chosen(finding.shown_for, notation), ", ")] if finding.shown_for else []
    given = [*drawn(witness, notation), *machines(witness, notation, derived), *agents(witness, notation)]
    yield Entry("Witness", [*chosen, *given, *_where(notation)])
    yield Entry("Values", [*evidence.quantities(witness, notation), *_where(notation)])
    yield Entry("Failure", [*evidence.failure(witness, notation), *_where(notation)])


def worked(finding: Finding, notation: Notation, in_words: bool) -> Iterator[Entry]:
    """A refutation in little room. If it is stated `in_words`, a formula that the failure repeats is left out."""
    yield _assumed(finding, notation)._replace(label="It meets")
    repeated = finding.witness and any([side["formula"]] == finding.formulas for side in finding.witness["sides"])
    if not in_words or not (repeated or (finding.witness and finding.witness["formula"][0] == "cases")):
        yield Entry("Formula", [*_formulas(finding.formulas, notation, MAX_TEXT), *_where(notation, "where ")])
    yield from counterexample(finding, notation, derived=False)


def remedy(result: Result) -> Iterator[Entry]:
    """What the author says of a refuted statement."""
    if result.verdict == "refuted":
        yield Entry("It needs", [[sentence(result.needs)]] if result.needs else [])
        yield Entry("It holds", [[result.holds]] if result.holds else [])


def _second_opinion(opinion: dict[str, Any]) -> str:
    points, reasons = opinion["points"], "; ".join(opinion["not_checked"])
    if not points:
        return f"Replay could not take part: {reasons}."
    cases = f", in {opinion['cases']} cases" * (opinion["cases"] > 1)
    return f"Replay agrees at {counted(points, 'exact point')}{cases}." + f" It left some out: {reasons}." * bool(
        reasons
    )


def plainest(result: Result) -> Finding:
    """Of a refutation and its variants, the first that draws the fewest things. That is one written out, if any is."""
    found: list[Finding] = [result, *(miss for miss in result.near_misses if miss.witness)]
    return min(found, key=lambda finding: len(finding.draws)) if result.witness else result


def split(text: str) -> tuple[str, str]:
    """The first paragraph, and the others."""
    first, *rest = re.split(r"\n\s*\n", text, maxsplit=1)
    return first, "".join(rest)


def surprise(result: Result) -> Iterator[Entry]:
    """Why the result fails the gate, if it does."""
    yield Entry("Surprise", [[sentence(reason)] for reason in surprises(result)])


def scope(result: Result) -> Iterator[Entry]:
    """What a proof covers, or what was tried."""
    if result.verdict in ("proved", "undecided") and (words := scope_words(result)):
        yield Entry("Scope" if result.verdict == "proved" else "Tried on", [[words]])


def limits(result: Result) -> Iterator[Entry]:
    """What else was refuted, and what was left alone."""
    yield Entry("Variants" if result.verdict == "refuted" else "Near misses", list(map(_near_miss, result.near_misses)))
    yield Entry("Not checked", [[result.unchecked]] if result.unchecked else [])


def records(result: Result, written: bool) -> Iterator[Entry]:
    """How the verdict was reached, and who agrees. A file is named only if the run's files are `written`."""
    if result.method:
        yield Entry("Method", [[sentence(result.method)]])
    if result.side_conditions:
        yield Entry("Also shown", [[sentence("; ".join(result.side_conditions))]])
    if result.second_opinion:
        yield Entry("Second opinion", [[_second_opinion(result.second_opinion)]])
    if result.lean:
        yield Entry("Lean", [[sentence(": ".join(filter(None, [result.lean, result.lean_reason])))]])
    if written and (path := result.witness_path(result) or result.certificate_path(result)):
        yield Entry("Replay", [Command(shlex.join(["exactrl", "replay", path]))])


def account(result: Result, notation: Notation) -> list[Entry]:
    """Everything, for the claim's author, who also wants to know why a proof is no stronger."""
    entries = [
        *surprise(result),
        *statement(result, notation),
        *scope(result),
        Entry("Proof", [*proofs.lines(result)]),
        *counterexample(result, notation),
        *remedy(result),
        *limits(result),
        *records(result, written=False),
        Entry("Limit", [[sentence(result.reason)]] if result.verdict == "proved" and result.reason else []),
    ]
    return [entry for entry in entries if entry.blocks]


def is_cut(entries: list[Entry], counted_too: bool = True) -> bool:
    """Whether any mathematics in `entries` is shortened; if `counted_too`, even by formulas that are only counted."""
    waiting: list[object] = list(entries)
    for part in waiting:
        waiting += part if isinstance(part, list | tuple) else []
    cut = [part for part in waiting if isinstance(part, Maths) and part.cut]
    return any(counted_too or not re.fullmatch(r"⋯ \(\d+ more\)", part.text) for part in cut)

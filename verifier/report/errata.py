"""An erratum for each paper in which the run found a fault: a short note that could be sent to its authors."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from verifier import files
from verifier.prove.result import STRENGTHS, Result
from verifier.report import account, findings
from verifier.report.account import Block, Entry, Formula, sentence
from verifier.report.notation import Notation
from verifier.report.proofs import written_proof
from verifier.report.prose import code, paragraphs, prose
from verifier.report.setting import HELPERS, Section, entries
from verifier.report.standing import TONES, Group, Item, papers
from verifier.report.symbols import Line
from verifier.report.tex import Latex, render

FOLDER = "errata"
MAX_PAGES = 8
MAX_PART = 40_000
"""The most characters of LaTeX in a part that TeX is asked to measure. A longer one would not fit anyway."""
MAX_NAME = 60


class Part(NamedTuple):
    """What goes into the erratum whole, or else is named at its end as left out."""

    name: Latex
    body: Latex


def write_errata(results: Sequence[Result], out: Path) -> list[Path]:
    """Write `errata/NAME.tex`, which stands alone, for each paper with a fault. Return the paths."""
    faulty = [paper for paper in papers(results) if any(item.faults(*TONES) for item in paper.items)]
    written = []
    for paper, name in zip(faulty, _names(faulty), strict=True):
        files.replace(path := out / FOLDER / f"{name}.tex", _Erratum(paper, results).tex())
        written.append(path)
    return written


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain)[:MAX_NAME].strip("-") or "paper"


def _names(faulty: Sequence[Group]) -> Iterator[str]:
    """The first part of a paper's ids, if they share one and no other paper has it; or else its title."""
    heads = [{_slug(r.id.partition(".")[0]) for item in paper.items for r in item.results} for paper in faulty]
    users = Counter(head for found in heads for head in found)
    taken: Counter[str] = Counter()
    for paper, (head, *others) in zip(faulty, heads, strict=True):
        taken[name := _slug(paper.title) if others or users[head] > 1 else head] += 1
        yield name if taken[name] == 1 else f"{name}.{taken[name]}"


def _prose(label: str, text: str) -> Section:
    return Section(label, [paragraphs(text)] if text else [])


class _Erratum:
    """The faults of one paper, the gravest first, and then the written proofs of their corrections."""

    def __init__(self, paper: Group, results: Sequence[Result]) -> None:
        self._paper = paper
        self._proved = [result for result in results if result.verdict == "proved"]
        self._used: set[str] = set()
        self._corrections: dict[str, tuple[Item, Result]] = {}
        self._said: dict[str, Item] = {}

    def tex(self) -> str:
        items = dict.fromkeys(item for kind in TONES for item in self._paper.items if item.faults(kind))
        parts = [Part(findings.title(item), self._item(item)) for item in items]
        proofs = [
            (result.source["item"] if result.source else item.name, result, written)
            for item, result in self._corrections.values()
            if (written := written_proof(result))
        ]
        proofs.sort(key=lambda proof: (not proof[0].startswith("Theorem"), len(proof[2])))
        own = [result for item in self._paper.items for result in item.results]
        record = [[r.id, r.verdict, r.strength, r.statement, r.context, r.formulas, r.witness] for r in own]
        return render(
            "erratum.tex",
            paper=self._paper,
            results=own,
            version=version("exactrl"),
            digest=hashlib.sha256(json.dumps(record).encode()).hexdigest()[:12],
            parts=parts,
            proofs=[_proof(*proof) for proof in proofs],
            used=self._used,
            findings=findings,
            pages=MAX_PAGES,
            longest=MAX_PART,
            **HELPERS,
        )

    def _item(self, item: Item) -> Latex:
        faults = item.faults(*TONES)
        listed: list[Entry | Section] = [*self._introduction(item, faults[0].context)]
        for fault in faults:
            listed += self._fault(item, fault)
        ids = {fault.id for fault in faults}
        repairs = [result for result in self._proved if ids.intersection(result.repairs)]
        for result in sorted(repairs, key=lambda r: (r not in item.results, -STRENGTHS.index(r.strength or ""))):
            listed += self._correction(item, result)
        if not repairs and not any(fault.holds or fault.needs for fault in faults):
            listed.append(Section("Correction", [["None was checked."]]))
        listed += map(_aside, item.proofs(repairs=False))
        kinds = ", ".join(
            rf"\exactrltone{{{TONES[kind]}}}{{{kind}}}" for kind in dict.fromkeys(f.fault or "" for f in faults)
        )
        heading = rf"\exactrlpart{{{findings.title(item)}}}{{{kinds}}}"
        return Latex(f"{heading}\n\\begin{{exactrlentries}}\n{entries(listed)}\\end{{exactrlentries}}")

    def _introduction(self, item: Item, context: str) -> list[Section]:
        """A module's docstring states an item only if the module is about no other."""
        if any(
            result.context == context for other in self._paper.items if other is not item for result in other.results
        ):
            return [_prose("Background", context)] * (self._said.setdefault(context, item) is item)
        stated, comment = account.split(context)
        return [_prose("The paper", stated), _prose("Comment", comment)]

    def _fault(self, item: Item, result: Result) -> Iterator[Entry | Section]:
        finding = account.plainest(result)
        notation = Notation(finding)
        refuted, working = account.split(result.statement)
        yield Section("Refuted", [Latex(rf"{{\itshape {prose(refuted)}}} {_source(result)}")])
        yield _prose("Counterexample", working or sentence(getattr(finding, "label", "")).removeprefix("."))
        yield from account.worked(finding, notation, in_words=bool(refuted))
        self._used |= notation.used
        yield _prose("Missing hypothesis", result.needs and sentence(result.needs))
        if result.holds:
            first = self._said.setdefault(result.holds, item)
            again = Section("Where it holds", [Latex(f"As for {findings.title(first)}.")])
            yield _prose("Where it holds", result.holds) if first is item else again
        yield _prose("Not checked", result.unchecked)

    def _correction(self, item: Item, result: Result) -> Iterator[Entry | Section]:
        if (first := self._corrections.setdefault(result.id, (item, result))[0]) is not item:
            yield Section("Correction", [Latex(f"See {findings.title(first)}.")])
            return
        notation = Notation(result)
        whose = "" if result in item.results or not result.source else f"({prose(result.source['item'])}.) "
        yield Section("Correction", [Latex(rf"{whose}{{\itshape {paragraphs(result.statement)}}} {_source(result)}")])
        if result.strength != "instance" and len(result.shown_for) <= 1:
            stated = list(account.statement(result, notation, brief=True))
            if not account.is_cut(stated):  # a part of a formula would say less than the words do
                self._used |= notation.used
                labels: dict[str, Line] = {"For all": ["For all "], "Assuming": ["Assume "], "Formula": ["Then "]}
                blocks = [
                    part for label, listed in stated if listed for part in (labels.get(label, []), *_conjoined(listed))
                ]
                yield Entry("In symbols", [block for block in blocks if block])
        lean = " Lean accepted the proof." * (result.lean == "accepted")
        limit = " Nothing is shown beyond these cases." * (result.strength in ("instance", "bounded"))
        yield _prose("Proved" if result.certificate else "Checked", account.scope_words(result) + lean + limit)
        yield _prose("Not checked", result.unchecked)


def _conjoined(blocks: Sequence[Block]) -> Iterator[Block]:
    """`blocks`, with "and" between two formulas, which would otherwise run together."""
    for at, block in enumerate(blocks):
        if at and isinstance(block, Formula) and isinstance(blocks[at - 1], Formula):
            yield ["and "]
        yield block


def _proof(item: str, result: Result, written: Latex) -> Part:
    name = prose(item[:MAX_NAME])
    heading = rf"\exactrlpart{{Proof of the correction to {name}}}{{{_source(result)}}}"
    return Part(Latex(f"the proof for {name}"), Latex(f"{heading}\n{{\\small {written}\\par}}"))


def _aside(result: Result) -> Section:
    """A claim of the item that is no correction, with all its limits."""
    said = [result.statement]
    if result.strength != "instance" or "choice" in result.draws.values():
        said.append(f"Scope: {findings.uncapitalised(account.scope_words(result))}")
    if result.unchecked:
        said.append(f"Not checked: {findings.uncapitalised(result.unchecked)}")
    label = "Also proved" if result.certificate else "Also checked"
    return Section(label, [Latex(f"{prose(' '.join(said))} {_source(result)}")])


def _source(result: Result) -> str:
    return rf"\exactrlsource{{{code(result.id.partition('.')[2] or result.id)}}}"

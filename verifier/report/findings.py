"""The first page's sentences and cells, which say what the run showed and no more."""

import re
from collections.abc import Iterable, Iterator, Sequence

from verifier.report.prose import code, prose
from verifier.report.standing import Group, Item, Standing
from verifier.report.tex import Latex
from verifier.report.verdicts import counted, joined

MAX_NAMED = 14
MAX_NAME = 120
MAX_NOTE = 400
REACH = {
    "universal": "proved for all sizes",
    "all-horizons": "proved for all horizons, on small alphabets",
    "bounded": "checked on small sizes",
    "instance": "checked on listed cases",
}


def link(target: str, words: str) -> Latex:
    """`words`, which are LaTeX, as a link to a label of the report."""
    return Latex(rf"\exactrllink{{{target}}}{{{words}}}")


def title(item: Item, most: int = MAX_NAME) -> Latex:
    """The name of an item; a claim with no source goes by its id."""
    name = item.name if len(item.name) <= most else item.name[:most] + "…"
    return prose(name) if item.paper else code(name)


def names(items: Sequence[Item]) -> Latex:
    """Links such as "Lemma 3, and Theorems 7 and 16"."""
    kinds: dict[str, list[str]] = {}
    for item in items[:MAX_NAMED]:
        if numbered := item.paper and re.fullmatch(r"([A-Z][a-z]{2,15}) ([0-9][0-9.]{0,9})", item.name):
            kinds.setdefault(numbered[1], []).append(link(item.anchor, numbered[2]))
        else:
            kinds[item.anchor] = [link(item.anchor, f"``{title(item)}''" if item.paper else title(item))]
    phrases = [
        links[0] if "." in kind else f"{re.sub('y$', 'ie', kind) + 's' if links[1:] else kind}~{joined(links)}"
        for kind, links in kinds.items()
    ]
    phrases += [counted(len(items) - MAX_NAMED, "other")] * (len(items) > MAX_NAMED)
    if phrases[1:] and any(links[1:] for links in kinds.values()):
        return Latex(f"{', '.join(phrases[:-1])}, and {phrases[-1]}")
    return Latex(joined(phrases))


def _said(standing: Standing, items: Sequence[Item], subject: str = "") -> str:
    words = standing.several if items[1:] else standing.one
    return f"{subject or names(items)} " + rf"\exactrltone{{{standing.tone}}}{{\textbf{{{words}}}}}"


def uncapitalised(text: str) -> str:
    """A sentence as it follows a colon. A symbol or a name in capitals stays as it is."""
    return text[0].lower() + text[1:] if re.match(r"[A-Z][a-z]+\b(?! [0-9])", text) else text


def _notes(texts: Iterable[str]) -> str:
    """The author's own sentences, each once. One that is long is left to the item's section."""
    return "".join(f" {prose(text)}" for text in dict.fromkeys(texts) if 0 < len(text) <= MAX_NOTE)


def _chosen(items: Sequence[Item]) -> str:
    """A proof for all sizes may still have a parameter, such as a number of bits, that takes only the listed values."""
    limited = any("choice" in result.draws.values() for item in items for result in item.proofs(repairs=True))
    return ", within the printed scope" * limited


def _reach(items: Sequence[Item]) -> str:
    """How far the proofs behind some standings go."""
    found = [words for strength, words in REACH.items() if any(strength in item.strengths for item in items)]
    if found[1:]:
        return f"in part {found[0]}, and in part only {found[-1]}"
    return found[0] + _chosen(items) * (items[0].strengths[0] in ("universal", "all-horizons"))


def _repairs(items: Sequence[Item]) -> str:
    """What stands in the place of the items that have a proved repair."""
    if not (mended := [item for item in items if item.proofs(repairs=True)]):
        return ""
    which = f"place of {names(mended)}" if len(mended) < len(items) else "their place" if items[1:] else "its place"
    return f" What we offer in {which} is {_reach(mended)}."


def _fallen(item: Item) -> str:
    holds = _notes(f"Where it holds: {uncapitalised(r.holds)}" for r in item.faults("false result") if r.holds)
    unchecked = _notes(f"Not checked: {uncapitalised(r.unchecked)}" for r in item.results if r.unchecked)
    return f"{_said(item.standing, [item])}.{holds}{_repairs([item])}{unchecked}"


def _needing(items: Sequence[Item]) -> str:
    """Each missing hypothesis, with the items that need it."""
    faults = [(item, result) for item in items for result in item.faults("missing hypothesis")]
    needs = {r.needs: list(dict.fromkeys(item for item, other in faults if other.needs == r.needs)) for _, r in faults}
    clauses = [
        f"that {prose(text[:MAX_NOTE].rstrip('.'))}" + f" ({names(some)})" * (len(needs) > 1)
        for text, some in list(needs.items())[:MAX_NAMED]
    ]
    return f"{_said(Standing.NEEDS, items)}: {'; '.join(clauses)}.{_notes(r.holds for _, r in faults)}{_repairs(items)}"


def _slips(items: Sequence[Item]) -> str:
    """Whose slips the repaired items mend; or, with none, whose other faults."""
    mended = list(dict.fromkeys(other for item in items for other in item.mends))
    if slips := [other for other in mended if other.faults("slip")]:
        return f"; the {'slips are' if slips[1:] else 'slip is'} in {names(slips)}"
    return f"; see {names(mended)}" if mended else ""


def _cause(item: Item) -> int:
    """0 if a repaired item's fault is its own, 1 if it is another's slip, and 2 if it is another's other fault."""
    return 0 if not item.mends else 1 if any(other.faults("slip") for other in item.mends) else 2


def _sentences(standing: Standing, items: Sequence[Item], group: Group) -> Iterator[str]:
    if standing in (Standing.FALLS, Standing.FALLS_IN_PART) and len(items) <= 4:
        yield from (_fallen(item) + "\n" for item in items)
    elif standing is Standing.NEEDS:
        yield _needing(items) + "\n"
    elif standing is Standing.REPAIRED:
        for some in ([item for item in items if _cause(item) == cause] for cause in range(3)):
            if some and all(item.strengths == ["universal"] for item in some):
                yield f"{_said(standing, some)}{_chosen(some)}{_slips(some)}."
            elif some:
                yield f"{_said(standing, some)} as far as checked{_slips(some)}."
    elif standing is Standing.SLIP:
        named = {other for item in group.items if item.standing is Standing.REPAIRED for other in item.mends}
        if unnamed := [item for item in items if item not in named]:
            yield f"{_said(standing, unnamed)}."
    elif standing is Standing.READING:
        yield f"{_said(standing, items)}, as far as checked."
    elif standing is Standing.STANDS:
        which = f"Another {len(items)} items" if items[3:] and len(items) < len(group.items) else ""
        yield f"{_said(standing, items, which)} as far as checked."
    else:
        yield _said(standing, items) + ", which is no fault of the paper" * (standing is Standing.ANSWER) + "."


def sentences(group: Group, asides: bool = True) -> Latex:
    """The findings about one paper, the gravest first. `asides` are the cautions, and the items with no claim."""
    told = [standing for standing in Standing if asides or standing not in (Standing.ANSWER, Standing.UNCLAIMED)]
    having = {standing: [item for item in group.items if item.standing is standing] for standing in told}
    return Latex("\n".join(said for key, items in having.items() if items for said in _sentences(key, items, group)))


def is_summed_up(group: Group, groups: Sequence[Group]) -> bool:
    """Whether a group gets sentences: a paper with authors does, and where there is none, any with a title."""
    return bool(group.title) and (bool(group.authors) or not any(other.authors for other in groups))


def detail(item: Item, group: Group) -> Latex:
    """What a standing comes from: the claims that were refuted or not settled, or the slips that were mended."""
    if item.standing is Standing.NEEDS:
        return prose(item.faults("missing hypothesis")[0].needs[:MAX_NAME])
    if item.standing is Standing.REPAIRED and item.mends:
        return Latex(f"see {names(item.mends)}")
    if item.standing is Standing.SLIP and (menders := [other for other in group.items if item in other.mends]):
        return Latex(f"mended in {names(menders)}")
    causes = {
        Standing.FALLS: item.faults("false result"),
        Standing.FALLS_IN_PART: item.faults("false result"),
        Standing.REPAIRED: item.faults("slip"),
        Standing.SLIP: item.faults("slip"),
        Standing.READING: item.faults("reading"),
        Standing.MISREAD: item.faults("reading"),
        Standing.ANSWER: item.faults(None),
    }.get(item.standing, [])
    if item.standing in (Standing.OPEN, Standing.SURPRISE):
        return prose(", ".join(dict.fromkeys(r.verdict for r in item.results if not r.as_expected)))
    listed = [code(result.id.rpartition(".")[2][:40]) for result in causes[:2]]
    return Latex(", ".join(listed + [r"\dots"] * bool(causes[2:])))


def strength(item: Item) -> str:
    """How far the item's proofs reach. Where the item has a fault, it is only the repair that is proved."""
    if item.standing is Standing.OPEN:
        return ""
    repair = item.proofs(repairs=True) and item.standing is not Standing.REPAIRED
    return ", ".join(item.strengths) + " (repair)" * bool(repair)


def lean(item: Item) -> Latex:
    """A mark for how many of the item's claims Lean accepted."""
    accepted, claims = sum(result.lean == "accepted" for result in item.results), len(item.results)
    return Latex(r" \textsf{L}" + rf"\,{accepted}/{claims}" * (accepted < claims) if accepted else "")


def heading(group: Group, groups: Sequence[Group]) -> Latex:
    """The title of a paper, or of the claims that belong to none."""
    return prose(group.title[: 2 * MAX_NAME] or ("Other claims" if groups[1:] else "Claims"))


def bookmark(name: str) -> Latex:
    """A name for the outline of the PDF, where only plain letters are safe."""
    return Latex(re.sub(r"[^A-Za-z0-9.,:()-]+", " ", name[:MAX_NAME]))

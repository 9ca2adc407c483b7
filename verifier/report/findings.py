"""The first page's sentences and cells, which say what the run showed and no more."""

import re
from collections.abc import Sequence

from verifier.prove.result import STRENGTHS
from verifier.report.prose import code, prose
from verifier.report.standing import Group, Item, Standing
from verifier.report.tex import Latex
from verifier.report.verdicts import counted, joined

MAX_NAMED = 14
MAX_NAME = 120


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


def _repairs(items: Sequence[Item]) -> str:
    """Which of the fallen have a proved repair."""
    mended = [item for item in items if item.proofs(repairs=True)]
    if not mended:
        return ""
    which = "it" if len(items) == 1 else "each" if mended == items else names(mended)
    return f" A repaired statement is proved for {which}, within its scope."


def _bounds(items: Sequence[Item]) -> str:
    return "" if all(item.strength == "universal" for item in items) else ", as far as checked"


def _slips(items: Sequence[Item]) -> str:
    """Whose slips the repaired items mend."""
    slips = list(dict.fromkeys(other for item in items for other in item.mends if other.faults("slip")))
    return f"; the {'slips are' if slips[1:] else 'slip is'} in {names(slips)}" if slips else ""


def sentences(group: Group) -> Latex:
    """The findings about one paper, the gravest first."""
    having = {standing: [item for item in group.items if item.standing is standing] for standing in Standing}
    said = []
    if fallen := [_said(s, having[s]) for s in (Standing.FALLS, Standing.FALLS_IN_PART) if having[s]]:
        items = having.pop(Standing.FALLS) + having.pop(Standing.FALLS_IN_PART)
        said.append(f"{'; '.join(fallen)}, in the form that the table names.{_repairs(items)}")
    for standing, items in having.items():
        if standing is Standing.REPAIRED and items:
            own = [item for item in items if not item.mends]
            others = [item for item in items if item.mends]
            said += [f"{_said(standing, some)}{_bounds(some)}{_slips(some)}." for some in (own, others) if some]
        elif standing is Standing.STANDS and items:
            which = f"The other {len(items)} items" if items[3:] and len(items) < len(group.items) else ""
            said.append(f"{_said(standing, items, which)} as far as checked.")
        elif standing is Standing.ANSWER and items:
            said.append(f"{_said(standing, items)}, which is no fault of the paper.")
        elif items:
            said.append(f"{_said(standing, items)}.")
    return Latex("\n".join(said))


def is_summed_up(group: Group, groups: Sequence[Group]) -> bool:
    """Whether a group gets sentences: a paper with authors does, and where there is none, any with a title."""
    return bool(group.title) and (bool(group.authors) or not any(other.authors for other in groups))


def detail(item: Item, group: Group) -> Latex:
    """What a standing comes from: the claims that were refuted or not settled, or the slips that were mended."""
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
    if item.standing is Standing.OPEN or item.strength not in STRENGTHS:
        return ""
    repair = item.proofs(repairs=True) and item.standing is not Standing.REPAIRED
    return item.strength + " (repair)" * bool(repair)


def heading(group: Group, groups: Sequence[Group]) -> Latex:
    """The title of a paper, or of the claims that belong to none."""
    return prose(group.title[: 2 * MAX_NAME] or ("Other claims" if groups[1:] else "Claims"))


def bookmark(name: str) -> Latex:
    """A name for the outline of the PDF, where only plain letters are safe."""
    return Latex(re.sub(r"[^A-Za-z0-9.,:()-]+", " ", name[:MAX_NAME]))

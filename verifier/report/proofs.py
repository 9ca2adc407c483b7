"""A written proof, from the plain lines that `verifier.prove.written` gives: as sentences, and as LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from verifier.language.display import Tree
from verifier.prove.result import Finding
from verifier.report import prose, symbols
from verifier.report.notation import MARKS, RELATIONS, Notation
from verifier.report.symbols import ATOM, IMPLIES, POWER, PRODUCT, RELATION, SUM, Line, Maths, commas, fill, join
from verifier.report.tex import MATHS, Latex

BINDERS = {
    "sum": (r"\sum\nolimits_{#}\penalty1500 #", "Σ_{#} #"),
    "max": (r"\max\nolimits_{#} #", "max_{#} #"),
    "sup": (r"\sup\nolimits_{#} #", "sup_{#} #"),
    "mean": (r"\mathbb{E}_{#}\penalty1500 #", "E_{#} #"),
}
QUANTIFIERS = {
    "forall": (r"\forall #\colon\penalty0\ #", "∀#: #"),
    "exists": (r"\exists\,#\colon\penalty0\ #", "∃#: #"),
    "lambda": (r"# \mapsto #", "# ↦ #"),
}
BETWEEN = {
    "abs": (r"\lvert #\rvert ", "|#|"),
    "div": (r"\lfloor #/#\rfloor ", "⌊#/#⌋"),
    "state": (r"[#]_{#}", "[#]_#"),
}
MAX_MACHINE, MAX_DEPTH, MAX_BESIDE = 6, 4, 26
"""The longest name that is a subscript; the deepest indentation; the widest term that a chain's first link follows."""


class Step(NamedTuple):
    """A paragraph, a numbered statement, or one line of a chain with its `reason`, which perhaps `opens` the chain."""

    depth: int
    words: Line
    reason: Line | None = None
    number: str = ""
    opens: bool = False


class ProofNotation(Notation):
    """The claim's notation, with the symbols that a proof adds. It shortens nothing."""

    def __init__(self, finding: Finding) -> None:
        trees = [list(line.values()) for line in finding.argument or ()]
        super().__init__(replace(finding, formulas=[*finding.formulas, ["name", "δ"], trees]))
        self._operands = self._depth = 1_000
        self.machines: list[Line] = []
        """A sentence for each machine that has just been given a letter."""

    def __call__(self, tree: Tree) -> Maths:
        """`tree`, whole."""
        return self._walk(tree)

    def _walk(self, tree: Tree) -> Maths:
        walk = self._walk
        match tree:
            case ["shown", inner]:
                return walk(inner)
            case ["machine", called]:
                return self._machine(called)
            case ["symbol", letter, lower, upper]:
                shown = Maths(r"\ln " if letter == "ln" else f"{{{MATHS.get(letter, letter)}}}", letter)
                for mark, script in ("^", upper and walk(upper)), ("_", lower and walk(lower)):
                    if script:
                        text = "##" if script.text == "*" else f"#{mark}#" if script.width < 3 else f"#{mark}{{#}}"
                        shown = fill(f"#{mark}{{#}}", text, shown, script)
                return shown
            case ["call", head, args, given]:
                inside = [commas(map(walk, xs)) for xs in (args, given) if xs]
                called = walk(head).tighter_than(POWER)
                return fill(r"#(\penalty2000 #)", "#(#)", called, join(r" \mid\penalty3000 ", " | ", inside))
            case ["spelt", parts, gap]:
                return (
                    join(gap + r"\penalty2000 " if gap else r"\,", gap or " ", map(walk, parts))
                    if parts
                    else Maths("", "")
                )
            case ["between", kind, *parts]:
                shown_parts = [walk(x).tighter_than(SUM) if kind == "div" else walk(x) for x in parts]
                return fill(*BETWEEN[kind], *shown_parts)
            case ["in" | "from" as op, left, right]:
                return fill(*((r"# \in #", "# ∈ #") if op == "in" else (r"# \sim #", "# ∼ #")), walk(left), walk(right))
            case ["set", members]:
                return fill(r"\{#\}", "{#}", commas(map(walk, members)))
            case ["bound", kind, ranges, body] if kind in QUANTIFIERS:
                return fill(*QUANTIFIERS[kind], commas(map(walk, ranges)), walk(body), binding=IMPLIES)
            case ["bound", kind, ranges, body]:
                return fill(*BINDERS[kind], join(",", ",", map(walk, ranges)), _factor(walk(body)), binding=PRODUCT)
            case ["/", top, bottom] if top[0] == "bound" or (top[0] == "*" and top[-1][0] == "bound"):
                return super()._walk(["/", ["tuple", top], bottom])
            case ["*", first, *factors] if first != ["number", "-1"] and factors:
                return self._multiplied([first, *factors])
        return super()._walk(tree)

    def _multiplied(self, factors: list[Tree]) -> Maths:
        """A sum reaches to the end of its product, so one that is not last is bracketed."""
        shown = []
        for at, factor in enumerate(factors, 1):
            one = self._walk(factor)
            closed = factor[0] == "/" or (at < len(factors) and one.binding == PRODUCT) or "/" in one.text[:4]
            shown.append(one.tighter_than(PRODUCT) if closed else _factor(one))
        whole = shown[0]
        for before, one in pairwise(shown):
            dot = one.text[:1].isdigit() or (one.text[:1] == "(" and before.letter)
            whole = fill(r"# \cdot #" if dot else "#\\penalty1000\\,\n#", "#·#" if dot else "# #", whole, one)
        return replace(whole, binding=PRODUCT)

    def _machine(self, called: str) -> Maths:
        """The symbol of a machine, from the name that it has in a statement."""
        if (found := re.fullmatch(r"(\w+)\(([\w']+)(, d)?\)", called)) and found[1] in MARKS:
            return self._walk(["apply", found[1], ["name", found[2]], *[["name", "d"]] * bool(found[3])])
        if (plain := symbols.name(called)).letter or len(called) <= MAX_MACHINE:
            return plain
        defined = len(self._definitions)
        letter = self._short(["text", called], "ξνρ" if called.startswith("mixture") else "νρ", lettered=True)
        if self._definitions[defined:]:
            del self._definitions[defined:]
            meant = "the mixture" if called == "mixture" else f"`{called.replace('`', '')}`"
            self.machines.append(["Write ", letter, f" for {meant}."])
        return letter


def _factor(shown: Maths) -> Maths:
    """In square brackets if it is a long sum, and in round ones if it is a short one."""
    if shown.binding > SUM:
        return shown
    return fill(*(("[#]", "[#]") if "(" in shown.text else ("(#)", "(#)")), shown, binding=ATOM)


def steps(finding: Finding) -> Iterator[Step]:
    """The lines of the proof of `finding`; none if it has no certificate."""
    notation = ProofNotation(finding)

    def worded(words: list[Tree]) -> Line:
        return [part if isinstance(part, str) else notation(part) for part in words]

    for line in (finding.argument or ()) if finding.verdict == "proved" else ():
        depth = line["depth"]
        if "says" in line:
            made = [Step(depth, worded(line["says"]), None, line.get("number", ""))]
        else:
            first, made, beside = notation(line["first"]), [], []
            for relation, term, reason in line["links"]:
                tex, text = RELATIONS[relation]
                link = fill(f"{{}}{tex} #", f"{text} #", notation(term), binding=RELATION)
                beside.append(link)
                made.append(Step(depth, [link], worded(reason)))
            if first.width <= MAX_BESIDE:
                made[0] = made[0]._replace(words=[fill("##", "# #", first, beside[0])], opens=True)
            else:
                made.insert(0, Step(depth, [first], [], opens=True))
        while notation.machines:
            yield Step(depth, notation.machines.pop(0))
        for definition in notation.where():
            yield Step(depth, ["Write ", definition, "."])
        yield from made


def _text(words: Line) -> str:
    return "".join(part.text if isinstance(part, Maths) else part for part in words)


def lines(finding: Finding) -> list[Line]:
    """The proof for the terminal, one line for each step, indented."""
    made: list[Line] = []
    for depth, words, reason, number, opens in steps(finding):
        margin = "  " * (min(depth, MAX_DEPTH) + (reason is not None) + (reason is not None and not opens))
        made.append([margin + number + " " * bool(number), *words, *(["   (", *reason, ")"] if reason else [])])
    return made


def sentences(finding: Finding) -> list[str] | None:
    """The proof as plain sentences, of which a chain is one."""
    made: list[str] = []
    for _, words, reason, number, opens in steps(finding):
        if reason and not opens:
            made[-1] = f"{made[-1].removesuffix('.')} {_text(words)} ({_text(reason)})."
        else:
            made.append(f"{number} {_text(words)}{f' ({_text(reason)}).' if reason else ''}".strip())
    return made or None


def written_proof(finding: Finding) -> Latex:
    """The proof as LaTeX that fits the width of the line; empty if there is none."""
    paragraphs: list[tuple[str, int, list[str]]] = []
    for depth, words, reason, number, opens in steps(finding):
        text, depth = prose.line(words), min(depth, MAX_DEPTH)
        if reason is not None:
            why = prose.line(reason)
            paragraphs.append((f"{'opened' if opens else 'linked'}{{{why}}}" if reason else "term", depth, [text]))
        elif not number and paragraphs and paragraphs[-1][:2] == ("said", depth):
            paragraphs[-1][2].append(text)
        else:
            paragraphs.append((f"lemma{{{number}}}" if number else "said", depth, [text]))
    return Latex("\n".join(f"\\exactrl{kind}{{{depth}}}{{{chr(10).join(texts)}}}" for kind, depth, texts in paragraphs))

"""Terms as display trees, in short letters. A symbol's definition is told just before its first use.

Besides the display trees of claims, there are ["symbol", letter, lower, upper], ["call", head, arguments, given],
["bound", kind, ranges, body], ["machine", name] and ["spelt", parts].
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count

from verifier.kernel.syntax import parts
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.forms import Theory

Words = list[Tree]
"""A sentence: text, and display trees."""
Letters = Mapping[str, str]
"""The letter of each variable, and of each constant that a proof has fixed."""
NOUNS = {"states": "s", "actions": "a", "observations": "o", "rewards": "r"}
STEMS = {"any": "x", "nat": "n", "int": "k", "history": "h", "list": "i", "function": "f"}
OUTCOMES = {"step": ("o", "r", "r", "x"), "act": ("a",), "start": ("o", "x"), "percepts": ("o", "r")}
STAR = ["symbol", "*", None, None]

REMARKS: dict[str, Words] = {
    "just": ["Let ", ["symbol", "δ", None, None], " put weight 1 on one outcome."],
    "blank": ["The symbol ", ["symbol", "⊥", None, None], " stands for no observation."],
    "state": ["A constructed machine's state is written in square brackets, with a number for its kind."],
    "chance": [
        "For a step, ",
        ["call", ["symbol", "P", None, None], [["name", "o"], ["name", "r"]], [["name", "x"], ["name", "a"]]],
        " is the chance that it shows this observation and this reward.",
    ],
}


def name(letter: str) -> Tree:
    """The display tree of a letter."""
    return ["name", letter]


def series(items: Iterable[Words], comma: str = ", ", last: str = " and ") -> Words:
    """`items`, with `comma` between them, and `last` before the last."""
    listed = list(items)
    gaps = ["", *[comma] * (len(listed) - 2), last]
    return [part for gap, item in zip(gaps, listed, strict=False) for part in (gap, *item) if part != ""]


def size(tree: Tree) -> int:
    """About how many symbols a term or a display tree has."""
    return sum(map(size, tree[1:])) + 1 if isinstance(tree, list | tuple) else 0


class Glossary:
    """`define` is asked once for the meaning of each defined function. `ranges` has the letter of each set used."""

    def __init__(self, statement: Tree, theory: Theory, tell: Callable[[Words], None]) -> None:
        self.statement, self.theory, self.tell = statement, theory, tell
        self.draws = {draw["name"]: draw for draw in statement["draws"]}
        self.definitions = {one["name"]: one for one in statement["definitions"]}
        self.definitions |= {m["name"]: one | m for one in statement["definitions"] for m in one.get("members", ())}
        self.define: Callable[[str], None] = lambda _: None
        self.heads: dict[str, Tree] = {}
        self.pending: dict[str, Callable[[], None]] = {}
        """How to introduce each constant that stands for something known to exist."""
        self.ranges: dict[str, str] = {}
        self._unexplained = dict(REMARKS)
        self._named: dict[Tree, Tree] = {}
        self._taken = {x.rpartition(".")[2] for x in self.draws}
        self._counted: dict[str, int] = {}

    def unique(self, letter: str, lower: Tree = None, upper: Tree = None) -> Tree:
        """A symbol that nothing else has: this one, or it with a number."""
        key = repr((letter, lower, upper))
        drawn = lower is None and upper is None and not self._taken.isdisjoint([letter, letter.replace("Δ", "Delta")])
        n = self._counted[key] = self._counted.get(key, drawn) + 1
        number = ["number", str(n)]
        return ["symbol", letter, lower if n == 1 else ["spelt", [lower, number], ","] if lower else number, upper]

    def roles(self, function: str) -> list[str]:
        """The usual letter of each argument of a value; empty for any other function."""
        one = self.definitions.get(function, {})
        if one.get("is") not in ("value", "action value"):
            return []
        clock = [] if "rate" in one["discount"] else ["t", "k"] if one["discount"].get("ages") else ["t"]
        place = ["h"] if one.get("belief") else ["x", "z"] if one["policy"] else ["x"]
        return ["n", *clock, *place, *["a"] * (one["is"] == "action value")]

    def stem(self, domain: Tree) -> str:
        """The usual letter for members of `domain`."""
        if domain[0] != "set":
            return STEMS[domain if isinstance(domain, str) else domain[0]]
        says = self.draws[domain[1]].get("says", domain[1])
        return self.ranges.setdefault(says, next((NOUNS[x] for x in re.split(r"\W", says) if x in NOUNS), "e"))

    def letters(self, binders: Tree, letters: Letters, body: Tree = "0", stems: Iterable[str] = ()) -> dict[str, str]:
        """`letters`, and a free one for each of `binders`, which suits its domain or its place in `body`."""
        made, wished = dict(letters), dict(zip((x for x, _ in binders), stems, strict=False))
        if any(domain in ("any", "nat", "int") for _, domain in binders):
            for call, _ in parts(body):
                for role, x in zip(self.roles(call[1]) if call[0] == "app" else (), call[2:], strict=False):
                    if x[0] == "var":
                        wished.setdefault(x[1], role)
        for x, domain in binders:
            stem = wished[x] if x in wished and isinstance(domain, str) else self.stem(domain)
            options = chain((stem + "'" * n for n in range(3)), (f"{stem}_{n}" for n in count(1)))
            made[x] = next(one for one in options if one not in self._taken and one not in made.values())
        return made

    def _ranges(self, binders: Tree, letters: Letters) -> Iterator[Tree]:
        for x, domain in binders:
            within: Tree = {"nat": ["symbol", "ℕ", None, None], "int": ["symbol", "ℤ", None, None]}.get(domain)
            if domain[0] == "list":
                within = ["set", [self.show(member, letters) for member in domain[1:]]]
            elif domain[0] == "set" and list(self.ranges.values()).count(self.stem(domain)) > 1:
                within = ["text", domain[1]]
            yield ["in", name(letters[x]), within] if within else name(letters[x])

    def fixed(self, binders: Tree, letters: Letters) -> Words:
        """The variables of `binders`, with those domains that their letters do not imply."""
        return series([one] for one in self._ranges(binders, letters))

    def show(self, term: Tree, letters: Letters) -> Tree:
        """The display tree of a term, a row or a formula."""
        if isinstance(term, str):
            return ["number", term]
        op, *args = term
        match term:
            case "var", x:
                return name(letters[x])
            case "named", inner:
                return self._letter(inner)
            case "app", function, *xs:
                return self._call(function, [self.show(x, letters) for x in xs], letters)
            case "make", tag, *xs:
                self._explain("blank" if tag == "blank" else "state" * tag.rpartition(".")[2].isdigit())
                return _made(tag, [self.show(x, letters) for x in xs])
            case "mean", binders, ("app", row, *given), body if folded := self._chance(
                binders, row, given, body, letters
            ):
                return folded
            case "mean", binders, row, body:
                rule = self.definitions.get(row[1], {}) if row[0] == "app" else {}
                stems = OUTCOMES.get(rule.get("as", ("start",))[0], ()) if rule else ()
                drawn, inner = self.show(row, letters), self.letters(binders, letters, body, stems)
                outcome = ["spelt", [name(inner[x]) for x, _ in binders], ","]
                return ["bound", "mean", [["from", outcome, drawn]], self.show(body, inner)]
            case "sum" | "sup" | "forall" | "exists" | "lambda", binders, body:
                while body[0] == op:
                    binders, body = binders + body[1], body[2]
                inner = self.letters(binders, letters, body)
                kind = "max" if op == "sup" and all(d[0] in ("set", "list") for _, d in binders) else op
                return ["bound", kind, list(self._ranges(binders, inner)), self.show(body, inner)]
            case "+", *terms, str(last) if terms and last[0] == "-":
                return ["-", self.show(("+", *terms), letters), ["number", last[1:]]]
            case "*", *factors:
                return ["*", *(self.show(x, letters) for x in _flat(factors))]
        shown = [self.show(x, letters) for x in args]
        if op in ("just", "ln", "apply"):
            head = shown.pop(0) if op == "apply" else ["symbol", "δ" if op == "just" else op, None, None]
            self._explain(op)
            return ["call", head, shown, []]
        return ["between", {"length": "abs"}.get(op, op), *shown] if op in ("abs", "length", "div") else [op, *shown]

    def _explain(self, key: str) -> None:
        if key in self._unexplained:
            self.tell(self._unexplained.pop(key))

    def _chance(self, binders: Tree, row: str, given: list[Tree], body: Tree, letters: Letters) -> Tree | None:
        """The mass of a belief, or the chance of an observation and a shown reward, if the mean is one of these."""
        one, own = self.definitions[row], [("var", x) for x, _ in binders]
        if one.get("is") == "belief" and body == "1":
            return ["between", "abs", self.show(("app", row, *given), letters)]
        if one.get("as", ("",))[0] != "step" or body[0] != "*" or len(body) != 3:
            return None
        tests = [x[1][1:] for x in body[1:] if x[0] == "if" and x[1][0] == "==" and x[2:] == ("1", "0")]
        seen = {x: y for pair in tests for x, y in (pair, pair[::-1]) if all(z not in own for z, _ in parts(y))}
        if own[0] not in seen or own[2] not in seen:
            return None
        self.head(row)
        self._explain("chance")
        shown = [[self.show(x, letters) for x in xs] for xs in ([seen[own[0]], seen[own[2]]], given)]
        return ["call", self.heads[row], *shown]

    def _letter(self, term: Tree) -> Tree:
        if term not in self._named:
            meaning = self.show(term, {})
            self._named[term] = self.unique("Δ")
            self.tell(["Let ", ["==", self._named[term], meaning], "."])
        return self._named[term]

    def head(self, function: str) -> Tree:
        """The symbol of a function, which is defined now if this is its first use."""
        if function in self.pending:
            self.pending.pop(function)()
        elif function not in self.heads and function in self.definitions:
            self.define(function)
        return self.heads.get(function) or name(function)

    def _call(self, function: str, xs: list[Tree], letters: Letters) -> Tree:
        head = name(letters[function]) if function in letters else self.head(function)
        if head[0] == "map":
            return ["apply", head[1], *xs]
        if (draw := self.draws.get(function)) and draw["is"] == "row":
            return ["call", head, xs[len(draw["of"]) :], xs[: len(draw["of"])]]
        if draw and xs:
            return ["apply", function, *xs]
        return ["call", head, xs, []] if xs else head


def _flat(factors: Iterable[Tree]) -> Iterator[Tree]:
    for factor in factors:
        yield from _flat(factor[1:]) if factor[0] == "*" else [factor]


def _made(tag: str, xs: list[Tree]) -> Tree:
    """A history or a tuple. The states of a constructed machine are told apart by the number that ends their tag."""
    if tag == "then":
        return ["spelt", [xs[0], ["tuple", *xs[1:]]], ""]
    if tag in ("empty", "blank") or tag.startswith("tuple"):
        return ["history"] if tag == "empty" else ["symbol", "⊥", None, None] if tag == "blank" else ["tuple", *xs]
    shape = tag.rpartition(".")[2]
    if not shape.isdigit():
        label = ["text", tag.strip("'")]
        return ["call", label, xs, []] if xs else label
    return ["between", "state", ["spelt", xs, ","], ["number", shape]]

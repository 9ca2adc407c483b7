"""What is known at one place in a proof, and in what words each fact is cited."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from verifier.kernel.syntax import bind, prefix
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.written.readings import WorkedOut

SIGNS = ("sign", "at_least", "above", "at_most", "below")
ARITHMETIC = {
    "square": "a square is not negative",
    "quotient": "cancelling a divisor",
    "natural": "a count is not negative",
    "whole": "a positive integer is at least 1",
    "ln.tangent": "ln x ≤ x − 1",
    "ln.product": "ln xy = ln x + ln y",
}


class Reason(NamedTuple):
    """Why something holds. `kind` says how to word it, from `about`. A `minor` one is left out beside another."""

    kind: str
    about: Tree = None
    minor: bool = False


def said(text: str, minor: bool = False) -> Reason:
    """The reason that is just these words."""
    return Reason("words", text, minor)


def flattened(reasons: Iterable[Reason]) -> Iterator[Reason]:
    """`reasons`, with each that stands for several replaced by those."""
    for reason in reasons:
        yield from flattened(reason.about) if reason.kind == "several" else [reason]


def given(name: str, formula: Tree, statement: Tree) -> Reason:
    """The reason for one of the facts that a statement starts with."""
    owner, _, last = name.rpartition(".")
    if owner == "assumption":
        says = statement["assumptions"][int(last)].get("says", "")
        return Reason("formula", formula) if says in ("", "an assumption") else Reason("assumption", says)
    if name in ARITHMETIC or owner == "if":
        return said(ARITHMETIC.get(name, "the value of the condition"))
    if last == "sign":
        return said("probabilities are not negative", minor=True)
    if last == "mass":
        return Reason("mass", (owner, prefix(formula)[1][0]))
    if last == "equation":
        return Reason("Bellman")
    return Reason("formula", formula, minor=last in SIGNS and prefix(formula)[1][2] == "0")


@dataclass
class Place:
    """`facts` has each formula and its reason. `deferred` has the lemmas that are told where they are used.

    `rewritten` has the symbol and the reason of each rewrite, and `lemmas` counts those stated before this proof began.
    """

    forms: WorkedOut
    facts: dict[str, tuple[Tree, Reason]] = field(default_factory=dict)
    letters: dict[str, str] = field(default_factory=dict)
    rewritten: tuple[tuple[str, Reason], ...] = ()
    lemmas: int = 0
    deferred: dict[str, tuple[Place, Tree]] = field(default_factory=dict)

    def fork(self) -> Place:
        """The place at the start of a subproof."""
        return replace(self, facts=dict(self.facts), letters=dict(self.letters), deferred={})

    def learn(self, name: str, formula: Tree, reason: Reason) -> Place:
        """Know `formula`, and each part of a conjunction."""
        binders, body = prefix(formula)
        if reason.kind == "Bellman" and body[0] == "==":
            reason = Reason("Bellman", body[1][1])
        self.facts[name] = bind("forall", binders, body), reason
        for i, part in enumerate(body[1:] if body[0] == "and" else ()):
            self.learn(f"{name}.{i}", bind("forall", binders, part), reason)
        return self

    def rewrites_of(self, symbols: Container[object]) -> list[Reason]:
        """The reasons of the equations by which any of `symbols` is now read as something else."""
        return [reason for symbol, reason in self.rewritten if symbol in symbols]

    def declare(self, name: str, domain: Tree, given: Tree = ()) -> Tree:
        """The term for a new symbol in `domain`, which depends on the variables `given`."""
        extra = tuple((f"_{i}", "any") for i in range(domain[1])) if domain[0] == "function" else ()
        self.forms.values[name] = "any" if extra else domain
        term = ("app", name, *(("var", x) for x, _ in given + extra))
        if domain[0] == "list":
            options = ("or", *(("==", term, x) for x in domain[1:]))
            self.learn(f"{name}.options", bind("forall", given, options), said("its possible values"))
        return ("lambda", extra, term) if extra else term

"""What a goal reads of a drawn history, and induction on that history.

A *track* is a state, a memory or a belief after the history, or a map of it. A *flag* is a track too: the probability
of the history under a deterministic machine.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof
from verifier.prove.unbounded.formulas import COMPARISONS, put
from verifier.prove.unbounded.splits import each_option

EMPTY = ("make", "empty")
PROBE = "#outcome"
"""The name of a function about which nothing is known. Its mean over a row shows the row's outcomes."""


class Track(NamedTuple):
    """A `term` in the variable "h". It is a row if it has a `width`."""

    term: Tree
    width: int = 0
    is_flag: bool = False

    def at(self, history: Tree) -> Tree:
        return put(self.term, {"h": history})


def is_history(atom: Atom) -> bool:
    """Whether `atom` is a constant that stands for any history."""
    return atom.op == "app" and atom.domain[0] == "history" and not atom.args


def polys_in(context: Context, formula: Tree, scope: dict[str, Poly] | None = None) -> Iterator[Poly]:
    """The gap of each comparison in `formula`."""
    op, scope = formula[0], scope or {}
    if op in (*COMPARISONS, "!="):
        yield context.forms.gap(formula, scope)
    elif op not in ("forall", "exists"):
        yield from (poly for part in formula[1:] for poly in polys_in(context, part, scope))
    elif all(domain[0] != "function" for _, domain in formula[1]):
        yield from polys_in(context, formula[2], scope | {x: context.table.fresh(d).poly for x, d in formula[1]})


def abstracted(term: Tree, history: Atom) -> Tree:
    """`term`, with the variable "h" for the constant `history`."""
    if term == ("app", history.label):
        return "var", "h"
    return tuple(abstracted(part, history) for part in term) if isinstance(term, tuple) else term


def _builds_histories(context: Context, name: str) -> bool:
    """Whether `name` is the state after a history, or a map of histories."""
    clauses = context.problem.theory.clauses.get(name)
    return bool(clauses and clauses[0][0][:1] == (EMPTY,) and clauses[0][1][0] in ("make", "var"))


def _factor(context: Context, atom: Atom) -> Poly | None:
    """If `atom` is a product over the steps of a history, and a condition can make it 0: one more step's factor."""
    clauses = context.problem.theory.clauses.get(atom.label) if atom.op == "app" else None
    if (
        not clauses
        or clauses[0] != ((EMPTY,), "1")
        or (history := atom.args[0].atom) is None
        or not is_history(history)
    ):
        return None
    longer = context.forms.build(
        "make", "then", [history.poly, *(context.table.fresh(x).poly for x in history.domain[1:])]
    )
    factor = context.forms.build("app", atom.label, [longer]).cofactor(atom)
    return factor if any(x < 0 for x in factor.atoms) else None


def tracks_of(context: Context, history: Atom, polys: Iterable[Poly]) -> list[Track]:
    """The tracks of `history` in `polys`, inner ones first."""
    found = {history: Track(("var", "h"))}
    rows: dict[Track, None] = {}
    atoms = {atom for poly in polys for atom in poly.deep()}
    flags = {x: factor for x in sorted(atoms) if x.args == (history.poly,) and (factor := _factor(context, x))}
    for atom in sorted(atoms.union(*(factor.deep() for factor in flags.values()))):
        args = atom.args[:-1] if atom.op == "mean" else atom.args
        if args and args[0].atom in found and not any(arg.free for arg in args):
            term = abstracted(("app", atom.label, *map(context.table.quote, args)), history)
            if atom.op == "mean":
                rows[Track(term, len(atom.bound))] = None
            elif atom.op == "app" and _builds_histories(context, atom.label):
                found[atom] = Track(term)
    first, *others = found.values()
    marks = [Track(("app", flag.label, first.term), is_flag=True) for flag in flags if others or rows]
    return [first, Track(("length", first.term)), *others, *marks, *rows]


def probe(context: Context, *outcome: Poly, label: str = PROBE) -> Poly:
    return context.table.get("app", label, outcome).poly


def skeleton(poly: Poly) -> Hashable:
    """The constructors of a state, short of the histories in it."""
    made = poly.made or (atom if (atom := poly.atom) and atom.label == PROBE else None)
    return None if made is None or made.label in ("then", "empty") else (made.label, *map(skeleton, made.args))


def steps_from(
    context: Context, history: Atom, known: Tree, prove: Callable[[Context, Tree, Tree], Proof | None]
) -> Proof | None:
    """Prove the formula `known`, in "h", for every history. `prove` gets a history, and in the step the one before."""
    inner, name = context.fork(), context.problem.name("hypothesis")
    made = [inner.declare(domain) for domain in (history.domain, *history.domain[1:])]
    (_, before), *letters = made
    if (base := prove(context.fork(), EMPTY, None)) is None:
        return None

    def each_letter(branch: Context, waiting: list[str]) -> Proof | None:
        if not waiting:
            return prove(branch, ("make", "then", *(term for _, term in made)), before)
        return each_option(branch, f"{waiting[0]}.options", lambda case: each_letter(case, waiting[1:]))

    inner.learn(name, put(known, {"h": before}))
    inner.notes["hypothesis"] = name
    listed = [letter for letter, _ in letters if f"{letter}.options" in inner.known]
    step = each_letter(inner, listed if history.domain[1:] == history.domain[1:4] else [])  # bits are split as needed
    names = [letter for letter, _ in made]
    return None if step is None else context.finish("induction", name=name, names=names, base=base, step=step)

"""Maxima and suprema. Each is a bound, and one that the goal must bound from above gives way to what attains it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from verifier.prove.unbounded.algebra import UNIT, Atom, Monomial, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.matching import Matcher

COST = 1


class Maximum(NamedTuple):
    """`atom`, for all values of its free `variables`; `name`.bound and the fact `best` say what it is."""

    variables: Monomial
    atom: Atom
    name: str
    best: str


def is_finite(domain: Tree) -> bool:
    """Whether `domain` has finitely many members."""
    return domain[0] in ("set", "list")


def _is_open(context: Context, atom: Atom) -> bool:
    """Whether `atom` is a maximum that the search looks into."""
    if atom.op == "sup":
        return is_finite(atom.bound[0].domain) and atom.head not in context.notes.get("opaque", ())
    return atom.op == "max"


def make_opaque(context: Context, gaps: list[Poly]) -> bool:
    """Treat each backup under a sum, as Tv in T(Tv), as a function about which nothing is known, if `gaps` have one."""
    polys = *gaps, *(fact.pattern for fact in context.facts.values())
    sums = (atom for poly in polys for atom in poly.deep() if atom.op == "sum")
    inside = (x for atom in sums for x in atom.args[0].atoms if x.op == "sup" and len(x.free) == 1)
    context.notes["opaque"] = found = {x.head: x for x in inside if any(y.op == "sum" for y in x.args[0].atoms)}
    return any(atom.head in found for gap in gaps for atom in gap.deep())


def opaque_at(context: Context, x: Atom) -> list[Poly]:
    """Those functions, at the state `x`."""
    found = ((atom, *atom.free) for atom in context.notes.get("opaque", {}).values())
    return [context.forms.substitute(atom.poly, {y: x.poly}) for atom, y in found if y.domain == x.domain]


def _outermost(context: Context, poly: Poly) -> Iterator[Atom]:
    for atom in poly.atoms:
        if _is_open(context, atom):
            yield atom
        elif atom.op == "sum":
            x = context.table.variable(atom.bound[0].domain, atom.free)
            yield from _outermost(context, context.table.opened(atom, x))


def _instance_of(context: Context, atom: Atom) -> tuple[Maximum, list[Poly]] | None:
    for known in context.notes.get(("maximum", atom.head), ()):
        for binding in Matcher(context.forms, known.variables).factors((known.atom,), (atom,), {}):
            if len(binding) == len(known.variables) and context.forms.substitute(known.atom.poly, binding).atom == atom:
                return known, [binding[x] for x in known.variables]
    return None


def describe(context: Context, atom: Atom, cost: int = COST) -> tuple[Maximum, list[Poly]]:
    """The facts about a maximum, which are learnt now unless it is an instance of one that is known."""
    if found := _instance_of(context, atom):
        return found
    variables, name = tuple(sorted(atom.free)), context.problem.name("maximum")
    over, whole = context.table.binders(variables), context.table.quote(atom.poly)
    context.steps.append({"rule": "supremum", "name": name, "term": whole, **({"over": over} if over else {})})
    if atom.op == "max":
        bound: Tree = ("and", *((">=", whole, x) for x in whole[1:]))
        best: Tree = ("or", *(("==", whole, x) for x in whole[1:]))
    else:
        bound, best = ("forall", whole[1], (">=", whole, whole[2])), ("exists", whole[1], ("==", whole, whole[2]))
    context.learn(f"{name}.bound", for_all(over, bound), cost)
    context.learn(f"{name}.best", for_all(over, best), cost)
    made = Maximum(variables, atom, name, context.notes.get(("obtained", f"{name}.best"), f"{name}.best"))
    context.notes["maximum", atom.head] = (*context.notes.get(("maximum", atom.head), ()), made)
    return made, [x.poly for x in variables]


def describe_all(context: Context, gap: Poly) -> None:
    """Learn the facts about each maximum in the facts, in `gap`, and inside those."""
    for extra in [], [gap]:
        while new := extra + [f.pattern for name, f in context.facts.items() if ("opened", name) not in context.notes]:
            context.notes |= dict.fromkeys(("opened", name) for name in context.facts)
            for atom in [atom for poly in new for atom in _outermost(context, poly)]:
                describe(context, atom)
            extra = []


def add_spans(context: Context, gap: Poly, tactic: Tactic) -> None:
    """Learn that max f + max(−f) ≥ 0, where `gap` has both. Such a span may multiply other facts."""
    for first, second in combinations([atom for atom in gap.atoms if atom.op == "sup"], 2):
        if first.args[0] == -second.args[0] and (key := ("tried", first, second)) not in context.notes:
            context.notes[key] = None

            def by_a_point(inner: Context, goal: Tree, atom: Atom = first, other: Atom = second) -> Proof | None:
                return attain(inner, ">=", atom.poly + other.poly, atom, tactic)

            context.have(context.formula(">=", first.poly + second.poly), by_a_point, "span", COST)


def select(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """Under a sum, a maximum that counts against the goal is t·x + (1 − t)·y, where t is 1 if x ≥ y and else 0."""
    before = len(context.facts)
    against = Poly({monomial: c for monomial, c in gap.items() if c < 0})
    for atom in _outermost(context, against):
        if atom.op == "max" and atom.free and len(atom.args) == 2 and ("selected", atom) not in context.notes:
            context.notes["selected", atom] = None
            (x, y), variables = atom.args, sorted(atom.free)
            first = context.forms.build(">=", None, [x - y])
            for op, fact in (">=", UNIT - first), ("==", atom.poly - first * x - (UNIT - first) * y):
                context.have(context.formula(op, fact, variables), tactic, "selection", COST)
    return len(context.facts) > before


def counts_against(gap: Poly, atom: Atom) -> bool:
    """Whether `gap` falls as `atom` grows, at least where every other atom is 1/2."""
    weight = gap.cofactor(atom)
    return atom not in weight.atoms and sum(c / 2 ** len(monomial) for monomial, c in weight.items()) < 0


def in_the_way(context: Context, gap: Poly) -> Atom | None:
    """A maximum that counts against the goal."""
    return next((atom for atom in gap.atoms if _is_open(context, atom) and counts_against(gap, atom)), None)


def attain(context: Context, op: str, gap: Poly, atom: Atom, tactic: Tactic) -> Proof | None:
    """Prove the goal with each thing that may attain `atom` in its place."""
    describe_all(context, gap)
    known, args = describe(context, atom)
    best, weight = known.best, gap.cofactor(atom)
    if args:
        best = context.apply(best, list(map(context.table.quote, args)), cost=COST) or best

    def replaced(inner: Context, equation: str) -> Proof | None:
        rest = gap - weight * inner.forms.gap(inner.known[equation], {})
        if not (name := inner.have(inner.formula(op, rest), tactic, "attained")):
            return None
        return inner.finish("sum", terms=[term("1", [name]), term(inner.table.quote(weight), [equation])])

    if atom.op == "sup":
        return replaced(context, best)
    return context.split("either", context.known[best][1:], replaced, fact=best)

"""The means of two functions under two distributions that are within ε in total variation.

The distributions share at least 1 − ε of their mass. So Σ pf − Σ qg ≤ (1 − ε)·max(f − g) + ε·(max f − min g).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from verifier.prove.unbounded import branches
from verifier.prove.unbounded.algebra import UNIT, Atom, Monomial, Poly, Tree, of
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.factors import quotient
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.instances import Instances


class Means(NamedTuple):
    """The sum over `outer` of `weight` times the sum over `inner` of q·g − p·f."""

    outer: Monomial
    inner: Monomial
    weight: Monomial
    p: Atom
    q: Atom
    f: Poly
    g: Poly


def _find(context: Context, gap: Poly) -> Iterator[Means]:
    draws = context.problem.statement["draws"]
    widths = {draw["name"]: len(draw["over"]) for draw in draws if draw["is"] == "row" and not draw.get("semimeasure")}
    innermost = branches.summands(context, gap, lambda x: x.label in widths and bool(x.free))
    for variables, summand in innermost.items():
        rows = [x for x in summand.atoms if x.label in widths and variables[-1] in x.free]
        for p, q in permutations(rows, 2):
            at, mine, theirs = len(variables) - widths[p.label], -summand.cofactor(p), summand.cofactor(q)
            weight = tuple(x for x in summand.atoms if x.label in widths and x not in rows)
            f, g = (quotient(side, of(weight)) for side in (mine, theirs))
            outcome = tuple(x.poly for x in variables[at:])
            fits = at >= 0 and p.args[-len(outcome) :] == q.args[-len(outcome) :] == outcome and len(rows) == 2
            if fits and f and g and sum(f.values()) > 0:
                yield Means(variables[:at], variables[at:], weight, p, q, f, g)


def _greatest(context: Context, poly: Poly, variables: Monomial) -> tuple[Poly, list[Tree]]:
    """`poly` where it is greatest, and the use of the fact that it is nowhere greater."""
    table, name = context.table, context.problem.name("maximum")
    whole, names = ("sup", table.binders(variables), table.quote(poly)), [table.quote(x.poly) for x in variables]
    context.steps.append({"rule": "supremum", "name": name, "term": whole})
    context.learn(f"{name}.best", for_all(whole[1], ("==", whole, whole[2]), "exists"))
    attained = context.notes["obtained", f"{name}.best"]
    value = context.forms.term(context.facts.pop(attained).relation[2], {})

    def prove(inner: Context, images: branches.Images) -> Proof:
        there = [table.quote(images[x]) for x in variables]
        return inner.finish("sum", terms=[term("1", [f"{name}.bound", *there]), term("-1", [attained])])

    return value, [branches.everywhere(context, ">=", value - poly, variables, prove), *names]


def _distance(context: Context, means: Means, apart: Poly, aside: Tactic) -> tuple[Poly, str] | None:
    """An ε, and the fact that Σ|p − q| ≤ 2ε."""
    summed = branches.summed(context, means.inner, apart)
    (monomial,) = summed
    for fact, args in Instances(context, aside).about(monomial):
        instance = fact.instance(args)
        if (c := instance.get(monomial, 0)) < 0:
            constant = {m: x for m, x in instance.items() if not any(atom.bound or atom.free for atom in m)}
            epsilon = Poly(constant).scaled(-1 / (2 * c))
            if name := context.have(context.formula(">=", epsilon.scaled(2) - summed, means.outer), aside, "distance"):
                return epsilon, name
    return None


def couple(context: Context, gap: Poly, aside: Tactic, tactic: Tactic) -> Proof | None:
    """Prove `gap` ≥ 0 with that bound in place of a difference of two means, if the facts bound their distance."""
    for means in _find(context, gap):
        if proof := _couple(context.fork(), gap, means, aside, tactic):
            return context.then(proof)
    return None


def _couple(context: Context, gap: Poly, means: Means, aside: Tactic, tactic: Tactic) -> Proof | None:
    table, (outer, inner, weight, p, q, f, g) = context.table, means
    apart, variables = context.forms.build("abs", None, [p.poly - q.poly]), outer + inner
    sign = Instances(context, None).sign(weight)
    if sign is None or sign.over or (distance := _distance(context, means, apart, aside)) is None:
        return None
    (epsilon, close), mass = distance, branches.summed(context, outer, of(weight)) - UNIT
    shares = p.poly + q.poly - apart, apart + p.poly - q.poly, apart - p.poly + q.poly
    signs = [context.have(context.formula(">=", share, variables), aside, "share") for share in shares]
    (step, _), (top, _), (bottom, _) = extremes = [_greatest(context, x, variables) for x in (f - g, f, -g)]
    spread = top + bottom - step
    wider, whole = context.have(context.formula(">=", spread), aside), context.have(context.formula("==", mass), aside)
    if not (all(signs) and wider and whole):
        return None
    for name in *signs, *(use[0] for _, use in extremes), close:
        del context.facts[str(name)]
    bound = step + epsilon * spread
    rest = gap - branches.summed(context, variables, of(weight) * (q.poly * g - p.poly * f)) - bound
    if not (name := context.have(context.formula(">=", rest), tactic, "coupled")):
        return None
    weighed = [[fact, *map(table.quote, args)] for fact, args in sign.uses]
    names, around = [table.quote(x.poly) for x in variables], table.binders(outer)
    terms = [term("1", [name]), term("1/2", *weighed, [close, *names[: len(outer)]], [wider], over=around)]
    for share, (_, use) in zip(signs, extremes, strict=True):
        terms.append(term("1/2", *weighed, [share, *names], use, over=table.binders(variables)))
    for row, times in (p, step + top - bottom), (q, step - top + bottom):
        given = map(table.quote, row.args[: -len(inner)])
        terms.append(
            term(table.quote((of(weight) * times).scaled(-UNIT[()] / 2)), [f"{row.label}.mass", *given], over=around)
        )
    return context.finish("sum", terms=[*terms, term(table.quote(-bound), [whole])])

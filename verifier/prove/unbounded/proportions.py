"""Two histories that leave the same posterior: one belief is a multiple of the other.

The lemma divides by nothing. It says that A(f)·B(g) = A(g)·B(f) for all functions f and g, where A and B are the means
over the two beliefs. A step keeps that if it multiplies each belief by a factor that no hidden state has a say in.
"""

from __future__ import annotations

from verifier.prove.unbounded import beliefs, factors
from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, term
from verifier.prove.unbounded.formulas import put
from verifier.prove.unbounded.tracks import Track, is_history, steps_from


def _from(context: Context, lemma: str, given: list[Tree], gap: Poly, rows: list[Tree]) -> Proof | None:
    """Finish, if `gap` is a multiple of an instance of `lemma`, which is about the means over `rows`."""
    table, means = context.table, [atom for atom in next(iter(gap), ()) if atom.op == "mean"]
    wholes = [table.quote(atom.poly) for atom in means]
    places = [(row[1], context.forms.term(row[2], {})) for row in rows]
    bodies = {(x.label, x.args[0]): ("lambda", whole[1], whole[3]) for x, whole in zip(means, wholes, strict=True)}
    if not gap or bodies.keys() != set(places):
        return None if gap else context.finish("sum", terms=[])
    name = context.apply(lemma, [*given, *map(bodies.__getitem__, places)])
    instance = context.facts[name].pattern if name else None
    times = factors.quotient(gap, instance) if instance else None
    return context.finish("sum", terms=[term(table.quote(times), [name])]) if times else None


def _prove(context: Context, gap: Poly, history: Atom, tracks: list[Track]) -> Proof | None:
    def mean(track: Track, function: str) -> Tree:
        outcome = tuple((f"y{i}", "any") for i in range(track.width))
        return "mean", outcome, track.term, ("apply", ("var", function), *(("var", y) for y, _ in outcome))

    binders = tuple((function, ("function", tracks[0].width)) for function in "fg")
    known = ("forall", binders, ("==", *(("*", *map(mean, tracks, order)) for order in ("fg", "gf"))))

    def case(inner: Context, after: Tree, before: Tree) -> Proof | None:
        goal = inner.forms.gap(inner.fix(put(known, {"h": after}))[0], {})
        if before is None:
            return None if goal else inner.finish("sum", terms=[])
        return _from(inner, inner.notes["hypothesis"], [], goal, [track.at(before) for track in tracks])

    formula = ("forall", (("h", history.domain),), known)
    lemma = context.have(formula, lambda inner, _: steps_from(inner, history, known, case), "proportion")
    whole = ("app", history.label)
    return _from(context, lemma, [whole], gap, [track.at(whole) for track in tracks]) if lemma else None


def prove(context: Context, gap: Poly) -> Proof | None:
    """Prove `gap` = 0, if each of its terms has a mean over each of two beliefs after a drawn history."""
    for history in filter(is_history, gap.deep()):
        means = [[x for x in monomial if beliefs.is_mean_after(x, history)] for monomial in gap]
        tracks = list({beliefs.track_of(context, x, history): None for pair in means for x in pair})
        if len(tracks) == 2 and all(len(pair) == 2 for pair in means):
            return _prove(context, gap, history, tracks)
    return None

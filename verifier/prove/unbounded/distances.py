"""The calculus of sup norms, among the functions of an MDP's states that a statement has.

Write d(f, g) for the greatest f(s) − g(s). It obeys the triangle inequality. If f and g are backups of f′ and g′, then
often d(f, g) ≤ γ·d(f′, g′). A goal that follows from these needs no sum over states.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import permutations

from verifier.prove.unbounded import backups, conjectures, endless, maxima
from verifier.prove.unbounded.algebra import ZERO, Atom, Poly, Tree, of
from verifier.prove.unbounded.conjectures import Conjecture
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.scalars.rational import Rational

MAX_FUNCTIONS = 8


@dataclass(frozen=True)
class _Distances:
    """The conjectures about the `known` functions of `x`. `tactic` proves what takes one backup."""

    context: Context
    x: Atom
    known: backups.Backups
    tactic: Tactic

    def between(self, f: Poly, g: Poly) -> Poly:
        return endless.supremum(self.context, f - g, [self.x]) if f != g else Poly()

    def _bounds(self, context: Context, place: Tree, *distances: Poly) -> list[Tree]:
        """The terms that say that each of the `distances` is at least the difference at `place`."""
        return [term("1", [f"{maxima.describe(context, x.atoms[0])[0].name}.bound", place]) for x in distances]

    def _triangle(self, whole: Poly, parts: list[Poly], context: Context, _: Tree) -> Proof:
        best = maxima.describe(context, whole.atoms[0])[0].best
        place = "app", *context.steps[-1]["names"]
        return context.finish("sum", terms=[term("-1", [best]), *self._bounds(context, place, *parts)])

    def _at_place(self, distance: Poly, place: Atom, context: Context, _: Tree) -> Proof:
        return context.finish("sum", terms=self._bounds(context, context.table.quote(place.poly), distance))

    def _one_step(self, opened: list[Poly], context: Context, goal: Tree) -> Proof | None:
        """`tactic`, which looks into no function but those `opened`."""
        inside = {atom.head for poly in opened for atom in poly.atoms}
        shut = {y.head: y for f in self.known for y in f.atoms if y.op == "sup" and y.head not in inside}
        context.notes["opaque"] = shut
        return self.tactic(context, goal)

    def _may_follow(self, f: Poly, g: Poly) -> bool:
        """Whether the policy of `g` may do as well as that of `f`: it is the same, the best, or in an assumption."""
        context, rows = self.context, self.context.problem.rows

        def policies(poly: Poly) -> set[str]:
            equations = (
                fact for fact in context.facts.values() if fact.relation[1][:2] == ("app", poly.atoms[0].label)
            )
            sums = (y for one in (poly, *(fact.pattern for fact in equations)) for y in one.atoms if y.op == "sum")
            return {z.label for y in sums for z in y.args[0].atoms if z.op == "app" and z.label in rows}

        assumed = (fact.pattern for name, fact in context.facts.items() if name.startswith(("assumption", "premise")))
        return policies(g) <= policies(f) | {y.label for poly in assumed for y in poly.deep() if y.op == "app"}

    def conjectures(self, gap: Poly, place: Atom) -> Iterator[Conjecture]:
        context, known = self.context, self.known
        rate = context.forms.term(("app", context.problem.rates[0]), {})
        distance = {pair: self.between(*pair) for pair in permutations(known, 2)}
        patterns = [fact.pattern for fact in context.facts.values() if not fact.premise]
        norms = {y: None for poly in (gap, *patterns) for y in poly.atoms if y.op == "sup" and not y.free}
        signs = {
            context.forms.substitute(poly, dict.fromkeys(poly.free, self.x.poly))
            for poly in patterns
            if [y.domain for y in poly.free] == [self.x.domain]
        }
        for (f, g), d in distance.items():
            there = context.forms.substitute(f - g, {self.x: place.poly})
            if there.keys() <= {m[-1:] for m in gap} | gap.keys():
                yield Conjecture(d - there, partial(self._at_place, d, place), 0)
            for norm in (y for y in norms if y.bound[0].domain == self.x.domain):
                body = context.table.opened(norm, self.x)
                if body.atom and body.atom.op == "max" and f - g in body.atom.args:
                    yield Conjecture(norm.poly - d, partial(self._one_step, []), 0)
            if g - f in signs:
                yield Conjecture(-d, partial(self._one_step, []), 0)
            if (f_before := known[f]) and (g_before := known[g]) and self._may_follow(f, g):
                before = rate * distance.get((f_before, g_before), Poly())
                yield Conjecture(before - d, partial(self._one_step, [f, g]), 1 + (f == f_before and g == g_before))
        for f, g, h in permutations(known, 3):
            parts = [distance[f, g], distance[g, h]]
            yield Conjecture(parts[0] + parts[1] - distance[f, h], partial(self._triangle, distance[f, h], parts), 1)


def _functions_at(context: Context, gap: Poly) -> tuple[Atom, Atom, backups.Backups] | None:
    """If `gap` is about one state: that state, a variable, and the functions of the variable."""
    places = endless.places_in(gap)
    if len(places) != 1 or not context.problem.rates:
        return None
    known = backups.functions(context, x := context.table.variable(places[0].domain))
    return (places[0], x, known) if 2 < len(known) <= MAX_FUNCTIONS else None


def prove(context: Context, op: str, gap: Poly, tactic: Tactic, only_nested: bool = False) -> Proof | None:
    """Prove `gap op 0`, a goal about one state, by distances alone."""
    if "distances" in context.notes or not (found := _functions_at(context, gap)):
        return None
    (place, x, known), atom = found, maxima.in_the_way(context, gap)
    is_norm = atom and (atom.op == "max" or place not in atom.poly.deep())  # it has yet to give way to a difference
    if is_norm or (only_nested and not backups.is_nested(known)):
        return None
    context.notes["distances"] = None
    return conjectures.add_up(context, op, gap, _Distances(context, x, known, tactic).conjectures(gap, place), tactic)


def by_midpoint(context: Context, op: str, gap: Poly, tactic: Tactic) -> Proof | None:
    """Prove f − g ≤ B from bounds on f − u and on u − g, for a third function u. They share B, or f ≤ u."""
    against = [x for x in endless.values_in(context, gap) if x in gap.atoms and maxima.counts_against(gap, x)]
    if len(against) != 1 or not (found := _functions_at(context, gap)):
        return None
    (place, x, known), value = found, against[0]
    bound = Poly({m: c for m, c in gap.items() if place not in of(m).deep()})
    thirds = (context.forms.substitute(u, {x: place.poly}) for u, before in known.items() if before in (None, u))
    for third in (u for u in thirds if set(u.atoms).isdisjoint(gap.atoms)):
        for share in dict.fromkeys([bound.scaled(Rational(1, 2)), ZERO]):
            first = share + gap.cofactor(value) * (value.poly - third)
            inner = context.fork()
            if not (one := inner.have(inner.formula(">=", first), tactic)):
                break
            if other := inner.have(inner.formula(op, gap - first), tactic):
                return context.then(inner.finish("sum", terms=[term("1", [one]), term("1", [other])]))
    return None

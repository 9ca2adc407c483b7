"""What a history leaves behind, in closed form, by induction on the history.

The tracks are followed from the empty history, one step at a time, and generalised until every step leads from a
pattern to a pattern. In a pattern, a state is a constructor over variables, and a belief is a few weighted states.
Equal parts share a variable. The histories at which a flag is 0 have patterns of their own, so what holds only on a
deterministic machine's path is kept for that path.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations
from typing import NamedTuple

from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import COMPARISONS, for_all, put
from verifier.prove.unbounded.points import AtPoints
from verifier.prove.unbounded.splits import Rest, unblocked
from verifier.prove.unbounded.tracks import PROBE, Track, is_history, polys_in, probe, skeleton, steps_from, tracks_of

MAX_PATTERNS, MAX_ORDERED = 12, 4


class Pattern(NamedTuple):
    """The value of each track in terms of `variables`. A row has (outcome, coefficient, weight) entries, or None."""

    values: tuple[Poly | tuple[tuple[Poly, Poly, Poly], ...] | None, ...]
    variables: tuple[Atom, ...]
    weights: tuple[Atom, ...]


class Changed(Exception):
    """The invariant was too strong, and has been weakened."""


class Invariant:
    """The patterns of the `tracks` of `history`."""

    def __init__(self, context: Context, history: Atom, tracks: list[Track], aside: Tactic, goal: Tree) -> None:
        self._table, self._history, self._aside = context.table, history, aside
        self._ordered, self._capped = _has_inequality(goal), any(map(_is_cap, polys_in(context, goal)))
        self.tracks = tracks
        self._spread: set[tuple[bool, ...]] = set()
        """The flags that are 0, wherever a row has no pattern because its states have no end."""
        self._patterns: dict[Hashable, Pattern] = {}
        self._false: set[tuple[Hashable, Poly]] = set()
        self._pool: dict[tuple[int, Tree], Atom] = {}
        self._known = {*context.forms.values, *context.problem.theory.arities}

    @property
    def is_closed(self) -> bool:
        """Whether every track has a pattern, at least where no flag is 0."""
        return all(map(any, self._spread))

    def lemma(self, context: Context) -> str | None:
        """The name of the fact that the tracks have one of the patterns after every history."""
        while len(self._patterns) <= MAX_PATTERNS:
            formula = self._formula()
            try:
                return context.have(
                    ("forall", (("h", self._history.domain),), formula),
                    lambda inner, _: steps_from(inner, self._history, formula, self._prove),  # noqa: B023
                    "invariant",
                )
            except Changed:
                continue
        return None

    def _named(self, pattern: Pattern) -> dict[Atom, int]:
        """The variables that are the whole of a track, each with the first such track."""
        wholes = [(value.atom, at) for at, value in enumerate(pattern.values) if isinstance(value, Poly)]
        return {x: at for x, at in reversed(wholes) if x in pattern.variables}

    def _facts(self, key: Hashable) -> list[Poly]:
        """What is tried of the weights: that each is at least 0, at least another, and at most 1."""
        weights = [x.poly for x in self._patterns[key].weights]
        pairs = permutations(weights, 2) if self._ordered and len(weights) <= MAX_ORDERED else ()
        caps = (UNIT - x for x in weights if self._capped)
        return [gap for gap in (*weights, *(x - y for x, y in pairs), *caps) if (key, gap) not in self._false]

    def _case(self, key: Hashable) -> Tree:
        pattern, table = self._patterns[key], self._table
        named = self._named(pattern)
        images = {table.binders([x])[0][0]: self.tracks[at].term for x, at in named.items()}
        parts = []
        for at, (track, value) in enumerate(zip(self.tracks, pattern.values, strict=True)):
            if isinstance(value, tuple):
                rows = (("*", table.quote(c * w), ("just", *table.quote(x)[2:])) for x, c, w in value)
                outcome = tuple((f"y{i}", "any") for i in range(track.width))
                applied = ("apply", ("var", "f"), *(("var", y) for y, _ in outcome))
                means = (("mean", outcome, row, applied) for row in (track.term, ("+", *rows)))
                parts.append(("forall", (("f", ("function", track.width)),), ("==", *means)))
            elif value is not None and at not in named.values():
                parts.append(("==", track.term, table.quote(value)))
        parts += [table.relation(">=", gap) for gap in self._facts(key)]
        hidden = table.binders(x for x in pattern.variables if x not in named)
        return for_all(hidden, put(("and", *parts), images), "exists")

    def _formula(self) -> Tree:
        cases = list(map(self._case, self._patterns))
        return cases[0] if len(cases) == 1 else ("or", *cases)

    def assume(self, context: Context, fact: str, rest: Rest) -> Proof | None:
        """Finish in each case of `fact`, an instance of the lemma, with every track read as its pattern."""
        if context.known[fact][0] == "or":
            return context.split(
                "either", context.known[fact][1:], lambda inner, case: self.assume(inner, case, rest), fact=fact
            )
        fact = context.notes.get(("obtained", fact), fact)
        for i, part in enumerate(context.known[fact][1:]):
            if part[0] == "forall":
                row = part[2][1][2]
                stuck = context.forms.clause(row[1], [context.forms.term(x, {}) for x in row[2:]]) is None
            else:
                x = context.forms.term(part[1], {}).atom if part[0] == "==" else None
                stuck = x is not None and x.op != "make" and x not in context.forms.term(part[2], {}).deep()
            if stuck:
                context.rewrite(f"{fact}.{i}")
        return rest(context)

    def _prove(self, context: Context, history: Tree, before: Tree) -> Proof | None:
        if before is None:
            return self._close(context, history)
        return self.assume(context, context.notes["hypothesis"], lambda inner: self._close(inner, history))

    def _close(self, context: Context, history: Tree) -> Proof | None:
        """Show that the tracks have one of the patterns after `history`."""
        forms = context.forms
        states = {track: forms.term(track.at(history), {}) for track in self.tracks if not track.width}
        off = tuple(not poly for track, poly in states.items() if track.is_flag)
        rows = {
            track: forms.mean(track.at(history), {}, track.width, lambda *xs: probe(context, *xs))
            for track in self.tracks
            if track.width and off not in self._spread
        }
        polys = [*states.values(), *rows.values()]
        context.problem.spend(sum(map(len, polys)))
        blocked, proof = unblocked(context, polys, list(states.values()), lambda inner: self._close(inner, history))
        if blocked:
            return proof
        values = [self._entries(rows[track], off) if track in rows else states.get(track) for track in self.tracks]
        key = (
            off,
            *(skeleton(x) if isinstance(x, Poly) else (x and tuple(skeleton(y) for y, _ in x)) or () for x in values),
        )
        pattern, found = self._generalised(self._patterns.get(key), values)
        if self._patterns.get(key) != pattern:
            self._patterns[key], self._false = pattern, set()
            raise Changed
        named, quote = self._named(pattern), self._table.quote
        if len(self._patterns) > 1:
            context.steps.append({"rule": "choose", "place": list(self._patterns).index(key)})
        if hidden := [quote(found[x]) for x in pattern.variables if x not in named]:
            context.steps.append({"rule": "witness", "with": hidden})
        proofs = []
        for at, track in enumerate(self.tracks):
            opened = [{"rule": "fix", "names": [context.problem.name("f")]}] if track.width else []
            proofs += [] if at in named.values() or values[at] is None else [[*opened, {"rule": "sum", "terms": []}]]
        goals = {gap: context.formula(">=", forms.substitute(gap, found)) for gap in self._facts(key)}
        shown = {gap: self._aside(context.fork(), goal) for gap, goal in goals.items()}
        if None in shown.values():
            self._false.update((key, gap) for gap, proof in shown.items() if proof is None)
            raise Changed
        return context.finish("both", proofs=[*proofs, *shown.values()])

    def _entries(self, mean: Poly, off: tuple[bool, ...]) -> list[tuple[Poly, Poly]]:
        """The outcomes of a row, each with its weight."""
        outcomes = [atom for atom in mean.deep() if atom.label == PROBE]
        skeletons = {repr(skeleton(atom.poly)): atom for atom in outcomes}
        if len(skeletons) < len(outcomes) or not set(outcomes) <= set(mean.atoms):
            self._spread.add(off)
            self._patterns.clear()
            raise Changed
        return [(atom.poly, mean.cofactor(atom)) for _, atom in sorted(skeletons.items())]

    def _generalised(
        self, old: Pattern | None, values: list[Poly | list[tuple[Poly, Poly]] | None]
    ) -> tuple[Pattern, dict[Atom, Poly]]:
        """The least general pattern that covers `old` and `values`; and what its variables are in the latter."""
        variables: dict[Hashable, Atom] = {}
        found: dict[Atom, Poly] = {}

        def is_fixed(poly: Poly) -> bool:
            return all(x.op != "var" and (x.op != "app" or x.label in self._known) for x in poly.deep()) and (
                self._history not in poly.deep()
            )

        def variable(was: Poly, now: Poly, kind: str) -> Poly:
            if (key := (was, now, kind == "weight")) not in variables:
                domains = [x.domain if (x := poly.atom) and x.domain[0] == "set" else "any" for poly in (was, now)]
                place = len(variables), domains[0] if domains[0] == domains[1] else "any"
                if place not in self._pool:
                    self._pool[place] = self._table.fresh(place[1])
                variables[key] = self._pool[place]
                found[variables[key]] = now
            return variables[key].poly

        def state(was: Poly, now: Poly) -> Poly:
            if skeleton(now) is not None:
                first, second = was.atom, now.atom
                assert first is not None and second is not None
                return self._table.get(second.op, second.label, map(state, first.args, second.args)).poly
            is_start = now.made is not None or not now  # a start is rarely where a state stays
            return now if was == now and is_fixed(now) and not is_start else variable(was, now, "state")

        def entry(was: tuple[Poly, Poly, Poly] | None, outcome: Poly, weight: Poly) -> tuple[Poly, Poly, Poly]:
            before, coefficient, share = was or (
                outcome,
                weight if is_fixed(weight) else UNIT,
                None,
            )
            if (rest := weight.over(coefficient)) is None:
                coefficient, share, rest = UNIT, share and coefficient * share, weight
            return state(before, outcome), coefficient, variable(share or rest, rest, "weight")

        made: list[Poly | tuple[tuple[Poly, Poly, Poly], ...] | None] = []
        for at, value in enumerate(values):
            was = old.values[at] if old else None
            if value is None or (self.tracks[at].is_flag and not value):
                made.append(None if value is None else ZERO)
            elif isinstance(value, Poly):
                made.append(state(was if isinstance(was, Poly) else value, value))
            else:
                made.append(tuple(entry(was[i] if isinstance(was, tuple) else None, *x) for i, x in enumerate(value)))
        weights = tuple(x for key, x in variables.items() if key[2])  # type: ignore[index]
        return Pattern(tuple(made), tuple(variables.values()), weights), found


def _tracked(context: Context, goal: Tree) -> Iterator[tuple[Atom, list[Track]]]:
    """Each drawn history in `goal` that has yet to be followed, with its tracks there and in what is assumed."""
    polys = list(polys_in(context, goal))
    for history in sorted({atom for poly in polys for atom in poly.deep() if is_history(atom)}):
        if ("followed", history.label) not in context.notes:
            assumed = (known for name, known in context.known.items() if name.startswith(("assumption", "premise")))
            tracks = tracks_of(context, history, [*polys, *(x for known in assumed for x in polys_in(context, known))])
            if len(tracks) > 2:
                yield history, tracks


def _lemma(
    context: Context, goal: Tree, history: Atom, tracks: list[Track], aside: Tactic
) -> tuple[Invariant, str] | None:
    """An invariant of the `tracks` and its name. One that is known serves, if it tells the same paths apart."""
    key = "invariant", history.domain, tuple(track for track in tracks if track.is_flag)
    if (known := context.notes.get(key)) and set(tracks) <= set(known[0].tracks) and known[0].is_closed:
        return known
    invariant = Invariant(context, history, tracks, AtPoints(aside), goal)
    if not (lemma := invariant.lemma(context)):
        return None
    context.notes[key] = invariant, lemma
    return invariant, lemma


def prepare(context: Context, goal: Tree, aside: Tactic) -> None:
    """Prove the invariants of all the parts of `goal` at once, for `through` to use in each."""
    for history, tracks in _tracked(context, goal):
        _lemma(context, goal, history, tracks, aside)


def through(context: Context, goal: Tree, aside: Tactic, rest: Rest) -> Proof | None:
    """Finish with `rest`, once the tracks in `goal` and in the facts are read in closed form."""
    for history, tracks in _tracked(context, goal):
        context.notes["followed", history.label] = None
        if found := _lemma(context, goal, history, tracks, aside):
            fact = context.apply(found[1], [("app", history.label)])
            assert fact is not None
            return found[0].assume(context, fact, lambda inner: _denied(inner) or through(inner, goal, aside, rest))
    return rest(context)


def _denied(context: Context) -> Proof | None:
    """The proof of any goal, if a fact now reads 0 > 0, as that a flag is positive does off the path."""
    for fact in context.facts.values():
        if fact.op == ">" and not (fact.binders or fact.premise or fact.pattern):
            context.steps.append({"rule": "contradict", "name": context.problem.name("denial")})
            return context.finish("sum", terms=[term("1", [fact.name])])
    return None


def _has_inequality(formula: Tree) -> bool:
    if formula[0] in ("and", "or", "implies", "forall"):
        return any(map(_has_inequality, formula[2:] if formula[0] in ("implies", "forall") else formula[1:]))
    return formula[0] in COMPARISONS and formula[0] != "==" and "0" not in formula[1:]


def _is_cap(gap: Poly) -> bool:
    """Whether `gap` is a positive number, less some means."""
    return (
        gap.get((), 0) > 0 and any(gap) and all(any(x.op == "mean" for x in monomial) for monomial in gap if monomial)
    )

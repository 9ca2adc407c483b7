"""What a history leaves behind, in closed form, by induction on the history.

A *track* is a state, a memory or a belief after the history, or a map of it. The tracks are followed from the empty
history, one step at a time, and generalised until every step leads from a pattern to a pattern. In a pattern, a state
is a constructor over variables, and a belief is a few weighted states. Equal parts share a variable.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

from verifier.prove.unbounded.algebra import UNIT, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic
from verifier.prove.unbounded.formulas import COMPARISONS, for_all, put
from verifier.prove.unbounded.points import AtPoints

EMPTY = ("make", "empty")
PROBE = "#outcome"
"""The name of a function about which nothing is known. Its mean over a row shows the row's outcomes."""
MAX_PATTERNS, MAX_ORDERED = 12, 4
Rest = Callable[[Context], Proof | None]
"""The rest of a proof."""


class Track(NamedTuple):
    """A `term` in the variable "h". It is a row if it has a `width`."""

    term: Tree
    width: int = 0

    def at(self, history: Tree) -> Tree:
        return put(self.term, {"h": history})


class Pattern(NamedTuple):
    """The value of each track, or for a row its (outcome, coefficient, weight) entries, in terms of `variables`."""

    values: tuple[Poly | tuple[tuple[Poly, Poly, Poly], ...], ...]
    variables: tuple[Atom, ...]
    weights: tuple[Atom, ...]


class Changed(Exception):
    """The invariant was too strong, and has been weakened."""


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


def tracks_of(context: Context, history: Atom, polys: Iterable[Poly]) -> list[Track]:
    """The tracks of `history` in `polys`, inner ones first."""
    found = {history: Track(("var", "h"))}
    rows: dict[Track, None] = {}
    for atom in sorted({atom for poly in polys for atom in poly.deep()}):
        args = atom.args[:-1] if atom.op == "mean" else atom.args
        if args and args[0].atom in found and not any(arg.free for arg in args):
            term = abstracted(("app", atom.label, *map(context.table.quote, args)), history)
            if atom.op == "mean":
                rows[Track(term, len(atom.bound))] = None
            elif atom.op == "app" and _builds_histories(context, atom.label):
                found[atom] = Track(term)
    first, *others = found.values()
    return [first, Track(("length", first.term)), *others, *rows]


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


def each_option(context: Context, fact: str, rest: Rest) -> Proof | None:
    """Finish by the cases of `fact`, which lists the values of a constant."""

    def chosen(inner: Context, case: str) -> Proof | None:
        inner.rewrite(case)
        return rest(inner)

    return context.split("either", context.known[fact][1:], chosen, fact=fact)


def each_answer(context: Context, test: Atom, rest: Rest) -> Proof | None:
    """Finish by the cases of a condition, reading it as 1 in one and as 0 in the other."""
    op, *sides = context.table.condition(test)
    rules = {"==": (("if.equal", "=="), ("if.unequal", "!=")), ">=": (("if.at_least", ">="), ("if.below", "<"))}[op]
    facts = {(relation, *sides): fact for fact, relation in rules}

    def answered(inner: Context, case: str) -> Proof | None:
        value = inner.apply(facts[inner.known[case]], sides, lambda premise, _: premise.finish("known", fact=case))
        assert value is not None
        inner.rewrite(value)
        return rest(inner)

    return context.split("cases", list(facts), answered, formula=(op, *sides))


def _parts(poly: Poly) -> Iterator[Atom]:
    """The atoms that a pattern could meet in `poly`."""
    if (made := poly.made) and made.label != "then":
        yield from (x for arg in made.args for x in _parts(arg))
    elif poly.atom:
        yield poly.atom


def unblocked(context: Context, polys: list[Poly], states: list[Poly], rest: Rest) -> tuple[bool, Proof | None]:
    """Split on a listed letter that keeps a clause in `polys` from applying, or on a condition in `states`, if any."""
    clauses = context.problem.theory.clauses
    for atom in (x for poly in polys for x in poly.deep() if x.op in ("app", "mean") and x.label in clauses):
        for letter in (x for arg in atom.args[: -1 if atom.bound else None] for x in _parts(arg)):
            if letter.op == "app" and letter.domain[0] == "list" and not letter.free:
                fact = f"{letter.label}.options"
                listed = context.apply(fact, list(map(context.table.quote, letter.args))) if letter.args else fact
                return True, each_option(context, listed or fact, rest)
    if test := next((x for poly in states for x in poly.deep() if x < 0 and not x.free), None):
        return True, each_answer(context, test, rest)
    return False, None


class Invariant:
    """The patterns of the `tracks` of `history`. The rows in `spread` have none, as their states have no end."""

    def __init__(self, context: Context, history: Atom, tracks: list[Track], aside: Tactic, ordered: bool) -> None:
        self._table, self._history, self._aside, self._ordered = context.table, history, aside, ordered
        self.tracks, self.spread = tracks, False
        self._patterns: dict[Hashable, Pattern] = {}
        self._false: set[tuple[Hashable, Poly]] = set()
        self._pool: dict[tuple[int, Tree], Atom] = {}
        self._known = {*context.forms.values, *context.problem.theory.arities}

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
        """What is tried of the weights: that none is negative, and that one is at least another."""
        weights = [x.poly for x in self._patterns[key].weights]
        pairs = permutations(weights, 2) if self._ordered and len(weights) <= MAX_ORDERED else ()
        return [gap for gap in (*weights, *(x - y for x, y in pairs)) if (key, gap) not in self._false]

    def _case(self, key: Hashable) -> Tree:
        pattern, table = self._patterns[key], self._table
        named = self._named(pattern)
        images = {table.binders([x])[0][0]: self.tracks[at].term for x, at in named.items()}
        parts = []
        for at, (track, value) in enumerate(zip(self.tracks, pattern.values, strict=True)):
            if not isinstance(value, Poly):
                rows = (("*", table.quote(c * w), ("just", *table.quote(x)[2:])) for x, c, w in value)
                outcome = tuple((f"y{i}", "any") for i in range(track.width))
                applied = ("apply", ("var", "f"), *(("var", y) for y, _ in outcome))
                means = (("mean", outcome, row, applied) for row in (track.term, ("+", *rows)))
                parts.append(("forall", (("f", ("function", track.width)),), ("==", *means)))
            elif at not in named.values():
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
        polys = [
            forms.mean(track.at(history), {}, track.width, lambda *xs: probe(context, *xs))
            if track.width
            else forms.term(track.at(history), {})
            for track in self.tracks
        ]
        context.problem.spend(sum(map(len, polys)))
        states = [poly for poly, track in zip(polys, self.tracks, strict=True) if not track.width]
        blocked, proof = unblocked(context, polys, states, lambda inner: self._close(inner, history))
        if blocked:
            return proof
        values = [self._entries(poly) if track.width else poly for poly, track in zip(polys, self.tracks, strict=True)]
        key = tuple(skeleton(x) if isinstance(x, Poly) else tuple(skeleton(y) for y, _ in x) for x in values)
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
            proofs += [] if at in named.values() else [[*opened, {"rule": "sum", "terms": []}]]
        goals = {gap: context.formula(">=", forms.substitute(gap, found)) for gap in self._facts(key)}
        shown = {gap: self._aside(context.fork(), goal) for gap, goal in goals.items()}
        if None in shown.values():
            self._false.update((key, gap) for gap, proof in shown.items() if proof is None)
            raise Changed
        return context.finish("both", proofs=[*proofs, *shown.values()])

    def _entries(self, mean: Poly) -> list[tuple[Poly, Poly]]:
        """The outcomes of a row, each with its weight."""
        outcomes = [atom for atom in mean.deep() if atom.label == PROBE]
        skeletons = {repr(skeleton(atom.poly)): atom for atom in outcomes}
        if len(skeletons) < len(outcomes) or not set(outcomes) <= set(mean.atoms):
            self.tracks, self.spread = [track for track in self.tracks if not track.width], True
            self._patterns.clear()
            raise Changed
        return [(atom.poly, mean.cofactor(atom)) for _, atom in sorted(skeletons.items())]

    def _generalised(
        self, old: Pattern | None, values: list[Poly | list[tuple[Poly, Poly]]]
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

        made: list[Poly | tuple[tuple[Poly, Poly, Poly], ...]] = []
        for at, value in enumerate(values):
            was = old.values[at] if old else None
            if isinstance(value, Poly):
                made.append(state(was if isinstance(was, Poly) else value, value))
            else:
                made.append(tuple(entry(was[i] if isinstance(was, tuple) else None, *x) for i, x in enumerate(value)))
        weights = tuple(x for key, x in variables.items() if key[2])  # type: ignore[index]
        return Pattern(tuple(made), tuple(variables.values()), weights), found


def through(context: Context, goal: Tree, aside: Tactic, rest: Rest) -> Proof | None:
    """Finish with `rest`, once the tracks in `goal` and in the facts are read in closed form."""
    polys = list(polys_in(context, goal))
    for history in sorted({atom for poly in polys for atom in poly.deep() if is_history(atom)}):
        if ("followed", history.label) in context.notes:
            continue
        polys += [
            poly
            for name, known in context.known.items()
            if name.startswith(("assumption", "premise"))
            for poly in polys_in(context, known)
        ]
        if len(tracks := tracks_of(context, history, polys)) > 2:
            context.notes["followed", history.label] = None
            invariant = Invariant(context, history, tracks, AtPoints(aside), ordered=_has_inequality(goal))
            if lemma := invariant.lemma(context):
                fact = context.apply(lemma, [("app", history.label)])
                assert fact is not None
                return invariant.assume(context, fact, lambda inner: through(inner, goal, aside, rest))
    return rest(context)


def _has_inequality(formula: Tree) -> bool:
    if formula[0] in ("and", "or", "implies", "forall"):
        return any(map(_has_inequality, formula[2:] if formula[0] in ("implies", "forall") else formula[1:]))
    return formula[0] in COMPARISONS and formula[0] != "==" and "0" not in formula[1:]

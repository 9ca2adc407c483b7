"""Means over beliefs that have no closed form, compared by a coupling.

The lemma is about all functions f₁, f₂, … of the hidden states: if they are related at related states, then their
means are related after every history. A step replaces each function by its mean one step on, and the relations are
those that one step keeps.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from verifier.prove.unbounded import points
from verifier.prove.unbounded.algebra import ZERO, Atom, Monomial, Poly, Tree, gather, total, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.pasts import Changed
from verifier.prove.unbounded.tracks import Track, abstracted, is_history, probe, skeleton, steps_from

MAX_RELATIONS = 24
STEM = "#f"
"""In a relation, the k-th function is the symbol with this name and then k."""


def track_of(context: Context, mean: Atom, history: Atom) -> Track:
    """The row of `mean`, as a function of `history`."""
    row = ("app", mean.label, *map(context.table.quote, mean.args[:-1]))
    return Track(abstracted(row, history), len(mean.bound))


def is_mean_after(atom: Atom, history: Atom) -> bool:
    """Whether `atom` is a mean over a belief after `history`, or after a map of it."""
    return atom.op == "mean" and len(atom.args) == 2 and not atom.free and history in atom.args[0].deep()


def _with_functions(tree: Tree, functions: list[Tree]) -> Tree:
    if isinstance(tree, str):
        return tree
    parts = tuple(_with_functions(part, functions) for part in tree)
    is_call = tree[0] == "app" and tree[1].startswith(STEM)
    return _call(functions[int(tree[1].removeprefix(STEM))], parts[2:]) if is_call else parts


def _call(function: Tree, arguments: Iterable[Tree]) -> Tree:
    return (*function, *arguments) if function[0] == "app" else ("apply", function, *arguments)


class _Function:
    """The function whose mean over a row is the part of `gap` in these `means` of it."""

    def __init__(self, context: Context, gap: Poly, means: list[Atom], width: int) -> None:
        self._forms, self._table = context.forms, context.table
        self._variables = tuple(context.table.fresh("any") for _ in range(width))
        bodies = (self._table.rename(x.args[-1], dict(zip(x.bound, self._variables, strict=True))) for x in means)
        self._body = total(gap.cofactor(mean) * body for mean, body in zip(means, bodies, strict=True))

    def __call__(self, *outcome: Poly) -> Poly:
        return self._forms.substitute(self._body, dict(zip(self._variables, outcome, strict=True)))

    @property
    def term(self) -> Tree:
        return "lambda", self._table.binders(self._variables), self._table.quote(self._body)


class _Coupling:
    """The goal is that the sum of the `coefficients` times the means of the `wanted` functions is `op` 0."""

    def __init__(self, context: Context, history: Atom, op: str, gap: Poly, tactic: Tactic) -> None:
        self._context, self._history, self._op, self._tactic = context, history, op, points.AtPoints(tactic)
        rows: dict[Track, list[Atom]] = {}
        for mean in (atom for atom in gap.atoms if is_mean_after(atom, history)):
            rows.setdefault(track_of(context, mean, history), []).append(mean)
        self._tracks, self._coefficients, self._wanted = list(rows), [], []
        for track, means in rows.items():
            outside = len(means) == 1 and history not in gap.cofactor(means[0]).deep()
            self._coefficients.append(context.table.quote(gap.cofactor(means[0])) if outside else "1")
            self._wanted.append(_Function(context, means[0].poly if outside else gap, means, track.width))
        self._relations: dict[Poly, bool] = {}
        """Each that has been met, and whether it is still believed."""
        self._pool: dict[tuple[int, Tree], Atom] = {}

    def _claim(self, history: Tree, functions: list[Tree]) -> Tree:
        """The formula that the relations give the comparison after `history`."""
        means = []
        for track, coefficient, function in zip(self._tracks, self._coefficients, functions, strict=True):
            outcome = tuple((f"y{i}", "any") for i in range(track.width))
            applied = _call(function, (("var", y) for y, _ in outcome))
            means.append(("*", coefficient, ("mean", outcome, track.at(history), applied)))
        premises = (_with_functions(self._formula(relation), functions) for relation in self._believed())
        return "implies", ("and", *premises), (self._op, ("+", *means), "0")

    def _believed(self) -> list[Poly]:
        return [relation for relation, holds in self._relations.items() if holds]

    def _formula(self, relation: Poly) -> Tree:
        return self._context.formula(self._op, relation, sorted(relation.free))

    def prove(self) -> Proof | None:
        context, history = self._context, self._history
        binders = tuple((f"f{k}", ("function", track.width)) for k, track in enumerate(self._tracks))
        while len(self._relations) <= MAX_RELATIONS:
            formula = ("forall", binders, self._claim(("var", "h"), [("var", f) for f, _ in binders]))
            try:
                lemma = context.have(
                    ("forall", (("h", history.domain),), formula),
                    lambda inner, _: steps_from(inner, history, formula, self._case),  # noqa: B023
                    "coupling",
                )
            except Changed:
                continue
            terms = [("app", history.label), *(function.term for function in self._wanted)]
            name = lemma and context.apply(lemma, terms, self._tactic)
            return context.finish("sum", terms=[term("1", [name])]) if name else None
        return None

    def _case(self, context: Context, history: Tree, before: Tree) -> Proof | None:
        """The base, if nothing comes `before`; otherwise the step."""

        def probed(k: int) -> Poly:
            row, width = self._tracks[k].at(history), self._tracks[k].width
            return context.forms.mean(row, {}, width, lambda *xs: probe(context, *xs, label=f"{STEM}{k}"))

        means = list(map(probed, range(len(self._tracks))))
        names = [context.declare(("function", track.width), stem="f")[0] for track in self._tracks]
        functions = [("app", name) for name in names]
        context.steps.append({"rule": "fix", "names": names})
        _, premise, goal = self._claim(history, functions)
        context.step("assume", "related", premise)
        if before is None:
            self._meet(context, total(context.forms.term(c, {}) * mean for c, mean in zip(self._coefficients, means)))  # noqa: B905
            return self._tactic(context, goal)
        onward = []
        for track, mean in zip(self._tracks, means, strict=True):
            earlier = context.forms.term(track.at(before)[2], {})
            atoms = [x for x in mean.atoms if x.op == "mean" and x.label == track.term[1] and x.args[0] == earlier]
            onward.append(_Function(context, mean, atoms, track.width))
        proofs = []
        for relation in self._believed():
            self._meet(context, self._applied(relation, onward))
        terms = [_with_functions(function.term, functions) for function in onward]
        for relation in self._believed():
            proofs.append(self._tactic(context.fork(), _with_functions(self._formula(relation), terms)))
            if proofs[-1] is None:
                self._relations[relation] = False
                raise Changed
        name = context.apply(context.notes["hypothesis"], terms, lambda inner, _: inner.finish("both", proofs=proofs))
        return context.finish("sum", terms=[term("1", [name])]) if name else None

    def _applied(self, relation: Poly, functions: list[_Function]) -> Poly:
        return total(functions[int(x.label.removeprefix(STEM))](*x.args).scaled(c) for (x,), c in relation.items())

    def _meet(self, context: Context, gap: Poly) -> None:
        """Take up the relations of which `gap` may be a weighted sum, if they hold of the wanted functions."""
        met = {self._general(relation): None for form in self._opened(context, gap) for relation in _groups(form)}
        new = [relation for relation in met if relation not in self._relations]
        for relation in new:
            goal = self._context.formula(self._op, self._applied(relation, self._wanted), sorted(relation.free))
            self._relations[relation] = self._tactic(self._context.fork(), goal) is not None
        if any(map(self._relations.get, new)):
            raise Changed

    def _opened(self, context: Context, gap: Poly) -> Iterator[Poly]:
        """`gap`, with each sum replaced by any one of its terms; for an inequality, also by those that it mentions."""
        domain = next((x.bound[0].domain for x in gap.atoms if x.op == "sum" and _has_function(x)), None)
        if domain is None:
            yield gap
            return
        inside, rest = points.summand(context, gap, x := context.table.fresh(domain))
        if inside:
            for point in x.poly, *(points.members(context, rest, domain) if self._op != "==" else ()):
                yield from self._opened(context, rest + context.forms.substitute(inside, {x: point}))

    def _general(self, relation: Poly) -> Poly:
        """`relation`, with a variable for each part of a state, and 1 or −1 as its first coefficient."""
        table, variables = self._context.table, dict[Poly, Poly]()

        def general(poly: Poly) -> Poly:
            if (made := poly.made) and skeleton(poly) is not None:
                return table.get("make", made.label, map(general, made.args)).poly
            if poly not in variables:
                place = len(variables), x.domain if (x := poly.atom) and x.domain[0] == "set" else "any"
                variables[poly] = self._pool.setdefault(place, table.fresh(place[1])).poly
            return variables[poly]

        terms = sorted(
            relation.items(), key=lambda term: (term[0][0].label, repr(list(map(skeleton, term[0][0].args))))
        )
        scale = terms[0][1] if self._op == "==" else abs(terms[0][1])
        return gather(((table.get("app", x.label, map(general, x.args)),), c / scale) for (x,), c in terms)


def _is_function(atom: Atom) -> bool:
    return atom.op == "app" and atom.label.startswith(STEM)


def _has_function(atom: Atom) -> bool:
    return any(map(_is_function, atom.poly.deep()))


def _groups(gap: Poly) -> list[Poly]:
    """The combinations of the functions that have one weight each in `gap`."""
    groups: dict[Monomial | None, Poly] = {}
    for monomial, c in gap.items():
        for function in filter(_is_function, monomial):
            weight = without(monomial, (function,))
            groups[weight] = groups.get(weight, ZERO) + function.poly.scaled(c)
    return [group for group in groups.values() if group]


def couple(context: Context, op: str, gap: Poly, tactic: Tactic) -> Proof | None:
    """Prove `gap op 0`, if each of its terms has one mean over a belief after a drawn history."""
    for history in filter(is_history, gap.deep()):
        if op != ">" and all(sum(is_mean_after(x, history) for x in monomial) == 1 for monomial in gap):
            return _Coupling(context, history, op, gap, tactic).prove()
    return None

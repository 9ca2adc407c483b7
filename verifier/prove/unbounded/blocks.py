"""An optimal value over hidden states, where the agent knows the state again at the end of each block of steps.

Inside a block the belief is a few weighted states. For each such shape, from the end of the block back to its start, a
lemma gives the optimal value in terms of the weights and of the values at the block's end. Each lemma unfolds one step.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from verifier.prove.unbounded import factors, horizon, invariants, optima
from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Monomial, Poly, Tree, of, total, without
from verifier.prove.unbounded.context import Context, Proof, Step, Tactic, term
from verifier.prove.unbounded.tracks import PROBE, probe, skeleton

MAX_BLOCK = 32
NO_TERMS = {"rule": "sum", "terms": []}


class _Fails(Exception):
    """The beliefs are not of this kind."""


class Shape(NamedTuple):
    """Each of the `outcomes` has the weight in `weights` at its place. Their variables are the `parts`."""

    outcomes: tuple[Poly, ...]
    weights: Monomial
    parts: Monomial


class Lemma(NamedTuple):
    """The fact that the optimal value is `value`, after any history whose belief has this `shape`."""

    name: str
    shape: Shape
    value: Poly


class _Blocks:
    """The optimal value `value` is its belief's weight times `target`, whose values take one step for its `width`."""

    def __init__(self, context: Context, value: Atom, width: int, aside: Tactic, tactic: Tactic) -> None:
        self._table, self._value, self._width, self._aside, self._tactic = context.table, value, width, aside, tactic
        self._belief = context.problem.definitions[value.label]["belief"]
        self._pool: dict[tuple[str, int, Tree], Atom] = {}
        self._history, self._n, self._k, self._t = map(context.table.fresh, ("any", "nat", "nat", "nat"))
        self.shape, self.found = self._shape_after(context, value.args[-1])
        self.target = ZERO
        self._lemmas: dict[tuple[Shape, int], Lemma] = {}
        self._counters: list[tuple[Poly, str]] = []
        """For each j, a constant for the steps left with j to go in the block, and the fact that says so."""
        self._hypothesis, self._fixed = "", dict[Atom, Poly]()

    def _shape_after(self, context: Context, history: Poly) -> tuple[Shape, dict[Atom, Poly]]:
        """The shape of the belief after `history`, and what its variables are there."""
        mean = context.forms.row_mean(self._belief, [history], 2, lambda *xs: probe(context, *xs))
        outcomes = sorted((x for x in mean.deep() if x.label == PROBE), key=lambda x: repr(skeleton(x.poly)))
        if not set(outcomes) <= set(mean.atoms):
            raise _Fails
        context.problem.spend(len(mean) + 5)
        parts: dict[Poly, Atom] = {}

        def variable(kind: str, place: int, domain: Tree) -> Atom:
            return self._pool.setdefault((kind, place, domain), self._table.fresh(domain))

        def general(poly: Poly) -> Poly:
            if skeleton(poly) is not None and (made := poly.atom):
                return self._table.get(made.op, made.label, map(general, made.args)).poly
            if poly.number is None and poly not in parts:
                parts[poly] = variable(
                    "part", len(parts), x.domain if (x := poly.atom) and x.domain[0] == "set" else "any"
                )
            return parts[poly].poly if poly in parts else poly

        patterns = tuple(general(x.poly) for x in outcomes)
        weights = tuple(variable("weight", at, "any") for at in range(len(outcomes)))
        found = {x: poly for poly, x in parts.items()} | dict(zip(weights, map(mean.cofactor, outcomes), strict=True))
        return Shape(patterns, weights, tuple(parts.values())), found

    def _at(self, context: Context, steps: Poly, time: Poly, history: Poly) -> Poly:
        clock = [time, *self._value.args[2:-1]] if len(self._value.args) > 2 else []
        return context.forms.build("app", self._value.label, [steps, *clock, history])

    def _formula(self, shape: Shape, left: Poly, value: Poly, *premises: Tree, outer: Monomial = ()) -> Tree:
        """For all histories whose belief has this `shape`, on the `premises`, `left` is `value`."""
        quote, outcome = self._table.quote, (("first", "any"), ("state", "any"))
        entries = (("*", quote(w.poly), ("just", *quote(x)[2:])) for x, w in zip(*shape[:2], strict=True))
        applied = ("apply", ("var", "f"), ("var", "first"), ("var", "state"))
        rows = ("app", self._belief, quote(self._history.poly)), ("+", *entries)
        same = ("forall", (("f", ("function", 2)),), ("==", *(("mean", outcome, row, applied) for row in rows)))
        premise = ("and", same, *((">=", quote(w.poly), "0") for w in shape.weights), *premises)
        binders = self._table.binders((*outer, self._history, *shape.weights, *shape.parts))
        return "forall", binders, ("implies", premise, ("==", quote(left), quote(value)))

    def _use(self, context: Context, name: str, given: list[Poly], weights: list[Poly], *more: Proof) -> str:
        """The conclusion of such a formula for the terms `given`. `more` are the proofs of its further premises."""
        proofs = [[{"rule": "fix", "names": [context.problem.name("f")]}, NO_TERMS]]
        for weight in weights:
            if (proof := self._aside(context.fork(), context.formula(">=", weight))) is None:
                raise _Fails
            proofs.append(proof)
        terms = list(map(self._table.quote, given))
        used = context.apply(name, terms, lambda inner, _: inner.finish("both", proofs=[*proofs, *more]))
        assert used is not None
        return used

    def _opened(self, context: Context, formula: Tree, variables: Monomial) -> tuple[dict[Atom, Poly], str]:
        """Open such a formula. Returns the constants for its `variables`, and the name of its premise."""
        goal, constants = context.fix(formula)
        premise = context.step("assume", "premise", goal[1])
        context.rewrite(f"{premise}.0")
        return {x: context.forms.term(term, {}) for x, term in zip(variables, constants, strict=True)}, premise

    def prove(self, context: Context, time: Poly, count: Poly) -> str | None:
        """The name of the fact that `value` is what it should be, at this `time` and `count` of blocks."""
        n, k, t, (weight,) = self._n.poly, self._k.poly, self._t.poly, self.shape.weights
        left = self._at(context, k, t.scaled(self._width), self._history.poly)
        counted = ("==", self._table.quote(k), self._table.quote(n.scaled(self._width)))
        formula = self._formula(self.shape, left, weight.poly * self.target, counted, outer=(self._n, self._k, self._t))
        if not (lemma := context.have(formula, horizon.by_induction(self._step, self._base), "invariant")):
            return None
        given = [count, self._value.args[0], time, self._value.args[-1], *map(self.found.__getitem__, self._variables)]
        return self._use(context, lemma, given, [self.found[weight]], [NO_TERMS])

    @property
    def _variables(self) -> Monomial:
        return *self.shape.weights, *self.shape.parts

    def _base(self, context: Context, goal: Tree) -> Proof:
        _, premise = self._opened(context, goal, (self._k, self._t, self._history, *self._variables))
        context.rewrite(f"{premise}.2")
        return context.finish("sum", terms=[])

    def _step(self, context: Context, goal: Tree) -> Proof | None:
        forms, self._hypothesis = context.forms, context.notes["hypothesis"]
        n = forms.term(goal[2][1][3][2], {}).scaled(1 / UNIT[()] / self._width) - UNIT
        fixed, premise = self._opened(context, goal, (self._k, self._t, self._history, *self._variables))
        self._fixed, plain = fixed | {self._n: n}, context.fork()
        self._counters = [self._counter(context, n.scaled(self._width) + UNIT.scaled(j)) for j in range(self._width)]
        self._counters.append((fixed[self._k], f"{premise}.2"))
        whole, value = self._instance(
            context, self._at(context, *self._place(self._width), fixed[self._history]), self._width
        )
        wanted = forms.substitute(self.shape.weights[0].poly * self.target, fixed | {self._n: n + UNIT})
        last = context.formula("==", value - wanted)
        if (proof := self._tactic(plain, last)) is None:
            return None
        agree = context.step("have", "lemma", last, formula=last, proof=proof)
        return context.finish("sum", terms=[term("1", [whole]), term("1", [agree])])

    def _counter(self, context: Context, steps: Poly) -> tuple[Poly, str]:
        """A constant that equals `steps`. At such a number itself, the checker would unfold many steps at once."""
        written = self._table.quote(steps)
        exists = ("exists", (("k", "nat"),), ("==", ("var", "k"), written))
        name = context.step(
            "have", "count", exists, formula=exists, proof=[{"rule": "witness", "with": [written]}, NO_TERMS]
        )
        return context.forms.term(("app", *context.steps[-1]["names"]), {}), context.notes["obtained", name]

    def _place(self, j: int) -> tuple[Poly, Poly]:
        """The steps left and the time, with `j` steps to go in the block."""
        return self._counters[j][0], self._fixed[self._t].scaled(self._width) + UNIT.scaled(self._width - j)

    def _instance(self, context: Context, value: Poly, j: int) -> tuple[str, Poly]:
        """The fact that gives `value`, an optimal value with `j` steps to go in the block; and what it gives."""
        history = value.atoms[0].args[-1]
        shape, found = self._shape_after(context, history)
        lemma = self._lemmas.get((shape, j)) or self._derive(context, shape, j)
        given = [history, *(found[x] for x in (*shape.weights, *shape.parts))]
        name = self._use(context, lemma.name, given, [found[w] for w in shape.weights])
        return name, context.forms.substitute(lemma.value, found)

    def _derive(self, context: Context, shape: Shape, j: int) -> Lemma:
        """Prove the lemma of `shape`, and first those of the shapes that follow it."""
        variables = (self._history, *shape.weights, *shape.parts)
        left = self._at(context, *self._place(j), self._history.poly)
        if j:
            backup, _ = self._unfolded(scratch := context.fork(), self._formula(shape, left, ZERO), variables, j)
            for later in dict.fromkeys(self._shape_after(scratch, x.args[-1])[0] for x in self._later(scratch, backup)):
                _ = self._lemmas.get((later, j - 1)) or self._derive(context, later, j - 1)
        inner = context.fork()
        if j:
            backup, fixed = self._unfolded(inner, self._formula(shape, left, ZERO), variables, j)
            value, terms = self._without_values(inner, backup, j - 1)
        else:
            fixed, _ = self._opened(inner, self._formula(shape, left, ZERO), variables)
            value, terms = self._at_the_end(inner, shape, fixed)
        general = context.forms.substitute(value, {x.atoms[0]: variable.poly for variable, x in fixed.items()}, True)
        formula = self._formula(shape, left, general)
        name = context.step("have", "block", formula, formula=formula, proof=inner.finish("sum", terms=terms))
        del context.facts[name]
        return self._lemmas.setdefault((shape, j), Lemma(name, shape, general))

    def _at_the_end(self, context: Context, shape: Shape, fixed: dict[Atom, Poly]) -> tuple[Poly, list[Step]]:
        if shape.outcomes and shape != self.shape:
            raise _Fails
        found = self._fixed | {self.shape.weights[0]: ZERO} | fixed | {self._t: self._fixed[self._t] + UNIT}
        (steps, counted), weight = self._counters[0], found[self.shape.weights[0]]
        given = [steps, *(found[x] for x in (self._t, self._history, *self._variables))]
        name = self._use(context, self._hypothesis, given, [weight], [{"rule": "sum", "terms": [term("1", [counted])]}])
        return weight * context.forms.substitute(self.target, found), [term("1", [name])]

    def _unfolded(self, context: Context, formula: Tree, variables: Monomial, j: int) -> tuple[Poly, dict[Atom, Poly]]:
        """Open the lemma `formula`, and give the backup that its optimal value is."""
        fixed, _ = self._opened(context, formula, variables)
        (steps, mine), (fewer, theirs) = self._counters[j], self._counters[j - 1]
        again = ("==", self._table.quote(steps), self._table.quote(fewer + UNIT))
        proof = [{"rule": "sum", "terms": [term("1", [mine]), term("-1", [theirs])]}]
        context.rewrite(context.step("have", "count", again, formula=again, proof=proof))
        return self._at(context, fewer + UNIT, self._place(j)[1], fixed[self._history]), fixed

    def _later(self, context: Context, poly: Poly) -> Iterator[Atom]:
        return invariants.calls(context, poly, lambda atom: atom.op == "app" and atom.label == self._value.label)

    def _without_values(self, context: Context, backup: Poly, j: int) -> tuple[Poly, list[Step]]:
        """What `backup` is once the lemmas are used, and the terms of their difference."""
        top = backup.atom
        if top is None or top.op not in ("sup", "max"):
            return self._replaced(context, backup, j)
        if top.op == "sup":
            return self._under_supremum(context, top, j)
        for atom in {x: None for arg in top.args for x in arg.atoms if any(self._later(context, x.poly))}:
            value, terms = self._replaced(context, atom.poly, j)
            equation = ("==", self._table.quote(atom.poly), self._table.quote(value))
            context.rewrite(
                context.step("have", "lemma", equation, formula=equation, proof=[{"rule": "sum", "terms": terms}])
            )
        return context.forms.term(self._table.quote(backup), {}), []

    def _replaced(self, context: Context, poly: Poly, j: int, over: Monomial = ()) -> tuple[Poly, list[Step]]:
        """The same for sums of values. It is itself under the sums `over`."""
        table, values, terms = self._table, [], []
        for monomial, c in poly.items():
            atom = next((x for x in monomial if any(self._later(context, x.poly))), None)
            factor = of(without(monomial, [atom] if atom else []) or ()).scaled(c)
            if atom is None:
                values.append(factor)
            elif atom.op == "sum":
                x = table.fresh(atom.bound[0].domain)
                inside, more = self._replaced(context, factor * table.opened(atom, x), j, (*over, x))
                values.append(context.forms.summed(x, inside))
                terms += more
            else:
                name, value, variables = self._everywhere(context, atom, j)
                values.append(factor * value)
                terms.append(
                    term(
                        table.quote(factor), [name, *(table.quote(x.poly) for x in variables)], over=table.binders(over)
                    )
                )
        return total(values), terms

    def _everywhere(self, context: Context, value: Atom, j: int) -> tuple[str, Poly, list[Atom]]:
        """As `_instance`, for all values of the free variables, which are given too."""
        if not (variables := sorted(value.free)):
            return *self._instance(context, value.poly, j), variables
        inner = context.fork()
        constants = inner.fix(context.formula("==", value.poly, variables))[1]
        fixed = {x: inner.forms.term(constant, {}) for x, constant in zip(variables, constants, strict=True)}
        name, found = self._instance(inner, inner.forms.substitute(value.poly, fixed), j)
        general = inner.forms.substitute(found, {x.atoms[0]: variable.poly for variable, x in fixed.items()}, True)
        formula, proof = (
            context.formula("==", value.poly - general, variables),
            inner.finish("sum", terms=[term("1", [name])]),
        )
        return context.step("have", "lemma", formula, formula=formula, proof=proof), general, variables

    def _under_supremum(self, context: Context, top: Atom, j: int) -> tuple[Poly, list[Step]]:
        """Two functions that agree everywhere have one supremum."""
        table, x = self._table, self._table.fresh(top.bound[0].domain)
        inner, body = context.fork(), table.opened(top, x)
        (constant,) = inner.fix(context.formula("==", body, [x]))[1]
        action = inner.forms.term(constant, {})
        found, terms = self._replaced(inner, inner.forms.substitute(body, {x: action}), j)
        value = inner.forms.substitute(found, {action.atoms[0]: x.poly}, True)
        formula = context.formula("==", body - value, [x])
        agree = context.step("have", "lemma", formula, formula=formula, proof=inner.finish("sum", terms=terms))
        bound, best, where = optima.attained(context, table.quote(top.poly))
        if x not in value.free:
            return value, [term("1", [best]), term("1", [agree, where])]
        other = ("sup", table.binders([x]), table.quote(value))
        its_bound, its_best, there = optima.attained(context, other)
        above = [term("1", [bound, there]), term("1", [agree, there]), term("-1", [its_best])]
        below = [term("1", [its_bound, where]), term("-1", [agree, where]), term("-1", [best])]
        equation, proofs = ("==", table.quote(top.poly), other), [[{"rule": "sum", "terms": y}] for y in (above, below)]
        name = context.step("have", "lemma", equation, formula=equation, proof=[{"rule": "both", "proofs": proofs}])
        return context.forms.term(other, {}), [term("1", [name])]


def learn(context: Context, gap: Poly, aside: Tactic, tactic: Tactic) -> bool:
    """Where `gap` compares such a value with one optimal value over known states, learn that they are equal."""
    hidden = [x for x in gap.atoms if optima.is_optimum(context, x, over_beliefs=True)]
    known = [x for x in gap.atoms if optima.is_optimum(context, x) and x not in hidden]
    if len(hidden) != 1 or len(known) != 1 or len(gap) != 2 or (hidden[0],) not in gap:
        return False
    (value,), (other,) = hidden, known
    count, forms = other.args[0], context.forms
    width = next((d for d in range(1, MAX_BLOCK) if count.scaled(d) == value.args[0]), 0)
    if not width or not forms.member(count, "nat") or len(value.args) != len(other.args):
        return False
    try:
        blocks = _Blocks(context, value, width, aside, tactic)
        scale = gap.cofactor(other).scaled(-1 / gap[value,])
        if len(blocks.shape.weights) != 1 or len(weight := blocks.found[blocks.shape.weights[0]]) != 1:
            return False
        parts = {part.atom: x.poly for x in blocks.shape.parts if (part := blocks.found[x]).atom}
        clock = [blocks._t.poly, *other.args[2:-1]] if len(other.args) > 2 else []
        state = forms.substitute(other.args[-1], parts, True)
        blocks.target = (factors.quotient(scale, weight) or ZERO) * forms.build(
            "app", other.label, [blocks._n.poly, *clock, state]
        )
        return bool(blocks.target) and blocks.prove(context, other.args[1] if clock else ZERO, count) is not None
    except _Fails:
        return False

"""Functions that carry the probability of the run so far, as total variation does.

Such a function starts from the weights 1. To get an invariant, each weight becomes a variable, and each value that is a
mean under the same rows is multiplied by it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verifier.prove.unbounded import branches, horizon, invariants, origins
from verifier.prove.unbounded.algebra import UNIT, Atom, Monomial, Poly, Tree, product, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.members import rows_in
from verifier.prove.unbounded.tracks import EMPTY


def _unfolded(context: Context, value: Atom, steps: Poly, args: list[Poly]) -> Poly:
    return context.forms.build("app", value.label, [steps, *args[1:]])


def _carried(context: Context, value: Atom) -> dict[int, frozenset[str]]:
    """The places of the arguments of `value` that are 1, and that each step multiplies by some rows; and those rows."""
    ones = {at: context.table.fresh("any") for at, arg in enumerate(value.args) if at and arg == UNIT}
    args = [ones[at].poly if at in ones else arg for at, arg in enumerate(value.args)]
    more = _unfolded(context, value, context.table.fresh("nat").poly + UNIT, args) if ones else Poly()
    later = next(invariants.calls(context, more, lambda atom: atom.label == value.label), None)
    grown = {at: later.args[at] for at, x in ones.items() if later and all(without(m, (x,)) for m in later.args[at])}
    return {at: rows for at, weight in grown.items() if (rows := rows_in(context, weight))}


def _choices(context: Context, gap: Poly) -> Iterator[tuple[Poly, Atom]]:
    """Each function that carries weights, with `gap` as it is, or with that function for a maximum that it is in."""
    for atom in gap.atoms:
        for value in (x.atom for x in atom.args) if atom.op == "max" else [atom]:
            if value is not None and horizon.is_counted(context, value) and _carried(context, value):
                yield context.forms.substitute(gap, {atom: value.poly}, True), value


def learn(context: Context, gap: Poly, step: Tactic) -> bool:
    """Learn, if induction shows it, a form of `gap` ≥ 0 with any weights."""
    table, forms = context.table, context.forms
    if h := origins.any_history(context, gap):
        gap = origins.moved(context, gap, h)
    start = {h: forms.term(EMPTY, {})} if h else {}
    for own, carrier in _choices(context, gap):
        carried, steps = _carried(context, carrier), carrier.args[0]
        weights = {at: table.fresh("any").poly for at in carried}
        images = {carrier: forms.build("app", carrier.label, [weights.get(at, x) for at, x in enumerate(carrier.args)])}
        for value in (x for x in own.atoms if x != carrier and horizon.is_counted(context, x)):
            rows = rows_in(context, _unfolded(context, value, table.fresh("nat").poly + UNIT, list(value.args)))
            images[value] = value.poly * next((weights[at] for at in carried if carried[at] == rows), UNIT)
        lead = next((m[0] for m, c in steps.items() if len(m) == 1 and c == 1), None)
        if lead is None:
            continue
        n, loose = table.fresh("int"), invariants.loosened(context, own, list(images), [lead])
        general, function = (
            forms.substitute(
                forms.substitute(forms.substitute(x, images, True), {lead: n.poly - steps + lead.poly}, True),
                loose,
                True,
            )
            for x in (own, carrier.poly)
        )
        last = forms.substitute(function, {n: Poly()})
        floors = last.atom.args if last.atom and last.atom.op == "max" else [last]
        known = [name for floor in floors if (name := _induct(context, function - floor, n, step))]
        if name := _induct(context, general, n, step, known):
            given = {
                n: steps,
                **start,
                **{x.atoms[0]: UNIT for x in weights.values()},
                **{x.atoms[0]: h.poly for h, x in loose.items()},
            }
            return bool(context.apply(name, [table.quote(given[x]) for x in _ordered(general, n)], None, 0))
    return False


def _ordered(gap: Poly, n: Atom) -> list[Atom]:
    return [n, *sorted(gap.free - {n})]


def _induct(context: Context, gap: Poly, n: Atom, step: Tactic, known: Sequence[str] = ()) -> str | None:
    """The fact `gap` ≥ 0, by induction on `n`. The facts `known` have the same variables.

    The hypothesis is summed over the outcomes of a step, and so is each of those facts times each bound on a reward.
    """
    variables = _ordered(gap, n)
    carrier = max((x for x in gap.deep() if x.free == gap.free and x.op == "app"), key=lambda x: len(x.args))

    def add(context: Context, over: Monomial, *uses: tuple[str, tuple[Poly, ...]]) -> None:
        table, summand = context.table, product(context.facts[name].instance(args) for name, args in uses)
        whole = term("1", *([name, *map(table.quote, args)] for name, args in uses), over=table.binders(over))
        formula = context.formula(">=", branches.summed(context, over, summand))
        context.step("have", "summed", formula, 0, formula=formula, proof=[{"rule": "sum", "terms": [whole]}])

    def prove(inner: Context, goal: Tree) -> Proof | None:
        hypothesis, body = next(reversed(inner.facts)), inner.fix(goal)[0]
        later = branches.summands(inner, inner.forms.gap(body, {}), lambda x: x.label == carrier.label and bool(x.free))
        for over, summand in later.items():
            call = next(x for x in summand.atoms if x.label == carrier.label)
            images = {old.atom: new for old, new in zip(carrier.args, call.args, strict=True)}
            args = tuple(images[x] for x in variables)
            add(inner, over, (hypothesis, args[1:]))
            bounds = [(f"{x.domain[1]}.{end}", (x.poly,)) for x in over for end in ("at_least", "at_most")]
            for fact, bound in ((fact, bound) for fact in known for bound in bounds if bound[0] in inner.facts):
                add(inner, over, (fact, args), bound)
        return step(inner, body)

    lemma = for_all(context.table.binders([n]), context.formula(">=", gap, variables[1:]))
    return context.have(lemma, horizon.by_induction(prove, step), "invariant", 1)

"""Seeing less is worth no more: an optimal value over hidden states is at most that of an agent who sees more.

The optimal value of the agent who sees less is the mean of its plan's α. The other agent can follow the same plan, so
its optimal value is at least the mean of α too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from verifier.prove.unbounded import invariants, optima, plans
from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import put
from verifier.prove.unbounded.optima import STATE, Optimum, Unproved, is_optimum


def _inside(context: Context, poly: Poly, path: Monomial = ()) -> Iterator[Atom]:
    """The atoms in `poly` and under its sums and means. Variables of sums are named as `invariants.calls` has them."""
    for atom in poly.atoms:
        yield atom
        if atom.op == "sum":
            x = context.table.variable(atom.bound[0].domain, path)
            yield from _inside(context, context.table.opened(atom, x), (*path, x))
        elif atom.op == "mean":
            yield from _inside(context, atom.args[-1], path)


class _Open(plans.Plans):
    """The lemma that the plans of the optimum `less` are open to the agent whose optimal value is called `more`."""

    def __init__(self, less: Optimum, more: str) -> None:
        super().__init__(less)
        self._more, self._plan = more, ""

    def promises(self, context: Context, time: Sequence[Tree]) -> list[Tree]:
        k, definition = ("var", "k"), context.problem.definitions[self._more]
        least = plans.alpha(k)
        if "belief" in definition:
            least = Optimum(context, self._more, "any", self.optimum.aside).mean(k, plans.alpha(STATE))
        return [("forall", optima.free(k), (">=", ("app", self._more, *time, k), least))]

    def keep(self, context: Context, promise: Tree, time: Sequence[Tree], action: Tree) -> Proof | None:
        """From one backup, the hypothesis about each value in that, and a swap of sums."""
        (self._plan, hypothesis), (goal, (place,)) = context.notes["plan"], context.fix(promise)
        bound, _, _ = optima.attained(context, optima.backup(context, self._more, [*time, place]))
        gap = context.forms.gap(goal, {}) - context.facts[bound].instance((context.forms.term(action, {}),))
        self._moved_out(context, gap)
        gap = context.forms.term(context.table.quote(gap), {})
        for value in invariants.calls(context, gap, lambda atom: is_optimum(context, atom, over_beliefs=True)):
            self._bound(context, value, gap, f"{hypothesis}.1")
        rest = context.have(context.formula(">=", gap), self.optimum.aside)
        return context.finish("sum", terms=[term("1", [bound, action]), term("1", [rest])]) if rest else None

    def _bound(self, context: Context, value: Atom, gap: Poly, hypothesis: str) -> None:
        """Learn the `hypothesis` about `value`, with each plan in `gap` that goes with the same observation."""
        table, variables = context.table, sorted(value.free)
        seen = value.args[-1].atoms[0].args[2]
        plans = (
            x.args[:-1] for x in _inside(context, gap) if x.label == self._plan and x.args[-2].atoms[0].args[2] == seen
        )
        for plan in dict.fromkeys(plans):
            given = (*plan, value.args[-1])[: len(context.facts[hypothesis].binders)]
            if frozenset().union(*(x.free for x in given)) <= value.free:

                def instance(inner: Context, goal: Tree, given: tuple[Poly, ...] = given) -> Proof:
                    images = dict(zip((x for x, _ in table.binders(variables)), inner.fix(goal)[1], strict=True))
                    return inner.finish(
                        "sum", terms=[term("1", [hypothesis, *(put(table.quote(x), images) for x in given)])]
                    )

                context.have(
                    context.formula(">=", context.facts[hypothesis].instance(given), variables), instance, cost=1
                )

    def _moved_out(self, context: Context, gap: Poly) -> None:
        """From now on, read each sum over observations in `gap` outside the mean over the belief."""
        for atom in gap.atoms:
            if atom.op == "mean" and (whole := context.table.quote(atom.poly))[-1][0] == "sum":
                (*outer, (*inner, body)) = whole
                if any(x.label == self._plan for x in atom.poly.deep()):
                    context.rewrite(context.step("swap", "swap", ("==", whole, (*inner, (*outer, body))), term=whole))


def learn(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """Where `gap` is one optimal value less another over hidden states, learn what the latter's plan is worth."""
    values = sorted((x for x in gap.atoms if is_optimum(context, x)), key=lambda x: gap.get((x,), 0))
    if len(values) != 2 or len(gap) != 2 or not is_optimum(context, values[0], over_beliefs=True):
        return False
    less, more = values
    machines = (context.problem.statement["machines"][context.problem.definitions[x.label]["machine"]] for x in values)
    if len({machine["actions"] for machine in machines}) > 1:
        return False
    if less.args[:-1] != more.args[:-1] or not gap.get((less,), 0) < 0 < gap.get((more,), 0):
        return False
    steps = "nat" if context.forms.member(less.args[0], "nat") else "int"
    if (optimum := optima.optimum_in(context, less, tactic)) is None:
        return False
    try:
        _, chosen = _Open(optimum, more.label).prove(context, steps)
    except Unproved:
        return False
    given = list(map(context.table.quote, less.args))
    context.apply(f"{chosen}.0", given, cost=1)
    context.apply(f"{chosen}.1", [*given, context.table.quote(more.args[-1])], cost=1)
    return True

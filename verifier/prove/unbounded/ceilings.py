"""No plan is worth more than the discount that remains, nor more than 0 in a state from which no reward can come."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from verifier.prove.unbounded import horizon, plans
from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, term
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.modes import mode_of, modes_of
from verifier.prove.unbounded.optima import STATE, Optimum, Unproved, need

Share = Callable[[Poly], Poly]
"""For a state, the part of the remaining discount that a plan may get there."""


def remaining_of(context: Context, optimum: Optimum) -> str | None:
    """The name of the discount that remains, if the statement has it: the value of a reward of 1 at every step."""
    clock, n = optimum.clock, ("var", "n")
    scope = {name: context.table.fresh("nat").poly for _, name in (n, *clock)}
    now, later = optimum.weights(clock)
    for name, clauses in context.forms.theory.clauses.items():
        if clauses[-1][0][:1] and clauses[-1][0][0][0] == "more" and len(clauses[-1][0]) == len(scope):
            whole = "+", now, ("*", later, ("app", name, n, *optimum.onward(clock)))
            if not context.forms.gap(("==", ("app", name, ("+", n, "1"), *clock), whole), scope):
                return name
    return None


class Ceiling(plans.Plans):
    """The lemma that bounds the plans of the `optimum` by the function called `remaining`."""

    def __init__(self, context: Context, optimum: Optimum, remaining: str) -> None:
        super().__init__(optimum)
        self._remaining, self._modes = remaining, modes_of(context, optimum.machine["step"])
        self._barren = list(self._modes)
        """The modes from which no reward can come."""
        while paying := [mode for mode in self._barren if self._may_pay(context, mode.poly)]:
            self._barren = [mode for mode in self._barren if mode not in paying]
        time = ("var", "n"), *optimum.clock
        sign = "forall", (("n", "int"), *optimum.binders[:-1]), (">=", ("app", remaining, *time), "0")
        need(context.have(sign, horizon.by_induction(optimum.aside), "sign", 0))
        self._plan, self._lemma = self.prove(context, "int")

    def _may_pay(self, context: Context, state: Poly) -> bool:
        return bool(context.forms.over("sum", self.optimum.machine["actions"], partial(self._chance, context, state)))

    def _share(self, context: Context, state: Poly) -> Poly:
        return ZERO if mode_of(context, self._barren, state) else UNIT

    def _chance(self, context: Context, state: Poly, action: Poly) -> Poly:
        """The probability that `action` pays, or leads to a state from which a reward can come."""
        if mode_of(context, self._modes, state) is None:
            return UNIT

        def counts(_seen: Poly, paid: Poly, _shown: Poly, later: Poly) -> Poly:
            return UNIT if paid else self._share(context, later)

        return context.forms.row_mean(self.optimum.machine["step"], [state, action], 4, counts)

    def _within(self, context: Context, time: Sequence[Tree], share: Share) -> list[Tree]:
        most = (("*", context.table.quote(share(x.poly)), ("app", self._remaining, *time)) for x in self._modes)
        return [for_all(x.binders, ("<=", plans.alpha(x.term), y)) for x, y in zip(self._modes, most, strict=True)]

    def promises(self, context: Context, time: Sequence[Tree]) -> list[Tree]:
        return self._within(context, time, partial(self._share, context))

    def keep(self, context: Context, promise: Tree, time: Sequence[Tree], action: Tree) -> Proof | None:
        return self.optimum.aside(context, promise)

    def _of_action(self, context: Context, name: str, place: Sequence[Tree], share: Share) -> tuple[Tree, str]:
        """The same lemma for the Q* called `name`, at one clock, history and action."""
        optimum, n = self.optimum, ("var", "n")
        promises = self._within(context, [n, *place[:-2]], share)

        def step(inner: Context, goal: Tree) -> Proof:
            fewer = goal[2][1][1][2][1]
            body, terms = plans.followed(inner, optimum, place, (*self._plan, fewer), [f"{self._lemma}.0", fewer])
            proofs = [optimum.aside(inner.fork(), promise) for promise in plans.with_plan(inner, goal, body)[1:]]
            if None in proofs:
                raise Unproved
            return inner.finish("both", proofs=[[{"rule": "sum", "terms": terms}], *proofs])

        claim = plans.bounded_by_plan(optimum, ("app", name, n, *place), place[-2], promises)
        return self.obtained(context, ("forall", (("n", "int"),), claim), step)

    def learn(self, context: Context, best: Atom) -> Poly:
        """Learn that `best`, a V* or a Q*, is at most what the states of its belief may get. That is given back."""
        optimum, inner = self.optimum, context.fork()
        given = list(map(context.table.quote, best.args))
        time, history = given[: 1 + len(optimum.clock)], given[1 + len(optimum.clock)]
        if best.label == optimum.name:
            share: Share = partial(self._share, context)
            plan, lemma = self._plan, self._lemma
        else:
            share = partial(self._chance, context, action=best.args[-1])
            (plan, lemma), given = self._of_action(inner, best.label, given[1:], share), given[:1]
        mean = optimum.mean(history, (*plan, *given, STATE))
        most = context.forms.mean(mean[2], {}, 2, lambda _, state: share(state))
        most *= context.forms.term(("app", self._remaining, *time), {})
        within = need(inner.have((">=", context.table.quote(most), mean), optimum.over_belief))
        proof = inner.finish("sum", terms=[term("1", [within]), term("1", [f"{lemma}.0", *given])])
        context.have(context.formula(">=", most - best.poly), lambda *_: proof, "ceiling", 0)
        return most

"""An optimal value over hidden states is at least the value of any policy, whatever the policy remembers."""

from __future__ import annotations

from collections.abc import Sequence

from verifier.prove.unbounded import horizon, optima
from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Step, term
from verifier.prove.unbounded.modes import mode_of, modes_of
from verifier.prove.unbounded.optima import NEXT, SEEN, SHOWN, STATE, Optimum, Unproved, need
from verifier.prove.unbounded.splits import unblocked

N = ("var", "n")


class Floor:
    """The lemma that the `optimum` is at least the mean of the policy's value called `name`."""

    def __init__(self, context: Context, optimum: Optimum, name: str) -> None:
        self._optimum, self._name = optimum, name
        self._policy = context.problem.statement["machines"][context.problem.definitions[name]["policy"]]
        self._modes = modes_of(context, self._policy["act"])
        optimum.total_probability(context)
        time, h = (N, *optimum.clock), ("var", "h")
        parts = (("forall", optimum.binders + mode.binders, self._formula(time, h, mode.term)) for mode in self._modes)
        formula = "forall", (("n", "int"),), ("and", *parts)
        self._lemma = need(context.have(formula, horizon.by_induction(self._step, optimum.aside), "optimal"))
        for i in range(len(self._modes)):
            del context.facts[f"{self._lemma}.{i}"]

    def _formula(self, time: Sequence[Tree], history: Tree, memory: Tree) -> Tree:
        value = self._optimum.mean(history, ("app", self._name, *time, STATE, memory))
        return ">=", ("app", self._optimum.name, *time, history), value

    def _use(self, context: Context, fact: optima.Use, memory: Poly) -> optima.Use:
        """`fact` is the lemma or the induction hypothesis, with its arguments up to the history."""
        if (mode := mode_of(context, self._modes, memory)) is None:
            raise Unproved
        return f"{fact[0]}.{self._modes.index(mode)}", *fact[1:], *(mode.arguments(context, memory) or ())

    def learn(self, context: Context, best: Atom, value: Atom) -> None:
        """Learn that `best`, a V* or a Q*, is at least the mean of `value`, a V or a Q, over its hidden states."""
        optimum, quote = self._optimum, context.table.quote
        steps, *place = map(quote, best.args)
        if best.label == optimum.name:
            fact, *arguments = self._use(context, [self._lemma, steps, *place], value.args[-1])
            context.apply(fact, arguments, cost=0)
            return
        (*clock, history, action), memory = place, quote(value.args[-2])
        mean = optimum.mean(history, ("app", value.label, N, *clock, STATE, memory, action))

        def step(inner: Context, goal: Tree) -> Proof:
            fewer = goal[1][2][1]
            return inner.finish("sum", terms=self._after(inner, [self._lemma, fewer], fewer, place, memory))

        formula = "forall", (("n", "int"),), (">=", ("app", best.label, N, *place), mean)
        context.apply(need(context.have(formula, horizon.by_induction(step, optimum.aside))), [steps], cost=0)

    def _later(self, steps: Tree, clock: Sequence[Tree], memory: Tree, action: Tree) -> Tree:
        kept = "app", self._policy["after"], memory, action, SEEN, SHOWN
        return "app", self._name, steps, *self._optimum.onward(clock), NEXT, kept

    def _after(
        self, context: Context, fact: optima.Use, steps: Tree, place: Sequence[Tree], memory: Tree
    ) -> list[Step]:
        """Terms that put Q* above the policy's Q at a `place`, if `fact` does so for the values that follow."""
        (*clock, _, action), optimum = place, self._optimum
        onward = optimum.onward(clock)

        def known(inner: Context, goal: Tree) -> Proof | None:
            _, (*_, history), (*_, (*_, kept)) = opened = inner.fix(goal)[0]
            polys = [inner.forms.term(kept, {})]
            blocked, proof = unblocked(inner, polys, polys, lambda branch: known(branch, opened))
            if blocked:
                return proof
            return inner.finish("sum", terms=[term("1", self._use(inner, [*fact, *onward, history], polys[0]))])

        def bound(history: Tree, percept: optima.Outcomes) -> optima.Use:
            kept = "app", self._policy["after"], memory, action, *percept.parts
            return optima.everywhere(context, percept, self._formula([steps, *onward], history, kept), known)

        return optimum.after_percepts(context, place, self._later(steps, clock, memory, action), 1, bound)

    def _step(self, context: Context, goal: Tree) -> Proof | None:
        return context.finish("both", proofs=[self._in_mode(context.fork(), part) for part in goal[1:]])

    def _in_mode(self, context: Context, goal: Tree) -> Proof:
        """The maximum over actions is at least their mean under the policy."""
        optimum, (_, best, (*_, (*_, memory))) = self._optimum, context.fix(goal)[0]
        _, _, (_, steps, _), *clock, history = best
        bound, _, _ = optima.attained(context, optima.backup(context, optimum.name, [steps, *clock, history]))

        def each_action(inner: Context, wanted: Tree) -> Proof:
            (action,) = inner.fix(wanted)[1]
            terms = self._after(inner, [inner.notes["hypothesis"]], steps, [*clock, history, action], memory)
            return inner.finish("sum", terms=[term("1", [bound, action]), *terms])

        a, row = ("var", "a"), ("app", self._policy["act"], memory)
        worth = optimum.backed_up(clock, a, self._later(steps, clock, memory, a))
        above = "forall", (("a", optimum.machine["actions"]),), (">=", best, optimum.mean(history, worth))
        each, over_actions = need(context.have(above, each_action)), ("mean", optima.free(a), row)
        inside, outside = optimum.mean(history, (*over_actions, worth)), (*over_actions, optimum.mean(history, worth))
        swap = context.step("swap", "swap", ("==", inside, outside), term=inside)
        context.facts = {name: fact for name, fact in context.facts.items() if name not in (each, swap)}
        whole = need(context.have(("==", (*over_actions, "1"), "1"), optimum.aside))
        terms = [term("-1", [swap]), term(("-", "0", best), [whole])]
        for taken in optima.outcomes(context, row, 1):
            sign = optima.everywhere(context, taken, (">=", taken.weight, "0"), optimum.aside, "sign")
            terms.append(term("1", sign, [each, *taken.parts], over=taken.binders))
        return context.finish("sum", terms=terms)

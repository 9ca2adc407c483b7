"""After each history, an optimal plan has some value α(s) in each hidden state s, and V* is the mean of α.

The plan takes a best action, and goes on with the plan for what it then sees. Whatever each such backup keeps true of α
bounds V* from above.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from verifier.prove.unbounded import horizon, optima
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.context import Context, Proof, Step, Tactic, term
from verifier.prove.unbounded.formulas import put
from verifier.prove.unbounded.optima import NEXT, SEEN, SHOWN, STATE, Optimum


def alpha(state: Tree) -> Tree:
    return "apply", ("var", "alpha"), state


def bounded_by_plan(optimum: Optimum, value: Tree, history: Tree, promises: Sequence[Tree]) -> Tree:
    """The formula that some α has the `promises`, and a mean after `history` that is at least `value`."""
    bound = ("<=", value, optimum.mean(history, alpha(STATE)))
    return "exists", (("alpha", ("function", 1)),), ("and", bound, *promises)


def with_plan(context: Context, goal: Tree, body: Tree) -> Tree:
    """The parts that are left of such a `goal`, once α is `body`, a term in `STATE`."""
    context.steps.append({"rule": "witness", "with": [witness := ("lambda", optima.free(STATE), body)]})
    return put(goal[2], {"alpha": witness})[1:]


def followed(
    context: Context, optimum: Optimum, place: Sequence[Tree], plan: Tree, fact: Sequence[Tree]
) -> tuple[Tree, list[Step]]:
    """The α that takes the action of `place` and then follows `plan`; and the terms that put its mean above Q*.

    `plan` is a function, and `fact` its bound on V*. Both are still to be given a clock and a history.
    """
    *clock, history, action = place
    onward = optimum.onward(clock)
    rest = (*plan, *onward, ("make", "then", history, action, SEEN, SHOWN), NEXT)
    terms = optimum.after_percepts(context, place, rest, -1, lambda later, _: (*fact, *onward, later))
    return optimum.backed_up(clock, action, rest), terms


class Plans(ABC):
    """The lemma that the `optimum` has such an α for every number of steps, time and history."""

    def __init__(self, optimum: Optimum) -> None:
        self.optimum = optimum

    @abstractmethod
    def promises(self, context: Context, time: Sequence[Tree]) -> list[Tree]:
        """What holds of α, at this number of steps and clock."""

    @abstractmethod
    def keep(self, context: Context, promise: Tree, time: Sequence[Tree], action: Tree) -> Proof | None:
        """Prove a `promise` about a plan that starts with `action`, and then has the steps of `time` left."""

    def prove(self, context: Context, steps: Tree) -> tuple[Tree, str]:
        """α as a function of time, history and state, and the lemma about it; `steps` is a domain of whole numbers."""
        optimum, h = self.optimum, ("var", "h")
        time = ("var", "n"), *optimum.clock
        optimum.total_probability(context)
        claim = bounded_by_plan(optimum, ("app", optimum.name, *time, h), h, self.promises(context, time))
        return self.obtained(context, ("forall", (("n", steps), *optimum.binders), claim), self._step)

    def obtained(self, context: Context, formula: Tree, step: Tactic) -> tuple[Tree, str]:
        """The α that `formula` says exists, and the fact about it, by induction on the steps left."""
        lemma = optima.need(context.have(formula, horizon.by_induction(step, self._base), "plan", 1))
        return ("app", *context.steps[-1]["names"]), context.notes["obtained", lemma]

    def _base(self, context: Context, goal: Tree) -> Proof | None:
        return self.optimum.aside(context, ("and", *with_plan(context, context.fix(goal)[0], "0")))

    def _step(self, context: Context, goal: Tree) -> Proof | None:
        (plan,), hypothesis = context.steps[-1]["names"], context.steps[-1]["name"]
        context.notes["plan"] = plan, hypothesis
        goal, (*clock, history) = context.fix(goal)
        time = goal[2][1][1][2][1], *clock
        _, best, action = optima.attained(context, optima.backup(context, self.optimum.name, [*time, history]))
        body, terms = followed(context, self.optimum, (*clock, history, action), ("app", plan), [f"{hypothesis}.0"])
        del context.facts[best]
        proofs: list[Proof | None] = [[{"rule": "sum", "terms": [term("-1", [best]), *terms]}]]
        for promise in with_plan(context, goal, body)[1:]:
            proofs.append(self.keep(context.fork(), promise, time, action))
            if proofs[-1] is None:
                return None
        return context.finish("both", proofs=proofs)

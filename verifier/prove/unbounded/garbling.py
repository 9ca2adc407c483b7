"""Seeing less is worth no more: an optimal value over hidden states is at most that of an agent who sees more.

After each history, the plan of the agent who sees less has some value α(s) in each hidden state s, and its optimal
value is the mean of α. The other agent can follow the same plan, so its optimal value is at least the mean of α too.
"""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import horizon, invariants
from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Step, Tactic, term
from verifier.prove.unbounded.formulas import put

STATE = ("var", "state")


def is_optimum(context: Context, atom: Atom, over_beliefs: bool = False) -> bool:
    """Whether `atom` is V* with a horizon; if asked, one over hidden states."""
    definition = context.problem.definitions.get(atom.label, {}) if atom.op == "app" else {}
    return definition.get("is") == "value" and not definition["policy"] and ("belief" in definition or not over_beliefs)


def backup(context: Context, name: str, arguments: list[Tree]) -> Tree:
    """The supremum that the optimal value `name` is, with one more step left than the first of `arguments` says."""
    ((_, steps), *place), body = context.forms.theory.clauses[name][1]
    return put(body, {x[1]: given for x, given in zip((steps, *place), arguments, strict=True)})


def attained(context: Context, supremum: Tree) -> tuple[str, str, Tree]:
    """That a closed `supremum` over one finite set is a bound; that it is attained; and where."""
    name, (_, binders, body) = context.problem.name("maximum"), supremum
    context.steps.append({"rule": "supremum", "name": name, "term": supremum})
    context.learn(f"{name}.bound", ("forall", binders, (">=", supremum, body)), 1)
    context.learn(f"{name}.best", ("exists", binders, ("==", supremum, body)), 1)
    return f"{name}.bound", context.notes["obtained", f"{name}.best"], ("app", *context.steps[-1]["names"])


def _inside(context: Context, poly: Poly, path: Monomial = ()) -> Iterator[Atom]:
    """The atoms in `poly` and under its sums and means. Variables of sums are named as `invariants.calls` has them."""
    for atom in poly.atoms:
        yield atom
        if atom.op == "sum":
            x = context.table.variable(atom.bound[0].domain, path)
            yield from _inside(context, context.table.opened(atom, x), (*path, x))
        elif atom.op == "mean":
            yield from _inside(context, atom.args[-1], path)


class _Plan:
    """The lemma about the optimal values called `less` and `more`."""

    def __init__(self, context: Context, less: str, more: str, tactic: Tactic) -> None:
        self._less, self._more, self._tactic, self._plan = less, more, tactic, ""
        self._definitions = context.problem.definitions
        self._machine = context.problem.statement["machines"][self._definitions[less]["machine"]]
        self._discount = self._definitions[less]["discount"]
        self._clock = () if "rate" in self._discount else ("t", "age")[: 1 + self._discount["ages"]]

    def _mean(self, value: str, history: Tree) -> Tree:
        row = ("app", self._definitions[value]["belief"], history)
        return "mean", (("first", "any"), ("state", "any")), row, ("apply", ("var", "alpha"), STATE)

    def formula(self, domain: Tree) -> Tree:
        """The lemma, for each number of steps in `domain`."""
        time, h, k = (("var", "n"), *(("var", x) for x in self._clock)), ("var", "h"), ("var", "k")
        if "belief" in self._definitions[self._more]:
            least = self._mean(self._more, k)
        else:
            least = ("apply", ("var", "alpha"), k)
        bounds = (
            ("<=", ("app", self._less, *time, h), self._mean(self._less, h)),
            ("forall", (("k", "any"),), (">=", ("app", self._more, *time, k), least)),
        )
        binders = (("n", domain), *((x, "nat") for x in self._clock), ("h", "any"))
        return "forall", binders, ("exists", (("alpha", ("function", 1)),), ("and", *bounds))

    def _by(self, context: Context, goal: Tree, alpha: Tree) -> Tree:
        context.steps.append({"rule": "witness", "with": [witness := ("lambda", (("state", "any"),), alpha)]})
        return put(goal[2], {"alpha": witness})

    def _shown(self, context: Context, goal: Tree, backed_up: Step, hypothesis: str) -> Proof | None:
        """Prove `goal` from one backup, the `hypothesis` about each value in that, and a swap of sums."""
        forms, ((fact, *arguments),) = context.forms, backed_up["facts"]
        used = context.facts[fact].instance(tuple(forms.term(x, {}) for x in arguments))
        gap = forms.gap(goal, {}) - used.scaled(int(backed_up["times"]))
        self._moved_out(context, gap)
        gap = context.forms.term(context.table.quote(gap), {})
        for value in invariants.calls(context, gap, lambda atom: is_optimum(context, atom, over_beliefs=True)):
            self._bound(context, value, gap, hypothesis)
        rest = context.have(context.formula(">=", gap), self._tactic)
        return context.finish("sum", terms=[backed_up, term("1", [rest])]) if rest else None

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

    def base(self, context: Context, goal: Tree) -> Proof | None:
        return self._tactic(context, self._by(context, context.fix(goal)[0], "0"))

    def step(self, context: Context, goal: Tree) -> Proof | None:
        """The plan takes a best action, and goes on with the plan for what it then sees."""
        (self._plan,), hypothesis = context.steps[-1]["names"], context.steps[-1]["name"]
        goal, (*clock, history) = context.fix(goal)
        smaller = goal[2][1][1][2][1]
        _, best, action = attained(context, backup(context, self._less, [smaller, *clock, history]))
        discount, (o, paid, shown, to) = self._discount, (("var", x) for x in ("o", "paid", "shown", "to"))
        now, later = (("app", discount[k], *clock) for k in ("now", "later")) if clock else ("1", discount["rate"])
        onward = [("+", clock[0], "1"), *clock[1:]] if clock else []
        rest = ("app", self._plan, *onward, ("make", "then", history, action, o, shown), to)
        outcome = tuple((x[1], "any") for x in (o, paid, shown, to))
        row = ("app", self._machine["step"], STATE, action)
        _, upper, lower = self._by(context, goal, ("mean", outcome, row, ("+", ("*", now, paid), ("*", later, rest))))
        if (first := self._shown(context.fork(), upper, term("-1", [best]), f"{hypothesis}.0")) is None:
            return None
        lower, (place,) = (inner := context.fork()).fix(lower)
        bound, _, _ = attained(inner, backup(inner, self._more, [smaller, *clock, place]))
        second = self._shown(inner, lower, term("1", [bound, action]), f"{hypothesis}.1")
        return None if second is None else context.finish("both", proofs=[first, second])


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
    plan, domain = (
        _Plan(context, less.label, more.label, tactic),
        "nat" if context.forms.member(less.args[0], "nat") else "int",
    )
    lemma = context.have(plan.formula(domain), horizon.by_induction(plan.step, plan.base), "plan", 1)
    if lemma is None:
        return False
    chosen, given = context.notes["obtained", lemma], list(map(context.table.quote, less.args))
    context.apply(f"{chosen}.0", given, cost=1)
    context.apply(f"{chosen}.1", [*given, context.table.quote(more.args[-1])], cost=1)
    return True

"""One backup of an optimal value over hidden states, as a mean over the belief.

Such a value is weighted by the probability of its history. If after each percept it is bounded by a mean over the next
belief, then by the law of total probability it is bounded by a mean over this belief, of one step from each state.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verifier.prove.unbounded import beliefs, branches
from verifier.prove.unbounded.algebra import Atom, Tree
from verifier.prove.unbounded.context import Context, Proof, Step, Tactic, term
from verifier.prove.unbounded.formulas import for_all, put
from verifier.prove.unbounded.splits import each_option
from verifier.prove.unbounded.tracks import PROBE, is_history, probe

STATE, SEEN, PAID, SHOWN, NEXT = (("var", name) for name in ("state", "seen", "paid", "shown", "next"))
Use = Sequence[Tree]
"""The name of a fact, and its arguments."""


class Unproved(Exception):
    """A part of a lemma has no proof, and so the lemma has none."""


def need(name: str | None) -> str:
    """The name of a fact that a lemma cannot do without."""
    if name is None:
        raise Unproved
    return name


def free(*variables: Tree) -> Tree:
    """Binders over any values."""
    return tuple((name, "any") for _, name in variables)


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


class Outcomes(NamedTuple):
    """For all values of the `binders`, the outcome with these `parts` has the `weight`."""

    binders: Tree
    parts: list[Tree]
    weight: Tree

    def use(self, fact: str) -> Use:
        """A fact that has the same binders."""
        return fact, *(("var", name) for name, _ in self.binders)


def outcomes(context: Context, row: Tree, width: int) -> Iterator[Outcomes]:
    """What the `row` is a sum of."""
    table, mean = context.table, context.forms.mean(row, {}, width, lambda *xs: probe(context, *xs))
    if any(atom.op == "mean" for atom in mean.deep()):
        raise Unproved
    for variables, summand in {(): mean, **branches.summands(context, mean, lambda x: x.label == PROBE)}.items():
        for one in (x for x in summand.atoms if x.label == PROBE):
            parts, weight = list(map(table.quote, one.args)), table.quote(summand.cofactor(one))
            yield Outcomes(table.binders(variables), parts, weight)


class Optimum:
    """The optimal value called `name`, after the histories of a `domain`. `aside` proves signs and single steps."""

    def __init__(self, context: Context, name: str, domain: Tree, aside: Tactic) -> None:
        definition = context.problem.definitions[name]
        self.name, self.domain, self.aside, self._belief = name, domain, aside, definition["belief"]
        self.machine, self.discount = (
            context.problem.statement["machines"][definition["machine"]],
            definition["discount"],
        )
        names = () if "rate" in self.discount else ("t", "age")[: 1 + self.discount["ages"]]
        self.clock = [("var", x) for x in names]
        self.binders = (*((x, "nat") for x in names), ("h", domain))

    def mean(self, history: Tree, body: Tree) -> Tree:
        """The mean of `body`, a term in `STATE`, over the belief after `history`."""
        return "mean", free(("var", "first"), STATE), ("app", self._belief, history), body

    def stepped(self, state: Tree, action: Tree, body: Tree) -> Tree:
        """The mean of `body`, a term in `SEEN`, `PAID`, `SHOWN` and `NEXT`, over one step."""
        return "mean", free(SEEN, PAID, SHOWN, NEXT), ("app", self.machine["step"], state, action), body

    def weights(self, clock: Sequence[Tree]) -> tuple[Tree, Tree]:
        """What the next reward weighs, and what all that follows does."""
        if not clock:
            return "1", self.discount["rate"]
        return ("app", self.discount["now"], *clock), ("app", self.discount["later"], *clock)

    @staticmethod
    def onward(clock: Sequence[Tree]) -> list[Tree]:
        """The time and the age, one step on."""
        return [("+", clock[0], "1"), *clock[1:]] if clock else []

    def backed_up(self, clock: Sequence[Tree], action: Tree, rest: Tree) -> Tree:
        """What `action` is worth in `STATE`, if `rest`, a term in `SEEN`, `SHOWN` and `NEXT`, follows it."""
        now, later = self.weights(clock)
        return self.stepped(STATE, action, ("+", ("*", now, PAID), ("*", later, rest)))

    def over_belief(self, context: Context, goal: Tree) -> Proof | None:
        """A tactic for a comparison of means over beliefs, whether or not those have a closed form."""
        op, gap = goal[0].replace("<", ">"), context.forms.gap(goal, {})
        return (gap and beliefs.couple(context, op, gap, self.aside)) or self.aside(context, goal)

    def total_probability(self, context: Context) -> str:
        """The fact that the beliefs after all the percepts add up to one step from the belief before."""
        if (key := ("total probability", self._belief, self.domain)) in context.notes:
            return str(context.notes[key])
        h, a, (o, r) = ("var", "h"), ("var", "a"), (percept := (("var", "o"), ("var", "r")))
        over_percepts = "mean", free(*percept), ("app", self.machine["percepts"])

        def f(*arguments: Tree) -> Tree:
            return "apply", ("var", "f"), *arguments

        later = (*over_percepts, self.mean(("make", "then", h, a, o, r), f(o, r, STATE)))
        whole = self.mean(h, self.stepped(STATE, a, f(SEEN, SHOWN, NEXT)))
        matching = ("if", ("and", ("==", SEEN, o), ("==", SHOWN, r)), "1", "0")
        given = self.stepped(STATE, a, ("*", matching, f(o, r, NEXT)))
        binders = ("h", self.domain), ("a", self.machine["actions"]), ("f", ("function", 3))

        def prove(inner: Context, goal: Tree) -> Proof | None:
            images = dict(zip("haf", inner.fix(goal)[1], strict=True))
            outside, inside, wanted = (
                put(x, images)
                for x in ((*over_percepts, self.mean(h, given)), self.mean(h, (*over_percepts, given)), whole)
            )

            def swapped(branch: Context) -> Proof | None:
                swap = branch.step("swap", "swap", ("==", outside, inside), term=outside)
                del branch.facts[swap]
                same = branch.have(("==", inside, wanted), self.over_belief)
                return branch.finish("sum", terms=[term("1", [swap]), term("1", [same])]) if same else None

            listed = f"{images['a'][1]}.options"
            return each_option(inner, listed, swapped) if listed in inner.known else swapped(inner)

        context.notes[key] = name = need(context.have(("forall", binders, ("==", later, whole)), prove, "total"))
        return name

    def after_percepts(
        self, context: Context, place: Sequence[Tree], rest: Tree, sign: int, bound: Callable[[Tree, Outcomes], Use]
    ) -> list[Step]:
        """Terms that add up to `sign` times Q* less the mean of `backed_up`, at a `place`: clock, history and action.

        `bound` gives, for a next history, the fact that `sign` times V* less the mean of `rest` is not negative there.
        """
        *clock, history, action = place
        later, function = self.weights(clock)[1], ("lambda", free(SEEN, SHOWN, NEXT), rest)
        discounts = need(context.have((">=", later, "0"), self.aside, "sign", 0))
        law = need(context.apply(self.total_probability(context), [history, action, function]))
        del context.facts[law]
        return [
            term(("*", str(sign), later), [law]),
            *(
                term("1", [discounts], bound(("make", "then", history, action, *one.parts), one), over=one.binders)
                for one in outcomes(context, ("app", self.machine["percepts"]), 2)
            ),
        ]


def everywhere(context: Context, one: Outcomes, formula: Tree, tactic: Tactic, stem: str = "lemma") -> Use:
    """The use of the fact that `formula` holds at these outcomes, which is for a sum and not for the search."""
    name = need(context.have(for_all(one.binders, formula), tactic, stem))
    context.facts.pop(name, None)
    return one.use(name)


def histories_of(context: Context, best: Atom) -> Tree:
    """The domain of the histories that the machine of `best`, a V* or a Q* over hidden states, can give."""
    machine = context.problem.statement["machines"][context.problem.definitions[best.label]["machine"]]
    mean = context.forms.mean(("app", machine["percepts"]), {}, 2, lambda *xs: probe(context, *xs))
    percepts = [atom.args for atom in mean.deep() if atom.label == PROBE]
    domains = ({x.domain if (x := part.atom) else "any" for part in parts} for parts in zip(*percepts, strict=True))
    return "history", machine["actions"], *(one.pop() if len(one) == 1 else "any" for one in domains)


def optimum_in(context: Context, best: Atom, aside: Tactic) -> Optimum | None:
    """The optimal value that `best`, a V* or a Q*, is of, after a kind of history that has `best`'s own."""
    definition = context.problem.definitions[best.label]
    history = best.args[-2 if "value" in definition else -1]
    drawn = (atom.domain for atom in history.deep() if is_history(atom))
    stated = (domain for domain in context.problem.theory.values.values() if domain[0] == "history")
    domains = (*drawn, *stated, histories_of(context, best))
    domain = next((domain for domain in domains if context.forms.member(history, domain)), None)
    return domain and Optimum(context, definition.get("value", best.label), domain, aside)

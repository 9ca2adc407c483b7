"""A goal that is stated of all histories, or of all numbers of steps, is its own invariant. Its premises are kept."""

from __future__ import annotations

from itertools import islice, product

from verifier.prove.unbounded import cases, horizon, pasts
from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.contraction import is_bounded
from verifier.prove.unbounded.formulas import (
    COMPARISONS,
    FALSE,
    conjuncts,
    for_all,
    implying,
    opposite,
    plain,
    put,
    stripped,
    words,
)
from verifier.prove.unbounded.splits import each_answer
from verifier.prove.unbounded.tracks import polys_in

MAX_INSTANCES = 4


class Goal:
    """For all `binders`, the `premises` imply each of the comparisons `parts`, whose gaps are in the `variables`."""

    def __init__(self, context: Context, formula: Tree) -> None:
        self.binders, body = stripped(formula)
        premise, conclusion = (body[1], plain(body[2])) if body[0] == "implies" else (("and",), body)
        self.premises, self.parts = conjuncts(premise), conjuncts(conclusion)
        self.variables = {name: context.table.fresh(domain) for name, domain in self.binders}
        is_plain = all(part[0] in COMPARISONS for part in self.parts)
        is_plain &= all(domain[0] != "function" for _, domain in self.binders)
        scope = {name: x.poly for name, x in self.variables.items()}
        self.gaps = [context.forms.gap(part, scope) for part in self.parts] if is_plain else []

    def each(self, binders: Tree, premises: list[Tree], parts: list[Tree]) -> Tree:
        """One fact for each of `parts`."""
        return "and", *(for_all(binders, implying([*premises, *self.premises], part)) for part in parts)


def _replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    return new if tree == old else tuple(_replaced(part, old, new) for part in tree) if type(tree) is tuple else tree


def _countdown(context: Context, goal: Goal) -> tuple[Poly, Atom] | None:
    """The steps left, m − |h| or so, of a value in the goal; and the horizon m."""
    histories = {x for x in goal.variables.values() if x.domain[0] == "history"}
    counts = (x.args[0] for gap in goal.gaps for x in gap.deep() if horizon.is_counted(context, x))
    for count in sorted(counts, key=lambda count: -count.get((), 0)):
        lead = next((m[0] for m, c in count.items() if len(m) == 1 and c == 1 and m[0].op == "app"), None)
        if count.free and count.free <= histories and lead is not None and not lead.args:
            return count, lead
    return None


def _opened(step: Tactic, aside: Tactic) -> Tactic:
    """The tactic that opens a goal, follows its histories, and leaves the comparisons to `step`."""

    def prove(context: Context, goal: Tree) -> Proof | None:
        if (goal := plain(goal))[0] == "and":
            proofs = []
            for part in goal[1:]:
                if not (name := context.have(part, prove, "part")):
                    return None
                proofs.append([{"rule": "known", "fact": name}])
            return context.finish("both", proofs=proofs)
        if (body := context.fix(goal)[0])[0] == "implies":
            cases.substitute(context, context.step("assume", "premise", body[1]))
            body = body[2]
        return pasts.through(context, body, aside, lambda inner: answered(inner, body))

    def answered(context: Context, goal: Tree) -> Proof | None:
        if test := next((x for gap in polys_in(context, goal) for x in gap.atoms if x < 0 and not x.free), None):
            return each_answer(context, test, lambda inner: answered(inner, goal))
        return step(context, goal)

    return prove


def _add_unmatched(context: Context, stated: Tree, goal: Tree, aside: Tactic) -> bool:
    """Learn the instances, at the constants of the goal, of facts that no one term can give all their arguments."""
    polys = (poly for formula in (stated, goal) for poly in polys_in(context, formula))
    constants = sorted({x for poly in polys for x in poly.deep() if x.op == "app" and not x.args})
    learnt = []
    for fact in [x for x in context.facts.values() if x.premise and x.binders and not x.triggers]:
        options = [[("app", x.label) for x in constants if x.domain == domain] for _, domain in fact.binders]
        learnt += [context.apply(fact.name, terms, aside) for terms in islice(product(*options), MAX_INSTANCES)]
    return any(learnt)


def _conclude(
    context: Context, formula: Tree, goal: Goal, lemma: str, first: list[Tree], aside: Tactic
) -> Proof | None:
    """The goal, from instances of the parts of `lemma`, whose first arguments are `first`."""
    body, terms = context.fix(formula)
    images = {name: one for (name, _), one in zip(goal.binders, terms, strict=True)}
    if body[0] == "implies":
        context.step("assume", "premise", body[1])
    given = [*(put(one, images) for one in first), *terms]
    has_premise = bool(goal.premises or first)
    if not all(context.apply(f"{lemma}.{i}", given, aside if has_premise else None, 0) for i in range(len(goal.parts))):
        return None
    return aside(context, body[2] if body[0] == "implies" else body)


def _by_denial(context: Context, formula: Tree, goal: Goal, aside: Tactic) -> Proof | None:
    """A goal with a premise may be an instance of an earlier invariant, or of its contrapositive."""
    facts = context.facts.values()
    if not (goal.premises and len(goal.gaps) == 1 and any(x.premise and x.binders and not x.triggers for x in facts)):
        return None

    def denied(inner: Context, comparison: Tree) -> Proof | None:
        denial = inner.step("contradict", "denial", opposite(comparison), 1)
        inner.notes["cases"] = denial, *(name for name in inner.known if name.startswith("premise"))
        return aside(inner, FALSE) if _add_unmatched(inner, formula, comparison, aside) else None

    return _opened(denied, aside)(context, formula)


def by_induction(context: Context, formula: Tree, step: Tactic, aside: Tactic) -> Proof | None:
    """Induction on the goal's first variable, if it counts steps; or else on the steps left after a history."""
    goal, quote = Goal(context, formula), context.table.quote
    first = next(iter(goal.variables.values()))
    counts = [x.args[0] for gap in goal.gaps for x in gap.deep() if horizon.is_counted(context, x)]
    if first.domain == "nat" and any(first in count.free for count in counts):
        lemma, given = for_all(goal.binders[:1], goal.each(goal.binders[1:], [], goal.parts)), []
    elif found := _countdown(context, goal):
        count, lead = found
        names = {quote(x.poly): ("var", name) for name, x in goal.variables.items()}
        left, k = put(quote(count), {x[1]: name for x, name in names.items()}), ("var", context.problem.name("k"))
        whole = quote(lead.poly)
        parts = [_replaced(part, whole, ("+", k, ("-", whole, left))) for part in goal.parts]
        lemma, given = for_all([(k[1], "int")], goal.each(goal.binders, [("==", k, left)], parts)), [left]
    else:
        return _by_denial(context, formula, goal, aside)
    name = context.have(lemma, horizon.by_induction(_opened(step, aside)), "invariant", 1)
    return _conclude(context, formula, goal, name, given, aside) if name else None


def by_contraction(context: Context, formula: Tree, step: Tactic, aside: Tactic) -> Proof | None:
    """A bound on values with no horizon, at the histories that meet a premise. A backup shrinks the excess by γ."""
    goal, endless = Goal(context, formula), context.problem.endless
    values = [x for gap in goal.gaps for x in gap.deep() if x.op == "app" and x.label in endless and x.free]
    moving = frozenset(x for x in goal.variables.values() if x.domain[0] == "history")
    if not (values and moving and goal.premises and len(goal.parts) == 1 and goal.parts[0][0] in (">=", "<=")):
        return None
    if not is_bounded(context, goal.gaps[0], moving) or {"forall", "exists"} & set(words(goal.premises)):
        return None
    (op, *sides), premise = goal.parts[0], ("and", *goal.premises)
    excess = ("-", *(sides if op == "<=" else sides[::-1]))
    counted = ("*", ("if", premise, "1", "0"), excess)
    greatest, name = ("sup", goal.binders, counted), context.problem.name("excess")
    context.steps.append({"rule": "supremum", "name": name, "term": greatest})
    definition = _named(context, ("max", "0", greatest))
    worst = context.known[definition][1]
    context.have((">=", worst, "0"), aside, "sign", 0)
    shrunk = ("*", endless[values[0].label][0]["rate"], worst)

    def opened(inner: Context, wanted: Tree) -> tuple[Tree, list[Tree], Tree, Tree]:
        body, terms = inner.fix(wanted)
        images = {x: one for (x, _), one in zip(goal.binders, terms, strict=True)}
        return body, terms, put(counted[1], images), put(excess, images)

    def bound(inner: Context, wanted: Tree) -> Proof | None:
        body, terms, there, own = opened(inner, wanted)
        inner.step("assume", "premise", body[1])
        same, most = inner.have(("==", there, "1"), aside), inner.have((">=", worst, greatest), aside)
        uses = term(own, [same]), term("1", [most]), term("1", [f"{name}.bound", *terms])
        return inner.finish("sum", terms=list(uses)) if same and most else None

    if not context.have(for_all(goal.binders, ("implies", premise, (">=", worst, excess))), bound, "hypothesis", 1):
        return None

    def backed_up(inner: Context, wanted: Tree) -> Proof | None:
        del inner.facts[definition]  # all that matters of the greatest excess is that it is a bound
        return _opened(step, aside)(inner, wanted)

    if not (smaller := context.have(for_all(goal.binders, ("implies", premise, (">=", shrunk, excess))), backed_up)):
        return None

    def everywhere(inner: Context, wanted: Tree) -> Proof | None:
        _, terms, there, own = opened(inner, wanted)

        def case(branch: Context, hypothesis: str) -> Proof | None:
            holds = branch.known[hypothesis] == there[1]
            below = branch.apply(smaller, terms, aside) if holds else branch.have((">=", shrunk, "0"), aside)
            same = branch.have(("==", there, "1" if holds else "0"), aside)
            return (
                branch.finish("sum", terms=[term("1", [below]), term(("-", "0", own), [same])])
                if below and same
                else None
            )

        return inner.split("cases", [there[1], opposite(there[1])], case, formula=there[1])

    c = ("var", "#c")
    least = ("implies", for_all(goal.binders, (">=", c, counted)), (">=", c, greatest))
    context.known[f"{name}.best"] = for_all([("#c", "any")], least)
    if not context.apply(f"{name}.best", [shrunk], everywhere, 1):
        return None
    smallest = ("<=", ("max", "0", greatest), shrunk), ("<=", worst, "0")
    return aside(context, formula) if all(context.have(x, aside, "contracted", 1) for x in smallest) else None


def _named(context: Context, value: Tree) -> str:
    """The fact that a new constant equals `value`."""

    def itself(inner: Context, _: Tree) -> Proof:
        inner.steps.append({"rule": "witness", "with": [value]})
        return inner.finish("sum", terms=[])

    exists = context.have(("exists", (("c", "any"),), ("==", ("var", "c"), value)), itself, "worst")
    return str(context.notes["obtained", exists])

"""Induction on the number of steps left."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import combinations

from verifier.prove.unbounded import cases, invariants
from verifier.prove.unbounded.algebra import UNIT, Atom, Poly, Tree, of, without
from verifier.prove.unbounded.context import Context, Fact, Proof, Tactic
from verifier.prove.unbounded.formulas import for_all, implying, put, stripped, words


def is_counted(context: Context, atom: Atom) -> bool:
    """Whether `atom` is defined by recursion on a number of steps."""
    clauses = context.forms.theory.clauses.get(atom.label, ()) if atom.op == "app" else ()
    return any(patterns and patterns[0][0] == "more" for patterns, _ in clauses)


def counted_in(context: Context, gap: Poly) -> list[Atom]:
    """The outermost such atoms, but for those whose steps depend on the variable of a sum."""
    found = invariants.calls(context, gap, lambda atom: is_counted(context, atom))
    return [atom for atom in dict.fromkeys(found) if not atom.args[0].free]


def is_tied(context: Context, fact: Fact) -> bool:
    """Whether `fact` is assumed of every history before the horizon, as that a policy is greedy is."""
    if not (fact.name.startswith("assumption") and fact.binders and fact.binders[0][1][0] == "history"):
        return False
    return bool(fact.premise) and "length" in words(fact.premise)


def follows_history(context: Context, gap: Poly) -> bool:
    """Whether a value in `gap` is of a history itself, and asks at each step what that history leaves in a belief."""
    later = context.table.fresh("nat").poly + UNIT
    unfolded = (
        context.forms.build("app", value.label, [later, *value.args[1:]])
        for value in counted_in(context, gap)
        if any(x.atom and x.atom.domain[0] == "history" for x in value.args[1:])
    )
    rows = (atom.label for poly in unfolded for atom in poly.deep() if atom.op == "mean")
    return any(context.problem.definitions[row].get("is") == "belief" for row in rows)


def signs(context: Context, gap: Poly) -> Iterator[Poly]:
    """What is often not negative: each value; and 1 less (1 − γ) times it, with no horizon or if `gap` has γ²."""
    endless, definitions = context.problem.endless, context.problem.definitions
    for atom in dict.fromkeys(invariants.calls(context, gap, lambda x: is_counted(context, x) or x.label in endless)):
        value = context.forms.substitute(atom.poly, {x: context.table.fresh(x.domain).poly for x in sorted(atom.free)})
        yield value
        discount = endless[atom.label][0] if atom.label in endless else definitions[atom.label].get("discount", {})
        rate = context.forms.term(discount.get("rate", "1"), {})
        if atom.label in endless or (rate.atom and any(monomial.count(rate.atom) > 1 for monomial in gap)):
            yield UNIT - (UNIT - rate) * value


def _blocks(values: list[Atom]) -> Iterator[tuple[Poly, Atom]]:
    """What to count down, such as m − |h|, and the atom to express by it. Each value has some steps to a block."""
    counts: dict[Atom, Poly] = {}
    for value in sorted(values, key=lambda value: -len(value.args)):
        steps = value.args[0]
        count = steps.scaled(1 / UNIT[()] / math.gcd(*(int(c) for m, c in steps.items() if m)))
        count = Poly({m: c for m, c in count.items() if c.denominator == 1})
        units = [m[0] for m, c in count.items() if len(m) == 1 and c == 1]
        if units:
            lead = min(units, key=lambda atom: atom.op != "app")
            counts[lead] = max(counts.get(lead, count), count, key=lambda one: one.get((), 0))
    return ((count, lead) for lead, count in counts.items())


def _abstracted(tree: Tree, images: dict[Tree, Tree]) -> Tree:
    if isinstance(tree, str) or tree in images:
        return images.get(tree, tree)
    return tuple(_abstracted(part, images) for part in tree)


class _Induction:
    """The goal `gap op 0`, as a statement about every number `n` of blocks."""

    def __init__(self, context: Context, op: str, gap: Poly, count: Poly, lead: Atom) -> None:
        self._context, self._op, self._gap, self._count, self._lead = context, op, gap, count, lead
        self._n = context.table.fresh("nat" if context.forms.member(count, "nat") else "int")
        values = [*counted_in(context, gap), *(x for x in gap.deep() if x.label in context.problem.endless)]
        self._loose = invariants.loosened(context, gap, values, [lead])
        self._mentions_horizon = False
        self._is_tied = any(is_tied(context, fact) for fact in context.facts.values())

    def _moves(self, atom: Atom) -> bool:
        return (
            is_counted(self._context, atom) and self._n in atom.args[0].free
        ) or atom.label in self._context.problem.endless

    def _successors(self, value: Atom) -> list[Atom]:
        context, forms = self._context, self._context.forms
        if value.label in context.problem.endless:
            return invariants.backed_up(context, value)
        later = context.table.fresh("nat")
        unfolded = forms.substitute(value.poly, {self._n: later.poly + UNIT})
        self._mentions_horizon |= self._lead in unfolded.deep()
        label = context.problem.definitions[value.label].get("value", value.label)
        found = invariants.calls(context, unfolded, lambda atom: atom.op == "app" and atom.label == label)
        return [forms.substitute(atom.poly, {later: self._n.poly}).atoms[0] for atom in found]

    def _general(self, tied: bool) -> Poly:
        """The goal with variables for its states, and n for its steps. Unless `tied`, n replaces the horizon."""
        forms, steps = self._context.forms, {self._lead: self._n.poly - self._count + self._lead.poly}
        if not tied:
            return forms.substitute(forms.substitute(self._gap, steps, True), self._loose, True)
        images = {
            value: forms.build("app", value.label, [forms.substitute(value.args[0], steps, True), *value.args[1:]])
            for value in self._gap.deep()
            if is_counted(self._context, value)
        }
        return forms.substitute(forms.substitute(self._gap, images, True), self._loose, True)

    def _with_values(self, gap: Poly) -> list[Poly]:
        """`gap`; and if it is about Q, the same about V."""
        context = self._context
        actions = (x for x in gap.deep() if x.op == "app" and "value" in context.problem.definitions.get(x.label, ()))
        images = {
            x: context.forms.build("app", context.problem.definitions[x.label]["value"], list(x.args[:-1]))
            for x in actions
        }
        return [gap, context.forms.substitute(gap, images, True)] if images else [gap]

    def _premises(self, clock: Atom | None) -> list[Tree]:
        """That n is what is left of the horizon, and what is assumed of the history."""
        context, quote = self._context, self._context.table.quote
        images = {quote(x.poly): quote(variable) for x, variable in self._loose.items()}
        left = context.forms.substitute(self._count, self._loose, True) - (clock.poly if clock else Poly())
        given = (f for name, f in context.known.items() if name.startswith(("assumption", "premise")) and f[0] != "and")
        about = [f for f in given if _abstracted(f, images) != f]
        if self._is_tied:  # that the history ends before the horizon would not hold after the last step
            about = [f for f in about if f != ("<", f[1], quote(self._lead.poly))]
        return [("==", quote(self._n.poly), quote(left)), *(_abstracted(f, images) for f in about)]

    def lemmas(self) -> Iterator[Tree]:
        """What may go through by induction: first with no premise, if that can be."""
        context = self._context
        for tied in False, True:
            closure = invariants.Closure(context, self._successors, (self._n,))
            gaps = closure.close(self._with_values(self._general(tied)), self._moves)
            if gaps is None or (not tied and self._mentions_horizon):
                continue
            premises = self._premises(closure.clock) if tied else []
            if tied and len(premises) == 1 and not (self._mentions_horizon or self._is_tied):
                continue
            loose = {x for variable in self._loose.values() for x in variable.free} | ({closure.clock} - {None})
            mentioned = {x for x in loose if x and context.table.quote(x.poly)[1] in set(words(premises))}
            parts = [
                for_all(
                    context.table.binders(sorted((gap.free | mentioned) - {self._n})),
                    implying(premises, context.formula(self._op, gap)),
                )
                for gap in gaps
            ]
            yield for_all(context.table.binders([self._n]), parts[0] if len(parts) == 1 else ("and", *parts))


def by_induction(step: Tactic, base: Tactic | None = None) -> Tactic:
    """The tactic that proves a goal by induction on its first variable, a whole number."""

    def prove(context: Context, goal: Tree) -> Proof | None:
        ((n, domain), *rest), body = stripped(goal)
        name, smaller = context.declare("nat")
        least, known, wanted = (
            put(for_all(rest, body), {n: x})
            for x in ("0" if domain == "nat" else ("-", "0", smaller), smaller, ("+", smaller, "1"))
        )
        if (first := (base or step)(context.fork(), least)) is None:
            return None
        (inner := context.fork()).learn(hypothesis := context.problem.name("hypothesis"), known, 1)
        inner.notes["hypothesis"] = hypothesis
        if (later := step(inner, wanted)) is None:
            return None
        return context.finish("induction", name=hypothesis, names=[name], base=first, step=later)

    return prove


def learn(context: Context, op: str, gap: Poly, tactic: Tactic) -> bool:
    """Learn, if induction shows it, a general form of `gap op 0`."""
    for count, lead in _blocks(counted_in(context, gap)):
        for lemma in _Induction(context, op, gap, count, lead).lemmas():
            if context.have(lemma, by_induction(tactic), "invariant", 1):
                return True
    return False


def reduced(gap: Poly) -> Poly:
    """`gap` without the constants that are factors of every term, such as the probability of the history."""
    for atom in gap.atoms:
        if atom.op == "app" and not atom.args and all(atom in monomial for monomial in gap):
            return reduced(gap.cofactor(atom))
    return gap


def proportions(context: Context, values: list[Atom], gap: Poly) -> Iterator[Poly]:
    """Each A − c·B, for two `values` whose coefficients in `gap` are in the proportion 1 : −c.

    Under sums, it is A − B for two different values that depend on the same variables.
    """
    for a, b in combinations(values, 2):
        if a.free and a.free == b.free and a.label != b.label:
            yield context.forms.substitute(
                a.poly - b.poly, {x: context.table.fresh(x.domain).poly for x in sorted(a.free)}
            )
        if len(values) == 2:
            return
        for first, second in (a, b), (b, a):
            mine, theirs = gap.cofactor(first), gap.cofactor(second)
            if mine and len(mine) == len(theirs):
                (m, c), *_ = mine.items()
                ratios = (
                    of(rest).scaled(-d / c)
                    for n, d in theirs.items()
                    if d * c < 0 and (rest := without(n, m)) is not None
                )
                if ratio := next((ratio for ratio in ratios if not theirs + mine * ratio), None):
                    yield (first.poly - ratio * second.poly).scaled(1 if c > 0 else -1)
                    break


def take_a_step(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Where at least one block is left, write the number of blocks as n + 1, so that the values unfold once."""
    for count, lead in _blocks(counted_in(context, gap)):
        if lead.op != "app" or (key := ("stepped", lead)) in context.notes:
            continue
        context.notes[key] = None
        k, n = ("var", "k"), ("var", "n")
        lemma = for_all(
            [("k", "int")], ("implies", (">", k, "0"), ("exists", (("n", "nat"),), ("==", k, ("+", n, "1"))))
        )

        def successor(inner: Context, goal: Tree) -> Proof:
            inner.step("assume", "premise", goal[1])
            inner.steps.append({"rule": "witness", "with": [goal[1][1][1]]})
            return inner.finish("sum", terms=[])

        def absurd(inner: Context, goal: Tree) -> Proof | None:
            return cases.impossible(inner, inner.step("assume", "premise", goal[1]))

        name = context.have(lemma, by_induction(successor, absurd), "successor")
        if name and (instance := context.apply(name, [context.table.quote(count)], aside)):
            cases.substitute(context, context.notes["obtained", instance])
            return True
    return False

"""Conditions under sums, as code that tests a reward or a letter leaves them. They are taken case by case, termwise."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import branches
from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic
from verifier.prove.unbounded.splits import each_answer


def _is_guard(atom: Atom) -> bool:
    return atom < 0 and bool(atom.free)


def _by_cases(context: Context, goal: Tree, tactic: Tactic) -> Proof | None:
    goal = context.fix(goal)[0]
    if test := next((atom for atom in context.forms.gap(goal, {}).atoms if atom < 0), None):
        return each_answer(context, test, lambda inner: _by_cases(inner, goal, tactic))
    return tactic(context, goal)


def lemmas(context: Context, op: str, gap: Poly, tactic: Tactic) -> Iterator[list[branches.Lemma]]:
    """That each sum in `gap` is as good for the goal as it would be if all its conditions held; or if all failed."""
    summands = branches.summands(context, gap, _is_guard)
    for value in (UNIT, ZERO) if summands else ():
        found = []
        for variables, summand in summands.items():
            tests = dict.fromkeys(filter(_is_guard, summand.atoms), value)
            excess = summand - context.forms.substitute(summand, tests, True)
            formula = context.formula(op, excess, variables)
            if name := context.have(formula, lambda inner, goal: _by_cases(inner, goal, tactic), "branch"):
                found.append((name, variables, excess, UNIT))
        if found:
            yield found

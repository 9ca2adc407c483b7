"""Lemmas on credit. A goal is added up from many plausible lemmas, and only those that the sum uses are proved."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from verifier.prove.unbounded.algebra import Poly
from verifier.prove.unbounded.columns import Columns, Effort
from verifier.prove.unbounded.context import Context, Fact, Proof, Tactic
from verifier.prove.unbounded.formulas import words

EFFORT = Effort(150, 12)
MAX_FALSE = 12


class Conjecture(NamedTuple):
    """That `gap op 0`, which `tactic` may prove. `cost` is what the search pays to use it."""

    gap: Poly
    tactic: Tactic
    cost: int = 1
    op: str = ">="


def add_up(context: Context, op: str, gap: Poly, conjectures: Iterable[Conjecture], aside: Tactic) -> Proof | None:
    """Prove `gap op 0` from some of the `conjectures` and the facts that have no variable."""
    scalars = {name: fact for name, fact in context.facts.items() if not fact.binders}
    waiting = {context.problem.name("lemma"): one for one in dict.fromkeys(conjectures) if one.gap}
    for name, one in waiting.items():
        scalars[name] = Fact(name, (), None, context.formula(one.op, one.gap), one.cost, context.forms, {(): one.gap})
    proved, false = context.fork(), 0
    while false <= MAX_FALSE:
        inner = context.fork()
        inner.facts, inner.known = dict(scalars), inner.known | {name: x.relation for name, x in scalars.items()}
        if (proof := Columns(inner, op, gap, aside).search(EFFORT)) is None:
            return None
        for name in sorted(waiting.keys() & set(words(proof)), key=lambda name: (-waiting[name].cost, name)):
            formula = scalars[name].relation
            if (own := waiting.pop(name).tactic(context.fork(), formula)) is None:
                del scalars[name]
                false += 1
                break
            proved.steps.append({"rule": "have", "name": name, "formula": formula, "proof": own})
        else:
            return context.then(proved.then(proof))
    return None

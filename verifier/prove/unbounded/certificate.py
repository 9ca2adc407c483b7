"""Statements in, a checked certificate out."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from verifier import kernel
from verifier.kernel.syntax import read
from verifier.prove.unbounded import horizon, maxima, pasts
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.context import Budget, Context, OutOfWork, Problem, Proof
from verifier.prove.unbounded.forms import Forms, Theory
from verifier.prove.unbounded.formulas import conjuncts
from verifier.prove.unbounded.tactics import FAIR, Prover
from verifier.prove.unbounded.tracks import polys_in

MAX_WORK = 1_000_000
"""For each claim, in units of about one term of a polynomial."""
OUT_OF_WORK = "the search for a proof used up its budget of work"
STRUCTURAL = (".sign", ".mass", ".at_least", ".above", ".at_most", ".below")


class Stuck(Exception):
    """No proof was found of the `goal`, which is one of the statement's entries. `reason` says how the search ended."""

    def __init__(self, statement: Tree, goal: Tree, reason: str) -> None:
        super().__init__(reason)
        self.statement, self.goal, self.reason = statement, goal, reason


def _opaque_first(context: Context, goal: Tree) -> Proof | None:
    """A lemma about every v is one about Tv too, and is found soonest if the search does not look into Tv."""
    if maxima.make_opaque(inner := context.fork(), list(polys_in(context, goal))) and (
        proof := Prover(FAIR)(inner, goal)
    ):
        return context.then(proof)
    return Prover()(context, goal)


def _unguard(context: Context) -> None:
    """Learn each assumption that is made on the premise of its side conditions, if those can be shown by now."""
    goals = context.problem.statement["goals"]
    conditions = {part for goal in goals if goal.get("kind") == "condition" for part in conjuncts(goal["formula"])}
    for name, formula in list(context.known.items()):
        parts = conjuncts(formula[1]) if name.startswith("assumption") and formula[0] == "implies" else []
        if parts and conditions.issuperset(parts) and all(context.have(x, _opaque_first, "condition") for x in parts):
            context.apply(name, (), Prover(lemmas=0), stem="assumption")
            context.facts.pop(name, None)
            del context.known[name]
            return _unguard(context)  # its parts may have premises of their own
    return None


def prove(statement: Tree, theory: Theory, budget: Budget | None = None) -> Proof:
    """A proof of `statement` from the facts of its `theory`. Each goal may use those before it."""
    entry = statement["goals"][-1]

    def each_goal(context: Context) -> Proof:
        nonlocal entry
        waiting, proofs = [name for name in theory.facts if name.endswith(".equation")], []
        for entry, goal in zip(statement["goals"], theory.goal[1:], strict=True):
            waiting = [name for name in waiting if not context.apply(name, (), Prover(lemmas=0))]
            _unguard(context)
            if (name := context.have(goal, _opaque_first, "goal")) is None:
                raise Stuck(statement, entry, "no sum of the facts at hand gives it")
            proofs.append([{"rule": "known", "fact": name}])
        return context.finish("both", proofs=proofs)

    problem = Problem(read(statement), theory, budget or Budget(MAX_WORK))
    context = Context(problem, Forms(theory, problem.table, dict(theory.values), {}))
    try:
        for name, fact in theory.facts.items():
            context.learn(name, fact, 0 if name.endswith((".sign", ".mass")) else 1 if name.endswith(STRUCTURAL) else 2)
        _unguard(context)
        if any(horizon.follows_history(context, gap) for gap in polys_in(context, theory.goal)):
            pasts.prepare(context, theory.goal, Prover().aside)
            return each_goal(context)
        return pasts.through(context, theory.goal, Prover().aside, each_goal) or []
    except (OutOfWork, RecursionError):
        raise Stuck(statement, entry, OUT_OF_WORK) from None


def certify(claim: str, statements: Sequence[Tree], when_slow: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """The certificate of `statements`, as JSON that the kernel has accepted. Raises `Stuck` if there is none.

    `when_slow` is called once if the search turns out not to be a short one.
    """
    budget = Budget(MAX_WORK, when_slow)
    proofs = [prove(statement, kernel.Theory(statement), budget) for statement in statements]
    document = json.loads(
        json.dumps({"format": kernel.FORMAT, "claim": claim, "statements": statements, "proof": proofs})
    )
    kernel.check(document)
    return document

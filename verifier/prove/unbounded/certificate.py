"""Statements in, a checked certificate out."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from verifier import kernel
from verifier.kernel.syntax import read
from verifier.prove.unbounded import pasts
from verifier.prove.unbounded.algebra import Tree
from verifier.prove.unbounded.context import Context, OutOfWork, Problem, Proof
from verifier.prove.unbounded.forms import Forms, Theory
from verifier.prove.unbounded.tactics import Prover

MAX_WORK = 400_000
"""For each goal, in units of about one term of a polynomial."""
OUT_OF_WORK = "the search for a proof used up its budget of work"
STRUCTURAL = (".sign", ".mass", ".at_least", ".above", ".at_most", ".below")


class Stuck(Exception):
    """No proof was found of the `goal`, which is one of the statement's entries. `reason` says how the search ended."""

    def __init__(self, statement: Tree, goal: Tree, reason: str) -> None:
        super().__init__(reason)
        self.statement, self.goal, self.reason = statement, goal, reason


def prove(statement: Tree, theory: Theory, work: int = MAX_WORK) -> Proof:
    """A proof of `statement` from the facts of its `theory`. Each goal may use those before it."""
    problem = Problem(read(statement), theory, work)
    context = Context(problem, Forms(theory, problem.table, dict(theory.values), {}))
    for name, fact in theory.facts.items():
        context.learn(name, fact, 0 if name.endswith((".sign", ".mass")) else 1 if name.endswith(STRUCTURAL) else 2)
    try:
        proof = pasts.through(context, theory.goal, Prover().aside, partial(_each_goal, statement=statement, work=work))
    except (OutOfWork, RecursionError):
        raise Stuck(statement, statement["goals"][-1], OUT_OF_WORK) from None
    assert proof is not None
    return proof


def _each_goal(context: Context, statement: Tree, work: int) -> Proof:
    problem, theory = context.problem, context.problem.theory
    waiting = [name for name in theory.facts if name.endswith(".equation")]
    proofs = []
    for entry, goal in zip(statement["goals"], theory.goal[1:], strict=True):
        problem.work = work
        try:
            waiting = [name for name in waiting if not context.apply(name, (), Prover(lemmas=0))]
            name = context.have(goal, Prover(), "goal")
        except (OutOfWork, RecursionError):
            raise Stuck(statement, entry, OUT_OF_WORK) from None
        if name is None:
            raise Stuck(statement, entry, "no sum of the facts at hand gives it")
        proofs.append([{"rule": "known", "fact": name}])
    return context.finish("both", proofs=proofs)


def certify(claim: str, statements: Sequence[Tree], work: int = MAX_WORK) -> dict[str, Any]:
    """The certificate of `statements`, as JSON that the kernel has accepted. Raises `Stuck` if there is none."""
    proofs = [prove(statement, kernel.Theory(statement), work) for statement in statements]
    document = json.loads(
        json.dumps({"format": kernel.FORMAT, "claim": claim, "statements": statements, "proof": proofs})
    )
    kernel.check(document)
    return document

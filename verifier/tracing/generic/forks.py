"""Code that branches on a stand-in is run once for each way through it, and becomes an if-then-else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Generic, NamedTuple, TypeVar

from verifier.dynamic import setting
from verifier.scalars import tape
from verifier.tracing.generic import logic
from verifier.tracing.generic.logic import OutOfReach, Tree

T = TypeVar("T")
MAX_QUESTIONS = 32
"""How many comparisons of stand-ins one run may make."""
MAX_WAYS = 256
UNSTEADY = (
    "a function asks other questions when it is called again: it keeps something between calls, or it tests a binder's"
    " variable with Python's `if`, where if_else is needed"
)


class Run:
    """One way through some code. It answers each question as `script` does, and past its end with yes."""

    def __init__(self, script: list[tuple[Tree, bool]], known: Mapping[Tree, bool]) -> None:
        self.script, self.known = script, dict(known)
        self.answers: list[tuple[Tree, bool]] = []

    def decide(self, question: Tree) -> bool:
        if question not in self.known:
            if len(self.answers) >= MAX_QUESTIONS:
                tape.concretise("there is no end to the comparisons, as in a loop up to the horizon")
            self.known[question] = self._answer(question)
            self.answers.append((question, self.known[question]))
        return self.known[question]

    def _answer(self, question: Tree) -> bool:
        return self.script[len(self.answers)][1] if len(self.answers) < len(self.script) else True


_current: ContextVar[Run] = ContextVar("run")


def running(run: Run) -> AbstractContextManager[Run]:
    return setting(_current, run)


def decide(question: Tree) -> bool:
    """Whether the formula `question` holds in this run."""
    return _current.get().decide(question)


def premise(answers: Mapping[Tree, bool]) -> Tree:
    """The formula that the questions have these answers."""
    return logic.every(*(question if answer else ("not", question) for question, answer in answers.items()))


class Way(NamedTuple, Generic[T]):
    """The `result` of some code where its questions have these `answers`."""

    answers: dict[Tree, bool]
    result: T


def explore(code: Callable[[], T], known: Mapping[Tree, bool] = {}) -> list[Way[T]]:
    """Every way through `code`, given the answers that are `known`. In each, those come first."""
    ways: list[Way[T]] = []
    scripts: list[list[tuple[Tree, bool]]] = [[]]
    while scripts:
        shared = dict(memo := tape.memo())
        with running(Run(script := scripts.pop(), known)) as run:
            ways.append(Way(run.known, code()))
        if run.known:  # a construction that was made on this way may rest on its answers
            memo.clear()
            memo.update(shared)
        if run.answers[: len(script)] != script:
            raise OutOfReach(UNSTEADY)
        if len(ways) > MAX_WAYS:
            raise OutOfReach(f"a function can go more than {MAX_WAYS} ways")
        scripts += [[*run.answers[:at], (run.answers[at][0], False)] for at in range(len(script), len(run.answers))]
    return ways


def answers_so_far() -> Mapping[Tree, bool]:
    return _current.get().known


def conditional(ways: list[Way[T]], value: Callable[[T], Tree], depth: int = 0) -> Tree:
    """The if-then-else that gives the `value` of the result of whichever way is taken."""
    if len(ways) == 1:
        return value(ways[0].result)
    question = list(ways[0].answers)[depth]
    yes, no = ([way for way in ways if way.answers[question] is answer] for answer in (True, False))
    if not yes or not no:
        return conditional(ways, value, depth + 1)
    return logic.choose(question, conditional(yes, value, depth + 1), conditional(no, value, depth + 1))


def regardless(ways: list[Way[Tree]], ignored: Set[Tree]) -> Tree | None:
    """The if-then-else of the `ways` that answers yes to the `ignored` questions, if no other answer would matter."""
    kept = [way for way in ways if all(way.answers.get(question, True) for question in ignored)]
    for way in ways if ignored else ():
        denied = {(question, not answer) for question, answer in way.answers.items() if question not in ignored}
        if any(one.result != way.result and denied.isdisjoint(one.answers.items()) for one in kept):
            return None
    return conditional(kept, lambda result: result)

"""A finite-state environment as a table of integers, for questions about all of its histories at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import count
from typing import Any, NamedTuple

from verifier.core.aliases import Action, Observation, State
from verifier.core.belief import gather, openings
from verifier.core.environment import Environment
from verifier.core.reach import closure
from verifier.core.unfolding import limits
from verifier.errors import InputError
from verifier.scalars.symbolic import Scalar
from verifier.solvers.spans import Vector, primitive
from verifier.solvers.systems import all_numbers, common_denominator

MAX_STATES = 1_000_000

Spend = Callable[[int], None]
"""Hears of work about to be done, and raises if it is too much."""
Move = tuple[Action, Observation]
"""An action, and the observation in answer."""
Block = dict[Any, Vector]
"""For each reward shown, the weights of the next states."""


def reachable(environment: Environment, max_states: int = MAX_STATES) -> list[State]:
    """The states that some history can lead to, nearest first."""
    done, progress = count(), limits.get().progress

    def following(state: State) -> list[State]:
        progress("listing the states", next(done), None)
        return [branch.state for action in environment.allowed(state) for branch in environment.step(state, action)]

    starts, what = (start.state for start in environment.start), f"states in {environment.recipe.name}"
    return closure(starts, following, what, "a finite model is needed", max_states)


class Kernel(NamedTuple):
    """States are 0, 1, …, and `starts` has their weights for each first observation.

    The weights of one action are its probabilities times one whole number, so proportions are kept.
    """

    starts: dict[Hashable, Vector]
    rows: list[dict[Move, Block]]

    @staticmethod
    def of(environment: Environment, max_states: int = MAX_STATES) -> Kernel:
        """The reachable part of `environment`, whose probabilities must be numbers."""
        index = {state: i for i, state in enumerate(reachable(environment, max_states))}
        rows: list[dict[Move, Block]] = [{} for _ in index]
        for action in environment.actions:
            steps = [environment.step(state, action) if action in environment.allowed(state) else () for state in index]
            whole = _scaling(branch.probability for branches in steps for branch in branches)
            for row, branches in zip(rows, steps, strict=True):
                for observation, _, probability, successor, shown in branches:
                    vector = row.setdefault((action, observation), {}).setdefault(shown, {})
                    vector[index[successor]] = vector.get(index[successor], 0) + whole(probability)
        whole = _scaling(start.weight for start in environment.start)
        starts = {seen: {index[s]: whole(w) for s, w in part.items()} for seen, part in openings(environment).items()}
        return Kernel(starts, rows)

    def after(self, weights: Vector, spend: Spend) -> dict[Move, Block]:
        """The row of a weighted sum of states."""
        row: dict[Move, Block] = {}
        for state, weight in weights.items():
            work = 0
            for move, block in self.rows[state].items():
                sums = row.setdefault(move, {})
                for reward, vector in block.items():
                    into = sums.setdefault(reward, {})
                    work += 2 + len(vector)
                    for successor, entry in vector.items():
                        into[successor] = into.get(successor, 0) + weight * entry
            spend(work * (1 + weight.bit_length() // 1000))
        return row

    def lumped(self, spend: Spend) -> Kernel:
        """The same probabilities of histories, with states that act alike for ever (bisimilar ones) made one."""
        part, parts_before = [0] * len(self.rows), 1
        size = sum(2 + len(vector) for row in self.rows for block in row.values() for vector in block.values())

        def merged(vector: Vector) -> Vector:
            return gather((part[state], entry) for state, entry in vector.items())

        while True:
            spend(2 * size)
            rows = [{m: {r: merged(v) for r, v in block.items()} for m, block in row.items()} for row in self.rows]
            parts: dict[Hashable, int] = {}
            keys = (
                frozenset((m, r, *e) for m, b in row.items() for r, v in b.items() for e in v.items()) for row in rows
            )
            finer = [parts.setdefault(key, len(parts)) for key in keys]
            if len(parts) == len(self.rows):
                return self
            if len(parts) == parts_before:
                starts = {seen: merged(weights) for seen, weights in self.starts.items()}
                return Kernel(starts, list(dict(zip(part, rows, strict=True)).values()))
            part, parts_before = finer, len(parts)

    def confusable(self, spend: Spend) -> list[set[int]]:
        """For each state, those that the same actions and observations can lead to."""
        successors: dict[Move, dict[int, set[int]]] = {}
        for state, row in enumerate(self.rows):
            for move, block in row.items():
                successors.setdefault(move, {})[state] = set().union(*block.values())
        partners: list[set[int]] = [set() for _ in self.rows]
        news: dict[int, set[int]] = {}

        def after(states: Iterable[int], move: Move) -> set[int]:
            return set().union(*filter(None, map(successors[move].get, states)))

        def meet(states: Collection[int], others: set[int]) -> None:
            spend(len(states) * (1 + len(others) // 20))
            for state in states:
                if fresh := others - partners[state]:
                    partners[state] |= fresh
                    news.setdefault(state, set()).update(fresh)

        for weights in self.starts.values():
            meet(weights, set(weights))
        while news:
            alike: dict[frozenset[int], list[int]] = {}
            for state, fresh in news.items():
                alike.setdefault(frozenset(fresh), []).append(state)
            news.clear()
            for others, states in alike.items():
                for move in {move: None for state in states for move in self.rows[state]}:
                    spend(len(states) + len(others))
                    if theirs := after(others, move):
                        meet(sorted(after(states, move)), theirs)
        return partners


def direction(vector: Vector) -> frozenset[tuple[object, int]]:
    """Equal for two positive vectors exactly if they are proportional."""
    return frozenset(primitive(vector).items())


def _scaling(probabilities: Iterable[Scalar]) -> Callable[[Scalar], int]:
    """Multiplication by the common denominator."""
    listed = list(probabilities)
    if not all_numbers(listed):
        raise InputError("the answer depends on the symbols in the probabilities; give them values")
    common = common_denominator(listed)
    return lambda probability: int(probability * common)

"""Deterministic policies as plain data, as the solvers find them and as policy files hold them."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from verifier.core.aliases import Action, Observation
from verifier.core.policy import Policy

Percept = tuple[Any, Any]
"""An observation, and the reward shown."""


class Node(NamedTuple):
    """An action, and the node that each percept then leads to. Any other percept leaves the node as it is."""

    action: Any
    following: Mapping[Percept, int]


class Controller(NamedTuple):
    """`start` has the node for each first observation."""

    start: Mapping[Any, int]
    nodes: Sequence[Node]

    def policy(self) -> Policy:
        """As an ordinary policy, whose memory is the node."""
        start, nodes = self

        def update(node: int, _action: Action, observation: Observation, shown: object) -> int:
            return nodes[node].following.get((observation, shown), node)

        return Policy(lambda node: nodes[node].action, update, start.__getitem__, name="controller")


class Stage(NamedTuple):
    """For so many `steps`, `act` has the action for each observation."""

    steps: int
    act: Mapping[Any, Any]


class Schedule(NamedTuple):
    """Stages, of which the last goes on for ever."""

    stages: Sequence[Stage]

    def policy(self, name: str = "schedule") -> Policy:
        """As an ordinary policy. Its memory is the time, up to the last stage, and the last observation."""
        tables = [stage.act for stage in self.stages]
        ends = list(accumulate(stage.steps for stage in self.stages[:-1]))
        last = ends[-1] if ends else 0
        return Policy(
            lambda memory: tables[bisect_right(ends, memory[0])][memory[1]],
            lambda memory, _action, observation, _shown: (min(memory[0] + 1, last), observation),
            lambda first: (0, first),
            name=name,
        )

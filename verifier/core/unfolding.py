"""The history graph: an environment, and a policy if one is fixed, unfolded as far as anyone has asked."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import networkx as nx

from verifier.algebra.symbolic import ONE, Scalar, total
from verifier.core import belief
from verifier.core.belief import Weights
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.errors import TooLarge

MAX_WEIGHTS = 5_000_000
Choice = tuple[int, Any]


class Limits(NamedTuple):
    """`weights` caps the state weights that one graph holds. `progress` hears (what, done, total or None)."""

    weights: int = MAX_WEIGHTS
    progress: Callable[[str, int, int | None], None] = lambda *_: None


limits: ContextVar[Limits] = ContextVar("limits", default=Limits())  # noqa: B039 (a tuple is immutable)


@contextmanager
def limited(new: Limits) -> Iterator[None]:
    """Use other limits for the duration of the block."""
    token = limits.set(new)
    try:
        yield
    finally:
        limits.reset(token)


class Unfolding:
    """Histories with the same normalised state weights and the same policy memory share a node of `graph`.

    A *situation* is an integer node, with a `belief` and a `memory`. It has an edge, with the action's `chance` under
    the policy, to a *choice* (situation, action), which has the expected `reward`. A choice has an edge to each
    situation that can follow, with a `weight` and the `percepts` that lead there.

    Time is left out, so a finite-state model has a finite graph, and the history DAG is this graph's `layers`. If
    `split`, each hidden state is a situation of its own. That leaves a fixed policy's value as it is, since the value
    is linear in the weights, and it keeps the graph finite where beliefs are not.
    """

    def __init__(self, environment: Environment, policy: Policy | None = None, split: bool = False) -> None:
        self.environment, self.policy, self.split = environment, policy, split
        self.graph: Any = nx.DiGraph()
        self.values: dict[Hashable, Any] = {}
        """What has been backed up over this graph, for later queries to reuse."""
        self._situations: dict[Hashable, int] = {}
        self._choices: dict[int, list[tuple[Choice, Scalar]]] = {}
        self._held = 0

    @staticmethod
    def of(environment: Environment, policy: Policy | None = None) -> Unfolding:
        """The graph that values are computed over, kept with the environment."""
        if (key := (Unfolding, policy)) not in environment.derived:
            environment.derived[key] = Unfolding(environment, policy, split=policy is not None)
        return environment.derived[key]

    def roots(self, history: History) -> tuple[list[tuple[Any, int, Scalar]], Scalar]:
        """Where `history` leads, as (first observation, situation, weight) triples, and the divisor of the weights."""
        parts, divisor = belief.posterior(self.environment, history)
        roots = []
        for opening, weights in parts.items():
            memory = None
            if self.policy is not None:
                memory = self.policy.start(opening)
                for step in history:
                    memory = self.policy.update(memory, *step)
            roots += [(opening, *placed) for placed in self._place(weights, memory)]
        return roots, divisor

    def _place(self, weights: Weights, memory: Any) -> Iterator[tuple[int, Scalar]]:
        for part in ({state: weight} for state, weight in weights.items()) if self.split else (weights,):
            scale, normalised = belief.normalise(part)
            key = belief.identity(normalised), memory
            if (situation := self._situations.get(key)) is None:
                self._held += len(normalised)
                if self._held > (most := limits.get().weights):
                    raise TooLarge(f"the beliefs would hold more than {most} state weights; shorten the horizon")
                situation = self._situations[key] = len(self._situations)
                self.graph.add_node(situation, belief=normalised, memory=memory)
            yield situation, scale

    def choices(self, situation: int) -> list[tuple[Choice, Scalar]]:
        """The (choice, chance) pairs open at `situation`: the policy's, or with no policy every action."""
        if situation not in self._choices:
            if self.policy is None:
                chances: Iterable[tuple[Any, Scalar]] = [(action, ONE) for action in self.environment.actions]
            else:
                chances = self.policy.act(self.graph.nodes[situation]["memory"])
            choices = [(self.choice(situation, action), chance) for action, chance in chances]
            self.graph.add_edges_from((situation, choice, {"chance": chance}) for choice, chance in choices)
            self._choices[situation] = choices
        return self._choices[situation]

    def choice(self, situation: int, action: Any) -> Choice:
        """The node for `action` at `situation`, whether or not the policy would take it."""
        choice = situation, action
        if choice in self.graph:
            return choice
        here = self.graph.nodes[situation]
        paid, following = [], dict[tuple[Any, Any], Weights]()
        for state, weight in here["belief"].items():
            for observation, reward, probability, successor, shown in self.environment.step(state, action):
                joint = probability if weight is ONE else weight * probability
                paid.append(joint * reward)
                weights = following.setdefault((observation, shown), {})
                weights[successor] = weights[successor] + joint if successor in weights else joint
        edges: dict[int, dict[str, Any]] = {}
        for percept, weights in following.items():
            memory = self.policy and self.policy.update(here["memory"], action, *percept)
            for child, scale in self._place(weights, memory):
                if child in edges:
                    edges[child]["weight"] += scale
                    edges[child]["percepts"].append(percept)
                else:
                    edges[child] = {"weight": scale, "percepts": [percept]}
        self.graph.add_node(choice, reward=total(paid))
        self.graph.add_edges_from((choice, child, edge) for child, edge in edges.items())
        return choice

    def children(self, situations: Iterable[int]) -> list[int]:
        """The situations one step after any of `situations`."""
        successors = self.graph.successors
        return list({child: None for s in situations for choice, _ in self.choices(s) for child in successors(choice)})

    def closure(self, roots: Iterable[int], visit: Callable[[int], None] = lambda _: None) -> list[int]:
        """All situations that `roots` can lead to, roots first. `visit` sees each before it is expanded."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for situation in found:
            visit(situation)
            fresh = [child for child in self.children([situation]) if child not in seen]
            seen.update(fresh)
            found += fresh
        return found

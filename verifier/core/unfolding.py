"""The history graph: an environment, and a policy if one is fixed, unfolded as far as anyone has asked."""

from __future__ import annotations

import gc
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import networkx as nx

from verifier.core import belief
from verifier.core.aliases import Action, Memory, Observation, State
from verifier.core.belief import Weights
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.core.recipe import Cache, identity
from verifier.dynamic import setting
from verifier.errors import GraphTooLarge
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, total

MAX_WEIGHTS = 5_000_000
MAX_SITUATIONS = 500_000
MAX_RUNS = 100_000
MAX_HORIZON = 1_000_000
Choice = tuple[int, Action]
Edges = Mapping[int, dict[str, Any]]


class Limits(NamedTuple):
    """`weights` and `situations` cap a graph, and `runs` a list of histories. `progress` hears (what, done, all)."""

    weights: int = MAX_WEIGHTS
    progress: Callable[[str, int, int | None], None] = lambda *_: None
    situations: int = MAX_SITUATIONS
    runs: int = MAX_RUNS


limits: ContextVar[Limits] = ContextVar("limits", default=Limits())  # noqa: B039 (a tuple is immutable)


def limited(new: Limits) -> AbstractContextManager[Limits]:
    """Use other limits for the duration of the block."""
    return setting(limits, new)


def budget(most: int, what: str, refusal: Callable[[], Exception]) -> Callable[[int], None]:
    """A function that hears of work, reports it as progress in `what`, and raises `refusal()` past `most` in all."""
    spent, report, title = 0, limits.get().progress, f"{what}, work"

    def spend(work: int) -> None:
        nonlocal spent
        if (spent := spent + work) > most:
            raise refusal()
        report(title, spent, most)

    return spend


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the cycle collector. A growing graph makes no garbage, and scanning it takes longer than building it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


_UNFOLDINGS = Cache[int | None, "Unfolding"]("unfoldings")


class Unfolding:
    """Histories with the same normalised state weights and the same policy memory share a node of `graph`.

    A *situation* is an integer node, with a `belief` and a `memory`. It has an edge, with the action's `chance` under
    the policy, to a *choice* (situation, action), which has the expected `reward`. A choice has an edge to each
    situation that can follow, with a `weight` and the `percepts` that lead there, each with its share of that.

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
        self._chances: dict[int, Sequence[tuple[object, Scalar]]] = {}
        self._children: dict[int, dict[int, None]] = {}
        self._means: dict[tuple[Hashable, Hashable], Scalar] = {}
        self._held = 0

    @staticmethod
    def of(environment: Environment, policy: Policy | None = None) -> Unfolding:
        """The graph that values are computed over, kept with the environment."""
        if (key := None if policy is None else identity(policy)) not in (known := _UNFOLDINGS.of(environment)):
            known[key] = Unfolding(environment, policy, split=policy is not None)
        return known[key]

    @property
    def size(self) -> int:
        """How many situations have been made. They are numbered from 0."""
        return len(self._situations)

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

    def starting_in(self, state: State, opening: Observation) -> int:
        """The situation of a run that starts in `state`, with the first observation `opening`."""
        return self._place({state: ONE}, self.policy and self.policy.start(opening))[0][0]

    def _place(self, weights: Weights, memory: Memory) -> Sequence[tuple[int, Scalar]]:
        if len(weights) == 1:
            ((state, scale),) = weights.items()
            situation = self._situations.get((state, memory))
            return ((self._add((state, memory), {state: ONE}, memory) if situation is None else situation, scale),)
        if self.split:
            return [placed for state, weight in weights.items() for placed in self._place({state: weight}, memory)]
        scale, normalised = belief.normalise(weights)
        situation = self._situations.get(key := (belief.identity(normalised), memory, None))
        return ((self._add(key, normalised, memory) if situation is None else situation, scale),)

    def _add(self, key: Hashable, weights: Weights, memory: Memory) -> int:
        situation, most = len(self._situations), limits.get()
        if self._held + len(weights) > most.weights:
            raise GraphTooLarge(f"the beliefs would hold more than {most.weights} state weights; shorten the horizon")
        if situation >= most.situations:
            raise GraphTooLarge(
                f"the history graph would have more than {most.situations} situations; shorten the horizon"
            )
        self._held += len(weights)
        self._situations[key] = situation
        self.graph.add_node(situation, belief=weights, memory=memory)
        return situation

    def belief(self, situation: int) -> Weights:
        """The weights of the states at `situation`."""
        return self.graph.nodes[situation]["belief"]

    def memory(self, situation: int) -> Any:
        """The policy's memory at `situation`."""
        return self.graph.nodes[situation]["memory"]

    def outcome(self, choice: Choice) -> tuple[Scalar, Edges]:
        """The expected reward of `choice`, and its edges."""
        return self.graph.nodes[choice]["reward"], self.graph.succ[choice]

    def chances(self, situation: int) -> Sequence[tuple[object, Scalar]]:
        """The (action, chance) pairs open at `situation`: the policy's, or with no policy all that are allowed."""
        if (chances := self._chances.get(situation)) is not None:
            return chances
        weights, environment = self.belief(situation), self.environment
        allowed = environment.allowed(next(iter(weights))) if len(weights) == 1 else environment.actions
        if self.policy is None or not allowed:
            return [(action, ONE) for action in allowed]
        return self._chances.setdefault(situation, self.policy.act(self.memory(situation)))

    def mean_reward(self, state: State, action: Action) -> Scalar:
        """The expected reward of `action` in `state`."""
        if (mean := self._means.get((state, action))) is None:
            row = self.environment.step(state, action)
            mean = self._means[state, action] = total([p * r for _, r, p, _, _ in row if type(r) is not Rational or r])
        return mean

    def reward(self, situation: int, action: Action) -> Scalar:
        """The expected reward of `action` at `situation`. It adds nothing to the graph, so it suits the last step."""
        weights = self.belief(situation)
        if len(weights) == 1:  # then the weight is 1
            return self.mean_reward(next(iter(weights)), action)
        return total([weight * self.mean_reward(state, action) for state, weight in weights.items()])

    def choices(self, situation: int) -> list[tuple[Choice, Scalar]]:
        """The (choice, chance) pairs open at `situation`, one for each of its `chances`."""
        if (choices := self._choices.get(situation)) is None:
            choices = [(self.choice(situation, action), chance) for action, chance in self.chances(situation)]
            self.graph.add_edges_from([(situation, choice, {"chance": chance}) for choice, chance in choices])
            self._choices[situation] = choices
        return choices

    def choice(self, situation: int, action: Action) -> Choice:
        """The node for `action` at `situation`, whether or not the policy would take it."""
        choice, graph, policy = (situation, action), self.graph, self.policy
        if choice in graph:
            return choice
        here = graph.nodes[situation]
        following: dict[tuple[Hashable, Hashable], Weights] = {}
        paid = []
        for state, weight in here["belief"].items():
            for observation, reward, probability, successor, shown in self.environment.step(state, action):
                joint = probability if weight is ONE else weight * probability
                if type(reward) is not Rational or reward:
                    paid.append(joint * reward)
                if (weights := following.get(percept := (observation, shown))) is None:
                    following[percept] = {successor: joint}
                else:
                    weights[successor] = weights[successor] + joint if successor in weights else joint
        edges: dict[int, dict[str, Any]] = {}
        for percept, weights in following.items():
            memory = policy and policy.update(here["memory"], action, *percept)
            for child, scale in self._place(weights, memory):
                if child in edges:
                    edges[child]["weight"] += scale
                    edges[child]["percepts"][percept] = scale
                else:
                    edges[child] = {"weight": scale, "percepts": {percept: scale}}
        graph.add_node(choice, reward=total(paid) if paid else ZERO)
        graph.add_edges_from([(choice, child, edge) for child, edge in edges.items()])
        return choice

    def children(self, situation: int) -> dict[int, None]:
        """The situations that can follow `situation`."""
        if (children := self._children.get(situation)) is None:
            successors = self.graph.successors
            children = {child: None for choice, _ in self.choices(situation) for child in successors(choice)}
            self._children[situation] = children
        return children

    def next_layer(self, layer: Sequence[int], depth: int, last: int) -> list[int]:
        """What can follow the `layer` at `depth`, on the way to depth `last`. It refuses early what would not fit."""
        most, found = limits.get(), dict[int, None]()
        held, made = self._held, len(self._situations)
        for done, situation in enumerate(layer, 1):
            found.update(self.children(situation))
            if not done % 16:
                most.progress(f"unfolding step {depth + 1}", done, len(layer))
                self._foresee(held, made, len(layer) / done, depth, last)
        return list(found)

    def _foresee(self, held: int, made: int, spread: float, depth: int, last: int) -> None:
        """Extrapolate beliefs from a sample of a layer. Growth is taken to be polynomial, to err on the low side."""
        most, weights, situations = limits.get(), self._held - held, len(self._situations) - made
        if weights < 2 * situations or (weights < most.weights // 50 and situations < most.situations // 50):
            return
        for before, new, limit in (held, weights, most.weights), (made, situations, most.situations):
            degree = math.log(1 + new * spread / before) / math.log((depth + 2) / (depth + 1))
            if math.log(before) + degree * math.log((last + 1) / (depth + 1)) > math.log(4 * limit):
                raise GraphTooLarge(
                    f"the beliefs multiply too fast to stay within {most.weights} state weights and"
                    f" {most.situations} situations, as seen at step {depth + 1}; shorten the horizon"
                )

    def levels(self, roots: Sequence[int], last: int) -> list[list[int]]:
        """The situations first met 0, 1, ... `last` steps after `roots`. The list ends early at an empty level."""
        levels, seen = [list(roots)], set(roots)
        while levels[-1] and len(levels) <= last:
            limits.get().progress("unfolding", len(levels) - 1, last + 1)
            levels.append([child for child in self.next_layer(levels[-1], len(levels) - 1, last) if child not in seen])
            seen.update(levels[-1])
        return levels

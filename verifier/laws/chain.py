"""The Markov chain on (state, memory) of any policy in any environment, and exact answers about it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import networkx as nx

from verifier.core.aliases import Action, Memory, State
from verifier.core.belief import gather, require_whole_start
from verifier.core.environment import Environment
from verifier.core.history import Step
from verifier.core.policy import Policy
from verifier.core.reach import closure, within_limit
from verifier.core.unfolding import Unfolding
from verifier.core.weights import note_listing, require_possible
from verifier.errors import InputError, a_kind
from verifier.scalars.symbolic import ONE, ZERO, Scalar, exact, is_number, require, total
from verifier.solvers.bellman import solve_linear

FINITE = "exact analysis needs a finite-state truth and a policy with finitely many memories"


class Edge(NamedTuple):
    """A step, its probability, and the node that it leads to."""

    step: Step
    chance: Scalar
    node: int


class Option(NamedTuple):
    """A way to act at a node: its `actions` with their chances, its expected `reward`, and what can follow."""

    actions: tuple[tuple[Action, Scalar], ...]
    reward: Scalar
    edges: list[Edge]


class Chain:
    """`pairs[node]` is a state of `truth` with a memory of `policy`. Nodes are situations of the history graph.

    An *event* is a function of the policy's memory that gives True or False.
    """

    def __init__(self, truth: Environment, policy: Policy) -> None:
        if truth.signed:
            raise InputError("a signed kernel has no Markov chain")
        require_whole_start(truth)
        self.truth, self.policy = truth, policy
        self._pairs: list[tuple[State, Memory]] = []
        self._unfolding = Unfolding(truth, policy, split=True)
        self._options: dict[int, Option] = {}
        placed = [(s, self._unfolding.starting_in(s.state, s.observation)) for s in truth.start]
        self._start = gather((node, s.weight) for s, node in placed)
        self._openings = {s.observation: node for s, node in placed}
        self._drawn = [s.weight for s, _ in placed if not is_number(s.weight)][:1]
        """A weight that depends on symbols, if the chain has met one."""
        self._list_pairs()

    @property
    def pairs(self) -> list[tuple[State, Memory]]:
        """The state and the memory of each node that has been met."""
        note_listing(self._drawn)
        return self._pairs

    @property
    def start(self) -> dict[int, Scalar]:
        """The probability of each node at time 0."""
        note_listing(self._start.values())
        return self._start

    @property
    def openings(self) -> dict[Any, int]:
        """The node that a run starts at, for each first observation."""
        note_listing(self._start.values())
        return self._openings

    def _list_pairs(self) -> None:
        unfolding = self._unfolding
        within_limit(unfolding.size, "pairs of a state and a memory", FINITE)
        self._pairs += [
            (*unfolding.belief(node), unfolding.memory(node)) for node in range(len(self.pairs), unfolding.size)
        ]

    def _holds(self, event: Callable[[Any], bool], node: int) -> bool:
        if (answer := event(self.pairs[node][1])) not in (True, False):
            raise InputError(f"an event must give True or False, and gave {a_kind(answer)}")
        return answer

    def option(self, node: int, actions: Iterable[tuple[object, Scalar]]) -> Option:
        """What comes of drawing from `actions` at `node`."""
        drawn, paid, edges = tuple(actions), [], list[Edge]()
        for action, chance in drawn:
            reward, children = self._unfolding.outcome(self._unfolding.choice(node, action))
            paid.append(chance * reward)
            for child, edge in children.items():
                edges += [Edge(Step(action, *percept), chance * p, child) for percept, p in edge["percepts"].items()]
        self._drawn = self._drawn or [edge.chance for edge in edges if not is_number(edge.chance)][:1]
        self._list_pairs()
        note_listing(edge.chance for edge in edges)
        return Option(drawn, total(paid), edges)

    def followed(self, node: int) -> Option:
        """What the policy does at `node`."""
        if node not in self._options:
            self._options[node] = self.option(node, self._unfolding.chances(node))
        note_listing(edge.chance for edge in self._options[node].edges)
        return self._options[node]

    def spreads(self, stop: Callable[[Any], bool] = lambda _: False) -> Iterator[dict[int, Scalar]]:
        """The probability of each node at time 0, 1, 2 and so on. A run stays at a node where `stop` holds."""
        weights = self.start
        while True:
            note_listing(weights.values())
            yield weights
            weights = gather(
                (to, weight * p)
                for node, weight in weights.items()
                for *_, p, to in ([(ONE, node)] if self._holds(stop, node) else self.followed(node).edges)
            )

    def chance(self, event: Callable[[Any], bool], steps: int) -> Scalar:
        """The probability that `event` has held by the end of `steps` steps."""
        if steps < 0:
            raise InputError("a number of steps cannot be negative")
        weights = next(islice(self.spreads(event), steps, None))
        return total(weight for node, weight in weights.items() if self._holds(event, node))

    def before(self, event: Callable[[Any], bool]) -> dict[int, list[Edge]]:
        """The edges of each node that a run can be at before `event` holds."""
        edges: dict[int, list[Edge]] = {}

        def following(node: int) -> Iterator[int]:
            if not self._holds(event, node):
                yield from (edge.node for edge in edges.setdefault(node, self.followed(node).edges))

        closure(self.start, following, "nodes", FINITE)
        note_listing([*self.start.values(), *(edge.chance for out in edges.values() for edge in out)])
        return edges

    def mean_time(self, event: Callable[[Any], bool]) -> Scalar | None:
        """The expected number of steps until `event` first holds or the run ends; None if that is infinite."""
        return self.mean(self.times(event))

    def times(self, event: Callable[[Any], bool]) -> dict[int, Scalar] | None:
        """`mean_time` from each node. No step is taken in a state that allows no action."""
        edges = self.before(event)
        return expected_visits(edges, [node for node in edges if self.truth.allowed(self._pairs[node][0])])

    def mean(self, visits: Mapping[int, Scalar] | None) -> Scalar | None:
        """The mean of `expected_visits` over the start."""
        require_possible(*self.start.values())
        return None if visits is None else total(w * visits.get(node, ZERO) for node, w in self.start.items())


def digraph(edges: Mapping[int, Sequence[Edge]]) -> Any:
    """The graph on the keys of `edges`."""
    graph = nx.DiGraph()
    graph.add_nodes_from(edges)
    graph.add_edges_from((node, edge.node) for node, out in edges.items() for edge in out if edge.node in edges)
    return graph


def recurrent(edges: Mapping[int, Sequence[Edge]], marked: Collection[int]) -> int | None:
    """A marked node to which a run, once there, returns for ever with probability 1. Runs end outside of `edges`."""
    require_possible(*(edge.chance for out in edges.values() for edge in out))
    wanted = set(marked)
    for component in nx.strongly_connected_components(digraph(edges)):
        if component & wanted and all(edge.node in component for node in component for edge in edges[node]):
            missing = total(1 - total(edge.chance for edge in edges[node]) for node in component)
            if not is_number(missing) or not missing:
                require(
                    "==",
                    missing,
                    lambda _: "whether the run ends depends on the symbols",
                    says="whether a run can end does not depend on the symbols",
                )
                return min(component & wanted)
    return None


def expected_visits(edges: Mapping[int, Sequence[Edge]], marked: Collection[int]) -> dict[int, Scalar] | None:
    """The expected number of visits to `marked` nodes from each node that leads to one; None if any is infinite."""
    if recurrent(edges, marked) is not None:
        return None
    live = {node: i for i, node in enumerate(closure(marked, digraph(edges).predecessors, "nodes", FINITE))}
    wanted = set(marked)
    rows = [
        (exact(int(node in wanted)), gather((live[e.node], e.chance) for e in edges[node] if e.node in live))
        for node in live
    ]
    return dict(zip(live, solve_linear(rows, ONE) if rows else [], strict=True))

"""Where a Markov chain ends up, and what it earns there: recurrent classes, gain, bias and periodic swings.

Mass may be missing from a row, and then pays nothing more. Vectors are over the states; P* is the mean of the powers
of P. See Puterman, Markov Decision Processes, chapters 8 and 10.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import networkx as nx

from verifier.scalars.symbolic import ONE, ZERO, Scalar, total
from verifier.solvers.bellman import solve_linear
from verifier.solvers.systems import Row

MAX_PHASES = 200_000
"""The most pairs of a state and a phase over which swings are followed, to see whether they cancel."""


def digraph(rows: Iterable[tuple[int, Iterable[int]]]) -> nx.DiGraph:
    """The graph of (state, next states) pairs."""
    graph = nx.DiGraph()
    for i, targets in rows:
        graph.add_node(i)
        graph.add_edges_from([(i, j) for j in targets])
    return graph


def closed_classes(graph: nx.DiGraph, targets: Callable[[int], Iterable[int]]) -> list[list[int]]:
    """The strongly connected sets that no edge leaves, in order."""
    parts = nx.strongly_connected_components(graph)
    return sorted(sorted(part) for part in parts if all(part.issuperset(targets(i)) for i in part))


def around(graph: nx.DiGraph, states: Iterable[int]) -> set[int]:
    """`states`, and all that they lead to."""
    return {i for layer in nx.bfs_layers(graph, list(states)) for i in layer}


class LongRun:
    """A chain whose `rows` hold numbers alone. A run that enters one of its `classes` stays in it for ever."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.graph = rows, digraph((i, weights) for i, (_, weights) in enumerate(rows))
        closed = closed_classes(self.graph, self.graph.successors)
        self.classes = [part for part in closed if all(total(rows[i][1].values()) == 1 for i in part)]
        self.rewards = [reward for reward, _ in rows]
        self.idle = self._vanishes(self.rewards)
        """Whether every class pays 0 at each of its steps."""

    def _vanishes(self, v: Sequence[Scalar]) -> bool:
        return not any(v[i] for part in self.classes for i in part)

    @cached_property
    def _visits(self) -> dict[int, Scalar]:
        """The expected visits to each state of a class between two visits to its first: its stationary weights."""
        place = {i: k for k, i in enumerate(i for part in self.classes for i in part)}
        inflow: list[Row] = [(ZERO, {}) for _ in place]
        for i, k in place.items():
            for j, weight in self.rows[i][1].items():
                inflow[place[j]][1][k] = weight
        for part in self.classes:
            inflow[place[part[0]]] = ONE, {}
        return dict(zip(place, solve_linear(inflow, ONE), strict=True))

    def _mean(self, v: Sequence[Scalar], states: Sequence[int]) -> Scalar:
        if not any(v[i] for i in states):
            return ZERO
        return total(self._visits[i] * v[i] for i in states) / total(self._visits[i] for i in states)

    def _until(self, v: Sequence[Scalar], ends: Mapping[int, Scalar]) -> list[Scalar]:
        """The expected sum of `v` until one of the `ends` is reached, with that end's value."""
        return solve_linear([(ends[i], {}) if i in ends else (v[i], row[1]) for i, row in enumerate(self.rows)], ONE)

    def average(self, v: Sequence[Scalar]) -> list[Scalar]:
        """P*v: from each state, the long-run mean of `v`."""
        nothing = [ZERO] * len(v)
        means = {i: mean for part in self.classes for mean in [self._mean(v, part)] for i in part}
        return self._until(nothing, means) if any(means.values()) else nothing

    def deviation(self, v: Sequence[Scalar]) -> list[Scalar]:
        """The x with x = v + Px and P*x = 0, for a `v` with P*v = 0: the sum of all Pᵗv, in the mean."""
        x = self._until(v, {part[0]: ZERO for part in self.classes})
        return [a - b for a, b in zip(x, self.average(x), strict=True)]

    @cached_property
    def swings(self) -> dict[int, list[Scalar]]:
        """For each state of a periodic class whose phases pay differently: the excess paid t steps later, by t."""
        found = {}
        for part in self.classes:
            if not any(self.rewards[i] for i in part):
                continue
            depth = nx.single_source_shortest_path_length(self.graph, part[0])
            period = math.gcd(*(depth[i] + 1 - depth[j] for i in part for j in self.rows[i][1]))
            phases: list[list[int]] = [[] for _ in range(period)]
            for i in part:
                phases[depth[i] % period].append(i)
            gain = self._mean(self.rewards, part)
            if any(excess := [self._mean(self.rewards, phase) - gain for phase in phases]):
                for k, phase in enumerate(phases):
                    found.update(dict.fromkeys(phase, excess[k:] + excess[:k]))
        return found

    @cached_property
    def unsettled(self) -> set[int]:
        """The states that can lead to a swing."""
        return around(self.graph.reverse(copy=False), self.swings)

    def swinging(self, weights: Mapping[int, Scalar]) -> int | None:
        """A state of a class that keeps the expected reward from settling, from the start `weights`, if any."""
        if self.unsettled.isdisjoint(weights):
            return None
        reached = sorted(around(self.graph, weights) & self.unsettled)
        swings, before = {i: self.swings[i] for i in reached if i in self.swings}, self.unsettled - self.swings.keys()
        period, place = math.lcm(*map(len, swings.values())), {i: k for k, i in enumerate(sorted(before & {*reached}))}
        if period * max(1, len(place)) > MAX_PHASES:
            return min(swings)

        def later(start: Mapping[int, Scalar], t: int) -> Row:
            paid = total(w * swings[j][t % len(swings[j])] for j, w in start.items() if j in swings)
            return paid, {place[j] * period + t % period: w for j, w in start.items() if j in place}

        rows = [later(self.rows[i][1], t - 1) for i in place for t in range(period)]
        solved = solve_linear(rows, ONE) if rows else []
        for paid, rest in (later(weights, t) for t in range(period)):
            if paid + total(w * solved[k] for k, w in rest.items()):
                return min(swings)
        return None

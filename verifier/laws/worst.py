"""The most errors along any possible path, where a tie-break may depend on the whole history.

A gap depends on later choices. Branches off the path are best made as bad as can be, so along the path each step is a
`Link`: the gap before it is `fixed` + `factor` × the gap after it.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, pairwise
from typing import Any, NamedTuple

import networkx as nx

from verifier.core.reach import within_limit
from verifier.laws.chain import Edge, digraph
from verifier.laws.gaps import Gaps
from verifier.scalars.symbolic import ONE, ZERO, Scalar
from verifier.solvers.bellman import solve_bellman

MAX_TRAILS = 1_000_000
MET = -ONE


class Link(NamedTuple):
    """An edge as a map of gaps. `most` is the greatest gap that its action allows."""

    edge: Edge
    fixed: Scalar
    factor: Scalar
    most: Scalar


class Route(NamedTuple):
    """A path from `root`, then a `cycle` if the errors are unbounded. `attained` is whether one tie-break does it."""

    errors: int | None
    root: int
    path: list[Edge]
    cycle: list[Edge]
    attained: bool = True


class _Trail(NamedTuple):
    """A path to `node` that has `errors` errors, provided that the gap at `node` exceeds `owed`."""

    node: int
    errors: int
    owed: Scalar
    before: Any = None
    edge: Any = None

    def beats(self, other: _Trail) -> bool:
        return self.errors >= other.errors and self.owed <= other.owed


class Worst:
    """The search for one set of gaps, with any ε."""

    def __init__(self, gaps: Gaps) -> None:
        self._gaps, self._roots = gaps, list(gaps.chain.start)
        self._forced = all(len(options) == 1 for options in gaps.options)
        self._links = [
            [
                Link(edge, most - gaps.rate * edge.chance * gaps.gap[edge.node], gaps.rate * edge.chance, most)
                for option, most in zip(options, worths, strict=True)
                for edge in option.edges
            ]
            for options, worths in zip(gaps.options, gaps.worth, strict=True)
        ]
        self._graph = digraph({node: [link.edge for link in links] for node, links in enumerate(self._links)})
        self._components = list(nx.strongly_connected_components(self._graph))  # each after all that it leads to
        self._rank = {node: -rank for rank, component in enumerate(self._components) for node in component}

    def route(self, epsilon: Scalar) -> Route:
        """A path with the most steps whose gap exceeds `epsilon`."""
        endless = None
        for route in self._endless(epsilon):
            if route.attained:
                return route
            endless = endless or route
        return endless or self._longest(epsilon)

    def _endless(self, epsilon: Scalar) -> Iterator[Route]:
        """Errors are unbounded if a path that stays in a component can have a gap above ε.

        The one other case is a cycle with a gap of just ε that is left for a greater gap, after any number of turns.
        """
        gap = self._gaps.gap
        for component in reversed(self._components):
            suspects = sorted(node for node in component if gap[node] > epsilon)
            if not suspects or not any(link.edge.node in component for link in self._links[suspects[0]]):
                continue
            inner = {v: [link for link in self._links[v] if link.edge.node in component] for v in sorted(component)}
            index = {node: i for i, node in enumerate(inner)}
            table = [[(k.fixed, {index[k.edge.node]: k.edge.chance}) for k in links] for links in inner.values()]
            stay = dict(zip(inner, solve_bellman(table, self._gaps.rate), strict=True))
            tight = {v: [k for k in inner[v] if k.fixed + k.factor * stay[k.edge.node] == stay[v]] for v in inner}
            for node in suspects:
                if stay[node] > epsilon:
                    yield self._lasso(node, self._cycle(node, inner, tight, epsilon), True)
                elif stay[node] == epsilon and self._gaps.rate and (cycle := _shortest(tight, node, node)):
                    yield self._lasso(node, cycle, False)

    def _cycle(self, node: int, inner: Any, tight: Any, epsilon: Scalar) -> list[Link]:
        """Follow the worst links from `node` until it is safe to go back: until the gap round the cycle exceeds ε."""
        ahead: list[Link] = []
        while True:
            here = ahead[-1].edge.node if ahead else node
            cycle = ahead + ([] if ahead and here == node else _shortest(inner, here, node))
            fixed, factor = ZERO, ONE
            for link in cycle:
                fixed, factor = fixed + factor * link.fixed, factor * link.factor
            if fixed > epsilon * (1 - factor):
                return cycle
            ahead.append(tight[here][0])

    def _lasso(self, node: int, cycle: list[Link], attained: bool) -> Route:
        _, nodes = nx.multi_source_dijkstra(self._graph, self._roots, node)
        path = [next(k.edge for k in self._links[v] if k.edge.node == w) for v, w in pairwise(nodes)]
        return Route(None, nodes[0], path, [link.edge for link in cycle], attained)

    def _longest(self, epsilon: Scalar) -> Route:
        """Extend each path that no other beats. This ends: round a cycle, what is owed grows, or falls below 0."""
        gap, serials = self._gaps.gap, count()
        kept: dict[int, list[_Trail]] = {}
        queue: list[tuple[int, int, _Trail]] = []

        def offer(trail: _Trail) -> None:
            rivals = kept.get(trail.node, [])
            if not any(rival.beats(trail) for rival in rivals):
                kept[trail.node] = [*(rival for rival in rivals if not trail.beats(rival)), trail]
                within_limit(serial := next(serials), "paths to compare", "name a tie-break", MAX_TRAILS)
                heappush(queue, (self._rank[trail.node], serial, trail))

        for root in self._roots:
            offer(_Trail(root, 0, MET))
        most, last = 0, _Trail(self._roots[0], 0, MET)
        while queue:
            *_, trail = heappop(queue)
            if not any(rival is trail for rival in kept[trail.node]):
                continue
            stances = [(trail.errors, trail.owed)]
            if gap[trail.node] > epsilon:
                stances.insert(0, (trail.errors + 1, max(trail.owed, epsilon)))
                if trail.errors + 1 > most:
                    most, last = trail.errors + 1, trail
            for errors, owed in stances:
                for link in self._links[trail.node]:
                    if link.most > owed:
                        rest = MET if self._forced or link.fixed > owed else (owed - link.fixed) / link.factor
                        offer(_Trail(link.edge.node, errors, rest, trail, link.edge))
        path = []
        while last.before is not None:
            path.append(last.edge)
            last = last.before
        return Route(most, last.node, path[::-1], [])


def _shortest(links: dict[int, list[Link]], source: int, target: int) -> list[Link]:
    """A shortest path of at least one link; none is the empty list."""
    graph = nx.DiGraph([(v, k.edge.node, {"link": k}) for v, out in links.items() for k in out])
    graph.add_edges_from(("source", k.edge.node, {"link": k}) for k in links[source])
    if not nx.has_path(graph, "source", target):
        return []
    return [graph.edges[pair]["link"] for pair in pairwise(nx.shortest_path(graph, "source", target))]

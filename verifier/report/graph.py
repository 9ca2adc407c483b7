"""The layout of the graph of which item rests on which."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx

from verifier.report.standing import Item

MAX_ITEMS = 60


class Graph(NamedTuple):
    """Items at (column, row), and each arrow as the places that it passes through."""

    nodes: list[tuple[Item, int, float]]
    arrows: list[list[tuple[int, float]]]
    left_out: int


def graph(items: Sequence[Item]) -> Graph | None:
    """Each item to the right of those that it rests on. None if no item rests on another."""
    uses = nx.DiGraph()
    for item in items[:MAX_ITEMS]:
        for other in item.rests_on:
            if (
                other not in uses or item not in uses or not nx.has_path(uses, item, other)
            ):  # a circle cannot be layered
                uses.add_edge(other, item)
    if not uses:
        return None
    column = {item: at for at, layer in enumerate(nx.topological_generations(uses)) for item in layer}
    for item in uses:
        if not uses.in_degree(item):
            column[item] = min(column[later] for later in uses[item]) - 1
    routes = [[a, *((a, b, at) for at in range(column[a] + 1, column[b])), b] for a, b in uses.edges]
    column |= {point: point[2] for route in routes for point in route[1:-1]}
    steps_of = nx.Graph()
    steps_of.add_nodes_from(column)
    steps_of.add_edges_from(pair for route in routes for pair in pairwise(route))
    row: dict[Hashable, float] = {}
    for part in nx.connected_components(steps_of):
        top = max(row.values(), default=-1.0) + 1
        row |= {point: top + y for point, y in _rows([p for p in column if p in part], column, steps_of).items()}
    return Graph(
        [(item, column[item], row[item]) for item in uses],
        [[(column[point], row[point]) for point in route] for route in routes],
        len(items[MAX_ITEMS:]),
    )


def _rows(points: list[Any], column: dict[Any, int], joined: Any) -> dict[Hashable, float]:
    """Sweep to and fro, moving each point towards the mean height of its neighbours in the column just swept."""
    layers = [[p for p in points if column[p] == at] for at in sorted({column[p] for p in points})]
    row = {point: float(at) for layer in layers for at, point in enumerate(layer)}
    for direction in (1, -1) * 4 + (1,):
        for layer in layers[::direction]:
            near = {p: [row[q] for q in joined[p] if column[q] == column[p] - direction] or [row[p]] for p in layer}
            wanted = {p: sum(heights) / len(heights) for p, heights in near.items()}
            layer.sort(key=wanted.__getitem__)
            placed = list(_apart(layer, wanted))
            shift = (sum(placed) - sum(wanted.values())) / len(layer)
            row |= {point: y - shift for point, y in zip(layer, placed, strict=True)}
    return {point: y - min(row.values()) for point, y in row.items()}


def _apart(layer: list[object], wanted: dict[Hashable, float]) -> Iterator[float]:
    free = wanted[layer[0]]
    for point in layer:
        yield (free := max(free, wanted[point]))
        free += 1

"""A small history DAG with a sympy expression at each node, for the report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import networkx as nx

from verifier.core.dag import history_dag
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.errors import InputError, TooLarge
from verifier.language.quantities import chance
from verifier.language.terms import Term, term

if TYPE_CHECKING:
    from sympy import Expr

MAX_NODES = 24


@dataclass(frozen=True)
class Dag:
    """The histories of `pi` in `mu` up to `horizon`, each with the term `label(h)`, such as its value."""

    title: str
    mu: Environment
    pi: Policy
    horizon: int
    label: Callable[[History], Term]

    def graph(self) -> nx.MultiDiGraph[int]:
        """Histories share a node if they share one in `history_dag`, and their labels are equal. The root is 0.

        A node has its `time` and its `expr`. An edge has its `step`, and the `probability` of the action and percept.
        """
        dag = history_dag(self.mu, self.pi, self.horizon)
        if len(dag.graph["roots"]) != 1:
            raise InputError(f"the DAG “{self.title}” needs an environment that opens in one way")
        made: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        numbers: dict[tuple[object, Expr], int] = {}
        waiting: list[tuple[object, History]] = []

        def node(situation: object, h: History) -> int:
            if (key := (situation, term(self.label(h)).expr.factor())) not in numbers:
                if len(numbers) == MAX_NODES:
                    raise TooLarge(f"the DAG “{self.title}” has more than {MAX_NODES} nodes; shorten its horizon")
                made.add_node(numbers.setdefault(key, len(numbers)), time=len(h), expr=key[1])
                waiting.append((situation, h))
            return numbers[key]

        node(next(iter(dag.graph["roots"])), History(()))
        for tail, (situation, h) in enumerate(waiting):
            for choice, acted in dag[situation].items():
                for following, edge in dag[choice].items():
                    for a, (o, r) in product([acted["action"]], edge["percepts"]):
                        p = (chance(self.mu, h, a, o, r) * term(acted["probability"])).expr.factor()
                        made.add_edge(tail, node(following, h.then(a, o, r)), step=(a, o, r), probability=p)
        return made

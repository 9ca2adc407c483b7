"""The history DAG as users see it: the history graph laid out in time, with whole beliefs."""

from typing import Any

import networkx as nx

from verifier.core import belief
from verifier.core.environment import Environment
from verifier.core.history import HistoryLike, as_history
from verifier.core.policy import Policy
from verifier.core.unfolding import MAX_HORIZON, Unfolding, limits
from verifier.errors import GraphTooLarge, InputError, TooLarge
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, is_number, total


def history_dag(environment: Environment, policy: Policy | None, horizon: int, history: HistoryLike = ()) -> Any:
    """A networkx DiGraph of all that can follow `history` up to `horizon`, under `policy` or, if None, any actions.

    Histories of one length with the same belief and policy memory share a node (time, n), of `kind` "situation", with
    its `time`, `belief` and `memory`. Its edges have an `action` and, under a policy, its `probability`. They lead to
    nodes (time, n, action), of `kind` "choice", with the `time`, the `action` and the expected `reward`. A choice's
    edges have the `percepts`, as (observation, reward shown) pairs, that lead there, and their total `probability`.

    `graph["roots"]` maps the first nodes to their probabilities, and those nodes have the `openings` that lead there.
    A symbolic belief over several states is not normalised: it carries its own probability, and the edge to it has 1.
    """
    if type(horizon) is not int or horizon < 0:
        raise InputError("a history DAG needs a horizon that is a whole number, 0 or more")
    history = as_history(history)
    first = len(history)
    if horizon - first > MAX_HORIZON:
        raise TooLarge(f"the limit for a horizon is {MAX_HORIZON} steps; shorten it")
    unfolding = Unfolding.of(environment) if policy is None else Unfolding(environment, policy)
    roots, divisor = unfolding.roots(history)
    layers = [list(dict.fromkeys(root for _, root, _ in roots))]
    size, most = len(layers[0]), limits.get().situations
    while layers[-1] and first + len(layers) <= horizon:
        layers.append(unfolding.next_layer(layers[-1], len(layers) - 1, horizon - first))
        if (size := size + len(layers[-1])) > most:
            raise GraphTooLarge(f"the history DAG would have more than {most} situations; shorten the horizon")
    dag = nx.DiGraph(roots={})
    for time, layer in enumerate(layers, first):
        for situation in layer:
            weights, memory = dict(unfolding.belief(situation)), unfolding.memory(situation)
            dag.add_node((time, situation), kind="situation", time=time, belief=weights, memory=memory)
            if time < horizon:
                _add_choices(dag, unfolding, time, situation)
    for opening, root, weight in roots:
        share = belief.conditional(weight, divisor)
        dag.graph["roots"][first, root] = total([dag.graph["roots"].get((first, root), 0), share])
        dag.nodes[first, root].setdefault("openings", []).append(opening)
    numbers = [x for _, held in dag.nodes(data="belief", default={}) for x in held.values()]
    numbers += [*dag.graph["roots"].values(), *(p for *_, p in dag.edges(data="probability", default=ONE))]
    if not all(map(is_number, numbers)):
        tape.note_concretisation("the history DAG was read, and its shape depends on which drawn numbers are 0")
    return dag


def _add_choices(dag: Any, unfolding: Unfolding, time: int, situation: int) -> None:
    for choice, chance in unfolding.choices(situation):
        node, action = (time, *choice), choice[1]
        reward, edges = unfolding.outcome(choice)
        dag.add_node(node, kind="choice", time=time, action=action, reward=reward)
        dag.add_edge((time, situation), node, action=action, **({"probability": chance} if unfolding.policy else {}))
        for child, edge in edges.items():
            dag.add_edge(node, (time + 1, child), probability=edge["weight"], percepts=tuple(edge["percepts"]))

"""Optimal policies as data: a schedule of tables for an MDP, and a controller where states are hidden."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import Any

from verifier.core.aliases import Action, State
from verifier.core.compiled import belief_sizes, compile_rows, reporter
from verifier.core.controller import Controller, Node, Percept, Schedule, Stage
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.reach import closure
from verifier.core.stationary import MAX_STATES, solved_table
from verifier.core.tabular import Table, table_of
from verifier.core.unfolding import Unfolding
from verifier.core.value import choice_values
from verifier.scalars.symbolic import Scalar, total

FEW_STEPS = 30
"""Up to this horizon the best actions are read off the values, a step at a time."""


def optimal_schedule(
    environment: Environment, rate: Scalar, horizon: int | None, states: Sequence[State] | None = None
) -> Schedule:
    """For an agent that sees the state. It is optimal from each of `states`, by default from the start."""
    if horizon is None:
        table, values = solved_table(environment, rate, states)
        stages = [(1, values.chosen)]
    else:
        from verifier.solvers.stages import best_stages

        table = table_of(environment, states, MAX_STATES)
        size = len(table.options)
        stages = best_stages(table.options, size, rate, horizon, [1] * size, reporter(horizon))
    acting = [(state, i) for state, i in table.place.items() if table.actions[i]]
    return Schedule([Stage(steps, {s: table.actions[i][rows[i]] for s, i in acting}) for steps, rows in stages])


def schedule_value(environment: Environment, schedule: Schedule, rate: Scalar, horizon: int) -> Scalar | None:
    """On arrays, with no node for each time and state. None unless each stage has an allowed action for each state."""
    from verifier.solvers.stages import staged_values

    table, stages = table_of(environment, None, MAX_STATES), []
    for steps, act in schedule.stages:
        if (rows := _rows(table, act)) is None:
            return None
        stages.append((steps, rows))
    roots = len({start.state for start in environment.start})
    values = staged_values(table.options, roots, rate, horizon, stages, reporter(horizon))
    return total(start.weight * values[table.place[start.state]] for start in environment.start)


def _rows(table: Table, act: Any) -> list[int] | None:
    try:
        return [actions.index(act[s]) if actions else 0 for s, actions in zip(table.place, table.actions, strict=True)]
    except ValueError:  # an entry is missing, is a distribution, or is not allowed
        return None


def _following(unfolding: Unfolding, situation: int, action: Action) -> dict[Percept, int]:
    edges = unfolding.outcome(unfolding.choice(situation, action))[1]
    return {percept: child for child, edge in edges.items() for percept in edge["percepts"]}


def _action(unfolding: Unfolding, situation: int, row: int) -> object:
    """Where the run has ended, any."""
    chances = unfolding.chances(situation)
    return chances[row][0] if chances else unfolding.environment.actions[0]


def stationary_controller(unfolding: Unfolding, situations: Sequence[int], chosen: Sequence[int]) -> Controller:
    """A node for each situation that the `chosen` rows lead to."""
    actions = {s: _action(unfolding, s, row) for s, row in zip(situations, chosen, strict=True)}
    start = {opening: root for opening, root, _ in unfolding.roots(History())[0]}
    used = closure(start.values(), lambda s: _following(unfolding, s, actions[s]).values(), "", "", len(situations))
    place = {situation: i for i, situation in enumerate(used)}
    nodes = [Node(actions[s], {e: place[to] for e, to in _following(unfolding, s, actions[s]).items()}) for s in used]
    return Controller({opening: place[root] for opening, root in start.items()}, nodes)


def finite_controller(unfolding: Unfolding, discount: Discount, horizon: int) -> Controller:
    """The optimal policy tree over `horizon` steps, with equal subtrees shared."""
    start = {opening: root for opening, root, _ in unfolding.roots(History())[0]}
    layer, horizon = list(dict.fromkeys(start.values())), max(1, horizon)
    best = (_by_values if horizon <= FEW_STEPS else _by_arrays)(unfolding, discount, horizon, layer)
    layers: list[dict[int, Node]] = []
    for t in range(horizon):
        actions = {s: _action(unfolding, s, row) for s, row in zip(layer, best(t, layer), strict=True)}
        layers.append({s: Node(a, _following(unfolding, s, a) if t + 1 < horizon else {}) for s, a in actions.items()})
        layer = list({child: None for node in layers[-1].values() for child in node.following.values()})
    shared: dict[tuple[Hashable, tuple[tuple[Percept, int], ...]], int] = {}
    place: dict[int, int] = {}
    for nodes in reversed(layers):
        keys = {s: (a, tuple((e, place[to]) for e, to in following.items())) for s, (a, following) in nodes.items()}
        place = {s: shared.setdefault(key, len(shared)) for s, key in keys.items()}
    last = len(shared) - 1  # so that the start comes first
    listed = [Node(action, {e: last - to for e, to in following}) for action, following in reversed(shared)]
    return Controller({opening: last - place[root] for opening, root in start.items()}, listed)


Best = Callable[[int, list[int]], list[int]]
"""Given a time and situations, the index of an optimal action in each."""


def _by_values(unfolding: Unfolding, discount: Discount, horizon: int, _roots: list[int]) -> Best:
    def best(time: int, layer: list[int]) -> list[int]:
        choices = [(s, action) for s in layer for action, _ in unfolding.chances(s)]
        if time + 1 == horizon:
            worth = [unfolding.reward(*choice) for choice in choices]
        else:
            worth = choice_values(unfolding, [unfolding.choice(*choice) for choice in choices], discount, horizon, time)
        rest = iter(worth)
        return [q.index(max(q)) if q else 0 for q in ([next(rest) for _ in unfolding.chances(s)] for s in layer)]

    return best


def _by_arrays(unfolding: Unfolding, discount: Discount, horizon: int, roots: list[int]) -> Best:
    from verifier.solvers.stages import best_stages

    *inner, rim = unfolding.levels(roots, horizon - 1)
    situations = [situation for level in inner for situation in level]
    place = {situation: i for i, situation in enumerate((*situations, *rim))}
    options, sizes = compile_rows(unfolding, situations, rim), belief_sizes(unfolding, place)
    assert discount.rate is not None
    stages = best_stages(options, len(roots), discount.rate, horizon, sizes, reporter(horizon))
    ends = list(accumulate(steps for steps, _ in stages[:-1]))
    return lambda time, layer: [stages[bisect_right(ends, time)][1][place[situation]] for situation in layer]

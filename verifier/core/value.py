"""Values: the Bellman backup over the history graph, the same for numbers and for symbols.

With `policy` None the value is the optimal one. `horizon` is the agent's whole life, in rewards, so a history of
length t leaves `horizon` − t of them; None is no end. Missing mass pays nothing from then on.
"""

from collections.abc import Callable, Sequence
from typing import Any

from verifier.algebra.symbolic import ZERO, Scalar, is_number, joint, maximum, total
from verifier.core import belief
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, History
from verifier.core.policy import Policy
from verifier.core.stationary import stationary_values
from verifier.core.unfolding import Choice, Unfolding, limits
from verifier.errors import InputError

EMPTY = History()


def value(
    environment: Environment,
    policy: Policy | None,
    discount: Discount,
    horizon: int | None,
    history: History = EMPTY,
    action: Any = ANY,
) -> Scalar:
    """V after `history`; or Q, if the first `action` is given."""
    unfolding = Unfolding.of(environment, policy)
    roots, divisor = unfolding.roots(history)
    age = len(history)
    if horizon is not None and age >= horizon:
        return ZERO
    if action is ANY:
        values = situation_values(unfolding, [root for _, root, _ in roots], discount, horizon, age, age)
    else:
        values = choice_values(
            unfolding, [unfolding.choice(root, action) for _, root, _ in roots], discount, horizon, age
        )
    return belief.conditional(total(weight * v for (_, _, weight), v in zip(roots, values, strict=True)), divisor)


def optimal_actions(
    environment: Environment, discount: Discount, horizon: int | None, history: History = EMPTY
) -> dict[Any, tuple[Any, ...]]:
    """Every optimal action after `history`, for each first observation that the agent may have had."""
    unfolding = Unfolding.of(environment)
    roots, _ = unfolding.roots(history)
    if horizon is not None and len(history) >= horizon:
        return {opening: environment.actions for opening, _, _ in roots}
    choices = [choice for _, root, _ in roots for choice, _ in unfolding.choices(root)]
    worth = dict(zip(choices, choice_values(unfolding, choices, discount, horizon, len(history)), strict=True))
    if not all(map(is_number, worth.values())):
        raise InputError("which actions are optimal depends on the symbols; give them values")
    best = {root: max(worth[root, action] for action in environment.actions) for _, root, _ in roots}
    return {
        opening: tuple(a for a in environment.actions if worth[root, a] == best[root]) for opening, root, _ in roots
    }


def choice_values(
    unfolding: Unfolding, choices: Sequence[Choice], discount: Discount, horizon: int | None, age: int
) -> list[Scalar]:
    """Q at each of `choices`, made at time `age`."""
    children = list({child: None for choice in choices for child in unfolding.graph.successors(choice)})
    later = dict(zip(children, situation_values(unfolding, children, discount, horizon, age + 1, age), strict=True))
    return [_backup(unfolding, choice, discount.terms(age, age), later.__getitem__) for choice in choices]


def situation_values(
    unfolding: Unfolding, situations: Sequence[int], discount: Discount, horizon: int | None, time: int, age: int
) -> list[Scalar]:
    """V at each of `situations`, met at `time`, as weighed by an agent of `age`."""
    if horizon is None:
        solved = stationary_values(unfolding, situations, discount)
        return [solved[situation] for situation in situations]
    if time >= horizon:
        return [ZERO] * len(situations)
    known = unfolding.values.setdefault((discount, horizon, age if discount.ages else None), {})
    layers, frontier = [], situations
    for t in range(time, horizon):
        if not (frontier := [situation for situation in frontier if (t, situation) not in known]):
            break
        limits.get().progress("unfolding", t - time, horizon - time)
        layers.append((t, frontier))
        frontier = unfolding.children(frontier) if t + 1 < horizon else []
    for t, layer in reversed(layers):
        terms = discount.terms(t, age)

        def later(child: int, t: int = t) -> Scalar:
            return known[t + 1, child] if t + 1 < horizon else ZERO

        for situation in layer:
            options = [(chance, _backup(unfolding, c, terms, later)) for c, chance in unfolding.choices(situation)]
            mean_or_best = total(p * q for p, q in options) if unfolding.policy else maximum(q for _, q in options)
            known[t, situation] = joint(mean_or_best)
    return [known[time, situation] for situation in situations]


def _backup(
    unfolding: Unfolding, choice: Choice, terms: tuple[Scalar, Scalar], later: Callable[[int], Scalar]
) -> Scalar:
    graph = unfolding.graph
    future = total(edge["weight"] * later(child) for child, edge in graph.adj[choice].items())
    return terms[0] * graph.nodes[choice]["reward"] + terms[1] * future

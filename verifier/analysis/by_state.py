"""V and Q in each state of a model, with the whole horizon still to come."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verifier.core.aliases import Action, State
from verifier.core.discount import geometric
from verifier.core.environment import Environment
from verifier.core.policy import Policy
from verifier.core.stationary import action_values, stationary_values
from verifier.core.unfolding import Unfolding
from verifier.core.value import choice_values, situation_values
from verifier.errors import Endless
from verifier.scalars.symbolic import ZERO, Scalar

Worth = Scalar | Endless
"""A scalar, or the `Endless` error of a total that has no limit."""


class StateValue(NamedTuple):
    """`q` has the actions that the state allows."""

    state: State
    v: Worth
    q: dict[Action, Worth]


def by_state(
    environment: Environment, policy: Policy | None, rate: Scalar, horizon: int | None, openings: Mapping[Any, object]
) -> list[StateValue]:
    """For each state of `openings`, if the run starts there and the agent first sees what that says."""
    unfolding, discount = Unfolding.of(environment, policy), geometric(rate)
    roots = {state: unfolding.starting_in(state, opening) for state, opening in openings.items()}
    choices = [(root, action) for state, root in roots.items() for action in environment.allowed(state)]
    v: Sequence[Worth]
    q: Sequence[Worth]
    if horizon == 0:
        v, q = [ZERO] * len(roots), [ZERO] * len(choices)
    elif horizon is None:
        q = action_values(unfolding, choices, discount)
        solved = stationary_values(unfolding, list(roots.values()), discount)
        v = [_limit(solved, root) for root in roots.values()]
    else:
        q = choice_values(unfolding, [unfolding.choice(*choice) for choice in choices], discount, horizon, 0)
        v = situation_values(unfolding, list(roots.values()), discount, horizon, 0, 0)
    rest = iter(q)
    return [StateValue(s, x, {a: next(rest) for a in environment.allowed(s)}) for s, x in zip(roots, v, strict=True)]


def _limit(values: Mapping[int, Scalar], situation: int) -> Worth:
    try:
        return values[situation]
    except Endless as error:
        return error

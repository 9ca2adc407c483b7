"""The exact value of a user's model from its start, with its optimal first actions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from verifier.analysis.bounds import Bounds
from verifier.analysis.independence import MAX_WORK
from verifier.core.aliases import Action, Observation
from verifier.core.belief import gather
from verifier.core.compiled import compile_rows, rows_at
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.core.stationary import finite_closure
from verifier.core.unfolding import Unfolding, budget
from verifier.core.value import choice_values, optimal_actions, value
from verifier.errors import Endless, TooLarge
from verifier.scalars.symbolic import Scalar, Variable, is_number, maximum
from verifier.solvers.systems import Row, all_numbers, entries

Actions = dict[Observation, tuple[Action, ...]]
"""The optimal first actions, for each first observation."""
_TOO_MUCH_WORK = (
    "the optimal value as a function of the discount is past the limit of work; give the discount a value, fix a"
    " policy, or raise --max-work"
)


class Range(NamedTuple):
    """For discounts from the root `low` to the root `high`: the optimal value, and the actions optimal throughout."""

    low: object
    high: Any
    value: Scalar
    actions: Actions


class Valuation(NamedTuple):
    """A value. An optimal one has its first `actions`, or `ranges` if they change with a symbolic discount.

    Where only `bounds` are known, the value is None.
    """

    value: Scalar | None
    actions: Actions | None = None
    ranges: Sequence[Range] = ()
    bounds: Bounds | None = None


def valuation(
    environment: Environment,
    policy: Policy | None,
    rate: Scalar,
    horizon: int | None,
    max_work: int = MAX_WORK,
    discount: Discount | None = None,
) -> Valuation:
    """The value from the start at the discount `rate`; with no `policy`, the optimal one.

    Where the discount is the only symbol, an optimal value holds for discounts from 0 to 1. The history graph keeps
    its values under the `discount` given, for a caller who has more to ask.
    """
    if policy is None and horizon != 0 and isinstance(rate, Variable):
        ranges = _ranges(environment, rate, horizon, max_work)
        if len(ranges) == 1:
            return Valuation(ranges[0].value, ranges[0].actions)
        if ranges:
            return Valuation(maximum(piece.value for piece in ranges), None, ranges)
    discount = discount or Discount.geometric(rate)
    if policy is None and is_number(rate) and horizon:
        # V follows at once from the Q of each first action, and the other order would solve the model twice.
        unfolding = Unfolding.of(environment)
        first = [choice for _, root, _ in unfolding.roots(History())[0] for choice, _ in unfolding.choices(root)]
        choice_values(unfolding, first, discount, horizon, 0)
    found = value(environment, policy, discount, horizon)
    plain = policy is None and is_number(found) and is_number(rate) and horizon != 0
    with suppress(Endless):  # the start can have a total where its states have none
        return Valuation(found, optimal_actions(environment, discount, horizon) if plain else None)
    return Valuation(found)


def _ranges(environment: Environment, rate: Variable, horizon: int | None, max_work: int) -> list[Range]:
    """The optimum piece by piece, or nothing if the model has symbols of its own."""
    from verifier.solvers.envelope import envelope

    spend = budget(max_work, "following the optimum over all discounts", lambda: TooLarge(_TOO_MUCH_WORK))
    unfolding = Unfolding.of(environment)
    roots, _ = unfolding.roots(History())
    first = list({root: None for _, root, _ in roots})
    if horizon is None:
        options = compile_rows(unfolding, finite_closure(unfolding, first))
    else:
        options = _rows_in_time(unfolding, first, horizon, spend)
    place = {root: i for i, root in enumerate(first)}
    starts = gather((place[root], weight) for _, root, weight in roots)
    if not roots or not all_numbers([*entries(chain.from_iterable(options)), *starts.values()]):
        return []

    def actions(root: int, best: list[list[int]]) -> tuple[Action, ...]:
        return tuple(action for k, (action, _) in enumerate(unfolding.chances(root)) if k in best[place[root]])

    return [
        Range(low, high, worth, {seen: actions(root, best) for seen, root, _ in roots})
        for low, high, worth, best in envelope(options, starts, rate, spend)
    ]


def _rows_in_time(
    unfolding: Unfolding, layer: list[int], horizon: int, spend: Callable[[int], None]
) -> list[list[Row]]:
    """A row for each action at each (time, situation), the first `layer` first."""
    options: list[list[Row]] = []
    for time in range(horizon - 1):
        spend(100 * len(layer))
        following = unfolding.next_layer(layer, time, horizon - 1)
        place = {situation: len(options) + len(layer) + i for i, situation in enumerate(following)}
        options += [rows_at(unfolding, situation, place) for situation in layer]
        layer = following
    return options + [rows_at(unfolding, situation, None) for situation in layer]

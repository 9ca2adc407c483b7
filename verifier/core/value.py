"""Values: the Bellman backup over the history graph, the same for numbers and for symbols.

With `policy` None the value is the optimal one. `horizon` is the agent's whole life, in rewards, so a history of
length t leaves `horizon` − t of them; None is no end. Missing mass pays nothing from then on.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from verifier.core import belief
from verifier.core.aliases import Action
from verifier.core.compiled import last_two_steps, long_horizon
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, History
from verifier.core.policy import Policy
from verifier.core.stationary import action_values, is_undiscounted, stationary_values
from verifier.core.unfolding import MAX_HORIZON, Choice, Unfolding, limits, uncollected
from verifier.core.weights import require_possible
from verifier.errors import Endless, InputError, TooLarge
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, Scalar, cut_point, is_number, maximum, total

Known = dict[tuple[int, int], Scalar]
"""Values by (time, situation)."""

EMPTY = History()
FEW_REVISITS = 1_000
"""Until the layers repeat this many situations, the plain backup is faster than compiling the graph."""
FEW_STEPS = 1_000
"""The plain backup keeps every layer's values, which past this many steps are too long to keep."""
MAX_SYMBOLIC_BACKUPS = 1_000_000
FEW_WEIGHTS = 200
"""Until a layer's beliefs have this many weights beyond their first, it is faster to make the last layer."""


def value(
    environment: Environment,
    policy: Policy | None,
    discount: Discount,
    horizon: int | None,
    history: History = EMPTY,
    action: Action = ANY,
) -> Scalar:
    """V after `history`; or Q, if the first `action` is given."""
    if action is not ANY and action not in environment.actions:
        raise InputError(f"{environment.recipe.name} has no action {action!r}")
    return belief.conditional(*value_as_quotient(environment, policy, discount, horizon, history, action))


def value_as_quotient(
    environment: Environment,
    policy: Policy | None,
    discount: Discount,
    horizon: int | None,
    history: History,
    action: Action,
) -> tuple[Scalar, Scalar]:
    """The value under the weights that `history` leaves, and what those have still to be divided by."""
    unfolding, age = Unfolding.of(environment, policy), len(history)
    roots, divisor = unfolding.roots(history)
    if horizon is not None and age >= horizon:
        return ZERO, ONE
    if horizon is None and (is_undiscounted(discount.rate) or (len(roots) > 1 and action is ANY)):
        starts = [(root, weight) for _, root, weight in roots]
        return _endless_value(unfolding, starts, discount, action), divisor
    if action is ANY:
        values = situation_values(unfolding, [root for _, root, _ in roots], discount, horizon, age, age)
    else:
        choices = [unfolding.choice(root, action) for _, root, _ in roots]
        values = choice_values(unfolding, choices, discount, horizon, age)
    return total(weight * v for (_, _, weight), v in zip(roots, values, strict=True)), divisor


def _endless_value(
    unfolding: Unfolding, starts: list[tuple[int, Scalar]], discount: Discount, action: Action
) -> Scalar:
    """From weighted `starts` all at once, since totals that have no limit apart may have one together."""
    paid = ZERO
    if action is not ANY:
        outcomes = [(weight, *unfolding.outcome(unfolding.choice(root, action))) for root, weight in starts]
        paid = total(weight * reward for weight, reward, _ in outcomes)
        starts = [(child, weight * edge["weight"]) for weight, _, edges in outcomes for child, edge in edges.items()]
    weights = belief.gather(starts)
    return paid + stationary_values(unfolding, weights, discount).mean(weights)


def optimal_actions(
    environment: Environment, discount: Discount, horizon: int | None, history: History = EMPTY
) -> dict[Hashable, tuple[Any, ...]]:
    """Every optimal action after `history`, for each first observation that the agent may have had."""
    unfolding = Unfolding.of(environment)
    roots, _ = unfolding.roots(history)
    for _, root, weight in roots:  # which roots there are, and how the history is read, depend on what is possible
        require_possible(weight * total(unfolding.belief(root).values()))
    if horizon is not None and len(history) >= horizon:
        return {opening: environment.actions for opening, _, _ in roots}
    choices = [(root, action) for _, root, _ in roots for action, _ in unfolding.chances(root)]
    values: Sequence[Scalar | Endless]
    if horizon is None:
        situation_values(unfolding, [root for _, root, _ in roots], discount, None, 0, 0)
        values = action_values(unfolding, choices, discount)
    else:
        values = choice_values(unfolding, [unfolding.choice(*c) for c in choices], discount, horizon, len(history))
    # Each root has a value, so an action whose total has no limit is not optimal.
    worth = {choice: q for choice, q in zip(choices, values, strict=True) if not isinstance(q, Endless)}
    if not all(map(is_number, worth.values())):
        raise InputError("which actions are optimal depends on the symbols; give them values")
    found = {}
    for opening, root, _ in roots:
        own = {action: worth[root, action] for action, _ in unfolding.chances(root) if (root, action) in worth}
        found[opening] = tuple(action for action, q in own.items() if q == max(own.values()))
    return found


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
    if horizon - time > MAX_HORIZON:
        raise TooLarge(f"the limit for a horizon is {MAX_HORIZON} steps; shorten it, or ask for the value with none")
    known = unfolding.values.setdefault((discount, horizon, age if discount.ages else None), {})
    if wanted := [situation for situation in dict.fromkeys(situations) if (time, situation) not in known]:
        with uncollected():
            for t, layer in reversed(_layers(unfolding, wanted, discount, range(time, horizon), age, known)):
                _back_up_layer(unfolding, layer, t, discount.terms(t, age), known, t + 1 == horizon)
    return [known[time, situation] for situation in situations]


def _layers(
    unfolding: Unfolding, roots: list[int], discount: Discount, times: range, age: int, known: Known
) -> list[tuple[int, list[int]]]:
    """The (time, situations) that are left to back up, once a fast solver has added what it can to `known`."""
    layers: list[tuple[int, list[int]]] = []
    layer, met, revisits, may_compile = roots, set[int](), 0, True
    for depth, t in enumerate(times):
        if not (layer := [situation for situation in layer if (t, situation) not in known]):
            break
        limits.get().progress("unfolding", depth, len(times))
        revisits += len(met.intersection(layer))
        met.update(layer)
        if may_compile and _worth_compiling(depth, revisits, len(met)):
            if (values := _compiled_values(unfolding, roots, discount, times, age)) is not None:
                known.update(zip([(times[0], root) for root in roots], values, strict=True))
                return []
            may_compile = False
        if not may_compile and revisits + len(layer) * (times.stop - t) > MAX_SYMBOLIC_BACKUPS:
            raise TooLarge(
                f"with these symbols the limit is {MAX_SYMBOLIC_BACKUPS} situations over all steps; give them values,"
                " or shorten the horizon"
            )
        if t + 2 == times.stop and unfolding.policy is None and _many_weights(unfolding, layer):
            values = last_two_steps(unfolding, layer, discount.terms(t, age), discount.terms(t + 1, age))
            if values is not None:
                known.update(zip([(t, situation) for situation in layer], values, strict=True))
                break
        layers.append((t, layer))
        layer = unfolding.next_layer(layer, depth, max(depth + 1, len(times) - 2)) if t + 1 < times.stop else []
    return layers


def _worth_compiling(depth: int, revisits: int, situations: int) -> bool:
    return depth > FEW_STEPS or revisits > max(FEW_REVISITS, situations)


def _many_weights(unfolding: Unfolding, layer: list[int]) -> bool:
    return sum(len(unfolding.belief(situation)) - 1 for situation in layer) > FEW_WEIGHTS


def _compiled_values(
    unfolding: Unfolding, roots: list[int], discount: Discount, times: range, age: int
) -> list[Scalar] | None:
    if discount.rate is None:
        terms = [discount.terms(t, age) for t in times]
    else:
        terms = [discount.terms(times[0], age)] * len(times)
    # A prover needs the record of each backup, with its cut points, and not the expanded polynomial.
    return long_horizon(unfolding, roots, terms, expand=not tape.is_recording())


def _back_up_layer(
    unfolding: Unfolding, layer: list[int], time: int, terms: tuple[Scalar, Scalar], known: Known, last: bool
) -> None:
    def later(child: int) -> Scalar:
        return known[time + 1, child]

    for situation in layer:
        if last:
            options = [(p, unfolding.reward(situation, a) * terms[0]) for a, p in unfolding.chances(situation)]
        else:
            options = [(p, _backup(unfolding, choice, terms, later)) for choice, p in unfolding.choices(situation)]
        mean_or_best = (
            total([p * q for p, q in options]) if unfolding.policy else maximum([q for _, q in options] or [ZERO])
        )
        known[time, situation] = cut_point(mean_or_best)


def _backup(
    unfolding: Unfolding, choice: Choice, terms: tuple[Scalar, Scalar], later: Callable[[int], Scalar]
) -> Scalar:
    reward, edges = unfolding.outcome(choice)
    # gmpy2 is slow to decline an operand, so what is more often symbolic comes first.
    return reward * terms[0] + total([edge["weight"] * later(child) for child, edge in edges.items()]) * terms[1]

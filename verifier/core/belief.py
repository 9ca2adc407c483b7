"""Weights over hidden states, and what a history does to them."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from verifier.core.aliases import Observation
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History, Step
from verifier.core.letters import label
from verifier.core.weights import require_possible
from verifier.errors import IllFormed
from verifier.scalars.symbolic import ONE, Scalar, divide, is_number, require, total
from verifier.scalars.tape import Whose

Weights = dict[Any, Scalar]
"""Unnormalised weights over states."""
Openings = dict[Any, Weights]
"""Weights for each observation that the agent may have seen before its first action."""


K = TypeVar("K")
W = TypeVar("W", Scalar, int)


def gather(pairs: Iterable[tuple[K, W]]) -> dict[K, W]:
    """Add up the weights of equal keys."""
    weights: dict[K, W] = {}
    for key, weight in pairs:
        weights[key] = weights[key] + weight if key in weights else weight
    return weights


def normalise(weights: Weights) -> tuple[Scalar, Weights]:
    """(scale, belief) with weights = scale × belief. Symbolic weights over several states stay whole: no division."""
    if len(weights) == 1:
        ((state, weight),) = weights.items()
        return weight, {state: ONE}
    mass = total(weights.values())
    if not is_number(mass) or not mass:
        return ONE, weights
    return mass, {state: weight / mass for state, weight in weights.items()}


def identity(belief: Weights) -> Hashable:
    """Equal for two beliefs only if they are equal."""
    return frozenset((s, w) if is_number(w) else (s, None, w.serial) for s, w in belief.items())


def openings(environment: Environment, opening: Observation = ANY) -> Openings:
    """The start weights, by what the agent first sees."""
    starts = [start for start in environment.start if opening is ANY or start.observation == opening]
    grouped: dict[Hashable, list[tuple[object, Scalar]]] = {}
    for start in starts:
        grouped.setdefault(start.observation, []).append((start.state, start.weight))
    return {seen: gather(pairs) for seen, pairs in grouped.items()}


def shows_opening(environment: Environment) -> bool:
    """Whether the agent may see something before its first action. The answer may not depend on a symbol."""
    weights = [start.weight for start in environment.start if start.observation is not BLANK]
    if weights and not environment.signed:
        require_possible(total(weights))
    return bool(weights)


def require_whole_start(
    environment: Environment,
    remedy: str = "make its start weights, or its prior, sum to 1",
    add: Callable[[list[Scalar]], Scalar] = total,
) -> None:
    """For what counts or conditions on time 0, where mass that is missing from the start would have no place."""
    require(
        "==",
        1 - add([start.weight for start in environment.start]),
        lambda rest: f"the start of {environment.recipe.name} misses the mass {rest}; {remedy}",
        says="no mass is missing from the start",
    )


def advance(environment: Environment, weights: Weights, step: Step) -> Weights:
    """The weights of the next states jointly with the percept of `step`, where `...` matches anything."""
    action, observation, reward = step
    return gather(
        (branch.state, weight * branch.probability)
        for state, weight in weights.items()
        for branch in environment.step(state, action)
        if (observation is ANY or branch.observation == observation) and (reward is ANY or branch.shown == reward)
    )


def _advance_all(environment: Environment, parts: Openings, step: Step) -> Openings:
    return {seen: after for seen, weights in parts.items() if (after := advance(environment, weights, step))}


def mass(parts: Openings) -> Scalar:
    """The total weight."""
    return total(weight for weights in parts.values() for weight in weights.values())


def joint_weights(environment: Environment, history: History) -> Openings:
    """The weight of each state jointly with the percepts of `history`, given its actions."""
    parts = openings(environment, history.opening)
    for step in history:
        parts = _advance_all(environment, parts, step)
    return parts


def probability(environment: Environment, history: History) -> Scalar:
    """The probability of the percepts of `history`, given its actions."""
    return mass(joint_weights(environment, history))


def observe(environment: Environment, parts: Openings, step: Step) -> Openings:
    """Condition on a percept; if it has probability 0, on its observation alone; and failing that, on nothing."""
    for seen in step, Step(step.action, step.observation, ANY), Step(step.action, ANY, ANY):
        if following := _advance_all(environment, parts, seen):
            if environment.signed:
                require(
                    "!=",
                    mass(following),
                    lambda _: "a history of a signed kernel has weight 0",
                    says="no history of a signed kernel that is conditioned on has weight 0",
                )
            return following
    return {}


def posterior(environment: Environment, history: History) -> tuple[Openings, Scalar]:
    """(weights, divisor): the belief after `history` is their quotient. Callers divide last, with `conditional`.

    The empty history conditions on nothing, so mass missing from the start stays missing.
    """
    if any(letter is ANY for step in history for letter in step):
        raise IllFormed("a history that is conditioned on must have every percept; `...` is only for probabilities")
    if unknown := [step.action for step in history if step.action not in environment.actions]:
        raise IllFormed(f"{environment.recipe.name} has no action {unknown[0]!r}")
    parts = openings(environment, history.opening)
    if not history and history.opening is ANY:
        return parts, ONE
    if not parts and history.opening is not ANY:
        raise IllFormed(
            f"{environment.recipe.name} never opens with the observation {label(history.opening)}, so nothing follows"
            " it; for a value from a state, make that the start, or use MDP(model, gamma)"
        )
    if environment.after is not None:
        # How an impossible history is read depends on which openings there are, so a symbol must not hide a 0.
        for weights in parts.values():
            require_possible(total(weights.values()))
    if environment.after is not None and len(parts) == 1:
        return {seen: {_followed(environment, state, history): ONE} for seen, (state,) in parts.items()}, ONE
    starts = parts
    for step in history:
        before, parts = parts, observe(environment, parts, step)
        if before and not parts:  # no divisor is left to say that the steps so far were read as with numbers
            require_possible(mass(before))
    if environment.after is not None and starts:
        followed = {seen: {_followed(environment, state, history) for state in starts[seen]} for seen in parts}
        if not parts or any(parts[seen].keys() != states for seen, states in followed.items()):
            raise IllFormed(
                f"a history that cannot happen in {environment.recipe.name} does not tell which first observation"
                " came before it; assume that it is possible, or give History(steps, opening=...)"
            )
    return parts, mass(parts) if parts else ONE


def _followed(environment: Environment, state: object, history: History) -> object:
    assert environment.after is not None
    for step in history:
        state = environment.after(state, *step)
    return state


def conditional(weighted: Scalar, divisor: Scalar, of: Whose = "query") -> Scalar:
    """Divide by the probability of the history."""
    return divide(weighted, divisor, "the probability of the history that is conditioned on", of)


def chance(environment: Environment, history: History, step: Step) -> Scalar:
    """The probability of the percept of `step`, given `history` and the action of `step`."""
    parts, divisor = posterior(environment, history)
    return conditional(mass(_advance_all(environment, parts, step)), divisor)

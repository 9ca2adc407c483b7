"""The Krichevsky–Trofimov and Laplace estimators, as stochastic laws whose context is their counts (Example 1)."""

from collections.abc import Hashable, Sequence
from typing import Any

from verifier.core.aliases import Action
from verifier.core.weights import exact_list
from verifier.errors import IllFormed
from verifier.laws.context import NOTHING, Context
from verifier.laws.law import StochasticLaw
from verifier.laws.space import Percept, Space
from verifier.scalars.symbolic import ONE, Scalar, divide, exact, require, total

HALF = ONE / 2


def estimate(counts: Sequence[Any], prior: Scalar = HALF) -> list[Scalar]:
    """The probability of each letter: its count plus `prior`, over the sum of those."""
    weights = [prior + count for count in counts]
    mass = total(weights)
    return [divide(weight, mass, "the sum of an estimator's counts") for weight in weights]


def counted(counts: tuple[int, ...], letters: Sequence[object], seen: object) -> tuple[int, ...]:
    """`counts` with one more for the letter `seen`."""
    return tuple(count + (letter == seen) for count, letter in zip(counts, letters, strict=True))


class Estimator(StochasticLaw):
    """A law that counts. If it keeps one set of counts, `urn` has each letter's count plus the prior, at the start."""

    space: Space
    urn: dict[Any, Scalar] | None = None


def estimator(
    space: Space,
    feature: str,
    prior: object,
    context: Context = NOTHING,
    *,
    per_action: bool = False,
    counts: Sequence[object] | None = None,
    name: str = "estimator",
) -> Estimator:
    """The law that adds `prior` to the count of each value of `feature`.

    It counts apart for each value of `context`, and with `per_action` for each action. It starts from `counts`, one
    for each letter, which may be symbolic.
    """
    letters, added = space.letters(feature), exact(prior)
    none = (0,) * len(letters)
    before = exact_list(none if counts is None else counts, "an estimator's counts")
    if len(before) != len(letters):
        raise IllFormed(f"the feature {feature} has {len(letters)} values, so it needs as many counts")
    require(">", added, lambda x: f"the prior count {x} is not positive", says="every prior count is positive")
    for count in before:
        require(">=", count, lambda x: f"the count {x} is negative", says="no count is negative")

    def key(value: Hashable, action: Action) -> Any:
        return (value, action) if per_action else value

    def update(memory: Any, action: Action, percept: Percept) -> Any:
        value, table = memory[0], dict(memory[1])
        table[key(value, action)] = counted(table.get(key(value, action), none), letters, percept[feature])
        return context.after(value, action, percept), frozenset(table.items())

    def predict(memory: Any, action: Action) -> Any:
        since = dict(memory[1]).get(key(memory[0], action), none)
        chances = estimate([old + new for old, new in zip(before, since, strict=True)], added)
        return {feature: dict(zip(letters, chances, strict=True))}

    reads = None if context.reads is None else dict.fromkeys([*context.reads, feature])
    memory = Context((context.start, frozenset()), update, reads=reads, finite=False, name=f"counts of {feature}")
    law = Estimator(predict, memory, name=f"{name} for {feature}")
    law.space = space
    if context is NOTHING and not per_action:
        law.urn = {letter: count + added for letter, count in zip(letters, before, strict=True)}
    return law


def kt(
    space: Space,
    feature: str,
    context: Context = NOTHING,
    *,
    per_action: bool = False,
    counts: Sequence[Hashable] | None = None,
) -> Estimator:
    """The `estimator` with prior 1/2: for a bit, (ones + 1/2)/(all + 1)."""
    return estimator(space, feature, HALF, context, per_action=per_action, counts=counts, name="KT")


def laplace(
    space: Space,
    feature: str,
    context: Context = NOTHING,
    *,
    per_action: bool = False,
    counts: Sequence[object] | None = None,
) -> Estimator:
    """The `estimator` with prior 1: for a bit, (ones + 1)/(all + 2)."""
    return estimator(space, feature, ONE, context, per_action=per_action, counts=counts, name="Laplace")

"""Discounts, in the form that a Bellman backup uses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from verifier.core.frozen import freeze
from verifier.core.recipe import Made, Recipe, construction
from verifier.core.weights import exact_list
from verifier.scalars.symbolic import ONE, ZERO, NumberLike, Scalar, exact, power, require


def _checked(gamma: object) -> Scalar:
    require(">=", rate := exact(gamma), lambda x: f"the discount {x} is negative", says="no discount is negative")
    return rate


class Discount(Made):
    """`terms(t, age)` gives (c, k) in V(t) = c·r + k·V(t + 1), for an agent that has lived `age` steps. Time is from 0.

    A relative discount has c = 1, so that a value is in the units of its own first step. An absolute one has k = 1.
    `ages` is whether `terms` reads the age. `rate` is γ if the discount is relative and geometric, and otherwise None.
    """

    def __init__(
        self,
        terms: Callable[[Any, Any], tuple[object, Any]],
        *,
        ages: bool = True,
        rate: Scalar | None = None,
        name: str = "gamma",
    ) -> None:
        super().__init__(name)
        self._terms, self.ages, self.rate = freeze(terms), ages, None if rate is None else _checked(rate)

    def terms(self, time: object, age: object) -> tuple[Scalar, Scalar]:
        """The checked weights of the reward at `time` and of all that follows it."""
        if self.rate is not None:
            return ONE, self.rate
        now, later = map(exact, self._terms(time, age))
        for weight in now, later:
            require(
                ">=",
                weight,
                lambda x: f"the discount {self.recipe.name} has the negative weight {x}",
                says="no discount is negative",
            )
        return now, later

    @staticmethod
    def geometric(gamma: NumberLike, *, absolute: bool = False) -> Discount:
        """Relative: V = r + γV′. With `absolute`, the reward at time t weighs γᵗ from whichever history it is seen."""
        rate = _checked(gamma) if absolute else exact(gamma)
        if absolute:
            discount = Discount(lambda time, _: (power(rate, time), ONE), ages=False)
        else:
            discount = Discount(lambda *_: (ONE, rate), ages=False, rate=rate)
        discount.recipe = Recipe("absolute" if absolute else "geometric", (gamma,))
        return discount

    @staticmethod
    def sequence(weights: Sequence[object] | Callable[[Any], object], *, name: str = "gamma") -> Discount:
        """Absolute: the reward at time t weighs `weights(t)`, or `weights[t]` and 0 past the end of a list."""
        if callable(weights):
            weight = freeze(weights)
            return Discount(lambda time, _: (weight(time), ONE), ages=False, name=name)
        listed = exact_list(weights, "the weights of a discount")
        return Discount.sequence(lambda time: listed[time] if time < len(listed) else ZERO, name=name)

    @staticmethod
    def by_age(weight: Callable[[Any, Any], object], *, name: str = "gamma") -> Discount:
        """The reward at time t weighs `weight(t, age)` to an agent that has lived `age` steps."""
        weight = freeze(weight)
        return Discount(lambda time, age: (weight(time, age), ONE), name=name)


DiscountLike: TypeAlias = Discount | NumberLike
"""What users may give as a discount; `as_discount` makes it one."""


def as_discount(given: DiscountLike) -> Discount:
    """`given` if it is a discount; a number or symbol γ means the relative geometric one."""
    return given if isinstance(given, Discount) else geometric(given)


@construction
def geometric(gamma: NumberLike) -> Discount:
    """`Discount.geometric`, made once for each γ while a claim is checked."""
    return Discount.geometric(gamma)

"""Drawn values that remember their names, so that a formula prints as it was written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from verifier.core.history import coded
from verifier.core.recipe import Recipe
from verifier.scalars.symbolic import Scalar, exact, is_number


def _traced(op: str, apply: Callable[[int, int], int], reflected: bool = False) -> Any:
    def method(self: Count, other: object) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        a, b = (other, self) if reflected else (self, other)
        return Count(apply(a, b), Recipe(op, (a, b)))

    return method


class Count(int):
    """An integer with a recipe: a drawn horizon, action or choice, or a sum or product of them."""

    recipe: Recipe
    drawn_from: range | None = None
    """For an action that is drawn from the scope's: the most that there will be."""

    def __new__(cls, value: int, recipe: Recipe) -> Count:
        made = super().__new__(cls, value)
        made.recipe = recipe
        return made

    def __deepcopy__(self, _memo: object) -> Count:
        return self

    __add__, __radd__ = _traced("+", int.__add__), _traced("+", int.__add__, True)
    __sub__, __rsub__ = _traced("-", int.__sub__), _traced("-", int.__sub__, True)
    __mul__, __rmul__ = _traced("*", int.__mul__), _traced("*", int.__mul__, True)


class RewardMap:
    """A map from rewards to rewards. Applied to a history, it maps the reward of each step."""

    def __init__(self, name: str, image: Callable[[Scalar], object]) -> None:
        self.recipe, self._image = Recipe(name), image
        self.used: dict[Scalar, Scalar] = {}

    def __call__(self, given: Any) -> Any:
        if hasattr(type(given), "then"):
            return given.map(lambda step: [coded(step, self)], self.recipe.name)
        reward = exact(given)
        image = exact(self._image(reward))
        if is_number(reward):
            self.used[reward] = image
        return image

"""Histories: what the agent did and saw."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from verifier.core.aliases import Action, Observation
from verifier.core.recipe import Fixed, Recipe
from verifier.errors import IllFormed
from verifier.scalars.symbolic import exact

BLANK: Any = None
"""The observation that says nothing, and what is shown of a hidden reward."""
ANY: Any = ...
"""In place of an observation or a reward: whichever came."""


class Step(NamedTuple):
    """One action, and the observation and the reward shown in answer."""

    action: Any
    observation: Any
    reward: Any


def make_step(action: Action, observation: Observation, reward: object) -> Step:
    """A step whose reward is made exact."""
    return Step(action, observation, reward if reward is BLANK or reward is ANY else exact(reward))


def coded(step: Step, code: Callable[[Any], object] | None) -> Step:
    """`step`, with `code` applied to its reward."""
    return step if code is None or step.reward is BLANK else step._replace(reward=exact(code(step.reward)))


Rewrite = Callable[..., Iterable[Sequence[Any]]]


def rewrite_steps(steps: Sequence[Step], rewrite: Rewrite, width: int) -> tuple[Step, ...]:
    """Put the steps of `rewrite(step, ...)` in place of each `width` steps."""
    if width < 1 or len(steps) % width:
        raise IllFormed(f"a history of {len(steps)} steps is not made of blocks of {width}")
    written = [new for at in range(0, len(steps), width) for new in rewrite(*steps[at : at + width])]
    if not all(isinstance(new, tuple | list) and len(new) == len(Step._fields) for new in written):
        raise IllFormed("a function that rewrites a history gives a list of (action, observation, reward) steps")
    return tuple(make_step(*new) for new in written)


class History(tuple[Step, ...], Fixed):
    """A tuple of (action, observation, reward) steps.

    `opening` is what the agent saw before its first action. It matters only where an environment has several openings,
    such as an MDP with several start states; left as `...`, values are averaged over them. A value after an opening
    that the environment never shows is an error.
    """

    opening: Any
    recipe: Recipe | None
    drawn_from: range | None = None
    """For a history that is drawn with the scope's actions: the most that there will be."""

    def __new__(
        cls, steps: Iterable[Sequence[object]] = (), opening: Observation = ANY, recipe: Recipe | None = None
    ) -> History:
        try:
            history = super().__new__(cls, [make_step(*step) for step in steps])
        except TypeError as error:
            raise IllFormed("a history is a list of (action, observation, reward) steps") from error
        vars(history).update(opening=opening, recipe=recipe)
        return history

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple):
            return NotImplemented
        return super().__eq__(other) and self.opening == opening_of(other)

    __ne__ = object.__ne__
    __hash__ = tuple.__hash__

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return self._opening_alike(part) if isinstance(index, slice) and not index.indices(len(self))[0] else part

    def __add__(self, steps: Any) -> Any:
        return self._opening_alike(super().__add__(steps))

    def _opening_alike(self, steps: tuple[Any, ...]) -> tuple[Any, ...]:
        return steps if self.opening is ANY else History(steps, self.opening)

    def then(self, action: Action, observation: Observation, reward: Any) -> History:
        """This history and one more step."""
        recipe = Recipe("then", (self, action, observation, reward))
        return History((*self, make_step(action, observation, reward)), self.opening, recipe)

    def leads_to(self) -> tuple[object, ...]:
        """What a function that holds this history can reach, besides its steps."""
        return (self.opening,)

    def map(self, rewrite: Rewrite, name: str = "f", width: int = 1) -> History:
        """The history with the steps of `rewrite(step)` in place of each step, or of each block of `width` steps."""
        return History(rewrite_steps(self, rewrite, width), self.opening, Recipe(name, (self,)))


HistoryLike: TypeAlias = Iterable[Sequence[object]]
"""What users may give as a history; `as_history` makes it one."""


def opening_of(steps: object) -> Any:
    """The opening of a history, which is part of its identity. Any other tuple leaves it out."""
    return steps.opening if isinstance(steps, History) else ANY


def as_history(given: Any) -> History:
    """`given`, if it is a history or stands for one; otherwise the history with those steps."""
    if isinstance(given, Iterator):
        raise IllFormed("an iterator would be an empty history the second time; make it a list, or a History")
    if hasattr(type(given), "__history__"):  # it stands for a tuple of any length
        return given.__history__()
    return given if hasattr(type(given), "then") else History(given)

"""A policy is a machine too: a memory, a distribution over actions, and an update."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from verifier.core.aliases import Action, Memory
from verifier.core.frozen import follow_states, follow_with, freeze_together
from verifier.core.history import Step
from verifier.core.letters import in_order, label
from verifier.core.recipe import Made, Recipe
from verifier.core.weights import exact_row, note_listing
from verifier.errors import IllFormed, a_kind
from verifier.scalars.symbolic import ONE, Scalar, is_nil, require, total


class Choices(tuple[tuple[Any, Scalar], ...]):
    """(action, probability) pairs that are known to be a distribution."""


def require_drawn_from(drawn: Any, actions: Any) -> None:
    """Insist that `drawn`, if it is a policy, an action or a history with the scope's actions, can be any of these."""
    scope = getattr(drawn, "drawn_from", None) if isinstance(drawn, Policy | int | tuple) else None
    if scope and isinstance(actions, tuple) and (left := [action for action in actions if action not in scope]):
        raise IllFormed(f"{drawn.recipe.name} would never take the action {label(left[0])}; draw it with actions=")


class Policy(Made):
    """`act(memory)` gives an action, or maps actions to probabilities that sum to 1.

    `start(first observation)` gives the first memory, and `update(memory, action, observation, reward shown)` the next.
    By default the memory is the history.
    """

    drawn_from: range | None = None
    """For a policy that is drawn with the actions of a claim's scope: the most that it will have."""

    def __init__(
        self,
        act: Callable[[Any], Any],
        update: Callable[[Any, Any, Any, Any], Any] = lambda past, *step: past + (Step(*step),),  # noqa: RUF005
        start: Callable[[Any], object] = lambda _: (),
        *,
        name: str = "pi",
    ) -> None:
        super().__init__(name)
        if not all(map(callable, (act, update, start))):
            raise IllFormed("a policy is made of functions; for a table, give lambda state: table[state]")
        self._act, self.update, self.start = freeze_together(act, update, start)
        follow_states(self.update)
        follow_with(self.update, self._act)
        follow_with(self.update, self.start, given=lambda memory: (memory,), taken=None)
        if isinstance(wrapped := getattr(act, "__self__", None), Policy):
            self.drawn_from = wrapped.drawn_from

    def act(self, memory: Memory) -> Choices:
        """The checked distribution at `memory`, without the actions whose probability is the number 0."""
        choices = self._choices(memory)
        note_listing((chance for _, chance in choices), choices)
        return choices

    def _choices(self, memory: Memory) -> Choices:
        chosen = self._act(memory)
        if isinstance(chosen, Choices):
            return chosen
        if not isinstance(chosen, Mapping):
            return Choices([(chosen, ONE)])

        def where() -> str:
            return f"{self.recipe.name}, memory {label(memory)}"

        chances = exact_row(chosen.values(), where)
        require(
            "==",
            1 - total(chances),
            lambda rest: f"{where()}: the probabilities sum to {1 - rest}, not to 1",
            says="every policy's probabilities sum to 1",
        )
        return Choices((action, chance) for action, chance in zip(chosen, chances, strict=True) if not is_nil(chance))

    @staticmethod
    def always(choice: object, *, name: str | None = None) -> Policy:
        """The same action, or distribution over actions, at every step."""
        choice = dict(choice) if isinstance(choice, Mapping) else choice
        policy = Policy(lambda _: choice, lambda *_: (), name=name or "pi")
        if name is None and not isinstance(choice, Mapping):
            policy.recipe = Recipe("always", (choice,))
        return policy

    @staticmethod
    def uniform(actions: Iterable[Action]) -> Policy:
        """Each action with the same probability."""
        actions = in_order(actions)
        return Policy.always(dict.fromkeys(actions, ONE / len(actions)), name="uniform")

    @staticmethod
    def stationary(act: Callable[[Any], object], *, name: str = "pi") -> Policy:
        """`act(observation)` sees the last observation alone: in an MDP, the state."""
        return Policy(act, lambda _memory, _action, observation, _shown: observation, lambda first: first, name=name)


def as_policy(pi: Policy) -> Policy:
    """`pi`, checked to be a policy."""
    if not isinstance(pi, Policy):
        raise IllFormed(f"expected a policy, and got {a_kind(pi)}; for the optimal value use Vstar or Qstar")
    return pi

"""Actions, and percepts that are vectors of features with the reward among them."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from verifier.core.aliases import Action, Observation
from verifier.core.history import BLANK, History
from verifier.core.letters import alphabet, label
from verifier.errors import IllFormed
from verifier.scalars.symbolic import exact, is_number

Percept = Mapping[str, Any]
"""A value for each feature."""


class Space:
    """`features` maps names to alphabets. The one named by `reward`, by default the last, is the reward.

    An environment's observation is the tuple of the other features: the bare value if there is one, and 0 if none.
    """

    def __init__(self, actions: Iterable[Action], features: Mapping[str, Iterable[object]], reward: str | None = None):
        if not features:
            raise IllFormed("a space needs at least one feature, the reward")
        self.actions: tuple[Any, ...] = alphabet(actions)
        self.features: dict[str, tuple[Any, ...]] = {name: alphabet(letters) for name, letters in features.items()}
        self.reward = next(reversed(self.features)) if reward is None else reward
        rewards = [exact(letter) for letter in self.letters(self.reward)]
        if not all(is_number(r) and 0 <= r <= 1 for r in rewards):
            raise IllFormed(f"the values of the reward feature {self.reward} must be numbers from 0 to 1")
        self.features[self.reward] = alphabet(set(rewards) if isinstance(features[self.reward], Set) else rewards)
        self._observed = [name for name in self.features if name != self.reward]

    def letters(self, feature: str) -> tuple[Any, ...]:
        """The alphabet of `feature`."""
        if feature not in self.features:
            raise IllFormed(f"there is no feature {label(feature)}; the features are {', '.join(self.features)}")
        return self.features[feature]

    def action(self, given: Any) -> Any:
        """`given`, checked to be an action."""
        if given not in self.actions:
            raise IllFormed(f"the laws' space has no action {given!r}")
        return given

    def letter(self, feature: str, given: object) -> Any:
        """`given`, checked to be a value of `feature`."""
        value = exact(given) if feature == self.reward else given
        if value not in self.letters(feature):
            raise IllFormed(f"the feature {feature} has no value {label(value)}")
        return value

    def percept(self, observation: Observation, reward: Any) -> dict[str, Any]:
        """The features of what an environment shows."""
        count = len(self._observed)
        values = observation if count > 1 else (observation,)[:count]
        if not isinstance(values, tuple) or len(values) != count:
            raise IllFormed(f"the observation {label(observation)} is not a tuple of {', '.join(self._observed)}")
        if reward is BLANK:
            raise IllFormed(f"the reward is hidden, but laws must see it as the feature {self.reward}")
        seen = {**dict(zip(self._observed, values, strict=True)), self.reward: exact(reward)}
        return {feature: seen[feature] for feature in self.features}

    def shown(self, percept: Percept) -> tuple[Any, Any]:
        """`percept` as an observation and a reward."""
        values = tuple(percept[name] for name in self._observed)
        return values if len(values) > 1 else values[0] if values else 0, percept[self.reward]

    def history(self, percepts: Iterable[Any], actions: Iterable[Action] | None = None) -> History:
        """The history of `percepts`, each a tuple of all features or, if there is just one, its value.

        By default each action is the first of the space.
        """
        vectors = [given if isinstance(given, tuple) else (given,) for given in percepts]
        taken = [self.actions[0]] * len(vectors) if actions is None else list(actions)
        if len(taken) != len(vectors) or any(len(vector) != len(self.features) for vector in vectors):
            raise IllFormed(f"each step needs one action, and a value for each of {', '.join(self.features)}")
        return History(
            (action, *self.shown({f: self.letter(f, v) for f, v in zip(self.features, vector, strict=True)}))
            for action, vector in zip(taken, vectors, strict=True)
        )

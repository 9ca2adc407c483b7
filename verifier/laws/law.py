"""Laws: predictions of some features in some contexts (Definitions 2 to 4)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, Self

from verifier.constructions.rules import visible
from verifier.core.aliases import Action, State
from verifier.core.belief import gather, require_whole_start
from verifier.core.environment import Environment
from verifier.core.families import automaton
from verifier.core.frozen import follow_with, freeze
from verifier.core.history import ANY, BLANK, HistoryLike, as_history
from verifier.core.letters import label
from verifier.core.recipe import Cache
from verifier.core.weights import check_row
from verifier.errors import IllFormed
from verifier.laws.context import HISTORY, NOTHING, Context, is_at
from verifier.laws.space import Space
from verifier.scalars.symbolic import ONE, Scalar, exact, is_nil, require, total

Said = Mapping[Any, Any] | None
IS_FINITE = Cache[tuple[()], bool]("whether the states are finitely many")
_CONTEXTS = Cache[Hashable, Context]("the state as a context, for each space of percepts")
"""The key under which an environment of laws records whether its contexts are finite."""


class Block(NamedTuple):
    """A joint distribution: `chances` maps tuples of values of `features` to probabilities."""

    features: tuple[str, ...]
    chances: dict[tuple[Hashable, ...], Scalar]

    def marginal(self, features: tuple[str, ...]) -> Block:
        """The distribution of some of the features."""
        at = [self.features.index(feature) for feature in features]
        return Block(features, gather((tuple(values[i] for i in at), p) for values, p in self.chances.items()))

    def times(self, other: Block) -> Block:
        """The product with a distribution of other features."""
        chances = {x + y: p * q for x, p in self.chances.items() for y, q in other.chances.items()}
        return Block(self.features + other.features, chances)


SILENCE = Block((), {(): ONE})


class AnyLaw:
    """What the two kinds of law share."""

    def __init__(
        self,
        predict: Said | Callable[[Any, Any], Said],
        context: Context | None = None,
        *,
        at: object = ANY,
        action: Action = ANY,
        name: str | None = None,
    ) -> None:
        if at is not ANY and context is None:
            raise IllFormed("at= is a value of a context; give the context too")
        self.context = context or (HISTORY if callable(predict) else NOTHING)
        if isinstance(predict, Mapping):
            predict = {feature: dict(said) if isinstance(said, Mapping) else said for feature, said in predict.items()}
        self._predict, self.action, self.name = freeze(predict), action, name
        follow_with(self.context._update, self._predict)
        self._at = at if at is ANY else self.context.one_value(at)

    def says(self, value: object, action: Action) -> Mapping[Any, Any]:
        """The unchecked prediction, where the context has `value`."""
        if not ((self._at is ANY or is_at(value, self._at)) and (self.action is ANY or action == self.action)):
            return {}
        said = self._predict(value, action) if callable(self._predict) else self._predict
        if said is not None and not isinstance(said, Mapping):
            raise IllFormed("a prediction is a dict with features as keys, or None")
        return said or {}

    def within(self, context: Context, at: object) -> Self:
        """The restriction of this law to the histories at which `context` has the value `at`."""
        meant = context.one_value(at)
        return type(self)(
            lambda pair, action: self.says(pair[0], action) if is_at(pair[1], meant) else None,
            self.context.beside(context),
            action=self.action,
            name=self.name and f"{self.name} where {context.name} = {label(at)}",
        )

    def block(self, space: Space, value: object, action: Action) -> Block:
        """The checked prediction."""
        raise NotImplementedError


class Law(AnyLaw):
    """A deterministic law. `predict` is {feature: value}, or a function of (context's value, action) that gives one.

    A feature that is left out is not predicted. The default `context` is the whole history for a function, and nothing
    for a dict. Given `action` or `at`, the law speaks only for that action, or that value of its context.
    """

    def block(self, space: Space, value: Hashable, action: Action) -> Block:
        said = self.says(value, action)
        return Block(tuple(said), {tuple(space.letter(*pair) for pair in said.items()): ONE})


class StochasticLaw(AnyLaw):
    """As `Law`, with predictions {feature: {value: probability}}, or jointly {(features): {(values): probability}}.

    The entries of one prediction are independent of each other.
    """

    def block(self, space: Space, value: object, action: Action) -> Block:
        joint = SILENCE
        for key, row in self.says(value, action).items():
            joint = joint.times(_distribution(space, key, row))
        if len(set(joint.features)) < len(joint.features):
            raise IllFormed("a feature is predicted twice")
        return joint

    @staticmethod
    def of(space: Space, environment: Environment, *features: str) -> StochasticLaw:
        """The restriction of `environment` to `features`, or to all: its joint prediction of them at each history."""
        source, name = visible(environment), environment.recipe.name
        after, kept = source.after, features or tuple(space.features)
        assert after is not None
        for feature in kept:
            space.letters(feature)
        if len(source.start) != 1:
            raise IllFormed(f"{name} must open in one way to serve as a law")
        require_whole_start(environment)

        def predict(state: State, action: Action) -> Said:
            row = [(space.percept(b.observation, b.shown), b) for b in source.step(state, action)]
            if any(update(state, action, seen) != b.state for seen, b in row):
                raise IllFormed(f"{name} goes on from observations that the space has no feature for")
            return {kept: gather((tuple(seen[feature] for feature in kept), b.probability) for seen, b in row)}

        def update(state: State, action: Action, seen: Mapping[str, object]) -> Any:
            return after(state, action, *space.shown(seen))

        finite = IS_FINITE.of(environment).get((), True)
        context = Context(source.start[0].state, update, finite=finite, name=f"state of {name}")
        context = _CONTEXTS.of(environment).setdefault(space, context)  # one for all its restrictions
        return StochasticLaw(predict, context, name=f"{name} on {', '.join(kept)}")


def forecast(space: Space, law: AnyLaw, feature: str, history: HistoryLike = ()) -> Environment:
    """What `law` says of `feature` after `history`, as a machine: its observation is the value, or None for silence."""
    space.letters(feature)
    value = law.context.start
    for action, *shown in as_history(history):
        seen = {name: space.letter(name, letter) for name, letter in space.percept(*shown).items()}
        value = law.context.after(value, space.action(action), seen)

    def predict(_: object, action: Action) -> dict[tuple[Hashable, Hashable], Scalar]:
        if feature not in (block := law.block(space, value, action)).features:
            return {(BLANK, 0): ONE}
        return {(letter, 0): p for (letter,), p in block.marginal((feature,)).chances.items()}

    return automaton(space.actions, 0, predict, lambda *_: 0, name=f"{law.name or 'a law'} on {feature}")


def _distribution(space: Space, key: Hashable, row: object) -> Block:
    features = key if isinstance(key, tuple) else (key,)
    if not isinstance(row, Mapping):
        raise IllFormed(f"the prediction of {label(key)} must map values to probabilities")
    entries = []
    for given, chance in row.items():
        values = given if isinstance(key, tuple) else (given,)
        if not isinstance(values, tuple) or len(values) != len(features):
            raise IllFormed(f"{label(given)} is not a tuple of values of {label(key)}")
        entries.append((tuple(map(space.letter, features, values)), exact(chance)))
    chances = [chance for _, chance in entries]
    check_row(chances, lambda: f"feature {label(key)}")
    require(
        "==",
        1 - total(chances),
        lambda rest: f"feature {label(key)}: the probabilities sum to {1 - rest}, not 1",
        says="the probabilities of each law sum to 1",
    )
    return Block(features, gather(entry for entry in entries if not is_nil(entry[1])))

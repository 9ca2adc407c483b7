"""An MDP that is given by its table, and the table of any finite environment whose agent knows the state."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from verifier.core.aliases import Action, Observation, State
from verifier.core.belief import gather
from verifier.core.environment import Environment, as_scalar
from verifier.core.history import BLANK
from verifier.core.letters import label
from verifier.core.reach import MAX_NODES, within_limit
from verifier.errors import IllFormed, InputError
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, total
from verifier.solvers.systems import Row

Rows = Mapping[Any, Sequence[Sequence[Any]]]
"""For each action that a state allows, its (probability, next state, reward) triples."""


class Tabular(Environment):
    """`table[state]` has the rows of the actions that the state allows. In a state with none, the run ends."""

    def __init__(
        self,
        actions: Iterable[Action],
        start: Mapping[Any, object],
        table: Mapping[Any, Rows],
        name: str,
        shows_rewards: bool,
    ) -> None:
        self._table, self._hidden = table, () if shows_rewards else (BLANK,)
        super().__init__(actions, [(state, weight, state) for state, weight in start.items()], self._listed, name=name)
        self.after = _observed

    def rows(self, state: State) -> Rows:
        """The rows of `state`, as they were given."""
        try:
            return self._table[state]
        except KeyError:
            raise IllFormed(f"the table has no state {label(state)}; give it {{}} if the run ends there") from None

    def allowed(self, state: State) -> tuple[Any, ...]:
        rows = self.rows(state)
        return self.actions if len(rows) == len(self.actions) else tuple(a for a in self.actions if a in rows)

    def _listed(self, state: State, action: Action) -> list[tuple[Any, ...]]:
        if (rows := self.rows(state)) and action not in rows:
            raise IllFormed(f"the table has no such row; this state allows only {', '.join(map(label, rows))}")
        return [(to, reward, chance, to, *self._hidden) for chance, to, reward in rows.get(action, ())]


def _observed(_state: State, _action: Action, observation: Observation, _shown: object) -> object:
    return observation


class Table(NamedTuple):
    """States by their `place`: `options[i]` has a row for each of `actions[i]`, or one empty row if there are none."""

    place: dict[State, int]
    actions: list[tuple[Action, ...]]
    options: list[list[Row]]


def table_of(environment: Environment, roots: Iterable[object] | None = None, most: int = MAX_NODES) -> Table:
    """The states that `roots` lead to, nearest first; by default, from the start. Percepts must tell the state."""
    if roots is None:
        roots = _told(environment, [(start.observation, start.state) for start in environment.start])
    place, actions, options = _Numbering(roots, most), [], []
    given = environment.rows if isinstance(environment, Tabular) else None
    for state in place.states:
        actions.append(allowed := environment.allowed(state))
        rows = _plain_rows(given(state), allowed, place) if given else None
        options.append(rows or [_checked_row(environment, state, action, place) for action in allowed] or [(ZERO, {})])
    return Table(dict(place), actions, options)


class _Numbering(dict[State, int]):
    """A state gets the next number when it is first looked up."""

    def __init__(self, roots: Iterable[object], most: int) -> None:
        self.states, self._most = list(dict.fromkeys(roots)), most
        super().__init__(zip(self.states, count()))

    def __missing__(self, state: State) -> int:
        self.states.append(state)
        within_limit(len(self.states), "states", "a finite model is needed", self._most)
        return self.setdefault(state, len(self))


def _plain_rows(given: Rows, actions: Sequence[Action], place: _Numbering) -> list[Row] | None:
    """The rows of one state, if they hold rationals alone and are in order. Any other is left to `step`."""
    rows: list[Row] = []
    try:
        for action in actions:
            mean = ZERO
            weights: dict[int, Scalar] = {}
            for chance, to, reward in given[action]:
                chance, reward = as_scalar(chance), as_scalar(reward)
                if type(chance) is not Rational or type(reward) is not Rational or chance < ZERO:
                    return None
                if chance:
                    j = place[to]
                    weights[j] = weights[j] + chance if j in weights else chance
                    if reward:
                        mean = reward if chance == ONE else mean + chance * reward
            if sum(weights.values(), ZERO) > ONE:
                return None
            rows.append((mean, weights))
    except IllFormed:
        return None
    return rows


def _checked_row(environment: Environment, state: State, action: Action, place: _Numbering) -> Row:
    row = environment.step(state, action)
    if environment.after is None:
        _told(environment, [((branch.observation, branch.shown), branch.state) for branch in row])
    return total([b.probability * b.reward for b in row]), gather((place[b.state], b.probability) for b in row)


def _told(environment: Environment, seen: list[tuple[object, object]]) -> list[object]:
    """The states of (percept, state) pairs, in which no percept may go with two states."""
    if len(set(seen)) > len(dict(seen)):
        raise InputError(f"{environment.recipe.name} hides its state, so its optimal value cannot be computed exactly")
    return [state for _, state in seen]

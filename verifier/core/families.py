"""The usual kinds of environment, each as a case of the one machine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from verifier.core.aliases import Action, State
from verifier.core.environment import After, Environment
from verifier.core.frozen import follow_states, follow_with, freeze_together
from verifier.core.history import Step
from verifier.core.letters import alphabet, label
from verifier.core.tabular import Tabular
from verifier.core.weights import exact_row
from verifier.errors import IllFormed
from verifier.scalars.symbolic import exact

Prediction = Mapping[tuple[Any, Any], Any] | Iterable[Sequence[Any]]
"""{(observation, reward): probability}, or (observation, reward, probability) triples."""


def automaton(
    actions: Iterable[Action],
    start: Any,
    predict: Callable[[Any, Any], Prediction],
    after: After,
    *,
    name: str = "mu",
    signed: bool = False,
) -> Environment:
    """An environment whose state follows from what the agent sees: `after(state, action, observation, reward)`."""
    actions = alphabet(actions)
    predict, after = freeze_together(predict, after, holding=(actions, start))
    follow_states(after)
    follow_with(after, predict)

    def step(state: State, action: Action) -> Iterable[Sequence[Any]]:
        row: Any = predict(state, action)
        row = row._branches() if hasattr(type(row), "_branches") else row  # it stands for a row of any length
        for observation, reward, chance in ((*k, p) for k, p in row.items()) if isinstance(row, Mapping) else row:
            paid = exact(reward)
            yield observation, paid, chance, after(state, action, observation, paid)

    environment = Environment(actions, [(start, 1)], step, name=name, signed=signed)
    environment.after = after
    return environment


def from_history(
    actions: Iterable[Action], predict: Callable[[Any, Any], Prediction], *, name: str = "mu", signed: bool = False
) -> Environment:
    """The environment `predict(history, action)`. It must answer on impossible histories too."""
    return automaton(actions, (), predict, lambda past, *step: past + (Step(*step),), name=name, signed=signed)  # noqa: RUF005


def iid(arms: Mapping[Any, Mapping[Any, object]], *, name: str = "mu") -> Environment:
    """A bandit with the one observation 0: `arms[action]` maps rewards to probabilities, whatever came before."""
    rows = {action: [(0, reward, chance) for reward, chance in arm.items()] for action, arm in arms.items()}
    return automaton(rows, 0, lambda _, action: rows[action], lambda *_: 0, name=name)


def k_mdp(
    actions: Iterable[Action], k: int, predict: Callable[[Any, Any], Prediction], *, name: str = "mu"
) -> Environment:
    """`predict(recent, action)` sees the last `k` (action, observation) pairs, and fewer at the start."""
    if k < 0:
        raise IllFormed("the k of a k-MDP is 0 or more")
    return automaton(actions, (), predict, lambda recent, a, o, _: (*recent, (a, o))[-k:] if k else (), name=name)


def mdp(
    transitions: Mapping[Any, Mapping[Any, Iterable[Sequence[object]]]],
    start: object,
    *,
    name: str = "mu",
    shows_rewards: bool = True,
) -> Environment:
    """`transitions[state][action]` lists (probability, next state, reward). The agent sees each state, the first too.

    A state allows the actions that it lists; if it lists none, the run ends there. `start` is a state, or maps states
    to weights. Symbolic rewards need `shows_rewards=False`.
    """
    table = {state: {a: [*map(tuple, row)] for a, row in rows.items()} for state, rows in transitions.items()}
    return Tabular(_actions(table), start if isinstance(start, Mapping) else {start: 1}, table, name, shows_rewards)


def pomdp(
    transitions: Mapping[Any, Mapping[Any, Mapping[Any, object]]],
    emissions: Mapping[Any, Mapping[tuple[Any, Any], Any]],
    start: Mapping[Any, Any],
    *,
    name: str = "mu",
) -> Environment:
    """`transitions[state][action]` weighs next states; `emissions[next state]` weighs (observation, reward) pairs."""

    def checked(row: Mapping[Any, object], place: str) -> list[tuple[Any, Any]]:
        if not isinstance(row, Mapping):
            raise IllFormed(f"{name}, {place}: a row is a dict from outcomes to probabilities")
        return list(zip(row, exact_row(row.values(), lambda: f"{name}, {place}"), strict=True))

    moves = {
        state: {action: checked(row, f"state {label(state)}, action {label(action)}") for action, row in rows.items()}
        for state, rows in transitions.items()
    }
    emitted = {state: checked(row, f"the emission of state {label(state)}") for state, row in emissions.items()}

    def step(state: State, action: Action) -> Iterable[Sequence[Any]]:
        for to, move in _row(moves, state, action):
            if to not in emitted:
                raise IllFormed(f"the next state {label(to)} has no emission")
            yield from ((observation, reward, move * chance, to) for (observation, reward), chance in emitted[to])

    return Environment(_actions(moves), start, step, name=name)


def _actions(table: Mapping[Any, Mapping[Any, object]]) -> tuple[object, ...]:
    return tuple({action: None for rows in table.values() for action in rows})


def _row(table: Mapping[Any, Mapping[Any, object]], state: State, action: Action) -> Any:
    try:
        return table[state][action]
    except KeyError:
        raise IllFormed("the table has no such row; give an empty one if the run ends there") from None

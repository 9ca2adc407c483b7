"""Drawn machines: environments and policies whose every probability comes from a store."""

from collections.abc import Callable, Sequence
from itertools import count, islice
from math import gcd
from typing import Any

from verifier.constructions.rules import Derived
from verifier.core.aliases import Action, Memory, Observation
from verifier.core.environment import After, Branch, make_branch
from verifier.core.history import BLANK
from verifier.core.policy import Choices, Policy
from verifier.core.recipe import Recipe
from verifier.language.endless import LAST, WHOLE
from verifier.language.stores import Store
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar


def reward_alphabet(size: int) -> tuple[Scalar, ...]:
    """The first `size` of 0, 1, 1/2, 1/3, 2/3, 1/4, 3/4, …, in increasing order. Each alphabet holds the smaller."""
    fractions = (Rational(p, q) for q in count(2) for p in range(1, q) if gcd(p, q) == 1)
    return tuple(sorted([ZERO, ONE, *islice(fractions, size - 2)]))


class DrawnEnvironment(Derived):
    """Any function of the history, or of the history without its rewards; if `forgetful`, of the last observation."""

    def __init__(
        self,
        store: Store,
        name: str,
        alphabets: Sequence[object],
        semimeasure: bool,
        vertex: bool,
        reads_rewards: bool,
        forgetful: bool = False,
    ) -> None:
        super().__init__(alphabets[0], [(store.origin(name), 1)], signed=False)
        self.recipe = Recipe(name)
        self._row: Callable[..., Any] = lambda state, action: store.row(
            name, (state, action), alphabets[1:], semimeasure, vertex
        )
        self._after = self.after = _last if forgetful else _remembering(store, name, reads_rewards)
        self.reads = LAST if forgetful else WHOLE

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        row, after = self._row(state, action), self._after
        return tuple([make_branch((o, r, p, after(state, action, o, r), r)) for (o, r), p in row])


class DrawnMachine(Derived):
    """Any machine on a given number of hidden states."""

    def __init__(
        self, store: Store, name: str, alphabets: Sequence[object], semimeasure: bool, vertex: bool, states: int
    ) -> None:
        hidden = range(states) if isinstance(states, int) else states
        start = store.row(name, (), [hidden], False, vertex)
        super().__init__(alphabets[0], [(state, weight) for (state,), weight in start], signed=False)
        self.recipe = Recipe(name)
        letters = [*alphabets[1:], hidden]
        self._row: Callable[..., Any] = lambda state, action: store.row(
            name, (state, action), letters, semimeasure, vertex
        )

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        return tuple([make_branch((o, r, p, to, r)) for (o, r, to), p in self._row(state, action)])


def drawn_policy(
    store: Store,
    name: str,
    actions: object,
    vertex: bool,
    reads_rewards: bool,
    stationary: bool,
    opening: Observation = BLANK,
) -> Policy:
    """Any function of the history; of the history without its rewards; or of the last observation.

    Where the environment shows nothing before the first step, the policy acts as if it had been shown `opening`.
    """

    def act(memory: Memory) -> Choices:
        return Choices([(a, p) for (a,), p in store.row(name, (memory,), [actions], False, vertex)])

    def see(observation: Observation) -> Any:
        origin = store.origin(name)
        return origin if observation is BLANK else store.remember(name, origin, (observation,))

    update = (lambda _memory, _a, o, _r: see(o)) if stationary else _remembering(store, name, reads_rewards)
    pi = Policy(act, update, lambda first: see(opening if first is BLANK else first), name=name)
    pi.reads = LAST if stationary else WHOLE
    return pi


def _last(_past: object, _action: object, observation: object, _reward: object) -> tuple[object]:
    return (observation,)


def _remembering(store: Store, name: str, reads_rewards: bool) -> After:
    if reads_rewards:
        return lambda past, a, o, r: store.remember(name, past, (a, o, r))
    return lambda past, a, o, _: store.remember(name, past, (a, o))

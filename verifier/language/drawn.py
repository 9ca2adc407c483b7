"""Drawn machines: environments and policies whose every probability comes from a store."""

from collections.abc import Callable, Sequence
from itertools import count, islice
from math import gcd
from typing import Any

from verifier.constructions.rules import Derived
from verifier.core.aliases import Action, Memory, Observation
from verifier.core.environment import After, Branch, make_branch
from verifier.core.history import BLANK
from verifier.core.letters import label
from verifier.core.policy import Choices, Policy
from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.language.endless import LAST, WHOLE
from verifier.language.stores import Store
from verifier.scalars import tape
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
    only: Sequence[Any] | None = None,
) -> Policy:
    """Any function of the history; of the history without its rewards; or of the last observation.

    Where the environment shows nothing before the first step, the policy acts as if it had been shown `opening`.
    A policy that is greedy after the histories over the alphabets `only` is asked about no others.
    """

    def act(memory: Memory) -> Choices:
        return Choices([(a, p) for (a,), p in store.row(name, (memory,), [actions], False, vertex)])

    def see(observation: Observation) -> Any:
        origin = store.origin(name)
        return origin if observation is BLANK else store.remember(name, origin, (observation,))

    update = (lambda _memory, _a, o, _r: see(o)) if stationary else _remembering(store, name, reads_rewards)

    def start(first: Observation) -> Any:
        return see(opening if first is BLANK else first)

    is_open = only is None or not tape.may_hash()  # the trace for all sizes refutes nothing
    pi = Policy(act, *((update, start) if is_open else _confined(name, only, update, start)), name=name)
    pi.reads = LAST if stationary else WHOLE
    return pi


def _confined(name: str, alphabets: Any, update: After, start: Callable[[Any], Any]) -> tuple[Any, Any]:
    """`update` and `start`, which refuse other letters: after those, nothing would hold the policy to be greedy."""

    def checked_update(memory: Memory, *step: Any) -> Any:
        for kind, letter, letters in zip(("action", "observation", "reward"), step, alphabets, strict=True):
            if letter not in letters:
                raise IllFormed(f"{name} is not drawn as greedy after the {kind} {label(letter)}; give it {kind}s=")
        return update(memory, *step)

    def checked_start(first: Observation) -> Any:
        if first is not BLANK:
            raise IllFormed(
                f"{name} is greedy after histories with no first observation, and is shown {label(first)}; use"
                " MDP(model, gamma), and a function of its states and actions"
            )
        return start(first)

    return checked_update, checked_start


def _last(_past: object, _action: object, observation: object, _reward: object) -> tuple[object]:
    return (observation,)


def _remembering(store: Store, name: str, reads_rewards: bool) -> After:
    if reads_rewards:
        return lambda past, a, o, r: store.remember(name, past, (a, o, r))
    return lambda past, a, o, _: store.remember(name, past, (a, o))

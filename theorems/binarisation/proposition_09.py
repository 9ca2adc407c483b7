"""Proposition 9 says that MDPs, k-MDPs and POMDPs are all in M*, so that one reward bit is enough for them.

It is true of MDPs and k-MDPs. For POMDPs it is a false result: a reward can reveal the hidden state, and then past
rewards do matter. The same goes for the paper's claim about their values, under every map to one bit.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import verifier
from theorems.binarisation import HALF, PAPER, REWARDS, paying
from theorems.binarisation.definition_05 import unrewarded
from verifier import (
    Formulas,
    P,
    Policy,
    Scope,
    V,
    World,
    all_of,
    automaton,
    chance,
    claim,
    exists_map,
    from_history,
    reward_independent,
    rewarded,
)

ITEM = PAPER.item("Proposition 9", rests_on=["Definition 5"])
SCOPE = Scope(history=2)


def in_m_star(w: World, mu: verifier.Environment) -> Formulas:
    h = w.history("h")
    a, o, r = w.action("a"), w.observation("o"), w.reward("r")
    yield chance(mu, h, a, o, r) == chance(mu, unrewarded(h), a, o, r)


@claim(source=ITEM, scope=SCOPE, fails_if={"the state also holds the last reward, unobserved": {"leaks": True}})
def mdp(w: World, leaks: bool = False) -> Formulas:
    """An MDP, whose state is its last observation, is in M*."""
    row, first = w.kernel("T", w.percepts), w.observation("s")
    yield from in_m_star(w, automaton(w.actions, first, row, lambda _s, _a, o, r: (o, r) if leaks else o))


@claim(source=ITEM, scope=SCOPE, fails_if={"the last k rewards are remembered too": {"leaks": True}})
def k_mdp(w: World, leaks: bool = False) -> Formulas:
    """A k-MDP is in M*."""
    k, row = w.choice("k", (1, 2, 3)), w.kernel("T", w.percepts)
    leaky = from_history(w.actions, lambda h, a: row(h[-k:], a))
    yield from in_m_star(w, leaky if leaks else verifier.k_mdp(w.actions, k, row))


def fixed_fair_bit(pays: dict[int, tuple[Fraction | int, ...]]) -> verifier.Environment:
    """A hidden fair bit s that never changes, and pays uniformly from `pays[s]`."""
    emissions = {s: {(0, r): Fraction(1, len(rewards)) for r in rewards} for s, rewards in pays.items()}
    return verifier.pomdp({s: {0: {s: 1}} for s in pays}, emissions, dict.fromkeys(pays, HALF))


def two_states(w: World, emit: Callable[[int], Any]) -> verifier.Environment:
    """Any POMDP on two states, with these emissions."""
    move = w.kernel("T", (0, 1))
    moves = {s: {a: move(s, a) for a in w.actions} for s in (0, 1)}
    return verifier.pomdp(moves, {s: emit(s) for s in (0, 1)}, w.distribution("start", (0, 1)))


def server() -> verifier.Environment:
    """A server shows only whether it is up. Its throughput is the reward, and under a high load it may crash."""
    run: dict[str, Any] = {
        "low": {"low": HALF, "high": HALF},
        "high": {"high": HALF, "down": HALF},
        "down": {"down": 1},
    }
    shows: dict[str, Any] = {"low": {("up", HALF): 1}, "high": {("up", 1): 1}, "down": {("down", 0): 1}}
    return verifier.pomdp({load: {"run": run[load], "reboot": {"low": 1}} for load in run}, shows, {"low": 1})


@claim(
    source=ITEM,
    expect="refuted",
    fault="false result",
    holds="For MDPs and k-MDPs; and for a POMDP in which the observation alone decides how the reward is drawn.",
    fails_if={
        "a hidden fair bit s pays s": {"example": lambda: fixed_fair_bit({0: (0,), 1: (1,)})},
        "a server's throughput reveals its hidden load, as in the Network benchmark": {"example": server},
    },
)
def pomdp(w: World, example: Callable[[], verifier.Environment] | None = None) -> Formulas:
    """A POMDP is in M*.

    Let a fair bit s be hidden and never change, and let each step pay s. The first reward then foretells the second.
    """
    yield reward_independent(example() if example else two_states(w, w.kernel("E", product(w.observations, w.rewards))))


@claim(source=ITEM, expect="refuted", fault="false result")
def pomdp_value(w: World) -> Formulas:
    """Some map to bits merges no two histories of a POMDP whose values differ, as it must if a binary environment is to
    have those values.

    Let a hidden fair bit decide for good whether the rewards are uniform on {0, 1/2} or on {1/2, 1}. At m = 2, the
    values after the three first rewards are 1/4, 1/2 and 3/4, and every map to bits merges two of those rewards.
    """
    mu = fixed_fair_bit({0: (0, HALF), 1: (HALF, 1)})
    value = {r: V(mu, Policy.always(0), HALF, 2, paying(r)) for r in REWARDS}
    pairs = list(combinations(REWARDS, 2))
    yield exists_map("code", REWARDS, lambda code: all_of(value[r] == value[s] for r, s in pairs if code(r) == code(s)))


@claim(
    source=ITEM,
    scope=Scope(history=1),
    repairs=[pomdp, pomdp_value],
    fails_if={"the reward depends on the state": {"sees_state": True}},
)
def repaired(w: World, sees_state: bool = False) -> Formulas:
    """A POMDP whose emission is P(o | s)·P(r | o) is in M*.

    Below, ν is any POMDP with its reward drawn anew from the row R(o), and rerewarded(h) is h with the rewards r′ in
    place of its own. It is stated on joint probabilities, so that no conditional is 0/0.
    """
    hidden = w.environment("pomdp", finite_state=True)
    mu = hidden if sees_state else rewarded(hidden, w.kernel("R", w.rewards))
    h, other = w.history("h"), w.fresh("r'", "rewards")
    k = h.map(lambda step: [(step.action, step.observation, other())], "rerewarded")
    step = w.action("a"), w.observation("o"), w.reward("r")
    yield P(mu, h.then(*step)) * P(mu, k) == P(mu, k.then(*step)) * P(mu, h)

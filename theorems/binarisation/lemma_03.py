"""Lemma 3 says that any target q(h) in (0, 1] is the value, at every history and for every policy, of some environment
with binary rewards.

The printed construction can need a negative probability, and for some targets no measure will do. This is a slip: the
paper allows semimeasures, and with them the lemma holds at every history shorter than the horizon.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

from theorems.binarisation import HALF, PAPER
from verifier import (
    DiscountLike,
    Environment,
    Formulas,
    History,
    Policy,
    Term,
    V,
    World,
    all_of,
    claim,
    from_history,
    is_environment,
    term,
)

ITEM = PAPER.item("Lemma 3")


def printed(q: Callable[[Any], Term], gamma: DiscountLike, m: int) -> Environment:
    """The kernel of the paper's proof, with one action and one observation."""

    def predict(h: History, a: int) -> Any:
        zero, one = q((*h, (a, 0, 0))), q((*h, (a, 0, 1)))
        pays = q(h) if len(h) == m - 1 else (q(h) - gamma * zero) / (1 + gamma * one - gamma * zero)
        return {(0, 1): pays, (0, 0): 1 - pays}

    return from_history([0], predict, name="mu'", signed=True)


@claim(source=ITEM, expect="refuted", fault="slip", fails_if={"q is 1/4 at first, and then 1": {"example": True}})
def as_printed(w: World, example: bool = False) -> Formulas:
    """The kernel μ′ of the paper's proof is an environment, at γ = 1/2.

    Take m = 2, and a target of 1/4 at the start and 1 after either first reward. The formula gives the reward 1 the
    probability (1/4 − γ)/(1 + γ − γ) = −1/4.
    """
    q = (lambda h: term(1 if h else "1/4")) if example else w.function("q", above=0, at_most=1)
    m = w.horizon("m")
    yield is_environment(printed(q, HALF, m), m)


@claim(source=ITEM, fails_if={"mass may be missing": {"semimeasure": True}})
def no_measure_will_do(w: World, semimeasure: bool = False) -> Formulas:
    """In a measure, at γ = 1/2 and m = 2, if repeating an action is worth 1 after every first step, it is worth at
    least 1/2 at the start. So no measure meets the target of the counterexample.
    """
    mu, a = w.environment("mu", semimeasure=semimeasure, rewards=(0, 1)), w.action("a")
    pi, steps = Policy.always(a), product([a], w.observations, (0, 1))
    yield all_of(V(mu, pi, HALF, 2, [step]) == 1 for step in steps).implies(V(mu, pi, HALF, 2) >= HALF)


@claim(source=ITEM, repairs=[as_printed], fails_if={"the missing mass pays 0 and lives on": {"measure": True}})
def repaired(w: World, measure: bool = False) -> Formulas:
    """Let the semimeasure μ′ pay 1 with probability q(h)/(1 + γq(h′)), where h′ is h with that step added, or with
    probability q(h) at the last step; and otherwise let it stop. It always shows one fixed observation. Then the value
    is q, at each history shorter than m.
    """
    q, gamma, pi, m = w.function("q", above=0, at_most=1), w.real("gamma", 0, 1), w.policy("pi"), w.horizon("m")

    def predict(h: History, a: int) -> Any:
        pays = q(h) if len(h) == m - 1 else q(h) / (1 + gamma * q((*h, (a, 0, 1))))
        return {(0, 1): pays, (0, 0): 1 - pays if measure else 0}

    h = w.history("h", before=m)
    yield V(from_history(w.actions, predict, name="mu'"), pi, gamma, m, h) == q(h)

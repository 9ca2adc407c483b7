"""One lemma carries the repairs of Theorems 1 to 3. It is ours, and makes precise the argument that the paper sketches.

Let U ≥ V* be the optimistic value, and d = U(h) − E[r + γU(h′)] the hope that a step loses. Then the gap is at most the
expected discounted sum of the coming d. And d ≤ TV/(1 − γ), where TV is the one-step total variation between the truth
and the environment that the optimist acts on. So d ≤ 1/(1 − γ) always, and for deterministic laws d ≤ 0 unless the step
refutes a law of that environment.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

from theorems.laws import PAPER
from verifier import Formulas, Policy, Scope, Term, V, Vstar, World, all_of, chance, claim, defined, maximum, term

ITEM = PAPER.item("Error analysis", rests_on=["Definition 1"])
Row = Mapping[Any, Term]


def variation(truth: Row, hoped: Row, name: str = "TV") -> Term:
    """The total variation between two distributions."""
    return term(defined(name, (), sum(maximum(hoped[e] - truth[e], 0) for e in truth)))


def residual_within(w: World, truth: Row, hoped: Row, excess: Row, total: Term, bound: Term) -> Formulas:
    """(1 − γ)d ≤ `bound`, in steps: each percept (o, r) adds at most its `excess`, and those add up to `total`.

    Values are in units of 1/(1 − γ). W is the next value of the environment that is hoped for, and U is at least that.
    """
    gamma, W, spare = w.real("gamma", 0, below=1), w.function("W", 0, 1), w.function("spare", 0)
    worth = {e: (1 - gamma) * e[1] + gamma * W(*e) for e in truth}
    d = sum(hoped[e] * worth[e] - truth[e] * (worth[e] + gamma * spare(*e)) for e in truth)
    steps = [(hoped[e] - truth[e]) * worth[e] <= excess[e] for e in truth]
    steps.append(term(sum(excess.values())) == total)
    yield from steps
    yield defined("those_steps", (), all_of(steps)).implies(defined("scaled_d", (), d) <= bound)


@claim(
    source=ITEM,
    scope=Scope(horizon=2),
    unchecked="The passage from a finite horizon to none, where the last term γᵐU of the sum tends to 0.",
    fails_if={"U may be below V*": {"least": None}, "the total variation is halved": {"halved": True}},
)
def residual_bound(w: World, least: int | None = 0, halved: bool = False) -> Formulas:
    """For any policy and any U ≥ V*, the gap is at most E Σ γᵏd; and at any one step, (1 − γ)d ≤ TV ≤ 1."""
    percepts = list(product(w.observations, w.rewards))
    if w.choice("part", ("the sum", "one step")) == "one step":
        truth, hoped = w.distribution("mu", percepts), w.distribution("nu", percepts)
        excess = {e: maximum(hoped[e] - truth[e], 0) for e in percepts}
        TV = variation(truth, hoped)
        yield from residual_within(w, truth, hoped, excess, TV, TV / 2 if halved else TV)
        yield TV <= 1
        return
    mu, act, gamma, m = w.environment("mu"), w.kernel("pi", w.actions), w.real("gamma", 0, below=1), w.horizon("m")
    pi, above = Policy(act), w.function("above", least)

    def U(h: tuple[Any, ...]) -> Term:
        return Vstar(mu, gamma, m, h) + above(h) if len(h) < m else term(0)

    def coming(h: tuple[Any, ...]) -> Term:
        if len(h) == m:
            return term(0)
        steps = {(a, *e): act(h)[a] * chance(mu, h, a, *e) for a in w.actions for e in percepts}
        d = U(h) - sum(p * (step[2] + gamma * U((*h, step))) for step, p in steps.items())
        return d + gamma * sum(p * coming((*h, step)) for step, p in steps.items())

    hope, total = U(()) - V(mu, pi, gamma, m), defined("expected_discounted_residuals", (), coming(()))
    yield hope == total
    yield Vstar(mu, gamma, m) - V(mu, pi, gamma, m) <= hope

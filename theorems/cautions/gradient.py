"""The policy gradient weighs the step at time t by γᵗ. Most implementations drop that factor.

Nota and Thomas ask, in "Is the Policy Gradient a Gradient?", whether what is left is the gradient of anything.
"""

from typing import Any

from theorems.cautions import CAUTIONS
from verifier import Formulas, History, Policy, Q, Scope, Term, V, World, chance, claim, derivative, next_action, total

ITEM = CAUTIONS.item("The policy gradient")


@claim(source=ITEM, scope=Scope(observations=1, rewards=2, horizon=2), expect="refuted")
def without_discount(w: World) -> Formulas:
    """The policy gradient with its γᵗ dropped is still a gradient, so that its mixed partial derivatives agree."""
    mu, gamma, m = w.environment("mu", actions=(0, 1)), w.real("gamma", 0, below=1), w.horizon("m")
    x, y = w.real("x", above=0, below=1), w.real("y", above=0, below=1)

    def pi(x: Term, y: Term) -> Policy:
        return Policy(lambda h: {0: y, 1: 1 - y} if h else {0: x, 1: 1 - x})

    def update(at: Policy, score: Any) -> Term:
        return total(mu, at, 1, m, lambda h: sum(score(h, a) * Q(mu, at, gamma, m, h, a) for a in mu.actions))

    def g_x(y: Term) -> Term:
        return update(pi(x, y), lambda h, a: derivative(lambda x: chance(pi(x, y), h, a), x))

    def g_y(x: Term) -> Term:
        return update(pi(x, y), lambda h, a: derivative(lambda y: chance(pi(x, y), h, a), y))

    yield derivative(g_x, y) == derivative(g_y, x)


@claim(source=ITEM, scope=Scope(horizon=2), repairs=[without_discount], fails_if={"γᵗ is dropped": {"drops": True}})
def theorem(w: World, drops: bool = False) -> Formulas:
    """The derivative of the value along (1 − t)ρ + tπ, at 0, is the discounted sum under ρ of π's mean advantage."""
    mu, pi, rho = w.environment("mu"), w.policy("pi"), w.policy("rho")
    gamma, m = w.real("gamma", 0, 1), w.horizon("m")

    def between(t: Term) -> Policy:
        return Policy(lambda h: {a: (1 - t) * chance(rho, h, a) + t * chance(pi, h, a) for a in w.actions}, name="pi_t")

    def advantage(h: History) -> Term:
        return next_action(pi, h).mean(lambda a: Q(mu, rho, gamma, m, h, a)) - V(mu, rho, gamma, m, h)

    yield derivative(lambda t: V(mu, between(t), gamma, m), 0) == total(mu, rho, 1 if drops else gamma, m, advantage)

"""Bayes mixtures. Each has two members, either of which may itself be a mixture of all the others."""

from theorems.general import GENERAL
from verifier import (
    Environment,
    Formulas,
    History,
    Mixture,
    P,
    Scope,
    Term,
    Vstar,
    World,
    claim,
    for_all,
    kl,
    log,
    next_action,
    next_percept,
    posterior,
    reachable,
    total,
)

SMALL = Scope(rewards=2, horizon=2)


@claim(source=GENERAL.item("Convexity of V*"), scope=SMALL, fails_if={"V* is linear": {"linear": True}})
def convex(w: World, linear: bool = False) -> Formulas:
    """After a possible history, V* of a mixture lies between one term of the posterior mean of V* and that mean."""
    mu, nu = w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True)
    weight, gamma, m = w.real("w", 0, 1), w.discount("gamma"), w.horizon("m")
    xi, h = Mixture({mu: weight, nu: 1 - weight}), w.history("h", before=m)
    w.assume(P(xi, h) > 0, "the history is possible")
    first, second = (posterior(xi, member, h) * Vstar(member, gamma, m, h) for member in (mu, nu))
    yield Vstar(xi, gamma, m, h) <= first + second
    yield Vstar(xi, gamma, m, h) >= (first + second if linear else first)


@claim(source=GENERAL.item("The posterior"), scope=SMALL, fails_if={"μ gives the percept": {"truth": True}})
def martingale(w: World, truth: bool = False) -> Formulas:
    """Under a mixture of measures, the mean of the posterior after one more step is the posterior."""
    mu, nu, weight = w.environment("mu"), w.environment("nu"), w.real("w", 0, 1)
    xi, h, a = Mixture({mu: weight, nu: 1 - weight}), w.history("h"), w.action("a")
    w.assume(P(xi, h) > 0, "the history is possible")
    if truth:
        w.assume(posterior(xi, mu, h) > 0)
    percept = next_percept(mu if truth else xi, h, a)
    yield percept.mean(lambda o, r: posterior(xi, mu, h.then(a, o, r))) == posterior(xi, mu, h)


def within_log_weight(w: World, mu: Environment, c: str) -> Formulas:
    """In any mixture where `mu` has the weight w, the expected divergences from it sum to at most c·ln(1/w)."""
    nu, pi, m = w.environment("nu", semimeasure=True), w.policy("pi"), w.horizon("m")
    xi = Mixture({mu: (weight := w.real("w", above=0, at_most=1)), nu: 1 - weight})

    def divergence(h: History) -> Term:
        return next_action(pi, h).mean(lambda a: kl(next_percept(mu, h, a), next_percept(xi, h, a)))

    possible = reachable(mu, pi, before=m + 1)
    w.have(for_all(possible, lambda h: total(mu, pi, 1, m, divergence, h) <= -log(posterior(xi, mu, h))))
    yield total(mu, pi, 1, m, divergence) <= c * log(1 / weight)


@claim(source=GENERAL.item("Total divergence"), scope=SMALL, fails_if={"the bound is 19/20 of this": {"c": "19/20"}})
def total_divergence(w: World, c: str = "1") -> Formulas:
    """If the truth μ has the weight w in ξ, the expected divergences from μ to ξ sum to at most ln(1/w)."""
    yield from within_log_weight(w, w.environment("mu"), c)

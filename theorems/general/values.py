"""Values in one environment, and in two that are close."""

from theorems.general import GENERAL
from verifier import (
    Formulas,
    History,
    P,
    Q,
    Scope,
    Term,
    V,
    Vstar,
    World,
    claim,
    completion,
    next_action,
    remaining,
    runs,
    total,
    tv,
)

SMALL = Scope(rewards=2, horizon=2)


@claim(source=GENERAL.item("The optimal value"), scope=SMALL, fails_if={"ρ replaces the optimum": {"best": False}})
def optimal(w: World, best: bool = True) -> Formulas:
    """After any possible history, every policy's value lies between 0 and V*, whether or not states are hidden."""
    mu = w.environment("mu", semimeasure=True, finite_state=w.choice("hidden", (False, True)))
    pi, gamma, m = w.policy("pi"), w.discount("gamma"), w.horizon("m")
    h = w.history("h", before=m)
    w.assume(P(mu, h) > 0, "the history is possible")
    yield V(mu, pi, gamma, m, h) >= 0
    yield V(mu, pi, gamma, m, h) <= (Vstar(mu, gamma, m, h) if best else V(mu, w.policy("rho"), gamma, m, h))


@claim(source=GENERAL.item("Performance difference"), scope=SMALL, fails_if={"ρ visits the histories": {"swap": True}})
def performance_difference(w: World, swap: bool = False) -> Formulas:
    """π gains over ρ the discounted sum, over the histories that π visits, of its mean advantage under ρ."""
    mu, pi, rho = w.environment("mu", semimeasure=True), w.policy("pi"), w.policy("rho")
    gamma, m = w.real("gamma", 0, 1), w.horizon("m")
    h = w.history("h", before=m)

    def advantage(g: History) -> Term:
        return next_action(pi, g).mean(lambda a: Q(mu, rho, gamma, m, g, a)) - V(mu, rho, gamma, m, g)

    yield V(mu, pi, gamma, m, h) - V(mu, rho, gamma, m, h) == total(mu, rho if swap else pi, gamma, m, advantage, h)


@claim(source=GENERAL.item("Truncation"), scope=SMALL, fails_if={"the bound is 19/20 of this": {"c": "19/20"}})
def truncation(w: World, c: str = "1") -> Formulas:
    """Cutting the horizon at m costs a policy, and the optimum, at least 0 and at most γᵐ/(1 − γ)."""
    mu, pi = w.environment("mu", semimeasure=True), w.policy("pi")
    gamma, m = w.real("gamma", 0, below=1), w.horizon("m")
    for cost in V(mu, pi, gamma, None) - V(mu, pi, gamma, m), Vstar(mu, gamma, None) - Vstar(mu, gamma, m):
        yield cost >= 0
        yield cost <= c * gamma**m / (1 - gamma)


@claim(source=GENERAL.item("Death"), scope=SMALL, fails_if={"the dead are paid": {"reward": "1/2"}})
def death_state(w: World, reward: str = "0") -> Formulas:
    """A semimeasure has the values of the measure that sends its missing mass to a state that pays 0 for ever."""
    mu, pi = w.environment("mu", semimeasure=True), w.policy("pi")
    gamma, m = w.discount("gamma"), w.horizon("m")
    h, completed = w.history("h", before=m), completion(mu, reward)
    yield V(completed, pi, gamma, m, h) == V(mu, pi, gamma, m, h)
    yield Vstar(completed, gamma, m, h) == Vstar(mu, gamma, m, h)


@claim(source=GENERAL.item("Total variation"), scope=SMALL, fails_if={"only one step counts": {"one_step": True}})
def total_variation(w: World, one_step: bool = False) -> Formulas:
    """In two measures, values differ by at most the total variation to the horizon, times the remaining discount."""
    mu, nu, pi = w.environment("mu"), w.environment("nu"), w.policy("pi")
    gamma, m = w.discount("gamma"), w.horizon("m")
    h = w.history("h", before=m)
    end = len(h) + 1 if one_step else m
    distance = tv(runs(mu, pi, end, h), runs(nu, pi, end, h))
    yield abs(V(mu, pi, gamma, m, h) - V(nu, pi, gamma, m, h)) <= distance * remaining(gamma, m, h)

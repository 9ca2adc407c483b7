"""Bayes mixtures. Each has two members, either of which may itself be a mixture of all the others."""

from collections.abc import Iterator

from theorems.general import GENERAL
from verifier import (
    Environment,
    Formulas,
    History,
    Mixture,
    Outcome,
    P,
    Policy,
    Qstar,
    Scope,
    Term,
    Transformed,
    V,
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
    remaining,
    same,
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


@claim(source=GENERAL.item("Pareto optimality"), scope=SMALL, fails_if={"a weight may be 0": {"positive": False}})
def pareto(w: World, positive: bool = True) -> Formulas:
    """With a positive prior, no policy is as good as a Bayes-optimal one in every member and better in one."""
    mu, nu = w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True)
    prior, gamma, m = w.distribution("w", (0, 1), positive=positive), w.discount("gamma"), w.horizon("m")
    xi, pi, rho = Mixture({mu: prior[0], nu: prior[1]}), w.policy("pi"), w.policy("rho")
    w.assume(V(xi, pi, gamma, m) >= Vstar(xi, gamma, m), "π is Bayes-optimal")
    in_mu, in_nu = (V(member, rho, gamma, m) - V(member, pi, gamma, m) for member in (mu, nu))
    w.have(V(xi, rho, gamma, m) <= Vstar(xi, gamma, m))
    for p in pi, rho:
        w.have(V(xi, p, gamma, m) == prior[0] * V(mu, p, gamma, m) + prior[1] * V(nu, p, gamma, m))
    yield ((in_mu >= 0) & (in_nu >= 0)).implies((in_mu <= 0) & (in_nu <= 0))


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


@claim(source=GENERAL.item("The dogmatic prior"), scope=SMALL, fails_if={"π need only be worth something": {"c": 0}})
def dogmatic_prior(w: World, c: int = 1) -> Formulas:
    """π′ plays π(h). dogma(ξ) copies ξ, but pays 0 after any other action. In ν, only π(h) is optimal if V_ξ > εΓ."""
    xi, act = w.environment("xi", semimeasure=True), w.map("pi", w.actions)
    epsilon, gamma, m = w.real("epsilon", above=0), w.discount("gamma"), w.horizon("m")

    def dogma(b: Outcome) -> Iterator[Outcome]:
        stays = b.memory != "left" and b.action == act(b.memory)
        yield b.but(memory=(*b.memory, (b.action, b.observation, b.shown))) if stays else b.but(reward=0, memory="left")

    prior = Mixture({Transformed(xi, dogma, memory=()): 1 / (1 + epsilon), xi: epsilon / (1 + epsilon)})
    pi, h, a = Policy(act), w.history("h", before=m), w.action("a")
    w.assume((P(xi, h) > 0) & (P(pi, h) > 0) & (V(xi, pi, gamma, m, h) > c * epsilon * remaining(gamma, m, h)))
    w.have(V(prior, pi, gamma, m, h) == V(xi, pi, gamma, m, h))
    yield same(a, act(h)) | (Qstar(prior, gamma, m, h, a) < Vstar(prior, gamma, m, h))

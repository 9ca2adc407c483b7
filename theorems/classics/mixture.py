"""A policy's value is linear in the environment, which is what makes Bayesian agents tractable to analyse."""

from theorems.classics import CLASSICS
from verifier import Formulas, Mixture, P, Scope, Term, V, Vstar, World, claim, posterior

MISSES = {"the prior replaces the posterior": {"learns": False}, "V* replaces V": {"best": True}}


@claim(source=CLASSICS.item("Values in a mixture"), scope=Scope(horizon=2), fails_if=MISSES)
def value_is_linear(w: World, learns: bool = True, best: bool = False) -> Formulas:
    """After a possible history, a policy's value in ξ is the posterior mean of its values in the members."""
    members = [w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True)]
    prior = dict(zip(members, w.distribution("w", (0, 1)).values(), strict=True))
    xi, pi, gamma, m = Mixture(prior), w.policy("pi"), w.discount("gamma"), w.horizon("m")
    h = w.history("h", before=m)
    w.assume(P(xi, h) > 0, "the history is possible")
    value: dict[object, Term] = {
        nu: Vstar(nu, gamma, m, h) if best else V(nu, pi, gamma, m, h) for nu in (xi, *members)
    }
    yield value[xi] == sum((posterior(xi, nu, h) if learns else prior[nu]) * value[nu] for nu in members)

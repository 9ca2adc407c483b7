"""The simulation lemma, in its tight form: environments that are close at each step have close values."""

from theorems.classics import CLASSICS
from verifier import Formulas, Scope, V, World, claim

SCOPE = Scope(actions=1, observations=1, rewards=2, horizon=2)


@claim(source=CLASSICS.item("The simulation lemma"), scope=SCOPE, fails_if={"errors do not add up": {"adds": False}})
def tight_bound(w: World, adds: bool = True) -> Formulas:
    """If each step of two measures is within ε in total variation, values are within Σ γᵗ⁻¹(1 − (1−ε)ᵗ)."""
    epsilon, gamma, m = w.real("epsilon", 0, 1), w.real("gamma", 0, 1), w.horizon("m")
    mu, pi = w.environment("mu"), w.policy("pi")
    nu = w.environment("nu", within=(mu, epsilon, m))
    bound = sum(gamma ** (t - 1) * (1 - (1 - epsilon) ** t if adds else epsilon) for t in range(1, m + 1))
    yield abs(V(mu, pi, gamma, m) - V(nu, pi, gamma, m)) <= bound

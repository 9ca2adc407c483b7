"""The simulation lemma, in its tight form: environments that are close at each step have close values."""

from theorems.classics import CLASSICS
from verifier import Formulas, Scope, Term, V, World, claim, for_all, remaining, sum_over, times

SCOPE = Scope(actions=1, observations=1, rewards=2, horizon=2)


@claim(source=CLASSICS.item("The simulation lemma"), scope=SCOPE, fails_if={"errors do not add up": {"adds": False}})
def tight_bound(w: World, adds: bool = True) -> Formulas:
    """If each step of two measures is within ε in total variation, values are within Σ γᵗ⁻¹(1 − (1−ε)ᵗ)."""
    eps, gamma, m = w.real("epsilon", 0, 1), w.real("gamma", 0, 1), w.horizon("m")
    mu, pi, steps, pasts = w.environment("mu"), w.policy("pi"), times(m + 1), w.histories(before=m + 1)
    nu = w.environment("nu", within=(mu, eps, m))

    def B(n: int) -> Term:
        return sum_over(times(1, n + 1), lambda t: gamma ** (t - 1) * (1 - (1 - eps) ** t if adds else eps))

    w.have(for_all(steps, lambda n: remaining(gamma, n + 1) == remaining(gamma, n) + gamma**n))
    w.have(for_all(steps, lambda n: B(n + 1) == (1 - eps) * gamma * B(n) + eps * remaining(gamma, n + 1)))
    w.have(for_all((mu, nu), pasts, lambda x, h: V(x, pi, gamma, m, h) >= 0))
    w.have(for_all((mu, nu), pasts, lambda x, h: V(x, pi, gamma, m, h) <= remaining(gamma, m, h)))
    w.have(for_all(pasts, (1, -1), lambda h, s: s * (V(mu, pi, gamma, m, h) - V(nu, pi, gamma, m, h)) <= B(m - len(h))))
    yield abs(V(mu, pi, gamma, m) - V(nu, pi, gamma, m)) <= B(m)

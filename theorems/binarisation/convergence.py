"""The abstract says that a Bayesian agent still converges to the truth once its rewards are single bits.

It does if the class holds the channel form of the truth, which pays a bit whose mean is the reward. Then the mixture's
predictions differ from that form's by a finite expected divergence in all, however long the agent lives.
"""

from theorems.binarisation import PAPER, theorem_14
from theorems.general.bayes import within_log_weight
from verifier import Formulas, P, Scope, World, channel, claim, for_all

ITEM = PAPER.item("Convergence", rests_on=["Theorem 14"])
MISSES = {"the bound is 19/20 of this": {"c": "19/20"}}


@claim(source=ITEM, scope=Scope(observations=1, horizon=2), repairs=[theorem_14.finite_class], fails_if=MISSES)
def repaired(w: World, c: str = "1") -> Formulas:
    """If the class contains μ's channel form with weight w, the expected KL from it to ξ sums to at most ln(1/w).

    This is a form in which the abstract's claim of convergence holds. The member ρ is the channel form: it gives each
    history the probability that channel(μ) does. The rest of the mixture ξ is ν.
    """
    mu, rho, m = w.environment("mu"), w.environment("rho"), w.horizon("m")
    w.assume(for_all(w.histories(before=m + 1), lambda h: P(rho, h) == P(channel(mu), h)), "ρ is μ's channel form")
    yield from within_log_weight(w, rho, c)

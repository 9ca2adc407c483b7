"""Off-policy actor-critic methods follow only part of the gradient: they leave out how Q moves with the policy."""

from theorems.cautions import CAUTIONS
from verifier import Formulas, Term, World, claim, derivative, stationary, sum_over, unichain


@claim(source=CAUTIONS.item("The off-policy semi-gradient"), expect="refuted")
def semi_gradient(w: World) -> Formulas:
    """With d the behaviour's stationary distribution, g = Σ d(s) Σ ∂π·Q never points against ∂J, for J = Σ d(s)V(s).

    The parameter θ is shared by all states: it moves the policy from one drawn table to another.
    """
    M = w.mdp("M")
    b, first, last = (w.policy(name, on=M) for name in ("b", "pi_0", "pi_1"))
    theta = w.real("theta", above=0, below=1)
    w.assume(unichain(M, b))

    def pi(theta: Term):  # type: ignore[no-untyped-def]
        return (1 - theta) * first + theta * last

    d, slope = stationary(M, b), derivative(pi, theta) * M.Q(pi(theta))
    g = sum_over(M.states, M.actions, lambda s, a: d(s) * slope(s, a))
    yield g * derivative(lambda theta: sum_over(M.states, lambda s: d(s) * M.V(pi(theta))(s)), theta) >= 0

"""One step of policy iteration."""

from theorems.textbook import TEXTBOOK, TIGHT
from verifier import Formulas, World, claim, norm


@claim(source=TEXTBOOK.item("Policy improvement"), fails_if={"the policy is greedy for the reward": {"myopic": True}})
def greedy(w: World, myopic: bool = False) -> Formulas:
    """A policy that is greedy for the action values of ρ is at least as good as one step of T on the values of ρ."""
    M = w.mdp("M")
    rho = w.policy("rho", on=M)
    pi = w.greedy("pi", M.r if myopic else M.Q(rho))
    yield M.V(pi) >= M.T(M.V(rho))
    yield M.T(M.V(rho)) >= M.V(rho)


@claim(source=TEXTBOOK.item("The rate of policy iteration"), fails_if=TIGHT)
def rate(w: World, c: str = "1") -> Formulas:
    """Each step of policy iteration shrinks the distance from V* by a factor of γ."""
    M = w.mdp("M")
    rho = w.policy("rho", on=M)
    pi = w.greedy("pi", M.Q(rho))
    yield norm(M.Vstar - M.V(pi)) <= c * M.gamma * norm(M.Vstar - M.V(rho))

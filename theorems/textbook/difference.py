"""How values differ between two policies, and between two MDPs."""

from theorems.textbook import TEXTBOOK, TIGHT
from verifier import Formulas, World, claim, norm, tv


@claim(source=TEXTBOOK.item("Performance difference"), fails_if={"ρ visits the states": {"surrogate": True}})
def performance(w: World, surrogate: bool = False) -> Formulas:
    """π gains over ρ the discounted sum, over the states that π visits, of its mean advantage under ρ."""
    M = w.mdp("M")
    pi, rho = w.policy("pi", on=M), w.policy("rho", on=M)
    advantage = pi.mean(M.Q(rho)) - M.V(rho)
    yield M.V(pi) - M.V(rho) == M.total(rho if surrogate else pi, advantage)


@claim(source=TEXTBOOK.item("The simulation lemma"), fails_if=TIGHT)
def simulation(w: World, c: str = "1") -> Formulas:
    """With equal rewards, and transitions within ε in total variation, values differ by at most γε/(1 − γ)²."""
    M = w.mdp("M")
    N, pi = w.mdp("N", like=M).paying(M.r), w.policy("pi", on=M)
    yield norm(M.V(pi) - N.V(pi)) <= c * M.gamma * tv(M, N) / (1 - M.gamma) ** 2


@claim(source=TEXTBOOK.item("The trust-region bound"), fails_if={"the constant is smaller": {"c": "19/10"}})
def trust_region(w: World, c: str = "2") -> Formulas:
    """π gains at least its advantage summed over the states that ρ visits, less 2γ‖A‖·TV(π, ρ)/(1 − γ)²."""
    M = w.mdp("M")
    pi, rho = w.policy("pi", on=M), w.policy("rho", on=M)
    advantage = pi.mean(M.Q(rho)) - M.V(rho)
    w.use(performance, M=M, pi=pi, rho=rho)
    penalty = c * M.gamma * norm(advantage) * tv(pi, rho) / (1 - M.gamma) ** 2
    yield M.V(pi) - M.V(rho) >= M.total(rho, advantage) - penalty

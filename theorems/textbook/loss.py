"""What approximate values cost."""

from theorems.textbook import TEXTBOOK, TIGHT
from verifier import Formulas, World, claim, norm


@claim(source=TEXTBOOK.item("The Bellman residual"), fails_if=TIGHT)
def residual(w: World, c: str = "1") -> Formulas:
    """Values whose Bellman residual is ε are within ε/(1 − γ) of V*."""
    M = w.mdp("M")
    v = w.vector("v", on=M)
    yield norm(v - M.Vstar) <= c * norm(M.T(v) - v) / (1 - M.gamma)


@claim(source=TEXTBOOK.item("The bound of Singh and Yee"), fails_if={"the constant is smaller": {"c": "19/10"}})
def singh_yee(w: World, c: str = "2") -> Formulas:
    """Acting greedily on values that are within ε of V* loses at most 2γε/(1 − γ)."""
    M = w.mdp("M")
    v = w.vector("v", on=M)
    pi = w.greedy("pi", M.backup(v))
    yield M.Vstar - M.V(pi) <= c * M.gamma * norm(v - M.Vstar) / (1 - M.gamma)


@claim(source=TEXTBOOK.item("The bound of Williams and Baird"), fails_if={"the constant is smaller": {"c": "19/10"}})
def williams_baird(w: World, c: str = "2") -> Formulas:
    """Acting greedily on values whose Bellman residual is ε loses at most 2γε/(1 − γ)."""
    M = w.mdp("M")
    v = w.vector("v", on=M)
    pi = w.greedy("pi", M.backup(v))
    yield M.Vstar - M.V(pi) <= c * M.gamma * norm(M.T(v) - v) / (1 - M.gamma)


@claim(source=TEXTBOOK.item("Greedy for action values"), fails_if={"the constant is smaller": {"c": "19/10"}})
def from_q(w: World, c: str = "2") -> Formulas:
    """Acting greedily on action values that are within ε of Q* loses at most 2ε/(1 − γ)."""
    M = w.mdp("M")
    q = w.vector("q", on=M, per_action=True)
    pi = w.greedy("pi", q)
    yield M.Vstar - M.V(pi) <= c * norm(q - M.Qstar) / (1 - M.gamma)

"""Bellman's operator T, and its fixed point V*."""

from theorems.textbook import TEXTBOOK, TIGHT
from verifier import Formulas, World, claim, norm, span


@claim(source=TEXTBOOK.item("Contraction"), fails_if=TIGHT)
def contraction(w: World, c: str = "1") -> Formulas:
    """T is a γ-contraction in the sup norm."""
    M = w.mdp("M")
    u, v = w.vector("u", on=M), w.vector("v", on=M)
    yield norm(M.T(u) - M.T(v)) <= c * M.gamma * norm(u - v)


@claim(source=TEXTBOOK.item("Contraction in the span"), fails_if=TIGHT)
def span_contraction(w: World, c: str = "1") -> Formulas:
    """T is a γ-contraction in the span."""
    M = w.mdp("M")
    u, v = w.vector("u", on=M), w.vector("v", on=M)
    yield span(M.T(u) - M.T(v)) <= c * M.gamma * span(u - v)


@claim(source=TEXTBOOK.item("Monotonicity"), fails_if={"it is read backwards": {"converse": True}})
def monotone(w: World, converse: bool = False) -> Formulas:
    """If u ≤ v everywhere, then Tu ≤ Tv."""
    M = w.mdp("M")
    u, v = w.vector("u", on=M), w.vector("v", on=M)
    before, after = u <= v, M.T(u) <= M.T(v)
    yield after.implies(before) if converse else before.implies(after)


@claim(source=TEXTBOOK.item("Optimality"), fails_if={"the policy is greedy for the reward": {"myopic": True}})
def optimal(w: World, myopic: bool = False) -> Formulas:
    """Every policy's value lies between 0 and V*, which is at most 1/(1 − γ); a policy greedy for Q* attains V*."""
    M = w.mdp("M")
    rho, pi = w.policy("rho", on=M), w.greedy("pi", M.r if myopic else M.Qstar)
    yield M.V(rho) >= 0
    yield M.V(rho) <= M.Vstar
    yield M.Vstar <= 1 / (1 - M.gamma)
    yield M.V(pi) == M.Vstar

"""Shaping rewards with a potential."""

from theorems.textbook import TEXTBOOK
from verifier import Formulas, World, claim


@claim(source=TEXTBOOK.item("Potential-based shaping"), fails_if={"the potential is not discounted": {"plain": True}})
def keeps_optimal(w: World, plain: bool = False) -> Formulas:
    """Adding γΦ(s′) − Φ(s) to each reward shifts Q* by −Φ(s), so a policy that is optimal afterwards was so before."""
    M = w.mdp("M")
    phi = w.vector("Phi", on=M)
    N = M.paying(M.r + (1 if plain else M.gamma) * M.P(phi) - phi)
    pi = w.greedy("pi", N.Qstar)
    yield N.Qstar == M.Qstar - phi
    yield pi.mean(M.Qstar) == M.Vstar

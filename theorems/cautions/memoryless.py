"""In an MDP, some deterministic policy is optimal. Where states are hidden, drawing lots can stand in for memory."""

from itertools import product

from theorems.cautions import CAUTIONS
from verifier import Formulas, Policy, V, World, claim, exists


@claim(source=CAUTIONS.item("Memoryless policies"), expect="refuted")
def deterministic(w: World) -> Formulas:
    """In a POMDP, for each memoryless policy some deterministic memoryless one is as good."""
    mu, gamma, first = w.environment("mu", finite_state=True), w.real("gamma", 0, below=1), w.observation("o")
    pi = w.policy("pi", stationary=True, opening=first)

    def following(f: tuple[int, ...]) -> Policy:
        return Policy(f.__getitem__, update=lambda _, a, o, r: o, start=lambda _: first, name="f")

    maps = product(w.actions, repeat=len(w.observations))
    yield exists("f", maps, lambda f: V(mu, following(f), gamma, None) >= V(mu, pi, gamma, None))

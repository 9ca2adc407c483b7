"""Potential-based shaping keeps the optimal actions only if the potential is 0 wherever an episode ends."""

from collections.abc import Iterator

from theorems.cautions import CAUTIONS
from verifier import Formulas, Outcome, Transformed, World, claim, optimal


@claim(source=CAUTIONS.item("Shaping in episodes"), expect="refuted")
def terminal_potential(w: World) -> Formulas:
    """Adding γΦ(s′) − Φ(s) to each reward keeps the optimal first actions, whatever potential the final states have."""
    mu, gamma, m, phi = w.environment("mu"), w.real("gamma", 0, below=1), w.horizon("m"), w.function("Phi")

    def shape(b: Outcome) -> Iterator[Outcome]:
        paid = b.reward + gamma * phi(b.observation) - phi(b.memory)
        yield b.but(reward=paid, shown=b.shown, memory=b.observation)

    yield optimal(Transformed(mu, shape, memory="start", transparent=True), gamma, m) == optimal(mu, gamma, m)

"""Adding a constant to every reward is harmless in a measure. Where the agent can die, it reprices living."""

from collections.abc import Iterator

from theorems.classics import CLASSICS
from verifier import Formulas, Outcome, Scope, Term, World, claim, optimal, rule


@rule
def shifted(b: Outcome, c: Term) -> Iterator[Outcome]:
    yield b.but(reward=b.reward + c, shown=b.shown)


@claim(source=CLASSICS.item("Shifted rewards"), scope=Scope(horizon=2), expect="refuted")
def semimeasures(w: World) -> Formulas:
    """Adding a constant to the rewards of a semimeasure keeps the set of optimal actions."""
    mu, c, gamma, m = w.environment("mu", semimeasure=True), w.real("c"), w.discount("gamma"), w.horizon("m")
    yield optimal(shifted(mu, c), gamma, m) == optimal(mu, gamma, m)

"""Potential-based shaping, after Ng, Harada and Russell: adding γΦ(h′) − Φ(h) to each reward changes no decision."""

from collections.abc import Iterator

from theorems.classics import CLASSICS
from verifier import Formulas, Outcome, Q, Transformed, World, claim

MISSES = {"Φ is free at the horizon": {"ends_at_0": False}, "the agent can die": {"semimeasure": True}}


@claim(source=CLASSICS.item("Reward shaping"), fails_if=MISSES)
def shifts_q(w: World, ends_at_0: bool = True, semimeasure: bool = False) -> Formulas:
    """In a measure, and with Φ = 0 at the horizon, shaping shifts every Q by −Φ(h)."""
    mu, pi, gamma = w.environment("mu", semimeasure=semimeasure), w.policy("pi"), w.real("gamma", 0, 1)
    phi, m = w.function("Phi"), w.horizon("m")

    def shape(b: Outcome) -> Iterator[Outcome]:
        after = (*b.memory, (b.action, b.observation, b.shown))
        later = 0 if ends_at_0 and len(after) == m else phi(after)
        yield b.but(reward=b.reward + gamma * later - phi(b.memory), shown=b.shown, memory=after)

    h, a, shaped = w.history("h", before=m), w.action("a"), Transformed(mu, shape, memory=(), transparent=True)
    yield Q(shaped, pi, gamma, m, h, a) == Q(mu, pi, gamma, m, h, a) - phi(h)

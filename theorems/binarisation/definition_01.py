"""Definition 1 replaces each reward r by a bit that is 1 with probability r, and keeps the observation.

The new environment μ̄ reads its own history of bits as if μ had paid them. The definition is sound as printed.
"""

from collections.abc import Iterator

from theorems.binarisation import PAPER
from verifier import AsIf, Formulas, Outcome, Scope, World, chance, claim, single_bit

ITEM = PAPER.item("Definition 1")


def only_the_ones(b: Outcome) -> Iterator[Outcome]:
    yield b.but(reward=1, chance=b.reward)


@claim(source=ITEM, scope=Scope(history=1), fails_if={"the mass of the bit 0 is dropped": {"zeros": False}})
def well_formed(w: World, zeros: bool = True) -> Formulas:
    """μ̄ is a semimeasure that pays only bits, and it gives each observation the mass that μ does."""
    mu, h, a, o = w.environment("mu", semimeasure=True), w.history("h"), w.action("a"), w.observation("o")
    bar = single_bit(mu) if zeros else AsIf(mu, only_the_ones)
    zero, one = chance(bar, h, a, o, 0), chance(bar, h, a, o, 1)
    yield (zero >= 0) & (one >= 0) & (chance(bar, h, a) <= 1)
    yield zero + one == chance(bar, h, a, o)
    yield chance(bar, h, a, o) == chance(mu, h, a, o)

"""Lemma 11 says that an environment equals its own bar exactly when it never pays anything but 0 or 1.

It is right as printed. Both sides speak of one row at a time, so it is checked for each row.
"""

from typing import Any

from theorems.binarisation import PAPER, REWARDS
from verifier import Formulas, Scope, World, all_of, chance, claim, for_all, same, single_bit

ITEM = PAPER.item("Lemma 11", rests_on=["Definition 1"])


@claim(source=ITEM, scope=Scope(history=1), fails_if={"the reward 1/2 counts as a bit": {"bits": REWARDS}})
def as_printed(w: World, bits: tuple[Any, ...] = (0, 1)) -> Formulas:
    """A row of ρ gives no mass to other rewards if, and only if, it is the same row of ρ̄."""
    rho, h, a = w.environment("rho", semimeasure=True), w.history("h"), w.action("a")
    percepts, bar = (w.observations, w.rewards), single_bit(rho)
    binary = for_all(*percepts, lambda o, r: all_of(~same(r, b) for b in bits).implies(chance(rho, h, a, o, r) == 0))
    fixed = for_all(*percepts, lambda o, r: chance(bar, h, a, o, r) == chance(rho, h, a, o, r))
    yield binary.implies(fixed)
    yield fixed.implies(binary)

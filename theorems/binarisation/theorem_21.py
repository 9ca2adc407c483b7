"""Theorem 21, which the paper takes from Majeed and Hutter, says that on an action's last bit μ̌ answers as μ does.

It is right as printed.
"""

from theorems.binarisation import PAPER, WIDTHS
from theorems.binarisation.definition_20 import waiting
from verifier import Formulas, Scope, World, action_bits, bit_strings, chance, claim, g

ITEM = PAPER.item("Theorem 21", rests_on=["Definition 20"])


def backwards(bits: tuple[int, ...]) -> tuple[int, ...]:
    return bits[::-1]


@claim(source=ITEM, scope=Scope(history=1), fails_if={"the bits are read backwards": {"reverse": True}})
def as_printed(w: World, reverse: bool = False) -> Formulas:
    """After g(h) and all but the last bit of a, the last bit gets each percept with its probability under μ."""
    actions = bit_strings(d := w.choice("d", WIDTHS))
    mu = w.environment("mu", semimeasure=True, actions=actions)
    h = w.history("h", actions=actions, checked_to=None if d <= 2 else 0)
    a, o, r = w.action("a", actions), w.observation("o"), w.reward("r")
    check = action_bits(mu, decode=backwards) if reverse else action_bits(mu)
    yield chance(check, waiting(g(h, actions), a[:-1]), a[-1], o, r) == chance(mu, h, a, o, r)

"""Lemma 12 says that the binary members of a class are exactly the bars of its members.

The proof takes the bar of a member to be a member. Section 5 also allows finite classes, where it need not be.
"""

from theorems.binarisation import BINARY, PAPER, half
from verifier import Formulas, Scope, World, chance, claim, single_bit

ITEM = PAPER.item("Lemma 12", rests_on=["Lemma 11"])


@claim(
    source=ITEM,
    expect="refuted",
    fault="missing hypothesis",
    needs="the class contains each member's bar",
)
def finite_class(w: World) -> Formulas:
    """In the class {half}, the bar of half is a member, and so pays 1 as often as half does."""
    yield chance(single_bit(half), (), 0, 0, 1) == chance(half, (), 0, 0, 1)


@claim(
    source=ITEM,
    scope=Scope(history=1),
    repairs=[finite_class],
    unchecked="Whether the main class is closed under the bar. It need not be if only its joints are enumerable.",
    fails_if={"the bar is said to fix every environment": {"binary": False}},
)
def repaired(w: World, binary: bool = True) -> Formulas:
    """Every bar is binary, and the bar is idempotent and fixes binary environments. So the lemma holds in a class
    that is closed under the bar.
    """
    mu = w.environment("mu", semimeasure=True)
    nu = w.environment("nu", semimeasure=True, rewards=BINARY) if binary else mu
    h, a, o, bar = w.history("h"), w.action("a"), w.observation("o"), single_bit(mu)
    yield chance(bar, h, a, o, 0) + chance(bar, h, a, o, 1) == chance(bar, h, a, o)
    for bit in 0, 1:
        yield chance(single_bit(bar), h, a, o, bit) == chance(bar, h, a, o, bit)
        yield chance(single_bit(nu), h, a, o, bit) == chance(nu, h, a, o, bit)

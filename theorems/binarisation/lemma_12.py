"""Lemma 12 says that the binary members of a class are exactly the bars of its members.

Section 3 takes the class of all enumerable semimeasures, which is closed under the bar, and then it holds. Read for any
finite class, as section 5 invites, it fails.
"""

from theorems.binarisation import HALF, PAPER, half
from verifier import Formulas, Scope, World, all_of, chance, claim, exists, single_bit

ITEM = PAPER.item("Lemma 12", rests_on=["Lemma 11"])


@claim(source=ITEM, expect="refuted", fault="reading")
def finite_class(w: World) -> Formulas:
    """In the class {half}, the bar of half is some member."""
    bar = single_bit(half)
    yield exists(
        "nu", [half], lambda nu: all_of(chance(nu, (), 0, 0, r) == chance(bar, (), 0, 0, r) for r in (0, HALF, 1))
    )


@claim(
    source=ITEM,
    scope=Scope(history=1),
    repairs=[finite_class],
    unchecked="That the bar of an enumerable semimeasure is enumerable, which is what closes that class.",
    fails_if={"the bar is said to fix every environment": {"binary": False}},
)
def repaired(w: World, binary: bool = True) -> Formulas:
    """Every bar is binary, and the bar is idempotent and fixes binary environments. So it holds in a closed class."""
    mu = w.environment("mu", semimeasure=True)
    nu = w.environment("nu", semimeasure=True, rewards=(0, 1)) if binary else mu
    h, a, o, bar = w.history("h"), w.action("a"), w.observation("o"), single_bit(mu)
    yield chance(bar, h, a, o, 0) + chance(bar, h, a, o, 1) == chance(bar, h, a, o)
    for bit in 0, 1:
        yield chance(single_bit(bar), h, a, o, bit) == chance(bar, h, a, o, bit)
        yield chance(single_bit(nu), h, a, o, bit) == chance(nu, h, a, o, bit)

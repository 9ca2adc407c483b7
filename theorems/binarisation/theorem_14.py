"""Theorem 14 says that the bar of the mixture dominates every member, once its rewards are bits.

It rests on Theorem 10, and needs the same hypothesis. With that, it follows without Lemma 13.
"""

from theorems.binarisation import BINARY, ENUMERABLE, HALF, PAPER, coin, half, rounded_up, theorem_10
from verifier import Formulas, Mixture, P, Scope, World, claim, dominates, single_bit

ITEM = PAPER.item("Theorem 14", rests_on=["Theorem 10", "Lemma 13"])

xi_bar = single_bit(Mixture({half: HALF, coin: HALF}))


@claim(source=ITEM, expect="refuted", fault="missing hypothesis", needs=theorem_10.CLOSED, holds=ENUMERABLE)
def finite_class(w: World) -> Formulas:
    """In the class {half, coin}, the bar of the mixture dominates half.

    Each member pays 1/2 on average, so ξ̄ pays a fair bit whatever its posterior is.
    """
    yield dominates(xi_bar, half, rounded_up)


@claim(
    source=ITEM,
    scope=Scope(history=2),
    repairs=[finite_class],
    unchecked=theorem_10.UNIVERSAL_CLASS,
    fails_if={"the history's rewards are not all bits": {"binary": False}},
)
def repaired(w: World, binary: bool = True) -> Formulas:
    """On a history of bits ξ̄ is at least ξ, for any ξ. So ξ̄ dominates whatever ξ does, which Theorem 10 supplies."""
    w.cite(theorem_10.repaired)
    xi, b = w.environment("xi", semimeasure=True), w.history("b", rewards=BINARY if binary else None)
    yield P(single_bit(xi), b) >= P(xi, b)

"""Example 3 says that the laws which fix a bit that really fluctuates are soon excluded. They are."""

from theorems.laws import HALF, PAPER, all_refuted, coin, fixed_bits
from verifier import Formulas, World, claim, laws, term

ITEM = PAPER.item("Example 3")


@claim(source=ITEM, fails_if={"the chance that one survives falls by thirds": {"base": 3}})
def exclusion_time(w: World, base: int = 2) -> Formulas:
    """By step n, the optimist has refuted both laws of a fair bit with probability 1 − 2¹⁻ⁿ."""
    n, agent = w.choice("n", range(1, 31)), laws.optimist(fixed_bits(1), HALF, background=coin)
    yield laws.chance_by(coin, agent, all_refuted, n) == 1 - term(base) ** (1 - n)

"""Example 3 says that the laws which fix a bit that really fluctuates are soon excluded, and the rest then learnt.

They are, since each of its laws speaks whichever action is taken. Example 5 has laws that do not.
"""

from fractions import Fraction
from itertools import product

from theorems.laws import HALF, PAPER, refuted
from verifier import Environment, Formulas, World, claim, laws, term

ITEM = PAPER.item("Example 3", rests_on=["Definition 10"])


def wager() -> tuple[Environment, laws.Agent]:
    """The bit x is fair, and y is always 1. A bet pays x and a pass pays 3y/4. The background takes both to be fair."""
    space = laws.Space(("bet", "pass"), {"x": (0, 1), "y": (0, 1), "r": (0, "3/4", 1)})

    def predict(_: object, a: str) -> dict[tuple[str, ...], dict[tuple[Fraction | int, ...], Fraction]]:
        rows = [(x, y, x if a == "bet" else Fraction(3, 4) * y) for x, y in product((0, 1), repeat=2)]
        return {("x", "y", "r"): dict.fromkeys(rows, HALF**2)}

    background = laws.StochasticLaw(predict, laws.Context(0, lambda *_: 0, reads=()))
    T = laws.LawSet(space, [laws.Law({j: v}, name=f"{j} = {v}") for j in "xy" for v in (0, 1)])
    return laws.environment(space, T.laws[3:], background, name="mu"), laws.optimist(T, HALF, background=background)


@claim(source=ITEM, fails_if={"the chance that one survives falls by thirds": {"base": 3}})
def exclusion_time(w: World, base: int = 2) -> Formulas:
    """By step n ≤ 30, the optimist has refuted both laws of a fair bit x with probability 1 − 2¹⁻ⁿ.

    A second bit y is always 1. The agent may bet, which pays x, or pass, which pays 3y/4; and γ = 1/2.
    """
    mu, agent = wager()
    yield from (laws.chance_by(mu, agent, refuted, n) == 1 - term(base) ** (1 - n) for n in range(1, 31))


@claim(source=ITEM)
def learns(w: World) -> Formulas:
    """There the optimist bets until x is first 0, and passes from then on. At ε = 1/8 it errs twice on average."""
    yield laws.expected_errors(*wager(), HALF, Fraction(1, 8)) == 2

"""Definition 10 collects the environments that a background makes with each maximal set of laws.

Definition 9 needs such a set to be coherent too, and so we read it. A member follows a law wherever there is one. So
the truth of Example 3, which has a fair bit, joins the class only when both laws of that bit are refuted.
"""

from theorems.laws import FAIR, HALF, PAPER, fixed_bits
from verifier import Formulas, World, chance, claim, defined, is_environment, laws, term

ITEM = PAPER.item("Definition 10", rests_on=["Definition 8", "Definition 9"])


@claim(source=ITEM)
def well_formed(w: World) -> Formulas:
    """Example 3's laws for m bits give 2ᵐ environments over a fair background, and in each the last bit is certain.

    Once that bit has been both 0 and 1 while the others stayed 0, one environment is left, and in it the bit is fair.
    """
    m = w.choice("m", range(1, 4))
    T = fixed_bits(m)
    first = laws.M_bar(laws.StochasticLaw(dict.fromkeys(T.space.features, FAIR)), T)
    yield defined("environments", (), term(first.size)) == term(2) ** m
    (last,) = first.given(T.space.history([(0,) * (m - 1) + (bit,) for bit in (0, 1)]))
    yield is_environment(last, 2) & (chance(last, [], 0, ..., 1) == HALF)
    for nu in first:
        yield is_environment(nu, 2) & (chance(nu, [], 0, ..., 0) * chance(nu, [], 0, ..., 1) == 0)

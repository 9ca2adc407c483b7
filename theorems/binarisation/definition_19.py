"""Definition 19 is the map g that spells each action of a history in bits, with blank percepts between them.

Definition 20 takes its inverse, so it has to be injective, and it is.
"""

from itertools import product

from theorems.binarisation import PAPER, REWARDS
from verifier import Formulas, World, bit_strings, claim, defined, g, term

ITEM = PAPER.item("Definition 19")


@claim(source=ITEM, fails_if={"the blank steps are left out": {"whole": False}})
def injective(w: World, whole: bool = True) -> Formulas:
    """Distinct histories of up to two steps, over two observations and three rewards, have distinct images."""
    d = w.choice("d", (1, 2, 3))
    steps = list(product(bit_strings(d), (0, 1), REWARDS))
    histories = [h for length in range(3) for h in product(steps, repeat=length)]
    images = {g(h, bit_strings(d))[0 if whole else d - 1 :: 1 if whole else d] for h in histories}
    yield defined("images", (), term(len(images))) == defined("histories", (), term(len(histories)))

"""Definition 19 is the map g that spells out each action of a history in bits, with a blank percept after all but the last.

Definition 20 takes its inverse, so it has to be injective, and it is.
"""

from itertools import product

from theorems.binarisation import PAPER, REWARDS
from verifier import Formulas, World, bit_strings, claim, defined, g, term

ITEM = PAPER.item("Definition 19")


@claim(source=ITEM, fails_if={"the blank steps are left out": {"whole": False}})
def injective(w: World, whole: bool = True) -> Formulas:
    """With two observations and three rewards, the histories of up to two steps have as many images as there are of them."""
    d = w.choice("d", (1, 2, 3))
    steps = list(product(bit_strings(d), (0, 1), REWARDS))
    histories = [h for length in range(3) for h in product(steps, repeat=length)]
    images = {g(h, bit_strings(d))[0 if whole else d - 1 :: 1 if whole else d] for h in histories}
    yield defined("images", (), term(len(images))) == defined("histories", (), term(len(histories)))

"""Definition 1 calls a decision optimistic if it starts the best policy of the most favourable environment of a class.

The optimist of these claims plans over laws, and never lists the environments. It decides as the definition says.
"""

from itertools import product

from theorems.laws import HALF, PAPER
from verifier import Formulas, Qstar, Vstar, World, claim, defined, laws, maximum, minimum

ITEM = PAPER.item("Definition 1")


@claim(source=ITEM, fails_if={"the least favourable environment counts": {"hopeful": False}})
def optimistic(w: World, hopeful: bool = True) -> Formulas:
    """After each first step, every action that the optimist may take attains the greatest optimal value in its class.

    Action 1 changes the state, of which there are two. The 8 laws for binary rewards give 16 environments; γ = 1/2.
    """
    space, state = laws.Space((0, 1), {"s": (0, 1), "r": (0, 1)}), laws.Context.last("s", 0)
    T = laws.LawSet(space, [laws.Law(lambda s, a: {"s": s ^ a}, state), *laws.tabular(space, state, ["r"])])
    first, r = w.choice("a,r", product((0, 1), repeat=2))
    h = [(first, first, r)]
    members = list(laws.M(T).given(h))
    best = defined("U", (), (maximum if hopeful else minimum)(Vstar(nu, HALF, None) for nu in members))
    for a in laws.optimist(T, HALF).after(h).actions:
        yield defined("U", [a], maximum(Qstar(nu, HALF, None, (), a) for nu in members)) == best

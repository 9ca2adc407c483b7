"""The point of the paper: a few laws generate exponentially many environments, and errors grow with the laws alone.

Both halves hold. The optimist below never lists the environments, and its errors are counted exactly.
"""

from functools import cache
from itertools import product

from theorems.laws import HALF, PAPER, fixed_bits
from verifier import Formulas, P, Plot, Term, World, claim, defined, iid, laws, maximum, term

ITEM = PAPER.item("Section 3")
EPSILON, ARMS = HALF**2, range(2, 21, 2)


@claim(source=ITEM, fails_if={"one law is left out": {"first": 1}})
def exponential(w: World, first: int = 0) -> Formulas:
    """The 2m laws that each fix one of m bits generate 2ᵐ environments: one for each vector of bits."""
    m = w.choice("m", range(1, 6))
    T = fixed_bits(m)
    members = list(laws.M(laws.LawSet(T.space, T.laws[first:])))
    for x in product((0, 1), repeat=m):
        h = T.space.history([x])
        yield maximum(P(nu, h) for nu in members) == 1
    yield defined("environments", (), term(len(members))) == 2 ** int(m)


@cache
def bandit(arms: int) -> tuple[Term, int, int]:
    """Only the last arm pays, and the laws are "arm a pays r". The optimist's errors, and |T| and |M(T)|."""
    space = laws.Space(range(arms), {"r": (0, 1)})
    T, mu = laws.LawSet(space, laws.tabular(space)), iid({a: {int(a == arms - 1): 1} for a in range(arms)})
    return laws.errors(mu, laws.optimist(T, HALF), HALF, EPSILON), len(T), laws.M(T).size


def growth() -> Plot:
    """The errors, beside H times the number of laws and H times the number of environments."""
    H, runs = laws.effective_horizon(HALF, EPSILON), [bandit(arms) for arms in ARMS]
    series: dict[str, list[tuple[int, Term | int]]] = {
        "bound in environments": [(size, H * environments) for _, size, environments in runs],
        "bound in laws": [(size, H * size) for _, size, _ in runs],
        "errors of the optimist": [(size, errors) for errors, size, _ in runs],
    }
    caption = "Errors grow with the laws, not with the environments (γ = 1/2, ε = 1/4)."
    return Plot(caption, "laws", "errors", series, logarithmic=True)


@claim(source=ITEM, plot=growth, fails_if={"the optimist is said to err once less": {"spared": 2}})
def forty_laws(w: World, spared: int = 1) -> Formulas:
    """With n arms, 2n laws generate 2ⁿ environments. Where only the last arm pays, the optimist errs n − 1 times.

    It breaks ties to the first arm, with γ = 1/2 and ε = 1/4. So 40 laws give 1,048,576 environments, and 19 errors.
    """
    n = w.choice("n", ARMS)
    errors, size, environments = bandit(int(n))
    yield errors == n - spared
    yield errors <= defined("laws", (), term(size)) * laws.effective_horizon(HALF, EPSILON)
    yield defined("environments", (), term(environments)) == term(2) ** n

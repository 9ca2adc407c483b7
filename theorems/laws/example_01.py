"""Example 1 offers the KT estimator as a law for a Bernoulli bit, and says that it has absolute continuity.

That is so on finite strings. Theorem 2 needs it on infinite ones, and its proof uses dominance; both fail for the
bit that is always 0, since KT(0ⁿ) ≤ 1/√(3n + 1). What does hold is dominance up to a factor 2√n.
"""

from functools import cache

from theorems.laws import BIT, PAPER
from verifier import Environment, Formulas, History, P, Plot, World, claim, iid, laws, term

ITEM = PAPER.item("Example 1")
LENGTHS = range(1, 61)
ZERO, ONE = BIT.history([0, 1])


@cache
def kt() -> Environment:
    """The estimator, as an environment."""
    return laws.environment(BIT, [laws.kt(BIT, "r")], name="KT")


def decay() -> Plot:
    """KT on the string of zeros, between its two bounds. All are squared, so that they are rational."""
    series = {
        "1/(3n + 1)": [(n, 1 / term(3 * n + 1)) for n in LENGTHS],
        "KT": [(n, P(kt(), [ZERO] * n) ** 2) for n in LENGTHS],
        "1/(4n)": [(n, 1 / term(4 * n)) for n in LENGTHS],
    }
    return Plot("KT's probability of n zeros tends to 0, slowly.", "n", "probability squared", series, logarithmic=True)


@claim(source=ITEM, expect="refuted", fault="reading", plot=decay)
def dominance(w: World) -> Formulas:
    """KT dominates the bit that is always 0, at least on the strings of zeros."""
    yield laws.dominates_repeating(laws.kt(BIT, "r"), iid({0: {0: 1}}, name="zero"), 0, 0)


@claim(source=ITEM, repairs=[dominance], fails_if={"the constant is 3": {"constant": 3}})
def repaired(w: World, constant: int = 4) -> Formulas:
    """For every θ in [0, 1] and every string x of n bits, 4n·KT(x)² ≥ μ(x)², where μ is Bernoulli(θ).

    At any counts KT gives 01 and 10 the same probability, so one string stands for all with as many ones.
    """
    theta, n = w.real("theta", 0, 1), w.choice("n", LENGTHS)
    if n == 2:
        later = laws.environment(BIT, [laws.kt(BIT, "r", counts=(w.real("zeros", 0), w.real("ones", 0)))], name="KT")
        yield P(later, [ZERO, ONE]) == P(later, [ONE, ZERO])
    for k in range(n + 1):
        x = History([ONE] * k + [ZERO] * (n - k))
        yield constant * n * P(kt(), x) ** 2 >= (theta**k * (1 - theta) ** (n - k)) ** 2

"""Example 1 offers the KT estimator as a law for a Bernoulli bit, and says that it has absolute continuity.

That is so on finite strings. Theorem 2 needs it on infinite ones, and its proof uses dominance. Both fail for every
bias θ, since KT is a mixture over all biases that gives no weight to any one. That argument is not machine-checked; the
counterexample is the case θ = 0. As far as checked, dominance holds up to a factor 2√n.
"""

from functools import cache

from theorems.laws import BIT, PAPER
from verifier import Environment, Formulas, History, P, Plot, Term, World, any_of, claim, defined, iid, laws, term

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


@claim(
    source=ITEM,
    expect="refuted",
    fault="reading",
    holds="On finite strings, since KT gives each one a positive probability.",
    plot=decay,
)
def dominance(w: World) -> Formulas:
    """KT dominates each Bernoulli bit. The simplest case is the bit that is always 0, on the strings of zeros."""
    yield laws.dominates_repeating(laws.kt(BIT, "r"), iid({0: {0: 1}}, name="zero"), 0, 0)


def bernoulli(theta: Term, n: int, k: int) -> tuple[History, Term]:
    """A string of n bits with k ones, and its probability at the bias θ."""
    return History([ONE] * k + [ZERO] * (n - k)), defined("mu", (n, k), theta**k * (1 - theta) ** (n - k))


@claim(
    source=ITEM,
    unchecked="The limit: that the frequency of ones tends to θ has the probability 1 under μ, and 0 under KT.",
    fails_if={"the ratio is said to fall as 1/n": {"power": 2}},
)
def every_bias(w: World, power: int = 1) -> Formulas:
    """At every bias θ, some string x of n bits has n·KT(x)² ≤ μ(x)². Here μ(x), or μ(n, k) if x has k ones, is its
    probability at θ.
    """
    theta, n = w.real("theta", 0, 1), w.choice("n", range(1, 7))
    strings = [bernoulli(theta, n, k) for k in range(n + 1)]
    yield any_of(term(n) ** power * P(kt(), x) ** 2 <= mu**2 for x, mu in strings)


@claim(source=ITEM, fails_if={"the factor is n": {"more": 0}})
def laplace(w: World, more: int = 1) -> Formulas:
    """Laplace's estimator gives a string x of n bits at least μ(x)/(n + 1), at every bias θ. For 0ⁿ at θ = 0 it gives
    just that, so it does not dominate either.
    """
    theta, n = w.real("theta", 0, 1), w.choice("n", range(1, 21))
    rule = laws.environment(BIT, [laws.laplace(BIT, "r")], name="Laplace")
    yield from ((n + more) * P(rule, x) >= mu for x, mu in (bernoulli(theta, n, k) for k in range(n + 1)))
    yield (n + 1) * P(rule, [ZERO] * n) == 1


@claim(source=ITEM, repairs=[dominance], fails_if={"the constant is 3": {"constant": 3}})
def repaired(w: World, constant: int = 4) -> Formulas:
    """For every θ in [0, 1] and every string x of n ≤ 60 bits, 4n·KT(x)² ≥ μ(x)², where μ is Bernoulli(θ).

    At any counts KT gives 01 and 10 the same probability, so one string stands for all with as many ones.
    """
    theta, n = w.real("theta", 0, 1), w.choice("n", LENGTHS)
    if n == 2:
        later = laws.environment(BIT, [laws.kt(BIT, "r", counts=(w.real("zeros", 0), w.real("ones", 0)))], name="KT")
        yield P(later, [ZERO, ONE]) == P(later, [ONE, ZERO])
    for x, mu in (bernoulli(theta, n, k) for k in range(n + 1)):
        yield constant * n * P(kt(), x) ** 2 >= mu**2

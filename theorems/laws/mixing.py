"""An informal paragraph says that dominant stochastic laws can stand in for the background, with finitely many errors
once they have merged with the truth, and at the cost of a little accuracy.

Read with dominance as its only assumption, it fails: a dominant law learns only about the actions that are taken. The
authors probably meant to keep Theorem 2's assumption that the class is optimistic, which rules this case out. In
general more is needed, since our counterexamples to Theorems 2 and 3 bear on it too.
"""

from fractions import Fraction

from theorems.laws import HALF, PAPER
from theorems.laws.theorem_03 import noisy
from verifier import Environment, Formulas, Mixture, Vstar, World, claim, defined, iid, laws, term

ITEM = PAPER.item("Mixing deterministic and stochastic laws", rests_on=["Theorem 2", "Theorem 3"])


def two_arms(truth: Fraction | int, rival: Fraction | int) -> tuple[Environment, Environment, laws.Agent]:
    """A pays 1/2, as its law says. B pays `truth`; its law gives that the weight 1/4, and the rest to `rival`."""
    space = laws.Space("AB", {"r": (0, HALF, 1)})
    mu, nu = (iid({"A": {HALF: 1}, "B": {r: 1}}, name=name) for r, name in ((truth, "mu"), (rival, "nu")))
    xi = Mixture({mu: Fraction(1, 4), nu: Fraction(3, 4)})
    paid = laws.Context("none", lambda old, a, seen: seen["r"] if a == "B" else old, name="last reward of B")
    prior = {truth: 1} if truth == rival else {truth: Fraction(1, 4), rival: Fraction(3, 4)}
    learner = laws.StochasticLaw(lambda r, _: {"r": prior if r == "none" else {r: 1}}, paid, action="B")
    T = laws.LawSet(space, [laws.Law({"r": HALF}, action="A"), learner])
    return mu, xi, laws.optimist(T, 0)


@claim(source=ITEM, expect="refuted", fault="reading")
def as_printed(w: World) -> Formulas:
    """With a true law for A and a dominant one for B, and γ = 0, the optimist's gap exceeds 1/4 only finitely often.

    Action A pays 1/2, and B pays 1. The dominant law gives the truth the weight 1/4, and the rest to "B pays 0". So the
    optimist expects 1/4 from B, never takes it, and loses 1/2 at every step.
    """
    mu, _, agent = two_arms(1, 0)
    yield laws.errors_end(mu, agent, 0, Fraction(1, 4))


@claim(source=ITEM, repairs=[as_printed], fails_if={"the class need not be optimistic": {"optimistic": False}})
def repaired(w: World, optimistic: bool = True) -> Formulas:
    """In that example, let B's true reward, and the rival reward that its law weighs by 3/4, each be 0, 1/2 or 1. In
    the 7 of these 9 cases where the class is optimistic, the optimist errs once at most.
    """
    mu, xi, agent = two_arms(w.choice("truth", (0, HALF, 1)), w.choice("rival", (0, HALF, 1)))
    if optimistic:
        w.assume(Vstar(xi, 0, 1) >= Vstar(mu, 0, 1), "the class is optimistic")
    yield laws.errors_end(mu, agent, 0, Fraction(1, 4))
    yield laws.errors(mu, agent, 0, Fraction(1, 4)) <= 1


@claim(source=ITEM, fails_if={"no accuracy is given up": {"slack": 0}})
def merged(w: World, slack: int = 2) -> Formulas:
    """If the background is within δ of the truth under every action, and e = 2δ/(1 − γ)², the optimist errs by more
    than ε + e at most K/(ε(1 − γ)²) times on average; and with the true laws alone, only finitely often by more than e.

    Here γ = 1/2, ε = 1/20 and δ = 1/64. The truths are the 16 tables of binary rewards for 2 states and 2 actions.
    """
    delta, epsilon = Fraction(1, 64), Fraction(1, 20)
    (_, _, truths), (T, agent, _) = noisy(HALF, HALF + delta), noisy(HALF + delta, HALF)
    e = slack * delta / (1 - HALF) ** 2
    for mu in truths:
        K = defined("K", [mu], term(len(false := T.false_in(mu))))
        yield laws.expected_errors(mu, agent, HALF, epsilon + e) <= K / (epsilon * (1 - term(HALF)) ** 2)
        known = laws.LawSet(T.space, [law for law in agent.memory().surviving if law not in false])
        yield laws.errors_end(mu, laws.optimist(known, HALF), HALF, e)

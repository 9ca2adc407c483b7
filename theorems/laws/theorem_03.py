"""Theorem 3 says that the bound of Theorem 1 still holds when a random background fills in what the laws leave open.

It fails, even in expectation. With a background, the place where a false law would be refuted may be reached only
rarely, and the optimist errs at every try. The mean number of errors can be bounded, but in the cases checked it can
grow as 1/ε, and not as its logarithm.
"""

from fractions import Fraction
from itertools import product

from theorems.laws import FAIR, HALF, PAPER, printed_bound
from theorems.laws.optimism import SMALL, Agent
from verifier import (
    Environment,
    Formulas,
    History,
    Qstar,
    Term,
    World,
    claim,
    defined,
    for_all,
    if_else,
    laws,
    reachable,
    term,
    total,
)

ITEM = PAPER.item("Theorem 3", rests_on=["Theorem 1", "Definition 9", "Definition 10"])
EPSILON, STATE = Fraction(1, 20), laws.Context.last("s", 0)
Family = tuple[laws.LawSet, laws.Agent, list[Environment]]


def family(T: laws.LawSet, background: laws.StochasticLaw) -> Family:
    """The laws, their optimist at γ = 1/2, and every truth that they generate."""
    return T, laws.optimist(T, HALF, background=background), list(laws.M_bar(background, T))


def long_shot(n: int = 32) -> Family:
    """Two laws differ on the reward in a state that one action reaches one time in n. The first truth pays 0 there."""
    p, little = Fraction(1, n), Fraction(1, n + 2)
    space = laws.Space(("safe", "try"), {"s": (0, 1), "r": (0, little, 1)})
    rows = {"safe": {"s": {0: 1}, "r": {little: 1}}, "try": {"s": {0: 1 - p, 1: p}, "r": {0: 1}}}
    background = laws.StochasticLaw(lambda s, a: {"s": {1: 1}, "r": FAIR} if s else rows[a], STATE, name="background")
    return family(laws.LawSet(space, [laws.Law({"r": r}, STATE, at=1) for r in (0, 1)]), background)


def noisy(*moves: Fraction) -> Family:
    """The 8 laws for binary rewards in 2 states with 2 actions. Action a changes state with probability moves[a]."""
    space = laws.Space((0, 1), {"s": (0, 1), "r": (0, 1)})
    background = laws.StochasticLaw(lambda s, a: {"s": {s: 1 - moves[a], 1 - s: moves[a]}}, STATE)
    return family(laws.LawSet(space, laws.tabular(space, STATE, ["r"])), background)


@claim(source=ITEM, expect="refuted", fault="false result")
def as_printed(w: World) -> Formulas:
    """With γ = 1/2 and ε = 1/20, the optimist's errors have some bound, or at least their mean has the paper's.

    In this “long shot” a safe action pays 1/34. A try pays 0, and one time in 32 leads for good to the state s = 1.
    There the truth ν₀ pays 0, while ν₁, which has the other law, pays 1. So the optimist values trying at the u with u
    = (31u + 2)/64, which is 2/33, and staying safe for ever at 2/34. It tries until it gets there, 32 times on average,
    each time with a gap of 1/17. The paper's bound is 4 ln 40, and is below 32 with logarithms to the base 2 as well.
    """
    T, agent, (mu, nu) = long_shot()
    w.assume(Qstar(nu, HALF, None, (), "try") > Qstar(nu, HALF, None, (), "safe"), "the optimist tries")
    model = mu, agent, HALF, EPSILON
    yield laws.errors_bounded(*model) | (laws.expected_errors(*model) <= printed_bound(T, HALF, EPSILON))


@claim(source=ITEM)
def no_logarithm(w: World) -> Formulas:
    """With n in place of 32, and a safe reward of 1/(n + 2), the mean number of errors at ε = 1/n is exactly 1/ε."""
    n = w.choice("n", (4, 16, 64, 256, 1024))
    _, agent, (mu, _) = long_shot(int(n))
    yield laws.expected_errors(mu, agent, HALF, Fraction(1, n)) == n


@claim(source=ITEM, repairs=[as_printed], fails_if={"the bound is the printed one": {"printed": True}})
def repaired(w: World, printed: bool = False) -> Formulas:
    """With K false laws, the expected number of errors is at most K/(ε(1 − γ)²), for γ = 1/2 and ε = 1/20 or 1/2.

    The truths are the two of the long shot, and all 16 tables of binary rewards for 2 states and 2 actions, over 9
    backgrounds: each action changes the state with probability 1/32, 1/2 or 1. Ties go to the first action. On
    those tables the bound is very loose, so they test it little; the long shot comes within a small factor of it.
    """
    if w.choice("class", ("long shot", "8 tabular laws")) == "long shot":
        T, agent, truths = long_shot()
    else:
        T, agent, truths = noisy(*w.choice("background", product((HALF**5, HALF, Fraction(1)), repeat=2)))
    for mu, epsilon in product(truths, (EPSILON, HALF)):
        K = defined("K", [mu], term(len(T.false_in(mu))))
        bound = printed_bound(T, HALF, epsilon) if printed else K / (epsilon * (1 - term(HALF)) ** 2)
        yield laws.expected_errors(mu, agent, HALF, epsilon) <= bound


@claim(source=ITEM, scope=SMALL, repairs=[as_printed], fails_if={"U may be below V*": {"optimistic": False}})
def every_class(w: World, optimistic: bool = True) -> Formulas:
    """In any environment, a hopeful agent's expected gaps sum to at most K/(1 − γ)², so E N ≤ K/(ε(1 − γ)²).

    An agent is hopeful if, on the histories that it can reach, V* ≤ U ≤ 1/(1 − γ) and d ≤ (K(h) − E K(h′))/(1 − γ), for
    some U and some K ≥ 0 that is bounded, as a count of false laws is. K is taken at the start, and the sums are over
    any number m of steps. Below, u is (1 − γ)U, and K(h) is K₀·k(h).
    """
    agent, m, epsilon = Agent(w), w.horizon("m"), w.real("epsilon", above=0)
    mu, pi, gamma, most, share = agent.mu, agent.pi, agent.gamma, w.real("K_0", 0), w.function("k", 0, 1)

    def K(h: History) -> Term:
        return most * share(h)

    def gaps(h: History) -> Term:
        return total(mu, pi, 1, m, agent.gap, h)

    def errors(h: History) -> Term:
        return total(mu, pi, 1, m, lambda g: if_else(agent.gap(g) > epsilon, 1, 0), h)

    agent.assume_hopeful(w, K, optimistic)
    w.have(for_all(w.histories(), lambda h: agent.gap(h) >= 0))
    w.have(for_all(w.histories(before=m + 1), lambda h: epsilon * errors(h) <= gaps(h)))
    w.have(for_all(reachable(mu, pi), lambda h: agent.hope(h) <= K(h) / (1 - gamma)))
    w.have(
        for_all(reachable(mu, pi, m + 1), lambda h: (1 - gamma) * gaps(h) + gamma * agent.hope(h) <= K(h) / (1 - gamma))
    )
    yield gaps(History()) <= K(History()) / (1 - gamma) ** 2
    yield errors(History()) <= K(History()) / (epsilon * (1 - gamma) ** 2)

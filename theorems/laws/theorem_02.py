"""Theorem 2 says that the optimist over stochastic laws becomes optimal almost surely, if each law has absolute
continuity, which we read as that of the truth with respect to the law, and some environment of the class is always as
good as the truth.

Laws that are each right about their own features can multiply to an environment that is wrong about how the features go
together, and no experience corrects that. We expect the theorem to hold if the truth factorises as the laws do; the two
corrections below are proved steps towards that, and the limit is not proved. Apart from this, the proof takes an
environment that switches between dominant laws to be dominant.
"""

from fractions import Fraction
from typing import Any

from theorems.laws import BIT, FAIR, HALF, PAPER, coin
from theorems.laws.optimism import SMALL, Agent
from verifier import (
    Formulas,
    History,
    Observation,
    Qstar,
    Scope,
    Term,
    Vstar,
    World,
    all_of,
    automaton,
    chance,
    claim,
    defined,
    dominates,
    for_all,
    iid,
    laws,
    sum_over,
    tv,
)

ITEM = PAPER.item("Theorem 2", rests_on=["Definition 1", "Definition 6"])


@claim(source=ITEM, expect="refuted", fault="false result")
def as_printed(w: World) -> Formulas:
    """With the truth's own marginals as its laws, and γ = 1/2, the optimist's gap exceeds 1/10 only finitely often.

    Action A shows one fair coin as both x and r, and B pays 3/5. A step with (x, r) = (0, 1) or (1, 0), which never
    happens, would lead to the state “differed”, where the reward is 1 for ever. The product ν of the marginals gives
    such a step the probability 1/2 under A, so it values A at the q with q = 1/2 + (q/2 + 1)/2, which is 4/3, and B at
    3/5 + q/2. The optimist takes A for ever, which is worth 1 against 6/5. Below, agree(ν, μ, h) says that ν and μ have
    the same marginals after h.
    """
    space = laws.Space("AB", {"x": (0, 1), "r": (0, "3/5", 1)})
    rows: dict[str, Any] = {"A": {(0, 0): HALF, (1, 1): HALF}, "B": {(0, "3/5"): 1}}
    mu = automaton(
        "AB",
        "usual",
        lambda state, a: rows[a] if state == "usual" else {(0, 1): 1},
        lambda state, _, *percept: "differed" if percept in ((0, 1), (1, 0)) else state,
    )
    T = laws.LawSet(space, [laws.StochasticLaw.of(space, mu, feature) for feature in space.features])
    nu, marginals = laws.Xi(T).environment(), [(0, ...), (1, ...), *((..., r) for r in space.letters("r"))]
    for h in [], [("A", 0, 1)]:
        right = all_of(chance(nu, h, a, *e) == chance(mu, h, a, *e) for a in "AB" for e in marginals)
        w.assume(defined("agree", (nu, mu, History(h)), right), "each law is the truth's marginal")
        w.assume(Vstar(nu, HALF, None, h) >= Vstar(mu, HALF, None, h), "the class is optimistic")
    w.assume(Qstar(nu, HALF, None, (), "A") > Qstar(nu, HALF, None, (), "B"), "the optimist takes A")
    yield laws.errors_end(mu, laws.optimist(T, HALF), HALF, Fraction(1, 10))


PARITY = laws.Context(0, lambda n, _, seen: None if n is None or seen["r"] else 1 - n, name="parity of the zeros")


def alternating(*zero: Fraction) -> laws.StochasticLaw:
    """The law that gives a 0 these probabilities in turn, until it sees a 1; from then on it is fair."""
    return laws.StochasticLaw(lambda n, _: {"r": FAIR if n is None else {0: zero[n], 1: 1 - zero[n]}}, PARITY)


RIVALS = alternating(Fraction(1, 3), Fraction(3, 4)), alternating(Fraction(3, 4), Fraction(1, 3))


@claim(source=ITEM, fails_if={"the coin is a biased one": {"zero": Fraction(3, 4)}})
def rivals_dominate(w: World, zero: Fraction = HALF) -> Formulas:
    """Two laws give a 0 the probabilities 1/3 and 3/4 in turn, out of step, until a 1. Each dominates a fair coin."""
    yield dominates(laws.environment(BIT, [RIVALS[w.choice("law", (0, 1))]]), iid({0: {0: zero, 1: 1 - zero}}))


@claim(source=ITEM, expect="refuted", fault="slip")
def switching(w: World) -> Formulas:
    """Where two laws each dominate a fair coin, so does the member of Ξ(T) that switches between them.

    Until the first 1, they give a 0 the probabilities 1/3 and 3/4 in turn, out of step; after it both are fair. On two
    zeros each agrees with the coin. The member ν that always takes 1/3 gives them 1/9.
    """
    yield dominates(laws.Xi(laws.LawSet(BIT, RIVALS)).switching(lambda n, _: RIVALS[n or 0], PARITY), coin)


@claim(
    source=ITEM,
    scope=Scope(rewards=2),
    repairs=[as_printed, switching],
    unchecked="The repaired theorem itself. We offer two steps towards it, the first for two laws; the almost-sure"
    " limit also needs the theorem of Blackwell and Dubins.",
    fails_if={"only the first law's variation counts": {"both": False}},
)
def repaired(w: World, both: bool = True) -> Formulas:
    """If the truth is a product over the laws' two blocks, (1 − γ)d is at most the sum of the laws' total variations.

    The blocks are the observation and the reward. Their rows are p and x in the truth, and q and y in the environment
    that is hoped for. Its next value is W/(1 − γ), and the next U exceeds that by S/(1 − γ).
    """
    p, q = (w.distribution(name, w.observations) for name in "pq")
    x, y = (w.distribution(name, w.rewards) for name in "xy")
    gamma, W, S = w.real("gamma", 0, below=1), w.function("W", 0, 1), w.function("S", 0)

    def worth(o: Observation, r: object) -> Term:
        return (1 - gamma) * r + gamma * W(o, r)

    def excess(o: Observation, r: object) -> Term:
        return q[o] * y[r] - p[o] * x[r]

    percepts = w.observations, w.rewards
    w.have(for_all(*percepts, lambda o, r: 2 * excess(o, r) * worth(o, r) <= abs(excess(o, r)) + excess(o, r)))
    w.have(for_all(*percepts, lambda o, r: abs(excess(o, r)) <= abs(p[o] - q[o]) * x[r] + q[o] * abs(x[r] - y[r])))
    hoped = sum_over(*percepts, lambda o, r: q[o] * y[r] * worth(o, r))
    met = sum_over(*percepts, lambda o, r: p[o] * x[r] * (worth(o, r) + gamma * S(o, r)))
    yield hoped - met <= (tv(p, q) + tv(x, y) if both else tv(p, q))


@claim(source=ITEM, scope=SMALL, repairs=[as_printed], fails_if={"the bound is 19/20 of this": {"c": "19/20"}})
def gap_bound(w: World, c: str = "1") -> Formulas:
    """For any agent in any environment: if V* ≤ U ≤ 1/(1 − γ) and d ≤ TV/(1 − γ), the gap is at most E Σ γᵏTV/(1 − γ).

    Here TV is any function of the history with values in [0, 1], which the sum takes k = 0, 1, … steps from now. Below,
    u is (1 − γ)U.
    """
    agent, TV, h = Agent(w), w.function("TV", 0, 1), w.history("h")
    w.assume(agent.best(h) <= agent.U(h), "optimism")
    w.assume(for_all(w.histories(), lambda g: agent.d(g) <= TV(g) / (1 - agent.gamma)), "the bound on the residual")
    w.have(for_all(w.histories(), lambda g: agent.hope(g) <= agent.coming(TV, g) / (1 - agent.gamma)))
    yield agent.gap(h) <= c * agent.coming(TV, h) / (1 - agent.gamma)

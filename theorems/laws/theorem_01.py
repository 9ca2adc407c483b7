"""Theorem 1 says that the optimist over deterministic laws errs at most |T|·ln(1/(ε(1 − γ)))/(1 − γ) times.

The fault is one of rounding only: each false law can cost a whole number H of steps, the least with γᴴ ≤ ε(1 − γ), and
for large ε the paper's allowance for one law, ln(1/(ε(1 − γ)))/(1 − γ), is below H.
"""

from fractions import Fraction
from typing import Any

from theorems.laws import HALF, PAPER, printed_bound
from theorems.laws.optimism import SMALL, Agent
from verifier import (
    Environment,
    Formula,
    Formulas,
    History,
    Term,
    V,
    World,
    all_of,
    claim,
    defined,
    exists,
    for_all,
    if_else,
    laws,
    next_step,
    reachable,
    term,
    times,
    total,
)

ITEM = PAPER.item("Theorem 1", rests_on=["Definition 1", "Definition 2"])


@claim(source=ITEM, expect="refuted", fault="slip", holds="Whenever ε(1 − γ) ≤ e⁻², given the bound K·H below.")
def as_printed(w: World) -> Formulas:
    """With γ = 0, ε = 3/4 and two laws, each saying that just one of two arms pays, some tie-break keeps the bound.

    The arms tie at first, and whichever is taken pays 0 in one of the two truths. That is one error, while the bound is
    2 ln(4/3), which is below 1. It is below 1 with logarithms to the base 2 as well. Below, the optimist breaks a tie
    towards the first arm, and π is the one that breaks it towards the last.
    """
    space, epsilon = laws.Space((0, 1), {"r": (0, 1)}), Fraction(3, 4)
    always = laws.Context(0, lambda *_: 0, reads=())
    T = laws.LawSet(space, [laws.Law(lambda _, a, k=k: {"r": int(a == k)}, always) for k in (0, 1)])  # type: ignore[misc]
    truths, bound = list(laws.M(T)), printed_bound(T, 0, epsilon)
    agents = {ties: laws.optimist(T, 0, tie_break=ties) for ties in ("first", "last")}
    yield exists(
        "ties", agents, lambda ties: all_of(laws.errors(mu, agents[ties], 0, epsilon) <= bound for mu in truths)
    )


@claim(
    source=ITEM,
    unchecked="That ln(1/γ) ≥ 2(1 − γ)/(1 + γ), a standard bound. At γ = 0, H is 1.",
    fails_if={"ε(1 − γ) is only at most 1/e": {"least": 1}},
)
def small_epsilon(w: World, least: int = 2) -> Formulas:
    """If L = ln(1/(ε(1 − γ))) is at least 2, then H ≤ L/(1 − γ). So the printed bound follows from the bound K·H.

    Write g for ln(1/γ). As H is the least number of its kind, (H − 1)g < L.
    """
    gamma, L, g, H = w.real("gamma", above=0, below=1), w.real("L", least), w.real("g", above=0), w.real("H", 1)
    w.assume(g * (1 + gamma) >= 2 * (1 - gamma), "a bound on the logarithm")
    w.assume((H - 1) * g < L, "H is least")
    yield H * (1 - gamma) <= L


def tabular() -> tuple[laws.LawSet, laws.Agent, list[Environment]]:
    """The 16 laws for 2 states, 2 actions and binary rewards; their optimist; and their 256 environments."""
    space = laws.Space((0, 1), {"s": (0, 1), "r": (0, 1)})
    T = laws.LawSet(space, laws.tabular(space, laws.Context.last("s", 0)))
    return T, laws.optimist(T, HALF), list(laws.M(T))


def corridor(length: int) -> tuple[laws.LawSet, laws.Agent, list[Environment]]:
    """A corridor ends in a fork. Action 1 leads to heaven, and one false law says that action 0 does too."""
    space = laws.Space((0, 1), {"s": [*range(length), "heaven", "hell"], "r": (0, 1)})
    state, ends = laws.Context.last("s", 0), {"heaven": {"s": "heaven", "r": 1}, "hell": {"s": "hell", "r": 0}}

    def known(s: Any, a: int) -> Any:
        return ends.get(s) or ({"s": s + 1, "r": 0} if s + 1 < length else ends["heaven"] if a else None)

    false, true = (laws.Law(end, state, at=length - 1, action=0) for end in ends.values())
    T = laws.LawSet(space, [rest := laws.Law(known, state), true, false])
    return T, laws.optimist(T, HALF), [laws.M(T).environment([rest, true], name="mu")]


@claim(source=ITEM, repairs=[as_printed], fails_if={"the bound is one less": {"less": 1}})
def repaired(w: World, less: int = 0) -> Formulas:
    """With K false laws, no deterministic tie-break errs more than K·H times, and a corridor of length H attains that.

    A corridor ends in a fork, where one false law promises that the wrong turn pays for ever. This is checked at γ =
    1/2 and ε = 1, 1/4 and 1/32, on the corridors and on all 256 truths with 2 states, 2 actions and binary rewards.
    """
    tight = w.choice("class", ("corridor", "16 tabular laws")) == "corridor"
    horizons = {epsilon: laws.effective_horizon(HALF, epsilon) for epsilon in (1, Fraction(1, 4), Fraction(1, 32))}
    T, agent, truths = tabular()
    for epsilon, H in horizons.items():
        if tight:
            T, agent, truths = corridor(H)
        for mu in truths:
            bound = defined("K", [mu], term(len(T.false_in(mu)))) * defined("H", [epsilon], term(H))
            errors = laws.worst_errors(mu, agent, HALF, epsilon)
            yield errors == bound - less if tight else errors <= bound


@claim(
    source=ITEM, scope=SMALL, repairs=[as_printed], fails_if={"the agent draws lots, and N is a mean": {"lots": True}}
)
def every_class(w: World, lots: bool = False) -> Formulas:
    """In any deterministic environment, a deterministic hopeful agent errs at most K·H times, however long it lives.

    An agent is hopeful if, on the histories that it can reach, V* ≤ U ≤ 1/(1 − γ) and d ≤ (K(h) − K(h′))/(1 − γ), for
    some U and some K ≥ 0 that at each step stays or falls by at least 1, as a count of false laws does. K is taken at
    the start, and H is any whole number with γᴴ ≤ ε(1 − γ). Below, u is (1 − γ)U.
    """
    agent, K, epsilon = Agent(w, deterministic=True, draws_lots=lots), w.function("K", 0), w.real("epsilon", above=0)
    mu, pi, gamma = agent.mu, agent.pi, agent.gamma
    m, H = (2, 1) if lots else (w.horizon("m"), w.horizon("H", at_least=0))
    if lots:  # the near miss is looked for with γ = 0 and at most one false law
        count = w.map("count", (0, 1))
        K = lambda h: term(count(h))  # noqa: E731
        w.assume(gamma <= 0)
    reached, steps = reachable(mu, pi), times(H + 1)

    def is_whole(fall: Term) -> Formula:
        return (fall >= 0) & (fall < 1).implies(fall <= 0)

    def counts(n: int, h: History) -> Term:
        """The sum of K over the next n steps."""
        return total(mu, pi, 1, None, K, h, steps=n)

    def fall(n: int, h: History) -> Term:
        """How far K falls in n steps."""
        return counts(n, h) - next_step(mu, pi, h).mean(lambda a, o, r: counts(n, h.then(a, o, r)))

    def errors(h: History) -> Term:
        return total(mu, pi, 1, m, lambda g: if_else(agent.gap(g) > epsilon, 1, 0), h)

    agent.assume_hopeful(w, K)
    w.assume(
        for_all(reached, lambda h: next_step(mu, pi, h).surely(lambda a, o, r: is_whole(K(h) - K(h.then(a, o, r)))))
    )
    w.assume(gamma**H <= epsilon * (1 - gamma))
    w.have(for_all(w.histories(), lambda h: V(mu, pi, gamma, None, h) >= 0))
    w.have(for_all(steps, reached, lambda n, h: (counts(n, h) >= 0) & (counts(n, h) <= n * K(h)) & (fall(n, h) >= 0)))
    w.have(for_all(steps, reached, lambda n, h: (fall(n, h) < 1).implies((1 - gamma) * agent.hope(h) <= gamma**n)))
    w.have(for_all(reached, lambda h: (agent.gap(h) > epsilon).implies(fall(H, h) >= 1)))
    w.have(for_all(reachable(mu, pi, before=m + 1), lambda h: errors(h) <= counts(H, h)))
    yield errors(History()) <= K(History()) * H

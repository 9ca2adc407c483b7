"""One lemma carries the repairs of Theorems 1 to 3. It is ours, and makes precise the argument that the paper sketches.

Let U ≥ V* be the optimistic value, and d = U(h) − E[r + γU(h′)] the hope that a step loses. Then the gap is at most the
expected discounted sum of the coming d. And d ≤ TV/(1 − γ), where TV is the one-step total variation between the truth
and the environment that the optimist acts on. So d ≤ 1/(1 − γ) always, and for deterministic laws d ≤ 0 unless the step
refutes a law of that environment.
"""

from collections.abc import Callable
from typing import Any

from theorems.laws import PAPER
from verifier import (
    Action,
    Environment,
    Formula,
    Formulas,
    History,
    Observation,
    Scope,
    Term,
    V,
    Vstar,
    World,
    claim,
    for_all,
    next_step,
    reachable,
    sum_over,
    total,
    tv,
)

ITEM = PAPER.item("Error analysis", rests_on=["Definition 1"])
SMALL = Scope(rewards=2, horizon=2, history=1)


class Agent:
    """Any policy π in any measure μ, with any function U = u/(1 − γ) of the history, where u is in [0, 1]."""

    def __init__(self, w: World, deterministic: bool = False, draws_lots: bool = True) -> None:
        self.mu, self.pi = (
            w.environment("mu", deterministic=deterministic),
            w.policy("pi", deterministic=not draws_lots),
        )
        self.gamma, self._u = w.real("gamma", 0, below=1), w.function("u", 0, 1)

    def U(self, h: History) -> Term:
        """The optimistic value."""
        return self._u(h) / (1 - self.gamma)

    def best(self, h: History) -> Term:
        """V*."""
        return Vstar(self.mu, self.gamma, None, h)

    def hope(self, h: History) -> Term:
        """U − V, which is at least the gap where U ≥ V*."""
        return self.U(h) - V(self.mu, self.pi, self.gamma, None, h)

    def gap(self, h: History) -> Term:
        """V* − V."""
        return self.best(h) - V(self.mu, self.pi, self.gamma, None, h)

    def d(self, h: History, nu: Environment | None = None) -> Term:
        """The residual U(h) − E[r + γU(h′)], in μ or else in `nu`."""
        step = next_step(nu or self.mu, self.pi, h)
        return self.U(h) - step.mean(lambda a, o, r: r + self.gamma * self.U(h.then(a, o, r)))

    def coming(self, f: Callable[[History], Term], h: History) -> Term:
        """E Σ γᵏ f(t + k), with no horizon."""
        return total(self.mu, self.pi, self.gamma, None, f, h)

    def assume_hopeful(self, w: World, K: Callable[[History], Term], optimistic: bool = True) -> None:
        """On the histories that it can reach, V* ≤ U, and d is at most the expected fall in K, over 1 − γ."""

        def fall(h: History) -> Term:
            return K(h) - next_step(self.mu, self.pi, h).mean(lambda a, o, r: K(h.then(a, o, r)))

        reached = reachable(self.mu, self.pi)
        if optimistic:
            w.assume(for_all(reached, lambda h: self.best(h) <= self.U(h)), "optimism")
        w.assume(for_all(reached, lambda h: self.d(h) <= fall(h) / (1 - self.gamma)), "hope is lost only with laws")


MISSES = {"U may be below V*": {"optimistic": False}, "the total variation is halved": {"share": "1/2"}}


@claim(source=ITEM, scope=SMALL, fails_if=MISSES)
def residual_bound(w: World, optimistic: bool = True, share: str = "1") -> Formulas:
    """For any policy and any U with V* ≤ U ≤ 1/(1 − γ), the gap is at most E Σ γᵏd, and d ≤ 1/(1 − γ).

    If an environment ν bears out U for one step, then d ≤ TV/(1 − γ), so d ≤ 0 where ν predicts the step as the truth
    does. And the total variation between two products is at most the sum of those between their factors.
    """
    agent, nu, h = Agent(w), w.environment("nu"), w.history("h")
    p, q = (w.distribution(name, w.observations) for name in ("p", "q"))
    x, y = (w.distribution(name, w.rewards) for name in ("x", "y"))
    if optimistic:
        w.assume(agent.best(h) <= agent.U(h), "optimism")
    w.have(for_all(w.histories(), lambda g: agent.hope(g) <= agent.coming(agent.d, g)))
    yield agent.gap(h) <= agent.coming(agent.d, h)
    yield agent.d(h) <= 1 / (1 - agent.gamma)
    truth, hoped = next_step(agent.mu, agent.pi, h), next_step(nu, agent.pi, h)

    def adds_at_most_its_excess(a: Action, o: Observation, r: Any) -> Formula:
        excess = hoped.weight(a, o, r) - truth.weight(a, o, r)
        return 2 * excess * (1 - agent.gamma) * (r + agent.gamma * agent.U(h.then(a, o, r))) <= abs(excess) + excess

    w.have(for_all(w.actions, w.observations, w.rewards, adds_at_most_its_excess))
    yield (agent.d(h, nu) <= 0).implies(agent.d(h) <= share * tv(truth, hoped) / (1 - agent.gamma))

    def apart(o: Observation, r: object) -> Term:
        return abs(p[o] * x[r] - q[o] * y[r])

    w.have(
        for_all(
            w.observations, w.rewards, lambda o, r: apart(o, r) <= abs(p[o] - q[o]) * x[r] + q[o] * abs(x[r] - y[r])
        )
    )
    yield sum_over(w.observations, w.rewards, apart) / 2 <= tv(p, q) + tv(x, y)

"""Theorem 7 as a claim at one horizon and the empty history, so that the bounded prover does all the work."""

from collections.abc import Callable

from benchmarks.instances import Identity
from verifier import Formulas, Scope, V, World, check, claim, single_bit


def prover(size: Identity) -> Callable[[], bool]:
    """The work of proving it."""
    actions, observations, rewards, horizon = range(size.actions), range(size.observations), size.rewards, size.horizon

    @claim(scope=Scope(size.actions, size.observations, len(rewards), horizon))
    def one_bit(w: World) -> Formulas:
        """One reward bit keeps the value when neither environment nor policy reads past rewards."""
        mu = w.environment("mu", reads_rewards=False, actions=actions, observations=observations, rewards=rewards)
        pi, gamma = w.policy("pi", reads_rewards=False, actions=actions), w.real("gamma", 0, 1)
        yield V(single_bit(mu), pi, gamma, horizon) == V(mu, pi, gamma, horizon)

    def work() -> bool:
        result = check(one_bit)
        if result.verdict != "proved":
            raise RuntimeError(f"the identity is {result.verdict}: {result.reason}")
        return True

    return work

"""Importance sampling estimates the value of a target policy π from a run of a behaviour policy b.

The ordinary estimator weighs the whole return by the whole run's likelihood ratio. The per-decision one weighs each
reward by the ratio up to its own step.
"""

from collections.abc import Callable

from theorems.cautions import CAUTIONS
from verifier import Formulas, History, P, Scope, Term, V, World, chance, claim, for_all, runs, sum_over, times

ITEM, SCOPE = CAUTIONS.item("Importance sampling"), Scope(observations=1, rewards=2, horizon=2)


def estimators(w: World, covers: bool = True) -> tuple[Term, Callable[[History], Term], Callable[[History], Term]]:
    """The value of π, and its two estimators as functions of a run."""
    mu, pi, b = w.environment("mu"), w.policy("pi"), w.policy("b")
    gamma, m = w.real("gamma", 0, 1), w.horizon("m")
    if covers:
        covered = for_all(
            w.histories(before=m), w.actions, lambda h, a: (chance(pi, h, a) > 0).implies(chance(b, h, a) > 0)
        )
        w.assume(covered, "the behaviour covers the target")

    def ordinary(h: History) -> Term:
        return P(pi, h) / P(b, h) * sum_over(times(m), lambda t: gamma**t * h[t].reward)

    def per_decision(h: History) -> Term:
        return sum_over(times(m), lambda t: P(pi, h[: t + 1]) / P(b, h[: t + 1]) * gamma**t * h[t].reward)

    return V(mu, pi, gamma, m), ordinary, per_decision


@claim(source=ITEM, scope=SCOPE, expect="refuted")
def per_decision_variance(w: World) -> Formulas:
    """Per-decision importance sampling never has the greater variance."""
    _, ordinary, per_decision = estimators(w)
    run = runs(w.environment("mu"), w.policy("b"), w.horizon("m"))
    yield run.variance(per_decision) <= run.variance(ordinary)


@claim(source=ITEM, scope=SCOPE, fails_if={"the behaviour need not cover the target": {"covers": False}})
def unbiased(w: World, covers: bool = True) -> Formulas:
    """Both estimators are unbiased, if the behaviour may take each action that the target may."""
    value, ordinary, per_decision = estimators(w, covers)
    run = runs(w.environment("mu"), w.policy("b"), w.horizon("m"))
    yield run.mean(ordinary) == value
    yield run.mean(per_decision) == value

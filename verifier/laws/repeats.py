"""Dominance by an estimator along one step that repeats for ever."""

from typing import Any

from verifier.core import belief
from verifier.core.aliases import Action
from verifier.core.environment import Environment
from verifier.core.history import ANY, History, Step, make_step
from verifier.errors import IllFormed
from verifier.language.quantities import chance
from verifier.language.tables import Certified, Tables
from verifier.language.terms import Formula, defined
from verifier.laws.classes import environment
from verifier.laws.estimators import Estimator
from verifier.scalars import tape
from verifier.scalars.symbolic import Scalar, exact, is_nil, is_number

Urn = dict[Scalar, Scalar]
ROWS_SHOWN = 4


def dominates_repeating(law: Estimator, mu: Environment, action: Action, reward: object) -> Formula:
    """For some c > 0 and every n, `law` gives n repeats of a step at least c times the probability that `mu` does.

    Dominance implies it. `law` is an estimator of the one feature, the reward; the step must leave `mu` as it was.
    """
    if not isinstance(law, Estimator) or law.urn is None or len(law.space.features) > 1:
        raise IllFormed("expected an estimator with one set of counts, in a space whose only feature is the reward")
    xi, step = environment(law.space, [law], name=law.name or "xi"), make_step(action, 0, reward)
    urn = {exact(letter): weight for letter, weight in law.urn.items()}
    leaf = _Repeating("dominates_repeating", urn, xi, mu, step, meaning=_dominates)
    return defined(leaf.op, (xi, mu, step), leaf)


def _dominates(urn: Urn, xi: Environment, mu: Environment, step: Step) -> bool:
    """After n repeats the estimator gives the step (w + n)/(W + n), where w is its weight and W that of all letters.

    That tends to 1, and so passes any rate below 1; but if w < W, the product of those terms tends to 0.
    """
    rate = belief.probability(mu, History([step]))
    if not all(map(is_number, [rate, *urn.values()])):
        tape.concretise("dominance was asked of an estimator or an environment with symbols")
    if is_nil(belief.probability(xi, History([step]))):
        raise IllFormed(f"{xi.recipe.name} has no reward {step.reward}")
    if is_nil(belief.probability(mu, History([step._replace(reward=ANY)]))):
        raise IllFormed(f"{mu.recipe.name} never gives the step to repeat, whose observation is 0")
    starts = {start.state: start.weight for start in mu.start}
    if mu.signed or list(starts.values()) != [1] or belief.advance(mu, starts, step).keys() - starts:
        raise IllFormed(f"{mu.recipe.name} must start in one state, and stay there on the step that repeats")
    return rate < 1 or len(urn) == 1


class _Repeating(Certified):
    __slots__ = ()

    def written(self, tables: Tables) -> list[Any]:
        urn, xi, mu, step = self.args
        belief.probability(tables.environment(xi), History([step] * ROWS_SHOWN))
        belief.probability(tables.environment(mu), History([step]))
        tables.environment(xi).table["urn"] = {str(reward): str(weight) for reward, weight in urn.items()}
        return [self.op, {"upper": tables.name(xi), "lower": tables.name(mu), "step": tables.step(step)}]

    def reason(self) -> tuple[Formula, str]:
        urn, xi, mu, step = self.args
        own, whole = urn[step.reward], sum(urn.values())
        return chance(xi, (), *step) >= chance(mu, (), *step), (
            f"After n repeats the estimator gives the step the probability (n + {own})/(n + {whole}), where the truth"
            " gives it 1. The shortfalls have an infinite sum, so the ratio tends to 0 and no constant will do."
        )

"""Dominance by an estimator along one step that repeats for ever, decided from its prediction at a symbolic count."""

from itertools import zip_longest
from typing import Any

from verifier import replay
from verifier.core import belief
from verifier.core.environment import Environment
from verifier.core.history import ANY, History, Step, make_step
from verifier.errors import IllFormed
from verifier.language.quantities import chance
from verifier.language.tables import Tables
from verifier.language.terms import Formula, defined
from verifier.laws.classes import environment
from verifier.laws.estimators import Estimator
from verifier.scalars import tape
from verifier.scalars.polynomials import Polynomial, Ring
from verifier.scalars.symbolic import ZERO, Scalar, Variable, is_nil, is_number, variables


def dominates_repeating(law: Estimator, mu: Environment, action: Any, reward: Any) -> Formula:
    """For some c > 0 and every n, `law` gives n repeats of a step at least c times the probability that `mu` does.

    Dominance implies it. `law` is an estimator of the one feature, the reward; the step must leave `mu` as it was.
    """
    if not isinstance(law, Estimator) or law.having_seen is None or len(law.space.features) > 1:
        raise IllFormed("expected an estimator with one set of counts, in a space whose only feature is the reward")
    xi, step = environment(law.space, [law], name=law.name or "xi"), make_step(action, 0, reward)
    leaf = Formula("dominates_repeating", law, xi, mu, step, meaning=lambda *given: _Ratio(*given).stays_positive())
    return defined(leaf.op, (xi, mu, step), leaf)


def first_step(_law: Estimator, xi: Environment, mu: Environment, step: Step) -> Formula:
    """For a reader: the ratio of the two probabilities falls from the first step on."""
    return chance(xi, (), *step) >= chance(mu, (), *step)


class _Ratio:
    """After n repeats, the estimator gives the step the probability `top`/`bottom`, and μ gives it `rate`."""

    def __init__(self, law: Estimator, _xi: Environment, mu: Environment, step: Step) -> None:
        assert law.having_seen is not None
        n = Variable("n", ">=")
        with tape.recording():  # the count is not drawn, and no count is negative, so its conditions all hold
            later = environment(law.space, [law.having_seen(step.reward, n)])
            predicted = belief.chance(later, History(), step)
        self.rate = belief.probability(mu, History([step]))
        if not is_number(self.rate) or any(variable is not n for variable in variables([predicted])):
            tape.concretise("dominance was asked of an estimator or an environment with symbols")
        if is_nil(belief.probability(mu, History([step._replace(reward=ANY)]))):
            raise IllFormed(f"{mu.recipe.name} never gives the step to repeat, whose observation is 0")
        starts = {start.state: start.weight for start in mu.start}
        if (
            len(mu.start) != 1
            or mu.signed
            or mu.start[0].weight != 1
            or belief.advance(mu, starts, step).keys() - starts
        ):
            raise IllFormed(f"{mu.recipe.name} must start in one state, and stay there on the step that repeats")
        self.ring = Ring([n])
        self.top, self.bottom = self.ring.lowest_terms(self.ring.quotient(predicted))

    def coefficients(self, polynomial: Polynomial) -> list[Scalar]:
        """From the constant up."""
        by_degree = {sum(k for _, k in powers): c for c, powers in self.ring.terms(polynomial)}
        return [by_degree.get(k, ZERO) for k in range(max(by_degree, default=-1) + 1)]

    def stays_positive(self) -> bool:
        """Gauss's test: a product of positive rational terms tends to 0 just if they fall short of 1 by order 1/n."""
        top, bottom = self.coefficients(self.top), [self.rate * c for c in self.coefficients(self.bottom)]
        leading = list(zip_longest(top, bottom, fillvalue=ZERO))[:-3:-1]
        return [a for a, _ in leading] >= [b for _, b in leading]


def certificate(tables: Tables, law: Estimator, xi: Environment, mu: Environment, step: Step) -> dict[str, Any] | None:
    """The least power p, with a slope a, for which induction on n gives (ξ/μ)ᵖ ≤ 1/(an + 1)."""
    ratio = _Ratio(law, xi, tables.environment(mu), step)
    if ratio.stays_positive():
        return None
    top, bottom = ratio.coefficients(ratio.top), ratio.coefficients(ratio.bottom)
    belief.probability(tables.environment(xi), History([step] * (len(top) + len(bottom))))
    ring, n = ratio.ring, ratio.ring.atoms[0]
    above, below = ring.scalar(ratio.top), ratio.rate * ring.scalar(ratio.bottom)
    for power in range(1, replay.MAX_POWER + 1):
        slope = (ratio.rate * bottom[0] / top[0]) ** power - 1
        margin, _ = ring.quotient(below**power * (slope * n + 1) - above**power * (slope * n + slope + 1))
        if slope > 0 and all(c >= 0 for c in ratio.coefficients(margin)):
            machines = {"upper": tables.name(xi), "lower": tables.name(mu), "step": tables.step(step)}
            polynomials = {"top": list(map(str, top)), "bottom": list(map(str, bottom))}
            return {**machines, **polynomials, "power": power, "slope": str(slope)}
    return None

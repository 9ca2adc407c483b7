"""The audit of a model: what its agent loses by seeing one bit of each reward, or nothing."""

from typing import NamedTuple

from verifier.analysis.bounds import Bounds, Gap
from verifier.analysis.independence import MAX_WORK, Independence, reward_independence
from verifier.analysis.optimum import optimum
from verifier.analysis.visibility import SIGHTS, Rescaling, reward_range, seeing
from verifier.core.belief import Weights, posterior
from verifier.core.discount import geometric
from verifier.core.environment import Environment
from verifier.core.recipe import clear_caches
from verifier.core.tabular import Tabular
from verifier.core.value import value
from verifier.scalars.symbolic import Scalar


class Audit(NamedTuple):
    """Whether rewards can tell the agent anything, and the optimal value by what it sees of them.

    Each sight is in `values` or in `bounds`. `beliefs` has the chance of each state after each history of the witness.
    """

    independence: Independence
    beliefs: list[Weights]
    rescaling: Rescaling
    values: dict[str, Scalar]
    bounds: dict[str, Bounds]

    def span(self, sight: str) -> tuple[Scalar, Scalar]:
        """The least and the most that the optimal value can be."""
        return self.bounds[sight][:2] if sight in self.bounds else (self.values[sight],) * 2

    @property
    def loss(self) -> tuple[Scalar, Scalar]:
        """The least and the most that one bit can lose against the whole reward."""
        bit, whole = self.span("bit"), self.span("reward")
        return whole[0] - bit[1], whole[1] - bit[0]


def audit(environment: Environment, rate: Scalar, horizon: int | None, gap: Gap, max_work: int = MAX_WORK) -> Audit:
    """For a finite `environment`."""
    independence, beliefs = reward_independence(environment, max_work), []
    for history in independence.witness[:2] if independence.witness else ():
        parts, divisor = posterior(environment, history)
        beliefs.append({state: weight / divisor for part in parts.values() for state, weight in part.items()})
    values: dict[str, Scalar] = {}
    bounds: dict[str, Bounds] = {}
    if isinstance(environment, Tabular):  # an agent that sees the state learns nothing from a reward
        values = dict.fromkeys(SIGHTS, value(environment, None, geometric(rate), horizon))
    for sight in () if values else SIGHTS:
        if independence.holds and bounds:  # then the three values are equal, and one search serves them all
            bounds[sight] = next(iter(bounds.values()))
            continue
        found, _ = optimum(seen := seeing(environment, sight), rate, horizon, gap, max_work)
        clear_caches(seen)  # one history graph at a time
        if found.bounds:
            bounds[sight] = found.bounds
        elif found.value is not None:
            values[sight] = found.value
    return Audit(independence, beliefs, reward_range(environment), values, bounds)

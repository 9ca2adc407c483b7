"""What an agent sees of its rewards (nothing, one bit, or all of each), and the rescaling that one bit needs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verifier.analysis.integer_table import reachable
from verifier.constructions.rules import Outcome, rule
from verifier.constructions.single_bit import channel, hidden_reward
from verifier.core.aliases import State
from verifier.core.environment import Branch, Environment
from verifier.errors import InputError
from verifier.scalars.symbolic import ONE, ZERO, Scalar, as_number, is_number, power, total

SIGHTS = "nothing", "bit", "reward"


class Rescaling(NamedTuple):
    """The reward r becomes a bit with mean (r − low)/(high − low); if high = low, the bit is always 0."""

    low: Scalar
    high: Scalar

    def original_value(self, value: Scalar, rate: Scalar, horizon: int | None) -> Scalar | None:
        """A `value` of the bits at the discount `rate`, in the units of the rewards.

        None for a total with no horizon, if a bit of 0 does not stand for a reward of 0.
        """
        if horizon is None and is_number(rate) and rate == 1:
            return None if self.low else self.high * value
        steps = weight_of_steps(rate, horizon)
        return self.low * steps + (self.high - self.low) * value


def weight_of_steps(rate: Scalar, steps: int | None) -> Scalar:
    """1 + γ + … + γ^(steps − 1)."""
    if steps is None:
        return 1 / (1 - rate)
    if not is_number(rate):
        return total(power(rate, t) for t in range(steps))
    return ONE * steps if rate == 1 else (1 - power(rate, steps)) / (1 - rate)


def _rows(environment: Environment, states: Iterable[State]) -> list[tuple[Branch, ...]]:
    """Where there is no action, the run ends as it does after an empty row."""
    return [row for state in states for row in [environment.step(state, a) for a in environment.allowed(state)] or [()]]


def reward_range(environment: Environment) -> Rescaling:
    """The least and the greatest reward that can occur. Missing mass pays 0, which therefore counts."""
    states = reachable(environment)
    rewards = [b.reward for row in _rows(environment, states) for b in row] + [ZERO] * loses_mass(environment, states)
    if not all(map(is_number, rewards)):
        raise InputError("the range of the rewards depends on the symbols; give them values")
    return Rescaling(min(rewards), max(rewards))


def loses_mass(environment: Environment, states: Iterable[State]) -> bool:
    """Whether the start, or a row of one of `states`, may sum to less than 1."""
    masses = (total([branch.probability for branch in row]) for row in _rows(environment, states))
    return not _is_one(total(start.weight for start in environment.start)) or not all(map(_is_one, masses))


def _is_one(mass: Scalar) -> bool:
    return as_number(mass) == ONE


@rule
def rescaled(b: Outcome, low: Scalar, high: Scalar) -> Iterator[Outcome]:
    """Pay the reward moved from [low, high] to [0, 1]."""
    yield b.but(reward=(b.reward - low) / (high - low) if high != low else 0)


@rule
def paid_back(b: Outcome, low: Scalar, high: Scalar) -> Iterator[Outcome]:
    """Pay the reward moved from [0, 1] to [low, high], and show what was shown."""
    yield b.but(reward=low + (high - low) * b.reward, shown=b.shown)


def binarised(source: Environment, rescaling: Rescaling) -> Environment:
    """`source`, paying and showing one Bernoulli bit whose mean is the rescaled reward."""
    return channel(rescaled(source, *rescaling))


def seeing(source: Environment, sight: str) -> Environment:
    """`source` for an agent that sees "nothing" of each reward, one "bit", or the "reward". Values keep their units."""
    if sight == "nothing":
        return hidden_reward(source)
    if sight == "bit":
        rescaling = reward_range(source)
        return paid_back(binarised(source, rescaling), *rescaling)
    if sight != "reward":
        raise InputError(f"an agent sees nothing, bit or reward, not {sight}")
    return source

"""Rewards of one bit, and what the agent is shown of a reward."""

from collections.abc import Callable, Iterator
from typing import Any

from verifier.constructions.rules import AsIf, Outcome, Transformed, rule
from verifier.core.environment import Environment
from verifier.core.frozen import freeze
from verifier.core.history import BLANK
from verifier.core.policy import Policy
from verifier.core.recipe import construction


def _bernoulli(b: Outcome) -> Iterator[Outcome]:
    yield b.but(reward=1, chance=b.reward)
    yield b.but(reward=0, chance=1 - b.reward)


@construction
def single_bit(source: Environment) -> Environment:
    """Pay a bit whose mean is the reward, then go on as if the source had shown that bit."""
    return AsIf(source, _bernoulli)


@rule
def channel(b: Outcome) -> Iterator[Outcome]:
    """Pay a bit whose mean is the reward. The source goes on from the reward that it really drew."""
    return _bernoulli(b)


@rule
def pushforward(b: Outcome, code: Callable[[Any], object]) -> Iterator[Outcome]:
    """Pay `code(reward)`. The source goes on from the reward that it really drew."""
    yield b.but(reward=code(b.reward))


@construction
def rewarded(source: Environment, rewards: Callable[[Any], Any]) -> Environment:
    """Pay a reward drawn from `rewards(observation)`, which maps rewards to probabilities, in place of the source's."""
    rewards, own = freeze(rewards), object()

    def draw(b: Outcome) -> list[Outcome]:
        row = rewards(b.observation)
        entries = row._rewards(own) if hasattr(type(row), "_rewards") else row.items()  # it may be of any length
        return [b.but(reward=reward, chance=chance) for reward, chance in entries]

    return Transformed(source, draw)


@rule
def hidden_reward(b: Outcome) -> Iterator[Outcome]:
    """Pay the reward, and show nothing of it."""
    yield b.but(shown=BLANK)


@rule
def observed_reward(b: Outcome) -> Iterator[Outcome]:
    """Copy the reward shown into the observation, which becomes the pair (observation, reward)."""
    yield b.but(observation=(b.observation, b.shown))


@construction
def reading_observed_reward(policy: Policy) -> Policy:
    """`policy`, for an environment made by `observed_reward`: it takes its reward from the observation."""
    return Policy(policy.act, lambda memory, action, pair, _: policy.update(memory, action, *pair), policy.start)

"""What a draw ranges over. A witness states each domain, and replay holds the drawn object against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from verifier.language.stores import Shape
from verifier.scalars.symbolic import Scalar

Letters: TypeAlias = Sequence[object]
Alphabets: TypeAlias = Sequence[Letters]
"""Actions, observations and rewards."""
MAP = "map with finitely many values"


@dataclass(frozen=True, eq=False)
class Reals:
    """A real, or a function with real values, between two bounds. A sign is ">=", ">", or "" for no bound."""

    low: Scalar | None = None
    low_sign: str = ""
    high: Scalar | None = None
    high_sign: str = ""

    @property
    def shape(self) -> Shape:
        """What a store is asked for: the distance from the one bound, or the shares of the way between the two."""
        signs = tuple(sign for sign in (self.low_sign, self.high_sign) if sign)
        return Shape(signs or ("",), row=len(signs) == 2)

    def value(self, numbers: Sequence[Scalar]) -> Scalar:
        """The real that `numbers`, of this `shape`, stand for."""
        x = numbers[0]
        if self.low is None:
            return x if self.high is None else self.high - x
        return self.low + (x if self.high is None else (self.high - self.low) * x)


@dataclass(frozen=True, eq=False)
class Distributions:
    """A distribution over `outcomes`, or a function whose values are such."""

    outcomes: Letters
    semimeasure: bool = False
    positive: bool = False

    @property
    def shape(self) -> Shape:
        """What a store is asked for: each outcome's probability, and then any missing mass."""
        return Shape((">" if self.positive else ">=",) * len(self.outcomes) + (">=",) * self.semimeasure, row=True)


@dataclass(frozen=True, eq=False)
class Environments:
    """A function of the history; or if `states` is a number, a machine with that many hidden states."""

    alphabets: Alphabets
    semimeasure: bool
    deterministic: bool
    reads_rewards: bool
    states: int | None


@dataclass(frozen=True, eq=False)
class Policies:
    """A function of the history; or if `stationary`, of the last observation. Before any, it reads `opening`."""

    actions: Letters
    deterministic: bool
    reads_rewards: bool
    stationary: bool
    opening: object


@dataclass(frozen=True, eq=False)
class Options:
    """One of `options`, or a function with such values. At the argument x, a case picks it under the key (name, x)."""

    options: Letters


@dataclass(frozen=True, eq=False)
class Horizons:
    """A whole number."""

    at_least: int


@dataclass(frozen=True, eq=False)
class Histories:
    """Steps over three alphabets; fewer than `before`, if that is a number."""

    alphabets: Alphabets
    before: int | None


@dataclass(frozen=True, eq=False)
class MDP:
    """A finite MDP. Its parts are the draws of these names: two functions of a state and an action, and a real."""

    states: Letters
    actions: Letters
    transitions: str
    rewards: str
    discount: str


Domain: TypeAlias = Reals | Distributions | Environments | Policies | Options | Horizons | Histories | MDP

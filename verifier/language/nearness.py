"""What `within=(mu, epsilon, m)` assumes of a drawn environment."""

from collections.abc import Iterable
from itertools import product
from math import prod
from typing import Any

from verifier.core.aliases import Action
from verifier.core.environment import Environment
from verifier.core.history import HistoryLike, Step
from verifier.core.unfolding import limits
from verifier.errors import IllFormed, TooLarge
from verifier.language.drawn import DrawnEnvironment
from verifier.language.quantities import as_horizon, chance
from verifier.language.terms import Formula, Term, all_of, defined
from verifier.scalars.symbolic import NumberLike

NAME = "one-step total variation"


class Nearness:
    """`nu` is within `epsilon` of `mu` after each history shorter than `m`, whatever its letters.

    Finitely many histories matter to a formula: those over the `letters` of `nu`, and others that it asks about.
    """

    def __init__(self, nu: Environment, letters: Any, mu: Environment, epsilon: NumberLike, m: Any) -> None:
        if as_horizon(m) is None:
            raise IllFormed("within= needs a horizon")
        self._nu, self._letters, self._mu, self._epsilon, self._m = nu, letters, mu, epsilon, m

    def on_own_letters(self) -> Formula:
        """The assumption, at the histories that `nu` itself can give."""
        steps, most = prod(map(len, self._letters)), limits.get().runs
        if steps ** min(self._m - 1, most.bit_length()) > most:
            raise TooLarge(f"the limit for within= is {most} histories; shorten its horizon")
        return self._at(h for length in range(self._m) for h in product(product(*self._letters), repeat=length))

    def elsewhere(self) -> Formula | None:
        """The assumption, at the other histories that either environment has been asked about so far."""
        own, actions = set(product(*self._letters)), self._letters[0]
        drawn = (machine for machine in (self._nu, self._mu) if isinstance(machine, DrawnEnvironment))
        asked = {h: None for machine in drawn for h, _ in machine._rows if len(h) < self._m and not own.issuperset(h)}
        others = [h for h in asked if all(isinstance(step, Step) and step.action in actions for step in h)]
        return self._at(others) if others else None

    def _at(self, pasts: Iterable[Any]) -> Formula:
        close = all_of(self._distance(h, a) <= self._epsilon for h in pasts for a in self._letters[0])
        return defined("within", (self._mu, self._nu, self._epsilon, self._m), close)

    def _distance(self, h: HistoryLike, a: Action) -> Term:
        mu, nu, percepts = self._mu, self._nu, list(product(*self._letters[1:]))
        gaps = [chance(mu, h, a, *e) - chance(nu, h, a, *e) for e in percepts]
        elsewhere = chance(mu, h, a) - sum(chance(mu, h, a, *e) for e in percepts)
        return (sum(map(abs, gaps)) + elsewhere + abs(chance(mu, h, a) - chance(nu, h, a))) / 2

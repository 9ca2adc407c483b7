"""Whether ξ(code(h)) ≥ c·μ(h) for some c > 0 and all h, between finite-state environments.

The question is undecidable in general. Here the two are run side by side, keeping the least ratio seen at each pair of
beliefs. If that settles, its least value is the constant. If some loop shrinks ξ faster than μ, there is none.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from verifier.core import belief
from verifier.core.belief import Weights
from verifier.core.environment import Environment
from verifier.core.history import History, Step, coded
from verifier.errors import InputError
from verifier.scalars.symbolic import ONE, ZERO, Scalar, is_number

MAX_HISTORIES, MAX_LENGTH = 2_000, 200


class Cycle(NamedTuple):
    """On `prefix` and then `loop` n times, ξ/μ is at most a constant times `factor`ⁿ, and `factor` is below 1."""

    prefix: History
    loop: History
    factor: Scalar


class Dominance(NamedTuple):
    """A `constant` that works, or a `cycle` that shows that none does; neither, if the search ran out."""

    constant: Scalar | None = None
    cycle: Cycle | None = None


class _Trail(NamedTuple):
    xi: Weights
    mu: Weights
    history: History
    parent: _Trail | None


def dominance(xi: Environment, mu: Environment, code: Callable[[Any], object] | None = None) -> Dominance:
    """Decide whether `xi` dominates `mu`, after `code` has mapped the rewards of each history."""
    if xi.signed or mu.signed:
        raise InputError("dominance is between environments, not signed kernels")
    own, others = belief.openings(xi), belief.openings(mu)
    roots = [_Trail(own.get(seen, {}), part, History((), seen), None) for seen, part in others.items()]
    whole = _compare(xi, mu, code, roots)
    if whole != Dominance() or len(roots) != 1:
        return whole
    # One start state alone gives a lower bound, and may have finitely many beliefs where the mixture does not.
    singles = (_compare(xi, mu, code, [roots[0]._replace(xi={s: w})]).constant for s, w in roots[0].xi.items())
    return Dominance(max(filter(None, singles), default=None))


def _compare(xi: Environment, mu: Environment, code: Callable[[Any], object] | None, roots: list[_Trail]) -> Dominance:
    least: dict[Hashable, Scalar] = {}
    waiting = deque(roots)
    for _ in range(MAX_HISTORIES):
        if not waiting:
            return Dominance(min(least.values(), default=ONE))
        if len((trail := waiting.popleft()).history) > MAX_LENGTH:
            break
        if not all(map(is_number, [*trail.xi.values(), *trail.mu.values()])):
            raise InputError("dominance is decided between environments whose probabilities are numbers")
        if not trail.xi:
            return Dominance(cycle=Cycle(trail.history, History(), ZERO))
        (top, first), (bottom, second) = belief.normalise(trail.xi), belief.normalise(trail.mu)
        key = belief.identity(first), belief.identity(second)
        if key in least and least[key] <= top / bottom:
            continue
        least[key] = top / bottom
        if cycle := _closing_loop(trail):
            return Dominance(cycle=cycle)
        for action in mu.actions:
            for o, r in {(b.observation, b.shown): None for state in trail.mu for b in mu.step(state, action)}:
                step = Step(action, o, r)
                weights = belief.advance(xi, trail.xi, coded(step, code)), belief.advance(mu, trail.mu, step)
                waiting.append(_Trail(*weights, History((*trail.history, step), trail.history.opening), trail))
    return Dominance()


def _closing_loop(end: _Trail) -> Cycle | None:
    """A loop back to an earlier history, round which each weight of ξ shrinks by more than any weight of μ."""
    start = end.parent
    while start is not None:
        if end.xi.keys() <= start.xi.keys() and start.mu.keys() <= end.mu.keys():
            most = max(weight / start.xi[state] for state, weight in end.xi.items())
            least = min(end.mu[state] / weight for state, weight in start.mu.items())
            if most < least:
                return Cycle(start.history, History(end.history[len(start.history) :]), most / least)
        start = start.parent
    return None

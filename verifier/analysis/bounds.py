"""Exact lower and upper bounds on the optimal value of a finite environment whose states are hidden."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from verifier.analysis.integer_table import reachable
from verifier.analysis.visibility import weight_of_steps
from verifier.core.belief import openings
from verifier.core.controller import Controller, Node, Percept
from verifier.core.environment import Environment
from verifier.core.reach import closure
from verifier.core.unfolding import MAX_HORIZON, limits
from verifier.errors import IllFormed, InputError, TooLarge
from verifier.scalars.conversion import parse_number
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, exact, total
from verifier.solvers.systems import all_numbers

if TYPE_CHECKING:
    from verifier.solvers.pomdp.problem import Problem
    from verifier.solvers.pomdp.search import Found

MAX_STATES = 20_000
MAX_LAYERS = 2_000
"""A longer horizon is cut into equal parts, each bounded by the best and the worst state to start it in."""
MAX_RATE = 1 - Rational(1, 10**7)
"""With no horizon and a discount above this, rounding would swamp the bounds."""
FADED = Rational(1, 10**4)
"""A horizon at which the discount has come down to this is searched as if there were none."""
FLOATS_A_STEP = 500
"""How many operations on floats count as one step of work."""


class Gap(NamedTuple):
    """How far apart the bounds may be: a `size` in the units of the value, or if `relative`, a share of the value."""

    size: Scalar = ONE / 100
    relative: bool = True

    @staticmethod
    def of(given: Any) -> Gap:
        """From a number, or from text such as "0.5%"."""
        share = isinstance(given, str) and given.strip().endswith("%")
        gap = Gap(parse_number(given.strip()[:-1]) / 100) if share else Gap(exact(given), False)
        if not all_numbers([gap.size]) or gap.size <= 0:
            raise IllFormed("the gap between the bounds is a number above 0, or a percentage such as 1%")
        return gap

    def allowed(self, lower: Scalar, upper: Scalar, spread: Scalar) -> Scalar:
        """Where the bounds enclose 0, a share is one of the `spread` of the rewards."""
        if not self.relative:
            return self.size
        return self.size * (spread if lower <= 0 <= upper else min(abs(lower), abs(upper)))


class Bounds(NamedTuple):
    """`lower` ≤ the optimum ≤ `upper`. They are `close` if they are as near as was asked."""

    lower: Scalar
    upper: Scalar
    close: bool


class _Model:
    """`environment` with numbered states and blocks. Missing mass goes to one more state, which pays 0."""

    def __init__(self, environment: Environment) -> None:
        place = {state: i for i, state in enumerate(reachable(environment, MAX_STATES))}
        self.actions, end = environment.actions, len(place)
        self.cells: dict[tuple[int, int, int], Scalar] = {}
        self.percepts: list[Percept | None] = []
        self.edges, self.means, paid = [0], [[ZERO] * len(self.actions) for _ in range(end + 1)], set()
        self.starts = {seen: {place[s]: w for s, w in part.items()} for seen, part in openings(environment).items()}
        _need_numbers([start.weight for start in environment.start])
        for a, action in enumerate(self.actions):
            blocks: dict[Percept | None, int] = {None: self.edges[-1]}
            for state, i in place.items():
                row = environment.step(state, action)
                _need_numbers([x for branch in row for x in (branch.probability, branch.reward)])
                for observation, reward, chance, to, shown in row:
                    cell = i, blocks.setdefault((observation, shown), self.edges[-1] + len(blocks)), place[to]
                    self.cells[cell] = self.cells.get(cell, ZERO) + chance
                    self.means[i][a] += chance * reward
                    paid.add(reward)
                if missing := 1 - total([branch.probability for branch in row]):
                    self.cells[i, blocks[None], end] = missing
            self.percepts += blocks
            self.edges.append(len(self.percepts))
        if any(to == end for _, _, to in self.cells):
            self.cells |= {(end, first, end): ONE for first in self.edges[:-1]}
            paid.add(ZERO)
        else:
            self.means.pop()
        self.masses = [total(weights.values()) for weights in self.starts.values()]
        self.low, self.high = min(map(min, self.means)), max(map(max, self.means))
        self.spread = max(paid) - min(paid)

    def problem(self, rate: Scalar, unit: Scalar) -> Problem:
        """With values counted in `unit`, above what the least reward would give."""
        from verifier.solvers.pomdp.problem import Problem

        rewards = [[(mean - self.low) / unit for mean in row] for row in self.means]
        parts = zip(self.starts.values(), self.masses, strict=True)
        roots = [[weights.get(i, ZERO) / mass for i in range(len(rewards))] for weights, mass in parts]
        return Problem(self.cells, self.edges, rewards, roots, rate)

    def controller(self, found: Found, again: bool) -> Controller:
        """The nodes that the start leads to. After the last layer it starts `again`, or else stays as it is."""
        layers, endless = found.layers, not again and len(found.layers) == 1

        def following(node: tuple[int, int]) -> dict[Percept, tuple[int, int]]:
            t, i = node
            a, targets = int(layers[t].actions[i]), layers[t].following[i].tolist()
            blocks = [(self.percepts[k], targets[k]) for k in range(self.edges[a], self.edges[a + 1])]
            if t + 1 < len(layers) or endless:
                return {percept: (0 if endless else t + 1, j) for percept, j in blocks if percept}
            return {percept: (0, found.restart) for percept, _ in blocks if percept and again}

        roots, most = [(0, node) for node in found.nodes], sum(len(layer.actions) for layer in layers)
        used = {node: k for k, node in enumerate(closure(roots, lambda node: following(node).values(), "", "", most))}
        nodes = [
            Node(self.actions[layers[t].actions[i]], {percept: used[to] for percept, to in following((t, i)).items()})
            for t, i in used
        ]
        return Controller(dict(zip(self.starts, map(used.__getitem__, roots), strict=True)), nodes)


def _need_numbers(scalars: list[Scalar]) -> None:
    if not all_numbers(scalars):
        raise InputError("bounds on an optimal value need numbers; give the symbols values")


def find_bounds(
    environment: Environment, rate: Scalar, horizon: int | None, gap: Gap, max_work: int
) -> tuple[Bounds, Callable[[], Controller]]:
    """Bounds within `gap`, or the best that `max_work` buys; and a controller that earns at least the lower one."""
    _need_numbers([rate])
    if horizon is None and rate > MAX_RATE:
        raise TooLarge(f"with no horizon, bounds need a discount of at most {MAX_RATE}; give a horizon")
    if horizon is not None and horizon > MAX_HORIZON and (rate > MAX_RATE or _faded(rate, MAX_HORIZON) > FADED):
        raise TooLarge(f"with this discount the limit for a horizon is {MAX_HORIZON} steps; shorten it")
    model = _Model(environment)
    if horizon is None or (rate <= MAX_RATE and _faded(rate, horizon) <= FADED):
        answer = _search(model, rate, horizon, None, gap, max_work)
        if answer is not None:
            return answer
    assert horizon is not None
    answer = _search(model, rate, horizon, horizon // -(-horizon // MAX_LAYERS), gap, max_work)
    assert answer is not None
    return answer


def _faded(rate: Scalar, steps: int) -> Scalar:
    """A short fraction that is at least `rate` to the power `steps`."""
    result, grain = ONE, 1 << 200
    for bit in bin(steps)[2:]:
        result = Rational(math.ceil(result**2 * (rate if bit == "1" else 1) * grain), grain)
    return result


def _search(
    model: _Model, rate: Scalar, horizon: int | None, steps: int | None, gap: Gap, max_work: int
) -> tuple[Bounds, Callable[[], Controller]] | None:
    """By a search over `steps` steps. None if that is no end, and what follows the horizon would spoil the gap."""
    from verifier.solvers.pomdp.search import Search

    mass, width = total(model.masses), model.high - model.low
    unit, base = (width or ONE) * weight_of_steps(rate, steps), model.low * weight_of_steps(rate, steps)
    below = above = parts = ZERO  # what the steps that are not searched may add; how many more parts there are
    if horizon is not None and steps is None:
        tail = mass * _faded(rate, horizon) / (1 - rate)
        below, above = -tail * max(model.high, ZERO), -tail * min(model.low, ZERO)
    elif horizon is not None and steps is not None and steps < horizon:
        count, rest = divmod(horizon, steps)
        parts = mass * (weight_of_steps(rate**steps, count) - 1)
        tail = mass * rate ** (horizon - rest) * weight_of_steps(rate, rest)
        below, above = tail * model.low, tail * model.high

    def bounds(lower: Scalar, upper: Scalar, least: Scalar, most: Scalar) -> tuple[Scalar, Scalar]:
        fixed, scale = (mass + parts) * base, unit if width else ZERO
        return fixed + below + scale * (lower + parts * least), fixed + above + scale * (upper + parts * most)

    def settled() -> tuple[Bounds, Callable[[], Controller]]:
        found = search.check(float(max(spare, allowed / 200) / unit), float(allowed / unit) / 200)
        lower, upper = _outward(*bounds(found.lower, found.upper, found.least, found.most), allowed)
        close = upper - lower <= gap.allowed(lower, upper, model.spread)
        return Bounds(lower, upper, close), lambda: model.controller(found, steps is not None and bool(parts))

    search, progress, needed = (
        Search(model.problem(rate, unit), model.masses, steps),
        limits.get().progress,
        Rational(97, 100),
    )
    for estimates in search.rounds(lambda: max_work * FLOATS_A_STEP - search.work):
        progress("closing the bounds, work", int(search.work) // FLOATS_A_STEP, max_work)
        lower, upper = bounds(*map(Rational, estimates))
        allowed = gap.allowed(lower, upper, model.spread)
        spare = needed * allowed - (upper - lower)
        if steps is None and above - below > max(allowed / 4, (upper - lower) / 4):
            return None
        if spare >= 0:
            if (answer := settled())[0].close:
                return answer
            needed /= 2
    return settled()


def _outward(lower: Scalar, upper: Scalar, allowed: Scalar) -> tuple[Scalar, Scalar]:
    """Rounded away from each other, to decimals that widen them by under a hundredth of their gap."""
    if not (room := min(upper - lower, allowed or upper - lower) / 200):
        return lower, upper
    grain = Rational(10) ** math.floor(math.log10(int(room.numerator)) - math.log10(int(room.denominator)))
    return math.floor(lower / grain) * grain, math.ceil(upper / grain) * grain

"""Backward induction over a long horizon, on integers over one denominator, holding two layers of values at a time."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from gmpy2 import mpz

from verifier.errors import TooLarge
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import ONE, ZERO, Scalar, total
from verifier.solvers.systems import Integer, Options, all_numbers, common_denominator, entries

MAX_WORK = 300_000_000_000
"""The most operations on machine words, as estimated before the first step. It is some minutes' worth."""
MAX_FORMULA_BITS = 2_000_000_000
MAX_SYMBOLS = 3
_OVERHEAD = 100
"""What one operation on Python objects costs, in operations on words."""
_PAID = -1
"""In place of a next state: the term is a reward."""

Terms = tuple[Scalar, Scalar]
Window = tuple[int, int]
Run = Callable[[Callable[[int], None]], list[Scalar]]
"""It is given a function to tell the number of steps done."""
Select = Callable[[int, int, Any, Any], Any]
"""In place of the maximum. It gets the time, the first state, the rows' values, and where each state's rows start."""


def backward_induction(
    options: Options,
    roots: int,
    terms: Sequence[Terms],
    sizes: Sequence[Integer],
    expand: bool,
    select: Select | None = None,
) -> Run | None:
    """The run that gives V₀ at the first `roots` states, or TooLarge now if that would take too long.

    Vₜ = max(c·r + k·P·Vₜ₊₁) for (c, k) = `terms[t]`, and V is 0 after those.
    States come in breadth-first order, so those that matter at any one time lie close together. `sizes` are positive
    integers that tend to clear the denominators of each state's value. With symbols, the result is None unless it may
    `expand` them and there is nothing to maximise; those in the rows must also be few, and not be divided by.
    """
    weighings = list(chain.from_iterable(dict(zip(map(id, terms), terms, strict=True)).values()))
    if not all_numbers(scalars := entries(chain.from_iterable(options))) or not all_numbers(weighings):
        if not expand or any(len(rows) > 1 for rows in options):
            return None
        if all_numbers(scalars):
            return _reward_by_reward(options, roots, terms)
        return _on_polynomials(options, roots, terms, scalars + weighings)
    if any(size != 1 for size in sizes):
        options = [
            [(r * size, {j: w * size / sizes[j] for j, w in weights.items()}) for r, weights in rows]
            for rows, size in zip(options, sizes, strict=True)
        ]
    table = _Table(options, roots, len(terms), lambda x: x)
    table.select = select
    reward_unit, weight_unit, growth = table.clear()
    growth += max(terms[0][1].denominator.bit_length(), terms[0][1].numerator.bit_length()) - 1
    table.afford(growth, factor_bits=max(sizes).bit_length())

    def run(progress: Callable[[int], None]) -> list[Scalar]:
        unit = ZERO  # the values are `unit` times the table's
        for done, t in enumerate(reversed(range(len(terms)))):
            progress(done)
            now, later = terms[t][0] * reward_unit, terms[t][1] * weight_unit * unit
            if later:
                ratio = now / later
                unit = later / ratio.denominator
                table.step(t, ratio.numerator, ratio.denominator)
            else:
                unit = now
                table.step(t, mpz(1), mpz(0))
        return [unit * x / size for x, size in zip(table.values, sizes, strict=False)]

    return run


def _reward_by_reward(options: Options, roots: int, terms: Sequence[Terms]) -> Run:
    """Where only the discount has symbols, the expected reward at each time t is a number: Pᵗr."""
    table = _Table(options, roots, len(terms), lambda x: x, waiting=True)
    reward_unit, weight_unit, growth = table.clear()
    if roots * len(terms) ** 2 * (growth + 1) > MAX_FORMULA_BITS:
        raise TooLarge(f"the formula over {len(terms)} steps would be too long; shorten the horizon, or give numbers")
    table.afford(growth)

    def run(progress: Callable[[int], None]) -> list[Scalar]:
        unit, discount, summands = reward_unit, ONE, []
        for t, (now, later) in enumerate(terms):
            progress(t)
            table.step(len(terms) - 1 - t, mpz(t == 0), mpz(t > 0))
            summands.append((discount * now, unit, table.values[:roots].copy()))
            unit, discount = unit * weight_unit, discount * later
        return [total(factor * (unit * paid[i]) for factor, unit, paid in summands) for i in range(roots)]

    return run


def _clear(coefficients: Any, which: Any) -> Scalar:
    """Make integers of `coefficients[which]`, and return their unit; unless their denominators share little."""
    numbers = coefficients[which].tolist()
    common = common_denominator(numbers)
    if common.bit_length() > 64 + 8 * max((x.denominator.bit_length() for x in numbers), default=0):
        return ONE
    coefficients[which] = _objects([(x * common).numerator for x in numbers])
    return ONE / common


def _on_polynomials(options: Options, roots: int, terms: Sequence[Terms], scalars: list[Scalar]) -> Run | None:
    from verifier.scalars.polynomials import Ring

    ring = Ring(scalars)
    if len(ring.atoms) > MAX_SYMBOLS:
        return None
    quotients = {id(x): ring.lowest_terms(ring.quotient(x)) for x in scalars}
    if not all(bottom.is_one() for _, bottom in quotients.values()):
        return None
    table = _Table(options, roots, len(terms), id)
    table.afford(8, len(ring.atoms))
    table.coefficients = _objects([quotients[id(x)][0] for x in table.coefficients])

    def run(progress: Callable[[int], None]) -> list[Scalar]:
        for done, t in enumerate(reversed(range(len(terms)))):
            progress(done)
            table.step(t, *(quotients[id(x)][0] for x in terms[t]))
        return [ring.scalar(x) for x in table.values]

    return run


def _objects(items: Sequence[object]) -> Any:
    return np.fromiter(items, object, len(items))


class _Table:
    """Each row as a sum of terms, a coefficient times a next state's value. Rows with a term in common share it."""

    def __init__(
        self, options: Options, roots: int, steps: int, key: Callable[[Scalar], object], waiting: bool = False
    ) -> None:
        known: dict[tuple[int, Hashable], int] = {}
        coefficients: list[Scalar] = []
        cells, row_starts = [], [0]
        for reward, weights in chain.from_iterable(options):
            silent = weights and type(reward) is Rational and not reward
            for j, x in weights.items() if silent else (*weights.items(), (_PAID, reward)):
                if (term := known.setdefault((j, key(x)), len(known))) == len(coefficients):
                    coefficients.append(x)
                cells.append(term)
            row_starts.append(len(cells))
        self.coefficients, self.targets = _objects(coefficients), np.array([j for j, _ in known])
        self._cells, self._row_starts = np.array(cells), np.array(row_starts)
        self._state_starts = np.cumsum([0, *map(len, options)])
        self._cell_starts = self._row_starts[self._state_starts]
        self._windows: list[Window] = [(0, roots)]
        """For each time, a range of states that holds all those that can be met then; if `waiting`, by then."""
        following: dict[Window, Window] = {}
        for _ in range(steps):
            if (window := self._windows[-1]) not in following:
                reached = self.targets[self._cells[self._cell_starts[window[0]] : self._cell_starts[window[1]]]]
                reached = reached[reached != _PAID]
                if waiting:
                    reached = np.append(reached, (0, window[1] - 1))
                following[window] = (int(reached.min()), int(reached.max()) + 1) if len(reached) else (0, 0)
            self._windows.append(following[window])
        self.values = np.zeros(self._windows[-1][1] - self._windows[-1][0], object)
        self._window: Window | None = None
        self.select: Select | None = None

    def clear(self) -> tuple[Scalar, Scalar, int]:
        """Clear denominators, and give the units of rewards and of weights, and the bits that a step adds."""
        paid = self.targets == _PAID
        reward_unit, weight_unit = _clear(self.coefficients, paid), _clear(self.coefficients, ~paid)
        growth = max(x.denominator.bit_length() for x in (weight_unit, *self.coefficients[~paid])) - 1
        return reward_unit, weight_unit, growth

    def afford(self, bits_a_step: int, symbols: int = 0, factor_bits: int = 0) -> None:
        """Refuse a job that is past the limit, given how fast the numbers grow and how long their factors are."""
        first, last = self._cell_starts[np.array(self._windows[:-1])].T
        left = np.arange(len(first), 0, -1.0)
        words = (last - first) * left**symbols * (_OVERHEAD + left * bits_a_step / 64)
        if words.sum() * (1 + factor_bits / 1024) > MAX_WORK:
            raise TooLarge(f"the exact value over {len(first)} steps would take too long; shorten the horizon")

    def _enter(self, window: Window, first_later: int) -> None:
        states = self._state_starts[window[0] : window[1] + 1]
        rows = self._row_starts[states[0] : states[-1] + 1]
        used, self._term_of = np.unique(self._cells[rows[0] : rows[-1]], return_inverse=True)
        self._rows, self._states = rows[:-1] - rows[0], states[:-1] - states[0]
        self._used, self._moves = self.coefficients[used], self.targets[used] != _PAID
        self._sources = np.where(self._moves, self.targets[used] - first_later, _PAID)
        self._window, self._later = window, None

    def step(self, time: int, now: Any, later: Any) -> None:
        """Replace the values at `time` + 1 by max(now·r + later·P·values)."""
        if (window := self._windows[time]) == (0, 0):
            return
        if window != self._window:
            self._enter(window, self._windows[time + 1][0])
        if self._later is None or later != self._later:
            self._later, self._factors = later, self._used.copy()
            self._factors[self._moves] *= _objects([later])
        products = self._factors * np.concatenate((self.values, _objects([now])))[self._sources]
        self.values = np.add.reduceat(products[self._term_of], self._rows)
        if self.select:
            self.values = self.select(time, window[0], self.values, self._states)
        elif len(self._rows) > len(self._states):
            self.values = np.maximum.reduceat(self.values, self._states)

"""A policy that is probably optimal, from floats. It is only where the exact search starts."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.scalars.symbolic import Scalar
from verifier.solvers.systems import Options

DENSE = 100
"""Up to this many states the matrices are dense, which spares the import of scipy."""
SWEEPS = 32
"""Value iteration ends once this many sweeps leave the policy as it was."""
MAX_ROUNDS = 100
NEARLY_ONE = 1 - 2.0**-32
"""In place of the discount 1. It makes progress beat a loop that pays 0, by more than the rounding error."""

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def propose_policy(options: Options, rate: Scalar) -> list[int]:
    """The index of a row for each state."""
    (moves, paid), n, discount = _rectangle(options), len(options), min(float(rate), NEARLY_ONE)
    chosen = _sweep(moves * discount, paid, n, 1 if n <= DENSE else MAX_ROUNDS)
    if n <= DENSE or discount > 0.999:
        chosen = _iterate(moves * discount, paid, chosen)
    if discount == NEARLY_ONE:  # to settle what that discount has blurred
        chosen = _iterate(moves * (1 - 2.0**-50), paid, chosen)
    return chosen.tolist()


def _rectangle(options: Options) -> tuple[Any, Floats]:
    """The moves and the rewards, with a block for each action. A state's last row fills any gap."""
    n = len(options)
    rewards, rows = zip(*chain.from_iterable(options), strict=True)
    paid, weights = _floats(rewards), _floats(list(chain.from_iterable(map(dict.values, rows))))
    if not 1e-100 < np.abs(paid).max() < 1e100 and (largest := max(map(abs, rewards))):
        paid = _floats([reward / largest for reward in rewards])
    columns, lengths = np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int32)
    if n <= DENSE:
        moves = np.zeros((len(rows), n))
        moves[np.repeat(np.arange(len(rows)), lengths), columns] = weights
    else:
        from scipy.sparse import csr_array

        moves = csr_array((weights, columns, np.append(np.int32(0), lengths.cumsum(dtype=np.int32))), (len(rows), n))
    counts = np.fromiter(map(len, options), np.intp)
    order = (np.cumsum(counts) - counts + np.minimum.outer(np.arange(counts.max()), counts - 1)).ravel()
    return moves[order], paid[order]


def _floats(numbers: Sequence[Scalar]) -> Floats:
    """Rounding a rational is slow, and most tables repeat a few."""
    distinct = dict(zip(map(id, numbers), numbers, strict=True))
    try:
        rounded = dict(zip(distinct, map(float, distinct.values()), strict=True))
    except OverflowError:
        return np.full(len(numbers), np.inf)
    return np.fromiter(map(rounded.__getitem__, map(id, numbers)), float)


def _sweep(moves: Any, paid: Floats, n: int, rounds: int) -> Indices:
    """Value iteration."""
    values, chosen, states = np.zeros(n), np.zeros(n, np.intp), np.arange(n)
    for _ in range(rounds):
        for _ in range(SWEEPS):
            worth = (moves @ values + paid).reshape(-1, n)
            values = worth.max(axis=0)
        settled = np.all(values - worth[chosen, states] <= 1e-14 * np.abs(values))
        chosen = worth.argmax(axis=0)
        if settled:
            break
    return chosen


def _iterate(moves: Any, paid: Floats, chosen: Indices) -> Indices:
    """Policy iteration."""
    n, states = len(chosen), np.arange(len(chosen))
    before, last = np.full(n, -np.inf), chosen
    for _ in range(MAX_ROUNDS):
        taken = chosen * n + states
        if n <= DENSE:
            values = np.linalg.solve(np.eye(n) - moves[taken], paid[taken])
        else:
            from scipy.sparse import eye_array

            from verifier.solvers.refinement import factorise

            values = factorise(eye_array(n) - moves[taken]).solve(paid[taken])
        if not np.all(values >= before - 1e-6 * np.abs(before).max()):  # rounding has closed a loop
            return last
        worth, before, last = (moves @ values + paid).reshape(-1, n), values, chosen
        better = worth.max(axis=0) - worth[chosen, states] > 1e-14 * np.abs(values)
        if not better.any():
            break
        chosen = np.where(better, worth.argmax(axis=0), chosen)
    return chosen

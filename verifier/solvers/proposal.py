"""A policy that is probably optimal, from floats. It is only where the exact search starts."""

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
    moves, paid = _rectangle(options, min(float(rate), NEARLY_ONE))
    n = len(options)
    chosen = _sweep(moves, paid, n, 1 if n <= DENSE else MAX_ROUNDS)
    if n <= DENSE or rate > 0.999:
        chosen = _iterate(moves, paid, chosen)
    return chosen.tolist()


def _rectangle(options: Options, rate: float) -> tuple[Any, Floats]:
    """The discounted moves and the rewards, with a block for each action. A state's last row fills any gap."""
    n = len(options)
    rewards, rows = zip(*chain.from_iterable(options), strict=True)
    largest = max(max(rewards), -min(rewards)) or 1
    if not 1e-100 < largest < 1e100:
        rewards = tuple(reward / largest for reward in rewards)
    floats = _Floats().__getitem__
    weights = np.fromiter(map(floats, chain.from_iterable(map(dict.values, rows))), float) * rate
    columns, lengths = np.fromiter(chain.from_iterable(rows), np.int32), np.fromiter(map(len, rows), np.int32)
    if n <= DENSE:
        moves = np.zeros((len(rows), n))
        moves[np.repeat(np.arange(len(rows)), lengths), columns] = weights
    else:
        from scipy.sparse import csr_array

        moves = csr_array((weights, columns, np.append(np.int32(0), lengths.cumsum(dtype=np.int32))), (len(rows), n))
    counts = np.fromiter(map(len, options), np.intp)
    order = (np.cumsum(counts) - counts + np.minimum.outer(np.arange(counts.max()), counts - 1)).ravel()
    return moves[order], np.fromiter(map(floats, rewards), float)[order]


class _Floats(dict[Scalar, float]):
    """Rounding a rational is slow, and most tables repeat a few."""

    def __missing__(self, number: Scalar) -> float:
        return self.setdefault(number, float(number))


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
    for _ in range(MAX_ROUNDS):
        taken = chosen * n + states
        if n <= DENSE:
            values = np.linalg.solve(np.eye(n) - moves[taken], paid[taken])
        else:
            from scipy.sparse import eye_array

            from verifier.solvers.refinement import factorise

            values = factorise(eye_array(n) - moves[taken]).solve(paid[taken])
        worth = (moves @ values + paid).reshape(-1, n)
        better = worth.max(axis=0) - worth[chosen, states] > 1e-14 * np.abs(values)
        if not better.any():
            break
        chosen = np.where(better, worth.argmax(axis=0), chosen)
    return chosen

"""Weights on known points whose mixture stays within a belief, and has a low upper bound. In floats, many at a time.

`savings[i, j]` is by how much point j's bound lies under the mean of its states' bounds, as belief i is to use them.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

from verifier.solvers.pomdp.fixed import Floats, Matrix

FEW_STATES = 40
"""Up to this many states the best mixture is found. Past it, the best single point: the sawtooth bound."""
CELLS = 60_000
"""How many pairs of a belief and a point are held at a time."""
_TINY = 1e-13

Spend = Callable[[float], None]
"""Hears of work, in multiplications of floats or what takes as long."""


def interpolate(beliefs: Matrix, points: Matrix, savings: Callable[[slice], Floats], spend: Spend) -> Matrix:
    """For each row of `beliefs`, weights on the rows of `points`. Both have sum 1."""
    count, n = beliefs.shape
    few = n <= FEW_STATES
    known = points.toarray() if few else points
    batch = max(32, CELLS // (points.shape[0] + n * n)) if few else max(1, 4 * CELLS // (points.nnz + n))
    spans = (slice(start, start + batch) for start in range(0, count, batch))
    solve = _simplex if few else _sawtooth
    with np.errstate(all="ignore"):
        weights = vstack([solve(beliefs[span].toarray(), known, savings(span), spend) for span in spans], "csr")
        excess = (weights @ points - beliefs).maximum(0).sum(axis=1)
    weights.data[np.repeat(~(excess < 1e-11), np.diff(weights.indptr))] = 0  # where rounding has led astray
    weights.eliminate_zeros()
    return weights


def _sawtooth(beliefs: Floats, points: Matrix, savings: Floats, spend: Spend) -> Matrix:
    spend(200_000 + len(beliefs) * (3 * points.nnz + 20 * points.shape[0] + beliefs.shape[1]))
    shares = np.minimum.reduceat(np.take(beliefs, points.indices, axis=1) / points.data, points.indptr[:-1], axis=1)
    rows, best = np.arange(len(beliefs)), (shares * savings).argmax(axis=1)
    return csr_array((shares[rows, best] * (savings[rows, best] > 0), (rows, best)), shares.shape)


def _simplex(beliefs: Floats, points: Floats, savings: Floats, spend: Spend) -> Matrix:
    """The revised simplex method on: maximise savings·λ, with λ ≥ 0 and λ·points ≤ belief."""
    count, n = beliefs.shape
    savings = np.where((beliefs == 0) @ points.T > 0, -1.0, savings)
    weights, basis = beliefs.copy(), np.full((count, n), -1)
    live, inverse, prices = np.arange(count), np.tile(np.eye(n), (count, 1, 1)), np.zeros((count, n))
    for _ in range(4 * n):
        spend(60_000 + len(live) * (len(points) * (1.5 + n / 12) + 4 * n * n))
        gains = savings - prices @ points.T
        entering = gains.argmax(axis=1)
        gain = gains[np.arange(len(live)), entering]
        if not (going := gain > _TINY).all():
            live, inverse, prices, savings, entering, gain = (
                x[going] for x in (live, inverse, prices, savings, entering, gain)
            )
        if not len(live):
            break
        rows, direction = np.arange(len(live)), np.einsum("qij,qj->qi", inverse, points[entering])
        usable = direction > 1e-9
        room = np.where(usable, weights[live], np.inf) / np.where(usable, direction, 1)
        leaving = room.argmin(axis=1)
        step, pivot = np.minimum(room[rows, leaving], 1), np.maximum(direction[rows, leaving], 1e-9)
        line = inverse[rows, leaving] / pivot[:, None]
        inverse -= direction[:, :, None] * line[:, None, :]
        inverse[rows, leaving] = line
        prices += gain[:, None] * line
        weights[live] = np.maximum(weights[live] - step[:, None] * direction, 0)
        weights[live, leaving], basis[live, leaving] = step, entering
    rows, places = np.nonzero((basis >= 0) & (weights > 0) & (weights < 2))
    return csr_array((weights[rows, places], (rows, basis[rows, places])), (count, len(points)))

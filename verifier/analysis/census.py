"""Whether the beliefs of an exact optimum would fit, counted modulo a prime at a hundredth of the cost of making them.

Beliefs that are equal are equal modulo the prime too. So the count is never too high, and nothing that fits is refused.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from verifier.analysis.integer_table import Kernel
from verifier.core.environment import Environment
from verifier.core.unfolding import limits
from verifier.solvers.pomdp.fixed import Integers, Matrix

PRIME = 16_777_213
MAX_STATES = 20_000
"""So that a sum of products stays within 63 bits."""
MAX_DEPTH = 1_000
"""Beliefs that fit so far multiply slowly, and are left to the limits of the history graph."""
CELLS = 500_000


def beliefs_fit(environment: Environment, depth: int) -> bool:
    """False if the beliefs within `depth` steps of the start are past the limits of the history graph."""
    kernel, most = Kernel.of(environment), limits.get()
    if (n := len(kernel.rows)) > MAX_STATES:
        return True
    blocks: dict[object, int] = {}
    cells = [
        (state, blocks.setdefault((move, shown), len(blocks)) * n + to, weight)
        for state, row in enumerate(kernel.rows)
        for move, block in row.items()
        for shown, vector in block.items()
        for to, weight in vector.items()
    ]
    if not cells:
        return True
    moves = _matrix(cells, (n, len(blocks) * n))
    starts = [(i, *entry) for i, vector in enumerate(kernel.starts.values()) for entry in vector.items()]
    forms, seen, weights = np.random.default_rng(0).integers(1, PRIME, (n, 3)), set[int](), 0

    def unseen(beliefs: Matrix) -> Matrix:
        nonlocal weights
        beliefs = beliefs[np.flatnonzero(np.diff(beliefs.indptr))]
        beliefs.data %= PRIME
        found = dict(zip(_directions(beliefs @ forms % PRIME).tolist(), range(beliefs.shape[0]), strict=True))
        fresh = beliefs[[row for key, row in found.items() if key not in seen]]
        seen.update(found)
        weights += fresh.nnz
        return fresh

    level = unseen(_matrix(starts, (len(kernel.starts), n)))
    batch = max(1, CELLS // min(moves.nnz + len(blocks), len(blocks) * n))
    for done in range(min(depth, MAX_DEPTH)):
        if not level.shape[0]:
            break
        most.progress("counting beliefs", done, depth)
        parts = []
        for first in range(0, level.shape[0], batch):
            moved = level[first : first + batch] @ moves
            parts.append(unseen(moved.reshape((moved.shape[0] * len(blocks), n)).tocsr()))
            if len(seen) > most.situations or weights > most.weights:
                return False
        level = vstack(parts, "csr")
    return True


def _matrix(cells: list[tuple[int, int, int]], shape: tuple[int, int]) -> Matrix:
    rows, columns, weights = zip(*cells, strict=True)
    return csr_array(([weight % PRIME for weight in weights], (rows, columns)), shape, np.int64)


def _directions(sums: Integers) -> Integers:
    """For each row (x, y, z), a key for y/x and z/x, which proportional beliefs share."""
    inverse = np.ones(len(sums), np.int64)
    for bit in bin(PRIME - 2)[2:]:
        inverse = inverse * inverse % PRIME
        if bit == "1":
            inverse = inverse * sums[:, 0] % PRIME
    return sums[:, 1] * inverse % PRIME * PRIME + sums[:, 2] * inverse % PRIME

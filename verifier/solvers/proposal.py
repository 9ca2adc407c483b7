"""A policy that is probably optimal, from value iteration in floats. It is only where the exact search starts."""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from verifier.scalars.symbolic import Scalar
from verifier.solvers.systems import Options

SWEEPS = 32
"""The policy is proposed once this many sweeps leave it as it was."""
MAX_ROUNDS = 100


def propose_policy(options: Options, rate: Scalar) -> list[int]:
    """The index of a row for each state."""
    n = len(options)
    rewards, rows = zip(*chain.from_iterable(options), strict=True)
    largest = max(map(abs, rewards)) or 1
    weights = list(chain.from_iterable(map(dict.values, rows)))
    floats = {weight: float(weight) for weight in set(weights)}
    moves = csr_array(
        (
            np.fromiter(map(floats.__getitem__, weights), float) * float(rate),
            np.fromiter(chain.from_iterable(rows), np.int32),
            np.cumsum([0, *map(len, rows)], dtype=np.int32),
        ),
        shape=(len(rows), n),
    )
    # The table is made a rectangle, with a line for each action, by repeating a state's last row.
    counts = np.fromiter(map(len, options), np.intp)
    order = (np.cumsum(counts) - counts + np.minimum.outer(np.arange(counts.max()), counts - 1)).ravel()
    moves, paid = moves[order], np.array([float(reward / largest) if reward else 0.0 for reward in rewards])[order]
    values, chosen, states = np.zeros(n), np.zeros(n, np.intp), np.arange(n)
    for _ in range(MAX_ROUNDS):
        for _ in range(SWEEPS):
            worth = (moves @ values + paid).reshape(-1, n)
            values = worth.max(axis=0)
        settled = np.all(values - worth[chosen, states] <= 1e-14 * np.abs(values))
        chosen = worth.argmax(axis=0)
        if settled:
            break
    return chosen.tolist()

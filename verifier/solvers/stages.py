"""Which row each state takes at each time before a horizon: the best, or those of a given schedule."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from verifier.scalars.symbolic import ONE, Scalar
from verifier.solvers.backward import Select, backward_induction
from verifier.solvers.systems import Integer, Options

Stages = list[tuple[int, list[int]]]
"""In order of time: a number of steps, and the index of each state's row during them."""
Progress = Callable[[int], None]


def _run(
    options: Options, roots: int, rate: Scalar, horizon: int, sizes: Sequence[Integer], select: Select, report: Progress
) -> list[Scalar]:
    run = backward_induction(options, roots, [(ONE, rate)] * horizon, sizes, False, select)
    assert run is not None
    return run(report)


def best_stages(
    options: Options, roots: int, rate: Scalar, horizon: int, sizes: Sequence[Integer], report: Progress
) -> Stages:
    """An optimal policy from the first `roots` states. Among ties it keeps to the row that it takes next."""
    chosen, stages = np.zeros(len(options), np.intp), Stages()

    def select(_time: int, first: int, worths: NDArray[np.object_], starts: NDArray[np.intp]) -> NDArray[np.object_]:
        best, taken = np.maximum.reduceat(worths, starts), chosen[first : first + len(starts)]
        for i in (stale := np.flatnonzero(worths[starts + taken] != best).tolist()):
            taken[i] = worths[starts[i] : starts[i] + len(options[first + i])].tolist().index(best[i])
        stages.append((1, chosen.tolist()) if len(stale) or not stages else (1 + stages[-1][0], stages.pop()[1]))
        return best

    _run(options, roots, rate, max(1, horizon), sizes, select, report)
    return stages[::-1]


def staged_values(
    options: Options, roots: int, rate: Scalar, horizon: int, stages: Stages, report: Progress
) -> list[Scalar]:
    """The values of the first `roots` states under `stages`, of which the last has no end."""
    ends, tables = np.cumsum([min(steps, horizon) for steps, _ in stages[:-1]]), np.array([rows for _, rows in stages])

    def select(time: int, first: int, worths: NDArray[np.object_], starts: NDArray[np.intp]) -> NDArray[np.object_]:
        return worths[starts + tables[np.searchsorted(ends, time, "right"), first : first + len(starts)]]

    return _run(options, roots, rate, horizon, [1] * len(options), select, report)

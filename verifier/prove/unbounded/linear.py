"""Non-negative solutions of sparse linear equations. Floats choose the unknowns to use; rationals give their values."""

from collections.abc import Hashable, Mapping, Sequence

from gmpy2 import mpq

from verifier.prove.unbounded.algebra import Number

Vector = Mapping[Hashable, Number]
MAX_ITERATIONS = 20_000


def combine(columns: Sequence[Vector], costs: Sequence[float], target: Hashable) -> dict[int, Number] | None:
    """Cheap weights, none negative, that add `columns` up to 1 at the key `target` and to 0 at every other."""
    usable = _cancellable(columns, target)
    if not any(target in columns[j] for j in usable):
        return None
    support = _propose([columns[j] for j in usable], [costs[j] for j in usable], target)
    weights = _solve([columns[usable[j]] for j in support], target) if support else None
    if weights is None or min(weights) < 0:
        return None
    return {usable[j]: weight for j, weight in zip(support, weights, strict=True) if weight}


def _cancellable(columns: Sequence[Vector], target: Hashable) -> list[int]:
    """The columns left once each with an entry that nothing else can cancel is dropped, for as long as there is one."""
    sides: dict[tuple[Hashable, bool], list[int]] = {}
    for j, column in enumerate(columns):
        for key, entry in column.items():
            sides.setdefault((key, entry > 0), []).append(j)
    counts = {side: len(users) for side, users in sides.items()}
    doomed = [side for side in sides if (side[0], not side[1]) not in sides and side[0] != target]
    dropped = set[int]()
    for side in doomed:
        for j in sides.get(side, ()):
            if j not in dropped:
                dropped.add(j)
                for key, entry in columns[j].items():
                    counts[key, entry > 0] -= 1
                    if not counts[key, entry > 0] and key != target:
                        doomed.append((key, entry < 0))
    return [j for j in range(len(columns)) if j not in dropped]


def _propose(columns: Sequence[Vector], costs: Sequence[float], target: Hashable) -> list[int]:
    import highspy

    rows: dict[Hashable, int] = {target: 0}
    starts, indices, entries = [0], [], []
    for column in columns:
        indices += [rows.setdefault(key, len(rows)) for key in column]
        entries += map(float, column.values())
        starts.append(len(indices))
    program = highspy.HighsLp()
    program.num_col_, program.num_row_, program.col_cost_ = len(columns), len(rows), costs
    program.col_lower_, program.col_upper_ = [0.0] * len(columns), [highspy.kHighsInf] * len(columns)
    program.row_lower_ = program.row_upper_ = [1.0] + [0.0] * (len(rows) - 1)
    program.a_matrix_.start_, program.a_matrix_.index_, program.a_matrix_.value_ = starts, indices, entries
    solver = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "solver": "simplex", "simplex_iteration_limit": MAX_ITERATIONS}
    for option in options.items():
        solver.setOptionValue(*option)
    solver.passModel(program)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return []
    return [j for j, weight in enumerate(solver.getSolution().col_value) if weight > 1e-10]


def _solve(columns: Sequence[Vector], target: Hashable) -> list[Number] | None:
    from flint import fmpq, fmpq_mat

    rows = {key: i for i, key in enumerate(dict.fromkeys(key for column in columns for key in column))}
    matrix, size = fmpq_mat(len(rows), len(columns) + 1), len(columns)
    for j, column in enumerate([*columns, {target: mpq(1)}]):
        for key, entry in column.items():
            matrix[rows[key], j] = fmpq(int(entry.numerator), int(entry.denominator))
    reduced, rank = matrix.rref()
    weights, pivot = [mpq(0)] * size, 0
    for i in range(rank):
        while not reduced[i, pivot]:
            pivot += 1
        if pivot == size:
            return None
        weights[pivot] = mpq(int(reduced[i, size].p), int(reduced[i, size].q))
    return weights

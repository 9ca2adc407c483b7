"""The reader of an MDP held as NumPy or SciPy arrays, in the layouts of pymdptoolbox and of QuantEcon.

| layout       | transitions                          | rewards                                  |
|--------------|--------------------------------------|------------------------------------------|
| "mdptoolbox" | P[a][s, s′], as one array or a list  | R[s], R[s, a] or R[a][s, s′]             |
| "quantecon"  | P[s, a, s′]                          | R[s], R[s, a] or R[s, a, s′]             |
| pairs        | P[k, s′], for s_indices[k], a_indices[k] | R[k]                                 |

A reward of −inf forbids the action in that state.
"""

import math
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from verifier.core.unfolding import limits
from verifier.errors import IllFormed, InputError
from verifier.formats.floats import Floats
from verifier.formats.gym import read_start
from verifier.formats.model import Entry, Model, Name
from verifier.formats.source import ROW, too_large
from verifier.scalars.symbolic import ONE, Scalar

LAYOUTS = "mdptoolbox", "quantecon"
_KEYS = "P", "Q", "R", "s_indices", "a_indices", "start", "discount", "beta", "layout"

Array = Any
"""A NumPy array, a SciPy sparse matrix, or a list of those."""


class Arrays(NamedTuple):
    """What the user gave. The indices are there in the layout by pairs."""

    moves: Array
    rewards: Array
    s_indices: Array = None
    a_indices: Array = None


class _Row(NamedTuple):
    """`paid` is one reward, or one for each of the `targets`."""

    state: int
    action: int
    title: str
    targets: list[int]
    chances: Sequence[object]
    paid: NDArray[Any]


def read_npz(path: Path, max_size: int) -> Model:
    """The arrays in a file from `numpy.savez`. Nothing in it is unpickled."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 8 * ROW * max_size:
                raise too_large(str(path), "arrays this large", max_size)
        with np.load(path, allow_pickle=False) as file:
            saved = dict(file)
    except InputError:
        raise
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path} as plain arrays from numpy.savez: {error}") from error
    if saved.keys() - set(_KEYS) or "R" not in saved or ("P" in saved) == ("Q" in saved):
        raise InputError(
            f"{path} holds {', '.join(saved) or 'nothing'}; save P and R by name, as in numpy.savez(file, P=P, R=R)."
            f" The names that are read are {', '.join(_KEYS)}"
        )
    single = {key: array[()] if getattr(array, "ndim", 1) == 0 else array for key, array in saved.items()}
    arrays = Arrays(saved.get("P", saved.get("Q")), saved["R"], saved.get("s_indices"), saved.get("a_indices"))
    layout = str(single["layout"]) if "layout" in saved else "quantecon" if "Q" in saved else None
    discount = single.get("discount", single.get("beta"))
    return read_arrays(arrays, single.get("start"), discount, layout, max_size, path.stem)


def read_arrays(
    arrays: Arrays, start: object, discount: object, layout: str | None, max_size: int, name: str = "arrays"
) -> Model:
    """The MDP in `arrays`. With no `start`, every state is as likely as any other."""
    if layout is not None and layout not in LAYOUTS:
        raise InputError(f"the layout is {' or '.join(map(repr, LAYOUTS))}, and not {layout!r}")
    moves, rewards = _array(arrays.moves, "P", name), _array(arrays.rewards, "R", name)
    if len(_shape(moves)) < len(_shape(rewards)):  # QuantEcon's own order is (R, Q)
        moves, rewards = rewards, moves
    if arrays.s_indices is not None or arrays.a_indices is not None:
        states, listed = _by_pairs(moves, rewards, arrays.s_indices, arrays.a_indices, name)
    else:
        states, listed = _by_action(moves, rewards, layout, name)
    floats, size = Floats(name, plain=True), 0
    rows: dict[tuple[Name, Name], list[Entry]] = {}
    for done, (state, action, title, targets, chances, paid) in enumerate(listed):
        limits.get().progress("reading rows", done, None)
        if (size := size + ROW + len(targets)) > max_size:
            raise too_large(name, "the arrays", max_size)
        if (state, action) in rows:
            raise IllFormed(f"{name}: the pair of state {state} and action {action} is listed twice")
        if -math.inf not in (earned := _entries(paid)):
            each = list(map(floats.number, earned))
            outcomes = zip(targets, each if paid.ndim else each * len(targets), floats.row(chances, title), strict=True)
            rows[state, action] = [(to, r, p, to) for to, r, p in outcomes if p]
    if not rows:
        raise IllFormed(f"{name}: no state has an action that is allowed")
    actions = range(max(int(action) for _, action in rows) + 1)
    if states * len(actions) > max_size:
        raise too_large(name, f"{states} states with {len(actions)} actions", max_size)
    offered: dict[Name, Sequence[Name]] = {}
    for s in range(states):
        if len(allowed := tuple(a for a in actions if (s, a) in rows)) < len(actions):
            offered[s] = allowed
    if np.ndim(start) == 1 and not isinstance(start, dict) and len(start) != states:  # type: ignore[arg-type]
        raise IllFormed(f"{name}: the start is one state, or a probability for each of the {states} states")
    weights: dict[Name, Scalar]
    weights = dict.fromkeys(range(states), ONE / states) if start is None else read_start(floats, start, range(states))
    rate = None if discount is None else floats.number(discount)
    repairs = floats.repairs()
    return Model(name, range(states), actions, None, weights, lambda s, a: rows[s, a], rate, repairs, None, offered)


def _is_sparse(array: Array) -> bool:
    return hasattr(array, "tocsr")


def _array(given: Array, letter: str, name: str) -> Array:
    """A dense array, a sparse matrix, or a list of matrices of one shape of which some are sparse."""
    if _is_sparse(given):
        return given.tocsr() if given.ndim == 2 else [given[i].tocsr() for i in range(given.shape[0])]
    try:
        parts = list(given) if getattr(given, "dtype", object) == object else []  # noqa: E721
        if any(map(_is_sparse, parts)):
            parts = [_array(part, letter, name) for part in parts]
            if len({part.shape for part in parts}) == 1:
                return parts
        elif (array := np.asarray(parts or given)).dtype.kind in "biufO":
            return array.astype(int) if array.dtype.kind == "b" else array
    except (TypeError, ValueError):
        pass
    raise IllFormed(f"{name}: {letter} must be an array of real numbers, or a list of matrices of one shape")


def _shape(array: Array) -> tuple[int, ...]:
    return (len(array), *array[0].shape) if isinstance(array, list) else tuple(array.shape)


def _entries(array: NDArray[Any]) -> list[object]:
    """As Python's numbers, unless that would hide how coarse a float is."""
    return list(array.astype(np.float32).flat) if array.dtype in (np.float16, np.float32) else array.ravel().tolist()


def _line(matrix: Array, i: int) -> tuple[list[int], list[object]]:
    """The columns and the entries of a row that are not 0."""
    if not _is_sparse(matrix):
        (columns,) = np.nonzero(matrix[i])
        return columns.tolist(), _entries(matrix[i][columns])
    span = slice(matrix.indptr[i], matrix.indptr[i + 1])
    kept = matrix.data[span] != 0
    return matrix.indices[span][kept].tolist(), _entries(matrix.data[span][kept])


def _dense(array: Array) -> NDArray[Any]:
    return array.toarray() if _is_sparse(array) else np.asarray(array)


def _by_pairs(
    moves: Array, rewards: Array, s_indices: Array, a_indices: Array, name: str
) -> tuple[int, Iterator[_Row]]:
    s, a, shape = np.asarray(s_indices), np.asarray(a_indices), _shape(moves)
    if len(shape) != 2 or not _shape(rewards) == s.shape == a.shape == shape[:1]:
        raise IllFormed(f"{name}: R, s_indices and a_indices need one entry for each row of P, whose shape is {shape}")
    if s.dtype.kind not in "iu" or a.dtype.kind not in "iu" or (s < 0).any() or (a < 0).any() or (s >= shape[1]).any():
        raise IllFormed(f"{name}: s_indices and a_indices are whole numbers from 0, and there are {shape[1]} states")
    pairs = enumerate(zip(s.tolist(), a.tolist(), strict=True))
    return shape[1], (_Row(*pair, f"P[{k}]", *_line(moves, k), rewards[k, ...]) for k, pair in pairs)


def _by_action(moves: Array, rewards: Array, layout: str | None, name: str) -> tuple[int, Iterator[_Row]]:
    shape, paying = _shape(moves), _shape(rewards)
    fits = {}
    if len(shape) == 3:
        states = shape[2]
        for kind, (actions, rows) in zip(LAYOUTS, (shape[:2], shape[1::-1]), strict=True):
            if rows == states and paying in ((states,), (states, actions), shape) and layout in (None, kind):
                fits[kind] = actions
    if isinstance(moves, list) or isinstance(rewards, list):
        fits.pop("quantecon", None)
    if not fits:
        raise IllFormed(
            f"{name}: P has the shape {shape} and R has {paying}. With S states and A actions, P is (A, S, S) in"
            " pymdptoolbox's layout and (S, A, S) in QuantEcon's, and R is (S, A), (S,) or like P"
        )
    if len(fits) > 1 and states > 1:
        raise InputError(
            f"{name}: with as many actions as states, the shape does not tell P[a, s] from P[s, a]; give"
            ' layout="mdptoolbox" for the first, or layout="quantecon" for the second'
        )
    layout, actions = next(iter(fits.items()))
    if layout == "quantecon":
        moves, rewards = moves.swapaxes(0, 1), rewards.swapaxes(0, 1) if len(paying) == 3 else rewards
    if len(paying) < 3:
        rewards = np.broadcast_to(_dense(rewards).reshape(states, -1), (states, actions))

    def row(s: int, a: int) -> _Row:
        targets, chances = _line(moves[a], s)
        if len(paying) < 3:
            paid = rewards[s, a, ...]
        else:
            line = _dense(rewards[a][[s]]).ravel()
            paid = line[targets] if targets else line.min(keepdims=True)
        return _Row(s, a, f"P[{a}][{s}]" if layout == "mdptoolbox" else f"P[{s}, {a}]", targets, chances, paid)

    return states, (row(s, a) for s in range(states) for a in range(actions))

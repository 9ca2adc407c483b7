"""The lower bound in floats: point-based backups of α-vectors, and the controller that they describe."""

import numpy as np
from scipy.sparse import csr_array

from verifier.solvers.pomdp.check import Layer, back_up
from verifier.solvers.pomdp.direct import DIRECT, SLOW, solve_directly
from verifier.solvers.pomdp.fixed import Floats, Matrix
from verifier.solvers.pomdp.interpolation import Spend
from verifier.solvers.pomdp.problem import Indices, Problem

MAX_DEPTH = 60
MAX_SWEEPS = 100
SMALL = 20_000
"""A matrix of up to this many cells is kept dense."""


def _compact(matrix: Matrix) -> Matrix:
    return matrix.toarray() if matrix.shape[0] * matrix.shape[1] < max(SMALL, 4 * matrix.nnz) else matrix


class _Beliefs:
    """Where backups are made, and what can follow there."""

    def __init__(self, problem: Problem, points: Matrix) -> None:
        self._problem, self.points = problem, _compact(points)
        following = problem.successors(points @ problem.floats.moves)
        used = np.flatnonzero(np.diff(following.indptr))
        self.following, (self._owners, self._blocks) = _compact(following[used]), np.divmod(used, problem.blocks)
        self._cells = self._owners * problem.actions + problem.action_of[self._blocks]
        self._paid = points @ problem.floats.rewards
        self._usual = problem.floats.moves.sum(axis=0).reshape(problem.blocks, -1)
        """What follows each block from all states together: for a percept that is impossible at a point."""
        self.work = 3 * len(used) + (
            self.following.size / 6 if isinstance(self.following, np.ndarray) else following.nnz
        )

    def best(self, vectors: Floats) -> Layer:
        """For each point, the best node that leads to `vectors`."""
        problem, worth = self._problem, self.following @ vectors.T
        chosen = worth.argmax(axis=1)
        later = np.bincount(self._cells, worth[np.arange(len(chosen)), chosen], self._paid.size)
        actions = (self._paid + later.reshape(self._paid.shape)).argmax(axis=1)
        following = np.tile((self._usual @ vectors.T).argmax(axis=1), (len(actions), 1))
        following[self._owners, self._blocks] = chosen
        return Layer(actions, following * (problem.action_of == actions[:, None]))


def _distinct(layer: Layer) -> Layer:
    rows = np.column_stack(layer)
    kept = list({row.tobytes(): i for i, row in enumerate(rows)}.values())
    return Layer(layer.actions[kept], layer.following[kept])


class _Nodes:
    """A controller that only grows. A node is backed up from older ones, or comes with a closed set of others."""

    def __init__(self) -> None:
        self._parts: list[tuple[Layer, Floats]] = []
        self._count = 0

    def add(self, layer: Layer, vectors: Floats, closed: bool = False) -> Indices:
        """The numbers of the new nodes. If they are `closed`, they lead to each other."""
        self._parts.append((Layer(layer.actions, layer.following + self._count * closed), vectors))
        self._count += len(vectors)
        return np.arange(self._count - len(vectors), self._count)

    def part(self, problem: Problem, roots: Indices) -> tuple[Layer, Floats]:
        """What `roots` lead to, numbered anew."""
        actions, following = map(np.concatenate, zip(*(layer for layer, _ in self._parts), strict=True))
        used, fresh = np.zeros(self._count, bool), np.unique(roots)
        while len(fresh):
            used[fresh] = True
            fresh = np.unique(following[fresh][problem.action_of == actions[fresh, None]])
            fresh = fresh[~used[fresh]]
        layer = Layer(actions[used], np.maximum(used.cumsum() - 1, 0)[following[used]])
        return layer, np.concatenate([vectors for _, vectors in self._parts])[used]


class Lower:
    """`vectors[t]` are values that some policy attains from time t, and `actions[t]` are those policies' first."""

    def __init__(self, problem: Problem, steps: int | None, start: Floats, spend: Spend) -> None:
        self.problem, self._steps, self._start, self._spend = problem, steps, start, spend
        self._moves = list(map(_compact, problem.by_action(problem.floats.moves)))
        self.vectors: list[Floats] = []
        self._actions: list[Indices] = []
        self._layers: list[Layer] = []
        self._attained: Floats = np.zeros((1, problem.states))
        """By the first of `_layers`, which with no horizon is the best small controller."""
        self._nodes, self._numbers = _Nodes(), np.zeros(0, np.intp)
        self._random = np.random.default_rng(0)
        if steps is None:  # each node keeps to one action
            actions = np.arange(problem.actions)
            self.vectors, self._actions = [self._attained[:0]], [actions[:0]]
            self._close(Layer(actions, np.tile(actions[:, None], problem.blocks)), self._attained[actions * 0], 1e-4)

    @property
    def best(self) -> Floats:
        """Vectors for the start."""
        return self.vectors[0] if self._steps is None else self._attained

    def controller(self, enough: float) -> tuple[list[Layer], Floats]:
        """Layers, and the first one's vectors. With no horizon, one layer: the small one, if that is worth `enough`."""
        if self._steps is not None or self.value(self._attained) >= enough:
            return self._layers, self._attained
        roots = self._numbers[(self.problem.floats.roots @ self.best.T).argmax(axis=1)]
        layer, vectors = self._nodes.part(self.problem, roots)
        return [layer], vectors

    def value(self, vectors: Floats) -> float:
        """Of starting each root at its best node."""
        return float(self._start @ (self.problem.floats.roots @ vectors.T).max(axis=1))

    def _backup(self, layer: Layer, later: Floats) -> Floats:
        problem = self.problem
        each = (problem.floats.moves.nnz + 2 * problem.blocks * problem.states) / problem.actions
        self._spend(15_000 * problem.actions + len(layer.actions) * each)
        return back_up(problem, self._moves, problem.floats.rewards, layer, later)

    def _best(self, beliefs: _Beliefs, vectors: Floats) -> Layer:
        self._spend(80_000 + beliefs.work * (10 + len(vectors)) / 2 + 500 * beliefs.points.shape[0])
        return beliefs.best(vectors)

    def improve(self, points: Matrix, precision: float, backups: int) -> None:
        """Back up at `points`: over the horizon, or with none, up to so many times."""
        beliefs = _Beliefs(self.problem, points)
        self._spend(500_000 + 100 * beliefs.work)
        if self._steps is not None:
            layers, later = [], [np.zeros((1, self.problem.states))]
            for _ in range(self._steps):
                layers.append(_distinct(self._best(beliefs, later[-1])))
                later.append(self._backup(layers[-1], later[-1]))
            self.vectors, self._actions = list(reversed(later)), [layer.actions for layer in reversed(layers)]
            self._keep(layers[::-1], later[-1])
            return
        before = 0
        for _ in range(backups):
            actions, following = layer = _distinct(self._best(beliefs, self.best))
            vectors = self._backup(layer, self.best)
            worth = beliefs.points @ np.vstack([self.best, vectors]).T
            kept, witnesses = np.unique(worth.argmax(axis=1), return_index=True)
            old, new = kept[kept < len(self.best)], kept[kept >= len(self.best)] - len(self.best)
            numbers = self._nodes.add(Layer(actions[new], self._numbers[following[new]]), vectors[new])
            self._join(old, numbers, actions[new], vectors[new])
            if ((now := worth.max(axis=1)) - before).max() < precision * float(1 - self.problem.rate):
                break
            before = now
        # Each vector becomes a node of a small controller, which acts as is best at a point where that vector is best.
        layer = self._best(beliefs, self.best)
        self._close(Layer(layer.actions[witnesses], layer.following[witnesses]), self.best, precision)

    def _join(self, kept: Indices | slice, numbers: Indices, actions: Indices, vectors: Floats) -> None:
        self._numbers = np.append(self._numbers[kept], numbers)
        self._actions, self.vectors = (
            [np.append(self._actions[0][kept], actions)],
            [np.vstack([self.best[kept], vectors])],
        )

    def _close(self, layer: Layer, guess: Floats, precision: float) -> None:
        vectors = self.evaluate(layer, guess, precision)
        self._keep([layer], vectors)
        self._join(slice(None), self._nodes.add(layer, vectors, closed=True), layer.actions, vectors)

    def explore(self, hopes: Floats, runs: int) -> Matrix:
        """The beliefs of seeded runs, which mix the best policy so far with acting on `hopes[t]`, a Q of states."""
        problem, random, rows = self.problem, self._random, np.arange(runs)
        beliefs = problem.floats.roots[random.choice(problem.roots, runs, p=self._start / self._start.sum())]
        met, daring = {}, np.linspace(0, 1, runs) ** 2
        for step in range(min(self._steps or MAX_DEPTH, MAX_DEPTH, int(3 / max(1 - problem.rate, 0.001)))):
            self._spend(100_000 + runs * (problem.floats.moves.nnz + 3 * problem.blocks * problem.states))
            t = step if self._steps else 0
            actions = self._actions[t][(beliefs @ self.vectors[t].T).argmax(axis=1)]
            actions = np.where(random.random(runs) < daring, (beliefs @ hopes[t]).argmax(axis=1), actions)
            actions = np.where(random.random(runs) < 0.05, random.integers(problem.actions, size=runs), actions)
            following = (beliefs @ problem.floats.moves).reshape(runs, problem.blocks, -1)
            masses = (following.sum(axis=2) * (problem.action_of == actions[:, None])).cumsum(axis=1)
            beliefs = following[rows, (masses > random.random((runs, 1)) * masses[:, -1:]).argmax(axis=1)]
            beliefs = beliefs / beliefs.sum(axis=1, keepdims=True)
            met.update({belief.round(3).tobytes(): belief for belief in beliefs})
        return csr_array(np.reshape(list(met.values()), (-1, problem.states)))

    def _keep(self, layers: list[Layer], vectors: Floats) -> None:
        if not self._layers or self.value(vectors) > self.value(self._attained):
            self._layers, self._attained = layers, vectors

    def evaluate(self, layer: Layer, vectors: Floats, precision: float) -> Floats:
        """From a guess, vectors that a layer which follows itself attains, and that are within `precision` of it."""
        rate = float(self.problem.rate)
        if vectors.size <= DIRECT and rate > SLOW:
            vectors = self._solved(layer)
        for _ in range(MAX_SWEEPS):
            change = (new := self._backup(layer, vectors)) - vectors
            vectors = new + change.min() * rate / (1 - rate)  # MacQueen's bound
            if np.ptp(change) * rate <= precision * (1 - rate):
                break
        return vectors

    def _solved(self, layer: Layer) -> Floats:
        problem, n, moves = self.problem, self.problem.states, self.problem.floats.moves.tocoo()
        block, to = np.divmod(moves.col, n)
        node, cell = np.nonzero(layer.actions[:, None] == problem.action_of[block])
        places = node * n + moves.row[cell], layer.following[node, block[cell]] * n + to[cell]
        return solve_directly(moves.data[cell], places, problem.floats.rewards.T[layer.actions], self._spend)

    def bounds(self, beliefs: Matrix, times: Indices) -> Floats:
        """The bound at each of `beliefs`, at its time."""
        found = np.zeros(len(times))
        for t in np.unique(times):
            some = beliefs[rows := np.flatnonzero(times == t)]
            self._spend(100_000 + (some.nnz + len(rows)) * len(self.vectors[t]))
            found[rows] = (some @ self.vectors[t].T).max(axis=1)
        return found

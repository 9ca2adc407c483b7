"""The upper bound in floats: Q at a growing set of beliefs, between which all other beliefs are interpolated.

With the states as the only points it is the fast informed bound (Hauskrecht, 2000). Backing up over the points as if
they were states follows GapMin (Poupart, Kim and Kim, 2011).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack, vstack

from verifier.solvers.pomdp.check import Points, greatest
from verifier.solvers.pomdp.direct import DIRECT, SLOW, solve_directly
from verifier.solvers.pomdp.fixed import Floats, Matrix, from_floats
from verifier.solvers.pomdp.interpolation import Spend, interpolate
from verifier.solvers.pomdp.problem import Indices, Problem

MAX_SWEEPS = 60
MAX_FLOW_STEPS = 100


class Flow(NamedTuple):
    """The discounted visits that the greedy policy pays to `points` and to `links`, and when each link's peak."""

    points: Floats
    links: Floats
    times: Indices


def _scaled(rows: Matrix, factors: Floats) -> Matrix:
    return (diags_array(factors) @ rows).tocsr()


class Upper:
    """`points` are the states, the roots, and then other beliefs. `values[t]` is Q there at time t, if there is an end.

    A *link* is a point and a block that can follow it. It has a normalised belief in `beliefs`, a discounted chance in
    `masses`, and `weights` on all the points, whose mixture is that belief.
    """

    def __init__(self, problem: Problem, steps: int | None, spend: Spend) -> None:
        self.problem, self.steps, self._spend, n = problem, steps, spend, problem.states
        self.points: Matrix = vstack([eye_array(n), csr_array(problem.floats.roots)], "csr")
        self.keys, self.masses, self.beliefs = self._links(self.points, 0)
        self.weights: Matrix = self._completed(self.beliefs, csr_array((len(self.keys), problem.roots)))
        self.values: Floats = np.ones((1 if steps is None else steps + 1, n + problem.roots, problem.actions))
        self._known = {self._name(self.points, i): i for i in range(self.points.shape[0])}
        self._exact = np.zeros(len(self.keys), bool)
        """Whether a link's belief is itself the point that it has all its weight on."""

    def _links(self, points: Matrix, first: int) -> tuple[Indices, Floats, Matrix]:
        following = self.problem.successors(points @ self.problem.floats.moves)
        self._spend(150 * following.nnz + 20 * following.shape[0])
        following.data[following.data < 1e-14] = 0
        following.eliminate_zeros()
        masses = following.sum(axis=1)
        used = np.flatnonzero(masses > 0)
        return used + first * self.problem.blocks, masses[used], _scaled(following[used], 1 / masses[used])

    def _completed(self, beliefs: Matrix, weights: Matrix) -> Matrix:
        """`weights` on the points that are no states, with what they leave of `beliefs` put on the states."""
        self._spend(500_000 + 60 * beliefs.nnz)
        rest = beliefs - weights @ self.points[self.problem.states :]
        rest.data[rest.data < 1e-15] = 0
        rest.eliminate_zeros()
        return hstack([rest, weights], "csr")

    @staticmethod
    def _name(beliefs: Matrix, row: int) -> bytes:
        span = slice(beliefs.indptr[row], beliefs.indptr[row + 1])
        order = beliefs.indices[span].argsort()
        return np.append(beliefs.indices[span][order], beliefs.data[span][order].round(11)).tobytes()

    def _cells(self, keys: Indices) -> Indices:
        """For each link, the place of its point and action in a flat table."""
        point, block = np.divmod(keys, self.problem.blocks)
        return point * self.problem.actions + self.problem.action_of[block]

    def solve(self, precision: float) -> None:
        """Back up over the horizon; with none, until the values are within `precision` of their fixed point."""
        paid, cells, rate = self.points @ self.problem.floats.rewards, self._cells(self.keys), float(self.problem.rate)

        def backup(later: Floats) -> Floats:
            self._spend(25_000 + (self.weights.nnz + 4 * len(cells)) * (2 + self.problem.actions / 2))
            return paid + np.bincount(cells, greatest(self.weights @ later) * self.masses, paid.size).reshape(
                paid.shape
            )

        if self.steps is not None:
            self.values[-1] = 0
            for t in reversed(range(self.steps)):
                self.values[t] = backup(self.values[t + 1])
            return
        for sweep in range(MAX_SWEEPS):
            if sweep >= MAX_SWEEPS - 6 and paid.size <= DIRECT and rate > SLOW:
                self.values[0] = self._greedy_values(paid, cells)
            change = (new := backup(self.values[0])) - self.values[0]
            self.values[0] = np.minimum(new + change.max() * rate / (1 - rate), 1)  # MacQueen's bound
            if np.ptp(change) * rate <= precision * (1 - rate):
                return

    def _greedy_values(self, paid: Floats, cells: Indices) -> Floats:
        """A step of policy iteration: Q, if each link keeps to the action that is now best after it."""
        chosen, weights = (self.weights @ self.values[0]).argmax(axis=1), self.weights.tocoo()
        places = cells[weights.row], weights.col * self.problem.actions + chosen[weights.row]
        return solve_directly(weights.data * self.masses[weights.row], places, paid, self._spend)

    def flow(self, start: Floats) -> Flow:
        """Where the policy that is greedy for `values` goes, from roots with the weights `start`."""
        n, size = self.problem.states, self.points.shape[0]
        owners, actions = np.divmod(self._cells(self.keys), self.problem.actions)
        here, visits = np.zeros(size), np.zeros(size)
        here[n : n + len(start)] = start
        links, peaks, times = np.zeros(len(owners)), np.zeros(len(owners)), np.zeros(len(owners), np.intp)
        if self.steps is None:
            taken = np.flatnonzero(self.values[0].argmax(axis=1)[owners] == actions)
            onward, sources, masses = self.weights[taken].T, owners[taken], self.masses[taken]
            for _ in range(min(MAX_FLOW_STEPS, int(4 / (1 - self.problem.rate)))):
                self._spend(12_000 + 2 * onward.nnz + 3 * len(taken))
                visits += here
                here = onward @ (here[sources] * masses)
            links[taken] = visits[sources] * masses
            return Flow(visits, links, times)
        onward = self.weights.T
        for t in range(self.steps - 1):
            self._spend(30_000 + 2 * onward.nnz + 15 * len(owners))
            visits += here
            passing = here[owners] * self.masses * (self.values[t].argmax(axis=1)[owners] == actions)
            times[passing > peaks] = t + 1
            links, peaks, here = links + passing, np.maximum(peaks, passing), onward @ passing
        return Flow(visits + here, links, times)

    def bounds(self, weights: Matrix, times: Indices) -> Floats:
        """The bound that each row of `weights` gives, at its time."""
        self._spend(100_000 + 12 * weights.nnz * self.problem.actions)
        rows = np.repeat(np.arange(len(times)), np.diff(weights.indptr))
        terms = self.values[times[rows], weights.indices] * weights.data[:, None]
        return greatest(np.add.reduceat(terms, weights.indptr[:-1]))

    def _interpolated(self, beliefs: Matrix, times: Indices) -> Matrix:
        n, (moments, which) = self.problem.states, np.unique(times, return_inverse=True)
        best, inner = self.values[moments].max(axis=2), self.points[n:]
        savings = (inner @ best[:, :n].T).T - best[:, n:]
        return self._completed(beliefs, interpolate(beliefs, inner, lambda span: savings[which[span]], self._spend))

    def _replace(self, links: Indices, weights: Matrix) -> None:
        self._spend(300_000 + 15 * self.weights.nnz)
        order = np.arange(len(self.keys))
        order[links] = len(order) + np.arange(len(links))
        self.weights = vstack([self.weights, weights], "csr")[order]

    def relink(self, links: Indices, times: Indices) -> None:
        """Interpolate `links` anew, wherever that lowers their bounds."""
        if len(links):
            weights = self._interpolated(self.beliefs[links], times)
            better = np.flatnonzero(self.bounds(weights, times) < self.bounds(self.weights[links], times) - 1e-12)
            self._replace(links[better], weights[better])
            self._exact[links[better]] = False

    def loose(self, flow: Flow) -> Indices:
        """The links that are visited and whose beliefs are interpolated."""
        return np.flatnonzero((flow.links > 0) & ~self._exact & (np.diff(self.beliefs.indptr) > 1))

    def add(self, links: Indices, times: Indices) -> None:
        """Make points of the beliefs of `links`, and lead those links to them."""
        old, fresh, targets = self.points.shape[0], list[int](), []
        for k, link in enumerate(links):
            targets.append(self._known.setdefault(self._name(self.beliefs, link), old + len(fresh)))
            fresh += [k] * (targets[-1] == old + len(fresh))
        self._spend(15_000 * len(links))
        if fresh:
            self._extend(self.beliefs[links[fresh]], times[fresh])
        shape = len(links), self.points.shape[0]
        self._replace(links, csr_array((np.ones(len(links)), (np.arange(len(links)), targets)), shape))
        self._exact[links] = True

    def _extend(self, points: Matrix, times: Indices) -> None:
        old, count = self.points.shape[0], points.shape[0]
        keys, masses, beliefs = self._links(points, old)
        weights = self._interpolated(beliefs, np.minimum(times[keys // self.problem.blocks - old] + 1, self.steps or 0))
        cells, paid = self._cells(keys) - old * self.problem.actions, points @ self.problem.floats.rewards
        values = np.zeros((len(self.values), *paid.shape))
        for t in range(self.steps or 1):
            self._spend(20_000 + weights.nnz * (2 + self.problem.actions))
            later = greatest(weights @ self.values[t + 1 if self.steps else 0])
            values[t] = paid + np.bincount(cells, later * masses, paid.size).reshape(paid.shape)
        self.values = np.concatenate([self.values, values], axis=1)
        self.points, self.beliefs = vstack([self.points, points], "csr"), vstack([self.beliefs, beliefs], "csr")
        self.keys, self.masses = np.append(self.keys, keys), np.append(self.masses, masses)
        self.weights = vstack([self.weights, weights], "csr")
        self.weights.resize((len(self.keys), old + count))
        self._exact = np.append(self._exact, np.zeros(len(keys), bool))

    def certificate(self) -> Points:
        """The points and weights, for the exact pass."""
        n, rows = self.problem.states, self.points.shape[0] * self.problem.blocks
        spread = csr_array((self.masses, (self.keys, np.arange(len(self.keys)))), (rows, len(self.keys)))
        return Points(from_floats(self.points[n + self.problem.roots :]), from_floats(spread @ self.weights[:, n:]))

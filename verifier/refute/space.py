"""The drawn numbers of one case as arrays of floats, and the moves that a search makes among them.

An entry is one drawn row or real. A batch has the axes (place in the entry, entry, candidate), padded with zeros.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from verifier.language.stores import Point, Store
from verifier.refute.program import CALL, ELEMENTS, Floats, Indices, NoFloats
from verifier.scalars.symbolic import Rational, Variable

Chance = np.random.Generator

LEAST, GREATEST = 1e-4, 1e4
"""A number that must be positive is at least the first, and no number is greater in size than the second."""
PLAIN = np.array([0, 1, -1, 0.5, 2, 0, 1])
DENOMINATORS = np.array([1, 1, 2, 2, 3, 4, 5, 6, 8, 10, 10, 12, 20, 25, 30, 40, 50, 100, 200, 1000, 10_000])
LIKENESSES = np.array([0] * 9 + [0.9, 0.98, 1])
LATTICE = 2**6 * 3**3 * 5**4 * 7 * 11 * 13
"""A fraction counts as simple only if its denominator divides this."""
UNROUNDED = 30.0
"""The clutter of any other number."""
MAX_DENOMINATOR, MAX_PLACES = 10**7, 100_000


class Space:
    """The entries of `store` that hold any of the variables `used`."""

    def __init__(self, store: Store, used: Sequence[Variable]) -> None:
        serials = {variable.serial for variable in used}
        drawn = [
            (key, shape, [x for x in made if isinstance(x, Variable)]) for key, shape, made in store.drawn.values()
        ]
        self.entries = [entry for entry in drawn if any(x.serial in serials for x in entry[2])]
        self.variables = [x for _, _, made in self.entries for x in made]
        if not serials or not serials <= {x.serial for x in self.variables}:
            raise NoFloats
        shapes = [shape for _, shape, _ in self.entries]
        self.count, self.sizes = len(shapes), np.array([len(shape.signs) for shape in shapes])
        self.width = int(self.sizes.max())
        if self.width * self.count > MAX_PLACES:
            raise NoFloats
        self.places = {x.serial: (i, e) for e, (_, _, made) in enumerate(self.entries) for i, x in enumerate(made)}
        self._flat = np.array([i * self.count + e for i, e in self.places.values()])
        self._place = np.arange(self.width)[:, None, None]
        self._rows, self._vertices = (np.array([getattr(s, kind) for s in shapes]) for kind in ("row", "vertex"))
        self._low, self._high = np.zeros((2, self.width, self.count))
        for x in self.variables:
            self._low[self.places[x.serial]] = {"": -GREATEST, ">=": 0, ">": LEAST}[x.sign]
            self._high[self.places[x.serial]] = GREATEST
        self._every = np.arange(self.count)[:, None]
        depths = np.array([made[0].depth for _, _, made in self.entries])
        shares = 1 / np.sqrt(np.bincount(depths)[depths])  # the few rows near the root matter more than the many below
        self._ladder = np.cumsum(shares) / shares.sum()
        kinds = [(key[1], shape) for key, shape, _ in self.entries]
        firsts: dict[object, int] = {}
        self._twins = _twins(kinds)
        self._leaders = np.array([firsts.setdefault(kind, e) if kind[0] else e for e, kind in enumerate(kinds)])
        names = [key[0] if not shape.row else "" for key, shape, _ in self.entries]
        self._functions = np.array([[x == name for x in names] for name in dict.fromkeys(names) if name]).T
        self._has_twins = bool((self._leaders != np.arange(self.count)).any())

    def inputs(self, batch: Floats) -> Floats:
        """A row for each of the `variables`."""
        return batch.reshape(self.width * self.count, -1).take(self._flat, 0)

    def batch(self, inputs: Floats) -> Floats:
        """The inverse of `inputs`."""
        flat = np.zeros((self.width * self.count, inputs.shape[1]))
        flat[self._flat] = inputs
        return flat.reshape(self.width, self.count, -1)

    def work(self, candidates: int) -> int:
        """What it costs to move so many."""
        return 40 * CALL + self.width * (2 * self.count + 40 * self._moves()) * candidates // ELEMENTS

    def _moves(self) -> int:
        return min(self.count, 3 + self.count // 16)

    def fitted(self, x: Floats, entries: Indices | None = None) -> Floats:
        """`x`, moved into its domain. `entries` says which entries it holds, if not all."""
        at = self._every if entries is None else entries
        x = np.minimum(np.fmax(x, self._low[:, at]), self._high[:, at])
        rows, mass = self._rows[at], x.sum(0)
        empty = rows & (mass == 0)
        x[0] += empty
        x /= np.where(rows, mass + empty, 1)
        return np.where(self._vertices[at], self._place == x.argmax(0), x) if self._vertices.any() else x

    def _corners(self, entries: Indices, chance: Chance) -> Floats:
        """A vertex for each row, and a plain value for each real."""
        u = chance.random(entries.shape)
        vertices = self._place == (u * self.sizes[entries]).astype(np.intp)
        return vertices * np.where(self._rows[entries], 1, PLAIN[(u * len(PLAIN)).astype(np.intp)])

    def _interior(self, entries: Indices, chance: Chance) -> Floats:
        u = chance.random((self.width, *entries.shape))
        reals = np.where(self._low[0, entries] < 0, 2 * u[0] - 1, u[0]) / (1.05 - chance.random(entries.shape))
        return np.where(self._rows[entries], u * u, reals)

    def sample(self, candidates: int, chance: Chance) -> Floats:
        """Random candidates: some inside the domain, some at its corners, and most in between.

        In a few, the functions that are drawn alike are equal or nearly so.
        """
        entries = np.broadcast_to(self._every, (self.count, candidates))
        at_corner = chance.random(entries.shape) < 1.4 * chance.random(candidates) - 0.2
        batch = self.fitted(np.where(at_corner, self._corners(entries, chance), self._interior(entries, chance)))
        if not self._has_twins:
            return batch
        likeness = chance.choice(LIKENESSES, candidates)
        return self.fitted(batch + likeness * (batch[:, self._leaders] - batch))

    def mutate(self, batch: Floats, chance: Chance, rounding: float = 0) -> None:
        """Change a few entries of each candidate. A share `rounding` of the changes end on small fractions."""
        moves, candidates = self._moves(), batch.shape[2]
        counts = 1 + (moves * np.square(chance.random(candidates))).astype(np.intp)
        columns = np.repeat(np.arange(candidates), counts)[None]
        kind, which, twin, size, stays = chance.random((5, *columns.shape))
        entries = np.minimum(np.searchsorted(self._ladder, which), self.count - 1)
        x, rows, step = batch[:, entries, columns], self._rows[entries], 10 ** (-2.5 * size)
        corner, noise = self._corners(entries, chance), 2 * chance.random(x.shape) - 1
        other = batch[:, self._twins[entries, (twin * self._twins.shape[1]).astype(np.intp)], columns]
        shift = step * np.where(rows, corner * noise[0], noise * (0.3 + abs(x)))
        moved = x + shift * 2
        for below, move in (
            (0.62, x * (1 + 3 * step) ** noise),
            (0.42, x + step * (other - x) * 0.9),
            (0.34, other + shift * (noise[0] > 0.3)),
            (0.24, x + step * (corner - x)),
            (0.14, corner),
        ):
            moved = np.where(kind < below, move, moved)
        moved = self.fitted(moved, entries)
        if rounding:
            small = DENOMINATORS[(chance.random(entries.shape) ** 1.5 * len(DENOMINATORS)).astype(np.intp)]
            rounded = self.rounded(np.where(stays < rounding / 2, x, moved), small, entries)
            moved = np.where(stays < rounding, rounded, moved)
        batch[:, entries, columns] = moved
        if self._has_twins:  # some changes are made to a twin as well, so that the two stay as close as they were
            both = (twin[0] < 0.3) & (kind[0] > 0.34) | (twin[0] < 0.15) & (kind[0] < 0.24)
            others, columns = self._twins[entries[:, both], 0], columns[:, both]
            batch[:, others, columns] = self.fitted(batch[:, others, columns] + (moved - x)[:, :, both], others)

    def stepped(self, batch: Floats, slopes: Floats, chance: Chance) -> Floats:
        """`batch`, with some rows moved towards their best vertex (a Frank–Wolfe step), and some reals uphill."""
        best = self._place == np.where(self._high[..., None] > 0, slopes, -np.inf).argmax(0)
        moves = np.where(self._rows[:, None], best - batch, np.sign(slopes) * (0.3 + abs(batch)) / 2)
        gains = (moves * slopes).sum(0)
        share, size = chance.random((2, batch.shape[2]))
        chosen = gains > chance.random(gains.shape) * gains.max(0) * share**3 + 1e-12
        chosen &= chance.random(gains.shape) < np.minimum(1, 0.3 + share[::-1])
        return self.fitted(batch + chosen * moves * np.minimum(1, 10 ** (1 - 2.5 * size)))

    def shifted(self, batch: Floats, chance: Chance) -> Floats:
        """`batch`, where in each candidate one function with unbounded values is shifted or scaled as a whole."""
        if not self._functions.size:
            return batch
        size, amount, kind = chance.random((3, batch.shape[2]))
        within = self._functions[:, chance.integers(self._functions.shape[1], size=batch.shape[2])]
        step = within * 10 ** (0.5 - 2.5 * size) * (2 * amount - 1)
        batch[0] += step * np.where(kind < 0.7, 1, batch[0] / 3)
        return self.fitted(batch)

    def rounded(self, x: Floats, denominators: NDArray[np.int64] | int, entries: Indices | None = None) -> Floats:
        """The nearest fractions in the domain. Running sums are rounded, so that a row still sums to 1."""
        at = self._every if entries is None else entries
        tops = np.diff(np.rint(x.cumsum(0) * denominators), axis=0, prepend=0)
        tops = np.where((self._low[:, at] > 0) & (tops < 1), 1, tops)
        return self.fitted(tops / denominators, at)

    def clutter(self, batch: Floats) -> Floats:
        """For each number of each candidate, about how many bits it takes to write down."""
        scaled = abs(self.inputs(batch)) * LATTICE
        tops = np.rint(scaled).astype(np.int64)
        common = np.gcd(tops, LATTICE)
        bits = 1.5 * np.log2(LATTICE // common) + 0.5 * np.log2(1 + tops // common)
        return np.where(abs(scaled - tops) < 1e-5 + 1e-14 * scaled, np.minimum(bits, UNROUNDED), UNROUNDED)

    def point(self, candidate: Floats) -> Point:
        """The exact numbers that one candidate's floats stand for."""
        point: Point = {}
        for (key, shape, made), floats in zip(self.entries, candidate.T.tolist(), strict=True):
            values = [_fraction(x) for x in floats[: len(made)]]
            if shape.row:
                values[floats.index(max(floats))] += 1 - sum(values)
            point[key] = tuple(values)
        return point


def _fraction(x: float) -> Rational:
    """The simplest fraction that rounding errors can have turned into `x`."""
    if x == (whole := round(x)):
        return Rational(whole)
    for most in 1000, 10**5, MAX_DENOMINATOR:
        if abs((near := Fraction(x).limit_denominator(most)) - x) < 1e-12 * (1 + abs(x)):
            break
    return Rational(near)


def _twins(entries: Sequence[tuple[object, object]]) -> Indices:
    """For each (arguments, shape), four others of that shape: two with the same arguments if any, and two neighbours.

    Two models that are close, and two values that tie, are found by copying one entry from the other.
    """
    groups: dict[object, list[int]] = {}
    memberships = []
    for index, (arguments, shape) in enumerate(entries):
        both = groups.setdefault((arguments, shape), []), groups.setdefault(shape, [])
        memberships.append([(group, len(group)) for group in both])
        for group in both:
            group.append(index)
    return np.array(
        [
            [
                group[(at + side) % len(group)]
                for group, at in (same if same[0][1:] else alike, alike)
                for side in (1, -1)
            ]
            for same, alike in memberships
        ]
    )

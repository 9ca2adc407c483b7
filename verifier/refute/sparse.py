"""Random points whose rows have few outcomes, so that a run stays small."""

import random

from verifier.language.stores import Key, Numbers, Point, Shape, plain_values
from verifier.scalars.symbolic import Rational, Scalar

DENSE_ROWS, SPARSE_ROWS = 12, 40
"""So many rows of a run may have every outcome, and up to so many two. The rest have one, which keeps tables small."""


class Sparse(Numbers):
    """The numbers of `point`, and random ones elsewhere: a share `corners` of them at corners."""

    def __init__(self, point: Point, corners: float, chance: random.Random) -> None:
        super().__init__(point)
        self._share, self._random = corners, chance

    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        size, chance = len(shape.signs), self._random
        if key in self._point:
            return super()._make(key, shape)
        corner = chance.random() < self._share
        if not shape.row:
            inside = Rational(chance.randint(1 if shape.signs[0] else -12, 12), chance.choice((3, 4, 5)))
            return chance.choice(plain_values(shape)) if corner else (inside,)
        rows = len(self.drawn)
        support = 1 if corner or shape.vertex or rows > SPARSE_ROWS else 2 if rows > DENSE_ROWS else size
        chosen = chance.sample(range(size), min(size, support))
        weights = [chance.randint(1, 5) if i in chosen or sign == ">" else 0 for i, sign in enumerate(shape.signs)]
        whole = sum(weights)
        return tuple(Rational(weight, whole) for weight in weights)

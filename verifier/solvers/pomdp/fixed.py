"""Non-negative numbers as whole multiples of 2^−46, in int64 arrays. Each product is rounded in a known direction."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from verifier.errors import InputError, TooLarge
from verifier.scalars.symbolic import Scalar

_HALF = 23
UNIT = 1 << 2 * _HALF

Matrix = Any
"""A NumPy array or a SciPy sparse array."""
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Rejected(InputError):
    """The vectors or points do not show a bound."""

    def __str__(self) -> str:
        return f"the exact check rejected the bounds that floats had found, since {self.args[0]}"


def rounded(numbers: Iterable[Scalar], up: bool) -> Integers:
    """Exact `numbers`, rounded up or down."""
    sign = -1 if up else 1
    return np.fromiter((sign * (sign * x.numerator * UNIT // x.denominator) for x in numbers), np.int64)


def from_floats(x: Matrix) -> Matrix:
    """Any nearby numbers of this kind: for what the search proposes."""
    return _each(x, lambda data: (np.clip(np.nan_to_num(data), 0, 2) * UNIT).astype(np.int64))


def _each(x: Matrix, change: Any) -> Matrix:
    if not issparse(x):
        return change(x)
    x = x.tocsr()
    return type(x)((change(x.data), x.indices.copy(), x.indptr.copy()), x.shape)


def require_fixed(x: Matrix) -> int:
    """The greatest entry of `x`, which must hold integers that stand for numbers from 0 to 2."""
    data = x.data if issparse(x) else x
    if data.dtype != np.int64 or data.min(initial=0) < 0 or (most := int(data.max(initial=0))) > 2 * UNIT:
        raise Rejected("an entry is not a number from 0 to 2 in fixed point")
    return most


def _limbs(x: Matrix) -> tuple[Matrix, Matrix]:
    require_fixed(x)
    return _each(x, lambda data: data >> _HALF), _each(x, lambda data: data & ((1 << _HALF) - 1))


class Factor:
    """A matrix to multiply by, in two halves of its bits, so that no sum of products overflows."""

    def __init__(self, matrix: Matrix, up: bool) -> None:
        self._high, self._low = _limbs(matrix)
        self.shape = matrix.shape
        self._carry = ((1 << _HALF) - 1) * up
        if max(int(limb.sum(axis=1).max(initial=0)) for limb in (self._high, self._low)) >= 1 << (60 - _HALF):
            raise TooLarge("a row of the model has too many entries for bounds on its value")

    def __matmul__(self, other: Matrix) -> Matrix:
        """The exact product, rounded once."""
        high, low = _limbs(other)
        middle = self._high @ low + self._low @ high + self._shifted(self._low @ low)
        return self._high @ high + self._shifted(middle)

    def _shifted(self, x: Matrix) -> Matrix:
        return _each(x, lambda data: (data + self._carry) >> _HALF)

"""Large sparse linear systems, solved exactly: floats propose digits, integers keep the residual, and a check accepts.

One sparse LU factorisation in floats yields some 45 more bits of the solution at each step. Once there are twice as
many as the denominator has, continued fractions recover the rationals, which are then put into the equations.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from gmpy2 import mpz
from scipy.sparse import csr_array
from scipy.sparse.linalg import splu

from verifier.errors import TooLarge
from verifier.solvers.systems import Equation, Estimate, Integer, OnDemand, surplus

MAX_BYTES = 4_000_000_000
"""The most memory for the digits of a solution."""
RESIDUAL_BITS = 8
"""A residual is at most this many bits above its row's scale, or else the floats have lost their way."""
GUARD_BITS = 32
"""A fraction is believed, and so worth checking, once it fits this much better than chance would have it."""


def refine(system: Sequence[Equation]) -> Iterator[Estimate]:
    """Ever closer estimates, and last the exact solution. They stop short of it if floats cannot guide the way."""
    try:
        expansion = _Expansion(system)
        shown = 0
        for count in expansion.checkpoints():
            estimate = expansion.estimate(count)
            solution = _recover(estimate, 2 * GUARD_BITS)
            if solution and not _solves(system, solution):  # values may lie very close to simpler fractions
                solution = _recover(estimate, estimate.denominator.bit_length())
                solution = solution if solution and _solves(system, solution) else None
            if solution:
                yield solution
            elif count >= 16 * shown:
                shown = count
                yield estimate._replace(numerators=list(estimate.numerators))
    except FloatingPointError:
        return


def factorise(matrix: Any) -> Any:
    """The LU factors of 1 − P. It is diagonally dominant, so it needs no pivoting and is ordered for sparsity alone."""
    try:
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, relax=1, options={"SymmetricMode": True})
    except RuntimeError as error:
        raise FloatingPointError from error


def _solves(system: Sequence[Equation], solution: Estimate) -> bool:
    numerators, denominator, _ = solution
    return not any(surplus(row, own, numerators, denominator) for row, own in zip(system, numerators, strict=True))


class _Expansion:
    """The solution in base 2^`shift`, with signed digits that may overlap."""

    def __init__(self, system: Sequence[Equation]) -> None:
        scales, rewards, weights = zip(*system, strict=True)
        rows = [{j: -w for j, w in row.items()} for row in weights]
        for i, (row, scale) in enumerate(zip(rows, scales, strict=True)):
            row[i] = row.get(i, 0) + scale
        counts = np.fromiter(map(len, rows), np.int32)
        self._starts = np.cumsum([0, *counts], dtype=np.int32)
        self._columns = np.fromiter(chain.from_iterable(rows), np.int32)
        cells = list(map(int, chain.from_iterable(map(dict.values, rows))))
        # Products may wrap around in 64 bits: the residual comes out right, as long as the residual itself fits.
        narrow = max(max(scales), max(map(abs, cells))).bit_length() + RESIDUAL_BITS < 56
        kind = np.int64 if narrow else object
        self._cells, self._scales = np.array(cells, kind), np.array(list(map(int, scales)), kind)
        self._matrix = self._sparse(self._cells) if narrow else None
        self._factorise(self._sparse((self._cells / np.repeat(self._scales, counts)).astype(float)))
        self._whole = max(1, -(-max(map(abs, rewards)).bit_length() // self._shift))
        self._rewards = np.array(list(map(int, rewards)), object)
        self._residual = np.zeros(len(rows), kind)
        self._digits: list[Any] = []

    def _sparse(self, cells: object) -> object:
        return csr_array((cells, self._columns, self._starts), shape=(len(self._scales),) * 2)

    def _factorise(self, matrix: Any) -> None:
        self._lu = factorise(matrix)
        growth = np.abs(self._lu.solve(np.ones(len(self._scales)))).max()
        if not 0 < growth < 2.0**45:
            raise FloatingPointError
        self._lost = max(0, math.ceil(math.log2(growth)))
        self._shift = 50 - self._lost
        pivots = np.log2(np.abs(self._lu.U.diagonal())).sum()
        self._determinant_bits = max(0, math.ceil(pivots + sum(map(math.log2, self._scales.tolist()))))

    def checkpoints(self) -> list[int]:
        """How many digits after the point to try, growing up to enough for the largest possible denominator."""
        enough = 2 * (self._determinant_bits + self._lost + RESIDUAL_BITS + GUARD_BITS) // self._shift + 2
        return [enough >> k for k in (*range(enough.bit_length() - 3, 1, -2), 1, 0)]

    def _step(self) -> None:
        shift, residual = self._shift, self._residual
        wanted = np.asarray(residual / self._scales, float)
        if not np.abs(wanted).max() < 2.0**RESIDUAL_BITS:
            raise FloatingPointError
        wanted *= 2.0**shift
        residual = residual << shift
        if (left := self._whole - 1 - len(self._digits)) >= 0:  # rewards of any size enter a digit at a time
            fed = self._rewards >> (left * shift)
            fed = (fed & ((1 << shift) - 1) if self._digits else fed).astype(residual.dtype)
            wanted += np.asarray(fed / self._scales, float)
            residual += fed
        digit = np.rint(self._lu.solve(wanted)).astype(np.int64)
        if self._matrix is None:
            residual -= np.add.reduceat(self._cells * digit.astype(object)[self._columns], self._starts[:-1])
        else:
            residual -= self._matrix @ digit
        self._residual = residual
        self._digits.append(digit)

    def estimate(self, count: int) -> Estimate:
        """The solution to `count` digits after the point."""
        n, shift = len(self._scales), self._shift
        if n * (self._whole + count) * (8 + shift // 4) > MAX_BYTES:
            raise TooLarge(f"the exact values of these {n} states would take more than {MAX_BYTES // 10**9} GB")
        while len(self._digits) < self._whole + count:
            self._step()
        top = shift * len(self._digits)
        words, carry = np.zeros((top // 64 + 1, n), "<u8"), np.zeros(n, np.int64)
        for place, digit in zip(range(0, top, shift), reversed(self._digits), strict=True):
            carry += digit
            low, (word, offset) = (carry & ((1 << shift) - 1)).view(np.uint64), divmod(place, 64)
            words[word] |= low << offset
            if offset + shift > 64:
                words[word + 1] = low >> (64 - offset)
            carry >>= shift

        def numerator(i: int) -> Integer:
            return mpz.from_bytes(words[:, i].tobytes(), "little") + (mpz(int(carry[i])) << top)

        return Estimate(OnDemand(n, numerator), mpz(1) << (shift * count), mpz(1) << (self._lost + RESIDUAL_BITS))


def _recover(estimate: Estimate, leading: int) -> Estimate | None:
    """The rationals of least common denominator that `estimate` is close to, if they stand out."""
    bits = estimate.denominator.bit_length() - 1
    denominator, found = mpz(1), []
    for close in estimate.numerators:
        # Whether `denominator` serves is judged by so many `leading` bits after the point.
        slack = estimate.slack * denominator
        kept = min(bits, slack.bit_length() + leading)
        scaled = (close >> (bits - kept)) * denominator + slack
        whole = scaled >> kept
        if scaled - (whole << kept) > 2 * slack:
            if (factor := _denominator(close * denominator, bits, slack)) is None:
                return None
            denominator *= factor
            whole = (close + estimate.slack) * denominator >> bits
        found.append((whole, denominator))
    factors = {part: denominator // part for part in {part for _, part in found}}
    return Estimate([whole * factors[part] for whole, part in found], denominator)


def _denominator(close: Integer, bits: int, slack: Integer) -> Integer | None:
    """The denominator of the first convergent of `close`/2^`bits` that is within `slack`/2^`bits` of it."""
    spare = slack.bit_length()
    most = (bits - spare - GUARD_BITS) // 2
    above = mpz(1) << bits
    rest, before, denominator = close % above, mpz(0), mpz(1)
    while (size := denominator.bit_length()) <= most:
        if rest.bit_length() <= size + spare and rest <= denominator * slack:
            return denominator
        above, (quotient, rest) = rest, divmod(above, rest)
        before, denominator = denominator, before + quotient * denominator
    return None

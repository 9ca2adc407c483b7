"""The optimal value as a function of the discount: a rational function on each of finitely many ranges of [0, 1].

A policy that is optimal at one discount stays so until the lead of one of its actions over another changes sign. So
the ranges are found by solving at a rational inside each stretch that no range covers yet.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly

from verifier.scalars.polynomials import from_flint, to_flint
from verifier.scalars.symbolic import Scalar, Variable, power, reciprocal, total
from verifier.solvers.bellman import iterate_policies
from verifier.solvers.closed_form import polynomials, worth
from verifier.solvers.roots import Root, roots_between
from verifier.solvers.systems import Options

_ONE = fmpq_poly([1])


class Piece(NamedTuple):
    """From the discount `low` to `high` the optimum is `value`. `best` has each start's rows that attain it."""

    low: Root
    high: Root
    value: Scalar
    best: list[list[int]]


class _Solution(NamedTuple):
    """State i is worth tops[i]/bottom, and its k-th row is worth leads[i][k]/bottom less. On [0, 1), bottom > 0."""

    tops: list[fmpq_poly]
    bottom: fmpq_poly
    leads: list[list[Any]]


def envelope(
    options: Options, starts: Mapping[int, Scalar], rate: Variable, spend: Callable[[int], None]
) -> list[Piece]:
    """In order, the pieces of the weighted sum over `starts` of V = max(r + rate·PV). The rows hold numbers alone."""
    acyclic = all(j > i for i, rows in enumerate(options) for _, weights in rows for j in weights)
    work = _work(options, acyclic)
    found, stretches = [], [(Root.at(0), Root.at(1))]
    while stretches:
        left, right = stretches.pop()
        if not left < right:
            continue
        for point in _points(left.high, right.low):
            spend(work)
            solution = _backwards(options, point) if acyclic else _stationary(options, point)
            leads = {str(lead): lead for row in solution.leads for lead in row if lead.degree() > 0}.values()
            if all(lead(point) for lead in leads):
                break
        low, high, here = left, right, Root.at(point)
        for lead in leads:
            for root in roots_between(lead, low.low, high.high):
                low, high = (max(low, root), high) if root < here else (low, min(high, root))
        stretches += [(left, low), (high, right)]
        top = sum((to_flint(weight) * solution.tops[i] for i, weight in starts.items()), fmpq_poly())
        shared = top.gcd(solution.bottom)
        shared *= (solution.bottom / shared)[0]
        best = [[k for k, lead in enumerate(solution.leads[i]) if lead.is_zero()] for i in starts]
        found.append((point, low, high, (top / shared, solution.bottom / shared, best)))
    pieces: list[Piece] = []
    last = None
    for _, low, high, answer in sorted(found, key=lambda piece: piece[0]):
        if answer == last:
            pieces[-1] = pieces[-1]._replace(high=high)
        else:
            top, bottom, best = last = answer
            pieces.append(Piece(low, high, _scalar(top, rate) * reciprocal(_scalar(bottom, rate)), best))
    return pieces


def _work(options: Options, acyclic: bool) -> int:
    """About how much one range takes, from the greatest degree that each state's value can have."""
    degrees = [len(options)] * len(options)
    for i in reversed(range(len(options)) if acyclic else ()):
        degrees[i] = 1 + max((degrees[j] for _, weights in options[i] for j in weights), default=0)
    # With cycles the bound is far from reached as a rule, and so the square of the degree is left out.
    return sum(
        (4 + len(weights)) * (5 + degree) + (degree**2 // 2 if acyclic else 0)
        for rows, degree in zip(options, degrees, strict=True)
        for _, weights in rows
    )


def _points(low: fmpq, high: fmpq) -> Iterator[fmpq]:
    """Ever finer binary fractions strictly between two rationals."""
    for bits in count(1):
        for odd in range(int((low * 2**bits).floor()) | 1, int((high * 2**bits).ceil()), 2):
            if low < (point := fmpq(odd, 2**bits)):
                yield point


def _backwards(options: Options, point: object) -> _Solution:
    """The policy that is optimal at `point`, where each state leads only to later ones."""
    tops: list[Any] = [None] * len(options)
    leads = tops.copy()
    for i in reversed(range(len(options))):
        worths = [worth(row, tops, _ONE) for row in options[i]]
        tops[i] = max(worths, key=lambda each: each(point))
        leads[i] = [tops[i] - each for each in worths]
    return _Solution(tops, _ONE, leads)


def _stationary(options: Options, point: object) -> _Solution:
    """The policy that is optimal at `point`, in any model."""
    chosen, _ = iterate_policies(options, from_flint(point))
    tops, bottom = polynomials([rows[k] for rows, k in zip(options, chosen, strict=True)])
    shared = reduce(fmpq_poly.gcd, tops, bottom)
    shared *= (bottom / shared)[0]
    tops, bottom = [top / shared for top in tops], bottom / shared
    leads = [[top - worth(row, tops, bottom) for row in rows] for top, rows in zip(tops, options, strict=True)]
    return _Solution(tops, bottom, leads)


def _scalar(polynomial: fmpq_poly, rate: Variable) -> Scalar:
    return total(from_flint(c) * power(rate, k) for k, c in enumerate(polynomial.coeffs()))

"""The optimal value as a function of the discount: a rational function on each of finitely many ranges of [0, 1].

A policy that is optimal at one discount stays so until the lead of one of its actions over another changes sign. So
the ranges are found by solving at a rational inside each stretch that no range covers yet.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly

from verifier.algebra import closed_form
from verifier.algebra.bellman import solve_bellman
from verifier.algebra.polynomials import Ring, from_flint, to_flint
from verifier.algebra.roots import Root, roots_between
from verifier.algebra.symbolic import Scalar, Variable, power, reciprocal, total
from verifier.algebra.systems import Options, Row

_ONE = fmpq_poly([1])


class Piece(NamedTuple):
    """From the discount `low` to `high` the optimum is `value`. `best` has each start's rows that attain it."""

    low: Root
    high: Root
    value: Scalar
    best: list[list[int]]


class _Solution(NamedTuple):
    """State i is worth tops[i]/bottom, and its k-th row is worth leads[i][k]/bottom less. On [0, 1), bottom > 0."""

    tops: list[Any]
    bottom: Any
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
            solution = _backwards(options, point) if acyclic else _stationary(options, point, rate)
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


def _points(low: Any, high: Any) -> Iterator[Any]:
    """Ever finer binary fractions strictly between two rationals."""
    for bits in count(1):
        for odd in range(int((low * 2**bits).floor()) | 1, int((high * 2**bits).ceil()), 2):
            if low < (point := fmpq(odd, 2**bits)):
                yield point


def _worth(row: Row, tops: Sequence[Any], bottom: Any) -> Any:
    later = sum((to_flint(weight) * tops[j] for j, weight in row[1].items()), fmpq_poly())
    return to_flint(row[0]) * bottom + later.left_shift(1)


def _backwards(options: Options, point: Any) -> _Solution:
    """The policy that is optimal at `point`, where each state leads only to later ones."""
    tops: list[Any] = [None] * len(options)
    leads = tops.copy()
    for i in reversed(range(len(options))):
        worths = [_worth(row, tops, _ONE) for row in options[i]]
        tops[i] = max(worths, key=lambda worth: worth(point))
        leads[i] = [tops[i] - worth for worth in worths]
    return _Solution(tops, _ONE, leads)


def _stationary(options: Options, point: Any, rate: Variable) -> _Solution:
    """The policy that is optimal at `point`, in any model."""
    values = solve_bellman(options, from_flint(point))

    def worth(row: Row) -> Scalar:
        return row[0] + from_flint(point) * total(weight * values[j] for j, weight in row[1].items())

    forms = list(closed_form.solve([max(rows, key=worth) for rows in options], rate))
    ring = Ring(forms)
    quotients = [[_dense(part) for part in ring.lowest_terms(ring.quotient(form))] for form in forms]
    bottom = _ONE
    for _, divisor in quotients:
        bottom *= divisor / divisor.gcd(bottom)
    bottom /= bottom[0]
    tops = [top * (bottom / divisor) for top, divisor in quotients]
    leads = [[top - _worth(row, tops, bottom) for row in rows] for top, rows in zip(tops, options, strict=True)]
    return _Solution(tops, bottom, leads)


def _dense(polynomial: Any) -> Any:
    dense = fmpq_poly()
    for exponents, coefficient in polynomial.terms():
        dense[int(exponents[0])] = coefficient
    return dense


def _scalar(polynomial: Any, rate: Variable) -> Scalar:
    return total(from_flint(c) * power(rate, k) for k, c in enumerate(polynomial.coeffs()))

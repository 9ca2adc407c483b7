"""Exact solutions of Bellman's equation V = max(r + γPV). The method follows from the size and from the symbols."""

from collections.abc import Iterator, Sequence
from itertools import chain

from gmpy2 import mpz

from verifier.errors import IllFormed, InputError, TooLarge
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar, is_number
from verifier.solvers.substitution import substitute, unimprovable
from verifier.solvers.systems import (
    ENDLESS,
    Equation,
    Estimate,
    Options,
    Quotients,
    Row,
    Solution,
    all_numbers,
    entries,
    equations,
    surplus,
)

TINY = 24
"""Up to this many states, a few more exact solves take less time than asking floats for a policy."""
SMALL = 100
"""Up to this many states, a dense solve takes less time than importing scipy."""
MAX_DENSE = 2_500
_PROBE = Rational(1009, 2003)
"""A discount at which actions are unlikely to tie, unless they tie at all discounts."""


def solve_bellman(options: Options, rate: Scalar) -> Solution:
    """The value of each state, given its rows, for 0 ≤ `rate` < 1."""
    numeric = all_numbers(entries(chain.from_iterable(options)))
    if numeric and is_number(rate):
        chosen, values = iterate_policies(options, rate)
        return Solution(values, chosen)
    from verifier.solvers import closed_form

    if all(len(rows) == 1 for rows in options):
        return Solution(closed_form.solve([rows[0] for rows in options], rate), [0] * len(options))
    if numeric:
        chosen, _ = iterate_policies(options, _PROBE)
        if (formulas := closed_form.solve_if_always_optimal(options, chosen, rate)) is not None:
            return Solution(formulas, chosen)
    raise InputError("which policy is optimal depends on the symbols; give them values, or fix a policy")


def solve_linear(rows: Sequence[Row], rate: Scalar) -> list[Scalar]:
    """The x with x = r + rate·Px. The caller makes sure that (rate·P)ⁿ tends to 0, so `rate` may be 1."""
    return list(solve_bellman([[row] for row in rows], rate))


def iterate_policies(options: Options, rate: Scalar) -> tuple[list[int], Sequence[Scalar]]:
    """The index of an optimal row for each state, and the values. It ends only on an exact, unimprovable solution."""
    chosen = first_policy(options, rate)
    values = substitute([rows[k] for rows, k in zip(options, chosen, strict=True)], rate)
    if values is not None and unimprovable(options, rate, values):
        return chosen, values
    table, unit = equations(options, rate)
    tried = {tuple(chosen)}
    while True:
        for estimate in _estimates([rows[k] for rows, k in zip(table, chosen, strict=True)]):
            if not _improvable(table, chosen, estimate):
                if estimate.slack:
                    continue
                return chosen, Quotients(estimate.numerators, estimate.denominator * unit)
            better = _improve(table, chosen, estimate)
            # An inexact estimate may lead only to a new policy, so that even a wrong slack cannot make a cycle.
            if not estimate.slack or tuple(better) not in tried:
                break
        chosen = better
        tried.add(tuple(chosen))


def first_policy(options: Options, rate: Scalar) -> list[int]:
    """Where an exact search starts."""
    if len(options) <= TINY or all(len(rows) == 1 for rows in options):
        return [0] * len(options)
    from verifier.solvers.proposal import propose_policy

    return propose_policy(options, rate)


def exact_solution(system: Sequence[Equation]) -> Estimate:
    """The one solution of `system`."""
    return next(estimate for estimate in _estimates(system) if not estimate.slack)


def _improvable(table: Sequence[Sequence[Equation]], chosen: list[int], estimate: Estimate) -> bool:
    """Whether some row beats a chosen one by more than the slack allows for."""
    numerators, denominator, slack = estimate
    return any(
        surplus(row, own, numerators, denominator) > (slack and 2 * slack * row[0])
        for rows, taken, own in zip(table, chosen, numerators, strict=True)
        for row in (*rows[:taken], *rows[taken + 1 :])
    )


def _improve(table: Sequence[Sequence[Equation]], chosen: list[int], estimate: Estimate) -> list[int]:
    """A better policy. Each gain is passed on at once, so a long corridor does not take a solve for each state.

    Gains are rounded down, which keeps the values below those of the new policy. The extra bits let none round to 0
    where it arises, and double the distance that one can travel.
    """
    numerators, denominator, slack = estimate
    extra = 0 if slack else (denominator * max(row[0] for rows in table for row in rows)).bit_length()
    values, denominator, better = [x << extra for x in numerators], denominator << extra, chosen.copy()
    for i in chain(reversed(range(len(table))), range(len(table))):
        gains = [surplus(row, values[i], values, denominator) // row[0] for row in table[i]]
        if (best := max(gains)) > 2 * slack:
            values[i] += best
            if best - gains[better[i]] > slack:
                better[i] = gains.index(best)
    return better


def _estimates(system: Sequence[Equation]) -> Iterator[Estimate]:
    """Ever closer estimates of the solution, of which the last is exact."""
    if len(system) > SMALL:
        from verifier.solvers.refinement import refine

        yield from refine(system)
    yield _solve_dense(system)


def _solve_dense(system: Sequence[Equation]) -> Estimate:
    """With no float at all: for small systems, and for those too ill-conditioned for floats to guide."""
    from flint import fmpz_mat

    if (n := len(system)) > MAX_DENSE:
        raise TooLarge(f"with a discount this close to 1 the limit is {MAX_DENSE} states, and there are {n}")
    matrix = fmpz_mat(n, n)
    for i, (scale, _, weights) in enumerate(system):
        for j, weight in weights.items():
            matrix[i, j] = -int(weight)
        matrix[i, i] += int(scale)
    try:
        numerators, denominator = matrix.solve(fmpz_mat(n, 1, [int(b) for _, b, _ in system])).numer_denom()
    except ZeroDivisionError:
        raise IllFormed(ENDLESS) from None
    return Estimate([mpz(int(numerator)) for numerator in numerators.entries()], mpz(int(denominator)))

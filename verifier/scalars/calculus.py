"""Derivatives of scalars in one variable: by the chain rule, and as a weighted sum of values at a few points."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from flint import fmpq_poly

from verifier.errors import IllFormed
from verifier.scalars.fixed_points import Bellman, Unknown
from verifier.scalars.logarithm import Logarithm
from verifier.scalars.piecewise import Select, select
from verifier.scalars.polynomials import Ring, from_flint, to_flint
from verifier.scalars.symbolic import (
    ONE,
    ZERO,
    Scalar,
    Symbolic,
    Variable,
    cone,
    is_nil,
    is_number,
    maximum,
    power,
    reciprocal,
    require,
    substitute,
    total,
)

KINK = "a maximum, an absolute value or a condition that depends on the parameter may have no derivative; fix a policy"


def differentiate(roots: Sequence[Scalar], variable: Variable, at: Scalar) -> list[Scalar]:
    """The derivative of each of `roots` in `variable`, where that has the value `at`."""
    slopes: dict[int, Any] = {variable.serial: ONE}
    """For each node that depends on the variable; for a system, a list with one for each unknown."""

    def slope(x: Scalar) -> Scalar:
        return ZERO if is_number(x) else slopes.get(x.serial, ZERO)

    for node in cone(roots):
        if isinstance(node, Select) and not is_nil(slope(node.args[0])):
            require("!=", put(node.args[:1], variable, at)[0], lambda _: KINK, says="no derivative is taken at a kink")
        if any(not is_number(x) and x.serial in slopes for x in node.args):
            slopes[node.serial] = _chain(node, [slope(x) for x in node.args])
    return put([slope(root) for root in roots], variable, at)


def room(quantities: Sequence[Scalar], variable: Variable, at: Scalar) -> Scalar:
    """Positive only if there is an interval that ends at `at` in which none of `quantities` is negative."""
    series = [_derivatives(quantity, variable, at) for quantity in quantities]

    def sign(terms: list[Scalar], side: int) -> Scalar:
        """That of the first term of Taylor's series that is not 0."""
        found = terms[-1]
        for order in reversed(range(len(terms) - 1)):
            found = select("!=", terms[order], terms[order] * side**order, found)
        return found

    return maximum(-maximum([-ONE, *(-sign(terms, side) for terms in series)]) for side in (1, -1))


def _derivatives(quantity: Scalar, variable: Variable, at: Scalar) -> list[Scalar]:
    """The derivatives at `at` of a polynomial with the sign of `quantity`, then 1. If there is none: its value, −1."""
    ring = Ring([quantity], normalised=True)
    signed = ring.times(*ring.quotient(quantity))
    moving = [i for i, atom in enumerate(ring.atoms) if signed.degrees()[i] > 0 and depends(atom, variable)]
    if any(ring.atoms[i] is not variable for i in moving):
        return [*put([quantity], variable, at), -ONE]
    terms = [signed]
    while moving and not terms[-1].is_zero():
        terms.append(terms[-1].derivative(moving[0]))
    return [*put([ring.scalar(term) for term in terms], variable, at), ONE]


def depends(x: Scalar, variable: Variable) -> bool:
    """Whether `x` is computed from `variable`."""
    return any(node is variable for node in cone([x]))


def put(scalars: Sequence[Scalar], variable: Variable, value: Scalar) -> list[Scalar]:
    """`scalars`, where `variable` has `value`."""
    return substitute(scalars, lambda x: value if x is variable else x)


def _chain(node: Symbolic, slopes: list[Any]) -> object:
    args = node.args
    if isinstance(node, Unknown):
        return slopes[0][node.index]
    if isinstance(node, Bellman):
        return _implicit(node, slopes)
    if isinstance(node, Logarithm):
        return [slopes[0] * reciprocal(args[0])]
    if isinstance(node, Select):
        return [select(node.relation, args[0], *slopes[1:])]
    match node.op:
        case "+" | "cut":
            return total(slopes)
        case "*":
            return slopes[0] * args[1] + args[0] * slopes[1]
        case "^":
            return args[1] * power(args[0], args[1] - 1) * slopes[0]
        case "1/":
            return -slopes[0] * node * node
    raise IllFormed(KINK)


def _implicit(system: Bellman, slopes: list[Scalar]) -> Sequence[Scalar]:
    """From x = r + γPx: x′ = (r′ + (γP)′x) + γPx′, which is Bellman's equation for other rewards."""
    (options, rate), (moved, rate_slope), x = system.arranged(system.args), system.arranged(slopes), system.unknowns
    if any(len(rows) != 1 for rows in options):
        raise IllFormed(KINK)
    inputs = [rate]
    for ((_, p),), ((r, dp),) in zip(options, moved, strict=True):
        inputs += [r + total((rate_slope * p[j] + rate * dp[j]) * x[j] for j in p), *p.values()]
    return system.solved(inputs)


class _Quotient:
    """A quotient of polynomials in one variable, in lowest terms."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        top, bottom = fmpq_poly(top), fmpq_poly(bottom)
        common = top.gcd(bottom)
        self.top, self.bottom = top // common, bottom // common

    def __add__(self, other: _Quotient) -> _Quotient:
        return _Quotient(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: _Quotient) -> _Quotient:
        return _Quotient(self.top * other.top, self.bottom * other.bottom)

    def __neg__(self) -> _Quotient:
        return _Quotient(-self.top, self.bottom)

    def inverse(self) -> _Quotient:
        return _Quotient(self.bottom, self.top)


def _as_quotient(root: Scalar, variable: Variable) -> _Quotient | None:
    done: dict[int, object] = {variable.serial: _Quotient([0, 1])}

    def read(x: Scalar) -> Any:
        return _Quotient([to_flint(x)]) if is_number(x) else done[x.serial]

    for node in cone([root], known=done):
        parts = list(map(read, node.args))
        if isinstance(node, Unknown):
            done[node.serial] = parts[0][node.index]
        elif isinstance(node, Bellman):
            done[node.serial] = _eliminate(*node.arranged(parts))
        elif node.op in ("+", "cut"):
            done[node.serial] = sum(parts[1:], parts[0])
        elif node.op in ("*", "^"):
            done[node.serial] = math.prod(parts if node.op == "*" else parts[:1] * int(node.args[1]), start=read(ONE))
        elif node.op == "1/":
            done[node.serial] = parts[0].inverse()
        else:
            return None
    return read(root)


def _eliminate(options: Sequence[Sequence[tuple[_Quotient, dict[int, _Quotient]]]], rate: _Quotient) -> list[_Quotient]:
    """The solution of x = r + rate·Px. The matrix is diagonally dominant at some point, so no pivot is 0."""
    size, nil = len(options), _Quotient(0)
    rows = [
        [*(_Quotient(int(i == j)) + -(rate * p.get(j, nil)) for j in range(size)), r]
        for i, ((r, p), *_) in enumerate(options)
    ]
    for i in range(size):
        pivot = rows[i][i].inverse()
        rows[i] = [x * pivot for x in rows[i]]
        for k, row in enumerate(rows):
            if k != i and row[i].top:
                rows[k] = [x + -(row[i] * y) for x, y in zip(row, rows[i], strict=True)]
    return [row[-1] for row in rows]


def differences(root: Scalar, variable: Variable, points: Iterator[Scalar]) -> list[tuple[Scalar, Scalar]] | None:
    """Pairs (x, c) for which Σ c·f(x) is exactly f′ at the first of `points`, where f is `root`.

    None if f is no quotient of polynomials in `variable` alone, or the points are too few. For f = A/B, Lagrange's
    formula gives A′ from the values f·B of A.
    """
    if (f := _as_quotient(root, variable)) is None:
        return None
    xs = [to_flint(x) for _, x in zip(range(max(f.top.degree(), 0) + 1), points, strict=False)]
    if len(xs) <= f.top.degree():
        return None
    at, bottom, weights = xs[0], f.bottom, []
    for x in xs:
        basis = math.prod((fmpq_poly([-y, 1]) / (x - y) for y in xs if y != x), start=fmpq_poly(1))
        weights.append((basis.derivative()(at) * bottom(x) - int(x == at) * bottom.derivative()(at)) / bottom(at))
    return [(from_flint(x), from_flint(weight)) for x, weight in zip(xs, weights, strict=True)]

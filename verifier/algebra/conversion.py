"""Between scalars and what users write and read: text and sympy expressions. sympy is imported only when needed."""

import math
import re
import sys
from functools import cache
from typing import Any

from gmpy2 import mpq, mpz

from verifier.algebra import symbolic
from verifier.algebra.symbolic import Scalar, Symbolic, Variable
from verifier.errors import IllFormed

MAX_EXPONENT = 10_000
_NUMBER = re.compile(r"([-+]?)(?:(\d+)/(\d+)|(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,9}))?)", re.ASCII)


def parse_number(text: str) -> Scalar:
    """The exact value of "3", "-1/3", "0.3", ".5" or "1e-11", however many digits it has."""
    match = _NUMBER.fullmatch(text.strip())
    if not match or (match[3] and not mpz(match[3], 10)):
        raise IllFormed(f"{text[:40]!r} is not a number; write one as 3, 1/3, 0.25 or 1e-3")
    sign, top, bottom, whole, decimals, exponent = match.groups()
    if abs(int(exponent or 0)) > MAX_EXPONENT:
        raise IllFormed(f"the exponent of {text[:40]!r} is past the limit of {MAX_EXPONENT}")
    if top:
        size = mpq(mpz(top, 10), mpz(bottom, 10))
    else:
        size = mpz(whole + decimals, 10) * mpq(10) ** (int(exponent or 0) - len(decimals))
    return -size if sign == "-" else size


def convert(given: Any) -> Scalar:
    """The cases of `exact` that are not already rationals."""
    if hasattr(type(given), "__scalar__"):
        return given.__scalar__()
    if isinstance(given, str):
        return parse_number(given)
    if "sympy" in sys.modules and isinstance(given, sys.modules["sympy"].Expr):
        return _from_sympy(given)
    if hasattr(type(given), "as_integer_ratio"):
        raise _float_error(float(given))
    raise IllFormed(f"expected an exact number, and got a {type(given).__name__}")


def _float_error(x: float) -> IllFormed:
    if not math.isfinite(x):
        return IllFormed(f"{x} is not an exact number")
    from fractions import Fraction

    near = Fraction(x).limit_denominator(10**6)
    meant = near if float(near) == x else Fraction(repr(x))
    return IllFormed(
        f'the float {x!r} is not exact; write "{meant}" or Fraction({meant.numerator}, {meant.denominator})'
    )


@cache
def named(name: str) -> Variable:
    """The user's own symbol `name`, without the cost of importing sympy."""
    return Variable(name, symbol=name)


@cache
def _variable(symbol: Any) -> Variable:
    return (
        named(symbol.name) if symbol == sys.modules["sympy"].Symbol(symbol.name) else Variable(symbol.name, "", symbol)
    )


def _from_sympy(expression: Any) -> Scalar:
    if expression.is_Rational:
        return mpq(expression.p, expression.q)
    if expression.is_Float:
        raise _float_error(float(expression))
    if expression.is_Symbol:
        return _variable(expression)
    parts = [_from_sympy(part) for part in expression.args]
    if expression.is_Add:
        return symbolic.total(parts)
    if expression.is_Mul:
        return math.prod(parts)
    if expression.is_Pow and expression.exp.is_Integer:
        return symbolic.power(*parts)
    raise IllFormed(f"{expression} is not a rational expression")


def to_sympy(x: Scalar) -> Any:
    """`x` as a sympy expression: a rational number, or a quotient of expanded polynomials in lowest terms."""
    import sympy

    if symbolic.is_number(x):
        return sympy.Rational.from_coprime_ints(int(x.numerator), int(x.denominator))
    from verifier.algebra.polynomials import Ring

    def atom(node: Symbolic) -> Any:
        if not isinstance(node, Variable):
            return sympy.Max(*map(to_sympy, node.args), evaluate=False)
        return sympy.Symbol(node.name) if node.symbol is None or isinstance(node.symbol, str) else node.symbol

    def expression(polynomial: Any) -> Any:
        terms = ring.terms(polynomial)
        return sympy.Add(*(sympy.Mul(to_sympy(c), *(atoms(i) ** n for i, n in powers)) for c, powers in terms))

    ring = Ring([x])
    atoms = cache(lambda index: atom(ring.atoms[index]))
    top, bottom = ring.lowest_terms(ring.quotient(x))
    return expression(top) / expression(bottom)

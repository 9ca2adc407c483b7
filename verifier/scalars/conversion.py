"""Between scalars and what users write and read: text and sympy expressions. sympy is imported only when needed."""

import math
import re
import sys
from collections.abc import Callable
from functools import cache, cmp_to_key, lru_cache
from itertools import takewhile
from types import FrameType
from typing import Any, NoReturn

from gmpy2 import mpz

from verifier.errors import IllFormed, TooLarge, a_kind
from verifier.provenance import frames, package
from verifier.scalars import symbolic, tape
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar, Variable

MAX_EXPONENT = 10_000
MAX_MAXIMA = 2_000
MAX_NESTED_TERMS = 20_000
_NESTED = "the maxima in this value are too many to write out; give numbers, fix a policy, or shorten the horizon"
_OPERATOR = re.compile(r"__(r?(add|sub|mul|truediv|pow)|eq|ne|[lg][te])__|__sympifyit_wrapper|_func|binary_op_wrapper")
NUMBER = re.compile(r"([-+]?)(?:(\d+)/(\d+)|(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,9}))?)", re.ASCII)


def parse_number(text: str) -> Scalar:
    """The exact value of "3", "-1/3", "0.3", ".5" or "1e-11", however many digits it has."""
    match = NUMBER.fullmatch(text.strip())
    if not match or (match[3] and not mpz(match[3], 10)):
        raise IllFormed(f"{text[:40]!r} is not a number; write one as 3, 1/3, 0.25 or 1e-3")
    sign, top, bottom, whole, decimals, exponent = match.groups()
    if abs(int(exponent or 0)) > MAX_EXPONENT:
        raise IllFormed(f"the exponent of {text[:40]!r} is past the limit of {MAX_EXPONENT}")
    if top:
        size = Rational(mpz(top, 10), mpz(bottom, 10))
    else:
        size = mpz(whole + decimals, 10) * Rational(10) ** (int(exponent or 0) - len(decimals))
    return -size if sign == "-" else size


def introduce_to_sympy() -> None:
    """Teach sympy, if it is in use, that our rationals are exact. Left alone it reads them as floats: 1/3 ≠ 1/3."""
    if (converters := getattr(sys.modules.get("sympy.core.sympify"), "converter", None)) is not None:
        converters[Rational], converters[tape.Sealed] = to_sympy, _decline


def is_sympy_operator(frame: FrameType) -> bool:
    """Whether a `frame` of sympy's is that of arithmetic or a comparison, on one of its numbers or expressions."""
    code = frame.f_code
    left = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    is_scalar = isinstance(left, sys.modules["sympy"].Expr) and not left.is_Matrix
    return is_scalar and bool(_OPERATOR.fullmatch(code.co_name))


def _decline(stand_in: tape.Sealed) -> NoReturn:
    """An operator of sympy's then leaves the answer to the stand-in. Its other code would answer without asking."""
    *_, called = takewhile(lambda frame: package(frame.f_globals.get("__name__")) == "sympy", frames(sys._getframe(1)))
    if not is_sympy_operator(called):
        stand_in._refuse("given to SymPy")
    raise sys.modules["sympy"].SympifyError("a stand-in")


def convert(given: Any) -> Scalar:
    """The cases of `exact` that are neither rationals nor terms."""
    if isinstance(given, str):
        return parse_number(given)
    if "sympy" in sys.modules and isinstance(given, sys.modules["sympy"].Expr):
        # In a proof, each conversion must record its divisors.
        return _from_sympy(given) if tape.is_recording() else _remembered(given)
    if hasattr(type(given), "as_integer_ratio"):
        raise _float_error(float(given))
    raise IllFormed(f"expected an exact number, and got {a_kind(given)}")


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
        return Rational(expression.p, expression.q)
    if expression.is_Float:
        raise _float_error(float(expression))
    if expression.is_Symbol:
        return _variable(expression)
    parts = [_from_sympy(part) for part in expression.args]
    if expression.is_Add:
        return symbolic.total(parts)
    if expression.is_Mul:
        return math.prod(parts[1:], start=parts[0])
    if expression.is_Pow and expression.exp.is_Integer:
        return symbolic.power(*parts)
    raise IllFormed(f"{expression} is not a rational expression")


_remembered = lru_cache(4096, typed=True)(_from_sympy)


def to_sympy(x: Scalar) -> Any:
    """`x` as a sympy expression: a rational number, or a quotient of expanded polynomials in lowest terms."""
    import sympy

    if symbolic.is_number(x):
        return sympy.Rational.from_coprime_ints(int(x.numerator), int(x.denominator))
    from verifier.scalars.polynomials import Quotient, Ring

    ring = Ring([x])
    if sum(node.op == "max" for node in ring.atoms) > MAX_MAXIMA:
        raise TooLarge(_NESTED)
    if any(isinstance(node, symbolic.Enclosure) for node in ring.atoms):
        raise IllFormed("a logarithm is not a rational expression; compare it in a formula instead")
    if any(node.op == "variable" and node.args for node in ring.atoms):
        raise IllFormed("this depends on a logarithm or a condition of symbols, so is no rational expression")
    whole = ring.quotient(x)
    atoms: dict[int, object] = {}
    lengths: dict[int, int] = {}
    """How many terms each maximum has when written out, with those of the maxima within it."""

    def written(quotient: Quotient) -> tuple[Any, int]:
        top, bottom = (ring.terms(part) for part in ring.lowest_terms(quotient))
        inner = sum(lengths.get(i, 0) for _, powers in top + bottom for i, _ in powers)
        if inner > MAX_NESTED_TERMS:
            raise TooLarge(_NESTED)
        return _sum(top, atom) / _sum(bottom, atom), len(top) + inner

    def atom(index: int) -> Any:
        if index not in atoms:
            node = ring.atoms[index]
            assert isinstance(node, Variable)
            atoms[index] = sympy.Symbol(node.name) if node.symbol is None or type(node.symbol) is str else node.symbol
        return atoms[index]

    for index, options in ring.options.items():  # inner maxima come first
        parts, counts = zip(*map(written, options), strict=True)
        atoms[index], lengths[index] = sympy.Max(*parts, evaluate=False), sum(counts)
    return written(whole)[0]


def _sum(terms: list[tuple[Rational, Any]], atoms: Callable[[int], Any]) -> Any:
    """A polynomial, put straight into sympy's own order. That spares sympy the search for like terms and factors."""
    import sympy

    used = {power for _, powers in terms for power in powers}
    factors = {(i, n): atoms(i) if n == 1 else sympy.Pow(atoms(i), n, evaluate=not atoms(i).is_Symbol) for i, n in used}
    if len({atoms(i) for i, _ in factors}) < len({i for i, _ in factors}):  # two atoms that sympy takes for one
        return sympy.Add(*(sympy.Mul(to_sympy(c), *map(factors.get, powers)) for c, powers in terms))
    in_order = cmp_to_key(sympy.Basic.compare)
    rank = {power: place for place, power in enumerate(sorted(factors, key=lambda power: in_order(factors[power])))}
    constant, products = [to_sympy(c) for c, powers in terms if not powers], []
    # A cheap sort comes close to sympy's, which then has little left to do.
    for c, powers in sorted(
        terms, key=lambda t: (len(t[1]) + (t[0] != 1), t[0].denominator > 1, t[0].as_integer_ratio())
    ):
        if rest := [factors[power] for power in sorted(powers, key=rank.__getitem__)]:
            products.append(sympy.Mul._from_args(rest if c == 1 else [to_sympy(c), *rest], True))
    return sympy.Add._from_args(constant + sorted(products, key=in_order), True)

"""Scalars: exact rationals, and unexpanded expressions over variables.

Arithmetic on a `Symbolic` only records itself, so a value over thousands of symbols costs no more than the same value
over numbers. The provers expand small parts of the record; `to_sympy` expands it whole.
"""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from verifier.errors import IllFormed
from verifier.scalars import tape
from verifier.scalars.rational import Rational as Rational

if TYPE_CHECKING:
    from typing_extensions import TypeIs

ZERO: Scalar = Rational(0)
ONE: Scalar = Rational(1)
RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_serials = count()


class Symbolic(tape.Sealed):
    """The operation `op` (`+`, `*`, `^`, `1/`, `max` or `cut`) on `args`. Its `serial` exceeds theirs."""

    __slots__ = ("args", "op", "serial")
    _noun, may_be_none = "a symbolic number", False

    def __init__(self, op: str, args: tuple[Scalar, ...]) -> None:
        self.op, self.args, self.serial = op, args, next(_serials)

    def redone(self, args: list[Scalar]) -> Any:
        """For an operation that a subclass adds: its result on other arguments."""
        raise NotImplementedError

    def __add__(self, other: object) -> Scalar:
        return Symbolic("+", (self, other)) if isinstance(other, Symbolic) else total((self, exact(other)))

    def __mul__(self, other: object) -> Scalar:
        if type(other) is Rational:
            if not other:
                return ZERO
            if other == ONE:
                return self
        elif not isinstance(other, Symbolic):
            return self * exact(other)
        return Symbolic("*", (self, other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Scalar:
        return self * -1

    def __sub__(self, other: object) -> Scalar:
        return ZERO if other is self else self + -exact(other)

    def __rsub__(self, other: object) -> Scalar:
        return complement(self) if type(other := exact(other)) is Rational and other == 1 else -self + other

    def __truediv__(self, other: object) -> Scalar:
        return divide(self, exact(other))

    def __rtruediv__(self, other: object) -> Scalar:
        return divide(exact(other), self)

    def __pow__(self, exponent: object) -> Scalar:
        return power(self, exponent)

    def __abs__(self) -> Scalar:
        return maximum((self, -self))


Scalar: TypeAlias = Rational | Symbolic
"""The two mix freely in arithmetic."""


class Quantity(Protocol):
    """A term of a claim."""

    def __scalar__(self) -> Scalar: ...


class Expression(Protocol):
    """A sympy expression."""

    def as_numer_denom(self) -> object: ...


NumberLike: TypeAlias = Scalar | int | Fraction | str | Quantity | Expression
"""What users may give as a number; `exact` makes it a scalar."""


class Variable(Symbolic):
    """An unknown real: any, or non-negative, or positive, as `sign` is "", ">=" or ">".

    The variables of a `row` sum to 1; in a `vertex` row one of them is 1. `symbol` is the sympy symbol that the
    variable came from, if it did. `depth` is greater for a row that comes later in a history; it is only a hint.
    """

    __slots__ = ("depth", "name", "place", "row", "sign", "symbol", "vertex")

    def __init__(self, name: str, sign: str = "", symbol: Any = None, depth: int = 0) -> None:
        self.op, self.args, self.serial = "variable", (), next(_serials)
        self.name, self.sign, self.symbol = name, sign, symbol
        self.row: tuple[Variable, ...] = ()
        self.place, self.vertex, self.depth = 0, False, depth


class Enclosure(Variable):
    """Stands for where an irrational number lies in a tight interval. Only one of its values is the true one."""

    __slots__ = ()


def bind_row(variables: Sequence[Variable], vertex: bool = False) -> None:
    """Declare that non-negative `variables` sum to 1."""
    row = tuple(variables)
    for place, variable in enumerate(row):
        variable.row, variable.place, variable.vertex = row, place, vertex


def exact(given: Any) -> Scalar:
    """The scalar that a user means by an integer, a fraction, text such as "1/3", a sympy expression or a term."""
    if type(given) is Rational or isinstance(given, Symbolic):
        return given
    if type(given) is int:
        return Rational(given)
    if type(given) is Fraction:
        return Rational(*given.as_integer_ratio())  # gmpy2 refuses a Fraction that holds its own integers
    if hasattr(type(given), "__scalar__"):
        return given.__scalar__()
    from verifier.scalars.conversion import convert

    return (
        Rational(int(given.numerator), int(given.denominator))
        if isinstance(given, numbers.Rational)
        else convert(given)
    )


def is_number(x: object) -> TypeIs[Rational]:
    """Whether the scalar `x` is a plain rational."""
    return type(x) is Rational


def is_nil(x: Scalar) -> bool:
    """Whether `x` is the number 0. A symbolic scalar never is, whatever it would expand to."""
    return type(x) is Rational and not x


def as_number(x: Scalar) -> Rational | None:
    """The number that `x` equals for all values of its variables, if its normal form is one."""
    if type(x) is Rational:
        return x
    from verifier.scalars.polynomials import Ring  # FLINT is loaded only once there are symbols

    return Ring([x], normalised=True).number(x)


def total(terms: Iterable[Scalar]) -> Scalar:
    """The sum, as one node."""
    constant = ZERO
    rest: list[Scalar] = []
    for term in terms:
        if isinstance(term, Symbolic):
            rest.append(term)
        else:
            constant += term
    if not rest:
        return constant
    if constant:
        rest.append(constant)
    return rest[0] if len(rest) == 1 else Symbolic("+", tuple(rest))


def complement(x: Symbolic) -> Scalar:
    """1 − x. For a sum of variables of one row it is the sum of the others, which shows its sign."""
    terms = x.args if x.op == "+" else (x,)
    if isinstance(terms[0], Variable):
        taken = set(map(id, terms))
        others = [member for member in terms[0].row if id(member) not in taken]
        if len(others) + len(terms) == len(terms[0].row):
            return total(others)
    return -x + 1


def maximum(options: Iterable[Scalar]) -> Scalar:
    """The greatest of `options`."""
    options = tuple(options)
    if all(type(option) is Rational for option in options):
        return max(options)
    return options[0] if len(options) == 1 else Symbolic("max", options)


def power(base: Scalar, exponent: object) -> Scalar:
    """`base` to a whole `exponent`."""
    whole = exact(exponent)
    if hasattr(whole, "as_exponent"):  # it stands for any whole number
        return whole.as_exponent(base)
    if not is_number(whole) or whole.denominator != 1:
        raise IllFormed("an exponent must be a whole number")
    if whole < 0:
        return divide(ONE, power(base, -whole))
    if is_number(base) or not whole:
        return base ** int(whole) if whole else ONE
    return base if whole == 1 else Symbolic("^", (base, whole))


def divide(dividend: Scalar, divisor: Scalar, what: str = "a divisor", of: tape.Whose = "machine") -> Scalar:
    """The quotient, on the recorded condition that `divisor` is not 0."""
    require(
        "!=",
        divisor,
        lambda _: f"{what} is 0; assume that it is not, or treat that case apart",
        of,
        says="every divisor is non-zero",
    )
    return dividend * reciprocal(divisor)


def reciprocal(divisor: Scalar) -> Scalar:
    """1/`divisor`, for a caller that has already made sure that it is not 0."""
    return 1 / divisor if is_number(divisor) else Symbolic("1/", (divisor,))


def cut_point(x: Scalar) -> Scalar:
    """`x`, marked as the value at a node of a history graph: a good place for the identity prover to cut."""
    return Symbolic("cut", (x,)) if isinstance(x, Symbolic) and x.op not in ("cut", "variable") else x


def require(
    relation: str,
    quantity: Scalar,
    fault: Callable[[Scalar], str],
    of: tape.Whose = "machine",
    *,
    says: str = "a side condition holds",
) -> None:
    """Insist on `quantity relation 0`: now if it is a number, and through the open tape if it is symbolic.

    With no tape open the symbols are the user's own, and only a quantity that expands to a number can be judged.
    """
    if type(quantity) is not Rational:
        if tape.is_recording():
            tape.conditions().append(tape.Condition(relation, quantity, fault, says, of))
            return
        if (number := as_number(quantity)) is None:
            return
        quantity = number
    if not RELATIONS[relation](quantity, 0):
        raise IllFormed(fault(quantity))


def cone(
    roots: Iterable[Scalar], below: Callable[[Symbolic], Iterable[Scalar]] | None = None, known: Container[int] = ()
) -> list[Symbolic]:
    """The nodes that `roots` are made of, oldest first, short of those whose serials are `known`.

    `below` says where to go from a node, if not to its arguments.
    """
    found: dict[int, Symbolic] = {}
    met = list(roots)
    for node in met:
        if type(node) is not Rational and (serial := node.serial) not in found and serial not in known:
            found[serial] = node
            met += below(node) if below else node.args
    return [found[serial] for serial in sorted(found)]


def variables(roots: Iterable[Scalar]) -> list[Variable]:
    """The variables in `roots`, oldest first."""
    return [node for node in cone(roots) if isinstance(node, Variable)]


def fold(
    roots: Sequence[Scalar], combine: Callable[[Symbolic, list[Any]], object], known: Mapping[int, object] | None = None
) -> list[Any]:
    """Compute `combine(node, results for its arguments)` from the leaves up, except where the serial is `known`.

    Numbers stand for themselves.
    """
    done = dict(known or {})
    for node in cone(roots, known=done):
        done[node.serial] = combine(node, [x if type(x) is Rational else done[x.serial] for x in node.args])
    return [x if type(x) is Rational else done[x.serial] for x in roots]


def substitute(
    roots: Sequence[Scalar], value_of: Callable[[Variable], Scalar], images: Mapping[int, Scalar] | None = None
) -> list[Scalar]:
    """`roots`, with `value_of(v)` in place of each variable v, and `images` in place of the nodes of those serials."""

    def redo(node: Symbolic, args: list[Scalar]) -> Scalar:
        if node.op in _REDO:
            return _REDO[node.op](args)
        return value_of(node) if isinstance(node, Variable) and not args else node.redone(args)

    return fold(roots, redo, images)


_REDO: dict[str, Callable[[list[Scalar]], Scalar]] = {
    "+": total,
    "*": lambda args: args[0] * args[1],
    "^": lambda args: power(args[0], args[1]),
    "1/": lambda args: divide(ONE, args[0]),
    "max": maximum,
    "cut": lambda args: cut_point(args[0]),
}

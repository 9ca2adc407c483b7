"""Rational expressions in a model's symbols, such as "1 - p^2/2". They are parsed, never evaluated as code."""

import re
from collections.abc import Collection

from verifier.errors import IllFormed
from verifier.formats.source import quoted
from verifier.scalars.conversion import named, parse_number
from verifier.scalars.symbolic import Scalar, is_number, power, reciprocal, total

SYMBOL = re.compile(r"[^\W\d]\w*")
MAX_DEPTH = 50
MAX_POWER = 100
"""The most that the exponents around any part of an expression may multiply to."""

_TOKEN = re.compile(rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|{SYMBOL.pattern}|\*\*|\S")


def parse_expression(text: str, symbols: Collection[str]) -> Scalar:
    """The scalar made of numbers, `symbols`, + - * /, whole powers (^ or **) and parentheses."""
    parser = _Parser(text, symbols)
    result, _ = parser.sum(0)
    if parser.rest:
        raise parser.fault("+, -, *, / or ^")
    return result


class _Parser:
    """Each method returns a scalar and the greatest power to which a part of it is raised."""

    def __init__(self, text: str, symbols: Collection[str]) -> None:
        self.text, self.symbols, self.rest = text, symbols, _TOKEN.findall(text)[::-1]

    def fault(self, expected: str) -> IllFormed:
        found = quoted(self.rest[-1]) if self.rest else "its end"
        return IllFormed(f"syntax error in {quoted(self.text)}: expected {expected}, and found {found}")

    def accept(self, *tokens: str) -> str | None:
        return self.rest.pop() if self.rest and self.rest[-1] in tokens else None

    def sum(self, depth: int) -> tuple[Scalar, int]:
        if depth > MAX_DEPTH:
            raise IllFormed(f"{quoted(self.text)} has parentheses more than {MAX_DEPTH} deep")
        terms = [self.product(depth)]
        while self.rest and self.rest[-1] in "+-":
            terms.append(self.product(depth))
        return total(term for term, _ in terms), max(height for _, height in terms)

    def product(self, depth: int) -> tuple[Scalar, int]:
        result, height = self.factor(depth)
        while operator := self.accept("*", "/"):
            factor, other = self.factor(depth)
            result, height = result * (factor if operator == "*" else self.inverse(factor)), max(height, other)
        return result, height

    def inverse(self, x: Scalar) -> Scalar:
        """A symbolic divisor is checked when the model's environment is built."""
        if is_number(x) and not x:
            raise IllFormed(f"{quoted(self.text)} divides by 0")
        return reciprocal(x)

    def factor(self, depth: int) -> tuple[Scalar, int]:
        sign = 1
        while operator := self.accept("+", "-"):
            sign *= -1 if operator == "-" else 1
        base, height = self.atom(depth)
        if self.accept("^", "**"):
            if self.accept("-"):
                base = self.inverse(base)
            if not self.rest or not re.fullmatch("[0-9]{1,9}", self.rest[-1]):
                raise self.fault("a whole exponent")
            exponent = int(self.rest.pop())
            if (height := height * max(1, exponent)) > MAX_POWER:
                raise IllFormed(f"{quoted(self.text)} has a power past the limit of {MAX_POWER}")
            base = power(base, exponent)
        return base * sign, height

    def atom(self, depth: int) -> tuple[Scalar, int]:
        if self.accept("("):
            inner = self.sum(depth + 1)
            if not self.accept(")"):
                raise self.fault("')'")
            return inner
        if self.rest and self.rest[-1] in self.symbols:
            return named(self.rest.pop()), 1
        if self.rest and self.rest[-1][0] in "0123456789.":
            return parse_number(self.rest.pop()), 1
        raise self.fault('a number, or a name listed under "symbols"')

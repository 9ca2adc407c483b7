"""A premise guards the divisors of its conclusion: they need be non-zero only where it holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.scalars import symbolic, tape
from verifier.scalars.symbolic import ONE, ZERO, Scalar, exact, is_nil, is_number


@contextmanager
def guarded(premise: Fact) -> Iterator[None]:
    """The terms that are evaluated in the block need be defined only where `premise` holds."""
    if premise is True or not tape.is_recording():
        yield
        return
    start, premises = len(tape.conditions()), tape.open_premises()
    tape.set_open_premises(premises + 1)
    try:
        yield
    finally:
        tape.set_open_premises(premises)
        for at, condition in enumerate(tape.conditions()[start:], start):
            if condition.of == "term":
                tape.conditions()[at] = condition._replace(premise=logic.every([premise, condition.premise]))


def divide(dividend: Scalar, divisor: Scalar) -> Scalar:
    """The quotient of two terms. Under an open premise, a divisor of 0 asks that the premise never hold."""
    if is_nil(divisor) and tape.open_premises():
        tape.conditions().append(
            tape.Condition("!=", ZERO, lambda _: "a divisor is 0", "every divisor is non-zero", "term")
        )
        return ZERO
    return symbolic.divide(dividend, divisor, of="term")


def power(base: Scalar, exponent: Scalar) -> Scalar:
    """The power of a term."""
    is_negative = is_number(whole := exact(exponent)) and whole < 0
    return divide(ONE, symbolic.power(base, -whole)) if is_negative else symbolic.power(base, exponent)


def ask(meaning: Callable[..., object], args: tuple[object, ...], of_terms: bool) -> Any:
    """The value of a leaf. Unless it is a function `of_terms`, any terms in it go into rows that are kept."""
    if not tape.is_recording():
        return meaning(*args)
    start, premises = len(tape.conditions()), tape.open_premises()
    tape.set_open_premises(premises * of_terms)
    try:
        value = meaning(*args)
    finally:
        tape.set_open_premises(premises)
    met = tape.conditions()
    for at in range(start, len(met)):
        if met[at].of == "query" and at == len(met) - 1:
            met[at] = met[at]._replace(of="term")
        elif met[at].of != "machine" and not of_terms:
            met[at] = met[at]._replace(of="machine")
    return value

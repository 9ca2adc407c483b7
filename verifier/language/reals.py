"""The draws of real numbers: reals, functions, distributions, kernels and discounts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from numbers import Rational
from typing import Any

from verifier.core.discount import Discount
from verifier.core.letters import alphabet
from verifier.errors import IllFormed
from verifier.language.cases import Largest
from verifier.language.domains import Distributions, Reals
from verifier.language.drawing import Drawing, adjectives, plain_number, read_of, require_room
from verifier.language.stores import Shape
from verifier.language.terms import Term, defined, term
from verifier.scalars.symbolic import ZERO, NumberLike, Scalar, exact

Bound = NumberLike | None
KERNEL = "function that gives a "


class RealDraws(Drawing):
    """The part of a `World` that draws numbers."""

    def discount(self, name: str, *, ages: bool = False) -> Discount:
        """Any sequence of non-negative absolute weights; with `ages`, one for each age. For γᵗ, draw a real γ."""
        store, shape = self._store, Shape((">=",))
        make = Discount.by_age if ages else Discount.sequence
        words = "discount that depends on age" if ages else "discount sequence"
        self._record.domains[name] = Reals(ZERO, ">=")
        return self._draw(name, words, ages, lambda: make(lambda *at: store.numbers(name, at, shape)[0], name=name))

    def real(
        self,
        name: str,
        at_least: Bound = None,
        at_most: Bound = None,
        *,
        above: Bound = None,
        below: Bound = None,
    ) -> Term:
        """Any real number within the bounds, which are numbers."""
        return self._reals(name, "real", at_least, at_most, above, below)()

    def function(
        self, name: str, at_least: Bound = None, at_most: Bound = None, *, above: Bound = None, below: Bound = None
    ) -> Callable[..., Term]:
        """Any function with real values within the bounds: of histories, times, states or whatever it is given."""
        self._record.general = True
        return self._reals(name, "function with values", at_least, at_most, above, below)

    def _reals(
        self, name: str, noun: str, at_least: Bound, at_most: Bound, above: Bound, below: Bound
    ) -> Callable[..., Term]:
        (low, low_sign), (high, high_sign) = _bound(at_least, above), _bound(at_most, below)
        require_room(name, low, high)
        domain = self._record.domains[name] = Reals(low, low_sign, high, high_sign)
        shape = domain.shape

        def value(*context: Hashable) -> Scalar:
            return self._real(name, context, domain)

        opening = f"{'[' if low_sign == '>=' else '('}{low if low_sign else '−∞'}"
        closing = f"{high if high_sign else '∞'}{']' if high_sign == '>=' else ')'}"
        apply = self._draw(
            name, f"{noun} in {opening}, {closing}", (low, high, shape), lambda: _applied(name, value, self._forgetful)
        )
        if noun == "real":
            self._record.values[name] = apply()
        return apply

    def _real(self, name: str, context: tuple[object, ...], domain: Reals) -> Scalar:
        if isinstance(self._case, Largest):  # outside a claim the symbol is read, so it must be the number itself
            return self._store.numbers(name, context, Shape(("",)))[0]
        return domain.value(self._store.numbers(name, context, domain.shape))

    def distribution(
        self, name: str, outcomes: Iterable[Hashable], *, semimeasure: bool = False, positive: bool = False
    ) -> dict[Any, Term]:
        """Any probabilities for `outcomes`. With `positive`, none is 0."""
        row = self.kernel(name, outcomes, semimeasure=semimeasure, positive=positive)()
        self._record.draws[name] = self._record.draws[name].removeprefix(KERNEL)
        self._record.values[name] = tuple(row.values())
        return row

    def kernel(
        self, name: str, outcomes: Iterable[Hashable], *, semimeasure: bool = False, positive: bool = False
    ) -> Callable[..., dict[Any, Term]]:
        """Any function whose values are distributions over `outcomes`."""
        store, listed = self._store, alphabet(outcomes)
        shape = (domain := Distributions(listed, semimeasure, positive)).shape
        words = adjectives(positive and "positive") + ("semimeasure" if semimeasure else "distribution")

        def make() -> Callable[..., dict[Any, Term]]:
            entry = _applied(
                name, lambda x, *context: store.numbers(name, context, shape)[listed.index(x)], self._forgetful, 1
            )
            return lambda *context: {x: entry(x, *context) for x in listed}

        self._record.general = True
        self._record.domains[name] = domain
        return self._draw(name, f"{KERNEL}{words} on {len(listed)} outcomes", (listed, shape), make)


def _bound(closed: object, strict: object) -> tuple[Scalar | None, str]:
    if closed is not None and strict is not None:
        raise IllFormed("give each bound once: at_least or above, and at_most or below")
    return (
        (plain_number(strict), ">")
        if strict is not None
        else (None, "")
        if closed is None
        else (plain_number(closed), ">=")
    )


def _applied(
    name: str, value: Callable[..., Scalar], forgetful: bool = False, outcomes: int = 0
) -> Callable[..., Term]:
    """The function that gives `value` as a term called `name`. With no arguments it is always the same term.

    If `forgetful`, it reads only the last observation of each history, after its first `outcomes` arguments.
    """
    constant: list[Term] = []

    def apply(*given: Hashable) -> Term:
        context = tuple(exact(x) if isinstance(x, Rational) and not isinstance(x, int) else x for x in given)
        if context or not constant:
            made = defined(name, context, term(value(*context[:outcomes], *read_of(context[outcomes:], forgetful))))
            if context:
                return made
            constant.append(made)
        return constant[0]

    return apply

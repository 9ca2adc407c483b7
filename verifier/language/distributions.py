"""Distributions as the range of a binder: means and variances, and the distances between two distributions.

A mean skips each outcome of probability 0, so what is averaged need be defined only where it can happen. Mass may be
missing, as when an environment is a semimeasure; whatever is averaged counts as 0 there.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, cast

from verifier.core.canonical import canonical
from verifier.core.frozen import freeze_for_all
from verifier.core.recipe import Fixed, Recipe
from verifier.core.weights import exact_row
from verifier.errors import IllFormed, a_kind
from verifier.language.binders import Binding, Conditional, title_of, universe, unlisted, variable_names
from verifier.language.outcomes import Listing, Outcome, at_outcomes
from verifier.language.terms import Formula, Meanings, Term, all_of, defined, formula, log, term
from verifier.scalars import tape
from verifier.scalars.piecewise import select
from verifier.scalars.symbolic import ZERO, Scalar, is_nil, is_number


class Distribution(Fixed):
    """Weights on outcomes, each of which has the parts that `parts` names."""

    recipe: Recipe
    parts: tuple[str, ...]

    @property
    def _listed(self) -> Listing:
        raise NotImplementedError

    def weight(self, *outcome: Any) -> Term:
        """The probability of an outcome, listed or not."""
        raise NotImplementedError

    def _kind(self) -> object:
        """Equal for two distributions only if their outcomes can be compared."""
        return type(self)

    def _premises(self) -> list[Term]:
        """Terms that are defined only where the distribution is. With no outcome listed, no weight would ask that."""
        return []

    def _nothing(self) -> list[Term]:
        return [] if self._weights else [0 * premise for premise in self._premises()]

    def stand_ins(self, names: Sequence[str]) -> Sequence[Outcome] | None:
        """Outcomes with fresh variables in them that stand for all, if the outcomes cannot be listed."""
        return sizes.outcomes(self, names) if (sizes := universe.get()) is not None else None

    @cached_property
    def _weights(self) -> list[tuple[Outcome, Term]]:
        return [(outcome, self.weight(*outcome)) for outcome in self._listed.outcomes]

    def mean(self, f: Callable[..., object]) -> Term:
        """The expectation of `f`, which takes the parts of an outcome."""
        return self._mean(variable_names(f, len(self.parts)), f)

    def variance(self, f: Callable[..., object]) -> Term:
        """The variance of `f`, which takes the parts of an outcome."""
        names = variable_names(f, len(self.parts))
        mean, square = self._mean(names, f), self._mean(names, lambda *outcome: term(f(*outcome)) ** 2)
        return cast(Term, defined("variance", (mean,), square - mean**2))

    def surely(self, f: Callable[..., Formula]) -> Formula:
        """The formula that `f` holds at each outcome whose probability is not 0."""
        binding, listed = self._bind("all", variable_names(f, len(self.parts)), f)
        if not listed:
            return Formula("bind", binding, meaning=unlisted)
        cases = zip(self._weights, binding.bodies, strict=True)
        parts = [(p > 0).implies(cast(Formula, x)) for (_, p), x in cases]
        return cast(Formula, defined("all", (binding,), all_of([*parts, *(zero >= 0 for zero in self._nothing())])))

    @property
    def missing(self) -> Term:
        """The probability of no outcome at all."""
        return cast(Term, defined("missing", (self,), 1 - self._mean(self.parts, lambda *_: 1)))

    def _mean(self, names: Sequence[str], f: Callable[..., object]) -> Term:
        binding, listed = self._bind("mean", names, f)
        if not listed:
            return Term("bind", binding, meaning=unlisted)
        terms = (weighted(p, cast(Term, x)) for (_, p), x in zip(self._weights, binding.bodies, strict=True))
        return cast(Term, defined("mean", (binding,), Term("+", *terms, *self._nothing())))

    def _bind(self, kind: Any, names: Sequence[str], f: Callable[..., object]) -> tuple[Binding, bool]:
        variables = self.stand_ins(names)
        title, f = title_of(f), f if variables is None else freeze_for_all(f)
        outcomes = tuple(variables) if variables is not None else tuple(outcome for outcome, _ in self._weights)
        given = at_outcomes(f, outcomes, self._listed.is_sure) if variables is None else [f(*x) for x in outcomes]
        bodies = tuple(map(term if kind == "mean" else formula, given))
        return Binding(kind, " ".join(names), self, outcomes, bodies, title), variables is None


class _Weighted(Conditional):
    __slots__ = ()

    def evaluate(self, special: Meanings | None = None) -> Scalar:
        weight, x = self.args[1].args
        if is_nil(p := weight.evaluate(special)):
            return ZERO
        if is_number(p) or not tape.is_recording():
            return p * x.evaluate(special)
        before = len(tape.conditions())
        product = p * self.under(self.args[0].evaluate(special), x, special)
        # With no divisor and no logarithm, x is defined everywhere, so the product is 0 by itself where p is.
        partial = any(condition.relation in ("!=", ">") for condition in tape.conditions()[before:])
        return select("!=", p, product, ZERO) if partial else product


def weighted(weight: Term, x: Term) -> Term:
    """weight·x, which is 0 where the weight is, even if x is not defined there."""
    return _Weighted("if", weight != 0, Term("*", weight, x), term(0))


class _Table(Distribution):
    parts = ("x",)

    def __init__(self, weights: Mapping[Any, object]) -> None:
        self._table = {canonical(outcome): term(p) for outcome, p in weights.items()}
        if len(self._table) < len(weights):
            raise IllFormed("a distribution has one outcome twice, written in two ways")
        exact_row(self._table.values(), lambda: "a mapping that is given as a distribution")
        self.recipe = Recipe("distribution", tuple(self._table.values()))

    @property
    def _listed(self) -> Listing:
        return Listing([(outcome,) for outcome in self._table], is_sure=True)

    def weight(self, *outcome: Any) -> Term:
        return self._table.get(outcome[0], term(0))

    def stand_ins(self, names: Sequence[str]) -> None:
        return None


class DrawnRow(Distribution):
    """A drawn distribution over the abstract set `row.outcomes`."""

    parts = ("x",)

    def __init__(self, row: Any) -> None:
        self._row, self.recipe = row, row._recipe

    def weight(self, *outcome: Any) -> Term:
        return term(self._row[outcome[0]])

    def stand_ins(self, names: Sequence[str]) -> Sequence[Outcome]:
        return [(self._row.outcomes.stand_in(names[0]),)]


Given: TypeAlias = Distribution | Mapping[Any, Any]


def as_distribution(given: object, what: str) -> Distribution:
    """`given`, which `what` needs to be a distribution. A mapping from outcomes to probabilities will do."""
    if isinstance(given, Distribution):
        return given
    if isinstance(given, tape.Sealed) and "outcomes" in getattr(given, "__dict__", ()):
        return DrawnRow(given)
    if not isinstance(given, Mapping):
        raise IllFormed(
            f"{what} takes distributions, such as next_percept(mu, h, a), runs(mu, pi, m) or a mapping, and got"
            f" {a_kind(given)}"
        )
    return _Table(given)


def _pair(first: object, second: object, what: str) -> tuple[Distribution, Distribution]:
    p, q = as_distribution(first, what), as_distribution(second, what)
    if p._kind() != q._kind():
        raise IllFormed(
            f"{what} takes two distributions of one kind; of runs, both or neither have a first observation"
        )
    return p, q


def entropy(p: Given) -> Term:
    """−Σ p·ln p."""
    p = as_distribution(p, "entropy")
    return cast(Term, defined("entropy", (p,), -p._mean(p.parts, lambda *x: log(p.weight(*x)))))


def kl(p: Given, q: Given) -> Term:
    """The Kullback–Leibler divergence Σ p·ln(p/q). It must be finite: q is not 0 where p is not."""
    p, q = _pair(p, q, "kl")
    return cast(Term, defined("kl", (p, q), p._mean(p.parts, lambda *x: log(p.weight(*x) / q.weight(*x)))))


def total_variation(first: object, second: object) -> Term:
    """Half the sum of |p − q|, where missing mass counts as one more outcome."""
    p, q = _pair(first, second, "tv")
    if p.stand_ins(p.parts) is not None:
        return Term("tv", p, q, meaning=lambda *_: tape.concretise("the outcomes of a distribution were listed"))
    gaps = [p.weight(*x) - q.weight(*x) for x in dict.fromkeys([*p._listed.outcomes, *q._listed.outcomes])]
    gaps += [*p._nothing(), *q._nothing()]
    return cast(Term, defined("tv", (p, q), Term("+", *map(abs, gaps), abs(Term("+", *gaps))) / 2))

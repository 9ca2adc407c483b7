"""The arrays that the solvers take and give: rows of a Markov decision process, and vectors worked out on demand."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

from gmpy2 import lcm

from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import Scalar, total

Row = tuple[Scalar, dict[int, Scalar]]
"""An expected reward, and the weight of each next state."""
Options = Sequence[Sequence[Row]]
"""For each state, the rows to choose from."""
ENDLESS = "the chain can go on for ever, so its equations have no single solution"

Integer = Any
Equation = tuple[Integer, Integer, dict[int, Integer]]
"""(s, b, w) for state i stands for s·x[i] = b + Σ w[j]·x[j], in integers, with s > 0."""


class Estimate(NamedTuple):
    """A vector over one denominator. Each numerator is off by about `slack` at most; by nothing if `slack` is 0."""

    numerators: Sequence[Integer]
    denominator: Integer
    slack: Integer = 0


class OnDemand(Sequence[Scalar]):
    """A vector whose entries are worked out when first read. Reducing them all would cost more than the solve."""

    def __init__(self, length: int, entry: Callable[[int], Scalar]) -> None:
        self._entries: list[Scalar | None] = [None] * length
        self._entry = entry

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Scalar]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Scalar: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Scalar]: ...
    def __getitem__(self, index: int | slice) -> Scalar | Sequence[Scalar]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if (entry := self._entries[index]) is None:
            entry = self._entries[index] = self._entry(index % len(self._entries))
        return entry


class Quotients(OnDemand):
    """Integers over one denominator."""

    def __init__(self, numerators: Sequence[Integer], denominator: Integer) -> None:
        super().__init__(len(numerators), lambda i: Rational(numerators[i], denominator))
        self.numerators, self.denominator = numerators, denominator


def mean(values: Sequence[Scalar], weights: Mapping[int, Scalar]) -> Scalar:
    """The sum of `values` with these `weights`. Over one denominator, only the result is reduced."""
    if isinstance(values, Quotients) and all_numbers(weights.values()):
        scale = common_denominator(weights.values())
        top = sum((weight * scale).numerator * values.numerators[i] for i, weight in weights.items())
        return Rational(top, scale * values.denominator)
    return total([weight * values[i] for i, weight in weights.items()])


class Solution(Sequence[Scalar]):
    """The value of each state, and the index of the row that a policy with those values has `chosen` there."""

    def __init__(self, values: Sequence[Scalar], chosen: list[int]) -> None:
        self._values, self.chosen = values, chosen

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Scalar]:
        return iter(self._values)

    @overload
    def __getitem__(self, index: int) -> Scalar: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Scalar]: ...
    def __getitem__(self, index: int | slice) -> Scalar | Sequence[Scalar]:
        return self._values[index]

    def mean(self, weights: Mapping[int, Scalar]) -> Scalar:
        """The value of starting in the states with these `weights`."""
        return mean(self._values, weights)


def entries(rows: Iterable[Row]) -> list[Scalar]:
    """Every reward and weight of `rows`."""
    found = []
    for reward, weights in rows:
        found.append(reward)
        found += weights.values()
    return found


def all_numbers(scalars: Iterable[Scalar]) -> bool:
    """Whether none of `scalars` is symbolic."""
    return {Rational}.issuperset(map(type, scalars))


def common_denominator(numbers: Iterable[Scalar]) -> Integer:
    """The least common multiple of the denominators."""
    return lcm(*{number.denominator for number in numbers})


def equations(options: Options, rate: Scalar) -> tuple[list[list[Equation]], Integer]:
    """Each row's x = r + rate·Px in integers, and the factor by which those equations' solution exceeds x."""
    top, bottom = rate.numerator, rate.denominator
    cleared: dict[tuple[Scalar, ...], tuple[Integer, list[Integer]]] = {}  # most models repeat a few kinds of row
    scaled = []
    for rows in options:
        for reward, weights in rows:
            if (kind := cleared.get(key := tuple(weights.values()))) is None:
                scale = common_denominator(key)
                kind = cleared[key] = scale * bottom, [(weight * scale).numerator * top for weight in key]
            scaled.append((kind[0], kind[0] * reward, dict(zip(weights, kind[1]))))  # noqa: B905
    unit = common_denominator([reward for _, reward, _ in scaled])
    made = iter([(scale, (reward * unit).numerator, weights) for scale, reward, weights in scaled])
    return [[next(made) for _ in rows] for rows in options], unit


def surplus(equation: Equation, own: Integer, numerators: Sequence[Integer], denominator: Integer) -> Integer:
    """The right side of `equation` less its left, times `denominator`, for the state whose numerator is `own`."""
    scale, reward, weights = equation
    result = reward * denominator - scale * own
    for j, weight in weights.items():
        result += weight * numerators[j]
    return result

"""Where the numbers of drawn objects come from: a fresh symbol each, or one concrete point."""

import random
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from verifier.algebra import ledger
from verifier.algebra.smt import Model
from verifier.algebra.symbolic import ONE, ZERO, Rational, Scalar, Variable, bind_row
from verifier.core.captures import Settled
from verifier.core.environment import label
from verifier.core.history import Step

Key = tuple[str, tuple[Any, ...]]
"""The name of a draw, and the context in which it is asked for numbers."""
Point = dict[Key, tuple[Scalar, ...]]


class Shape(NamedTuple):
    """Reals with these `signs` ("", ">=" or ">"). A `row` of them sums to 1; in a `vertex` row, one is 1."""

    signs: tuple[str, ...]
    row: bool = False
    vertex: bool = False

    def admits(self, values: Sequence[Scalar]) -> bool:
        """Whether `values` have this shape."""
        if len(values) != len(self.signs) or (self.row and sum(values) != 1) or (self.vertex and max(values) != 1):
            return False
        return all(not sign or x > 0 or (x == 0 and sign == ">=") for x, sign in zip(values, self.signs, strict=True))


class Store(Settled):
    """The objects drawn so far, and the numbers that they have asked for."""

    def __init__(self) -> None:
        self.objects: dict[Hashable, Any] = {}
        self.drawn: dict[Hashable, tuple[Key, Shape, tuple[Scalar, ...]]] = {}

    def numbers(self, name: str, context: tuple[Any, ...], shape: Shape) -> tuple[Scalar, ...]:
        """The reals of the draw `name` in `context`: the same each time."""
        entry = self.drawn.get((name, context, shape))
        if entry is None:
            made = (ONE,) if shape.row and len(shape.signs) == 1 else self._make((name, context), shape)
            entry = self.drawn[name, context, shape] = (name, context), shape, made
        return entry[2]

    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        raise NotImplementedError

    def row(
        self, name: str, context: tuple[Any, ...], alphabets: Sequence[Any], semimeasure: bool, vertex: bool
    ) -> list[tuple[tuple[Any, ...], Scalar]]:
        """A probability for each tuple of letters. A semimeasure's row has one more entry, the mass that is missing."""
        outcomes = list(product(*alphabets))
        shape = Shape((">=",) * (len(outcomes) + semimeasure), row=True, vertex=vertex)
        return list(zip(outcomes, self.numbers(name, context, shape), strict=False))

    def key(self, thing: Any) -> Hashable:
        """Equal for two things only if they are the same."""
        return thing

    def origin(self, name: str) -> Any:
        """The state of the drawn machine `name` before anything has happened."""
        return ()

    def remember(self, name: str, past: Any, *items: Any) -> Any:
        """The state of the drawn machine `name` that remembers `items` on top of `past`."""
        return (*past, Step(*items) if len(items) == 3 else items)


class Symbols(Store):
    """A fresh variable for each number."""

    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        name, context = key
        # Only `.expr` reads these names, and a claim may not, so inside one they are not worth the time to spell.
        stem = f"{name}{label(context)}" if context and ledger.current.get() is None else name
        several = len(shape.signs) > 1 + (shape.row and len(shape.signs) == 2)
        made = [Variable(f"{stem}[{i}]" if several or i else stem, sign) for i, sign in enumerate(shape.signs)]
        if shape.row:
            bind_row(made, shape.vertex)
        for variable in made:
            variable.depth = len(context) + 2 * sum(len(part) for part in context[:1] if isinstance(part, tuple))
        return tuple(made)

    def point(self, model: Model) -> Point:
        """The numbers that `model` gives to this store's variables."""
        point = {}
        for key, shape, made in self.drawn.values():
            if isinstance(made[0], Variable) and made[0].serial in model:
                values = [model[variable.serial] for variable in made]
                point[key] = tuple(x / sum(values) for x in values) if shape.row and sum(values) else tuple(values)
        return point


class Numbers(Store):
    """The numbers of `point`. Those that it lacks are sampled with `chance`, or else are the plainest possible."""

    def __init__(self, point: Mapping[Key, tuple[Scalar, ...]], chance: random.Random | None = None) -> None:
        super().__init__()
        self._point, self._chance = point, chance
        self._corners = chance.choice((0, 0, 1, 2, 3)) if chance else 0

    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        if key in self._point and shape.admits(self._point[key]):
            return self._point[key]
        if self._chance is None:
            return plain_values(shape)[0]
        if shape.vertex or self._chance.randrange(4) < self._corners:
            return self._chance.choice(plain_values(shape)[: len(shape.signs) if shape.row else None])
        if not shape.row:
            return (Rational(self._chance.randint(1 if shape.signs[0] else -12, 12), 4),)
        weights = [self._chance.randint(1, 9) for _ in shape.signs]
        return tuple(Rational(weight, sum(weights)) for weight in weights)


def plain_values(shape: Shape) -> list[tuple[Scalar, ...]]:
    """A few values of `shape` that are easy to read, the plainest first."""
    size = len(shape.signs)
    if shape.row:
        options = [tuple(ONE if i == j else ZERO for j in range(size)) for i in range(size)]
        options.append((ONE / size,) * size)
    else:
        options = [(Rational(x),) for x in ("0", "1", "-1", "1/2", "2")]
    return [option for option in options if shape.admits(option)]

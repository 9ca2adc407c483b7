"""Where the numbers of drawn objects come from: a fresh symbol each, or one concrete point."""

import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from verifier.core.history import Step
from verifier.core.letters import label
from verifier.decide.smt import Model
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, Variable, bind_row, total

Key = tuple[str, tuple[Hashable, ...]]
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


@cache
def _row_shape(size: int, vertex: bool) -> Shape:
    return Shape((">=",) * size, row=True, vertex=vertex)


class Store:
    """The objects drawn so far, and the numbers that they have asked for.

    The objects keep their rows, and a row's side conditions are recorded only once, so a store has one `tape`.
    """

    def __init__(self) -> None:
        self.tape = tape.Tape()
        self.objects: dict[Hashable, Any] = {}
        self.drawn: dict[Hashable, tuple[Key, Shape, tuple[Scalar, ...]]] = {}

    def numbers(self, name: str, context: tuple[object, ...], shape: Shape) -> tuple[Scalar, ...]:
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
        """The probability of each tuple of letters, less those that are 0. A semimeasure draws its missing mass too."""
        outcomes = list(product(*alphabets))
        chances = self.numbers(name, context, _row_shape(len(outcomes) + semimeasure, vertex))
        return [pair for pair in zip(outcomes, chances) if type(pair[1]) is not Rational or pair[1]]  # noqa: B905

    def key(self, thing: Any) -> Hashable:
        """Equal for two things only if they are the same."""
        return thing

    def origin(self, name: str) -> Any:
        """The state of the drawn machine `name` before anything has happened."""
        return ()

    def remember(self, name: str, past: Any, items: tuple[Any, ...]) -> Any:
        """The state of the drawn machine `name` that remembers `items` on top of `past`."""
        return past + (Step(*items) if len(items) == 3 else items,)  # noqa: RUF005 (twice as fast)


class Symbols(Store):
    """A fresh variable for each number. If `spelt`, each has a name of its own, which only `.expr` needs."""

    def __init__(self, spelt: bool = False) -> None:
        super().__init__()
        self._spelt = spelt
        self._stems: Counter[str] = Counter()

    def _stem(self, text: str) -> str:
        """`text`, numbered if it is taken: sympy would take two symbols of one name for one."""
        self._stems[text] += 1
        return text if self._stems[text] == 1 else f"{text}#{self._stems[text]}"

    def _make(self, key: Key, shape: Shape) -> tuple[Scalar, ...]:
        name, context = key
        stem = self._stem(f"{name}{label(context)}" if context else name) if self._spelt else name
        depth = len(context) + (2 * len(context[0]) if context and isinstance(context[0], tuple) else 0)
        made = tuple([Variable(stem + suffix, sign, None, depth) for suffix, sign in _suffixes(shape)])
        if shape.row:
            bind_row(made, shape.vertex)
        return made

    def point(self, model: Model) -> Point:
        """The numbers that `model` gives to this store's variables."""
        point = {}
        for key, shape, made in self.drawn.values():
            if isinstance(made[0], Variable) and made[0].serial in model:
                values = [model[x.serial] for x in made if isinstance(x, Variable)]
                point[key] = tuple(x / mass for x in values) if shape.row and (mass := total(values)) else tuple(values)
        return point


@cache
def _suffixes(shape: Shape) -> list[tuple[str, str]]:
    """What tells apart the names of the variables of one draw, with the sign of each."""
    several = len(shape.signs) > 1 + (shape.row and len(shape.signs) == 2)
    return [(f"[{i}]" if several or i else "", sign) for i, sign in enumerate(shape.signs)]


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

"""The shape of a value: what is left of it once its stand-ins are taken out. A machine has one mode for each shape."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from itertools import product
from numbers import Number
from types import FunctionType
from typing import Any, TypeAlias

from verifier.constructions.rules import Belief
from verifier.core.frozen.equals import are_two_letters, form_of
from verifier.core.frozen.kinds import ATOMS
from verifier.core.frozen.reach import Reach
from verifier.core.history import ANY, BLANK, History, opening_of
from verifier.core.recipe import Made
from verifier.errors import a_kind
from verifier.language.named import Count
from verifier.scalars.symbolic import Symbolic, is_number
from verifier.tracing.generic import logic
from verifier.tracing.generic.answers import is_ordinary
from verifier.tracing.generic.builder import Builder
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Integer, Real, SympyReal, Whole
from verifier.tracing.generic.sequences import Sequence, sequence_term
from verifier.tracing.generic.stand_ins import UNIT, Domain, Letter, Past, StandIn, letter_term, real_term

MAX_LENGTHS = 20
"""A tuple in a state that has had more lengths than this is taken to be a history."""
MAX_NUMBERS = 64
"""A number in a state that has had more values than this is taken to be any number."""
MAX_DEPTH = 50


@dataclass(frozen=True, slots=True)
class Constant:
    kind: type
    value: Hashable
    form: Hashable = None
    """What tells it from the values that only compare equal to it."""


@dataclass(frozen=True, slots=True)
class Hole:
    """The place of a stand-in of this `kind`."""

    kind: type[StandIn]
    domain: Domain | None = None


@dataclass(frozen=True, slots=True)
class Parts:
    """A tuple of this `kind`. If the kind is `Sequence`, any number of items come before the `parts`."""

    kind: type
    parts: tuple[Shape, ...]


Shape: TypeAlias = Constant | Hole | Parts
Inputs: TypeAlias = tuple[Shape, ...]
Path: TypeAlias = tuple[Hashable, ...]
NOTHING = Constant(type(BLANK), BLANK)


class Widened(Exception):
    """A part of a state has no end of shapes, and is a hole from now on."""


class Widening:
    """Which places in a machine's states are holes, even where they hold a plain value.

    The last `window` items of a history stay in sight. Numbers are widened only if `numbers`.
    """

    def __init__(self) -> None:
        self.window, self.numbers = 0, True
        self.histories: set[Path] = set()
        self.counters: set[Path] = set()
        self._seen: dict[tuple[Path, bool], set[Hashable]] = defaultdict(set)

    def applies(self, path: Path, value: object) -> bool:
        """Whether `value`, a tuple or a number, is widened at `path`."""
        is_tuple = isinstance(value, tuple)
        if path in (widened := self.histories if is_tuple else self.counters):
            return is_tuple or self.numbers
        (seen := self._seen[path, is_tuple]).add(len(value) if isinstance(value, tuple) else value)
        if len(seen) > (MAX_LENGTHS if is_tuple else MAX_NUMBERS):
            widened.add(path)
            raise Widened
        return False


def shape_of(value: Any, holes: list[Tree], widening: Widening | None = None, path: Path = ()) -> Shape:
    """The shape of `value`. The terms of its holes are added to `holes`."""
    if len(path) > MAX_DEPTH:
        raise OutOfReach("a state is nested ever more deeply; keep a history in one tuple")
    if isinstance(value, Sequence):
        return _sequence(value.base, value.suffix, holes, widening, path)
    if isinstance(value, StandIn | Symbolic):
        holes.append(value.term if isinstance(value, StandIn) else real_term(value))
        if not isinstance(value, StandIn):
            return Hole(SympyReal)
        return Hole(
            next((kind for kind in (Whole, Integer, SympyReal, Real) if isinstance(value, kind)), type(value)),
            value.domain,
        )
    kind = int if type(value) is Count else type(value)
    if kind is tuple and widening and widening.applies(path, value) and len(value) >= widening.window:
        return _sequence(logic.EMPTY, value, holes, widening, path)
    if kind is tuple or (isinstance(value, tuple) and (hasattr(kind, "_make") or _is_bare_history(value))):
        if kind is not History and getattr(value, "__dict__", None):
            raise OutOfReach(f"{a_kind(value)} has attributes besides its items; keep them in it")
        parts: list[Shape] = []
        for at, part in enumerate(value):
            # A pair that starts with a constant is often (which member, its state), and members differ.
            where = parts[0] if at == 1 == len(value) - 1 and isinstance(parts[0], Constant) else at
            parts.append(shape_of(part, holes, widening, (*path, where)))
        return Parts(kind, tuple(parts))
    if (kind is int or is_number(value)) and widening and widening.applies(path, value):
        holes.append(letter_term(value))
        return Hole(Whole if kind is int else Real)
    if isinstance(value, Belief):  # how it reads a percept of probability 0 depends on which weights are 0
        raise OutOfReach("a machine's state is a belief over the hidden states of another")
    hash(value)
    if type(value) not in ATOMS and _may_hide_stand_ins(value):
        raise OutOfReach(f"a state keeps what it saw in {a_kind(value)}; keep it in a tuple")
    return Constant(kind, int(value) if kind is int else value, None if kind in ATOMS else form_of(value))


def _may_hide_stand_ins(value: object) -> bool:
    (reach := Reach(copying=False)).add(value, "a state")
    ours = (x for x in reach.kept if not isinstance(x, FunctionType))
    return reach.has_stand_ins or any(not isinstance(x, Made) or x.is_inner for x in ours)


def _is_bare_history(value: object) -> bool:
    return type(value) is History and opening_of(value) is ANY


def _sequence(base: Tree, items: tuple[object, ...], holes: list[Tree], widening: Widening | None, path: Path) -> Shape:
    hidden = max(0, len(items) - (widening.window if widening else 0))
    holes.append(sequence_term(base, items[:hidden]))
    return Parts(Sequence, tuple(shape_of(item, holes, widening, (*path, -1)) for item in items[hidden:]))


def instance(shape: Shape, builder: Builder, holes: list[Tree], stem: str = "x") -> Any:
    """A value of `shape`, with a new variable in each hole. The variables are added to `holes`."""
    if isinstance(shape, Constant):
        return shape.value
    if isinstance(shape, Parts):
        if shape.kind is Sequence:
            holes.append(base := builder.variable("h"))
            return Sequence(base, tuple(instance(part, builder, holes) for part in shape.parts))
        parts = [instance(part, builder, holes, stem) for part in shape.parts]
        return tuple.__new__(shape.kind, parts) if hasattr(shape.kind, "_make") else shape.kind(parts)
    if shape.kind is Past:
        holes.append(builder.variable("h"))
        return Past(holes[-1])
    if shape.kind is Whole:
        holes.append(builder.variable("t", Domain("int")))
        return Whole({holes[-1]: 1})
    if shape.kind not in (Integer, SympyReal, Real, Letter):
        raise OutOfReach("a state holds a set or a distribution of any size")
    drawn = shape.domain is not None and shape.domain.term[0] == "set"
    holes.append(builder.variable(shape.domain.term[1][0].lower() if shape.domain and drawn else stem, shape.domain))
    return shape.kind(holes[-1], shape.domain)


def shapes_of(values: Iterable[object]) -> Inputs:
    return tuple(shape_of(value, []) for value in values)


def spelt_out(shape: Shape) -> list[Shape]:
    """Shapes that together are `shape`, with each member of a listed domain in place of a hole over it."""
    if isinstance(shape, Hole) and shape.domain and shape.domain.listed:
        return list(shapes_of(shape.domain.members))
    if isinstance(shape, Parts):
        return [Parts(shape.kind, parts) for parts in product(*map(spelt_out, shape.parts))]
    return [shape]


def merged(shapes: Collection[Shape], keep_constants: bool) -> dict[Shape, Shape]:
    """For each of `shapes`, one that covers it. No value has two of these, as a hole never stands for the blank."""
    rest = [shape for shape in shapes if shape != NOTHING]
    images: dict[Shape, Shape] = {NOTHING: NOTHING}
    if any(isinstance(shape, Parts) and shape.kind is Sequence for shape in rest):
        raise OutOfReach("a history is used as a letter")
    first: dict[Tree, Shape] = {}
    ground = {shape: first.setdefault(letter_term(_value(shape)), shape) for shape in filter(_is_ground, rest)}
    if any(are_two_letters(_value(shape), _value(image)) for shape, image in ground.items() if shape is not image):
        raise OutOfReach("two letters compare equal, and are not the same")
    if len(ground) == len(rest) and (keep_constants or len(rest) == 1):
        return images | ground
    tuples = [shape for shape in rest if isinstance(shape, Parts)]
    kinds = {(shape.kind, len(shape.parts)) for shape in tuples}
    if len(tuples) == len(rest) and len(kinds) == 1 and not all(map(_is_ground, rest)):
        columns = [
            merged(dict.fromkeys(column), keep_constants) for column in zip(*(x.parts for x in tuples), strict=True)
        ]
        return images | {x: Parts(x.kind, tuple(map(dict.__getitem__, columns, x.parts))) for x in tuples}
    return images | dict.fromkeys(rest, _joined(rest))


def _is_ground(shape: Shape) -> bool:
    return isinstance(shape, Constant) or (isinstance(shape, Parts) and all(map(_is_ground, shape.parts)))


def _value(shape: Shape) -> object:
    return instance(shape, None, [])  # type: ignore[arg-type]


def _joined(shapes: list[Shape]) -> Hole:
    values = list({letter_term(value): value for value in map(_value, filter(_is_ground, shapes))}.values())
    others = [shape for shape in shapes if not _is_ground(shape)]
    holes = [shape for shape in others if isinstance(shape, Hole)]
    kinds = {x.kind for x in holes}
    numeric = all(map(is_number, values)) and len(holes) == len(others) and kinds <= {Real, SympyReal}
    kind = Letter if not numeric else SympyReal if SympyReal in kinds else Real
    if others and any(isinstance(x, Number) and not is_ordinary(x) for x in values):
        raise OutOfReach("a letter is drawn on some steps, and is a library's number on others; make that an int")
    domains = {shape.domain if isinstance(shape, Hole) else None for shape in others}
    if not others:
        return Hole(kind, Domain.of(values))
    if len(domains) == 1 and (domain := next(iter(domains))) and all(map(domain.holds, values)):
        return Hole(kind, domain)
    bounded = numeric and all(domain and domain.unit for domain in domains) and (not values or Domain.of(values).unit)
    return Hole(kind, UNIT if bounded else None)


def patterns_for(given: Iterable[Inputs], keep_constants: tuple[bool, ...]) -> dict[Inputs, list[Inputs]]:
    """For each of the `given` inputs of a function, the patterns that its values have. No value has two patterns."""
    cases = {inputs: list(product(*map(spelt_out, inputs))) for inputs in dict.fromkeys(given)}
    every = [case for listed in cases.values() for case in listed]
    columns = [merged({case[at]: None for case in every}, keep) for at, keep in enumerate(keep_constants)]
    return {
        inputs: list({tuple(map(dict.__getitem__, columns, case)): None for case in listed})
        for inputs, listed in cases.items()
    }


def blanks(patterns: Iterable[Tree]) -> int:
    """How many blanks `patterns` have. A variable would fit one too, so clauses with more of them come first."""
    return sum(part == letter_term(BLANK) for part in logic.subterms(("and", *patterns)))

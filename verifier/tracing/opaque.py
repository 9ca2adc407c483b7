"""Opaque values, which stand for any state, letter, time or history, and the store that makes them.

They are terms of a free algebra: two are the same object exactly when they were built the same way. A drawn machine's
row over an opaque alphabet has one generic entry, whose letters are *bound*: they are summed over at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import count, product
from typing import Any, NamedTuple, NoReturn

from verifier.core.frozen import freeze
from verifier.core.history import Rewrite, Step, make_step, opening_of, rewrite_steps
from verifier.core.recipe import Recipe
from verifier.language.stores import Shape, Store
from verifier.scalars import symbolic, tape
from verifier.scalars.symbolic import ONE, Scalar, Symbolic, Variable, bind_row

UNIT = Shape((">=", ">="), row=True)
NON_NEGATIVE, REAL = Shape((">=",)), Shape(("",))


class OutOfReach(Exception):
    """Why induction does not apply. The claim keeps its bounded proof."""


class Opaque(tape.Sealed):
    """Something opaque that is not a number."""

    recipe: Recipe | None = None

    def __scalar__(self, *_: Any) -> NoReturn:
        tape.concretise(f"{self._noun} was used as a number")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        tape.concretise(f"the attribute {name} of {self._noun} was read")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __scalar__
    __pow__ = __neg__ = __abs__ = __divmod__ = __scalar__


class Token(Opaque):
    """`head` applied to `args`: a state, a policy's memory, an action or an observation."""

    def __init__(self, head: Any, args: tuple[Any, ...], noun: str) -> None:
        self.head, self.args, self._noun = head, args, noun
        self.bound = bound_in(args) | ({id(self)} if isinstance(head, Bound) else set())


class Atom(Variable):
    """Number `index` of the draw `head` in the context `context`."""

    __slots__ = ("_noun", "bound", "context", "head", "index", "shape")
    bound: set[int]
    head: Any
    context: tuple[Any, ...]
    index: int
    shape: Shape


class Alphabet(Opaque):
    """Any finite set of actions, observations or rewards."""

    def __init__(self, kind: str) -> None:
        self.kind, self._noun, self.recipe = kind, f"the set of {kind}", Recipe(kind)
        self.letter_noun = f"an {kind[:-1]}"

    def __contains__(self, letter: Any) -> bool:  # type: ignore[override]
        """Every alphabet has its own letters, and 0. Of anything else, the answer depends on the alphabet."""
        is_own = isinstance(letter, Token) and letter._noun == self.letter_noun
        if not is_own and not (isinstance(letter, int) and letter == 0):
            tape.concretise(f"something else was used as {self.letter_noun}")
        return True


class Clock(Opaque):
    """The time `scale`·n + `offset`, for the unknown whole number n called `base`."""

    _noun = "the time or horizon"

    def __init__(self, base: str, scale: int = 1, offset: int = 0, recipe: Recipe | None = None) -> None:
        self.base, self.scale, self.offset, self.recipe = base, scale, offset, recipe or Recipe(base)

    def __mul__(self, factor: Any) -> Clock:  # type: ignore[override]
        if not isinstance(factor, int) or factor < 1:
            self.__scalar__()
        return Clock(self.base, self.scale * int(factor), self.offset * int(factor), Recipe("*", (factor, self)))

    __rmul__ = __mul__  # type: ignore[assignment]

    def __divmod__(self, divisor: Any) -> tuple[Clock, int]:  # type: ignore[override]
        if not isinstance(divisor, int) or divisor < 1 or self.scale % divisor:
            self.__scalar__()
        return Clock(self.base, self.scale // divisor, self.offset // divisor), self.offset % divisor


class AnyHistory(Opaque):
    """What some maps make of the drawn history `base`, and then the steps `suffix`.

    One step of the drawn history becomes one of `blocks`: one for each choice of the letters that are not opaque.
    """

    _noun = "the history"

    def __init__(
        self, store: Opaques, base: str, blocks: list[tuple[Step, ...]], suffix: tuple[Step, ...], recipe: Recipe
    ) -> None:
        self._store, self.base, self.blocks, self.suffix, self.recipe = store, base, blocks, suffix, recipe

    def then(self, *step: Any) -> AnyHistory:
        """As `History.then`."""
        suffix = (*self.suffix, make_step(*step))
        return AnyHistory(self._store, self.base, self.blocks, suffix, Recipe("then", (self, *step)))

    def map(self, rewrite: Rewrite, name: str = "f", width: int = 1) -> AnyHistory:
        """As `History.map`."""
        rewrite = freeze(rewrite)
        self._store.mapping += 1
        *blocks, suffix = (rewrite_steps(steps, rewrite, width) for steps in (*self.blocks, self.suffix))
        self._store.mapping -= 1
        return AnyHistory(self._store, self.base, blocks, suffix, Recipe(name, (self,)))


class Bound(NamedTuple):
    """The head of the letter at `place` of a row of `machine`."""

    machine: str
    place: int


class Chance(NamedTuple):
    """The head of a probability of `machine`. Its context ends with `letters` letters."""

    machine: str
    letters: int
    semimeasure: bool


class Opaques(Store):
    """Makes each opaque term once. `rows` logs the generic rows that were asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.alphabets = {kind: Alphabet(kind) for kind in ("actions", "observations", "rewards")}
        self.rows: list[Hashable] = []
        self.mapping = 0
        self._made: dict[Any, Any] = {}
        self._held: list[Any] = []
        self._fresh = count()

    def key(self, thing: Any) -> Hashable:
        if isinstance(thing, tuple):
            return "tuple", self.key(opening_of(thing)), *map(self.key, thing)
        if isinstance(thing, Clock):
            return "clock", thing.base, thing.scale, thing.offset
        if isinstance(thing, Symbolic) and not isinstance(thing, Variable):
            return thing.op, *map(self.key, thing.args)
        if isinstance(thing, tape.Sealed):
            self._held.append(thing)
            return "object", id(thing)
        return "plain", thing

    def token(self, head: Any, args: tuple[Any, ...], noun: str) -> Token:
        """The one token with this head and these arguments."""
        return self._made.setdefault((type(head), head, self.key(args)), Token(head, args, noun))

    def keep(self, token: Token) -> None:
        """Make `token` the one with its head and arguments."""
        self._made[type(token.head), token.head, self.key(token.args)] = token

    def numbers(self, name: Any, context: tuple[Any, ...], shape: Shape) -> tuple[Scalar, ...]:
        if shape.row and len(shape.signs) == 1:
            return (ONE,)
        if (key := (type(name), name, self.key(context), shape)) not in self._made:
            atoms = self._made[key] = tuple(Atom(str(name), sign) for sign in shape.signs)
            for index, atom in enumerate(atoms):
                atom.head, atom.context, atom.shape, atom.index = name, context, shape, index
                atom.bound = bound_in(context) | ({id(atoms[0])} if isinstance(name, Bound) else set())
                atom._noun = "a reward" if shape is UNIT else "a symbolic number"
            if shape.row:
                bind_row(atoms, shape.vertex)
        return self._made[key]

    def letter(self, alphabet: Alphabet, head: Any, context: tuple[Any, ...] = ()) -> Any:
        """Any letter of `alphabet`. Rewards lie in [0, 1]."""
        if alphabet.kind == "rewards":
            return self.numbers(head, context, UNIT)[0]
        return self.token(head, context, alphabet.letter_noun)

    def fresh(self) -> tuple[str, int]:
        """A head that nothing else has."""
        return "fresh", next(self._fresh)

    def outcomes(self, alphabets: Sequence[Any], letter: Callable[[int, Alphabet], Any]) -> list[tuple[Any, ...]]:
        """The tuples of letters, with `letter(place, alphabet)` standing for all of an opaque alphabet."""
        return list(product(*([letter(i, a)] if isinstance(a, Alphabet) else a for i, a in enumerate(alphabets))))

    def row(
        self, name: str, context: tuple[Any, ...], alphabets: Sequence[Any], semimeasure: bool, vertex: bool
    ) -> list[tuple[tuple[Any, ...], Scalar]]:
        if not any(isinstance(alphabet, Alphabet) for alphabet in alphabets):
            return super().row(name, context, alphabets, semimeasure, vertex)
        self.rows.append((name, self.key(context)))
        outcomes = self.outcomes(alphabets, lambda place, alphabet: self.letter(alphabet, Bound(name, place), context))
        head = Chance(name, len(alphabets), semimeasure)
        return [(outcome, self.numbers(head, (*context, *outcome), NON_NEGATIVE)[0]) for outcome in outcomes]

    def origin(self, name: str) -> Token:
        return self.token(("origin", name), (), "a state")

    def remember(self, name: str, past: Any, items: tuple[Any, ...]) -> Token:
        return self.token(("remember", name), (past, *items), "a state")

    def replace(self, thing: Any, images: dict[int, Any]) -> Any:
        """`thing`, with the image of each token or first atom whose id is in `images`."""
        if id(thing) in images:
            return images[id(thing)]
        if isinstance(thing, tuple):
            parts = [self.replace(part, images) for part in thing]
            return Step(*parts) if isinstance(thing, Step) else tuple(parts)
        if isinstance(thing, Token):
            return self.token(thing.head, self.replace(thing.args, images), thing._noun)
        if isinstance(thing, Atom):
            if thing.shape is UNIT and id(thing.row[0]) in images:
                return 1 - images[id(thing.row[0])]
            return self.numbers(thing.head, self.replace(thing.context, images), thing.shape)[thing.index]
        if isinstance(thing, Symbolic) and not isinstance(thing, Variable):
            return symbolic.substitute([thing], lambda variable: self.replace(variable, images))[0]
        return thing


def is_bound(thing: Any) -> bool:
    """Whether `thing` is itself a letter that is summed over."""
    return (
        isinstance(thing, Token | Atom)
        and isinstance(thing.head, Bound)
        and not (isinstance(thing, Atom) and thing.index)
    )


def bound_in(thing: Any) -> set[int]:
    """The ids of the letters in `thing` that are summed over."""
    if isinstance(thing, Token | Atom):
        return thing.bound
    parts = symbolic.variables([thing]) if isinstance(thing, Symbolic) and thing.args else thing
    return set().union(*map(bound_in, parts)) if isinstance(parts, tuple | list) else set()

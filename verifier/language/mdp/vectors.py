"""Functions of states, or of states and actions, as unevaluated trees. Arithmetic and comparison are pointwise."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NoReturn, TypeAlias, cast

from verifier.core.letters import label
from verifier.core.recipe import Fixed, Recipe
from verifier.core.weights import check_row
from verifier.errors import IllFormed
from verifier.language.binders import Kind, bind, is_abstract
from verifier.language.terms import RELATIONS, Formula, Node, Term, defined, term
from verifier.scalars.symbolic import Scalar, require, total
from verifier.scalars.tape import concretise

Place: TypeAlias = tuple[object, ...]
"""A state, or a state and an action."""
Table: TypeAlias = Mapping[Place, Term]


@dataclass(frozen=True, eq=False)
class Space:
    """The states and actions of the MDP called `name`. Each is a listed set, or an abstract one of any size."""

    name: str
    states: Any
    actions: Any
    drawn: bool

    @property
    def is_abstract(self) -> bool:
        """Whether it stands for every size."""
        return is_abstract(self.states)

    def sets(self, per_action: bool) -> tuple[Any, ...]:
        """What a function's arguments go over."""
        return (self.states, self.actions) if per_action else (self.states,)

    def places(self, per_action: bool) -> Iterator[Place]:
        """Each state, or each state with each action."""
        return product(*self.sets(per_action))

    def require_same(self, other: Space) -> None:
        """Insist that `other` has these states and actions, and not just as many in this case."""
        listed = not (self.drawn or other.drawn)
        if self is other or (listed and all(set(x) == set(y) for x, y in zip(self.sets(True), other.sets(True)))):  # noqa: B905
            return
        remedy = "" if listed else f'; draw one like the other, as in w.mdp("{other.name}", like={self.name})'
        raise IllFormed(f"{self.name} and {other.name} have different states or actions, so they do not mix{remedy}")


def _arithmetic(op: str, reflected: bool = False) -> Callable[[Vector, object], Vector]:
    return lambda self, other: Vector.pointwise(op, *((other, self) if reflected else (self, other)))


def _relation(op: str) -> Any:
    def compare(self: Vector, other: object) -> Formula:
        both = Vector.pointwise("-", self, other)
        each = _over("all", both, lambda place: Formula(op, *(value_at(side, place) for side in both.args)))
        return cast(Formula, defined(op, both.args, each))

    return compare


class Vector(Fixed):
    """The operation `op` on `args`: a real function of the states of `space`, and with `per_action` of its actions too.

    `meaning` unrolls it to a table. A comparison is the formula that it holds everywhere, and `v(s)` or `q(s, a)` is a
    term. The operation "named" has one argument, which it prints as its own `recipe`.
    """

    def __init__(
        self,
        op: str,
        args: tuple[Any, ...],
        space: Space,
        per_action: bool,
        recipe: Recipe,
        meaning: Callable[[], Table],
    ) -> None:
        self.op, self.args, self.space, self.per_action, self.recipe = op, args, space, per_action, recipe
        self._meaning = meaning
        self._depth: int = 1 + max((x._depth for x in args if isinstance(x, Vector)), default=0)

    @cached_property
    def table(self) -> Table:
        """The term at each place."""
        for vector in self.parts(lambda x: "table" in vars(x))[:-1]:
            vector.table  # noqa: B018 (from the leaves up, so that T applied a thousand times needs no deep stack)
        return self._meaning()

    def parts(self, known: Callable[[Vector], bool]) -> list[Vector]:
        """The vectors that this one is made of, short of those `known`, each after its arguments; itself last."""
        found, waiting = {id(self): self}, [self]
        for vector in waiting:
            fresh = {id(x): x for x in vector.args if isinstance(x, Vector) and id(x) not in found and not known(x)}
            found |= fresh
            waiting += fresh.values()
        return sorted(waiting, key=lambda x: x._depth)

    @staticmethod
    def pointwise(op: str, *operands: object) -> Vector:
        """The arithmetic operation `op` at each place. A number, or a function of states alone, is spread out."""
        args = tuple(x if isinstance(x, Vector) else term(x) for x in operands)
        vectors = [x for x in args if isinstance(x, Vector)]
        space, per_action = vectors[0].space, any(x.per_action for x in vectors)
        for other in vectors:
            space.require_same(other.space)

        def meaning() -> Table:
            def at(place: Place) -> Term:
                return Term(op, *(x.table[place[: 1 + x.per_action]] if isinstance(x, Vector) else x for x in args))

            return {place: at(place) for place in space.places(per_action)}

        return Vector(op, args, space, per_action, Recipe(op, args), meaning)

    def named(self, name: str, *applied_to: object) -> Vector:
        """The same function, printed as `name` applied to those arguments."""
        return Vector("named", (self,), self.space, self.per_action, Recipe(name, applied_to), lambda: self.table)

    def max(self) -> Vector:
        """The maximum over actions."""
        return self._over_actions("best", "max")

    def sum(self) -> Vector:
        """The sum over actions."""
        return self._over_actions("sum", "+")

    def mean(self, q: object) -> Vector:
        """The mean of `q` over the actions of this policy."""
        return ((policy := as_policy(self)) * q).sum().named("mdp.mean", policy, q)

    def _over_actions(self, op: str, combine: str) -> Vector:
        if not self.per_action:
            raise IllFormed("this is a function of states alone, so has no actions to go over; see largest(x)")
        space = self.space

        def meaning() -> Table:
            return {(s,): Term(combine, *(self.table[s, a] for a in space.actions)) for s in space.states}

        return Vector(op, (self,), space, False, Recipe(f"mdp.{op}", (self,)), meaning)

    def __call__(self, *place: object) -> Term:
        sets = self.space.sets(self.per_action)
        if len(place) != len(sets):
            raise IllFormed(f"this function takes {'a state and an action' if self.per_action else 'a state alone'}")
        for x, letters, noun in zip(place, sets, ("state", "action"), strict=False):
            if isinstance(x, Node | Vector):
                raise IllFormed(f"a term is no {noun}; use w.state, w.action, or a variable of sum_over or for_all")
            if x not in letters:
                raise IllFormed(f"{self.space.name} has no {noun} {label(x)}")
        return value_at(self, place)

    def __getitem__(self, place: object) -> Term:
        return self(*place) if self.per_action and isinstance(place, tuple) else self(place)

    __add__, __sub__, __mul__, __truediv__, __pow__ = (_arithmetic(op) for op in "+-*/^")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (_arithmetic(op, reflected=True) for op in "+-*/")
    __eq__, __ne__, __ge__, __gt__, __le__, __lt__ = map(_relation, RELATIONS)

    def __neg__(self) -> Vector:
        return -1 * self

    def __abs__(self) -> Vector:
        return Vector.pointwise("abs", self)

    def __scalar__(self) -> NoReturn:
        raise IllFormed("expected one number, and got a function of states; use v(s), norm(v) or largest(v)")

    def __bool__(self) -> NoReturn:
        raise IllFormed("a function of states has no truth value; compare it, and yield the formula")

    def __iter__(self) -> NoReturn:
        raise IllFormed("a function of states cannot be listed; use largest(v), or sum_over(M.states, lambda s: v(s))")

    def __hash__(self) -> NoReturn:
        raise IllFormed("a function of states cannot be a key")

    @property
    def expr(self) -> dict[object, Any]:
        """The values as sympy expressions, by state or by (state, action)."""
        places = self.space.places(self.per_action)
        return {place if self.per_action else place[0]: value_at(self, place).expr for place in places}


class StationaryPolicy(Vector):
    """A distribution over actions for each state. As a function, `pi(s, a)` is the probability of `a` in `s`."""


def as_policy(weights: Vector) -> StationaryPolicy:
    """`weights` as a policy. That each of its rows is a distribution becomes a side condition."""
    if isinstance(weights, StationaryPolicy):
        return weights
    if not weights.per_action:
        raise IllFormed("expected a policy, and got a function of states alone; T and P take v first, then pi")
    space = weights.space

    def meaning() -> Table:
        for s in space.states:
            _require_distribution([weights.table[s, a].evaluate() for a in space.actions], s)
        return weights.table

    return StationaryPolicy("distribution", (weights,), space, True, weights.recipe, meaning)


def _require_distribution(row: list[Scalar], state: object) -> None:
    where = f"a policy in the state {label(state)}"
    check_row(row, lambda: where)
    says = "every policy's probabilities sum to 1"
    require("==", 1 - total(row), lambda rest: f"{where}: the probabilities sum to {1 - rest}, not to 1", says=says)


def value_at(x: Vector | Term, place: Place) -> Term:
    """`x` at `place`, of which it may read the state alone, or nothing."""
    if isinstance(x, Term):
        return x
    place = place[: 1 + x.per_action]
    if x.space.is_abstract:
        return Term("entry", x, *place, meaning=lambda *_: concretise("a function of any number of states was listed"))
    return cast(Term, defined("mdp.entry", (x, *place), x.table[place]))


def _over(kind: Kind, x: Vector, body: Callable[[Place], Node]) -> Node:
    def in_state(s: object) -> Node:
        return bind(kind, "a", x.space.actions, lambda a: body((s, a))) if x.per_action else body((s,))

    return bind(kind, "s", x.space.states, in_state)


def as_vector(given: object, what: str) -> Vector:
    """`given`, which `what` needs to be a function of states."""
    if not isinstance(given, Vector):
        kind = "single number" if isinstance(given, Term | int) else type(given).__name__
        raise IllFormed(f"{what} takes a function of an MDP's states, such as M.Vstar, and got a {kind}")
    return given


def _extreme(kind: Kind, x: Vector) -> Term:
    return cast(Term, _over(kind, x, lambda place: value_at(x, place)))


def largest(x: Vector) -> Term:
    """The greatest value of `x`."""
    return cast(Term, defined("mdp.largest", (x,), _extreme("max", as_vector(x, "largest"))))


def smallest(x: Vector) -> Term:
    """The least value of `x`."""
    return cast(Term, defined("mdp.smallest", (x,), _extreme("min", as_vector(x, "smallest"))))


def norm(x: Vector) -> Term:
    """The sup norm: the greatest absolute value of `x`."""
    return cast(Term, defined("mdp.norm", (x,), _extreme("max", abs(as_vector(x, "norm")))))


def span(x: Vector) -> Term:
    """The greatest value of `x`, less its least."""
    return cast(Term, defined("mdp.span", (x,), largest(as_vector(x, "span")) - smallest(x)))

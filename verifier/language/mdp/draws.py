"""The draws on MDPs. Their numbers are those of ordinary drawn functions and kernels, such as "M.r" and "M.P"."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from verifier.core.canonical import canonical
from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.language import domains
from verifier.language.binders import Listed
from verifier.language.drawing import clash, require_room, require_unquantified
from verifier.language.mdp.process import Process, Transitions, as_process
from verifier.language.mdp.vectors import Space, StationaryPolicy, Table, Vector, as_vector
from verifier.language.stores import Numbers, Shape
from verifier.language.terms import Term, term
from verifier.scalars.symbolic import ONE, ZERO, Scalar, is_number

if TYPE_CHECKING:
    from verifier.language.world import World

Drawn = TypeVar("Drawn")


class Draws:
    """The MDPs of one run of a body, and what it has drawn on them."""

    def __init__(self, world: World) -> None:
        self._world, self._record = world, world._record
        self._made: dict[str, tuple[Hashable, Any]] = {}

    def _once(self, name: str, words: str, spec: Hashable, make: Callable[[], Drawn], *parts: str) -> Drawn:
        """What `make` draws. Its numbers go under `name` and the names of its `parts`, which nothing else may have."""
        if not isinstance(name, str):
            raise IllFormed('the first argument of a draw is its name, as in w.mdp("M")')
        if name not in self._made:
            names, drawn = [name, *(f"{name}.{part}" for part in parts)], self._record.draws
            for one in names:
                if one in drawn or one in self._world._taken:
                    raise clash(one)
            require_unquantified(f"{name} is first drawn")
            self._made[name] = (words, spec), make()
            self._world._taken.update(names)
            for one in names[1:]:
                drawn.pop(one, None)
            drawn[name], self._record.general = words, True
        if self._made[name][0] != (words, spec):
            raise clash(name)
        return cast(Drawn, self._made[name][1])

    def mdp(self, name: str, like: object) -> Process:
        """See `World.mdp`."""
        world, model = self._world, None if like is None else as_process(like, "like=")

        def make() -> Process:
            space = model.space if model else self.space(name)
            gamma = model.gamma if model else world.real(f"{name}.gamma", 0, below=1)
            row = self._kernel(f"{name}.P", space, space.states)
            r = self._function(f"{name}.r", space, True, 0, 1)
            if not space.is_abstract:
                world._describe(name, "MDP", (space.states, space.actions))
                rate = gamma.args[0] if gamma.op == "defined" else ""
                self._record.domains[name] = domains.MDP(space.states, space.actions, f"{name}.P", f"{name}.r", rate)
            return Process(Transitions(Recipe(name), space, row, drawn=True), r, gamma, Recipe(name))

        words = f"MDP with the states, actions and discount of {model.space.name}" if model else "MDP"
        return self._once(name, words, model and (model.space, id(model.gamma)), make, "gamma", "P", "r")

    def space(self, name: str) -> Space:
        """The states and actions of a new MDP. Each MDP has sizes of its own."""
        sets = (Listed(range(self._world._size(kind, 1, name)), Recipe(kind)) for kind in ("states", "actions"))
        return Space(name, next(sets), next(sets), drawn=True)

    def _kernel(self, name: str, space: Space, outcomes: Any) -> Callable[..., dict[object, Term]]:
        _require_apart(space)
        return (lambda *_: {}) if space.is_abstract else self._world.kernel(name, outcomes)

    def _function(self, name: str, space: Space, per_action: bool, at_least: object, at_most: object) -> Vector:
        bounds = [None if bound is None else _number(bound) for bound in (at_least, at_most)]
        require_room(name, *bounds)
        _require_apart(space)
        entry = None if space.is_abstract else self._world.function(name, *bounds)

        def meaning() -> Table:
            assert entry is not None
            return {place: entry(*place) for place in space.places(per_action)}

        return Vector("drawn", (name, *bounds), space, per_action, Recipe(name), meaning)

    def vector(self, name: str, on: object, per_action: bool, at_least: object, at_most: object) -> Vector:
        """See `World.vector`."""
        space = as_process(on, "on=").space
        low, high = (None if bound is None else _number(bound) for bound in (at_least, at_most))
        words = f"function of the states{' and actions' * per_action} of {space.name}"
        if low is not None or high is not None:
            words += f" with values in {'(−∞' if low is None else f'[{low}'}, {'∞)' if high is None else f'{high}]'}"
        return self._once(name, words, space, lambda: self._function(name, space, per_action, low, high))

    def policy(self, name: str, space: Space, deterministic: bool, q: Vector | None = None) -> StationaryPolicy:
        """Any stationary policy; with `q`, any that is greedy for it."""

        def make() -> StationaryPolicy:
            row = self._kernel(name, space, space.actions)
            if isinstance(self._world._store, Numbers) and (deterministic or q is not None):
                self._aim(name, space, deterministic, q)

            def meaning() -> Table:
                return {(s, a): chance for s in space.states for a, chance in row(s).items()}

            pi = StationaryPolicy("policy", (name, deterministic, q), space, True, Recipe(name), meaning)
            if deterministic:
                self._world._given(f"{name} is deterministic", pi * pi == pi)
            if q is not None:
                self._world._given(f"{name} is greedy", pi.mean(q) >= q)
            return pi

        words = f"{'deterministic ' * deterministic}{'stationary' if q is None else 'greedy'} policy on {space.name}"
        return self._once(name, words, (space, id(q)), make)

    def greedy(self, name: str, q: object, deterministic: bool) -> StationaryPolicy:
        """See `World.greedy`."""
        values = as_vector(q, "w.greedy")
        if not values.per_action:
            raise IllFormed("w.greedy takes a function of states and actions, such as M.backup(v) or M.Qstar")
        return self.policy(name, values.space, deterministic, values)

    def _aim(self, name: str, space: Space, deterministic: bool, q: Vector | None) -> None:
        """Move each sampled row onto the actions allowed, as a row drawn at random would hardly ever be there."""
        store, shape = self._world._store, Shape((">=",) * len(space.actions), row=True)
        for s in space.states:
            values = [ZERO if q is None else q.table[s, a].evaluate() for a in space.actions]
            if all(map(is_number, values)):
                row = restricted(store.numbers(name, (s,), shape), values, deterministic)
                store.drawn[name, (s,), shape] = (name, (s,)), shape, row


def restricted(row: Sequence[Scalar], values: Sequence[Scalar], deterministic: bool) -> tuple[Scalar, ...]:
    """`row`, given that the action has the greatest of `values`."""
    best = [i for i, value in enumerate(values) if value == max(values)]
    shares = {i: row[i] for i in best if row[i]}
    if deterministic or not shares:
        shares = {max(best, key=row.__getitem__): ONE}
    return tuple(shares.get(i, ZERO) / sum(shares.values()) for i in range(len(row)))


def _require_apart(space: Space) -> None:
    """A draw reads its arguments by value, so it would take "1/2" and "2/4" for one state."""
    for kind, names in () if space.is_abstract else (("states", space.states), ("actions", space.actions)):
        if len(set(map(canonical, names))) < len(names):
            raise IllFormed(
                f"two {kind} of {space.name} are named by one number, so a draw would merge them; rename one"
            )


def _number(bound: object) -> Scalar:
    if isinstance(bound, Term | Vector) or not is_number(number := term(bound).evaluate()):
        raise IllFormed("the bounds of a drawn function are numbers; state others with w.assume(v <= ...)")
    return number

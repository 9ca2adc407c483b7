"""How an object was made, kept so that a formula can name it and so that a construction is made only once."""

import copy
import inspect
import sys
from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from verifier.core.frozen.callbacks import freeze, freeze_again, session
from verifier.core.frozen.snapshot import Checkpoint
from verifier.errors import IllFormed
from verifier.provenance import is_ours, is_users
from verifier.scalars import tape
from verifier.scalars.conversion import introduce_to_sympy
from verifier.scalars.symbolic import Rational

P = ParamSpec("P")
K = TypeVar("K")
V = TypeVar("V")


class Recipe(NamedTuple):
    """A name, and the arguments if the name is a construction's."""

    name: str
    args: tuple[Any, ...] = ()


class Fixed:
    """A value that terms refer to, and read only when they are evaluated. So the user's code cannot change it."""

    def __setattr__(self, name: str, value: object) -> None:
        if (
            not is_ours(sys._getframe(1).f_code)
            and name != "recipe"
            and (name in vars(self) or hasattr(type(self), name))
        ):
            raise IllFormed(f"`{name}` cannot change, since terms may rest on it; make another")
        object.__setattr__(self, name, value)


class Made:
    """An object with a recipe. A `Cache` keeps on it what has been worked out from it."""

    is_drawn = False
    """Whether a claim drew it, so that its name is that of the draw."""
    _machinery = ("derived", "_rows", "_checked", "_decisions", "_shown", "_own_actions")
    """The attributes that hold caches, which a snapshot of a subclass's object leaves alone."""

    def __init_subclass__(cls) -> None:
        """An object of a user's subclass is fixed when its own constructor ends, with the methods that it overrides."""
        if not is_users(cls):
            return
        construct = cls.__init__

        @wraps(construct)
        def construct_and_freeze(self: Made, *args: Any, **options: Any) -> None:
            construct(self, *args, **options)
            if type(self) is cls:
                held = {name: vars(self).get(name) or _override(self, name) for name in _FUNCTIONS}
                vars(self).update(freeze_again({name: part for name, part in held.items() if callable(part)}))
                vars(self)["_is_fixed"] = True

        cls.__init__ = construct_and_freeze  # type: ignore[method-assign]

    def __setattr__(self, name: str, value: object) -> None:
        """Terms and cached rows rest on what a machine was made from, so the user's code cannot change that."""
        caller = sys._getframe(1)
        if not is_ours(caller.f_code) and name != "recipe" and not session.get().in_callback:
            is_fixed = "_is_fixed" in vars(self) or not is_users(type(self))
            added = vars(self).get("_added", ())
            if is_fixed and not hasattr(self, name) and name not in added:
                vars(self)["_added"] = (*added, name)
            elif is_fixed and name not in added and getattr(self, name) is not None:
                raise IllFormed(f"`{name}` cannot change, since {self.recipe.name} is fixed once made; make another")
            value = freeze(value) if name in _FUNCTIONS else value
        object.__setattr__(self, name, value)

    def __init__(self, name: str) -> None:
        introduce_to_sympy()  # the user's own functions are about to be handed our numbers
        self.recipe = Recipe(name)
        self.derived: dict[str, dict[Any, Any]] = {}
        self.is_inner = session.get().in_callback
        """Whether a function that exactrl calls made it, so that it may hold that call's arguments."""

    def __bool__(self) -> bool:
        return True  # even in a subclass that has a length


class Cache(Generic[K, V]):
    """One kind of result that is kept with the object that it was worked out from, and shared with its copies."""

    def __init__(self, name: str) -> None:
        self._name = name

    def of(self, made: Made) -> dict[K, V]:
        """The results of this kind for `made`. None are kept from stand-ins, whose comparisons go both ways."""
        if not tape.may_hash():
            return {}
        return made.derived.setdefault(self._name, {})


def clear_caches(made: Made) -> None:
    """Free all that is kept with `made`."""
    made.derived.clear()


def identity(made: Made) -> int:
    """As `id`, but the same for a construction that a claim makes again from the same arguments."""
    return id(made.derived)


_FUNCTIONS = ("step", "_step", "after", "act", "_act", "update", "start", "terms", "_terms", "allowed")


def _override(made: Made, name: str) -> object:
    method = getattr(type(made), name, None)
    return getattr(made, name) if inspect.isfunction(method) and is_users(method) else None


M = TypeVar("M", bound=Made)


def construction(build: Callable[P, M]) -> Callable[P, M]:
    """Record the function's name and arguments on what it returns.

    While a claim is being checked, the same arguments share their work, from one case to the next, provided that all
    that a user's function can read is the same too.
    """
    signature, inner = inspect.signature(build), inspect.unwrap(build)
    is_closed = inspect.isfunction(inner) and is_ours(inner.__code__)

    @wraps(build)
    def recorded(*args: P.args, **options: P.kwargs) -> M:
        given = tuple(signature.bind(*args, **options).arguments.values()) if options else args
        identities = [_identity(argument) for argument in given]
        shared = tape.is_recording() and None not in identities
        memo = tape.memo() if shared else {}
        key = (build, session.get().quantified, *sorted(options), *identities)
        reads = Checkpoint({build.__name__: build}) if shared and not is_closed else None
        if key not in memo or (reads and not reads.is_like(memo[key][2])):
            made = build(*args, **options)
            if not any(made is argument for argument in given):
                made.recipe = Recipe(build.__name__, given)
            # Holding the arguments keeps their ids in use.
            memo[key] = made, given, reads
            if reads and not reads.is_like(Checkpoint({build.__name__: build})):
                del memo[key]  # it changed something, which a later call must do again
            return made
        # Each call gives another object, over the same caches: two environments may be two keys of a prior, and `==`
        # must not tell a claim that the arguments were equal, which it would not do for stand-ins.
        is_private = is_ours(sys._getframe(1).f_code) and not hasattr(memo[key][0], "step")
        return memo[key][0] if is_private else copy.copy(memo[key][0])

    return recorded


def _identity(argument: object) -> object:
    """Equal for two arguments only if they must act alike; None for one that could have changed."""
    if is_users(type(argument)) and not isinstance(argument, Made):  # it may hold more than its equality reads
        return id(argument) if isinstance(argument, Enum) else None
    if isinstance(argument, int | str | Rational):
        return type(argument), argument
    if isinstance(argument, tuple) and getattr(argument, "opening", ...) is ...:
        return None if None in (parts := tuple(map(_identity, argument))) else (type(argument), parts)
    if isinstance(argument, Made):
        return identity(argument)
    return id(argument) if hasattr(type(argument), "__scalar__") else None

"""Patterns of states, with holes: the invariants of an induction, found by generalising until every step fits."""

from collections.abc import Hashable
from typing import Any

from verifier.core.history import ANY, Step
from verifier.scalars.symbolic import Symbolic, is_number
from verifier.scalars.tape import Sealed
from verifier.tracing.opaque import Opaques, OutOfReach, Token, is_bound

Filling = dict[int, Any]
"""What each hole, by id, stands for."""


class Hole(Token):
    """Stands for anything; for the same thing wherever it recurs."""

    def __init__(self, store: Opaques) -> None:
        super().__init__(store.fresh(), (), "a state or a construction's memory")
        store.keep(self)


def holes(pattern: Any) -> list[Hole]:
    """The distinct holes of `pattern`."""
    found = [hole for part in pattern for hole in holes(part)] if isinstance(pattern, tuple) else [pattern]
    return list({id(hole): hole for hole in found if isinstance(hole, Hole)}.values())


def fit(store: Opaques, pattern: Any, state: Any) -> tuple[Any, Filling | None]:
    """The least generalisation of `pattern` that `state` fits; and the filling, if `pattern` already did."""
    filling: Filling = {}
    opened: dict[Hashable, Hole] = {}

    def generalise(old: Any, new: Any) -> Any:
        if isinstance(old, Hole):
            if store.key(filling.setdefault(id(old), new)) == store.key(new):
                return old
        elif isinstance(old, tuple) and type(old) is type(new) and len(old) == len(new):
            parts = list(map(generalise, old, new))
            return old._make(parts) if hasattr(old, "_make") else tuple(parts)
        elif store.key(old) == store.key(new):
            return old
        return opened.setdefault((store.key(old), store.key(new)), Hole(store))

    wider = generalise(pattern, state)
    return wider, None if opened else filling


def unify(store: Opaques, percept: tuple[Any, Any], step: Step) -> dict[int, Any] | None:
    """The bound letters for which a branch's (observation, shown) is the percept of `step`; None if there are none."""
    images: dict[int, Any] = {}

    def same(offered: Any, wanted: Any) -> bool:
        offered = store.replace(offered, images)
        if store.key(offered) == store.key(wanted):
            return True
        if is_bound(offered) and (isinstance(offered, Token) or is_number(wanted) or isinstance(wanted, Symbolic)):
            images[id(offered)] = wanted
            return True
        if isinstance(offered, Sealed) or isinstance(wanted, Sealed):
            raise OutOfReach("whether a branch gives a history's percept depends on an opaque value")
        tuples = isinstance(offered, tuple) and isinstance(wanted, tuple) and len(offered) == len(wanted)
        return tuples and all(map(same, offered, wanted))

    return (
        images if all(wanted is ANY or same(x, wanted) for x, wanted in zip(percept, step[1:], strict=True)) else None
    )

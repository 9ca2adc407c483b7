"""Drawn MDPs, policies and functions of states, whose numbers come from a store when they are first read."""

from __future__ import annotations

from collections.abc import Mapping

from verifier.core.recipe import Recipe
from verifier.language.domains import Reals
from verifier.language.mdp.process import Process, Transitions
from verifier.language.mdp.vectors import Space, StationaryPolicy, Table, Vector
from verifier.language.stores import Shape, Store
from verifier.language.terms import Term
from verifier.scalars.fixed_points import greedy
from verifier.scalars.symbolic import ONE, ZERO, Scalar


def drawn_mdp(store: Store, name: str, space: Space, gamma: Term) -> Process:
    """Any transitions on `space`, and any rewards in [0, 1]."""

    def row(*place: object) -> Mapping[object, Scalar]:
        return {to: p for (to,), p in store.row(name, place, [space.states], False, False)}

    r = drawn_vector(store, f"{name}.r", space, True, Reals(ZERO, ">=", ONE, ">="))
    return Process(Transitions(Recipe(name), space, row, drawn=True), r, gamma, Recipe(name))


def drawn_vector(store: Store, name: str, space: Space, per_action: bool, bounds: Reals) -> Vector:
    """Any function within `bounds`."""

    def meaning() -> Table:
        return {place: bounds.value(store.numbers(name, place, bounds.shape)) for place in space.places(per_action)}

    return Vector("drawn", (name, bounds), space, per_action, Recipe(name), meaning)


def drawn_stationary(store: Store, name: str, space: Space, deterministic: bool, q: Vector | None) -> StationaryPolicy:
    """Any stationary policy; with `q`, any that is greedy for it."""

    def meaning() -> Table:
        table, shape = {}, Shape((">=",) * len(space.actions), row=True, vertex=deterministic)
        for s in space.states:
            drawn = store.numbers(name, (s,), shape)
            row = drawn if q is None else greedy([q.table[s, a] for a in space.actions], drawn)
            table.update({(s, a): p for a, p in zip(space.actions, row, strict=True)})
        return table

    op, args = ("policy", (name, deterministic)) if q is None else ("greedy", (name, q))
    return StationaryPolicy(op, args, space, True, Recipe(name), meaning)

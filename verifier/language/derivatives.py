"""The derivative of a term in a real parameter.

The function is called at once on a fresh symbol, so the parameter may go anywhere that a number may: into a policy, an
environment or a discount. With symbols the result is differentiated node by node. With numbers it is a quotient of
polynomials in the parameter, so its derivative is a weighted sum of its values at a few points, which replay can check.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, cast

from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.language.binders import Binding, computed, variable_names
from verifier.language.mdp.vectors import Vector, value_at
from verifier.language.outcomes import at_outcomes
from verifier.language.terms import Term, defined, term
from verifier.scalars import tape
from verifier.scalars.calculus import depends, differences, differentiate, put, room
from verifier.scalars.symbolic import ONE, RELATIONS, Scalar, Variable, is_number, require, variables

MAX_POINTS = 200
"""How many values of the parameter are tried for the weighted sum."""
ISOLATED = "the function is defined at this point and not near it, so has no derivative; do its rows always sum to 1?"


def derivative(f: Callable[[Term], Any], at: object) -> Any:
    """f′(at), where `f` gives a term, or a function of an MDP's states. At the edge of its domain it is one-sided."""
    (name,), point = variable_names(f, 1), term(at)
    symbol = Variable(name)
    parameter = defined(name, (), term(symbol))
    with tape.set_aside() as conditions:
        before = len(tape.concretisations())
        (body,) = at_outcomes(f, [(parameter,)], is_sure=True)
        places = list(body.space.places(body.per_action)) if isinstance(body, Vector) else [()]
        entries = [value_at(body if isinstance(body, Vector) else term(body), place) for place in places]
        logs = [entry.op == "log" for entry in entries]  # (ln x)′ = x′/x, and x itself may be rational
        values = [(entry.args[0] if log else entry).evaluate() for entry, log in zip(entries, logs, strict=True)]
        asked = tape.concretisations()[before:]
    if is_number(where := point.evaluate()) and asked and all(x is symbol or x.args for x in variables(values)):
        raise IllFormed(f"the function of a derivative may have none, since {asked[0]}")
    for condition in conditions:
        require(condition.relation, put([condition.quantity], symbol, where)[0], condition.fault, says=condition.says)
    closed = [c for c in conditions if c.relation in (">=", "==") and depends(c.quantity, symbol)]
    bounds = [*(c.quantity for c in closed), *(-c.quantity for c in closed if c.relation == "==")]
    require(
        ">", room(bounds, symbol, where), lambda _: ISOLATED, says="what is differentiated is defined near the point"
    )
    slopes = differentiate(values, symbol, where)
    called: dict[Scalar, Any] = {}

    def entry_at(x: Scalar, place: tuple[object, ...], log: bool) -> Term:
        if x not in called:
            (called[x],) = at_outcomes(f, [(point if x == where else term(x),)], is_sure=True)
        entry = value_at(called[x] if isinstance(body, Vector) else term(called[x]), place)
        return entry.args[0] if log else entry

    def slope(place: tuple[object, ...], value: Scalar, log: bool, found: Scalar) -> Term:
        if log:
            require(
                ">",
                (inner := put([value], symbol, where)[0]),
                lambda x: f"ln {x} has no derivative",
                says="every logarithm is of a positive number",
            )
        points = _points(symbol, where, conditions) if is_number(found) and is_number(where) else None
        if points is None or (weights := differences(value, symbol, points)) is None:
            return computed("a derivative of this kind", found / inner if log else found)
        total = Term("+", *(weight * entry_at(x, place, log) for x, weight in weights))
        return total / entry_at(where, place, log) if log else total

    table = dict(zip(places, map(slope, places, values, logs, slopes), strict=True))
    binding = Binding("derivative", name, point, (parameter,), (body if isinstance(body, Vector) else entries[0],))
    if not isinstance(body, Vector):
        return cast(Term, defined("derivative", (binding,), table[()]))
    return Vector("derivative", (binding,), body.space, body.per_action, Recipe("over", (binding,)), lambda: table)


def _points(symbol: Variable, at: Scalar, conditions: Sequence[tape.Condition]) -> Iterator[Scalar]:
    """`at`, and then other numbers near it at which the function is defined."""

    def nearby() -> Iterator[Scalar]:
        for n in range(1, MAX_POINTS):
            step = ONE / n if n < MAX_POINTS // 4 else ONE / 2 ** (n - MAX_POINTS // 4 + 6)
            yield from (at + step, at - step)

    def is_defined(x: Scalar) -> bool:
        try:
            found = put([condition.quantity for condition in conditions], symbol, x)
        except (IllFormed, ZeroDivisionError):
            return False
        return all(is_number(q) and RELATIONS[c.relation](q, 0) for c, q in zip(conditions, found, strict=True))

    yield at
    yield from filter(is_defined, islice(nearby(), 2 * MAX_POINTS))

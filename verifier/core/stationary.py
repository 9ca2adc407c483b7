"""Values with no horizon: Bellman's equation solved on a finite history graph."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from verifier.core.compiled import compile_rows
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.reach import closure, within_limit
from verifier.core.tabular import table_of
from verifier.core.unfolding import Unfolding, limits, uncollected
from verifier.errors import InputError
from verifier.scalars.symbolic import Scalar, require
from verifier.solvers.bellman import solve_bellman

MAX_STATES = 100_000


class _Solved(Mapping[int, Scalar]):
    """Values by situation. The solver works each one out when it is first read."""

    def __init__(self) -> None:
        self.places: dict[int, tuple[Sequence[Scalar], int]] = {}

    def __getitem__(self, situation: int) -> Scalar:
        values, i = self.places[situation]
        return values[i]

    def __iter__(self) -> Iterator[int]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def stationary_values(unfolding: Unfolding, roots: Sequence[int], discount: Discount) -> Mapping[int, Scalar]:
    """The value of every situation that `roots` lead to."""
    if discount.rate is None or unfolding.environment.signed:
        raise InputError(
            "a value with no horizon needs a relative geometric discount and no signed kernel; give a horizon"
        )
    require(">", 1 - discount.rate, lambda _: "with a discount of 1 or more the value may be infinite; give a horizon")
    known = unfolding.values.setdefault(discount, _Solved())
    if any(root not in known.places for root in roots):
        with uncollected():
            situations = finite_closure(unfolding, roots)
            values = solve_bellman(compile_rows(unfolding, situations), discount.rate)
            known.places.update((situation, (values, i)) for i, situation in enumerate(situations))
    return known


def state_values(environment: Environment, rate: Scalar) -> Mapping[Any, Scalar]:
    """V* at each state that the start leads to, where what the agent sees always tells it the state."""
    if (key := (state_values, rate)) not in environment.derived:
        table = table_of(environment)
        environment.derived[key] = dict(zip(table.place, solve_bellman(table.options, rate), strict=True))
    return environment.derived[key]


def finite_closure(unfolding: Unfolding, roots: Sequence[int]) -> list[int]:
    """All the situations that `roots` lead to, roots first. In each, the state is known."""
    remembered, done, (most, progress, _) = 0, count(), limits.get()
    what = "pairs of a state and a policy's memory"
    remedy = "neither may keep the whole history, so give a horizon"

    def following(situation: int) -> Iterable[int]:
        nonlocal remembered
        if len(weights := unfolding.belief(situation)) > 1:
            raise InputError(
                "where states are hidden, the optimal value with no horizon is not computable; give one, or ask"
                " value_bounds for bounds"
            )
        # A state or a memory that is the whole history never repeats, and its length shows that sooner than the count.
        remembered += sum([len(part) for part in (*weights, unfolding.memory(situation)) if isinstance(part, tuple)])
        within_limit(remembered, f"steps held in the {what}", remedy, most)
        progress("unfolding", next(done), None)
        return unfolding.children(situation)

    return closure(roots, following, what, remedy, MAX_STATES)

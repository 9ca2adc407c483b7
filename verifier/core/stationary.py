"""Values with no horizon: Bellman's equation solved on a finite history graph."""

from collections.abc import Iterator, Mapping, Sequence

from verifier.core.compiled import compile_rows
from verifier.core.discount import Discount
from verifier.core.unfolding import Unfolding, limits, uncollected
from verifier.errors import InputError, TooLarge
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
            situations = _finite_closure(unfolding, roots)
            values = solve_bellman(compile_rows(unfolding, situations), discount.rate)
            known.places.update((situation, (values, i)) for i, situation in enumerate(situations))
    return known


def _finite_closure(unfolding: Unfolding, roots: Sequence[int]) -> list[int]:
    states = remembered = 0
    most = limits.get().weights

    def visit(situation: int) -> None:
        nonlocal states, remembered
        here = unfolding.graph.attributes(situation)
        if len(here["belief"]) > 1:
            raise InputError("where states are hidden, the optimal value with no horizon is not computable; give one")
        states += 1
        # A state or a memory that is the whole history never repeats, and its length shows that sooner than the count.
        remembered += sum([len(part) for part in (*here["belief"], here["memory"]) if isinstance(part, tuple)])
        if states > MAX_STATES or remembered > most:
            raise TooLarge(
                f"a value with no horizon needs at most {MAX_STATES} pairs of a state and a policy's memory, and"
                " neither may keep the whole history; give a horizon"
            )

    return unfolding.closure(roots, visit)

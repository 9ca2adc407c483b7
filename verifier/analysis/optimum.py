"""The optimal value where states may be hidden: exact if that is within reach, and otherwise between bounds."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from verifier.analysis.bounds import Bounds, Gap, find_bounds
from verifier.analysis.independence import MAX_WORK
from verifier.analysis.plans import finite_controller, optimal_schedule, stationary_controller
from verifier.analysis.valuation import Valuation, valuation
from verifier.core.compiled import compile_rows
from verifier.core.controller import Controller
from verifier.core.discount import geometric
from verifier.core.environment import Environment
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.core.reach import closure
from verifier.core.recipe import clear_caches
from verifier.core.stationary import MAX_STATES
from verifier.core.tabular import Tabular
from verifier.core.unfolding import Unfolding, limited, limits
from verifier.errors import GraphTooLarge, InputError, TooLarge
from verifier.scalars.conversion import to_sympy
from verifier.scalars.symbolic import NumberLike, Scalar, exact, is_number, total
from verifier.solvers.bellman import solve_bellman
from verifier.solvers.systems import all_numbers, entries

FEW_SITUATIONS = 2_000
FEW_WEIGHTS = 20_000
"""A graph within these is simply made. A larger one has its beliefs counted first."""
FEW_BELIEFS = 300
"""With no horizon the optimum is exact if only so many uncertain beliefs can ever arise."""
UNDISCOUNTED = (
    "with discount 1 and no horizon, a POMDP's optimal value can be neither computed nor bounded in general; give a"
    " horizon or a discount below 1, or fix a policy"
)

Optimum = tuple[Valuation, Callable[[], Controller]]
"""The value or its bounds, and a way to get a policy that earns the value, or at least the lower bound."""


def optimum(environment: Environment, rate: Scalar, horizon: int | None, gap: Gap, max_work: int = MAX_WORK) -> Optimum:
    """For a finite `environment` and a `rate` that have no symbols."""
    if horizon is None and rate == 1:
        raise InputError(UNDISCOUNTED)
    if not rate and horizon != 0:
        horizon = 1
    with suppress(TooLarge):
        found = _endless(environment, rate) if horizon is None else _finite(environment, rate, horizon)
        if found is not None:
            return found
    clear_caches(environment)
    bounds, controller = find_bounds(environment, rate, horizon, gap, max_work)
    return Valuation(bounds.lower) if bounds.lower == bounds.upper else Valuation(None, bounds=bounds), controller


def _finite(environment: Environment, rate: Scalar, horizon: int) -> Optimum | None:
    most, discount = limits.get(), geometric(rate)
    few = most._replace(weights=min(most.weights, FEW_WEIGHTS), situations=min(most.situations, FEW_SITUATIONS))
    try:
        with limited(few):
            found = valuation(environment, None, rate, horizon, discount=discount)
    except GraphTooLarge:
        from verifier.analysis.census import beliefs_fit

        clear_caches(environment)
        if not beliefs_fit(environment, horizon - 2):  # the beliefs of the last step are never made
            return None
        found = valuation(environment, None, rate, horizon, discount=discount)
    return found, lambda: finite_controller(Unfolding.of(environment), discount, horizon)


def _endless(environment: Environment, rate: Scalar) -> Optimum:
    unfolding, sizes = Unfolding.of(environment), list[int]()
    roots, _ = unfolding.roots(History())

    def following(situation: int) -> Iterable[int]:
        if (size := len(unfolding.belief(situation))) > 1:
            sizes.append(size)
            if len(sizes) > FEW_BELIEFS or sum(sizes) * len(environment.actions) > FEW_WEIGHTS // 4:
                raise TooLarge("too many beliefs")
        return unfolding.children(situation)

    situations = closure((root for _, root, _ in roots), following, "beliefs", "give a horizon", MAX_STATES)
    options = compile_rows(unfolding, situations)
    if not all(all_numbers(entries(rows)) for rows in options):
        raise InputError("the optimal value with no horizon needs numbers; give the symbols values")
    values, place, actions = solve_bellman(options, rate), {s: i for i, s in enumerate(situations)}, {}
    for opening, root, _ in roots:
        worth = [reward + rate * values.mean(weights) for reward, weights in options[place[root]]]
        actions[opening] = tuple(a for k, (a, _) in enumerate(unfolding.chances(root)) if worth[k] == max(worth))
    found = Valuation(total(weight * values[place[root]] for _, root, weight in roots), actions)
    return found, lambda: stationary_controller(unfolding, situations, values.chosen)


class ValueBounds(NamedTuple):
    """sympy rationals with `lower` ≤ V* ≤ `upper`, and a `policy` that earns at least `lower`.

    The two are equal where the exact optimum is within reach. They are `close` if they are as near as was asked.
    """

    lower: object
    upper: object
    close: bool
    policy: Policy


def value_bounds(
    mu: Environment, gamma: NumberLike, m: int | None, *, within: object = "1%", max_work: int = MAX_WORK
) -> ValueBounds:
    """Exact bounds on the optimal value of a finite environment, `within` a number or a percentage of each other."""
    rate, gap = exact(gamma), Gap.of(within)
    if not isinstance(mu, Environment) or mu.signed or not mu.start:
        raise InputError("bounds need an environment with a start; for a loaded model, give model.environment")
    if not is_number(rate) or not 0 <= rate <= 1:
        raise InputError("bounds need a discount that is a number from 0 to 1")
    if m is not None and (type(m) is not int or m < 0):
        raise InputError("a horizon is a whole number of rewards, or None for no end")
    found, plan = (
        (valuation(mu, None, rate, m), None) if isinstance(mu, Tabular) else optimum(mu, rate, m, gap, max_work)
    )
    if (known := Bounds(found.value, found.value, True) if is_number(found.value) else found.bounds) is None:
        raise InputError("bounds on an optimal value need numbers; give the symbols values")
    lower, upper, close = known
    policy = plan().policy() if plan else optimal_schedule(mu, rate, m).policy()
    return ValueBounds(to_sympy(lower), to_sympy(upper), close, policy)


def optimal_policy(mu: Environment, gamma: NumberLike, m: int | None) -> Policy:
    """A deterministic policy whose value from the start is exactly the optimal one."""
    lower, upper, _, policy = value_bounds(mu, gamma, m, max_work=1)
    if lower != upper:
        raise TooLarge("the exact optimum is out of reach; value_bounds gives a policy that earns its lower bound")
    return policy

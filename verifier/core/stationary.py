"""Values with no horizon: Bellman's equation solved on a finite history graph."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count

from verifier.core.aliases import Action, State
from verifier.core.compiled import compile_rows
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.letters import label
from verifier.core.reach import closure, within_limit
from verifier.core.recipe import Cache
from verifier.core.tabular import Table, Tabular, table_of
from verifier.core.unfolding import Choice, Unfolding, limits, uncollected
from verifier.errors import Endless, InputError
from verifier.scalars.fixed_points import bellman
from verifier.scalars.symbolic import Scalar, is_number, require, total
from verifier.solvers.bellman import solve_bellman
from verifier.solvers.systems import Options, Solution

MAX_STATES = 100_000


class _Solved(Mapping[int, Scalar]):
    """Values by situation. The solver works each one out when it is first read."""

    def __init__(self) -> None:
        self.places: dict[int, tuple[Solution, int]] = {}

    def __getitem__(self, situation: int) -> Scalar:
        values, i = self.places[situation]
        return values[i]

    def __iter__(self) -> Iterator[int]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def together(self, situations: Iterable[int]) -> bool:
        """Whether one solve has covered all of `situations`."""
        solves = {situation in self.places and id(self.places[situation][0]) for situation in situations}
        return len(solves) <= 1 and False not in solves

    def mean(self, weights: Mapping[int, Scalar]) -> Scalar:
        """The value of a weighted start, which a total reward may have even where no one situation has a value."""
        places = self.places
        if weights and self.together(weights):
            return places[next(iter(weights))][0].mean({places[s][1]: weight for s, weight in weights.items()})
        return total([weight * self[situation] for situation, weight in weights.items()])


def is_undiscounted(rate: Scalar | None) -> bool:
    """Whether `rate` is the number 1."""
    return is_number(rate) and bool(rate == 1)


def endless_rate(environment: Environment, discount: Discount) -> Scalar:
    """The γ of a value with no horizon."""
    if discount.rate is None or environment.signed:
        raise InputError(
            "a value with no horizon needs a relative geometric discount and no signed kernel; give a horizon"
        )
    return discount.rate


def stationary_values(unfolding: Unfolding, roots: Collection[int], discount: Discount) -> _Solved:
    """The value of each of `roots`; with the discount 1, the total reward."""
    rate = endless_rate(environment := unfolding.environment, discount)
    if not (undiscounted := is_undiscounted(rate)):
        require(
            ">",
            1 - rate,
            lambda _: "with a discount of 1 or more the value may be infinite; give a horizon",
            says="every discount with no horizon is below 1",
        )
    known = unfolding.values.setdefault(discount, _Solved())
    if known.together(roots) if undiscounted else all(root in known.places for root in roots):
        return known
    with uncollected():
        if _is_table(unfolding):
            states = [next(iter(unfolding.belief(root))) for root in roots]
            table, values = solved_table(environment, rate, states)
            known.places.update((root, (values, table.place[s])) for root, s in zip(roots, states, strict=True))
        else:
            situations = finite_closure(unfolding, roots)
            values = solve(compile_rows(unfolding, situations), rate, partial(_words, unfolding, situations))
            known.places.update((situation, (values, i)) for i, situation in enumerate(situations))
    return known


def action_values(unfolding: Unfolding, pairs: Sequence[Choice], discount: Discount) -> list[Scalar | Endless]:
    """Q at each pair of a situation and an allowed action; in place of a total that has no limit, the error."""
    environment, roots = unfolding.environment, list({root: None for root, _ in pairs})
    rate = endless_rate(environment, discount)
    solved: _Solved | Solution
    if _is_table(unfolding):
        stationary_values(unfolding, roots, discount)
        states = {root: next(iter(unfolding.belief(root))) for root in roots}
        table, solved = solved_table(environment, rate, list(states.values()))
        places = [(table.place[states[root]], action) for root, action in pairs]
        rows = [table.options[i][table.actions[i].index(action)] for i, action in places]
    else:
        outcomes = [unfolding.outcome(unfolding.choice(*pair)) for pair in pairs]
        rows = [(reward, {child: edge["weight"] for child, edge in edges.items()}) for reward, edges in outcomes]
        solved = stationary_values(unfolding, [*roots, *(child for _, row in rows for child in row)], discount)
    found: list[Scalar | Endless] = []
    for reward, weights in rows:
        try:
            found.append(reward + solved.mean(weights) * rate)
        except Endless as error:
            found.append(error)
    return found


def _is_table(unfolding: Unfolding) -> bool:
    """Whether an optimum can go straight from a table to arrays, with no graph between."""
    return unfolding.policy is None and isinstance(unfolding.environment, Tabular)


def solve(options: Options, rate: Scalar, name: Callable[[int, int], str]) -> Solution:
    """The values with no horizon. `name` has words for a state and one of its rows, to name a loop by."""
    if is_undiscounted(rate):
        from verifier.solvers.total import solve_total

        return solve_total(options, name)
    values = bellman(options, rate, solve_bellman)  # with a claim's symbols, unknowns, for which no row is chosen
    return values if isinstance(values, Solution) else Solution(values, [])


def _words(unfolding: Unfolding, situations: Sequence[int], i: int, k: int) -> str:
    (state, *_), chances = unfolding.belief(situations[i]), unfolding.chances(situations[i])
    return _step(state, [action for action, _ in (chances if unfolding.policy else chances[k : k + 1])])


def _step(state: State, actions: Sequence[Action]) -> str:
    return f"state {label(state)} (action {' or '.join(map(label, actions))})"


_SOLVED = Cache[Hashable, tuple[Table, Solution]]("solved tables")


def solved_table(
    environment: Environment, rate: Scalar, roots: Sequence[object] | None = None
) -> tuple[Table, Solution]:
    """A table that holds the states `roots`, by default the start, and its optimal values with no horizon."""
    kept = _SOLVED.of(environment).get(key := rate if is_number(rate) else (rate.serial,))
    wanted = [start.state for start in environment.start] if roots is None else roots
    if kept is None or not all(map(kept[0].place.__contains__, wanted)):
        table = table_of(environment, roots, MAX_STATES)
        states = list(table.place)
        values = solve(table.options, rate, lambda i, k: _step(states[i], table.actions[i][k : k + 1]))
        kept = _SOLVED.of(environment)[key] = table, values
    return kept


def state_values(environment: Environment, rate: Scalar) -> dict[Hashable, Scalar]:
    """V* at each state that the start leads to, where what the agent sees always tells it the state."""
    table, values = solved_table(environment, rate)
    return dict(zip(table.place, values, strict=True))


def finite_closure(unfolding: Unfolding, roots: Iterable[int]) -> list[int]:
    """All the situations that `roots` lead to, roots first. In each, the state is known."""
    remembered, done, (most, progress, *_) = 0, count(), limits.get()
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

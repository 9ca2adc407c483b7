"""Parts of the history graph as arrays, and the finite-horizon values that the fast solvers find on them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache

from verifier.core import belief
from verifier.core.aliases import State
from verifier.core.unfolding import Unfolding, limits
from verifier.scalars.symbolic import ZERO, Scalar, is_nil, total
from verifier.solvers.systems import Integer, Row, all_numbers, common_denominator

Terms = tuple[Scalar, Scalar]
FIRST_DEPTH = 256


def compile_rows(unfolding: Unfolding, situations: Sequence[int], rim: Sequence[int] = ()) -> list[list[Row]]:
    """For each of a closed set of `situations`, a row for each action; or one row, the mean under the policy.

    They may also lead to the situations of `rim`, whose rows come last and have their rewards alone.
    """
    place = {situation: i for i, situation in enumerate((*situations, *rim))}
    return [rows_at(unfolding, s, place) for s in situations] + [rows_at(unfolding, s, None) for s in rim]


def rows_at(unfolding: Unfolding, situation: int, place: Mapping[int, int] | None) -> list[Row]:
    """The rows of one situation, given the `place` of each that can follow; with None, their rewards alone."""
    rows: list[Row] = []
    if place is None:
        rows = [(unfolding.reward(situation, action), {}) for action, _ in unfolding.chances(situation)]
    else:
        for choice, _ in unfolding.choices(situation):
            reward, edges = unfolding.outcome(choice)
            rows.append((reward, weights := {}))
            for child, edge in edges.items():
                weights[place[child]] = edge["weight"]
    if unfolding.policy is None:
        return rows or [(ZERO, {})]
    chances = [chance for _, chance in unfolding.chances(situation)]
    moves = ((j, p * w) for p, (_, row) in zip(chances, rows, strict=True) for j, w in row.items())
    return [(total(p * reward for p, (reward, _) in zip(chances, rows, strict=True)), belief.gather(moves))]


def belief_sizes(unfolding: Unfolding, situations: Iterable[int]) -> list[Integer]:
    """The denominator of each belief, which tends to clear that of its value."""
    beliefs = [unfolding.belief(situation).values() for situation in situations]
    return [common_denominator(weights) if len(weights) > 1 and all_numbers(weights) else 1 for weights in beliefs]


def long_horizon(
    unfolding: Unfolding, roots: Sequence[int], terms: Sequence[Terms], expand: bool
) -> list[Scalar] | None:
    """V at the distinct `roots`, with a step for each of `terms`. With symbols it may be None."""
    from verifier.solvers.backward import backward_induction

    depth = FIRST_DEPTH
    while True:  # Where the graph keeps growing, the cost of its first levels alone may be enough to refuse the job.
        *inner, rim = unfolding.levels(roots, min(depth, len(terms) - 1))
        situations = [situation for level in inner for situation in level]
        sizes = belief_sizes(unfolding, (*situations, *rim))
        options = compile_rows(unfolding, situations, rim)
        if (run := backward_induction(options, len(roots), terms, sizes, expand)) is None:
            return None
        if not rim or depth >= len(terms) - 1:
            return run(reporter(len(terms)))
        depth *= 2


def last_two_steps(unfolding: Unfolding, situations: Sequence[int], first: Terms, last: Terms) -> list[Scalar] | None:
    """The optimal value at each of `situations` with two steps left; or None, if there are symbols."""
    from verifier.solvers.lookahead import best_sums

    environment, beliefs = unfolding.environment, [unfolding.belief(situation) for situation in situations]
    if not all_numbers((*first, *last)) or not all(all_numbers(weights.values()) for weights in beliefs):
        return None
    place = {state: i for i, state in enumerate(dict.fromkeys(state for weights in beliefs for state in weights))}
    actions, later, plans = environment.actions, first[1] * last[0], []

    @cache
    def payments(state: State) -> list[tuple[int, Scalar]]:
        """What each last action earns in `state`, by its index, unless it is 0."""
        means = [later * unfolding.mean_reward(state, action) for action in actions]
        return [(k, mean) for k, mean in enumerate(means) if not is_nil(mean)]

    for action in actions:
        after: dict[Hashable, list[list[Scalar]]] = defaultdict(lambda: [[ZERO] * len(place) for _ in actions])
        for state, i in place.items():
            for observation, _, probability, successor, shown in environment.step(state, action):
                for k, payment in payments(successor):
                    after[observation, shown][k][i] += probability * payment
        plan = [[[first[0] * unfolding.mean_reward(state, action) for state in place]], *after.values()]
        if not all(all_numbers(vector) for group in plan for vector in group):
            return None
        plans.append([list(map(tuple, group)) for group in plan])
    placed = [{place[state]: weight for state, weight in weights.items()} for weights in beliefs]
    return best_sums(placed, plans, reporter(len(placed)))


def reporter(count: int) -> Callable[[int], None]:
    """A function to tell how many of `count` backups are done."""
    progress = limits.get().progress
    return lambda done: progress("backing up", done, count)

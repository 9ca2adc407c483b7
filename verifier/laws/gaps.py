"""The gap V* − V at each node of a chain: of one policy, or the greatest over all of an agent's tie-breaks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from verifier.core.belief import gather
from verifier.core.environment import Environment
from verifier.core.weights import require_possible
from verifier.errors import InputError
from verifier.laws.chain import FINITE, Chain, Option
from verifier.laws.optimism import rate_of
from verifier.laws.reach import closure
from verifier.scalars.symbolic import Scalar, is_number, total
from verifier.solvers.bellman import solve_bellman


class Gaps:
    """For each node of `chain`: its `options`, the `optimal` value, and the greatest `gap` that they allow.

    `worth[node][k]` is that gap if option k is taken first. A gap is the discounted sum of what each action gives
    away against the optimal value, so the greatest one is itself an optimal value.
    """

    def __init__(self, chain: Chain, discount: Any, options: Callable[[int], list[Option]]) -> None:
        self.chain, self.rate = chain, rate_of(discount)
        if self.rate >= 1:
            raise InputError("a gap needs a discount below 1")
        best = optimal_values(chain.truth, self.rate)
        self.options: list[list[Option]] = []
        while len(self.options) < len(chain.pairs):
            self.options.append(options(len(self.options)))
        require_possible(*chain.start.values())
        require_possible(*(edge.chance for row in self.options for option in row for edge in option.edges))
        self.optimal = [best[state] for state, _ in chain.pairs]
        regrets = [
            [v - option.reward - self.later(option, self.optimal) for option in row]
            for v, row in zip(self.optimal, self.options, strict=True)
        ]
        pairs = [list(zip(*rows, strict=True)) for rows in zip(regrets, self.options, strict=True)]
        table = [[(regret, gather((e.node, e.chance) for e in o.edges)) for regret, o in row] for row in pairs]
        self.gap = list(solve_bellman(table, self.rate))
        if not all(map(is_number, self.gap)):
            raise InputError("the gaps depend on the symbols; give them values")
        self.worth = [[regret + self.later(option, self.gap) for regret, option in row] for row in pairs]

    def later(self, option: Option, values: Sequence[Scalar]) -> Scalar:
        """The discounted mean of `values` one step after `option`."""
        return self.rate * total(edge.chance * values[edge.node] for edge in option.edges)


def optimal_values(truth: Environment, rate: Scalar) -> dict[Any, Scalar]:
    """V* at each state of `truth`, after making sure that what the agent sees always tells it the state."""

    def told(seen: list[tuple[Any, Any]]) -> list[Any]:
        if len(set(seen)) > len(dict(seen)):
            raise InputError(f"{truth.recipe.name} hides its state, so its optimal value cannot be computed exactly")
        return [state for _, state in seen]

    def following(state: Any) -> list[Any]:
        return told([((a, b.observation, b.shown), b.state) for a in truth.actions for b in truth.step(state, a)])

    if (key := (optimal_values, rate)) not in truth.derived:
        if not truth.start:
            raise InputError(f"{truth.recipe.name} has no start state")
        states = closure(told([(s.observation, s.state) for s in truth.start]), following, "states", FINITE)
        index = {state: i for i, state in enumerate(states)}
        table = [
            [
                (total(b.probability * b.reward for b in row), gather((index[b.state], b.probability) for b in row))
                for row in (truth.step(state, action) for action in truth.actions)
            ]
            for state in states
        ]
        truth.derived[key] = dict(zip(states, solve_bellman(table, rate), strict=True))
    return truth.derived[key]

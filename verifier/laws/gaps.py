"""The gap V* − V at each node of a chain: of one policy, or the greatest over all of an agent's tie-breaks."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verifier.core.belief import gather
from verifier.core.discount import DiscountLike
from verifier.core.stationary import state_values
from verifier.core.weights import require_possible
from verifier.errors import InputError
from verifier.laws.chain import Chain, Option
from verifier.laws.optimism import rate_of
from verifier.scalars.symbolic import Scalar, is_number, total
from verifier.solvers.bellman import solve_bellman


class Gaps:
    """For each node of `chain`: its `options`, the `optimal` value, and the greatest `gap` that they allow.

    `worth[node][k]` is that gap if option k is taken first. A gap is the discounted sum of what each action gives
    away against the optimal value, so the greatest one is itself an optimal value.
    """

    def __init__(self, chain: Chain, discount: DiscountLike, options: Callable[[int], list[Option]]) -> None:
        self.chain, self.rate = chain, rate_of(discount)
        if self.rate >= 1:
            raise InputError("a gap needs a discount below 1")
        best = state_values(chain.truth, self.rate)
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

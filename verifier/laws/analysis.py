"""Exact analysis of a policy in a finite-state truth. An *error* is a step whose gap V* − V exceeds ε."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from verifier.core.aliases import Observation
from verifier.core.belief import gather
from verifier.core.discount import DiscountLike
from verifier.core.environment import Environment
from verifier.core.history import ANY, History, HistoryLike, as_history
from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.core.reach import within_limit
from verifier.errors import InputError
from verifier.laws.agent import Agent
from verifier.laws.chain import Chain, Edge, Option, expected_visits
from verifier.laws.gaps import Gaps
from verifier.laws.optimism import rate_of
from verifier.laws.worst import Route, Worst
from verifier.scalars.symbolic import ONE, NumberLike, Scalar, exact, is_number, total


class Node(NamedTuple):
    """A state of the truth with a memory of the policy: V*, V and their difference; the next reward and steps."""

    state: Any
    memory: Any
    optimal: Scalar
    value: Scalar
    gap: Scalar
    reward: Scalar
    edges: list[Edge]


@dataclass(frozen=True)
class Errors:
    """The most errors on a possible path. `policy` makes them, on `path` and at its end.

    If they are unbounded, `count` is None, and `cycle` leads from the end of `path`, where there is an error, back to
    the same state and memory. `policy` is None only if the tie-breaks make ever more errors, yet each finitely many.
    """

    count: int | None
    path: History
    cycle: History | None
    policy: Policy | None


def _threshold(epsilon: NumberLike) -> Scalar:
    if not is_number(threshold := exact(epsilon)) or threshold < 0:
        raise InputError("ε must be a number that is not negative")
    return threshold


def _errors(chain: Chain, route: Route, policy: Policy | None) -> Errors:
    opening = next(seen for seen, node in chain.openings.items() if node == route.root)
    path = History((edge.step for edge in route.path), opening if len(chain.openings) > 1 else ANY)
    return Errors(route.errors, path, History(edge.step for edge in route.cycle) or None, policy)


class Analysis:
    """`policy`, with finitely many memories, in a finite-state `truth` whose state follows from what is seen."""

    def __init__(self, truth: Environment, policy: Policy, discount: DiscountLike) -> None:
        chain = self.chain = Chain(truth, policy)
        gaps = self._gaps = Gaps(chain, discount, lambda node: [chain.followed(node)])
        self.nodes = [
            Node(*pair, best, best - gap, gap, option.reward, option.edges)
            for pair, best, gap, (option,) in zip(chain.pairs, gaps.optimal, gaps.gap, gaps.options, strict=True)
        ]
        self.edges = {i: node.edges for i, node in enumerate(self.nodes)}

    def at(self, history: HistoryLike = ()) -> Node:
        """The node after a `history` that is possible under the policy."""
        steps, openings = as_history(history), self.chain.openings
        if steps.opening not in openings and (steps.opening is not ANY or len(openings) > 1):
            raise InputError(f"the history must have one of the openings {', '.join(map(label, openings))}")
        node = self.nodes[openings.get(steps.opening, 0)]
        for time, step in enumerate(steps):
            if (edge := next((edge for edge in node.edges if edge.step == step), None)) is None:
                raise InputError(f"step {time} of the history has probability 0 with this policy in this truth")
            node = self.nodes[edge.node]
        return node

    def spreads(self, steps: int) -> list[dict[Scalar, Scalar]]:
        """For each of the first `steps` steps, the probability of each gap."""
        if steps < 0:
            raise InputError("a number of steps cannot be negative")
        weights = islice(self.chain.spreads(), steps)
        return [gather((self.nodes[node].gap, p) for node, p in spread.items()) for spread in weights]

    def gaps(self, steps: int) -> list[Scalar]:
        """The expected gap at each of the first `steps` steps: where nothing is random, the gap."""
        return [total(gap * p for gap, p in spread.items()) for spread in self.spreads(steps)]

    def residuals(self, hoped: Callable[[Any], Scalar]) -> list[Scalar]:
        """d = U − E[r + γU′] at each node, where U is `hoped(memory)`."""
        hopes = [exact(hoped(node.memory)) for node in self.nodes]
        pairs = zip(hopes, self._gaps.options, strict=True)
        return [hope - option.reward - self._gaps.later(option, hopes) for hope, (option,) in pairs]

    @cached_property
    def _worst(self) -> Worst:
        return Worst(self._gaps)

    def errors(self, epsilon: NumberLike) -> Errors:
        """The most errors on any path of positive probability."""
        return _errors(self.chain, self._worst.route(_threshold(epsilon)), self.chain.policy)

    def expected_errors(self, epsilon: NumberLike) -> Scalar | None:
        """The expected number of errors; None if it is infinite."""
        return self.chain.mean(expected_visits(self.edges, self.erring(epsilon)))

    def erring(self, epsilon: NumberLike) -> list[int]:
        """The places in `nodes` of the errors."""
        threshold = _threshold(epsilon)
        return [i for i, node in enumerate(self.nodes) if node.gap > threshold]


class TieBreaks:
    """As `Analysis`, for the worst of all the ways in which `agent` could break its ties, by any rule of the history.

    A rule that draws lots is not among them.
    """

    def __init__(self, truth: Environment, agent: Agent, discount: DiscountLike) -> None:
        if not isinstance(agent, Agent):
            raise InputError("only an Agent has ties; for any other policy, use Analysis")
        chain = self._chain = Chain(truth, agent)
        choices = 0

        def options(node: int) -> list[Option]:
            nonlocal choices
            ties = agent.decision(chain.pairs[node][1]).actions
            within_limit(choices := choices + len(ties), "tied actions to follow", "name a tie-break, and use Analysis")
            return [chain.option(node, [(action, ONE)]) for action in ties]

        self._gaps = Gaps(chain, discount, options)
        self._worst = Worst(self._gaps)

    def errors(self, epsilon: NumberLike) -> Errors:
        """The most errors on any path of positive probability, with a tie-break that makes them."""
        route = self._worst.route(_threshold(epsilon))
        return _errors(self._chain, route, self._following(route) if route.attained else None)

    def _following(self, route: Route) -> Policy:
        """The tie-break that keeps to `route` while it can, and otherwise makes the gap greatest.

        Its memory is (place on the route, node, the agent's memory). After an impossible step it is the agent itself.
        """
        gaps, agent, script = self._gaps, self._chain.policy, route.path + route.cycle

        def start(opening: Observation) -> Any:
            node = self._chain.openings.get(opening)
            return 0 if script and node == route.root else None, node, agent.start(opening)

        def act(memory: Any) -> Any:
            place, node, own = memory
            if place is not None:
                return script[place].step.action
            if node is None:
                return agent.act(own)
            return dict(gaps.options[node][gaps.worth[node].index(gaps.gap[node])].actions)

        def update(memory: Any, *step: Hashable) -> Any:
            place, node, own = memory
            if place is None or script[place].step != step:
                place = None
            else:
                place = place + 1 if place + 1 < len(script) else len(route.path) if route.cycle else None
            edges = (edge for option in ([] if node is None else gaps.options[node]) for edge in option.edges)
            return place, next((edge.node for edge in edges if edge.step == step), None), agent.update(own, *step)

        return Policy(act, update, start, name=f"{agent.recipe.name} with its worst tie-break")


def effective_horizon(discount: DiscountLike, epsilon: NumberLike) -> int:
    """The least k with γᵏ ≤ ε(1 − γ): no rewards after k steps can add more than ε to a value."""
    rate, threshold = rate_of(discount), _threshold(epsilon)
    if rate >= 1 or not threshold:
        raise InputError("the effective horizon needs γ < 1 and ε > 0")
    steps, weight = 0, ONE
    while weight > threshold * (1 - rate):
        steps, weight = steps + 1, weight * rate
    return steps

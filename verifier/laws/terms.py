"""The terms and formulas about a policy's whole run in a finite-state truth: its gap, its errors, and waiting times.

An *error* is a step whose gap V* − V exceeds ε. An *event* is a test on the policy's memory.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import networkx as nx

from verifier.core.aliases import State
from verifier.core.discount import DiscountLike, as_discount
from verifier.core.environment import Environment
from verifier.core.frozen import freeze
from verifier.core.history import ANY, History, HistoryLike, as_history
from verifier.core.policy import Policy
from verifier.core.reach import closure
from verifier.core.recipe import Cache
from verifier.errors import IllFormed, a_kind
from verifier.language.quantities import V, Vstar, require_all_actions
from verifier.language.terms import Formula, Term, defined, term
from verifier.laws.agent import Agent
from verifier.laws.analysis import Analysis, TieBreaks
from verifier.laws.chain import FINITE, Chain, digraph, recurrent
from verifier.scalars import tape
from verifier.scalars.symbolic import NumberLike, Scalar, exact, is_number

Event = Callable[[Any], bool]


def gap(mu: Environment, pi: Policy, gamma: DiscountLike, h: HistoryLike = ()) -> Term:
    """V* − V after `h`, with no horizon."""
    return defined("gap", (mu, pi, as_history(h)), Vstar(mu, gamma, None, h) - V(mu, pi, gamma, None, h))


def _numbers(scalars: Iterable[Scalar]) -> None:
    if not all(map(is_number, scalars)):
        tape.concretise("errors were counted where a probability, a reward, γ or ε is a symbol")


_ANALYSES = Cache[Hashable, Any]("analyses")


def analysed(kind: Any, mu: Environment, pi: Policy, rate: Scalar, epsilon: Scalar) -> Any:
    """The `Analysis` or the `TieBreaks`, made once. With symbols it is a concretisation, so the claim is sampled."""

    def states(state: State) -> Iterator[State]:
        for branch in (branch for action in mu.actions for branch in mu.step(state, action)):
            _numbers([branch.probability, branch.reward])
            yield branch.state

    def nodes(node: int) -> Iterator[int]:
        _numbers(chance for _, chance in chain.followed(node).actions)
        return (edge.node for edge in chain.followed(node).edges)

    _numbers([rate, epsilon, *(start.weight for start in mu.start)])
    if (key := (kind, pi, rate)) not in (known := _ANALYSES.of(mu)):
        closure([start.state for start in mu.start], states, "states", FINITE)
        if kind is Analysis:
            closure((chain := Chain(mu, pi)).start, nodes, "nodes", FINITE)
        known[key] = kind(mu, pi, rate)
    return known[key]


def _leaf(
    kind: Any,
    op: str,
    meaning: Callable[..., object],
    mu: Environment,
    pi: Policy,
    gamma: DiscountLike,
    epsilon: NumberLike,
) -> Any:
    """A leaf on (truth, policy, γ, ε), whose `meaning` takes the analysis and ε."""
    _machines(mu, pi)
    if (rate := as_discount(gamma).rate) is None:
        raise IllFormed("errors are counted with a relative geometric discount")
    analysis = TieBreaks if op == "worst_errors" else Analysis
    leaf = kind(op, mu, pi, rate, exact(epsilon), meaning=lambda *given: meaning(analysed(analysis, *given), given[3]))
    return defined(op, (mu, pi, gamma if isinstance(gamma, Term) else rate, term(epsilon)), leaf)


def _machines(mu: Environment, pi: Policy) -> None:
    if not isinstance(mu, Environment) or not isinstance(pi, Policy):
        raise IllFormed(f"expected an environment and a policy, and got {a_kind(mu)} and {a_kind(pi)}")
    require_all_actions(mu, pi)


def _finite(count: object, otherwise: str) -> Scalar:
    if count is None:
        raise IllFormed(otherwise)
    return exact(count)


def _count(run: Analysis | TieBreaks, epsilon: Scalar) -> Scalar:
    return _finite(run.errors(epsilon).count, "the errors have no bound, so no number counts them; use errors_bounded")


def errors(mu: Environment, pi: Policy, gamma: DiscountLike, epsilon: NumberLike) -> Term:
    """The most errors that `pi` makes on a path of positive probability."""
    return _leaf(Term, "errors", _count, mu, pi, gamma, epsilon)


def worst_errors(mu: Environment, agent: Agent, gamma: DiscountLike, epsilon: NumberLike) -> Term:
    """The most errors over every deterministic tie-break of `agent`, however it depends on the history."""
    return _leaf(Term, "worst_errors", _count, mu, agent, gamma, epsilon)


def worst_tie_break(mu: Environment, agent: Agent, rate: Scalar, epsilon: Scalar) -> tuple[Any, ...]:
    """The same arguments, with a tie-break that makes the most errors in place of `agent`."""
    return mu, analysed(TieBreaks, mu, agent, rate, epsilon).errors(epsilon).policy, rate, epsilon


def expected_errors(mu: Environment, pi: Policy, gamma: DiscountLike, epsilon: NumberLike) -> Term:
    """The expected number of errors."""

    def mean(run: Analysis, threshold: Scalar) -> Scalar:
        return _finite(run.expected_errors(threshold), "the expected number of errors is infinite; use errors_end")

    return _leaf(Term, "expected_errors", mean, mu, pi, gamma, epsilon)


def errors_bounded(mu: Environment, pi: Policy, gamma: DiscountLike, epsilon: NumberLike) -> Formula:
    """Some number bounds the errors on every path of positive probability."""
    return _leaf(Formula, "errors_bounded", lambda run, e: not lasso(run, e, False), mu, pi, gamma, epsilon)


def errors_end(mu: Environment, pi: Policy, gamma: DiscountLike, epsilon: NumberLike) -> Formula:
    """With probability 1 there is a last error. On a finite chain, that is to say their mean number is finite."""
    return _leaf(Formula, "errors_end", lambda run, e: not lasso(run, e, True), mu, pi, gamma, epsilon)


def lasso(run: Analysis, epsilon: Scalar, surely: bool) -> tuple[list[int], list[int]] | None:
    """The nodes of a path to an error, and of a cycle back to it: one that can recur, or that `surely` does."""
    graph, erring = digraph(run.edges), run.erring(epsilon)
    if surely:
        error = recurrent(run.edges, erring)
    else:
        cyclic = {node for part in nx.strongly_connected_components(graph) if len(part) > 1 for node in part}
        error = next((node for node in erring if node in cyclic or graph.has_edge(node, node)), None)
    if error is None:
        return None
    path, cycle = (nx.multi_source_dijkstra(graph, list(roots), error)[1] for roots in (run.chain.start, graph[error]))
    return path, cycle


def no_recurring_error(leaf: Any) -> Formula:
    """What a failed `errors_bounded` or `errors_end` says of the history that leads to its cycle."""
    mu, pi, rate, epsilon = leaf.args
    run = analysed(Analysis, *leaf.args)
    found = lasso(run, epsilon, leaf.op == "errors_end")
    assert found is not None
    path, openings = found[0], run.chain.openings
    opening = next(seen for seen, node in openings.items() if node == path[0]) if len(openings) > 1 else ANY
    steps = [next(edge.step for edge in run.edges[node] if edge.node == to) for node, to in pairwise(path)]
    return gap(mu, pi, rate, History(steps, opening)) <= epsilon


def chance_by(mu: Environment, pi: Policy, event: Event, steps: int) -> Term:
    """The probability that `event` has held by the end of `steps` steps."""
    _machines(mu, pi)
    event = freeze(event)
    leaf = Term("chance_by", mu, pi, event, steps, meaning=lambda *_: exact(Chain(mu, pi).chance(event, steps)))
    return defined("chance_by", leaf.args, leaf)


def mean_time(mu: Environment, pi: Policy, event: Event) -> Term:
    """The expected number of steps until `event` first holds, or the run ends."""

    event = freeze(event)

    def mean(*_: object) -> Scalar:
        return _finite(Chain(mu, pi).mean_time(event), "the event may never hold, so the mean time is infinite")

    _machines(mu, pi)
    return defined("mean_time", (mu, pi, event), Term("mean_time", mu, pi, event, meaning=mean))

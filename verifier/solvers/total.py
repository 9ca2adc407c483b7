"""The total reward, with discount 1 and no horizon.

A policy's total is the limit of its expected sums over n steps. Where it exists, the policy's gain is 0 and the total
is its bias. So the best total is the bias of a bias-optimal policy, which Veinott's policy iteration finds: it
compares actions by gain, then by bias, then by the next term of the discounted value near discount 1.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import networkx as nx

from verifier.errors import Endless, InputError
from verifier.scalars.symbolic import ONE, ZERO, Scalar, is_nil, require, total
from verifier.solvers.bellman import exact_solution, first_policy, solve_bellman
from verifier.solvers.long_run import LongRun, around, closed_classes, digraph
from verifier.solvers.systems import (
    Equation,
    Integer,
    OnDemand,
    Options,
    Quotients,
    Row,
    Solution,
    all_numbers,
    common_denominator,
    entries,
    equations,
    mean,
    surplus,
)

MOST_NAMED = 6
_ENDS = "every run with the discount 1 and no horizon ends"
_TRAPPED = "with discount 1, a probability of 0 may trap the run; draw it as positive"
Namer = Callable[[int, int], str]
"""Words for a state and the index of one of its rows."""
Open = list[list[int]]
"""For each state, the indices of some of its rows."""


def solve_total(options: Options, name: Namer) -> Solution:
    """The best total from each state. Reading one that has no limit raises `Endless`."""
    if not all_numbers(entries(chain.from_iterable(options))):
        if any(len(rows) > 1 for rows in options):
            raise InputError("which policy is optimal depends on the symbols; give them values, or fix a policy")
        return _with_symbols([rows[0] for rows in options], name)
    table, unit = equations(options, ONE)
    chosen = first_policy(options, ONE)
    while True:
        policy = _Policy(options, table, unit, chosen)
        chosen, tied = policy.improved()
        if chosen == policy.chosen:
            break
    if policy.run.swings:
        policy = _Policy(options, table, unit, _settled(policy, tied))
    return _Totals(policy, name)


class _Level(NamedTuple):
    """A row's lead is its mean of `later`, with its reward if `paid`, less the state's `own`; all over `under`."""

    later: Sequence[Integer]
    own: Sequence[Integer]
    under: Integer
    paid: bool


def _level(later: Sequence[Scalar], own: Sequence[Scalar], unit: Integer, paid: bool = False) -> _Level:
    under = common_denominator([*later, *own])
    ahead, here = ([x.numerator * unit * (under // x.denominator) for x in v] for v in (later, own))
    return _Level(ahead, here, under, paid)


class _Policy:
    """The `chosen` rows, with their `gain` and `bias`."""

    def __init__(self, options: Options, table: list[list[Equation]], unit: Integer, chosen: list[int]) -> None:
        self.options, self.table, self.chosen = options, table, chosen
        self.run = run = LongRun([rows[k] for rows, k in zip(options, chosen, strict=True)])
        self.gain = run.average(run.rewards)
        self.bias: Sequence[Scalar]
        if run.idle:  # the usual case: one solve, and no fraction is reduced
            ends = set(chain.from_iterable(run.classes))
            top, under, _ = exact_solution([(1, 0, {}) if i in ends else table[i][k] for i, k in enumerate(chosen)])
            self.bias = Quotients(top, under * unit)
            self._levels = [_Level(top, top, under, True)]
        else:
            self.bias = run.deviation([r - g for r, g in zip(run.rewards, self.gain, strict=True)])
            own = [g + h for g, h in zip(self.gain, self.bias, strict=True)]
            self._levels = [_level(self.gain, self.gain, unit), _level(self.bias, own, unit, True)]

    def improved(self) -> tuple[list[int], Open]:
        """A better policy, or this one if it is bias-optimal; and the rows that tie with it in gain and bias."""
        tied = [list(range(len(rows))) for rows in self.table]
        for level in self._levels:
            better, tied = self._compare(level, tied)
            if better != self.chosen:
                return better, tied
        # Staying among tied rows for ever forgoes the bias of the states stayed in, which helps only if it is negative.
        losing = {i for i, x in enumerate(self._levels[-1].later) if x < 0}
        if losing and any(len(rows) > 1 for rows in tied) and not losing.isdisjoint(_lasting(self.options, tied)):
            third = self.run.deviation([-h for h in self.bias])
            better, _ = self._compare(_level(third, [a + b for a, b in zip(third, self.bias, strict=True)], 1), tied)
        return better, tied

    def _compare(self, level: _Level, open_rows: Open) -> tuple[list[int], Open]:
        better, tied = self.chosen.copy(), []
        for i, (rows, indices) in enumerate(zip(self.table, open_rows, strict=True)):
            under = level.under if level.paid else 0
            leads = {k: k != better[i] and surplus(rows[k], level.own[i], level.later, under) for k in indices}
            tied.append([k for k, lead in leads.items() if not lead])
            if ahead := {k: lead // rows[k][0] for k, lead in leads.items() if lead > 0}:
                better[i] = max(ahead, key=ahead.__getitem__)
        return better, tied


def _lasting(options: Options, open_rows: Open) -> set[int]:
    """The states to which a run that keeps to `open_rows` can return for ever: the end components."""
    rows = {i: [options[i][k][1] for k in indices] for i, indices in enumerate(open_rows)}
    rows = {i: [weights for weights in each if total(weights.values()) == 1] for i, each in rows.items()}
    while True:
        graph = digraph((i, chain.from_iterable(each)) for i, each in rows.items())
        parts = {i: part for part in nx.strongly_connected_components(graph) for i in part}
        kept = {i: inside for i, each in rows.items() if (inside := list(filter(parts[i].issuperset, each)))}
        if kept == rows:
            return set(rows)
        rows = kept


def _settled(policy: _Policy, tied: Open) -> list[int]:
    """The policy, changed among `tied` rows so that it ends in no swinging class wherever that is surely possible."""
    options, chosen = policy.options, policy.chosen.copy()

    def within(i: int, states: set[int]) -> Iterator[int]:
        return (k for k in tied[i] if states.issuperset(options[i][k][1]))

    resting = {i for i in range(len(options)) if not policy.gain[i] and not policy.bias[i]}
    while len(free := {i: k for i in resting for k in within(i, resting) if not options[i][k][0]}) < len(resting):
        resting = set(free)
    calm = {i: k for i, k in enumerate(chosen) if i not in policy.run.unsettled}
    safe = set(range(len(options)))
    while True:
        found, size = free | calm, -1
        while size < (size := len(found)):
            for i in sorted(safe - found.keys()):
                for k in within(i, safe):
                    weights = options[i][k][1]
                    if total(weights.values()) < 1 or not found.keys().isdisjoint(weights):
                        found.setdefault(i, k)
        if len(found) == len(safe):
            return [found.get(i, k) for i, k in enumerate(chosen)]
        safe = set(found)


def _loop(states: Sequence[int], chosen: Sequence[int], name: Namer) -> str:
    named = ", ".join(name(i, chosen[i]) for i in states[:MOST_NAMED])
    return f"the loop through {named}" + f" and {len(states) - MOST_NAMED} more" * (len(states) > MOST_NAMED)


class _Totals(Solution):
    def __init__(self, policy: _Policy, name: Namer) -> None:
        super().__init__(OnDemand(len(policy.chosen), lambda i: self.mean({i: ONE})), policy.chosen)
        self._policy, self._name = policy, name

    def mean(self, weights: Mapping[int, Scalar]) -> Scalar:
        policy, run = self._policy, self._policy.run
        if not run.idle:
            # Under symbolic weights nothing can be known to cancel.
            for start in [weights] if all_numbers(weights.values()) else [{i: ONE} for i in weights]:
                self._require_limit(start)
        return mean(policy.bias, weights)

    def _require_limit(self, start: Mapping[int, Scalar]) -> None:
        policy, run = self._policy, self._policy.run
        if drift := total(weight * policy.gain[i] for i, weight in start.items()):
            reached = around(run.graph, start)
            part = next(part for part in run.classes if part[0] in reached and policy.gain[part[0]] * drift > 0)
            pays = f"{_loop(part, self.chosen, self._name)} pays {policy.gain[part[0]]} a step in the long run"
            if drift > 0:
                raise Endless(f"the total reward diverges to infinity, since {pays}", 1)
            forced = ", and every policy loses in some loop" * any(len(rows) > 1 for rows in policy.options)
            raise Endless(f"the total reward diverges to minus infinity, since {pays}{forced}", -1)
        if (state := run.swinging(start)) is not None:
            loop = _loop(next(part for part in run.classes if state in part), self.chosen, self._name)
            raise Endless(f"the total reward has no limit, since it swings up and down for ever in {loop}", 0)


def _saying(cause: str, _quantity: Scalar) -> str:
    return cause


def _with_symbols(rows: Sequence[Row], name: Namer) -> Solution:
    """On recorded conditions under which a run surely leaves the `live` states, from which a reward can follow."""
    graph, chosen = digraph((i, weights) for i, (_, weights) in enumerate(rows)), [0] * len(rows)
    paying, backwards = [i for i, (reward, _) in enumerate(rows) if not is_nil(reward)], graph.reverse(copy=False)
    live = {i: k for k, i in enumerate(sorted(around(backwards, paying)))}
    ends, onward = [i for i in graph if i not in live], list[Scalar]()
    for part in closed_classes(graph.subgraph(live), graph.successors):
        missing = total(1 - total(rows[i][1].values()) for i in part)
        cause = f"the total reward may diverge, since {_loop(part, chosen, name)} pays for ever; give a horizon"
        require(">", missing, partial(_saying, cause), says=_ENDS)
        ends += part
        onward += [weight for i in part for j, weight in rows[i][1].items() if j != i]
    depth = {i: k for k, layer in enumerate(nx.bfs_layers(backwards, ends)) for i in layer}
    onward += [total(w for j, w in rows[i][1].items() if depth[j] < depth[i]) for i in live if depth[i]]
    for chance in onward:
        require(">", chance, partial(_saying, _TRAPPED), says=_ENDS)
    inner = [[(rows[i][0], {live[j]: w for j, w in rows[i][1].items() if j in live})] for i in live]
    solved = solve_bellman(inner, ONE) if inner else []
    return Solution(OnDemand(len(rows), lambda i: solved[live[i]] if i in live else ZERO), chosen)

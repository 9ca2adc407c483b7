"""True claims about models written in everyday Python. The audit of their functions must let them through."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import pytest
import sympy

from verifier import Environment, P, Policy, V, check, claim, from_history, iid

ROW = {(0, 1): 1}
CACHE, TRACE, ASKED, CALLS = {}, [], Counter(), 0
BONUSES = defaultdict(lambda: defaultdict(int))
LOG, PAYS, GRAPH = logging.getLogger(__name__), defaultdict(lambda: 1), nx.DiGraph([(0, 1), (1, 0)])


def caching(h, a):
    CACHE[h] = ROW
    return CACHE[h]


def caching_in_a_default(h, a, memo={}):  # noqa: B006
    return memo.setdefault(h, ROW)


def debugged(h, a):
    global CALLS
    CALLS += 1
    ASKED[a] += 1
    TRACE.append(h)
    LOG.debug("asked for %s", a)
    return ROW


class Study:
    def __init__(self):
        self.memo, self.calls = {}, 0
        self.mu = from_history([0], self.step)

    def step(self, h, a):
        self.calls += 1
        return self.row(h)

    def row(self, h):
        self.memo[h] = ROW
        return self.memo[h]


@dataclass(frozen=True)
class Settings:
    start: int = 1

    @cached_property
    def row(self):
        return {(0, self.start): 1}

    def __call__(self, h, a):
        return self.row


TABLES, MODELS = {}, {}
for name in "first", "second":
    TABLES[name] = ROW
    MODELS[f"the {name} of a growing table"] = from_history([0], lambda h, a, name=name: TABLES[name])
MODELS |= {predict.__name__: from_history([0], predict) for predict in (caching, caching_in_a_default, debugged)}
MODELS |= {
    "an object that keeps its model": Study().mu,
    "a cached property": from_history([0], Settings()),
    "a default dict": Environment([0], {0: 1}, lambda s, a: [(0, PAYS[s], 1, s + 1)]),
    "one within another": from_history([0], lambda h, a: {(0, 1 + BONUSES[h][a]): 1}),
    "a graph": Environment([0], {0: 1}, lambda s, a: [(to, GRAPH.out_degree(s), 1, to) for to in GRAPH.successors(s)]),
}


@pytest.mark.parametrize("title", MODELS)
def test_it_is_proved_each_time(title):
    mu = MODELS[title]

    @claim
    def pays_for_ever(w):
        m, p = w.horizon("m"), w.real("p", 0, 1)
        yield p * V(mu, Policy.always(0), 1, m) == p * m
        yield V(Study().mu, Policy.always(0), 1, Settings().start) == 1

    for result in check(pays_for_ever), check(pays_for_ever):
        assert result.verdict == "proved", result.reason


def test_what_fills_itself_when_it_is_read_has_not_changed():
    @claim
    def lazily(w):
        third, pays, seen = sympy.Rational(1, 3), defaultdict(lambda: 1), []
        mu = from_history([0], lambda h, a: seen.append(h) or {(0, pays[h]): third, (0, 0): 1 - third})
        w.assume(P(mu, [(0, 0, 0)]) > 0)
        yield V(mu, Policy.always(0), 1, 1) == V(iid({0: {third: 1}}), Policy.always(0), 1, 1)

    assert check(lazily).verdict == "proved"

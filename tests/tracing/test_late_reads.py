"""False claims in which a value is read after it has changed, or a drawn probability may be 0."""

# The mistakes are the point.
# ruff: noqa: B007, B023
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction as F
from functools import partial
from types import SimpleNamespace

import pytest

from verifier import (
    Environment,
    Mixture,
    Policy,
    Scope,
    V,
    automaton,
    channel,
    check,
    claim,
    construction,
    from_history,
    iid,
    laws,
    mdp,
    rule,
    term,
)

BIT = laws.Space([0], {"r": (0, 1)})
A = Policy.always(0)
COIN = iid({0: {0: "1/2", 1: "1/2"}})
BIASED = iid({0: {0: "3/4", 1: "1/4"}})
ARMS = iid({0: {0: 1}, 1: {1: 1}})
LAST = Policy(lambda _: 0, lambda _m, _a, _o, r: r, lambda _: None)


@claim
def false_event_in_loop(w):
    for k in (0, 1):  # k = 0 has the chance 3/4
        yield laws.chance_by(BIASED, LAST, lambda last: last == k, 1) == F(1, 4)


@claim
def true_event_in_loop(w):
    for k, time in ((0, F(4, 3)), (1, 4)):
        yield laws.mean_time(BIASED, LAST, lambda last: last == k) == time


@claim
def false_consistent_at_p_0(w):
    p = w.real("p", 0, 1)  # at p = 0, the reward 1 excludes the first hypothesis
    G = laws.consistent([iid({0: {1: p, 0: 1 - p}}), COIN])
    agent = laws.Agent(lambda _: [0], G)
    yield laws.chance_by(COIN, agent, lambda left: len(left) == 1, 1) == 0


@claim
def false_consistent_value(w):
    p = w.real("p", 0, 1)  # the agent plays the paying arm while both hypotheses stand; V = 1 at p = 0
    G = laws.consistent([iid({0: {0: 1}, 1: {1: p, 0: 1 - p}}), ARMS])
    agent = laws.Agent(lambda left: [1] if len(left) == 2 else [0], G)
    yield V(ARMS, agent, 1, 2) == 2


@claim
def false_false_in(w):
    p = w.real("p", 0, 1)  # at p = 0 or 1 just one law is false
    T = laws.LawSet(BIT, laws.tabular(BIT))
    yield term(len(T.false_in(iid({0: {1: p, 0: 1 - p}})))) == 2


@claim
def false_always_dict(w):
    mix = {}
    for q in (0, 1):  # q = 0 is worth 0
        mix[0], mix[1] = 1 - q, q
        yield V(ARMS, Policy.always(mix), 1, 1) == 1


@rule
def scaled(b, cfg):
    yield b.but(reward=b.reward * cfg["c"])


@claim
def false_rule_argument(w):
    mu, pi, cfg = w.environment("mu"), w.policy("pi"), {}
    for c in (0, 1):
        cfg["c"] = c
        yield V(scaled(mu, cfg), pi, 1, 1) == V(mu, pi, 1, 1)


@claim
def false_attribute(w):
    cfg = SimpleNamespace()
    for cfg.arm in (0, 1):
        yield V(ARMS, Policy(lambda _: cfg.arm), 1, 1) == 1


@claim
def false_partial(w):
    for arm in (0, 1):

        def act(_unused, memory):
            return arm

        yield V(ARMS, Policy(partial(act, 0)), 1, 1) == 1


class Player:
    arm = 0

    def act(self, memory):
        return self.arm


@claim
def false_bound_method(w):
    player = Player()
    for arm in (0, 1):
        player.arm = arm
        yield V(ARMS, Policy(player.act), 1, 1) == 1


@claim
def false_nested_list(w):
    table = [[0]]
    for arm in (0, 1):
        table[0][0] = arm
        yield V(ARMS, Policy(lambda _: table[0][0]), 1, 1) == 1


@claim
def false_growing_dict(w):
    table = {}
    before = Policy(lambda h: table.get(h, 0))
    yield V(ARMS, before, 1, 1) == 1
    table[()] = 1


@claim
def false_set(w):
    good = set()
    yield V(ARMS, Policy(lambda h: int(h in good)), 1, 1) == 1
    good.add(())


@claim
def false_keyword_default(w):
    box = [0]
    for arm in (0, 1):
        box[0] = arm
        yield V(ARMS, Policy(lambda _, *, box=box: box[0]), 1, 1) == 1


@claim
def false_hypotheses(w):
    for arm in (0, 1):
        G = laws.Hypotheses(lambda _: arm, lambda m, *_: m)
        yield V(ARMS, laws.Agent(lambda m: [m], G), 1, 1) == 1


@claim
def false_laws_in_comprehension(w):
    space = laws.Space([0, 1], {"r": (0, 1)})
    made = [laws.Law(lambda _, a: {"r": r}, laws.Context(0, lambda *_: 0), action=r) for r in (0, 1)]
    yield V(laws.environment(space, made), A, 1, 1) == 1  # arm 0 pays 0


@claim
def false_construction_is_memoised(w):
    @construction
    def paying():
        return iid({0: {r: 1}})  # reads r at once: plain Python gives two bandits

    for r in (1, 0):
        yield V(paying(), A, 1, 1) == 1


@claim
def false_optimist(w):
    p = w.real("p", 0, 1)
    hope = automaton(
        [0, 1], 0, lambda s, a: {(0, 0): p, (1, 0): 1 - p} if s == 0 else {(0, int(a == 0)): 1}, lambda *_: 1
    )
    truth = automaton([0, 1], 0, lambda s, a: {(0, 0): 1} if s == 0 else {(0, F(a, 2)): 1}, lambda *_: 1)
    agent = laws.Agent(laws.optimistic(0), laws.consistent([hope, truth]))
    yield V(truth, agent, 1, 2) == 0


@claim(scope=Scope(horizon=2))
def false_drawn_hypothesis_always_survives(w):
    nu = w.environment("nu", actions=[0], observations=[0], rewards=(0, 1))
    agent = laws.Agent(lambda _: [0], laws.consistent([nu, COIN]))
    yield laws.chance_by(COIN, agent, lambda left: len(left) < 2, 2) == 0


@claim
def false_kt_dominates_mdp(w):
    yield laws.dominates_repeating(laws.kt(BIT, "r"), mdp({"s": {0: [(1, "s", 1)]}}, "s"), 0, 1)


def paying(read):
    return from_history([0], lambda h, a: {(0, int(read())): 1})


@claim
def false_beside_a_local_dict(w):
    params = {}
    for c in 1, 0:
        params["c"] = c

        def predict(h, a):
            row = {}
            row[0, params["c"]] = 1
            return row

        yield V(from_history([0], predict), A, 1, 1) == 0


MADE_IN_A_LOOP = [channel(paying(lambda: c)) for c in (1, 0)]
LAWS_IN_A_LOOP = laws.LawSet(BIT, [laws.Law(lambda *_: {"r": r}) for r in (1, 0)])


@claim
def false_loop_outside_the_body(w):
    yield V(w.choice("mu", MADE_IN_A_LOOP), A, 1, 1) == 0


@claim
def false_laws_outside_the_body(w):
    yield V(laws.environment(BIT, LAWS_IN_A_LOOP.laws[:1]), A, 1, 1) == 0


@claim
def false_class_attribute(w):
    class Settings:
        c = 0

    for Settings.c in 1, 0:
        yield V(paying(lambda: Settings.c), A, 1, 1) == 0


@dataclass(slots=True)
class Slotted:
    c: int = 0

    def __call__(self, history, action):
        return {(0, self.c): 1}


@claim
def false_slot(w):
    held = Slotted()
    for held.c in 1, 0:
        yield V(paying(lambda: held.c), A, 1, 1) == 0


@claim
def false_callable_object(w):
    held = Slotted()
    for held.c in 1, 0:
        yield V(from_history([0], held), A, 1, 1) == 0


@claim
def false_array(w):
    held = array("i", [0])
    for held[0] in 1, 0:
        yield V(paying(lambda: held[0]), A, 1, 1) == 0


@claim
def false_inner_dict(w):
    row = {}
    for p in 1, 0:
        row[1], row[0] = p, 1 - p
        yield V(laws.environment(BIT, [laws.StochasticLaw({"r": row})]), A, 1, 1) == 0


@claim
def false_entry_of_a_table(w):
    entry = [1, "s", 0]
    for entry[2] in 1, 0:
        yield V(mdp({"s": {0: [entry]}}, "s"), A, 1, 1) == 0


class Bandit(Environment):
    def __init__(self):
        self.r = 0
        super().__init__([0], {0: 1}, self.pull)

    def pull(self, state, action):
        return [(0, self.r, 1, 0)]


@claim
def false_changed_and_put_back(w):
    mu = Bandit()
    for mu.r in 1, 0:
        yield V(mu, A, 1, 1) == 0


class Counting:
    r = calls = 0

    def reward(self):
        return self.r

    def predict(self, history, action):
        self.calls += 1
        return {(0, self.reward()): 1}


@claim
def false_beside_a_counter(w):
    held = Counting()
    for held.r in 1, 0:
        yield V(from_history([0], held.predict), A, 1, 1) == 0


@claim
def false_class_attribute_through_a_second_method(w):
    for Counting.r in 1, 0:
        yield V(from_history([0], Counting().predict), A, 1, 1) == 0


MIXED_IN_A_LOOP = Mixture((paying(lambda: c), "1/2") for c in (1, 0))
TERMS_IN_A_LOOP = [V(paying(lambda: c), A, 1, 1) for c in (1, 0)]


@claim
def false_mixture_outside_the_body(w):
    yield V(MIXED_IN_A_LOOP, A, 1, 1) == 0


@claim
def false_terms_outside_the_body(w):
    yield w.choice("v", TERMS_IN_A_LOOP) == 0


@claim
def false_method_of_a_table(w):
    table = {}
    for table[()] in 0, 1:
        yield V(ARMS, Policy(table.get), 1, 1) == 1


@claim
def false_default_that_is_overwritten(w):
    table = {}
    for table[()] in 0, 1:
        yield V(ARMS, Policy(lambda h: table.setdefault(h, 0)), 1, 1) == 1


@claim
def false_table_with_defaults(w):
    q = defaultdict(lambda: defaultdict(int))
    before = Policy(lambda h: max((0, 1), key=lambda a: q[h][a]))
    q[()][1] = 1
    yield V(ARMS, before, 1, 1) == 1


@claim
def false_counts(w):
    counts = Counter()
    before = paying(lambda: counts[0])
    counts[0] += 1
    yield V(before, A, 1, 1) == 1


TRAPS, TRAPPED = [], []
for trap in 1, 0:
    TRAPS.append(trap)
    TRAPPED.append(paying(lambda: 0 not in TRAPS))


@claim
def false_list_that_grows_outside_the_body(w):
    yield V(TRAPPED[0], A, 1, 1) == 0


@pytest.mark.parametrize("name", [name for name in dir() if name.startswith("false_")])
def test_it_is_refuted_or_its_cause_is_named(name):
    result = check(globals()[name])
    assert result.verdict == "refuted" or (
        result.verdict == "error" and ("is fixed once made" in result.reason or "never gives" in result.reason)
    ), result.reason

"""A machine is a value, its functions are functions, and each case starts from the same state."""

# Reading a variable that changes later is the point.
# ruff: noqa: B023
import functools
import itertools
import random
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from fractions import Fraction
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from tracing.expecting import expect

from verifier import (
    Discount,
    Environment,
    InputError,
    Policy,
    Transformed,
    V,
    Vstar,
    channel,
    check,
    claim,
    construction,
    from_history,
    iid,
    rule,
    sum_over,
    term,
)

GO, ONES, ARMS = Policy.always(0), iid({0: {1: 1}}), iid({0: {0: 1}, 1: {1: 1}})
IMPURE = "is no function of its arguments"


def paying(read):
    return Environment([0], {0: 1}, lambda s, a: [(0, read(), 1, 0)])


class Box:
    shared = 0

    def __init__(self):
        self.own = 0

    def read(self):
        return self.own + self.shared + LEVEL


@dataclass(slots=True)
class Slotted:
    x: int = 0


LEVEL = 0


def set_level(c):
    global LEVEL
    LEVEL = c


def places():
    """Ways to keep a number: a function that sets it, and one that reads it."""
    box, slotted, space, queue, graph = Box(), Slotted(), SimpleNamespace(x=0), deque([0]), nx.Graph([(0, 1)])
    array, table, nested = np.zeros(200_000, int), dict.fromkeys(range(5000), 0), [{"x": 0}]
    for _ in range(2000):
        nested = [nested]
    view, cached = table.values(), functools.cache(lambda: table[7])

    def innermost(at):
        while isinstance(at, list):
            (at,) = at
        return at

    return {
        "an attribute": (lambda c: setattr(box, "own", c), box.read),
        "a class attribute": (lambda c: setattr(Box, "shared", c), box.read),
        "a shadowed attribute": (lambda c: setattr(box, "shared", c) if c else None, box.read),
        "a global": (set_level, box.read),
        "a slot": (lambda c: setattr(slotted, "x", c), lambda: slotted.x),
        "a namespace": (lambda c: setattr(space, "x", c), lambda: vars(space)["x"]),
        "a queue": (queue.appendleft, lambda: queue[0]),
        "a graph": (lambda c: graph.add_edge(0, 1, pay=c), lambda: graph.edges[0, 1]["pay"]),
        "a large array": (lambda c: array.put(-1, c), lambda: int(array[-1])),
        "a large table": (lambda c: table.update({4999: c}), functools.partial(table.get, 4999)),
        "a view": (lambda c: table.update({0: c}), lambda: sum(view)),
        "a cache": (lambda c: table.update({7: c}), cached),
        "a deep list": (lambda c: innermost(nested).update(x=c), lambda: innermost(nested)["x"]),
    }


@pytest.mark.parametrize("place", places())
def test_a_machine_keeps_what_it_would_have_read(place):
    write, read = places()[place]

    @claim
    def each_keeps_its_own(w):
        machines = [write(c) or paying(read) for c in (0, 1, 2)]
        for c, mu in enumerate(machines):
            yield V(mu, GO, 1, 1) == c

    result = check(each_keeps_its_own)
    assert result.verdict == "proved", result.reason


@pytest.mark.parametrize("place", places())
def test_a_case_does_not_see_what_an_earlier_one_changed(place):
    write, read = places()[place]
    write(0)

    @claim
    def leaks(w):
        if w.choice("set", (True, False)):
            write(1)
        yield term(read()) == 1

    assert check(leaks).verdict == "refuted"
    assert read() == 0


@expect("proved")
def test_a_formula_may_be_yielded_in_a_loop(w):
    for pay in 0, 1:
        yield V(from_history([0], lambda h, a: {(0, pay): 1}), GO, 1, 3) == 3 * pay
        yield V(ONES, GO, Discount.sequence(lambda t: pay), 3) == 3 * pay


PRIZES = {0: {1: 1}, 1: {"1/3": 1}}


@expect("refuted")
def test_a_table_that_one_case_breaks_is_whole_in_the_next(w):
    PRIZES[w.choice("broken", (0, 1))] = {0: 1}
    yield Vstar(iid(PRIZES), 1, 1) < 1


FACTORS = [1] * 2000
weighed = rule(lambda b: [b.but(reward=b.reward * FACTORS[-1])])
built = construction(lambda: iid({0: {FACTORS[-1]: 1}}))


@pytest.mark.parametrize("make", [lambda: weighed(ONES), built, lambda: channel(weighed(ONES))])
def test_no_construction_outlives_what_it_read(make):
    @claim
    def whatever_the_factor(w):
        FACTORS[-1] = w.choice("factor", (1, 0))
        yield V(make(), GO, 1, 1) == 1

    assert check(whatever_the_factor).verdict == "refuted"


SETTING = {"pay": 0}
MADE_BEFORE = paying(lambda: SETTING["pay"])
MADE_EARLY = paying(lambda: defined_later())


def defined_later():
    return 1


@expect("proved")
def test_a_machine_made_outside_the_body_is_a_value_too(w):
    SETTING["pay"] = w.choice("pay", (0, 1))
    yield (V(MADE_BEFORE, GO, 1, 1) == 0) & (V(MADE_EARLY, GO, 1, 1) == 1)


@expect("proved")
def test_an_unbound_name_is_read_at_first_use(w):
    box = Box()
    mu = paying(lambda: later + box.extra)
    later, box.extra = 1, 1
    yield V(mu, GO, 1, 1) == 2
    later, box.extra = 5, 5
    yield V(mu, GO, 1, 2) == 4


class Room:
    def __init__(self, pay):
        self.pay = pay


@expect("proved")
def test_states_keep_their_identity(w):
    hall, vault = Room(0), Room(1)
    doors = {hall: vault, vault: vault}
    mu = Environment([0], {hall: 1}, lambda s, a: [(int(s is hall), s.pay, 1, doors[s])])
    vault.pay = 5
    yield V(mu, GO, 1, 3) == 2


@expect("proved")
def test_a_step_may_make_new_objects(w):
    pays = [0, 1, 1]
    yield V(Environment([0], {Room(0): 1}, lambda s, a: [(0, pays[s.pay], 1, Room(s.pay + 1))]), GO, 1, 3) == 2


class Paying(Environment):
    pay = 0

    def __init__(self, pay):
        super().__init__([0], {0: 1}, self.pull)
        self.pay = pay

    def pull(self, state, action):
        return [(0, self.pay, 1, 0)]


@expect("proved")
def test_a_subclass_is_fixed_when_its_constructor_ends(w):
    yield V(Paying(1), GO, 1, 2) == 2


class Switcher:
    """Keeps its arm in an attribute, where the memory should have it."""

    arm = 0

    def act(self, _memory):
        return self.arm

    def update(self, _memory, action, _observation, reward):
        self.arm = action if reward else 1 - action


@expect("error", IMPURE)
def test_an_agent_with_state_of_its_own(w):
    agent = Switcher()
    yield V(ARMS, Policy(agent.act, agent.update, lambda _: None), 1, 5) == 0


def late_counter():
    calls = 0

    def read():
        nonlocal calls
        calls += 1
        return int(calls > 1000)

    return read


def visits():
    seen = Counter()
    return lambda: seen.update("s") or int(seen["s"] > 1000)


def growing_log():
    log = []
    return lambda: log.append(0) or int(len(log) > 1000)


def first_visit():
    seen = set()
    return lambda: 0 if seen else seen.add(0) or 1


def queue_of_pays():
    return deque([0] * 1000 + [1]).popleft


@pytest.mark.parametrize(
    "make",
    [
        late_counter,
        visits,
        growing_log,
        first_visit,
        queue_of_pays,
        lambda: lambda: int(random.random() < 1e-9),
        lambda: lambda: int(np.random.rand() < 1e-9),
        lambda: lambda rng=random.Random(0): int(rng.random() < 1e-9),  # noqa: B008
        lambda: lambda rng=np.random.default_rng(0): int(rng.random() < 1e-9),  # noqa: B008
        lambda: lambda: random.Random().randrange(2),
        lambda: lambda: Fraction(1, time.perf_counter_ns()),
    ],
)
def test_a_step_that_is_no_function_is_an_error_in_a_claim_and_outside(make):
    @claim
    def never_pays(w):
        yield V(paying(make()), GO, 1, 2000) == 0

    assert IMPURE in check(never_pays).reason
    with pytest.raises(InputError, match=IMPURE):
        _ = V(paying(make()), GO, 1, 2).expr


COUNTING = channel(paying(late_counter()))


@expect("error", IMPURE)
def test_cached_rows_do_not_hide_it_the_second_time(w):
    yield V(COUNTING, GO, 1, 2000) == 0


@expect("error", "is an iterator")
def test_a_machine_cannot_read_an_iterator(w):
    clock = itertools.count()
    yield V(paying(lambda: int(next(clock) > 1000)), GO, 1, 2000) == 0


@expect("error", "changes its argument")
def test_a_memory_cannot_be_changed_in_place(w):
    def update(memory, _action, _observation, reward):
        memory.pay = 1 - reward
        return memory

    yield V(ARMS, Policy(lambda memory: memory.pay, update, lambda _: Room(0)), 1, 3) == 0


@expect("error", "changes its argument")
def test_nor_a_memory_that_is_a_closure(w):
    def start(_):
        steps = []
        return lambda *new: steps.extend(new) or len(steps)

    yield V(ARMS, Policy(lambda seen: int(seen() > 9), lambda seen, *step: seen(step) and seen, start), 1, 20) == 0


@expect("error", "is fixed once made")
def test_a_machine_cannot_be_assigned_to(w):
    before = V(ARMS, pi := Policy(lambda z: z, lambda *_: 0, lambda _: 0), 1, 2)
    pi.update = lambda *_: 1
    yield before == 1


@expect("proved")
def test_a_step_may_keep_notes_that_the_next_does_not_read(w):
    class Simulator:
        def __init__(self):
            self.names = itertools.count()

        def step(self, state, _action):
            self.position = state
            self.position += 1
            return [(0, 1, 1, self.position)]

    yield V(Environment([0], {0: 1}, Simulator().step), GO, 1, 3) == 3


@expect("error", "another machine's function changes")
def test_machines_cannot_talk_behind_the_history(w):
    hint = SimpleNamespace(arm=0)

    def step(state, action):
        hint.arm = 1
        return [(0, action, 1, 0)]

    yield V(Environment([0, 1], {0: 1}, step), Policy(lambda _: hint.arm), 1, 3) == 0


@expect("error", IMPURE)
def test_a_cache_must_be_keyed_by_all_that_matters(w):
    memo = {}
    yield V(from_history([0], lambda h, a: memo.setdefault(a, {(0, min(len(h), 1)): 1})), GO, 1, 3) == 0


@expect("proved")
def test_a_counter_or_a_log_that_decides_nothing_is_allowed(w):
    stats, log = defaultdict(int), []

    def read():
        stats["calls"] += 1
        log.append("asked")
        print(stats["calls"])
        return 1

    yield V(paying(read), GO, 1, 3) == 3


@expect("proved bounded", "changes `tired`", horizon=2, actions=1, observations=1)
def test_state_that_only_a_long_run_touches_stops_a_proof_for_all_sizes(w):
    tired = False

    def fade(b):
        nonlocal tired
        yield b.but(reward=0 if tired else b.reward, shown=b.shown, memory=b.memory[1:] + b.memory[:1])
        tired = tired or b.memory[0]

    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(Transformed(mu, fade, memory=(0, 0, 0, 1)), pi, 1, m) == V(mu, pi, 1, m)


@expect("proved bounded")
def test_so_does_a_sum_that_counts_its_calls(w):
    u, seen = w.function("u"), []
    yield sum_over(w.actions, lambda a: seen.append(0) or u(a) * int(len(seen) < 3)) == sum_over(w.actions, u)

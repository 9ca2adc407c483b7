"""One call on stand-ins is for all the elements of a set, so whatever could differ between two calls must be seen."""

import contextvars
import decimal
import enum
import io
import itertools
import logging
import math
import operator
import queue
import random
import sys
import threading
import time
import uuid
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import gmpy2
import numpy as np
import pytest
import sympy
from prove.all_sizes import strength

import verifier as v
from verifier import Scope, term
from verifier.core.history import Step
from verifier.tracing.generic import OutOfReach, statements


class Counter:
    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        return self.calls


def closed_over(make, ask):
    def body(w):
        held = make(w)
        yield v.for_all(v.times(w.horizon("m")), lambda t: term(int(ask(held))) < 100)

    return body


def bump(cells):
    cells[0] += 1
    return cells[0]


def count_on(thing):
    thing.calls.append(0)
    return len(thing.calls)


def given_calls(thing):
    thing.calls = []
    return thing


def grow(number):
    number += 1
    return number


class Die(random.Random):
    pass


class Tally(bytearray):
    pass


class Counting(type):
    calls = 0

    def __call__(cls):
        Counting.calls += 1
        return Counting.calls


class Numbered(metaclass=Counting):
    pass


HOLDERS = {
    "a subclass of a generator": (lambda w: Die(1), lambda die: die.randint(1, 100), "reach `held`"),
    "a subclass of bytes": (lambda w: Tally(1), bump, "reach `held`"),
    "a metaclass": (lambda w: Numbered, operator.call, "changes `calls`"),
    "an iterator": (lambda w: SimpleNamespace(n=itertools.count()), lambda x: next(*x.__dict__.values()), "reach `n`"),
    "a seeded generator": (lambda w: random.Random(1), lambda rng: rng.randint(1, 100), "changes `held`"),
    "numpy's generator": (lambda w: np.random.default_rng(1), lambda rng: rng.integers(101), "changes `held`"),
    "a new generator": (lambda w: 0, lambda _: np.random.default_rng().integers(101), "numpy.random"),
    "the system's generator": (lambda w: random.SystemRandom(), lambda rng: rng.randint(1, 100), "reach `held`"),
    "sympy's generator": (lambda w: 0, lambda _: sympy.randprime(2, 102), "sympy.randprime"),
    "gmpy2's generator": (lambda w: gmpy2.random_state(), lambda s: gmpy2.mpz_random(s, 101), "reach `held`"),
    "a clock": (lambda w: 0, lambda _: time.time_ns() % 101, "reach `time`"),
    "an identifier": (lambda w: 0, lambda _: uuid.uuid4().int % 101, "reach `uuid`"),
    "the interpreter": (lambda w: 0, lambda _: sys.getallocatedblocks() % 101, "sys.getallocatedblocks"),
    "a matrix": (lambda w: sympy.Matrix([0]), bump, "MutableDenseMatrix"),
    "a mutable integer": (lambda w: gmpy2.xmpz(0), grow, "xmpz|`held`"),
    "a view of bytes": (lambda w: memoryview(bytearray(1)), bump, "reach `held`"),
    "a queue": (lambda w: queue.Queue(), lambda q: q.put(0) or q.qsize(), "reach `held`"),
    "a stream": (lambda w: io.StringIO(), lambda page: page.write("x") and page.tell(), "can reach"),
    "a thread's own": (lambda w: given_calls(threading.local()), count_on, "can reach"),
    "a context": (lambda w: contextvars.ContextVar("n"), lambda n: n.set(n.get(0) + 1) and n.get(), "can reach"),
    "a precision": (lambda w: 0, lambda _: decimal.getcontext().prec, "reach `decimal`"),
    "an error": (lambda w: given_calls(ValueError()), count_on, "reach `held`"),
    "a caller": (lambda w: operator.methodcaller("__call__", [Counter()]), lambda f: f(lambda x: x[0]()), "`held`"),
    "the world": (given_calls, count_on, "changes `calls`"),
    "a logger": (lambda w: given_calls(logging.Logger("x")), count_on, "changes `calls`"),
    "a step": (lambda w: Step(0, Counter(), 0), lambda step: step.observation(), "changes `calls`"),
    "a list in a step": (lambda w: Step(0, [0], 0), lambda step: bump(step.observation), "reach `held`"),
}


@pytest.mark.parametrize(("make", "ask", "reason"), HOLDERS.values(), ids=HOLDERS)
def test_state_that_a_function_closes_over(make, ask, reason):
    with pytest.raises(OutOfReach, match=reason):
        statements(closed_over(make, ask), {}, Scope())


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(("make", "ask"), [(Counter, operator.call), (itertools.count, next), (lambda: [0], bump)])
def test_state_in_the_elements_of_a_listed_set(make, ask, first):
    def body(w):
        sets = [make()], v.times(w.horizon("m"))
        yield v.for_all(*sets[:: 1 if first else -1], lambda x, y: term(ask(x if first else y)) < 100)

    with pytest.raises(OutOfReach, match=r"changes `|iterator"):
        statements(body, {}, Scope())


STEADY = {
    "a matrix that is read": (lambda w: sympy.Matrix([[1, 2], [3, 4]]), lambda x: (x * x.inv()).det() + x[0]),
    "an array": (lambda w: np.arange(3), lambda x: np.maximum(x, 1).sum()),
    "a generator that is not used": (lambda w: (random.Random(1), 7), lambda pair: pair[1]),
    "a marker": (lambda w: object(), lambda x: math.floor(Fraction(len({x}), 2))),
    "a getter": (lambda w: operator.itemgetter(0), lambda first: first([7])),
    "a logger": (lambda w: logging.getLogger(__name__), lambda log: log.debug("asked") or 0),
}


@pytest.mark.parametrize(("make", "ask"), STEADY.values(), ids=STEADY)
def test_what_cannot_change_is_followed(make, ask):
    assert strength(closed_over(make, ask), {}, Scope()) == "all-horizons"


def test_a_machine_keeps_the_matrix_that_it_was_made_with():
    def body(w):
        mu, pi, m, factor = w.environment("mu"), w.policy("pi"), w.horizon("m"), sympy.Matrix([0])
        unpaid = v.Transformed(mu, lambda b: [b.but(reward=b.reward * factor[0], shown=b.shown)])
        factor[0] = 1
        yield v.V(unpaid, pi, 1, m) == 0

    assert v.check(v.claim(body)).strength == "universal"


def assigned(m, kept):
    print(text := f"{m}")
    kept.append(text)


def handed_to_a_method(m, kept):
    print("m is", kept.append(f"m = {m}"), f"{m}")


def made_by_a_helper(m, kept):
    def note(x):
        kept.append(str(x))

    print(note(m))


def in_a_comprehension(m, kept):
    print([kept.append(f"{x}") for x in [m]])


def only_shown(m, kept):
    print(f"{m} of {len(kept)}: {m + 1!r:>4}", "m is " + str(m), "%s" % (m,), [m], sep=", ")  # noqa: UP031


def showing(show):
    def body(w):
        show(m := w.horizon("m"), kept := [])
        yield term(len("".join(kept))) <= 5 + 0 * m

    return body


@pytest.mark.parametrize("show", [assigned, handed_to_a_method, made_by_a_helper, in_a_comprehension])
def test_text_that_is_printed_and_kept(show):
    with pytest.raises(OutOfReach, match="was printed"):
        statements(showing(show), {}, Scope())


def test_text_that_is_only_printed():
    for _ in range(20):  # the interpreter rewrites code that it has run often
        assert strength(showing(only_shown), {}, Scope()) == "all-horizons"


USED = []


class Tool(enum.Enum):
    HAMMER = 0

    def wear(self):
        USED.append(1)
        return int(len(USED) <= 100)

    def cost(self):
        return 1


WORKSHOP = v.iid({Tool.HAMMER: {0: 1}})
WAYS_TO_A_LETTER = {
    "an outcome": lambda w, use: partial(lambda pi, t: v.next_action(pi).mean(use), w.policy("pi", actions=list(Tool))),
    "an action": lambda w, use: partial(lambda mu, t: use(mu.actions[0]), WORKSHOP),
    "a branch": lambda w, use: partial(lambda pi, t: use(pi.act(pi.start(None))[0][0]), v.Policy.always(Tool.HAMMER)),
    "a drawn row": lambda w, use: partial(
        lambda row, t: sum(use(tool) * p for tool, p in row(0).items()), w.kernel("row", list(Tool))
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_A_LETTER.values(), ids=WAYS_TO_A_LETTER)
def test_what_the_methods_of_a_letter_change_is_seen(way):
    def checked(use):
        return v.check(v.claim(lambda w: v.sum_over(v.times(m := w.horizon("m")), way(w, use)) == m))

    worn, costed = checked(lambda tool: tool.wear()), checked(lambda tool: tool.cost())
    assert (worn.strength, "`USED`" in worn.reason) == ("bounded", True)
    assert costed.strength in ("all-horizons", "universal"), costed.reason


def test_a_log_that_is_read_back_is_unseen():
    def body(w):
        log = logging.Logger("steps")
        log.addHandler(logging.StreamHandler(written := io.StringIO()))
        v.sum_over(v.times(w.horizon("m")), lambda t: log.warning("step") or 0)
        return term(written.getvalue().count("step")) <= 50

    assert v.check(v.claim(body)).strength == "bounded"

"""Ordinary code that acts otherwise on a stand-in than on real values. None of it gets a statement for all sizes."""

import contextlib
import functools
import io
import operator
import sys
from collections import namedtuple
from collections.abc import Mapping

import gmpy2
import numpy as np
import pytest
from prove.all_sizes import A_LITTLE, strength

from verifier import BITS, Discount, History, Policy, Scope, Transformed, V, Vstar, chance, completion, term
from verifier.tracing.generic import OutOfReach, statements


def refused(body, reason):
    with pytest.raises(OutOfReach, match=reason):
        statements(body, {}, Scope())


def discounting(weight):
    def body(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        yield V(mu, pi, Discount.sequence(weight), m) == V(mu, pi, 1, m)

    return body


def acting(act):
    def body(w):
        mu, m = w.environment("mu", actions=BITS), w.horizon("m")
        yield V(mu, Policy.stationary(act), 1, m) == V(mu, Policy.always(0), 1, m)

    return body


@contextlib.contextmanager
def ignoring(kind):
    try:  # noqa: SIM105
        yield
    except kind:
        pass


def in_a_context(t):
    bits = 0
    with ignoring(AttributeError):
        bits = t.bit_length()
    return int(bits < 4)


def in_two_handlers(t):
    try:
        bits = t.bit_length()
    except AttributeError:
        try:
            bits = {}["default"]
        except KeyError:
            bits = 0
    return int(bits < 4)


def printed(t):
    print(t, file=(page := io.StringIO()))
    return int(page.getvalue() != "7\n")


IS_7 = functools.partial(operator.is_, 7)
TESTS = {"seven": IS_7}
COMPILED, THOUSAND = "compiled code", gmpy2.mpz(1000)
WEIGHTS = {
    "a partial function": (lambda t: int(not IS_7(t)), COMPILED),
    "one from a table": (lambda t: int(not TESTS.get("seven")(t)), COMPILED),
    "one that is handed on": (lambda t: int(not any(map(IS_7, [t]))), COMPILED),
    "unpacked arguments": (lambda t: int(not IS_7(*[t])), COMPILED),
    "another module": (lambda t: int(np.empty(1, object).fill(t) or t != 7), COMPILED),
    "a special method": (lambda t: int(object.__sizeof__(t) > 40 or t != 7), COMPILED),
    "a context manager": (in_a_context, "catches an AttributeError"),
    "two handlers": (in_two_handlers, "catches an AttributeError"),
    "repeated text": (lambda t: int("1" * t != "1111111"), "arithmetic with text"),
    "another kind of integer": (lambda t: int(t / THOUSAND * 1000 == t), "arithmetic with a mpz"),
    "a power that is halved": (lambda t: int((2**t + 1) / 2 > 2**t / 2), "made a float"),
    "a square that is divided": (lambda t: int(t * t / 49 * 49 == t**2), "made a float"),
    "a negative power": (lambda t: int(abs(t + 1) ** -1 * (t + 1) == 1), "made a float"),
    "a page that is read back": (printed, "printed"),
}


@pytest.mark.parametrize(("weight", "reason"), WEIGHTS.values(), ids=WEIGHTS)
def test_a_time_that_is_not_asked(weight, reason):
    refused(discounting(weight), reason)


def test_code_that_asks_is_followed_though_it_is_watched():
    def weight(t, default=None):
        print(t, file=sys.stderr)
        return functools.reduce(operator.mul, [*map(abs, [t * 0 + 1]), 1]) if default is None else default

    assert strength(discounting(weight), {}, Scope()) == "universal"


@functools.singledispatch
def by_type(_):
    return 0


@by_type.register
def _(o: int):
    return int(o >= 2)


class Lazy(Mapping):
    def __init__(self, o):
        self.o = o

    def __iter__(self):
        return iter([int(isinstance(self.o, int) and self.o >= 2)])

    def __getitem__(self, _):
        return 1

    def __len__(self):
        return 1


ACTS = {
    "a library's dispatcher": (by_type, "may test its type"),
    "a compiled function alone": (IS_7, COMPILED),
    "a mapping that is read later": (lambda o: Lazy(o), "runs code as it is read"),
}


@pytest.mark.parametrize(("act", "reason"), ACTS.values(), ids=ACTS)
def test_an_observation_that_is_not_asked(act, reason):
    refused(acting(act), reason)


def test_a_method_that_a_subclass_overrides_is_watched():
    class Stuck(Transformed):
        def allowed(self, state):
            return (0,) if isinstance(state[1], int) and state[1] >= 2 else self.actions

    def body(w):
        mu, m = w.environment("mu", actions=BITS), w.horizon("m")
        nu = Stuck(mu, lambda b: [b.but(memory=b.observation)], memory=0, transparent=True)
        yield Vstar(nu, 1, m) == Vstar(mu, 1, m)

    refused(body, "isinstance")


def test_a_field_of_a_letter_is_not_the_stand_ins_own():
    Sight = namedtuple("Sight", "domain level")

    def body(w):
        seen = w.map("g", (Sight("a", 0), Sight("b", 0)))(w.horizon("m"))
        yield term(int(seen.domain == "b")) == 0

    refused(body, "attribute")


def test_the_missing_mass_of_a_rule_that_tests_the_percept():
    def body(w):
        nu, pi = Transformed(w.environment("mu"), lambda b: [b] * (b.observation in (0, 1))), w.policy("pi")
        yield V(completion(nu, 1), pi, 1, 1) == V(nu, pi, 1, 1)

    refused(body, "the mass of a row")


def test_a_map_inside_a_map():
    def body(w):
        h, f = w.history("h"), w.function("f")

        def others(s):
            return len(h.map(lambda t: [t] if t.observation != s.observation else []))

        yield f(h.map(lambda s: [s] if others(s) < 5 else [])) == f(h)

    refused(body, "inside a map")


def test_the_opening_of_an_item_is_not_dropped():
    def body(w):
        f, steps, _ = w.function("f"), [(0, 0, 0)] * 2, w.horizon("m")
        yield f((History(steps, opening=0),)) == f((History(steps, opening=1),))

    refused(body, "used as a letter")


def test_a_draw_is_not_part_of_another_whatever_its_name():
    def body(w):
        pi, h = w.policy("pi", deterministic=True), w.history("h")
        yield chance(pi, h, w.map("pi.action", w.actions)(h)) == 1

    assert strength(body, {}, Scope(), A_LITTLE) is None

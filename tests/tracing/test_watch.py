"""Code that may have told a stand-in from a real value proves nothing. Code that did not is not held back."""

import contextlib
import copy
import functools
import logging
import math
import operator
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from numbers import Rational

import numpy as np
import pytest
import sympy
from tracing.expecting import expect

from verifier import Environment, Policy, Scope, Transformed, V, check, claim, rule

GO, TWO, kind_of = Policy.always(0), 2, type


@functools.singledispatch
def dispatched(x):
    return False


dispatched.register(Rational, lambda x: True)


def caught(x):
    try:
        return bool(sympy.Rational(x) + 1)
    except Exception:
        return False


def suppressed(x):
    with contextlib.suppress(TypeError):
        return bool(Fraction(x) + 1)
    return False


def matched(x):
    match x:
        case Rational():
            return True
    return False


def imported(x):
    from numbers import Number

    return isinstance(x, Number)


class Asks:
    def __init__(self, x):
        self.held = [x]

    @property
    def is_number(self):
        return isinstance(self.held[0], Rational)


IS_A_NUMBER = [
    lambda x: isinstance(x, Rational),
    lambda x: isinstance(x + 1, Rational),
    lambda x: isinstance(x if TWO else 0, Rational),
    lambda x: isinstance(*(x, Rational)),
    lambda x: all(isinstance(y, Rational) for y in [x]),
    lambda x: issubclass(type(x), Rational),
    lambda x: issubclass(kind_of(x), Rational),
    lambda x: issubclass(x.__class__, Rational),
    lambda x: issubclass(next(map(type, [x])), Rational),
    lambda x: hasattr(x, "denominator"),
    lambda x: not hasattr(x, "__len__"),
    lambda x: getattr(x, "conjugate", None) is not None,
    lambda x: np.isscalar(x),
    lambda x: Asks(x).is_number,
    lambda x: "/" in f"{x}" or TWO,
    dispatched,
    caught,
    suppressed,
    matched,
    imported,
]


@pytest.mark.parametrize("is_a_number", IS_A_NUMBER)
def test_a_test_that_a_symbol_fails_and_a_number_passes(is_a_number):
    @rule
    def drops_a_rare_reward(b):
        yield b.but(reward=0 if is_a_number(b.reward) and b.reward == Fraction(1, 3001) else b.reward, shown=None)

    @claim
    def keeps_the_value(w):
        x = w.real("x", 0, 1)
        yield V(drops_a_rare_reward(Environment([0], {0: 1}, lambda s, a: [(0, x, 1, 0, None)])), GO, 1, 1) == x

    result = check(keeps_the_value)
    assert result.verdict == "undecided", result.reason
    assert "(test_watch.py, line " in result.reason


def strength(change, **options):
    @claim(scope=Scope(horizon=2, observations=1))
    def keeps_the_value(w):
        mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.discount("gamma"), w.horizon("m")
        yield V(Transformed(mu, change, **options), pi, gamma, m) == V(mu, pi, gamma, m)

    result = check(keeps_the_value)
    assert result.verdict == "proved", result.reason
    return result.strength


def is_a_pair(x):
    match x:
        case (_, _):
            return True
    return False


@pytest.mark.parametrize(
    "is_special",
    [
        lambda o: o is TWO,
        lambda o: operator.is_(o, TWO),
        lambda o: [o][-1] is TWO,
        lambda o: id(o) == id(TWO),
        lambda o: isinstance(o, tuple),
        is_a_pair,
    ],
)
def test_a_test_that_only_a_letter_past_the_scope_passes(is_special):
    assert strength(lambda b: [b.but(reward=0) if is_special(b.observation) else b]) != "universal"


class Tank(Enum):
    FULL = 1

    def reward(self, fuel, earned):
        return 0 if fuel is None else earned


def test_a_test_on_a_memory_that_changes_only_past_the_scope():
    def burn(b):
        yield b.but(reward=Tank.FULL.reward(b.memory[0], b.reward), shown=b.shown, memory=(*b.memory[1:], None))

    assert strength(burn, memory=(1, 1, 1, 1)) == "bounded"


@dataclass(frozen=True)
class Split:
    parts: int = 2
    label: str | None = None


SHARES, LOG = {"first": "1/3", "second": "2/3"}, logging.getLogger(__name__)


@functools.cache
def share(parts):
    return Fraction(1, parts)


def appends(b):
    outcomes = []
    for chance in SHARES.values():
        outcomes.append(b.but(chance=chance))
    return outcomes


def configured(b, split=Split()):
    return [b.but(chance=share(split.parts))] * split.parts if split.label is None else []


def prints(b):
    print("hello", b.reward, f"{b.action}", b)
    LOG.warning("paid %s", b.reward)
    yield b


def handles_its_own_error(b):
    try:
        chance = SHARES["third"]
    except KeyError:
        chance = 1
    yield b.but(chance=chance)


ORDINARY = [
    appends,
    configured,
    prints,
    handles_its_own_error,
    lambda b: (b.but(chance=sympy.Rational(1, 2)) for _ in range(2)),
    lambda b: [b.but(reward=2 * (sympy.Rational(1, 2) * b.reward), shown=b.shown)],
    lambda b: [b.but(reward=math.prod([Fraction(1, 2), b.reward, 2]), shown=b.shown)],
    lambda b: [b.but(chance=SHARES[k]) for k in SHARES if isinstance(k, str) and type(SHARES[k]) is str],
    lambda b: [b if b.shown is not None and SHARES.get("third") is None else b.but(reward=0)],
    lambda b: [copy.deepcopy(b)],
]


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_code_is_proved_for_all_sizes(change):
    assert strength(change) == "universal"


@expect("proved universal", horizon=2)
def test_an_option_may_be_tested_in_the_body(w, given=None):
    mu = w.environment("mu") if given is None else given
    pi, m = w.policy("pi"), w.horizon("m")
    values = [V(mu, pi, 1, m) for _ in range(2)]
    assert isinstance(values, list)
    yield sum(v for v in values) == 2 * V(mu, pi, 1, m)


@expect("proved bounded", "uses `isinstance`", horizon=2)
def test_but_not_the_horizon(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(mu, pi, 0 if isinstance(m, int) and m > 3 else 1, m) == V(mu, pi, 1, m)

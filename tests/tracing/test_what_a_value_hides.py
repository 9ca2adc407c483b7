"""Claims that fail only past 30 steps, through something that equality, or a stand-in, does not show."""

import threading
from collections import deque, namedtuple
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

import verifier as v

GO, LATE = v.Policy.always(0), 30


def checked(body):
    return v.check(v.claim(body))


def stays_bounded(body):
    result = checked(body)
    return (result.verdict, result.strength) == ("proved", "bounded")


class Place(namedtuple("Place", "t")):
    bonus = 0

    def __init__(self, t):
        if t >= LATE:
            self.bonus = 1


@dataclass(frozen=True)
class Count:
    t: int
    bonus: int = field(default=0, compare=False)


@pytest.mark.parametrize(
    ("first", "following"),
    [(Place(0), lambda s: Place(min(s.t + 1, LATE))), (Count(0), lambda s: Count(min(s.t + 1, LATE), s.t // LATE))],
)
def test_a_state_keeps_all_its_attributes(first, following):
    mu = v.Environment([0], {first: 1}, lambda s, a: [(0, s.bonus, 1, following(s))])
    assert stays_bounded(lambda w: v.V(mu, GO, 1, w.horizon("m")) == 0)


class Left(NamedTuple):
    x: int

    def action(self):
        return 0


class Right(NamedTuple):
    x: int

    def action(self):
        return 1


def test_equal_letters_of_two_environments_are_not_merged():
    def showing(last):
        return v.Environment([0, 1], {0: 1}, lambda s, a: [(last if s == LATE else Left(0), a, 1, min(s + 1, LATE))])

    pi = v.Policy(lambda z: z, lambda z, a, o, r: o.action(), lambda _: 0)
    assert stays_bounded(
        lambda w: v.V(showing(Left(0)), pi, 1, m := w.horizon("m")) == v.V(showing(Right(0)), pi, 1, m)
    )


def in_turn_from_a_dict():
    table = {k: int(k == LATE) for k in range(LATE + 1)}

    def f(t):
        table[key] = table.pop(key := next(iter(table)))
        return table[key]

    return f


def in_turn_from_machines():
    machines = deque(v.iid({0: {int(k == LATE): 1}}) for k in range(LATE + 1))

    def f(t):
        machines.rotate(-1)
        return v.V(machines[-1], GO, 1, 1)

    return f


@pytest.mark.parametrize("made", [in_turn_from_a_dict, in_turn_from_machines])
def test_a_new_order_is_a_change(made):
    assert stays_bounded(lambda w: v.sum_over(v.times(w.horizon("m")), made()) == 0)


def test_a_stand_in_has_no_attribute_that_a_number_lacks():
    def late(t):
        try:
            return t.depth
        except AttributeError:
            return int(t >= LATE)

    def rare(b):
        try:
            yield b.but(reward=len(b.reward.row), shown=None)
        except AttributeError:
            yield b.but(reward=int(b.reward == Fraction(7, 97)), shown=None)

    def of_a_real(w):
        mu = v.mdp({0: {0: [(1, 0, w.real("r", 0, 1))]}}, 0, shows_rewards=False)
        yield v.V(v.Transformed(mu, rare), GO, 1, 1) == 0

    assert stays_bounded(lambda w: v.sum_over(v.times(w.horizon("m")), late) == 0)
    assert checked(of_a_real).verdict == "undecided"


def test_a_stand_in_is_seen_in_a_library_s_container():
    def in_an_array(w):
        held = np.empty(1, dtype=object)
        held[0] = m = w.horizon("m")
        yield v.term(int(isinstance(held[0], int) and m > LATE)) == 0

    def in_an_object(w):
        held = threading.local()
        held.m = m = w.horizon("m")
        yield v.term(int(isinstance(held.m, int) and m > LATE)) == 0

    assert stays_bounded(in_an_array)
    assert stays_bounded(in_an_object)


def test_an_environment_gets_an_action_as_its_alphabet_has_it():
    mu = v.Environment([0, 1], {0: 1}, lambda s, a: [(0, int(a is True), 1, 0)])
    assert v.V(mu, v.Policy.always(True), 1, 2).expr == v.V(mu, v.Policy.always(1), 1, 2).expr == 0


def clock(pay, shown=lambda s: 0, actions=(0,)):
    return v.Environment(actions, {0: 1}, lambda s, a: [(shown(s), pay(s, a), 1, min(s + 1, LATE))])


DOORS = {1: 2}
PAIRS = DOORS.items()


def reading(is_door):
    def body(w):
        mu = clock(lambda s, a: a, lambda s: (1, 2) if s == LATE else (0, 0), (0, 1))
        yield v.V(mu, v.Policy.stationary(lambda o: int(is_door(o))), 1, w.horizon("m")) == 0

    return body


@pytest.mark.parametrize(
    "is_door",
    [
        lambda o: o in DOORS.items(),
        lambda o: not DOORS.items().isdisjoint([o]),
        lambda o: o in PAIRS,
        lambda o: o in max(DOORS.items(), {}.items(), key=len),
        lambda o: o in getattr(DOORS, "items")(),  # noqa: B009
    ],
)
def test_a_view_of_items_does_not_ask_a_stand_in(is_door):
    assert stays_bounded(reading(is_door))


@pytest.mark.parametrize(
    "is_door", [lambda o: any(o == (v, k) for k, v in DOORS.items()), lambda o: o in sorted(DOORS.items(), key=len)[1:]]
)
def test_items_may_be_gone_through(is_door):
    assert checked(reading(is_door)).strength == "all-horizons"


def test_an_action_has_one_form_in_the_trace_for_all_sizes():
    source = clock(lambda s, a: int(s == LATE and a.action()), actions=[Right(0)])
    asking = v.Transformed(source, lambda b: [b], ask=lambda *_: Left(0), actions=[0])
    flags = v.Policy(lambda z: z, lambda z, a, o, r: str(a) in ("False", "True"), lambda _: False)
    assert stays_bounded(lambda w: v.V(asking, GO, 1, w.horizon("m")) == 0)
    late = clock(lambda s, a: int(s == LATE and a == 1), actions=[0, 1])
    assert stays_bounded(lambda w: v.V(late, flags, 1, w.horizon("m")) == 0)


class Between(NamedTuple):
    low: int
    high: int

    def __eq__(self, x):
        return self.low <= x <= self.high

    __hash__ = tuple.__hash__


def test_a_tuple_may_have_operators_of_its_own():
    assert stays_bounded(lambda w: v.term(int(w.horizon("m") == Between(LATE, 2 * LATE))) == 0)


class Arm(str):
    pay = 0


def test_a_construction_is_not_shared_between_arguments_that_only_compare_equal():
    paying = Arm("a")
    paying.pay = 1
    made = v.construction(lambda arm: clock(lambda s, a: arm.pay * (s == LATE)))
    assert stays_bounded(
        lambda w: v.V(made(Arm("a")), GO, 1, w.horizon("m")) == v.V(made(paying), GO, 1, w.horizon("m"))
    )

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

"""A machine keeps one of the states that compare equal, so they must act alike."""

from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

import pytest

import verifier as v


class Left(NamedTuple):
    x: int


class Right(NamedTuple):
    x: int


@dataclass(frozen=True)
class Room:
    x: int
    is_lit: bool = field(compare=False)


class Caseless(str):
    def __eq__(self, other):
        return self.lower() == str(other).lower()

    def __hash__(self):
        return hash(self.lower())


Mode, Door = IntEnum("Mode", "ON"), IntEnum("Door", "OPEN")
PAIRS = {
    "named tuples": (Left(0), Right(0), lambda s: isinstance(s, Right)),
    "a plain tuple": ((0,), Right(0), lambda s: hasattr(s, "x")),
    "a hidden field": (Room(0, False), Room(0, True), lambda s: s.is_lit),
    "enumerations": (Mode.ON, Door.OPEN, lambda s: s is Door.OPEN),
    "an equality of its own": (Caseless("a"), Caseless("A"), str.isupper),
    "empty ranges": (range(0), range(1, 1), lambda s: s.start),
    "a flag": (("a", 1), ("a", True), lambda s: s[1] is True),
    "a fraction": (0, Fraction(0), lambda s: isinstance(s, Fraction)),
}
GO, NOTHING = v.Policy.always(0), v.iid({0: {0: 1}})


def in_an_environment(first, second, pays):
    return v.Environment([0], {first: 1}, lambda s, a: [(0, int(pays(s)), 1, second)]), GO


def in_an_automaton(first, second, pays):
    return v.automaton([0], first, lambda s, a: {(0, int(pays(s))): 1}, lambda *_: second), GO


def in_a_policy(first, second, pays):
    return v.iid({0: {0: 1}, 1: {1: 1}}), v.Policy(lambda s: int(pays(s)), lambda *_: second, lambda _: first)


def in_a_rule(first, second, pays):
    return v.Transformed(NOTHING, lambda b: [b.but(reward=int(pays(b.memory)), memory=second)], memory=first), GO


def in_a_subclass(first, second, pays):
    class Mine(v.Environment):
        def __init__(self):
            super().__init__([0], {first: 1}, self.move)

        def move(self, s, a):
            yield 0, int(pays(s)), 1, second

    return Mine(), GO


MACHINES = [in_an_environment, in_an_automaton, in_a_policy, in_a_rule, in_a_subclass]


@pytest.mark.parametrize("made", MACHINES)
@pytest.mark.parametrize("pair", PAIRS)
def test_equal_states_that_act_differently_are_an_error(made, pair):
    result = v.check(v.claim(lambda w: v.V(*made(*PAIRS[pair]), 1, 3) == 0))
    assert result.verdict == "error"
    assert "compare equal" in result.reason


@pytest.mark.parametrize("made", MACHINES)
@pytest.mark.parametrize("pair", [(0, False), ((0,), Left(0))])
def test_those_that_act_alike_are_one_state(made, pair):
    assert v.V(*made(*pair, lambda s: True), "1/2", None).expr == 2


def test_a_difference_that_shows_only_in_later_states_is_found():
    def step(s, a):
        if s == "start":
            return [(0, 0, "1/2", Left(2)), (0, 0, "1/2", Right(2))]
        return [(0, int(s.x == 0 and isinstance(s, Right)), 1, type(s)(max(s.x - 1, 0)))]

    with pytest.raises(v.InputError, match="compare equal"):
        v.V(v.Environment([0], {"start": 1}, step), GO, 1, 5).expr  # noqa: B018


def showing(*letters):
    return v.Environment([0], {0: 1}, lambda s, a: [(o, 0, f"1/{len(letters)}", 0) for o in letters])


@pytest.mark.parametrize(
    "made",
    [
        lambda: (showing(Left(0), Right(0)), GO),
        lambda: (v.Mixture({showing(Left(0)): "1/2", showing(Right(0)): "1/2"}), GO),
        lambda: (v.Transformed(showing(0, 1), lambda b: [b.but(observation=(Left, Right)[b.observation](0))]), GO),
        lambda: (v.Environment([0], [(0, "1/2", Left(0)), (1, "1/2", Right(0))], lambda s, a: []), GO),
        lambda: (showing(1, True), GO),
        lambda: (showing((0,), Left(0)), GO),
    ],
)
def test_an_environment_meets_no_letter_in_two_classes(made):
    with pytest.raises(v.InputError, match="compare equal"):
        v.V(*made(), 1, 2).expr  # noqa: B018

"""Code that could tell an opaque value from a plain one is found wherever a claim can reach it."""

import math
import random
from functools import cache
from types import MethodType
from typing import NamedTuple

import pytest

from verifier import Policy, Transformed, iid
from verifier.tracing.purity import impurity

COUNT = 0


def peeks(x):
    return x is ...


def walks(mu):
    return mu.step(0, 0)


def harmless(x):
    return math.prod([x, len((x,))])


def closes_over(f):
    return lambda x: f(x)


HIDING_PLACES = {
    "a tuple": lambda f: (0, (f,)),
    "a frozen set": lambda f: frozenset([f]),
    "an option": lambda f: {"option": f},
    "a closure": closes_over,
    "a default": lambda f: lambda x, g=f: g(x),
    "a keyword default": lambda f: lambda x, *, g=f: g(x),
    "a method": lambda f: MethodType(f, 1),
    "the owner of a method": lambda f: MethodType(harmless, (f,)),
    "a policy": Policy,
    "a rule": lambda f: Transformed(iid({0: {0: 1}}), f),
    "a member of ours": lambda f: Policy(f).act,
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_function_is_read_wherever_it_is_kept(place):
    assert "uses `is`" in impurity(harmless, HIDING_PLACES[place](peeks))
    assert not impurity(HIDING_PLACES[place](harmless))


class Called(NamedTuple):
    size: int

    def __call__(self, x):
        return x


def test_what_one_of_our_objects_holds_is_not_trusted_elsewhere():
    table = [0]
    assert "a list that may change" in impurity(iid({0: {0: 1}}), Policy(harmless, name=table), lambda: table)


def changes_a_global():
    global COUNT
    COUNT += 1


def changes_a_cell():
    count = 0

    def tick():
        nonlocal count
        count += 1

    return tick


@pytest.mark.parametrize(
    ("thing", "why"),
    [
        ([], "a list that may change"),
        (iter(()), "that may change"),
        (type, "uses `type`"),
        (random, "uses `random`"),
        (Policy(cache(harmless)), "uses `harmless`"),
        (changes_a_global, "changes a global"),
        (changes_a_cell(), "changes a variable outside it"),
        (lambda x: walks(x), "the attribute `step`"),
        (Called(0), "uses `Called`"),
        (lambda x: lambda: type(x), "uses `type`"),
        (lambda x: x.serial, "serial"),
        (lambda x: harmless(math), "passes the module math around"),
        (lambda x: math.floor(x), "uses `floor`"),
        (lambda x: (math.prod(x), x.serial), "serial"),
    ],
)
def test_each_kind_of_flaw(thing, why):
    assert why in impurity((thing,))

"""What has a drawn probability may have the probability 0, and is then not there."""

from fractions import Fraction

import pytest

import verifier as v

PUSH = v.Policy.always(0)


def rarely_zero(w):
    return abs(w.real("x", 0, 1) - Fraction(3, 10))


def histories(p):
    return v.reachable(v.iid({0: {1: p, 0: 1 - p}}), PUSH, before=2)


def paid(h):
    return v.term(sum(step.reward for step in h))


LISTINGS = {
    "exists": lambda found: v.exists("h", found, lambda h: paid(h) >= 1),
    "a maximum": lambda found: v.maximum(*(paid(h) for h in found)) >= 1,
    "len": lambda found: v.term(len(found)) >= 3,
    "in": lambda found: v.term(int(v.History([(0, 0, 1)]) in found)) == 1,
    "a slice": lambda found: v.term(len(found[1:])) == 2,
    "a copy in a binder": lambda found: v.sum_over(list(found), paid) == 1,
    "two binders": lambda found: v.sum_over(found, list(found), lambda g, h: paid(h) * int(not g)) == 1,
}


@pytest.mark.parametrize("said", LISTINGS.values(), ids=LISTINGS)
def test_reachable_lists_only_what_can_happen(said):
    assert v.check(v.claim(lambda w: said(histories(Fraction(1, 2))))).verdict == "proved"
    assert v.check(v.claim(lambda w: said(histories(0)))).verdict == "refuted"
    assert v.check(v.claim(lambda w: said(histories(rarely_zero(w))))).verdict in ("refuted", "undecided")


def test_a_binder_still_goes_over_histories_that_may_be_impossible():
    assert v.check(v.claim(lambda w: v.sum_over(histories(rarely_zero(w)), paid) <= 1)).verdict == "proved"
    assert v.check(v.claim(lambda w: v.sum_over(histories(rarely_zero(w)), paid) == 1)).verdict == "refuted"


def door(p):
    return {"a": {0: [(p, "b", 0), (1 - p, "a", 0)]}, "b": {0: [(1, "b", 1)]}}


def two_rooms(p):
    return v.mdp({"a": {0: [(1, "a", 0)]}, "b": {0: [(1, "b", 1)]}}, start={"a": 1 - p, "b": p})


@pytest.mark.parametrize("model", [lambda p: v.mdp(door(p), start="a"), two_rooms], ids=["a step", "the start"])
def test_an_environment_has_only_the_states_that_it_can_reach(model):
    def checked(p):
        return v.check(v.claim(lambda w: v.largest(v.MDP(model(p(w)), "1/2").Vstar) >= 1)).verdict

    assert checked(lambda w: 0) == "refuted"
    assert checked(rarely_zero) != "proved"
    assert checked(lambda w: w.real("p", above=0, below=1)) == "proved"


def test_a_table_has_all_its_states():
    assert v.check(v.claim(lambda w: v.largest(v.MDP(door(w.real("p", 0, 1)), "1/2").Vstar) >= 1)).verdict == "proved"

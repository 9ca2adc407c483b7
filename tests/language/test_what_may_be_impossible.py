"""What has a drawn probability may have the probability 0, and is then not there."""

import logging
from contextlib import redirect_stdout
from fractions import Fraction
from functools import cache
from io import StringIO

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


BOTH = v.iid({0: {0: 1}, 1: {0: 1}})
OVER_OUTCOMES = {
    "mean": lambda pi, f: v.next_action(pi).mean(f),
    "variance": lambda pi, f: v.next_action(pi).variance(f),
    "surely": lambda pi, f: v.next_action(pi).surely(lambda a: v.term(f(a)) >= 0),
    "runs": lambda pi, f: v.runs(BOTH, pi, 1).mean(lambda h: f(h[0].action)),
    "total": lambda pi, f: v.total(BOTH, pi, 1, 2, lambda h: f(h[0].action) if h else 0),
    "reachable": lambda pi, f: v.sum_over(v.reachable(BOTH, pi, 2), lambda h: f(h[0].action) if h else 0),
}


def collects(w, over, p):
    met = set()
    over(lambda a: met.add(a) or 0)
    return v.term(len(met)) == 2


def counts(w, over, p):
    calls = 0

    def count(a):
        nonlocal calls
        calls += a == 0
        return 0

    over(count)
    return v.term(calls) >= 1


def catches(w, over, p):
    try:
        over(lambda a: {1: 0}[a])
    except KeyError:
        return v.term(0) == 0
    return v.term(0) == 1


def returns_to_its_start(w, over, p):
    balance = 0

    def tally(a):
        nonlocal balance
        balance += 1 if a else -1
        return 0

    over(tally)
    return v.term(balance) == 0


def fills_a_cache(w, over, p):
    scale = 1
    worth = cache(lambda a: scale)
    over(worth)
    scale = 2
    return v.term(worth(0)) == 1


def prints(w, over, p):
    with redirect_stdout(StringIO()) as printed:
        over(lambda a: print(a) or 0)
    return v.term(printed.getvalue().count("0")) >= 1


def logs(w, over, p):
    log = logging.Logger("outcomes")
    log.addHandler(logging.StreamHandler(written := StringIO()))
    over(lambda a: log.warning("%s", a) or 0)
    return v.term(written.getvalue().count("0")) >= 1


def assumes(w, over, p):
    over(lambda a: (a == 0 and w.assume(v.term(p) > 0)) or 0)
    return v.term(p) > 0


def outcome(said, over, weight):
    def body(w):
        pi = v.Policy.always({0: (p := weight(w)), 1: 1 - p})
        return said(w, lambda f: over(pi, f), p)

    return v.check(v.claim(body))


@pytest.mark.parametrize("over", OVER_OUTCOMES.values(), ids=OVER_OUTCOMES)
@pytest.mark.parametrize("said", [collects, counts, catches, returns_to_its_start, fills_a_cache, prints, logs])
def test_a_call_on_an_impossible_outcome_leaves_nothing_behind(said, over):
    assert outcome(said, over, lambda w: Fraction(1, 2)).verdict == "proved"
    assert outcome(said, over, lambda w: 0).verdict == "refuted"
    assert outcome(said, over, rarely_zero).verdict in ("refuted", "undecided")


@pytest.mark.parametrize("over", OVER_OUTCOMES.values(), ids=OVER_OUTCOMES)
def test_a_function_of_outcomes_assumes_nothing(over):
    assert "cannot assume anything" in outcome(assumes, over, rarely_zero).reason


def test_a_function_of_outcomes_may_call_itself():
    def body(w):
        pi = v.Policy.always({0: (p := w.real("p", 0, 1)), 1: 1 - p})

        def ones(left):
            return v.next_action(pi).mean(lambda a: a + ones(left - 1)) if left else v.term(0)

        return ones(3) == 3 * (1 - p)

    assert v.check(v.claim(body)).verdict == "proved"


class Arm:
    pulls = 0

    def pull(self):
        self.pulls += 1
        return 0


@pytest.mark.parametrize("weight, verdicts", [(lambda w: "1/2", ["proved"]), (rarely_zero, ["refuted", "undecided"])])
def test_an_impossible_outcome_is_not_changed_itself(weight, verdicts):
    def body(w):
        left, right, p = Arm(), Arm(), v.term(weight(w))
        v.next_action(v.Policy.always({left: p, right: 1 - p})).mean(lambda arm: arm.pull())
        return v.term(left.pulls) == 1

    assert v.check(v.claim(body)).verdict in verdicts


AFTER_THE_END = {
    "a percept": lambda xi, h: v.next_percept(xi, h, 0).missing == 1,
    "a step": lambda xi, h: v.next_step(xi, PUSH, h).missing == 1,
    "runs": lambda xi, h: v.runs(xi, PUSH, 2, h).missing == 1,
    "surely": lambda xi, h: v.next_percept(xi, h, 0).surely(lambda o, r: v.term(r) > 1),
}


@pytest.mark.parametrize("said", AFTER_THE_END.values(), ids=AFTER_THE_END)
def test_a_distribution_with_no_outcomes_needs_a_possible_history(said):
    ends = v.mdp({"s": {0: [(1, "end", 1)]}, "end": {0: []}}, start="s")
    goes = v.mdp({"s": {0: [(1, "s", 0)]}}, start="s")

    def verdict(weight):
        def body(w):
            return said(v.Mixture({ends: (p := weight(w)), goes: 1 - p}), v.History([(0, "end", 1)]))

        return v.check(v.claim(body)).verdict

    assert verdict(lambda w: w.real("p", above=0, below=1)) == "proved"
    assert verdict(rarely_zero) != "proved"


def test_a_maximum_goes_over_the_histories_of_a_named_model():
    assert v.max_over(histories(Fraction(1, 2)), paid).expr == 1
    assert v.max_over(histories(0), paid).expr == 0

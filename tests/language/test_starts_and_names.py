"""First observations, mass that is missing from the start, and states that are named by numbers."""

from fractions import Fraction

import pytest

import verifier as v

HALF, FIRST = Fraction(1, 2), v.Policy.always(0)
PAYS = v.iid({0: {1: 1}})


def checked(body):
    return v.check(v.claim(body))


def rooms(best):
    return v.mdp({s: {a: [(1, s, int(a == best[s]))] for a in (0, 1)} for s in "AB"}, start={"A": HALF, "B": HALF})


def test_optimal_actions_that_depend_on_the_first_observation_need_it():
    one, other = rooms({"A": 0, "B": 1}), rooms({"A": 1, "B": 0})
    assert checked(lambda w: v.optimal(one, 1, m := w.horizon("m")) == v.optimal(other, 1, m)).verdict == "error"
    assert "first observation" in checked(lambda w: v.optimal(one, 1, 1) == set()).reason
    assert checked(lambda w: v.optimal(one, 1, 1, v.History([], "B")) == {1}).verdict == "proved"
    assert checked(lambda w: v.optimal(rooms({"A": 1, "B": 1}), 1, 1) == {1}).verdict == "proved"


@pytest.mark.parametrize(
    "draw",
    [lambda w, M: w.vector("v", on=M), lambda w, M: M.V(w.policy("pi", on=M)), lambda w, M: w.mdp("N", like=M).r],
)
def test_a_draw_merges_no_states(draw):
    M = v.MDP({s: {0: [(1, s, 0)]} for s in ("1/2", "2/4")}, HALF)
    assert "named by one number" in checked(lambda w: v.span(draw(w, M)) == 0).reason


def test_a_completion_needs_a_whole_start():
    result = checked(
        lambda w: v.next_percept(v.completion(v.Mixture({w.environment("mu"): HALF})), (), 0).missing == HALF
    )
    assert (result.verdict, "misses the mass 1/2" in result.reason) == ("error", True)


@pytest.mark.parametrize("m", [1, 3])
def test_total_loses_the_missing_start_once(m):
    xi = v.Mixture({PAYS: HALF})
    summed = v.total(xi, FIRST, 1, m, lambda h: v.next_step(xi, FIRST, h).mean(lambda a, o, r: r))
    assert summed.expr == v.V(xi, FIRST, 1, m).expr == HALF * m


def test_a_run_without_its_first_observation_weighs_what_those_with_one_do():
    room = v.mdp({"s": {0: [(1, "s", 0)], 1: [(1, "s", 1)]}}, start="s")
    reader = v.Policy(lambda seen: int(seen == "s"), lambda seen, a, o, r: o, lambda first: first)
    assert [v.runs(room, reader, 1).weight([(a, "s", a)]).expr for a in (0, 1)] == [0, 1]
    with pytest.raises(v.InputError, match="both or neither"):
        v.tv(v.runs(room, FIRST, 1), v.runs(PAYS, FIRST, 1))


def test_the_runs_after_a_history_need_its_first_observation():
    with pytest.raises(v.InputError, match="first observation"):
        v.runs(rooms({"A": 0, "B": 1}), FIRST, 2, [(0, "A", 1)]).mean(len)


def test_a_policy_keeps_each_row_as_it_was_given():
    M, row = v.MDP({s: {a: [(1, s, a)] for a in (0, 1)} for s in (0, 1)}, HALF), {}
    assert M.V(lambda s: row.update({0: 1 - s, 1: s}) or row)(0).expr == 0


def test_a_history_keeps_its_first_observation():
    with pytest.raises(v.InputError, match="`opening` cannot change"):
        v.History([], "A").opening = "B"

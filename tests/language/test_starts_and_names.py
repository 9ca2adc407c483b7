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
        v.runs(rooms({"A": 0, "B": 1}), FIRST, 2, [(0, "A", 1)]).weight([(0, "A", 1)] * 2)


def test_a_policy_keeps_each_row_as_it_was_given():
    M, row = v.MDP({s: {a: [(1, s, a)] for a in (0, 1)} for s in (0, 1)}, HALF), {}
    assert M.V(lambda s: row.update({0: 1 - s, 1: s}) or row)(0).expr == 0


def test_a_history_keeps_its_first_observation():
    with pytest.raises(v.InputError, match="`opening` cannot change"):
        v.History([], "A").opening = "B"


ROOM = v.mdp({"s": {0: [(1, "s", 1)]}}, start="s")


def three_rooms(start):
    return v.mdp({s: {0: [(1, s, int(s == "C"))]} for s in "ABC"}, start=start)


def test_a_run_has_the_first_observation_of_its_beginning():
    assert v.runs(ROOM, FIRST, 1, v.History([], "s")).weight([(0, "s", 1)]).expr == 1
    with pytest.raises(v.InputError, match="both or neither"):
        v.tv(v.runs(PAYS, FIRST, 1), v.runs(PAYS, FIRST, 1, v.History([], None)))

    def body(w):
        law = v.runs(w.environment("mu"), w.policy("pi"), w.horizon("m"), v.History([], None))
        yield law.weight([(0, 0, 0)]) == 0

    assert checked(body).verdict == "refuted"


@pytest.mark.parametrize(
    "said",
    [
        lambda w, h: v.Vstar(three_rooms("A"), HALF, None, h) == 0,
        lambda w, h: v.Vstar(w.environment("mu"), 1, w.horizon("m"), h) == 0,
        lambda w, h: v.chance(PAYS, h, 0) == 0,
        lambda w, h: v.optimal(ROOM, 1, 1, h) == {0},
        lambda w, h: v.runs(ROOM, FIRST, 1, h).surely(lambda _: v.term(0) == 1),
    ],
)
def test_nothing_follows_a_first_observation_that_is_never_shown(said):
    assert "never opens" in checked(lambda w: said(w, v.History([], "C"))).reason


def test_an_impossible_history_needs_its_first_observation_if_there_are_several():
    two, h = three_rooms({"A": HALF, "B": HALF}), [(0, "C", 0)]
    assert "give History" in checked(lambda w: v.V(two, FIRST, 1, 2, h) == 0).reason
    assert v.V(two, FIRST, 1, 2, v.History(h, "A")).expr == 1
    assert v.V(three_rooms({"A": HALF, "C": HALF}), FIRST, 1, 2, h).expr == 1
    assert checked(lambda w: v.weighted_V(two, FIRST, 1, 2, h) == 0).verdict == "proved"


def test_whether_runs_have_a_first_observation_depends_on_no_symbol():
    def body(w):
        x = (3 * w.real("p", 0, 1) - 1) ** 2 / 4
        yield v.runs(v.Mixture({PAYS: 1 - x, ROOM: x}), FIRST, 1).surely(lambda h: ~v.same(h, [(0, 0, 1)]))

    assert checked(body).verdict != "proved"
    assert checked(lambda w: v.total(v.Mixture({PAYS: w.real("p", 0, 1)}), FIRST, 1, 1, lambda _: 1) == 1).as_expected


@pytest.mark.parametrize("past", [lambda w: (), lambda w: w.history("h")])
def test_weighted_values_lose_the_missing_start_once(past):
    def body(w, factor=2):
        mu, pi, m, h = w.environment("mu"), w.policy("pi"), w.horizon("m"), past(w)
        yield factor * v.weighted_V(v.Mixture({mu: HALF}), pi, 1, m, h) == v.weighted_V(mu, pi, 1, m, h)

    assert checked(body).verdict == "proved"
    assert checked(lambda w: body(w, 4)).verdict == "refuted"


@pytest.mark.parametrize(
    "count",
    [
        lambda xi: v.laws.errors(xi, FIRST, HALF, HALF).expr,
        lambda xi: v.laws.mean_time(xi, FIRST, lambda _: True).expr,
        lambda xi: v.laws.StochasticLaw.of(v.laws.Space([0], {"r": (0, 1)}), xi),
        lambda xi: v.laws.consistent([xi]),
    ],
)
def test_what_counts_steps_needs_a_whole_start(count):
    with pytest.raises(v.InputError, match="misses the mass 1/2"):
        count(v.Mixture({PAYS: HALF}))


def test_no_step_is_counted_where_the_run_has_ended():
    time = v.laws.mean_time(v.mdp({"a": {0: [(1, "end", 1)]}, "end": {}}, "a"), FIRST, lambda _: False)
    assert time.expr == 1
    assert checked(lambda w: time == 2).verdict == "refuted"


@pytest.mark.parametrize("order", [("x", "r"), ("r", "x")])
def test_a_plan_reads_features_in_the_order_of_the_space(order):
    space = v.laws.Space([0, 1], {"x": (0, 1), "r": (0, 1)})
    law = v.laws.StochasticLaw(lambda h, a: {f: {a if f == "x" else h[-1][1] if h else 0: 1} for f in order})
    assert v.laws.optimist(v.laws.LawSet(space, [law]), HALF, lookahead=2).after().actions == (1,)


@pytest.mark.parametrize(
    ("made", "says"),
    [
        (lambda w: v.Policy.stationary({0: 0}), "made of functions"),
        (lambda w: v.V(v.multi_bit(PAYS, 2, lambda r, d: (1,)), FIRST, 1, 2).evaluate(), "a block of 2 steps"),
        (lambda w: v.runs(PAYS, FIRST, 1, [(0, 0, 1)]).weight([(0, 0, ...)]), "every letter"),
        (lambda w: v.through_psi(PAYS, FIRST, 2), "expected a policy"),
        (lambda w: v.History([(0, 0, 1)]).map(lambda step: step), "gives a list of"),
        (lambda w: w.environment("nu", within=(PAYS, 0, None)), "needs a horizon"),
        (lambda w: v.V(PAYS, v.whole_actions(v.Policy.always(2), [0, 1]), 1, 1).evaluate(), "chooses bits"),
    ],
)
def test_a_slip_is_named(made, says):
    assert says in checked(lambda w: made(w) and v.term(0) == 0).reason


def test_a_run_with_another_first_observation_has_no_weight():
    table, h = {s: {0: [(1, "z", 0)]} for s in "abz"}, [(0, "z", 0)]
    for m in 1, 2:
        assert v.tv(*(v.runs(v.mdp(table, s), FIRST, m, h) for s in "ab")).expr == 1


@pytest.mark.parametrize(
    "written", [lambda x: x, lambda x: v.History([], opening=x), lambda x: frozenset([x]), lambda x: [(0, 0, x)]]
)
@pytest.mark.parametrize("half", [".5", "5e-1", "+1/2"])
def test_a_number_is_one_value_wherever_and_however_it_is_written(written, half):
    assert v.same(written(half), written(HALF)).evaluate() is True


def test_a_history_says_what_it_is_shorter_than():
    assert checked(lambda w: v.term(len(w.history("h", before=2))) < 2).draws["h"] == "history shorter than 2"
    of_a_horizon = checked(lambda w: v.term(len(w.history("h", before=(m := w.horizon("m"))))) < m)
    assert of_a_horizon.draws["h"] == "history shorter than m"


@pytest.mark.parametrize("letter", [frozenset(["1", "2"]), [0, 1], {"a": "1/2"}])
def test_a_history_is_the_same_as_its_steps(letter):
    h = v.History([(0, letter, 0)])
    assert v.same(h, tuple(h)).evaluate() is True

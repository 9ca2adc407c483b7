"""Replay's second opinion overturns a wrong proof, wherever the fault lies, and says where it cannot take part."""

import pytest
from refute.by_hand import BOUNDS

from verifier import Scope, V, Vstar, check, claim, dominates, iid, log, term
from verifier.core import value
from verifier.decide.decider import Decider
from verifier.refute.opinion import NO_POINT, second_opinion
from verifier.refute.search import Search
from verifier.report.account import account
from verifier.report.notation import Notation
from verifier.tracing.tracer import Tracer


def opinion(body, scope=Scope()):  # noqa: B008
    return second_opinion(Tracer(body, {}, scope))


@pytest.fixture
def credulous(monkeypatch):
    """A prover that proves anything about symbols, and a search that finds nothing."""
    monkeypatch.setattr(Search, "hunt", lambda *_: None)
    monkeypatch.setattr(Decider, "certify", lambda self, fact, assumed=True: fact is not False)


def only_in_the_longest_life(w):
    mu, m = w.environment("mu"), w.horizon("m")
    yield Vstar(mu, 1, m) <= (0 if m == 3 else m)


def only_for_one_option(w):
    x, k = w.real("x", 1, 2), w.choice("k", range(9))
    yield x >= (3 if k == 6 else 1)


def only_at_a_corner(w):
    yield w.real("x", 0, 1) * w.real("y", 1, 2) > 0


def only_under_an_equation(w):
    x, y = w.real("x", 1, 2), w.real("y")
    w.assume(7 * y == 22 * x + 1)
    yield y <= 3


@pytest.mark.usefixtures("credulous")
@pytest.mark.parametrize(
    "body", [only_in_the_longest_life, only_for_one_option, only_at_a_corner, only_under_an_equation]
)
def test_a_wrong_proof_is_overturned(body):
    assert opinion(body).counterexample
    assert check(claim(body)).verdict == "refuted"


def test_a_fault_in_the_values_is_not_proved(monkeypatch):
    def body(w):
        yield V(w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), 2) == 7

    monkeypatch.setattr(value, "value_as_quotient", lambda *_: (term(7).evaluate(), term(1).evaluate()))
    result = check(claim(body))
    assert (result.verdict, result.strength) == ("undecided", None)
    assert "a proof was found, but replay rejected" in result.reason


@pytest.mark.usefixtures("credulous")
def test_an_error_at_a_point_is_an_error():
    def body(w):
        x = w.real("x", 0, 1)
        yield x / x == 1

    assert check(claim(body)).verdict == "error"


@pytest.mark.parametrize("bound", BOUNDS)
def test_points_are_found_under_equations_and_narrow_bounds(bound):
    found = opinion(bound)
    assert found.met and found.points >= 3 and not (found.disagreement or found.not_checked)


def test_the_result_counts_the_points():
    result = check(claim(lambda w: Vstar(w.environment("mu"), 1, 2) <= 2))
    assert result.verdict == "proved" and result.second_opinion["not_checked"] == []
    assert result.second_opinion["points"] >= result.second_opinion["cases"] >= 2
    assert "Replay agrees at" in dict(account(result, Notation(result)))["Second opinion"][0][0]


def irrational(w):
    x = w.real("x", 0, 2)
    w.assume(x * x == 2)
    yield x > 1


def dominance(w):
    yield dominates(iid({0: {0: "1/2", 1: "1/2"}}), iid({0: {0: "1/2", 1: "1/2"}}))


@pytest.mark.parametrize(("body", "reason"), [(irrational, NO_POINT), (dominance, "not that it holds")])
def test_the_result_says_where_replay_cannot_take_part(body, reason):
    result = check(claim(body))
    assert (result.verdict, result.second_opinion["points"]) == ("proved", 0)
    assert reason in result.second_opinion["not_checked"][0]
    assert "could not take part" in dict(account(result, Notation(result)))["Second opinion"][0][0]


def test_logarithms_that_tie_are_left_out_and_the_rest_is_checked():
    def body(w):
        yield log(4) == 2 * log(2)
        yield log(3) > 1

    found = opinion(body)
    assert found.points == 1 and "too wide" in found.not_checked[0] and not found.disagreement


def test_a_long_horizon_costs_only_its_own_points():
    def body(w):
        yield Vstar(w.environment("mu"), 1, m := w.horizon("m")) <= m

    found = opinion(body, Scope(horizon=40))
    assert found.points and "too large" in found.not_checked[0]

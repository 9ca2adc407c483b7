"""If the trace for all sizes were at fault, the runs past the scope would still refute these claims."""

import pytest

from verifier import Discount, Transformed, V, chance, check, claim, iid, replay, term
from verifier.gate import general
from verifier.tracing.generic import statements


def late(w):
    mu, pi, m = iid({0: {1: 1}}), w.policy("pi", actions=[0]), w.horizon("m")
    yield V(mu, pi, Discount.sequence(lambda t: int(t != 7)), m) == m


def long_history(w):
    yield chance(w.environment("mu"), h := w.history("h"), 0) >= term(len(h)) / 6


def further_observation(w):
    mu, pi = w.environment("mu"), w.policy("pi")
    nu = Transformed(mu, lambda b: [b.but(reward=0 if b.observation == 5 else b.reward)])
    yield V(nu, pi, 1, 1) == V(mu, pi, 1, 1)


@pytest.fixture(autouse=True)
def another_statement(monkeypatch):
    def true(w):
        yield V(w.environment("mu"), w.policy("pi"), 1, w.horizon("m")) >= 0

    monkeypatch.setattr(general, "statements", lambda _, options, scope: statements(true, options, scope))


@pytest.mark.parametrize("body", [late, long_history, further_observation], ids=lambda body: body.__name__)
def test_a_claim_that_holds_in_its_scope_alone_is_refuted(body):
    result = check(claim(body))
    assert (result.verdict, result.strength) == ("refuted", None)
    replay.check(result.witness)


def test_a_run_that_is_too_large_is_given_up():
    def body(w):
        yield term(len(w.histories(before=w.horizon("m")))) >= 1

    assert check(claim(body)).verdict == "proved"

"""What the bounded check says when it cannot finish, when a step fails, and when a size is empty."""

import pytest

from verifier import Scope, V, Vstar, check, claim, norm
from verifier.decide.decider import Decider
from verifier.language.cases import SizeOf
from verifier.prove.bounded import Bounded


@pytest.fixture(autouse=True)
def bounded_alone(monkeypatch):
    monkeypatch.setattr("verifier.gate.general.Attempt.prove", lambda *_, **__: None)
    monkeypatch.setattr("verifier.gate.check.THOROUGH", 1)


def line(body, below):
    return body.body.__code__.co_firstlineno + below


@claim(scope=Scope(horizon=3))
def only_one_step_pays_enough(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    w.assume(V(mu, pi, 1, m) >= int(m) ** 2)
    yield V(mu, pi, 1, m) == 1


def test_a_size_at_which_nothing_meets_the_assumptions_is_not_covered():
    result = check(only_one_step_pays_enough)
    assert (result.verdict, result.strength, result.scope["horizon"]) == ("proved", "bounded", 1)
    assert "horizon up to 1; nothing meets the assumptions at horizon 2, horizon 3" in result.scope["text"]


@claim(scope=Scope(observations=1, rewards=2, horizon=2))
def best(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), int(w.horizon("m"))
    yield V(mu, pi, 1, m) >= 0
    yield V(mu, pi, 1, m) <= Vstar(mu, 1, m)


def test_it_says_where_it_is_stuck(monkeypatch):
    monkeypatch.setattr("verifier.decide.floors.MAX_DEPTH", 0)
    monkeypatch.setattr("verifier.decide.encodings.MAX_MONOMIALS", 12)
    monkeypatch.setattr("verifier.decide.products.MAX_MONOMIALS", 12)
    result = check(best)
    assert result.verdict == "undecided"
    assert f"(test_stuck.py, line {line(best, 4)}), at 2 actions, 1 observation, 2 rewards, horizon 2" in result.reason
    assert "too many monomials" in result.reason
    assert "it is proved for up to 2 actions, 1 observation, up to 2 rewards, horizon up to 1" in result.reason
    assert [formula[0] for formula in result.formulas] == ["<="]


@pytest.mark.parametrize(("fails_at", "verdict"), [(4, "proved"), (2, "undecided")])
def test_running_out_of_memory_keeps_what_was_proved(monkeypatch, fails_at, verdict):
    def cramped(self, case, store, check_one=Bounded._check):
        reusable = check_one(self, case, store)
        if case.picks[SizeOf("horizon", "m")] + 1 == fails_at and case.picks[SizeOf("actions", "")] == 1:
            raise MemoryError
        return reusable

    monkeypatch.setattr(Bounded, "_check", cramped)
    result = check(best, {"horizon": 5})
    assert result.verdict == verdict
    assert f"memory (--max-memory), at 2 actions, 1 observation, 2 rewards, horizon {fails_at}" in result.reason
    assert f"horizon up to {fails_at - 1}" in (result.scope["text"] if verdict == "proved" else result.reason)


@claim
def with_a_false_step(w):
    M = w.mdp("M")
    w.have(M.Vstar >= 0)
    w.have(M.Vstar <= 1, "small")
    yield M.Vstar >= M.r.max()


def test_a_false_step_is_named_and_refutes_nothing():
    result = check(with_a_false_step)
    assert result.verdict == "undecided"
    assert result.reason.startswith(f"the step 'small' (test_stuck.py, line {line(with_a_false_step, 4)}) is false, at")


def test_a_false_step_proves_no_false_claim():
    @claim
    def wishful(w):
        M = w.mdp("M")
        w.have(norm(M.Vstar) <= 1)
        yield M.Vstar <= 1

    assert check(wishful).verdict == "refuted"


def test_a_step_is_known_only_once_it_is_proved(monkeypatch):
    monkeypatch.setattr("verifier.refute.search.Search.hunt", lambda *_: None)
    monkeypatch.setattr("verifier.refute.search.Search.run", lambda *_: None)
    monkeypatch.setattr("verifier.refute.search.Search.climb", lambda *_: None)

    def body(w):
        x = w.real("x", 0, 2)
        w.have(x <= 1)
        yield x * x <= 1

    bounded = Bounded(body, {}, Scope(), hunting=False)
    assert bounded.run() is None
    assert "no method settled a formula" in bounded.doubt
    assert "nor the step (test_stuck.py" in bounded.doubt


def test_a_proved_step_is_known(monkeypatch):
    asked, settle = [], Decider.settle
    monkeypatch.setattr(Decider, "settle", lambda self, *given: asked.append(given) or settle(self, *given))

    def body(w):
        x, y = w.real("x"), w.real("y")
        w.have(x * x + y * y >= 2 * x * y)
        yield 2 * (x * x + y * y) >= (x + y) ** 2

    bounded = Bounded(body, {}, Scope(), hunting=False)
    assert (bounded.run(), bounded.doubt) == (None, "")
    assert len(asked) == 1  # the step needs real arithmetic, and the claim then does not

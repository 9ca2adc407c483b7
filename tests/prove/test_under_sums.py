"""Logarithms, quotients and premises under sums. Each lemma gets a certificate, and its false neighbour gets none."""

import pytest
from prove.all_sizes import strength

import verifier as v
from verifier.prove.unbounded import Stuck, certify
from verifier.tracing.generic import statements


def gibbs(w, false):
    p = w.distribution("p", w.observations, semimeasure=false)
    yield v.kl(p, w.distribution("q", w.observations, positive=True, semimeasure=True)) >= 0


def logarithm_of_a_quotient(w, false):
    x, y = (w.function(name, above=0)(w.action()) for name in "xy")
    yield v.log(x * x / y) == 2 * v.log(x) + (1 if false else -1) * v.log(y)


def logarithm_is_monotone(w, false):
    x, y = (w.function(name, above=0)(w.action()) for name in "xy")
    yield v.log(x) - v.log(x + y) <= 0 if not false else v.log(x) - v.log(x + y) >= 0


def importance_weights(w, false):
    b, pi, h = w.policy("b"), w.policy("pi"), w.history("h")
    if not false:
        w.assume(v.for_all(w.actions, lambda a: (v.chance(b, h, a) == 0).implies(v.chance(pi, h, a) == 0)))
    yield v.next_action(b, h).mean(lambda a: v.chance(pi, h, a) / v.chance(b, h, a)) == 1


def only_possible_histories_count(w, false):
    mu, pi, rho, f, m = w.environment("mu"), w.policy("pi"), w.policy("rho"), w.function("f"), w.horizon("m")
    w.assume(v.for_all(v.reachable(mu, rho if false else pi), lambda h: f(h) >= 0))
    yield v.for_all(v.reachable(mu, pi, m + 1), lambda h: v.total(mu, pi, 1, m, f, h) >= 0)


def the_same_with_no_horizon(w, false):
    mu, pi, rho, f = w.environment("mu"), w.policy("pi"), w.policy("rho"), w.function("f", -1, 1)
    gamma = w.real("gamma", 0, below=1)
    w.assume(v.for_all(v.reachable(mu, rho if false else pi), lambda h: f(h) >= 0))
    yield v.for_all(v.reachable(mu, pi), lambda h: v.total(mu, pi, gamma, None, f, h) >= 0)


def two_policies_are_as_close_as_their_runs(w, false):
    mu, pi, rho, m = w.environment("mu", semimeasure=false), w.policy("pi"), w.policy("rho"), w.horizon("m")
    distance = v.tv(v.runs(mu, pi, m), v.runs(mu, rho, m))
    yield v.V(mu, pi, 1, m) - v.V(mu, rho, 1, m) <= distance * v.remaining(1, m)


LEMMAS = [
    gibbs,
    logarithm_of_a_quotient,
    logarithm_is_monotone,
    importance_weights,
    only_possible_histories_count,
    the_same_with_no_horizon,
    two_policies_are_as_close_as_their_runs,
]


@pytest.mark.parametrize("lemma", LEMMAS, ids=lambda lemma: lemma.__name__)
def test_it_is_proved_for_all_sizes(lemma):
    general = statements(lemma, {"false": False}, v.Scope())
    assert not general.listed
    assert certify("lemma", general.statements)["proof"]


@pytest.mark.parametrize("lemma", LEMMAS, ids=lambda lemma: lemma.__name__)
def test_its_false_neighbour_is_refuted(lemma):
    neighbour = v.claim(scope=v.Scope(rewards=2, horizon=2), expect="refuted")(lambda w: lemma(w, True))
    assert v.check(neighbour).verdict == "refuted"


@pytest.mark.parametrize("lemma", LEMMAS[:4], ids=lambda lemma: lemma.__name__)
def test_its_false_neighbour_has_no_certificate(lemma):
    with pytest.raises(Stuck):
        certify("lemma", statements(lemma, {"false": True}, v.Scope()).statements)


def test_a_value_under_a_sum_keeps_its_variables_bound():
    def one_step_too_far(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        nu = w.environment("nu", within=(mu, 0, m))
        yield (v.term(m) >= 100).implies(v.V(mu, pi, 1, m + 1) == v.V(nu, pi, 1, m + 1))

    assert strength(one_step_too_far, {}, v.Scope(), 30_000) is None

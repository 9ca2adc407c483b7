"""Lemmas that take others on the way. Each gets a certificate with no step given, and its false neighbour gets none."""

from fractions import Fraction

import pytest
from prove.all_sizes import strength

import verifier as v
from verifier import P, Q, Qstar, V, Vstar, norm

SCOPE = v.Scope(rewards=2, horizon=2)
ENOUGH, SOME = 50_000, 15_000
LEMMAS = []


def lemma(body):
    """Register a body whose option `c` is 1 where it is true."""
    LEMMAS.append(body)
    return body


def values(w):
    M = w.mdp("M")
    return M, M.gamma, w.vector("u", on=M)


@lemma
def stopping_rule(w, c):
    (M, gamma, u), epsilon = values(w), w.real("epsilon", above=0)
    w.assume(2 * gamma * norm(M.T(u) - u) <= epsilon * (1 - gamma))
    yield M.Vstar - M.V(w.greedy("pi", M.backup(M.T(u)))) <= c * epsilon


@lemma
def lookahead(w, c):
    M, gamma, u = values(w)
    yield M.Vstar - M.V(w.greedy("pi", M.backup(M.T(u)))) <= 2 * c * gamma**2 * norm(u - M.Vstar) / (1 - gamma)


@lemma
def three_backups(w, c):
    M, gamma, u = values(w)
    yield norm(M.T(M.T(M.T(u))) - M.Vstar) <= c * gamma**3 * norm(u - M.Vstar)


@lemma
def approximate_policy_iteration(w, c):
    M, gamma, u = values(w)
    old, new = M.V(w.policy("rho", on=M)), M.V(w.greedy("pi", M.backup(u)))
    yield norm(M.Vstar - new) <= c * gamma * norm(M.Vstar - old) + 2 * gamma * norm(u - old) / (1 - gamma)


@lemma
def planning_for_other_rewards(w, c):
    M = w.mdp("M")
    r = w.vector("r", on=M, per_action=True)
    yield M.Vstar - M.V(w.greedy("pi", M.paying(r).Qstar)) <= 2 * c * norm(r - M.r) / (1 - M.gamma)


@lemma
def planning_in_a_model(w, c):
    N = w.mdp("N", like=(M := w.mdp("M")))
    w.assume(M.r == N.r)
    yield M.Vstar - M.V(w.greedy("pi", N.Qstar)) <= 2 * c**3 * M.gamma * v.tv(M, N) / (1 - M.gamma) ** 2


@lemma
def optimism(w, c):
    M = w.mdp("M")
    q = w.vector("q", on=M, per_action=True)
    w.assume(q >= M.backup(q.max()))
    yield M.Vstar - M.V(pi := w.greedy("pi", q)) <= c * M.total(pi, q - M.backup(q.max()))


@lemma
def residual_of_q(w, c):
    M = w.mdp("M")
    q = w.vector("q", on=M, per_action=True)
    yield M.Vstar - M.V(w.greedy("pi", q)) <= 2 * c * norm(q - M.backup(q.max())) / (1 - M.gamma)


@lemma
def mixing_in_a_greedy_policy(w, c):
    M, t = w.mdp("M"), w.real("t", 0, 1)
    pi = w.greedy("pi", M.Q(rho := w.policy("rho", on=M)))
    yield c * ((1 - t) * rho + t * pi).mean(M.Q(rho)) >= M.V(rho)


@lemma
def jensen(w, c):
    M, _, u = values(w)
    yield M.P(u) * M.P(u) <= c * M.P(u * u)


@lemma
def jensen_for_action_values(w, c):
    pi = w.policy("pi", on=(M := w.mdp("M")))
    yield c * pi.mean(M.Q(pi) * M.Q(pi)) >= pi.mean(M.Q(pi)) * pi.mean(M.Q(pi))


@lemma
def mean_square_of_the_advantage(w, c):
    pi = w.policy("pi", on=(M := w.mdp("M")))
    yield pi.mean((M.Q(pi) - M.V(pi)) ** 2) >= 1 - c


@lemma
def simulation_on_histories(w, c):
    mu, pi, m, gamma = w.environment("mu"), w.policy("pi"), w.horizon("m"), w.real("gamma", 0, below=1)
    nu = w.environment("nu", within=(mu, epsilon := w.real("epsilon", 0, 1), m))
    yield V(mu, pi, gamma, m) - V(nu, pi, gamma, m) <= c * epsilon / (1 - gamma) ** 2


def mixture(w):
    mu, nu, weight = w.environment("mu"), w.environment("nu"), w.real("w", 0, 1)
    return mu, nu, weight, v.Mixture({mu: weight, nu: 1 - weight}), w.discount("gamma"), w.horizon("m")


@lemma
def convex_from_the_start(w, c):
    mu, nu, weight, xi, gamma, m = mixture(w)
    yield Vstar(xi, gamma, m) <= c * weight * Vstar(mu, gamma, m) + (1 - weight) * Vstar(nu, gamma, m)


@lemma
def at_most_one_a_step(w, c):
    *_, xi, _, m = mixture(w)
    yield Vstar(xi, 1, m) <= c * v.term(m)


@lemma
def regret_of_bayes(w, c):
    (mu, _, weight, xi, gamma, m), pi = mixture(w), w.policy("pi")
    w.assume(V(xi, pi, gamma, m) >= Vstar(xi, gamma, m))
    yield weight * (Vstar(mu, gamma, m) - V(mu, pi, gamma, m)) <= c * (1 - weight) * v.remaining(gamma, m)


@lemma
def mixture_is_near_its_member(w, c):
    (mu, _, weight, xi, gamma, m), pi = mixture(w), w.policy("pi")
    yield abs(V(xi, pi, gamma, m) - V(mu, pi, gamma, m)) <= c * (1 - weight) * v.remaining(gamma, m)


@lemma
def action_values_over_hidden_states(w, c):
    *_, xi, gamma, m = mixture(w)
    h, a = w.history("h", before=m), w.action("a")
    w.assume(P(xi, h) > 0)
    yield Q(xi, w.policy("pi"), gamma, m, h, a) <= c * Qstar(xi, gamma, m, h, a)
    yield Vstar(xi, gamma, m, h) <= c * v.remaining(gamma, m, h)


@lemma
def greedy_on_histories(w, c):
    mu, rho, gamma, m = w.environment("mu"), w.policy("rho"), w.real("gamma", 0, 1), w.horizon("m")
    pi = w.greedy("pi", lambda h, a: Q(mu, rho, gamma, m, h, a), before=m)
    yield c * V(mu, pi, gamma, m) >= V(mu, rho, gamma, m)


@lemma
def probability_of_a_history(w, c):
    yield P(w.environment("mu", semimeasure=True), w.history("h")) <= c


@lemma
def entropy_is_not_negative(w, c):
    yield v.entropy(w.distribution("p", w.observations)) >= 1 - c


@lemma
def variance_is_not_negative(w, c):
    yield v.next_percept(w.environment("mu"), w.history("h"), w.action("a")).variance(lambda o, r: r) >= 1 - c


@pytest.mark.parametrize("body", LEMMAS, ids=lambda body: body.__name__)
def test_it_is_proved_for_all_sizes(body):
    assert strength(body, {"c": 1}, SCOPE, ENOUGH) == "universal"


@pytest.mark.parametrize("body", LEMMAS, ids=lambda body: body.__name__)
def test_its_false_neighbour_is_not(body):
    assert strength(body, {"c": Fraction(1, 2)}, SCOPE, SOME) is None

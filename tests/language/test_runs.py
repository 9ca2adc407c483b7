from fractions import Fraction

import pytest
import sympy

import verifier as v
from verifier import InputError, Policy, Scope, V, check, claim, derivative, runs, total
from verifier.language.display import tree
from verifier.prove.result import Finding
from verifier.report.notation import Notation

SMALL = Scope(observations=1, rewards=2, horizon=2)
bandit = v.iid({0: {1: "1/2", 0: "1/4"}, 1: {0: 1}})
fair = Policy.uniform((0, 1))
TWO_STATES = {
    "left": {0: [(1, "left", 0)], 1: [("1/2", "right", 0), ("1/2", "left", 0)]},
    "right": {0: [(1, "left", 1)], 1: [(1, "right", "1/2")]},
}


def rewards(h):
    return sum(step.reward for step in h)


def verdict(body, scope=SMALL):
    return check(claim(scope=scope)(body)).verdict


def test_means_over_runs_count_only_those_that_live():
    run = runs(bandit, fair, 2)
    assert run.missing.expr == 1 - Fraction(7, 8) ** 2
    assert run.mean(rewards).expr == 2 * Fraction(1, 4) * Fraction(7, 8)
    assert runs(bandit, Policy.always(0), 1).variance(rewards).expr == Fraction(1, 4)
    assert runs(bandit, fair, 2, [(0, 0, 1)]).mean(rewards).expr == Fraction(7, 8) + Fraction(1, 4)


@pytest.mark.parametrize("start", ["left", {"left": "1/3", "right": "2/3"}])
def test_the_total_of_mean_rewards_is_the_value(start):
    mu, pi = v.mdp(TWO_STATES, start), Policy.stationary(lambda s: {0: "1/3", 1: "2/3"} if s == "left" else 0)

    def paid(h):
        return v.next_step(mu, pi, h).mean(lambda a, o, r: r)

    for gamma in "1/2", v.Discount.sequence([3, 1, 2]):
        assert total(mu, pi, gamma, 3, paid).expr == V(mu, pi, gamma, 3).expr


def test_after_a_history_with_hidden_states_too():
    xi, h = v.Mixture({bandit: "1/3", v.iid({0: {1: 1}, 1: {1: 1}}): "2/3"}), [(0, 0, 1)]
    summed = total(xi, fair, "1/2", 3, lambda g: v.next_step(xi, fair, g).mean(lambda a, o, r: r), h)
    assert summed.expr == V(xi, fair, "1/2", 3, h).expr
    assert v.remaining("1/2", 3, h).expr == Fraction(3, 2)


def test_distances():
    sure = v.iid({0: {1: 1}, 1: {0: 1}})
    assert v.tv(v.next_percept(bandit, (), 0), v.next_percept(sure, (), 0)).expr == Fraction(1, 2)
    assert v.tv(runs(bandit, Policy.always(0), 2), runs(sure, Policy.always(0), 2)).expr == Fraction(3, 4)

    def logarithms(w):
        yield v.kl({0: 1, 1: 0}, {0: "1/2", 1: "1/2"}) > "0.693"
        yield v.entropy(v.next_action(fair)) < "0.694"

    assert verdict(logarithms) == "proved"


def test_an_infinite_divergence_is_an_error():
    assert verdict(lambda w: v.kl(w.distribution("p", (0, 1)), w.distribution("q", (0, 1))) >= 0) == "error"


def test_skipping_what_has_probability_0_is_not_cancelling():
    def counts_the_actions(w):
        pi = w.policy("pi")
        yield v.next_action(pi).mean(lambda a: 1 / v.chance(pi, (), a)) == len(w.actions)

    assert verdict(counts_the_actions) == "refuted"


def test_a_conditional_on_symbols():
    def absolute(w, sign=-1):
        x = w.real("x")
        yield v.if_else((x > 0) | (x == 0), x, sign * x) == abs(x)

    assert check(claim(fails_if={"no minus": {"sign": 1}})(absolute)).as_expected


def test_with_no_horizon_the_draws_read_the_last_observation():
    def truncation_is_free(w):
        mu, pi, gamma = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, below=1)
        yield V(mu, pi, gamma, None) <= V(mu, pi, gamma, w.horizon("m"))

    def sums_the_rewards(w):
        mu, pi = w.environment("mu"), w.policy("pi")
        paid = total(mu, pi, "1/2", None, lambda h: v.next_step(mu, pi, h).mean(lambda a, o, r: r))
        yield paid != V(mu, pi, "1/2", None)

    def only_the_reachable_matter(w):
        mu, pi, f = w.environment("mu"), w.policy("pi"), w.function("f", 0, 1)
        w.assume(v.for_all(v.reachable(mu, pi), lambda h: f(h) <= 0))
        yield v.for_all(w.histories(), lambda h: f(h) <= 0)

    for body in truncation_is_free, sums_the_rewards, only_the_reachable_matter:
        assert verdict(body, Scope(rewards=2)) == "refuted"


@pytest.mark.parametrize(
    "read", [len, list, lambda h: h == (), lambda h: v.P(bandit, h), lambda h: v.chance(bandit, h, 0)]
)
def test_a_history_of_any_length_cannot_be_told_from_a_longer_one(read):
    assert verdict(lambda w: v.for_all(w.histories(), lambda h: (read(h), v.term(1) > 0)[1])) == "error"


def test_a_greedy_policy_takes_every_best_action():
    def takes_the_first(w):
        pi = w.greedy("pi", lambda h, a: v.term(0), before=1)
        yield v.chance(pi, (), 0) > 0

    def avoids_the_worse(w):
        pi = w.greedy("pi", lambda h, a: v.term(-a), before=1)
        yield v.chance(pi, (), 0) == 1

    assert (verdict(takes_the_first), verdict(avoids_the_worse)) == ("refuted", "proved")


def greedy_is_optimal(mu, m=2, **letters):
    def body(w):
        model = mu(w)
        pi = w.greedy("pi", lambda h, a: v.Qstar(model, 1, m, h, a), before=m, **letters)
        yield v.V(model, pi, 1, m) == v.Vstar(model, 1, m)

    return v.check(v.claim(body))


@pytest.mark.parametrize(
    "mu, letters, cause",
    [
        (lambda w: v.iid({0: {0: 1}, 1: {1: 1}}), {"actions": [0, 1]}, "draw it with actions="),
        (
            lambda w: v.from_history(w.actions, lambda h, a: {(0, "1/4" if a else 0): 1}),
            {"rewards": [0, "1/4"]},
            "the reward 1/4; give it rewards=",
        ),
        (
            lambda w: v.from_history(w.actions, lambda h, a: {("x", 1): 1} if a else {("x", 0): 1}),
            {"observations": ["x"]},
            "the observation x; give it observations=",
        ),
        (lambda w: v.from_history("lr", lambda h, a: {(0, int(a == "r")): 1}), {"actions": "lr"}, "has no action 0"),
    ],
)
def test_a_greedy_policy_is_greedy_after_every_history_that_it_reads(mu, letters, cause):
    assert cause in greedy_is_optimal(mu).reason
    assert greedy_is_optimal(mu, **letters).verdict == "proved"


def test_a_greedy_policy_on_histories_is_shown_no_first_observation():
    table = {0: {0: [(1, 0, 0)], 1: [(1, 0, 1)]}}
    result = greedy_is_optimal(lambda w: v.mdp(table, start=0), m=1, actions=[0, 1])
    assert (result.verdict, "no first observation" in result.reason) == ("error", True)


def test_a_name_is_greedy_for_one_function_of_the_same_variables():
    def body(w, change):
        m, mu, nu = w.horizon("m"), w.environment("mu"), w.environment("nu")

        def q(h, a):
            return v.Qstar(model, 1, m, h, a)

        for model in mu, nu if change else mu:  # noqa: B007
            yield v.V(mu, w.greedy("pi", q, before=m), 1, m) == v.Vstar(mu, 1, m)

    assert "two different things" in v.check(v.claim(lambda w: body(w, True))).reason
    assert v.check(v.claim(lambda w: body(w, False))).strength == "universal"


def test_no_policy_is_greedy_for_a_function_of_itself():
    def body(w):
        def pi():
            return w.greedy("pi", q, before=1, deterministic=True, actions=[0, 1])

        def q(h, a):
            return -x * v.chance(pi(), h, a)

        x = w.real("x", 0, 1)
        yield x == 0
        pi()

    result = v.check(v.claim(body))
    assert (result.verdict, "a function of itself" in result.reason) == ("error", True)


@pytest.mark.parametrize(
    "body",
    [
        lambda w: v.term(w.map("horizon", [1, 2, 3])("m")) == w.horizon("m"),
        lambda w: v.term(w.map("states", [1, 2])("M")) == v.sum_over(w.mdp("M").states, lambda s: 1),
        lambda w: v.term(w.map("history", [0, 1, 2])("h")) == len(w.history("h")),
    ],
)
def test_a_drawn_map_is_tied_to_no_size_whatever_its_name(body):
    assert verdict(body) == "refuted"


def test_a_drawn_map_takes_every_value_at_each_argument():
    assert verdict(lambda w: v.same(w.map("phi", "xy")(0), w.map("phi", "xy")(1))) == "refuted"
    assert verdict(lambda w: v.same(w.map("phi", "xy")(0), w.map("phi", "xy")(0)) & (w.real("x", 0) >= 0)) == "proved"


@pytest.mark.parametrize(("opening", "expected"), [(None, "refuted"), (0, "proved")])
def test_an_opening_takes_the_place_of_the_first_row(opening, expected):
    def body(w):
        pi = w.policy("pi", stationary=True, opening=opening)
        yield v.chance(pi, (), 0) == v.chance(pi, [(0, 0, 0)], 0)

    assert verdict(body) == expected


def test_derivatives_agree_with_sympy():
    p, mu = sympy.Symbol("p"), v.mdp(TWO_STATES, "left")

    def value(p):
        return V(mu, Policy.always({0: p, 1: 1 - p}), p / 2, None)

    slope, at = sympy.diff(value(p).expr, p), sympy.Rational(1, 3)
    assert derivative(value, at).expr == slope.subs(p, at)
    assert derivative(value, 0).expr == slope.subs(p, 0)
    assert derivative(lambda x: derivative(value, x), at).expr == sympy.diff(slope, p).subs(p, at)
    assert derivative(lambda x: v.log(value(x)), at).expr == (slope / value(p).expr).subs(p, at)
    M = v.MDP(TWO_STATES, "1/6")
    by_state = derivative(lambda x: M.V(M.policy(lambda s: {0: x, 1: 1 - x})), at)
    assert by_state("left").expr == sympy.diff(V(mu, Policy.always({0: p, 1: 1 - p}), "1/6", None).expr, p).subs(p, at)


def test_a_derivative_is_refused_at_a_kink_and_outside_the_domain():
    with pytest.raises(InputError, match="no derivative"):
        derivative(abs, 0)
    with pytest.raises(InputError, match="negative"):
        derivative(lambda p: V(bandit, Policy.always({0: p, 1: 1 - p}), 1, 1), 2)


@pytest.mark.parametrize("size", [3, 9])
def test_the_stationary_distribution_of_a_ring(size):
    ring = {s: {0: [(Fraction(1, s + 1), (s + 1) % size, 0), (Fraction(s, s + 1), s, 0)]} for s in range(size)}
    M = v.MDP(ring, 0)
    assert v.stationary(M, lambda s: 0).expr == {s: Fraction(2 * (s + 1), size * (size + 1)) for s in range(size)}
    apart = v.MDP({s: {0: [(1, s, 0)]} for s in range(size)}, 0)
    assert v.unichain(apart, lambda s: 0).evaluate() is False
    with pytest.raises(InputError, match="not unique"):
        _ = v.stationary(apart, lambda s: 0).expr


def test_the_completion_has_no_missing_mass():
    assert runs(v.completion(bandit), fair, 3).missing.expr == 0
    assert V(v.completion(bandit, 1), Policy.always(0), 1, 2).expr == Fraction(3, 4) + Fraction(1, 4) + Fraction(9, 16)


def test_they_print_as_on_paper():
    w = v.generic()
    mu, nu, pi, f = w.environment("mu"), w.environment("nu"), w.policy("pi"), w.function("f")
    m, h, a = w.horizon("m"), w.history("h", checked_to=1), w.action("a")
    for term, text in [
        (
            v.next_percept(mu, h, a).mean(lambda o, r: r + f(h.then(a, o, r))),
            "E_{o r ∼ μ(· | h, a)}[r + f(h (a, o, r))]",
        ),
        (v.kl(v.next_percept(mu, h, a), v.next_percept(nu, h, a)), "KL(μ(· | h, a) ‖ ν(· | h, a))"),
        (v.sum_over(w.actions, lambda b: v.chance(pi, h, b)), "Σ_{b} π(b | h)"),
        (v.sum_over(v.times(m), lambda t: f(t)), "Σ_{t < m} f(t)"),
    ]:
        assert Notation(Finding(formulas=[tree(term)]))(tree(term)).text == text


def test_what_holds_only_of_draws_that_forget_is_not_proved():
    def only_the_last_observation_counts(w):
        mu, pi = w.environment("mu", rewards=(0, 1)), w.policy("pi")
        list(w.history(checked_to=0))  # so that there is no statement for all sizes, and no search for its proof
        yield V(mu, pi, "1/2", None, [(0, 0, 0)]) == V(mu, pi, "1/2", None, [(0, 0, 1)])

    assert verdict(only_the_last_observation_counts, Scope(actions=1, observations=1)) == "undecided"


@pytest.mark.parametrize("measure", [v.entropy, lambda p: v.tv(p, {0: 1}), lambda p: v.kl({0: 1}, p)])
def test_a_mapping_that_is_no_distribution_is_refused(measure):
    with pytest.raises(InputError, match="above 1"):
        measure({0: 1, 1: 1})

    def body(w):
        p = w.real("p", 0, 1)
        yield (x := measure({0: "1/2", 1: p})) == x

    assert "above 1" in v.check(v.claim(body)).reason

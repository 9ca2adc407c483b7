"""Pairs of claims that differ in one place. The path for all sizes proves the true one, and not the false one."""

from fractions import Fraction

import pytest
from prove.all_sizes import A_LITTLE, strength

from verifier import (
    Discount,
    Environment,
    Mixture,
    P,
    Policy,
    Q,
    Qstar,
    Scope,
    Transformed,
    V,
    Vstar,
    chance,
    check,
    claim,
    iid,
    optimal,
    term,
)
from verifier.tracing.generic import OutOfReach, statements

HALF = Fraction(1, 2)
SCOPE = Scope(horizon=2, history=3)
FALSE, TRUE = {}, {}


def among(claims, **variants):
    """Register a body once for each value of its one option."""

    def register(body):
        for key, values in variants.items() or [(None, [None])]:
            for i, value in enumerate(values):
                claims[f"{body.__name__}-{i}"] = body, {key: value} if key else {}
        return body

    return register


def paying(mu, pay, **options):
    return Transformed(mu, lambda b: [b.but(reward=pay(b), shown=b.shown)], transparent=True, **options)


def thinned(mu, kept, scale=1):
    return Transformed(mu, lambda b: [b.but(chance=kept, reward=scale * b.reward, shown=b.shown)], transparent=True)


def constant(reward=1, weight=1, signed=False):
    return Environment([0], {0: 1}, lambda s, a: [(0, reward, weight, 0)], signed=signed)


def only(w, name="h", reward=1, **options):
    return w.history(name, actions=(0,), observations=(0,), rewards=(reward,), **options)


def whole_and_half(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    return V(mu, pi, HALF, m), V(paying(mu, lambda b: b.reward / 2), pi, HALF, m)


@among(
    TRUE,
    relation=[
        lambda x, y: x == 2 * y,
        lambda x, y: x >= y,
        lambda x, y: y <= x,
        lambda x, y: 3 * y - x >= 0,
        lambda x, y: x / 4 - y <= 0,
    ],
)
@among(
    FALSE,
    relation=[
        lambda x, y: x == y,
        lambda x, y: y == x,
        lambda x, y: x <= y,
        lambda x, y: y >= x,
        lambda x, y: x > y,
        lambda x, y: x != y,
        lambda x, y: x >= 3 * y,
        lambda x, y: 3 * y - x <= 0,
        lambda x, y: y / 2 - x / 2 >= 0,
        lambda x, y: x == -2 * y,
        lambda x, y: x * x == 2 * y,
        lambda x, y: x + 1 == 2 * y + 2,
        lambda x, y: (x == 2 * y) & (x == y),
        lambda x, y: (x == y) & (x == 2 * y),
    ],
)
def half_the_reward(w, relation):
    yield relation(*whole_and_half(w))


@among(FALSE, assumption=[lambda c: c >= 0, lambda c: c <= 2, lambda c: c != 2])
@among(TRUE, assumption=[lambda c: c == 2])
def a_drawn_factor(w, assumption):
    (x, y), c = whole_and_half(w), w.real("c")
    w.assume(assumption(c))
    yield x == c * y


@among(FALSE, rate=[2, 1])
@among(TRUE, rate=[HALF])
def dying_is_discounting(w, rate):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    yield V(thinned(mu, HALF, 2), pi, 1, m) == V(mu, pi, rate, m)


@among(FALSE)
def any_payment_is_better_than_none(w):
    mu, pi, m, f = w.environment("mu"), w.policy("pi"), w.horizon(), w.function("f")
    yield V(paying(mu, lambda b: f(b.observation)), pi, 1, m) >= V(paying(mu, lambda b: 0), pi, 1, m)


@among(FALSE)
def every_policy_is_optimal(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    yield V(mu, pi, 1, m) == Vstar(mu, 1, m)


@among(FALSE)
def every_policy_is_optimal_after_one_action(w):
    mu, pi, m, a = w.environment("mu"), w.policy("pi"), w.horizon(), w.action()
    yield Q(mu, pi, 1, m, (), a) == Qstar(mu, 1, m, (), a)


@among(FALSE, factor=[-1])
@among(TRUE, factor=[2])
def a_factor_leaves_a_maximum(w, factor):
    mu, m = w.environment("mu"), w.horizon()
    yield Vstar(paying(mu, lambda b: factor * b.reward), 1, m) == factor * Vstar(mu, 1, m)


@among(FALSE, actions=[(0,)])
@among(TRUE, actions=[(0, 1)])
def some_actions_are_enough(w, actions):
    mu, m = w.environment("mu", actions=(0, 1)), w.horizon()
    yield Vstar(paying(mu, lambda b: b.reward, actions=actions), 1, m) == Vstar(mu, 1, m)


@among(FALSE)
def each_action_may_be_taken_twice(w):
    def hold(b):
        yield b.but(memory=(1 - b.memory[0], b.action * (1 - b.memory[0])))

    mu, m = w.environment("mu", actions=(0, 1)), w.horizon()
    held = Transformed(mu, hold, memory=(0, 0), ask=lambda kept, a: kept[1] if kept[0] else a, transparent=True)
    yield Vstar(held, 1, 2 * m) == Vstar(mu, 1, 2 * m)


@among(FALSE, actions=[None, (0, 1)])
def other_rewards_keep_the_optimal_actions(w, actions):
    mu, m = w.environment("mu", actions=actions), w.horizon()
    yield optimal(paying(mu, lambda b: 1 - b.reward), 1, m) == optimal(mu, 1, m)


@among(FALSE, when=[(True, 0), (False, 1)])
@among(TRUE, when=[(False, 0)])
def the_agent_has_one_age(w, when):
    (later, age), f, m = when, w.function("f", 0), w.horizon()
    mu, pi, h = w.environment("mu"), w.policy("pi"), w.history(before=m) if later else ()
    yield V(mu, pi, Discount.by_age(f), m, h) == V(mu, pi, Discount.sequence(lambda t: f(t, age)), m, h)


@among(FALSE, action=[0])
@among(TRUE, action=[1])
def a_policy_repeats_its_first_observation(w, action):
    mu = Environment([0, 1], [(0, 1, 1)], lambda s, a: [(0, a, 1, 0)])
    pi = Policy(lambda z: {z: 1}, lambda z, a, o, r: a, lambda o: 1 if o == 1 else 0)
    yield V(mu, pi, 1, w.horizon()) == V(mu, Policy.always(action), 1, w.horizon())


ONE_STEP = ((0, 0, 1),)


@among(
    FALSE,
    histories=[
        lambda h, k: (h, ()),
        lambda h, k: (h, k),
        lambda h, k: (h, h.then(0, 0, 1)),
        lambda h, k: (h.then(0, 0, 1), k.then(0, 0, 1)),
        lambda h, k: (h, h.map(lambda step: [step, step])),
        lambda h, k: ((), ONE_STEP),
        lambda h, k: (ONE_STEP, ONE_STEP * 2),
    ],
)
@among(TRUE, histories=[lambda h, k: (h, h)])
def as_much_life_is_left(w, histories):
    mu = iid({0: {1: 1}})
    m = w.horizon(at_least=2)
    h, k = histories(only(w, "h", before=m), only(w, "k", before=m))
    yield V(mu, Policy.always(0), 1, m, h) == V(mu, Policy.always(0), 1, m, k)


@among(FALSE, weight=[HALF])
@among(TRUE, weight=[1])
def a_prior_does_not_matter(w, weight):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    yield V(Mixture({mu: weight}), pi, 1, m) == V(mu, pi, 1, m)


@among(
    FALSE,
    assumption=[
        lambda w, xi, h: P(xi, h) >= 0,
        lambda w, xi, h: P(xi, h) > -1,
        lambda w, xi, h: P(xi, h) != 1,
        lambda w, xi, h: P(xi, h) == 0,
        lambda w, xi, h: P(xi, h) + 1 > 0,
        lambda w, xi, h: P(xi, ()) > 0,
        lambda w, xi, h: P(w.environment("nu"), h) > 0,
    ],
)
@among(TRUE, assumption=[lambda w, xi, h: P(xi, h) > 0, lambda w, xi, h: P(xi, h) != 0])
def the_history_is_taken_for_possible(w, assumption):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    xi, h = Mixture({mu: 1}), w.history(before=m)
    w.assume(assumption(w, xi, h))
    yield V(xi, pi, 1, m, h) == V(mu, pi, 1, m, h)


@among(FALSE, actions=[(0,), (0, 1), (1, 0)])
@among(TRUE, actions=[(1,)])
def a_register_keeps_its_first_bit(w, actions):
    def shift(b):
        yield b.but(chance=HALF + HALF * b.memory[0], memory=(*b.memory[1:], b.action))

    mu = w.environment("mu", actions=actions, observations=(0,), rewards=(0,))
    h = w.history(actions=actions, observations=(0,), rewards=(0,))
    yield chance(Transformed(mu, shift, memory=(1, 1, 1), transparent=True), h, actions[0]) == 1


@among(FALSE)
def a_signed_product_is_not_negative(w):
    yield P(constant(weight=-1, signed=True), only(w)) >= 0


@among(FALSE)
def signed_products_keep_their_order(w):
    yield P(constant(weight=-1, signed=True), only(w)) >= P(constant(weight=-2, signed=True), only(w))


@among(FALSE, relation=[lambda x, y: x <= y, lambda x, y: x == y, lambda x, y: x > y])
@among(TRUE, relation=[lambda x, y: x >= y])
def thinning_and_probabilities(w, relation):
    mu, h = w.environment("mu"), w.history()
    yield relation(P(mu, h), P(thinned(mu, HALF), h))


@among(FALSE)
def the_first_hidden_state_speaks_for_all(w):
    forks = Environment([0], {0: 1}, lambda s, a: [(0, 1, 1, 1)] if s else [(0, 0, HALF, 0), (0, 0, HALF, 1)])
    h = only(w, reward=0)
    yield P(forks, h) == P(constant(reward=0), h)


@among(FALSE, power=[1])
@among(TRUE, power=[-1])
def a_sum_keeps_its_divisor(w, power):
    mu, h, a, x = w.environment("mu"), w.history(), w.action(), w.real("x", 1)
    yield chance(thinned(mu, 1 / x), h, a) == x**power


@among(FALSE)
def every_row_has_one_mass(w):
    mu, h = w.environment("mu", semimeasure=True), w.history()
    yield chance(mu, h, w.action("a")) == chance(mu, h, w.action("b"))


@among(FALSE, case=[(False, 1), (True, 0)])
@among(TRUE, case=[(False, 0)])
def a_listed_row_is_the_rest_of_another(w, case):
    (semimeasure, action), letters = case, {"actions": (0, 1), "observations": (0,), "rewards": (0, 1)}
    mu, h = w.environment("mu", semimeasure=semimeasure, **letters), w.history(**letters)
    yield chance(mu, h, 0, 0, 0) == 1 - chance(mu, h, action, 0, 1)


@among(FALSE, name=["s"])
@among(TRUE, name=["r"])
def a_map_gives_every_reward_one_bit(w, name):
    code, _ = w.reward_map(), w.horizon()
    yield term(code(w.reward("r"))) == code(w.reward(name))


@among(FALSE, other=[("code", 1), ("other", 0)])
@among(TRUE, other=[("code", 0)])
def maps_agree_on_named_rewards(w, other):
    yield w.horizon() + term(w.reward_map("code")(0)) == w.horizon() + term(w.reward_map(other[0])(other[1]))


@among(FALSE, weights=[(2, -1)])
@among(TRUE, weights=[(HALF, HALF)])
def signed_weights_keep_an_inequality(w, weights):
    def step(state, _):
        return [(0, f(state), weights[to], to, 0) for to in (0, 1)]

    f, m, go = w.function("f", 0), w.horizon(), Policy.always(0)
    yield V(Environment([0], {0: 1}, step, signed=True), go, 1, m) >= V(constant(reward=0), go, 1, m)


@among(FALSE, most=[2])
@among(TRUE, most=[1])
def weights_must_be_probabilities_for_every_reward(w, most):
    mu, x = w.environment("mu"), w.real("x", 0)
    w.assume(x <= most)
    split = Transformed(mu, lambda b: [b.but(chance=x * b.reward), b.but(chance=1 - x * b.reward)])
    yield P(split, w.history()) == P(mu, w.history())


@among(FALSE, sign=[-1])
@among(TRUE, sign=[1])
def a_probability_over_hidden_states_has_a_sign(w, sign):
    hidden = w.environment("mu", finite_state=True)
    yield sign * P(hidden, w.history().then(0, ..., 0)) >= 0


@among(FALSE, kept=[HALF])
@among(TRUE, kept=[1])
def hidden_states_are_coupled(w, kept):
    mu, h = w.environment("mu", finite_state=True), w.history()
    yield P(Mixture({mu: HALF, thinned(mu, kept): HALF}), h) == P(mu, h)


@among(FALSE, pay=[lambda b: max(b.reward, HALF), lambda b: b.reward + (b.action != 0)])
@among(TRUE, pay=[lambda b: min(b.reward, HALF), lambda b: b.reward - (b.action != 0)])
def a_rule_that_tests_its_branch_pays_no_more(w, pay):
    mu, pi, m = w.environment("mu", semimeasure=True), w.policy("pi"), w.horizon()
    yield V(paying(mu, pay), pi, HALF, m) <= V(mu, pi, HALF, m)


@pytest.mark.parametrize("name", FALSE)
def test_it_has_no_proof(name):
    assert strength(*FALSE[name], SCOPE, A_LITTLE) is None


@pytest.mark.parametrize("name", FALSE)
def test_it_is_indeed_false_or_ill_formed(name):
    body, options = FALSE[name]
    result = check(claim(scope=SCOPE, expect="refuted")(lambda w: body(w, **options)))
    assert result.verdict == ("error" if "probabilities_for_every" in name else "refuted"), result.reason


@pytest.mark.parametrize("name", TRUE)
def test_its_true_neighbour_has_one(name):
    assert strength(*TRUE[name], SCOPE) in ("all-horizons", "universal")


def sums_to_one(w):
    yield chance(w.environment("mu"), w.history(), w.action()) == 1


def test_an_alphabet_that_any_case_pins_or_lists_is_not_universal():
    def pinned(w, order):
        w.environment("nu", rewards=w.choice("rewards", order))
        yield from sums_to_one(w)

    def pinned_in_the_history(w):
        yield P(w.environment("mu"), w.history(observations=(0,))) >= 0

    def listed(w):
        yield chance(w.environment("mu"), w.history(), w.actions[-1]) == 1

    assert strength(sums_to_one, {}, SCOPE) == "universal"
    for order in (None, (0, 1)), ((0, 1), None):
        assert strength(pinned, {"order": order}, SCOPE) == "all-horizons"
    for body in pinned_in_the_history, listed:
        assert strength(body, {}, SCOPE) == "all-horizons"


def test_an_assumption_on_each_step_is_refused_after_another_map_too():
    def body(w):
        def assuming(step):
            w.history("k").map(lambda other: [other])
            w.assume(term(step.reward) == 0)
            return [step]

        yield P(w.environment("mu"), w.history().map(assuming)) >= 0

    with pytest.raises(OutOfReach, match="inside a map"):
        statements(body, {}, SCOPE)

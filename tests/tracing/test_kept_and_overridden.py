"""Claims that fail only on long horizons, where a kept row or an overridden method could hide that."""

from fractions import Fraction
from operator import methodcaller

import pytest

from verifier import (
    Blend,
    Discount,
    Environment,
    Policy,
    Scope,
    Transformed,
    V,
    check,
    claim,
    from_history,
    hidden_reward,
    iid,
    is_environment,
    remaining,
    rewarded,
    runs,
    term,
    total,
    tv,
)
from verifier.prove.unbounded import Stuck, certify
from verifier.tracing.generic import OutOfReach, statements

IDLE, PAYING = Policy.always(0), iid({0: {1: 1}})


def value(mu, m, pi=IDLE, discount=1):
    return V(mu, pi, discount, m)


def defined(x):
    return x == x


def one_state(pay):
    return Environment([0], {0: 1}, lambda s, a: [(0, pay(), 1, 0, 0)])


def a_step_that_is_handed_on(w, m):
    inner = one_state(lambda: 1 if m <= 20 else 0)
    return value(Environment([0], {0: 1}, inner.step), m) == m


def a_signed_step_that_is_handed_on(w, m):
    signed = hidden_reward(rewarded(Blend({PAYING: 1 if m <= 20 else 2}, signed=True), w.kernel("k", w.rewards)))
    return defined(value(Environment([0], signed.start, signed.step), m))


def a_discount_that_one_branch_uses_first(w, m):
    discount = Discount.sequence(lambda _: 20 - m)
    guarded = one_state(lambda: 1 if m > 20 else value(PAYING, 1, discount=discount))
    always = from_history([0], lambda h, a: {(0, 0): 1 + 0 * value(PAYING, 1, discount=discount)})
    return defined(value(guarded, m)) & defined(value(always, m))


def a_discount_in_a_machine_with_a_counter(w, m):
    discount = Discount.sequence(lambda _: 20 - m)
    mu = Environment([0], {0: 1}, lambda s, a: [(0, value(PAYING, 1, discount=discount), 1, min(s + 1, 100), 0)])
    return defined(value(mu, m))


class Tiring(Environment):
    def __init__(self, steps):
        super().__init__([0], {0: 1}, lambda s, a: [(0, 1, 1, min(s + 1, 30))])
        self.steps = steps

    def step(self, state, action):
        return tuple(b._replace(reward=b.reward * int(state < self.steps)) for b in super().step(state, action))


def an_overridden_step(w, m):
    return value(Tiring(20), m) == value(Tiring(40), m)


def overridden_terms(w, m):
    class Short(Discount):
        def terms(self, time, age):
            return (1 if time < 20 else 0), 1

    return value(PAYING, m, discount=Short(lambda *_: (1, 1), ages=False, rate=Fraction(1))) == value(PAYING, m)


def an_overridden_act(w, m):
    class Eager(Policy):
        def act(self, memory):
            return [(0, Fraction(1 if m < 20 else 2))]

    return defined(value(PAYING, m, Eager(lambda _: 0, lambda *_: ())))


def arithmetic_called_by_name(w, m):
    return term(m) >= (100 if (20).__sub__(m) == 0 else 0)


def a_comparison_named_by_text(w, m):
    return term(m) >= 100 * [True].count(methodcaller("__eq__", m)(20))


def a_value_to_a_negative_horizon(w, m):
    return defined(value(PAYING, 20 - m))


def a_total_to_a_negative_horizon(w, m):
    return defined(total(w.environment("mu"), w.policy("pi"), 1, 20 - m, lambda h: 0))


def what_remains_of_a_negative_horizon(w, m):
    return defined(remaining(1, 20 - m, ()))


def an_environment_to_a_negative_horizon(w, m):
    return is_environment(w.environment("mu"), 20 - m)


def a_negative_rate(w, m):
    return defined(value(PAYING, m, discount=Discount(lambda *_: (1, 1), rate=20 - m)))


def runs_from_beyond_their_horizon(w, m):
    law = runs(w.environment("mu"), w.policy("pi"), m, w.history("h"))
    return tv(law, law) == 0


@pytest.mark.parametrize(
    "formula",
    [
        a_step_that_is_handed_on,
        a_signed_step_that_is_handed_on,
        a_discount_that_one_branch_uses_first,
        a_discount_in_a_machine_with_a_counter,
        an_overridden_step,
        overridden_terms,
        an_overridden_act,
        arithmetic_called_by_name,
        a_comparison_named_by_text,
        a_value_to_a_negative_horizon,
        a_total_to_a_negative_horizon,
        what_remains_of_a_negative_horizon,
        an_environment_to_a_negative_horizon,
        a_negative_rate,
        runs_from_beyond_their_horizon,
    ],
)
def test_there_is_no_proof_for_all_sizes(formula):
    def body(w):
        yield formula(w, w.horizon("m"))

    with pytest.raises((OutOfReach, Stuck)):
        certify("a claim", statements(body, {}, Scope()).statements)


def test_a_construction_takes_the_step_that_a_subclass_overrides():
    @claim
    def unchanged(w):
        yield value(Transformed(Tiring(1), lambda b: [b]), 3) == 1

    assert check(unchanged).verdict == "proved"

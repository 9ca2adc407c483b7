"""Terms of any depth, one form for each value, and no input that is taken and then ignored."""

import inspect
import math
from fractions import Fraction

import sympy
from tracing.expecting import expect

from verifier import (
    AsIf,
    Environment,
    P,
    Policy,
    Q,
    V,
    channel,
    from_history,
    iid,
    multi_bit,
    observed_reward,
    reading_observed_reward,
    rule,
    term,
    through_psi,
    whole_actions,
)

GO, HALVES = Policy.always(0), iid({0: {"1/2": 1}})
LAST_ARM_PAYS = iid({0: {0: 1}, 1: {0: 1}, 2: {1: 1}})
NEVER = "would never take the action 2"


@expect("proved")
def test_a_long_conjunction(w):
    said = (x := w.real("x", 0, 1)) >= 0
    for i in range(600):
        said &= x + i >= 0
    yield said


@expect("proved")
def test_a_deep_polynomial_and_a_long_difference(w):
    horner = difference = x = w.real("x", 0, 1)
    for _ in range(600):
        horner = horner * x + 1
    for _ in range(1500):
        difference -= 1
    yield (horner >= 1) & (difference == x - 1500)


@expect("proved")
def test_a_long_chain_of_premises(w):
    said = term(1) > 0
    for i in range(1200):
        said = (term(i) >= 0).implies(said)
    yield said


@expect("refuted")
def test_a_deep_false_formula_has_a_witness(w):
    total = x = w.real("x", 0, 1)
    for _ in range(1500):
        total -= 1
    yield total == x


def test_shared_parts_are_evaluated_once():
    x = term("1/3")
    for _ in range(100):
        x = abs(x - x) + x
    assert x.expr == sympy.Rational(1, 3)


@expect("proved")
def test_a_number_is_one_argument_however_it_is_written(w):
    u, r = w.function("u"), w.reward("r", rewards=["1/2"])
    for half in "1/2", "0.5", Fraction(1, 2), sympy.Rational(1, 2):
        yield (u(half) == u(r)) & (u([(0, 0, half)]) == u(((0, 0, r),)))
    yield w.kernel("p", ("1/2", "1"))("1/2")["1"] == w.kernel("p", ("1/2", "1"))(r)["1"]


@expect("refuted")
def test_strings_of_bits_stay_apart(w):
    yield w.function("u")("01") == w.function("u")("1")


@rule
def floored(b):
    low = Fraction(math.floor(3 * b.reward), 3)
    yield b.but(reward=low if b.reward - low < Fraction(1, 5) and low != b.reward else 0)


@expect("proved")
def test_a_fraction_made_from_a_reward(w):
    yield V(floored(HALVES), GO, 1, 1) == Fraction(1, 3)


@expect("proved")
def test_a_fraction_made_from_a_reward_in_a_history(w):
    def predict(h, _):
        return {(0, h[-1].reward - Fraction(math.floor(3 * h[-1].reward), 3) if h else "1/2"): 1}

    yield V(from_history([0], predict), GO, 1, 2) == Fraction(2, 3)


@expect("proved")
def test_a_construction_made_twice_is_one_option(w):
    first, second = (w.choice("mu", [channel(HALVES), HALVES]) for _ in range(2))
    yield V(first, GO, 1, 1) == V(second, GO, 1, 1)


@expect("error", "cannot change the action", horizon=2)
def test_a_rule_cannot_change_the_action(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(rule(lambda b: [b.but(action=0)])(mu), pi, 1, m) == V(mu, pi, 1, m)


@expect("error", "has no memory")
def test_as_if_keeps_no_memory(w):
    yield V(AsIf(HALVES, lambda b: [b.but(memory=1)]), GO, 1, 2) == 1


@expect("error", "four items, or five")
def test_a_branch_has_no_sixth_item(w):
    yield V(Environment([0], {0: 1}, lambda s, a: [(0, 1, 1, 0, 1, "done")]), GO, 1, 2) == 2


@expect("error", "has no action 7")
def test_a_history_has_the_machines_actions(w):
    yield V(HALVES, GO, 1, 3, [(7, 0, "1/2")]) == 1


@expect("error", NEVER)
def test_a_wrapped_policy_keeps_its_actions(w):
    yield V(observed_reward(LAST_ARM_PAYS), reading_observed_reward(w.policy("pi")), 1, 2) == 0


@expect("error", NEVER)
def test_so_does_one_in_blocks(w):
    yield V(multi_bit(LAST_ARM_PAYS, 2), through_psi(w.policy("pi"), GO, 2), 1, 2) == 0


@expect("error", "would never take the action 1", actions=1)
def test_and_one_that_chooses_bits(w):
    yield V(iid({0: {0: 1}, 1: {1: 1}}), whole_actions(w.policy("pi"), (0, 1)), 1, 1) == 0


@expect("error", NEVER)
def test_a_drawn_action_is_held_against_the_machine(w):
    yield Q(LAST_ARM_PAYS, GO, 1, 1, (), w.action("a")) == 0


@expect("error", NEVER)
def test_so_is_a_drawn_history(w):
    h = w.history("h", rewards=[1])
    yield P(LAST_ARM_PAYS, h) * len(h) == 0


@expect("refuted")
def test_a_symbol_does_not_hide_how_an_impossible_history_is_read(w):
    p = w.real("p", 0, 1)
    rows = {"first": [(0, 1, p, "over"), (0, 0, 1 - p, "on")], "over": [], "on": [(0, 1, 1, "on")]}
    yield V(Environment([0], {"first": 1}, lambda s, _: rows[s]), GO, 1, 3, [(0, 0, 1)] * 2) == 0


@expect("error", f"is negative (test_values.py, line {inspect.currentframe().f_lineno + 4})")
def test_an_error_in_evaluation_gives_the_line_of_the_yield(w):
    mu = iid({0: {0: -1}})
    yield term(0) == 0
    yield V(mu, GO, 1, 1) == 0

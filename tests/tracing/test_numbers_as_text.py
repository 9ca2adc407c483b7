"""A number that is written as text is that number, or the claim is an error. It is never silently another thing."""

from fractions import Fraction
from itertools import product

import pytest

import verifier as v

HALF = v.iid({0: {"1/2": 1}})
SPELLINGS = ["1/2", "0.5", Fraction(1, 2)]


def checked(body):
    return v.check(v.claim(body))


@pytest.mark.parametrize("half", SPELLINGS)
@pytest.mark.parametrize(
    "is_half", [lambda o, r, half: v.same(r, half), lambda o, r, half: v.same([o, r], (o, half))], ids=["bare", "pair"]
)
def test_same_reads_a_reward(half, is_half):
    def chance(w):
        mu, h = w.environment("mu"), w.history("h")
        return v.next_percept(mu, h, 0).mean(lambda o, r: v.if_else(is_half(o, r, half), 1, 0))

    assert checked(lambda w: chance(w) == 0).verdict == "refuted"
    assert checked(lambda w: chance(w) >= 0).strength == "universal"


@pytest.mark.parametrize("half", SPELLINGS)
def test_a_mapping_has_the_outcome(half):
    assert checked(lambda w: v.tv(w.distribution("p", w.rewards), {half: 1}) == 1).verdict == "refuted"
    assert v.runs(HALF, v.Policy.always(0), 1).weight([(0, 0, half)]).expr == 1


def test_an_outcome_is_not_given_twice():
    with pytest.raises(v.InputError, match="one outcome twice"):
        v.entropy({"1/2": "1/2", "0.5": "1/2"})


def test_same_compares_histories_by_value_and_leaves_bits_as_text():
    assert v.same([(0, 0, "1")], v.History([(0, 0, 1)])).evaluate() is True
    assert v.same("01", 1).evaluate() is False


def test_a_letter_that_is_a_numeral_is_its_number_at_every_size():
    def body(w):
        mu, h = w.environment("mu", observations=["a", "1"]), w.history("h", observations=["a", "1"])
        seen = v.next_percept(mu, h, 0).mean(lambda o, r: v.if_else(v.same(o, 1), 1, 0))
        yield (v.term(len(h)) >= 100).implies(seen == 0)

    assert checked(body).strength not in ("universal", "all-horizons")


def test_python_s_own_comparison_with_a_numeral_is_an_error():
    def cut(b):
        yield b.but(reward=0 if b.reward == "1/2" else b.reward, shown=b.shown)

    def body(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        yield v.V(v.Transformed(mu, cut), pi, 1, m) == v.V(mu, pi, 1, m)

    result = checked(body)
    assert result.verdict == "error"
    assert "use a Fraction" in result.reason


@pytest.mark.parametrize("is_half", [lambda b: b.reward == "1/2", lambda b: b.reward in ("1/3", "0.5")])
def test_it_is_an_error_on_a_named_model_too(is_half):
    def cut(b):
        yield b.but(reward=0 if is_half(b) else b.reward)

    result = checked(lambda w: v.Vstar(v.Transformed(HALF, cut), 1, 2) == 1)
    assert result.verdict == "error"
    assert "use a Fraction" in result.reason


def test_a_set_that_was_used_up_is_an_error():
    def body(w):
        x, pairs = w.real("x", 0, 1), product([0, 1], [0, 1])
        yield v.for_all([0, 1], lambda j: v.for_all(pairs, lambda k: x >= j * k[0]))

    assert "used up" in checked(body).reason


def test_same_is_not_for_functions_of_states():
    def body(w):
        yield v.same((M := w.mdp("M")).Vstar, M.Vstar)

    assert "same compares letters" in checked(body).reason

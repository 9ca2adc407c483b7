"""A derivative is taken only where its function is defined."""

from fractions import Fraction

import pytest

from verifier import Policy, V, check, claim, derivative, iid, log

HALF = Fraction(1, 2)


@pytest.mark.parametrize(("at", "verdict"), [(2, "proved"), (-2, "error")])
def test_a_logarithm_has_a_derivative_only_at_a_positive_number(at, verdict):
    @claim
    def slope(w):
        yield derivative(lambda x: log(x), at) * at == 1

    assert check(slope).verdict == verdict


def test_a_policy_that_is_one_at_a_single_point_has_no_derivative():
    bandit = iid({0: {1: 1}, 1: {0: 1}})

    def body(w):
        return derivative(lambda p: V(bandit, Policy.always({0: p, 1: "1/2"}), 1, 1), "1/2") == 1

    assert "not near it" in check(claim(body)).reason


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        (lambda x: {0: HALF + x, 1: HALF - x + x**2}, "error"),
        (lambda x: {0: HALF + x, 1: HALF - x - x**3}, "error"),
        (lambda x: {0: x, 1: -x, 2: 1}, "error"),
        (lambda x: {0: x, 1: -(x**2), 2: 1 - x + x**2}, "error"),
        (lambda x: {0: x, 1: x**2, 2: 1 - x - x**2}, "proved"),
        (lambda x: {0: -x, 1: -(x**3), 2: 1 + x + x**3}, "proved"),
    ],
)
def test_a_function_is_defined_on_one_side_of_the_point_to_every_order(row, verdict):
    bandit = iid({0: {1: 1}, 1: {0: 1}, 2: {0: 1}})

    def body(w):
        return abs(derivative(lambda x: V(bandit, Policy.always(row(x)), 1, 1), 0)) == 1

    result = check(claim(body))
    assert result.verdict == verdict
    assert verdict == "proved" or "not near it" in result.reason


def test_a_function_that_counts_its_branches_is_not_interpolated():
    result = check(claim(lambda w: derivative(lambda p: p * len(iid({0: {1: p, 0: 1 - p}}).step(0, 0)), 0) == 2))
    assert result.verdict == "error"
    assert "list of branches" in result.reason

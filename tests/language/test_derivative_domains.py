"""A derivative is taken only where its function is defined."""

import pytest

from verifier import Policy, V, check, claim, derivative, iid, log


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

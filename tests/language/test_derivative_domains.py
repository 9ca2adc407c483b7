"""A derivative is taken only where its function is defined."""

import pytest

from verifier import check, claim, derivative, log


@pytest.mark.parametrize(("at", "verdict"), [(2, "proved"), (-2, "error")])
def test_a_logarithm_has_a_derivative_only_at_a_positive_number(at, verdict):
    @claim
    def slope(w):
        yield derivative(lambda x: log(x), at) * at == 1

    assert check(slope).verdict == verdict

"""The bounded check on claims in the forms that users write: each is proved, and its false neighbour is not."""

import pytest
from prove.users_claims import CLAIMS

from verifier.prove.bounded import Bounded
from verifier.refute.search import Search

REPRESENTATIVE = """
    contraction_3 monotone_4 fixed_optimal_3 fixed_unique_3 fixed_range_4 fixed_residual_3 fixed_improvement_2
    fixed_singh_yee_2 endless_optimal_1 endless_optimal_3 endless_range_3 endless_shift_3 endless_shaping_2
    endless_from_each_state_2 endless_bandit endless_wait_or_cash mixture_convex mixture_dominates mixture_optimal
    mixture_range sum_bounds_optimum sum_bounds_two_environments posterior_bounds_optimum posterior_value_range
""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def no_search(monkeypatch):
    """Only the provers stand between a false claim and a proof."""
    for method in "hunt", "climb", "run":
        monkeypatch.setattr(Search, method, lambda *_: None)
    monkeypatch.setattr("verifier.decide.smt.MAX_NONLINEAR_VARIABLES", 4)
    monkeypatch.setattr(Bounded, "_is_met", lambda *_: True)


@pytest.mark.parametrize("name", REPRESENTATIVE)
def test_it_is_proved(name):
    bounded = Bounded(CLAIMS[name].body, {}, CLAIMS[name].scope, hunting=False)
    assert (bounded.run(), bounded.doubt) == (None, "")


class Open(Exception):
    pass


@pytest.mark.parametrize("name", REPRESENTATIVE)
def test_its_false_neighbour_is_not(name, monkeypatch):
    def leave_open(*_):
        raise Open

    monkeypatch.setattr("verifier.decide.products.MAX_MONOMIALS", 1_500)
    monkeypatch.setattr(Bounded, "_leave_open", leave_open)
    with pytest.raises(Open):
        Bounded(CLAIMS[name].body, {"c": "19/20"}, CLAIMS[name].scope, hunting=False).run()

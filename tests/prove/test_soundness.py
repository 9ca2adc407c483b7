import pytest
from prove.false_claims import BEYOND_THE_SCOPE, FALSE, ILL_FORMED

from verifier import check, replay


def test_the_suite_is_large():
    assert len(FALSE) >= 40


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted_by_a_witness_that_replays(name):
    result = check(FALSE[name])
    assert (result.verdict, result.strength) == ("refuted", None), result.reason
    replay.check(result.witness)


@pytest.mark.parametrize("name", BEYOND_THE_SCOPE)
def test_a_claim_that_fails_only_past_its_scope_stays_within_it_and_says_why(name):
    claim, why, listed = BEYOND_THE_SCOPE[name]
    result = check(claim)
    assert (result.verdict, result.strength) == ("proved", "all-horizons" if listed else "bounded"), result.reason
    assert why in result.reason
    assert not listed or listed in result.scope["text"]


@pytest.mark.parametrize("name", ILL_FORMED)
def test_an_ill_formed_claim_is_an_error_that_names_the_cause(name):
    claim, message = ILL_FORMED[name]
    result = check(claim)
    assert (result.verdict, result.strength) == ("error", None), result.reason
    assert message in result.reason

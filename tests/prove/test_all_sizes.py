"""No false claim, and no near miss of a theorem, gets a proof for all sizes."""

import importlib

import pytest
from prove.all_sizes import A_LITTLE, strength
from prove.false_claims import FALSE

from verifier import Scope, check, claim, if_else, same, sum_over, term

THEOREMS = """
    binarisation.definition_01.well_formed binarisation.lemma_02.conditional binarisation.definition_05.closed
    binarisation.theorem_07.repaired binarisation.theorem_10.repaired binarisation.lemma_12.repaired
    binarisation.lemma_13.repaired binarisation.theorem_14.repaired binarisation.theorem_16.repaired
    binarisation.lemma_17.as_printed binarisation.theorem_21.as_printed binarisation.corollary_22.as_printed
    binarisation.theorem_24.as_printed binarisation.theorem_25.as_printed beyond.channel.keeps_value
    beyond.observed_reward.keeps_value general.bayes.dogmatic_prior"""


@pytest.mark.parametrize("name", FALSE)
def test_it_proves_no_false_claim(name):
    assert strength(FALSE[name].body, {}, FALSE[name].scope, A_LITTLE) is None


@pytest.mark.parametrize("id", THEOREMS.split())
def test_it_proves_no_near_miss(id):
    module, name = id.rsplit(".", 1)
    one = getattr(importlib.import_module(f"theorems.{module}"), name)
    assert [strength(one.body, options, one.scope, A_LITTLE) for options in one.fails_if.values()] == [None] * len(
        one.fails_if
    )


def test_a_side_condition_that_stays_open_has_its_line():
    @claim(scope=Scope(horizon=2))
    def body(w):
        m = w.horizon("m")
        yield term(m) >= 0
        yield 1 / term(100 - m) > 0

    result = check(body)
    assert result.strength == "bounded"
    assert f"that a divisor is not 0 (line {body.body.__code__.co_firstlineno + 4})" in result.reason


def test_a_fault_in_the_search_for_a_proof_leaves_the_bounded_check(monkeypatch):
    @claim(scope=Scope(horizon=2))
    def body(w):
        yield term(w.horizon("m")) >= 0

    monkeypatch.setattr("verifier.prove.unbounded.certificate.prove", lambda *_: {}["a key"])
    result = check(body)
    assert (result.verdict, result.strength) == ("proved", "bounded") and "KeyError" in result.reason


def test_the_scope_says_which_rewards_every_set_has():
    def body(w):
        w.environment("mu"), w.horizon("m")
        yield sum_over(w.rewards, lambda r: if_else(same(r, 1), 1, 0)) == 1

    result = check(claim(body))
    assert result.strength == "universal"
    assert "rewards in [0, 1], including 0 and 1" in result.scope["text"]

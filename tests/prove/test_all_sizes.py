"""No false claim, and no near miss of a theorem, gets a proof for all sizes."""

import importlib

import pytest
from prove.all_sizes import A_LITTLE, strength
from prove.false_claims import FALSE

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
    claim = getattr(importlib.import_module(f"theorems.{module}"), name)
    assert [strength(claim.body, options, claim.scope, A_LITTLE) for options in claim.fails_if.values()] == [
        None
    ] * len(claim.fails_if)

"""Induction on its own, with no bounded check before it to catch a false claim."""

import importlib

import pytest
from proof.false_claims import FALSE

from verifier.prove import induction
from verifier.tracing.opaque import OutOfReach

REACHED = {
    "binarisation.definition_01.well_formed": "universal",
    "binarisation.lemma_02.conditional": "universal",
    "binarisation.definition_05.closed": "universal",
    "binarisation.theorem_07.repaired": "universal",
    "binarisation.corollary_08.repaired": "universal",
    "binarisation.lemma_12.repaired": "all-horizons",
    "binarisation.theorem_16.repaired": "universal",
    "binarisation.lemma_17.as_printed": "universal",
    "binarisation.theorem_21.as_printed": "universal",
    "binarisation.corollary_22.as_printed": "universal",
    "binarisation.theorem_24.as_printed": "universal",
    "binarisation.theorem_25.as_printed": "universal",
    "beyond.channel.keeps_value": "universal",
    "beyond.observed_reward.keeps_value": "universal",
}


def shipped(id):
    module, name = id.rsplit(".", 1)
    return getattr(importlib.import_module(f"theorems.{module}"), name)


@pytest.mark.parametrize("name", FALSE)
def test_it_proves_no_false_claim(name):
    with pytest.raises(OutOfReach):
        induction.prove(FALSE[name].body, {}, FALSE[name].scope)


@pytest.mark.parametrize("id", REACHED)
def test_it_proves_a_theorem_and_none_of_its_near_misses(id):
    claim = shipped(id)
    assert induction.prove(claim.body, {}, claim.scope)[0] == REACHED[id]
    for options in claim.fails_if.values():
        with pytest.raises(OutOfReach):
            induction.prove(claim.body, options, claim.scope)

"""Lean accepts what the gate finds, and proves the same thing as the claim."""

import pytest

from theorems.binarisation import definition_06, definition_15, lemma_02, proposition_09, theorem_07, theorem_24
from theorems.cautions import memoryless
from theorems.textbook import bellman, loss
from verifier import V, claim
from verifier.gate.check import check
from verifier.lean.certificate import theorems
from verifier.lean.refutation import refutation
from verifier.lean.text import NotExported
from verifier.tracing.generic import statements

PROVED = [bellman.contraction, loss.singh_yee, lemma_02.conditional, theorem_07.repaired, theorem_24.as_printed]
REFUTED = [proposition_09.pomdp, proposition_09.pomdp_value, definition_06.as_printed, definition_15.as_printed]


@pytest.mark.parametrize("proved", PROVED, ids=lambda one: one.id)
def test_a_proof_is_accepted_and_fails_for_a_near_miss(objection, proved):
    certificate = check(proved).certificate
    first = {"statements": certificate["statements"][:1], "proof": certificate["proof"][:1]}
    assert objection(theorems(first)) == ""
    false = statements(proved.body, next(iter(proved.fails_if.values())), proved.scope).statements[0]
    true, own = first["statements"][0], {definition["name"] for definition in false["definitions"]}
    false["machines"] = true["machines"] | false["machines"]  # so that all that the proof names is defined
    false["definitions"] += [definition for definition in true["definitions"] if definition["name"] not in own]
    assert objection(theorems(first | {"statements": [false]})).startswith("Proofs/")


@pytest.mark.parametrize("refuted", REFUTED, ids=lambda one: one.id)
def test_a_refutation_is_accepted(objection, refuted):
    assert objection(refutation(check(refuted).witness)) == ""


def test_lean_applies_the_constructions(objection):
    source = refutation(check(lemma_02.joint).witness)
    assert "singleBit (mixture [((1 / 2), μ_1), ((1 / 2), μ_2)])" in source.statement[-1]
    assert objection(source) == ""


def test_a_counterexample_in_an_mdp_shows_that_its_values_solve_bellmans_equation(objection):
    witness = check(loss.singh_yee).near_misses[0].witness
    assert objection(refutation(witness)) == ""
    witness["systems"][0]["values"][0] = "1000"
    assert objection(refutation(witness))


def test_values_with_no_horizon_on_a_table_must_solve_bellmans_equation(objection):
    witness = check(memoryless.deterministic).witness
    assert objection(refutation(witness)) == ""
    _, _, (_, better, _) = witness["formula"][3][0][1]
    better["vector"][0][2] = "1000"
    assert objection(refutation(witness))


def test_a_value_with_no_horizon_on_histories_says_why_it_is_not_exported():
    @claim
    def endless(w):
        yield V(w.environment("mu"), w.policy("pi"), w.real("gamma", 0, below=1), None) >= 0

    with pytest.raises(NotExported, match="no limits"):
        theorems(check(endless).certificate)

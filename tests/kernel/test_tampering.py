"""Real certificates, each spoiled in one way. The kernel must accept the original and reject the copy."""

import ast
import copy
import json
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from theorems.binarisation import theorem_07
from theorems.classics import shaping
from theorems.textbook import bellman, loss
from verifier import check, kernel

CLAIMS = {
    "singh_yee": loss.singh_yee,
    "contraction": bellman.contraction,
    "theorem_07": theorem_07.repaired,
    "shaping": shaping.shifts_q,
}


@cache
def _original(name):
    return check(CLAIMS[name]).certificate


def certificate(name):
    return copy.deepcopy(_original(name))


def steps(proof):
    for step in proof:
        yield step
        for inner in [*(step[key] for key in ("proof", "base", "step") if key in step), *step.get("proofs", ())]:
            yield from steps(inner)


def terms(document):
    return [(step, i) for step in steps(document["proof"][0]) for i in range(len(step.get("terms", ())))]


def draw(document, ending):
    return next(one for one in document["statements"][0]["draws"] if one["name"].endswith(ending))


def rejected(document):
    try:
        kernel.check(document)
    except kernel.Rejected:
        return True
    return False


@pytest.mark.parametrize("name", CLAIMS)
def test_the_original_is_accepted(name):
    assert not rejected(certificate(name))


@pytest.mark.parametrize("name", CLAIMS)
def test_no_multiplier_may_change_its_sign(name):
    document = certificate(name)
    assert terms(document)
    for step, i in terms(document):
        times = step["terms"][i]["times"]
        step["terms"][i]["times"] = str(-Fraction(times)) if isinstance(times, str) else ["*", "-1", times]
        assert rejected(document) or kernel_finds_it_is_0(document, step, i)
        step["terms"][i]["times"] = times


def kernel_finds_it_is_0(document, step, i):
    """A fact can be 0 = 0 once a case has been rewritten. Then the term may go altogether."""
    term = step["terms"].pop(i)
    accepted = not rejected(document)
    step["terms"].insert(i, term)
    return accepted


def test_no_term_may_be_dropped():
    document = certificate("singh_yee")
    assert not any(kernel_finds_it_is_0(document, step, i) for step, i in terms(document))


def test_an_assumption_may_not_be_dropped():
    document = certificate("singh_yee")
    document["statements"][0]["assumptions"].clear()
    assert rejected(document)


def test_a_proof_cannot_bring_a_fact():
    document = certificate("singh_yee")
    goal = ["and", *(goal["formula"] for goal in document["statements"][0]["goals"])]
    document["statements"][0]["facts"] = {"given": goal}
    for proof in (
        [{"rule": "known", "fact": "given"}],
        [{"rule": "have", "name": "given", "formula": goal, "proof": []}, {"rule": "known", "fact": "given"}],
        [{"rule": "have", "name": "x", "formula": goal, "proof": [{"rule": "known", "fact": "x"}]}],
        [{"rule": "learn", "name": "given", "formula": goal}, {"rule": "known", "fact": "given"}],
    ):
        assert rejected({**document, "proof": [proof]})


@pytest.mark.parametrize(("name", "row"), [("contraction", "P"), ("shaping", "mu")])
def test_a_semimeasure_is_no_measure(name, row):
    document = certificate(name)
    draw(document, row)["semimeasure"] = True
    assert rejected(document)


def test_the_discount_may_not_be_1():
    document = certificate("singh_yee")
    gamma = draw(document, "gamma")
    gamma["at_most"] = gamma.pop("below")
    assert rejected(document)
    assert rejected(json.loads(json.dumps(document).replace("gamma.below", "gamma.at_most")))


def test_a_proof_fits_no_other_statement():
    for name in CLAIMS:
        for other in CLAIMS.keys() - {name}:
            assert rejected({**certificate(name), "proof": certificate(other)["proof"]})


def test_a_smaller_constant_is_not_proved():
    document = certificate("singh_yee")
    claim = json.dumps(document["statements"][0]["goals"][-1]["formula"])
    assert '"2"' in claim
    assert rejected(json.loads(json.dumps(document).replace(claim, claim.replace('"2"', '"19/10"'))))


def test_every_statement_needs_a_proof():
    document = certificate("contraction")
    assert rejected({**document, "statements": document["statements"] * 2})
    assert rejected({**document, "statements": [], "proof": []})
    assert rejected({**document, "format": 2})


def test_the_kernel_imports_only_the_standard_library():
    for file in Path(kernel.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= sys.stdlib_module_names
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 1 or node.module.partition(".")[0] in sys.stdlib_module_names

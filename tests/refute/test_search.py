"""The search refutes bounds that are only just false, with small fractions, and the same way every time."""

import os
import subprocess
import sys
from fractions import Fraction

import pytest
from refute.by_hand import BOUNDS

from theorems.textbook import bellman, difference, improvement, loss
from verifier import Mixture, Scope, V, Vstar, check, claim, log, maximum, replay, term
from verifier.language.binders import if_else
from verifier.refute.search import EXPECTING, QUICK, THOROUGH, Search
from verifier.refute.witness import witness
from verifier.tracing.tracer import Tracer

TIGHT = [
    *(bellman.contraction, bellman.span_contraction, improvement.rate),
    *(loss.residual, loss.singh_yee, loss.williams_baird, loss.from_q),
    *(difference.simulation, difference.trust_region),
]


def found(body, work=THOROUGH, scope=Scope(), **options):  # noqa: B008
    """The witness that a search alone leads to, with no prover and no solver."""
    run = Search(Tracer(body, options, scope)).counterexample(work)
    return run and witness("a claim", run.said, run.failed, {})


def numbers(document, name=None):
    rows = [row for key, draw in document["draws"].items() if name in (None, key) for _, row in draw.get("rows", ())]
    return [Fraction(x) for row in rows for x in (row if isinstance(row, list) else [row])]


@pytest.mark.parametrize("bound", TIGHT, ids=lambda bound: bound.id)
def test_nineteen_twentieths_of_a_tight_bound(bound):
    smaller = str(Fraction(bound.body.__defaults__[0]) * Fraction(19, 20))
    document = found(bound.body, scope=bound.scope, c=smaller)
    assert len(document["draws"]["M"]["states"]) <= 3
    assert max(x.denominator for x in numbers(document)) <= 100


@pytest.mark.parametrize("bound", BOUNDS)
def test_models_built_by_hand(bound):
    document = found(bound, c=term("19/20"))
    replay.check(document)
    assert max((x.denominator for x in numbers(document)), default=1) <= 100


@pytest.mark.parametrize("bound", BOUNDS)
def test_a_true_bound_is_left_alone(bound):
    assert found(bound, 4 * QUICK) is None


def test_hundreds_of_rows():
    def body(w):
        mu, nu, m = w.environment("mu"), w.environment("nu"), w.horizon("m", at_least=3)
        yield Vstar(Mixture({mu: "1/2", nu: "1/2"}), 1, m) >= "11/40" * (Vstar(mu, 1, m) + Vstar(nu, 1, m))

    assert found(body, EXPECTING)


def test_a_tie_is_found_by_solving_for_it():
    def body(w):
        x, y = w.real("x", 1, 2), w.real("y")
        yield 7 * x * y != 22 * x + 3

    document = found(body)
    (x,), (y,) = numbers(document, "x"), numbers(document, "y")
    assert 7 * x * y == 22 * x + 3


def test_a_narrow_peak_behind_a_logarithm_and_a_branch():
    def body(w):
        p, q = w.real("p", above=0, below=1), w.real("q", above=0, below=1)
        yield if_else(q > p, -p * log(p) - maximum(q - "2/5", "2/5" - q), 0) <= "0.367"

    document = found(body)
    assert abs(numbers(document, "p")[0] - Fraction(37, 100)) < Fraction(3, 100)


def test_deterministic_draws_stay_deterministic():

    def body(w):
        mu, pi = w.environment("mu", deterministic=True), w.policy("pi", deterministic=True)
        yield V(mu, pi, "1/2", 3) != "9/8"

    document = found(body)
    assert {branch[2] for rows in document["environments"]["mu"]["steps"].values() for branch in rows["0"]} == {"1"}


def test_code_that_looks_at_its_numbers_is_sampled():
    def body(w):
        x = w.real("x", 0, 1)
        yield term(1 if x.expr > 0 else 0) == 0

    assert numbers(found(body))[0] > 0


def test_rounding_errors_refute_nothing():
    def body(w):
        x = w.real("x")
        yield (x + 10**17) - 10**17 == x

    assert found(body) is None
    assert check(claim(body)).verdict == "proved"


def test_the_witness_is_the_same_under_any_hash_seed():
    program = (
        "import json; from theorems.textbook import loss; from verifier import check, claim\n"
        "print(json.dumps(check(claim(lambda w: loss.from_q.body(w, '19/10'), expect='refuted')).witness))"
    )
    texts = {
        subprocess.check_output([sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    }
    assert len(texts) == 1 and b'"M.gamma"' in texts.pop()

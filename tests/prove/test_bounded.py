"""The bounded check, on claims that fail only where sampling does not look, so that the provers alone must notice."""

from fractions import Fraction
from itertools import product
from unittest.mock import patch

import pytest

from verifier import Environment, P, Policy, Scope, V, check, claim, rule, term
from verifier.decide.smt import Solver
from verifier.errors import IllFormed
from verifier.gate.citations import settle_citations
from verifier.language import cases
from verifier.prove import bounded
from verifier.prove.result import STRENGTHS, Result

RARE = Fraction(37, 101)
TINY = Scope(actions=1, observations=1, rewards=2, horizon=2)


def verdict(body):
    return check(claim(scope=TINY)(body)).verdict


def apart(w):
    return (w.real("x") - RARE) ** 2 + 2 - w.horizon() > 0


@claim(scope=Scope(horizon=1))
def in_a_narrower_scope(w):
    yield apart(w)


@claim(scope=TINY)
def under_an_assumption(w):
    w.assume(w.real("x") > 1)
    yield apart(w)


@claim(scope=TINY)
def in_other_cases(w):
    w.assume(term(w.horizon()) == 1)
    yield apart(w)


@claim(scope=TINY)
def of_another_draw(w):
    yield (w.real("x", 1) - RARE) ** 2 > 0


@pytest.mark.parametrize("lemma", [in_a_narrower_scope, under_an_assumption, in_other_cases, of_another_draw])
def test_a_lemma_gives_only_what_was_checked(lemma):
    def body(w):
        w.cite(lemma)
        yield apart(w)

    assert (check(lemma).verdict, verdict(body)) == ("proved", "refuted")


def test_a_proof_from_a_false_lemma_does_not_stand():
    lemma = claim(scope=TINY)(apart)

    def body(w):
        w.cite(lemma)
        yield apart(w)

    result = check(claim(scope=TINY)(body))
    assert (result.verdict, result.strength, f"it cites {lemma.id}" in result.reason) == ("undecided", None, True)


def test_a_lemma_that_looks_at_a_symbol_gives_nothing():
    @claim(scope=TINY)
    def lemma(w):
        try:
            bool(w.real("x").evaluate())
        except Exception:
            yield apart(w)
        yield term(0) == 0

    def body(w):
        w.cite(lemma)
        yield apart(w)

    assert verdict(body) == "refuted"


def test_what_fails_only_at_an_irrational_point_is_undecided():
    assert verdict(lambda w: w.real("x") ** 2 != 2) == "undecided"
    assert verdict(lambda w: 0 * (1 / (w.real("x") ** 2 - 2)) == 0) == "undecided"


def test_too_many_cases_are_undecided():
    with patch.object(cases, "MAX_CASES", 5):
        assert verdict(lambda w: term(w.choice("m", range(3)) * w.choice("n", range(3))) < 4) == "undecided"


def test_running_out_of_samples_does_not_end_the_cases():
    with patch.object(bounded, "MAX_SAMPLES", 0):
        assert verdict(lambda w: term(w.choice("n", range(3))) < 2) == "refuted"


def test_assumptions_must_be_met_in_a_case_that_asserts_something():
    def body(w):
        x = w.real("x", 0, 1)
        if w.choice("silent", (True, False)):
            w.assume(1 / (x * x - x + Fraction(2, 7)) > 0)
        else:
            w.assume(x * x < 0)
            yield x == 7

    assert "meets the claim's assumptions" in check(claim(body)).reason


@pytest.mark.parametrize("order", [(True, False), (False, True)])
def test_assumptions_that_may_be_contradictory_prove_nothing(order):
    def body(w):
        x = w.real("x")
        w.assume((x * x < 0) & (x > 0) if w.choice("hard", order) else x * x < 0)
        yield x == x

    with patch.object(Solver, "solve", lambda _, fact: None if fact.op == "and" else False):
        assert verdict(body) == "undecided"


def test_a_false_assumption_must_be_well_defined():
    def body(w):
        x = w.real("x")
        if w.choice("divides", (False, True)):
            w.assume(0 * (1 / (x - RARE)) > 1)
        yield x == x

    assert "a divisor is 0" in check(claim(body)).reason


def test_a_reciprocal_does_not_vouch_for_its_own_divisor():
    def body(w):
        x = w.real("x", 0, 1) - RARE
        w.assume(1 / x > 0)
        yield x > 0

    def plain(w):
        w.assume(1 / w.real("x") > 0)
        yield w.real("x") > 0

    assert verdict(body) == verdict(plain) == "error"


@rule
def divided(b, x):
    yield b.but(reward=b.reward / (x - RARE), shown=b.shown)


@pytest.mark.parametrize("excluded", [False, True])
def test_a_divisor_is_checked_again_where_its_assumption_is_gone(excluded):
    def body(w):
        x, mu, careful = w.real("x"), w.environment("mu"), w.choice("careful", (True, False))
        value = V(divided(mu, x), Policy.always(0), 1, 1)
        if careful:
            w.assume(x > 1)
            w.assume(0 * value == int(excluded))
        yield value == value

    assert verdict(body) == "error"


def test_code_that_tells_a_symbol_from_a_number_is_run_on_numbers_too():
    assert verdict(lambda w: term(int(hasattr(w.real("x").evaluate(), "serial"))) == 1) == "refuted"


def test_a_list_of_drawn_branches_in_any_case_leaves_the_claim_open():
    def body(w):
        if w.choice("drawn", (True, False)):
            mu, x = w.environment("mu"), w.real("x")
            w.assume(x > 0)
            yield P(Environment(mu.actions, {(): 1}, lambda s, a: mu.step(s, a)), [(0, 0, 1)]) * x / x >= 0
        yield term(0) == 0

    assert verdict(body) == "undecided"


def test_every_case_is_run_once():
    def run(case):
        size = case.pick(cases.SizeOf("states", ""), 3)
        return tuple(case.pick(place, 2) for place in range(size))

    expected = [picks for size in range(3) for picks in product(range(2), repeat=size)]
    assert sorted(map(run, cases.cases())) == sorted(expected)


def test_a_choice_may_not_gain_or_lose_options():
    for later in 2, 4:
        every = cases.cases()
        next(every).pick("n", 3)
        with pytest.raises(IllFormed, match="deterministic"):
            next(every).pick("n", later)
    with pytest.raises(IllFormed, match="deterministic"):
        cases.Case({"n": 2}).pick("n", 2)


def result(id, strength, *cites):
    return Result("proved" if strength else "refuted", strength, {"text": f"scope of {id}"}, cites=list(cites), id=id)


@pytest.mark.parametrize("strengths", list(product(STRENGTHS, repeat=3)), ids="-".join)
def test_a_chain_of_citations_is_as_strong_as_its_weakest_link(strengths):
    chain = [result("a", strengths[0], "b"), result("b", strengths[1], "c"), result("c", strengths[2])]
    settle_citations(chain)
    assert [r.verdict for r in chain] == ["proved"] * 3
    assert [r.strength for r in chain] == [min(strengths[i:], key=STRENGTHS.index) for i in range(3)]
    assert chain[0].scope["text"].startswith("scope of a")
    assert ("scope of c" in chain[0].scope["text"]) == (strengths[2] != "universal")


def test_nothing_rests_on_a_circle_or_on_what_is_not_proved():
    links = {"a": "b", "b": "a", "c": "a", "d": "fg", "e": "d", "f": ""}
    results = [*(result(id, "bounded", *cites) for id, cites in links.items()), result("g", None)]
    settle_citations(results)
    assert [(r.verdict, r.strength) for r in results] == [
        *[("undecided", None)] * 5,
        ("proved", "bounded"),
        ("refuted", None),
    ]

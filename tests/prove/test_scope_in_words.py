"""The printed scope covers no case that was left unchecked."""

import verifier as v

PAYS, GO = v.iid({0: {1: 1}}), v.Policy.always(0)


def checked(body):
    return v.check(v.claim(body))


def test_a_limit_is_printed_though_all_its_cases_are_ruled_out():
    def body(w):
        d = w.choice("d", [1, 2])
        m = w.horizon("m", checked_to=1 if d == 2 else None)
        w.assume(v.term(m) >= d)
        yield v.V(PAYS, GO, 1, m) <= m // d

    assert "m only up to 1 where d = 2" in checked(body).scope["text"]


def test_a_size_that_only_excluded_cases_draw_makes_a_proof_bounded():
    def body(w):
        if w.choice("is_long", [False, True]):
            w.assume(v.term(m := w.horizon("m")) >= 100)
            yield v.V(PAYS, GO, 1, m) == 0
        yield v.V(PAYS, GO, 1, 1) == 1

    assert checked(body).strength == "bounded"


def test_a_least_horizon_may_depend_on_the_case():
    def body(w):
        d = w.choice("d", [3, 1])
        pasts = w.histories(before=20 * (w.horizon("m", at_least=d) - d) + 1, actions=[0, 1])
        yield v.sum_over(pasts, lambda h: 1) == 1

    assert checked(body).verdict == "undecided"


def test_options_that_depend_on_the_case_are_said_to():
    def body(w):
        a = w.choice("a", [0, 1])
        yield v.term(w.choice("k", [a, a + 10]) % 10) == a

    assert "k in a set that depends on the case" in checked(body).scope["text"]


def test_a_stationary_distribution_has_no_statement_for_all_sizes():
    def body(w):
        pi = w.policy("pi", on=(M := w.mdp("M")))
        w.assume(v.unichain(M, pi))
        yield v.stationary(M, pi) >= 0

    assert "kernel" not in v.check(v.claim(body, scope=v.Scope(states=1))).reason


def test_a_draw_whose_range_depends_on_the_case_says_so():
    result = checked(lambda w: w.real("x", 0, m := w.horizon("m")) <= m)
    assert result.draws["x"] == "real in [0, 3] in the case shown"
    assert "what x ranges over depends on the case" in result.scope["text"]


def test_a_draw_names_the_values_that_the_claim_fixes():
    def body(w):
        yield v.term(w.map("phi", [0, 1])(0) + w.action("a", [0]) + w.action("b", [1])) <= 2

    assert checked(body).draws == {"phi": "map into {0, 1}", "a": "action in {0}", "b": "action in {1}"}


def test_the_assumptions_of_every_case_are_listed():
    def body(w):
        x, kind = w.real("x", 0, 1), w.choice("kind", ["none", "half", "whole"])
        if kind == "none":
            w.assume(v.term(0) > 1, "never")
        elif kind == "half":
            w.assume(2 * x <= 1)
        else:
            w.assume(x <= 1)
        yield x <= {"half": "1/2", "whole": 1}[kind]

    assert [assumed["name"] for assumed in checked(body).assumptions] == ["never", "", ""]

"""Each rule, used rightly and then with the one condition broken that keeps it sound."""

import pytest

from verifier import kernel

S, T = ["set", "S"], ["set", "T"]
DRAWS = [
    {"name": "S", "is": "set"},
    {"name": "T", "is": "set", "at_least": "0"},
    {"name": "p", "is": "row", "of": [], "over": [S]},
    {"name": "f", "is": "function", "of": ["any"]},
    {"name": "b", "is": "function", "of": ["any"], "at_least": "0", "at_most": "1"},
    {"name": "c", "is": "function", "at_least": "0"},
    {"name": "d", "is": "function"},
    {"name": "s", "is": "function", "values": S},
]
X, Y = ["var", "x"], ["var", "y"]
NOTHING = {"rule": "sum", "terms": []}


def app(name, *args):
    return ["app", name, *args]


C, D = app("c"), app("d")


def add(*terms, **more):
    return {"rule": "sum", "terms": [{"times": t, "facts": list(facts)} for t, *facts in terms], **more}


def accepted(goal, *proof, assume=(), define=()):
    statement = {
        "draws": DRAWS,
        "definitions": list(define),
        "assumptions": [{"formula": one} for one in assume],
        "goals": [{"formula": goal}],
    }
    try:
        kernel.check({"format": 1, "statements": [statement], "proof": [[{"rule": "both", "proofs": [list(proof)]}]]})
    except kernel.Rejected:
        return False
    return True


def test_a_sum_keeps_signs_and_strictness():
    assert accepted([">=", C, "0"], add(["1", ["c.at_least"]]))
    assert not accepted([">", C, "0"], add(["1", ["c.at_least"]]))
    assert not accepted(["==", C, "0"], add(["1", ["c.at_least"]]))
    assert not accepted(["<=", C, "0"], add(["-1", ["c.at_least"]]))
    assert not accepted([">=", ["*", D, C], "0"], add([D, ["c.at_least"]]))
    assert not accepted([">", "0", "0"], add(["0"]))


def test_a_goal_is_scaled_only_by_what_is_positive():
    proof = add(["1", ["assumption.0"]], scale=[["assumption.1"]])
    assert accepted([">=", D, "0"], proof, assume=[[">=", ["*", C, D], "0"], [">", C, "0"]])
    assert not accepted([">=", D, "0"], proof, assume=[[">=", ["*", C, D], "0"], [">=", C, "0"]])


def test_an_instance_lies_in_its_domain():
    assert accepted([">=", app("p", app("s")), "0"], add(["1", ["p.sign", app("s")]]))
    assert not accepted([">=", app("s"), "0"], add(["1", ["T.at_least", app("s")]]))
    assert not accepted([">=", D, "0"], add(["1", ["natural", D]]))
    assert not accepted([">=", "-1", "0"], add(["1", ["natural", "-1"]]))
    half = {"rule": "apply", "name": "h", "fact": "whole", "with": ["1/2"], "proof": [add(["1/2"])]}
    assert not accepted([">=", "1/2", "1"], half, {"rule": "known", "fact": "h"})


def test_a_premise_is_proved():
    goal = ["==", ["*", D, ["/", "1", D]], "1"]
    assert not accepted(goal, add(["1", ["quotient", D]]))
    step = {
        "rule": "apply",
        "name": "q",
        "fact": "quotient",
        "with": [D],
        "proof": [{"rule": "known", "fact": "assumption.0"}],
    }
    assert accepted(goal, step, {"rule": "known", "fact": "q"}, assume=[["!=", D, "0"]])
    assert not accepted(goal, step, {"rule": "known", "fact": "q"}, assume=[["!=", C, "0"]])


def test_a_fixed_constant_is_new():
    goal = ["forall", [["x", "any"]], [">=", X, "0"]]
    assert not accepted(goal, {"rule": "fix", "names": ["c"]}, add(["1", ["c.at_least"]]))
    inner = [{"rule": "obtain", "name": "o", "fact": "assumption.0", "names": ["k"]}, {"rule": "known", "fact": "o"}]
    leak = {"rule": "have", "name": "l", "formula": [">=", app("k"), "0"], "proof": inner}
    proof = leak, {"rule": "fix", "names": ["k"]}, {"rule": "known", "fact": "l"}
    assert not accepted(goal, *proof, assume=[["exists", [["x", "any"]], [">=", X, "0"]]])


def test_what_exists_depends_on_what_came_before():
    every = ["forall", [["x", "any"]], ["exists", [["y", "any"]], ["==", Y, X]]]
    goal = ["exists", [["y", "any"]], ["forall", [["x", "any"]], ["==", Y, X]]]
    obtain = {"rule": "obtain", "name": "o", "fact": "assumption.0", "names": ["g"]}
    for witness in app("g"), app("g", X), app("g", "0"):
        proof = (
            obtain,
            {"rule": "witness", "with": [witness]},
            {"rule": "fix", "names": ["k"]},
            add(["1", ["o", app("k")]]),
        )
        assert not accepted(goal, *proof, assume=[every])


def test_every_case_is_proved():
    split = {"rule": "cases", "name": "h", "formula": [">=", D, "0"], "proofs": [[{"rule": "known", "fact": "h"}]]}
    assert not accepted([">=", D, "0"], split)


@pytest.mark.parametrize(("domain", "holds"), [("nat", True), ("int", False), ("any", False)])
def test_induction_starts_at_the_bottom(domain, holds):
    step = {"rule": "induction", "name": "ih", "names": ["n"], "base": [NOTHING], "step": [add(["1", ["ih"]], ["1"])]}
    assert accepted(["forall", [["x", domain]], [">=", X, "0"]], step) == holds


def test_the_hypothesis_is_not_known_in_the_base():
    known = [add(["1", ["ih"]])]
    step = {"rule": "induction", "name": "ih", "names": ["n"], "base": known, "step": known}
    assert not accepted(["forall", [["x", "nat"]], [">=", D, "0"]], step)


@pytest.mark.parametrize(("function", "holds"), [("b", True), ("f", False)])
def test_only_a_bounded_term_has_a_supremum(function, holds):
    sup = ["sup", [["x", "any"]], app(function, X)]
    proof = {"rule": "supremum", "name": "m", "term": sup}, add(["1", ["m.bound", D]])
    assert accepted([">=", sup, app(function, D)], *proof) == holds


@pytest.mark.parametrize(("domain", "holds"), [(S, True), ("any", False)])
def test_only_a_finite_supremum_is_attained(domain, holds):
    sup = ["sup", [["x", domain]], app("b", X)]
    proof = {"rule": "supremum", "name": "m", "term": sup}, {"rule": "known", "fact": "m.best"}
    assert accepted(["exists", [["x", domain]], ["==", sup, app("b", X)]], *proof) == holds


@pytest.mark.parametrize(("point", "holds"), [(app("s"), True), (D, False), ("0", False)])
def test_a_sum_collapses_only_on_a_member(point, holds):
    assert (
        accepted(["==", ["sum", [["x", S]], ["if", ["==", X, point], app("f", X), "0"]], app("f", point)], NOTHING)
        == holds
    )


def test_sums_are_finite_and_keep_their_sets():
    assert not accepted(["==", *(["sum", [["x", one]], "1"] for one in (S, T))], NOTHING)
    assert not accepted(["==", ["sum", [["x", "any"]], ["if", ["==", X, D], "1", "0"]], "1"], NOTHING)
    square = ["*", *[["sum", [["x", S]], app("f", X)]] * 2]
    assert not accepted(["==", square, ["sum", [["x", S]], ["*", app("f", X), app("f", X)]]], NOTHING)


def test_a_mean_does_not_leave_the_sum_that_its_row_depends_on():
    inner = ["mean", [["y", "any"]], ["just", X], Y]
    term = ["sum", [["x", S]], inner]
    assert not accepted(["==", "0", "0"], {"rule": "swap", "name": "w", "term": term}, NOTHING)
    assert not accepted(["==", "0", "0"], {"rule": "swap", "name": "w", "term": term, "over": [["x", S]]}, NOTHING)
    one, other = (
        ["sum", [a], ["sum", [b], app("f", ["+", X, Y])]] for a, b in ((["x", S], ["y", T]), (["y", T], ["x", S]))
    )
    assert accepted(["==", one, other], {"rule": "swap", "name": "w", "term": one}, {"rule": "known", "fact": "w"})


@pytest.mark.parametrize(
    ("pattern", "argument", "holds"), [(["more", X], X, True), (X, X, False), (["more", X], ["+", X, "1"], False)]
)
def test_a_recursion_ends(pattern, argument, holds):
    definition = {"name": "g", "clauses": [[[pattern], ["+", "1", app("g", argument)]]]}
    assert accepted(["==", "0", "0"], NOTHING, define=[definition]) == holds


def test_a_clause_waits_for_those_before_it():
    definition = {"name": "g", "clauses": [[["0"], "5"], [[X], "7"]]}
    assert accepted(["==", app("g", "1"), "7"], NOTHING, define=[definition])
    assert not accepted(["==", app("g", D), "7"], NOTHING, define=[definition])


@pytest.mark.parametrize(
    ("rate", "weight", "reward", "holds"),
    [("1/2", "1", "1", True), ("1", "1", "1", False), ("1/2", "2", "1", False), ("1/2", "1", X, False)],
)
def test_a_fixed_point_is_one_of_a_contraction(rate, weight, reward, holds):
    member = {"name": "W", "over": [["x", "any"]], "reward": reward, "next": ["*", weight, ["just", app("W", X)]]}
    definition = {"name": "W", "is": "fixed point", "rate": rate, "members": [member]}
    fix = {"rule": "fix", "names": ["k"]}
    conditions = [[add([rate])], [add(["1/2"])], [fix, add([weight])], [fix, NOTHING]]
    step = {"rule": "apply", "name": "e", "fact": "W.equation", "proof": [{"rule": "both", "proofs": conditions}]}
    assert accepted(["==", "0", "0"], step, NOTHING, define=[definition]) == holds

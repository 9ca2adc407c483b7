"""Certificates for false statements that rely on something ill formed, and what replay says that it accepted."""

import json

import pytest

from tests.kernel.test_rules import NOTHING, X, Y, accepted, add, app
from verifier.cli.accepted import of_certificate
from verifier.cli.witnesses import replay_files

FALSE, TRUE = [">", "0", "0"], ["==", "0", "0"]
ANY_X = [["x", "any"]]
A_NATURAL = {
    "rule": "have",
    "name": "e",
    "formula": ["exists", [["n", "nat"]], TRUE],
    "proof": [{"rule": "witness", "with": ["0"]}, NOTHING],
}


def fix(name):
    return {"rule": "fix", "names": [name]}


def obtain(name):
    return {"rule": "obtain", "name": "o", "fact": "e", "names": [name]}


def test_a_tag_is_no_variable():
    lemma = ["forall", ANY_X, ["==", ["if", ["==", ["make", X], ["make", "1"]], "1", "0"], "0"]]
    have = {"rule": "have", "name": "l", "formula": lemma, "proof": [fix("k"), NOTHING]}
    use = {"rule": "apply", "name": "m", "fact": "l", "with": ["1"]}
    assert not accepted(FALSE, have, use, add(["-1", ["m"]], ["1"]))


def test_a_new_name_is_no_variable():
    goal = ["forall", ANY_X, ["exists", [["y", "any"]], [">=", X, "0"]]]
    witness = {"rule": "witness", "with": ["5"]}
    assert not accepted(goal, A_NATURAL, obtain("5"), fix(Y), witness, add(["1", ["natural", app("5")]]))


def test_an_object_is_no_term():
    proof = [obtain("k"), add(["1", ["natural", app("k")]])]
    leak = {"rule": "have", "name": "l", "formula": [">=", {"app": 0, "k": 0}, "0"], "proof": proof}
    assert not accepted(["forall", ANY_X, [">=", X, "0"]], A_NATURAL, leak, fix("k"), add(["1", ["l"]]))


@pytest.mark.parametrize(("option", "holds"), [("1", True), (app("W"), False)])
def test_a_fixed_point_does_not_choose_among_its_own_values(option, holds):
    member = {"name": "W", "over": [], "choose": [["x", ["list", option]]], "reward": ["+", X, "1"], "next": ["+"]}
    definition = {"name": "W", "is": "fixed point", "rate": "0", "members": [member]}
    assert accepted(TRUE, NOTHING, define=[definition]) == holds


@pytest.mark.parametrize(("domain", "holds"), [(["set", "S"], True), ("nat", False)])
def test_only_finite_sums_change_places(domain, holds):
    one, other = (["sum", [[a, domain]], ["sum", [[b, domain]], app("f", ["-", X, Y])]] for a, b in ("xy", "yx"))
    proof = {"rule": "swap", "name": "w", "term": one}, {"rule": "known", "fact": "w"}
    assert accepted(["==", one, other], *proof) == holds


@pytest.mark.parametrize(
    ("members", "holds"),
    [
        (["1", "2"], True),
        ([["make", "t", "1"], ["make", "t", "2"]], True),
        (["1", "1"], False),
        ([["make", "t", "1"], ["make", "t", "2/2"]], False),
        (["2", ["+", "1", "1"]], False),
        ([app("f", "0"), app("f", "1")], False),
    ],
)
def test_the_members_of_a_list_are_distinct(members, holds):
    assert accepted(["==", ["sum", [["x", ["list", *members]]], "1"], "2"], NOTHING) == holds


def test_a_printed_name_cannot_be_taken_for_something_else():
    statement = {
        "draws": [{"name": "x", "is": "function"}],
        "definitions": [{"name": "abs", "clauses": [[[X], app("x")]]}],
        "assumptions": [],
        "goals": [{"formula": ["forall", [["x", ["set", "nat"]]], [">=", app("abs", X), app("x")]]}],
    }
    assert list(of_certificate({"statements": [statement]}))[2:] == [
        '  where "abs"(x) = constant(x)',
        '  then forall(x in "nat": "abs"(x) >= constant(x))',
    ]


def test_no_part_of_a_formula_is_ignored():
    assert not accepted(["not", [">", "0", "1"], TRUE], add(["1"]))
    assert not accepted(["implies", TRUE, TRUE, FALSE], {"rule": "assume", "name": "h"}, NOTHING)


def test_replay_prints_what_was_checked_and_not_what_the_file_says_of_itself(tmp_path, capsys):
    statement = {
        "draws": [{"name": "c", "is": "function", "at_least": "1"}],
        "definitions": [{"name": "g", "clauses": [[[X], ["*", "2", X]]]}],
        "assumptions": [{"formula": FALSE}],
        "goals": [{"formula": ["<", app("g", app("c")), "0"], "says": "V* bounds every value"}],
    }
    proof = [{"rule": "contradict", "name": "h"}, add(["1", ["assumption.0"]])]
    files = {
        "proof.json": {"format": 1, "claim": "bound", "statements": [statement], "proof": [proof]},
        "witness.json": {"format": 1, "environments": {}, "policies": {}, "assumptions": [TRUE], "formula": FALSE},
    }
    for name, document in files.items():
        (tmp_path / name).write_text(json.dumps(document))
    assert replay_files([tmp_path / name for name in files], as_json=False) == 0
    assert [line.strip().removeprefix(f"{tmp_path}/") for line in capsys.readouterr().out.splitlines()] == [
        "proof.json: holds",
        "statement 1 of 1 is proved:",
        "for every c in any",
        "where g(x) = 2 * x",
        "given c >= 1",
        "given 0 > 0",
        "then g(c) < 0",
        "witness.json: holds",
        "true: 0 == 0",
        "false: 0 > 0",
    ]

import json
import os
import subprocess
import sys
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier.analysis.valuation import valuation
from verifier.analysis.visibility import seeing
from verifier.cli.progress import progress
from verifier.core.policy import Policy
from verifier.formats.binarised import binarise
from verifier.formats.json_model import read_json_model, write_json_model
from verifier.scalars.conversion import named
from verifier.scalars.symbolic import exact, substitute


def test_value_prints_the_fraction_a_decimal_and_all_optimal_actions(exactrl, fixtures):
    out = exactrl("value", fixtures / "harvest.mdp", "--discount", "0.3").out
    assert "discount 3/10" in out and "value: 10/7\n" in out and "1.42857142857143" in out and "action: pick" in out
    tie = exactrl.json("value", fixtures / "harvest.mdp")
    assert tie["optimal_actions"] == [{"start": "green", "actions": ["pick", "wait"]}]
    assert exactrl.value(fixtures / "pump.pomdp", "--horizon", 0) == "0"


@pytest.mark.parametrize("name", ["gamma", "S", "γ"])
def test_a_name_as_the_discount_is_a_symbol(exactrl, fixtures, name):
    arguments = fixtures / "harvest.mdp", "--discount", name, "--horizon", 2
    assert exactrl.value(*arguments, "--policy", "uniform") == f"{name} + 1/2"


def test_the_optimum_over_all_discounts_is_given_range_by_range(exactrl, fixtures):
    answer = exactrl.json("value", fixtures / "harvest.mdp", "--discount", "g")
    ranges = [(r["from"], r["to"], r["optimal_actions"][0]["actions"]) for r in answer["ranges"]]
    assert ranges == [("0", "1/2", ["pick"]), ("1/2", "1", ["wait"])]
    assert answer["ranges"][0]["value"] == "1/(1 - g)" and answer["value"].startswith("Max(")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["value", "harvest.mdp", "--discount", "1"], "--horizon"),
        (["value", "harvest.mdp", "--discount", "1", "--policy", "uniform"], "--horizon"),
        (["value", "pump.pomdp", "--discount", "1"], "--horizon"),
        (["value", "pump.pomdp", "--discount", "g"], "--horizon"),
        (["value", "pump.pomdp", "--within", "0"], "--within"),
        (["audit", "pump.pomdp", "--within", "a%"], "--within"),
        (["audit", "pump.pomdp", "--discount", "1"], "--horizon"),
        (["value", "harvest.mdp", "--discount", "1.5"], "between 0 and 1"),
        (["value", "harvest.mdp", "--discount", 'len("abc")'], "not a number"),
        (["value", "harvest.mdp", "--horizon", "-1"], "--horizon"),
        (["value", "pump.pomdp", "--horizon", "30", "--discount", "g", "--max-beliefs", "1000"], "--max-beliefs"),
        (["value", "pump.pomdp", "--horizon", "5", "--discount", "g", "--max-work", "10"], "--max-work"),
        (["audit", "harvest.mdp", "--discount", "g"], "a number"),
        (["value", "absent.pomdp"], "cannot read absent.pomdp"),
    ],
)
def test_what_cannot_be_computed_says_what_to_ask(exactrl, fixtures, monkeypatch, arguments, advice):
    monkeypatch.chdir(fixtures)
    assert advice in exactrl.refusal(*arguments)


def test_a_very_long_value_is_printed_whole(exactrl, write):
    path = write("discount: 1e-100 states: 1 actions: 1 T: 0 identity R: * : * : * 1")
    assert exactrl.value(path, "--horizon", 51) == "1" + ("0" * 99 + "1") * 50 + "/1" + "0" * 5000


def test_numbers_need_no_sympy(fixtures):
    script = (
        "import sys, atexit; atexit.register(lambda: print('sympy' in sys.modules)); import verifier.cli as c; c.main()"
    )
    command = [sys.executable, "-c", script, "audit", fixtures / "pump.pomdp", "--horizon", "2"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("\nFalse\n")


def test_audit_shows_the_witness_by_name(exactrl, fixtures):
    arguments = fixtures / "pump.pomdp", "--horizon", 4
    answer = exactrl.json("audit", *arguments)
    assert answer["reward_independent"] is False and answer["witness"]["length"] == 1
    assert answer["witness"]["histories"][1] == [{"action": "run", "observation": "quiet", "reward": "2"}]
    assert answer["values"] == {s: exactrl.value(*arguments, "--sees", s) for s in ("nothing", "bit", "reward")}
    assert F(answer["values"]["nothing"]) < F(answer["values"]["bit"]) < F(answer["values"]["reward"])
    assert "\nNo: " in exactrl("audit", *arguments).out
    assert "\nNo guarantee: " in exactrl("audit", arguments[0], "--horizon", 1).out
    assert "\nYes: " in exactrl("audit", fixtures / "harvest.mdp").out


def test_an_audit_that_runs_out_of_work_says_so(exactrl, fixtures):
    arguments = "audit", fixtures / "pump.pomdp", "--horizon", 1, "--max-work", 1
    assert exactrl.json(*arguments)["reward_independent"] is None
    assert "Not decided" in exactrl(*arguments).out


@st.composite
def models(draw):
    """Small JSON models: MDPs and POMDPs, some with missing mass or a constant reward."""
    states, hidden, partial = range(draw(st.integers(1, 3))), draw(st.booleans()), draw(st.booleans())
    rewards = st.sampled_from(draw(st.sampled_from([[7], [2, 3], [-5, -1], [-1, 0, "1/2", 4]])))
    branch = st.tuples(st.sampled_from(states), rewards, *[st.sampled_from("xy")] * hidden)

    def row():
        branches = draw(st.lists(branch, min_size=1, max_size=3))
        return [[f"1/{len(branches) + partial * draw(st.booleans())}", *rest] for rest in branches]

    model = {
        "format": 1,
        "actions": ["a", "b"],
        "observations": ["x", "y"] if hidden else None,
        "semimeasure": partial,
        "start": {state: f"1/{len(states) + partial}" for state in states[: draw(st.integers(1, 3)) if partial else 3]},
        "transitions": {state: {"a": row(), "b": row()} for state in states},
    }
    return read_json_model(json.dumps(model), "m")


@given(models(), st.sampled_from([3, None]), st.booleans())
def test_the_binarised_value_scaled_back_is_the_value_of_seeing_a_bit(model, horizon, uniform):
    bits, rate = read_json_model(write_json_model(binarise(model)), "bits"), exact("2/3")
    policy = Policy.uniform("ab") if uniform or (horizon is None and model.observations) else None
    found = valuation(seeing(bits.environment, bits.sees), policy, rate, horizon).value
    expected = valuation(seeing(model.environment, "bit"), policy, rate, horizon).value
    assert bits.rescaling.original_value(found, rate, horizon) == expected
    assert {b.reward for s in bits.states for a in "ab" for b in bits.environment.step(s, a)} <= {0, 1}


@given(models(), st.sampled_from([1, 4, None]))
def test_the_optimum_in_a_symbol_agrees_with_the_optimum_at_each_discount(model, horizon):
    environment, horizon = seeing(model.environment, "nothing"), horizon or (3 if model.observations else None)
    symbolic = valuation(environment, None, named("g"), horizon)
    for rate in (exact(k) / 12 for k in range(12)):
        numeric = valuation(environment, None, rate, horizon)
        assert substitute([symbolic.value], lambda _, rate=rate: rate) == [numeric.value]
        around = [r.actions for r in symbolic.ranges if r.low.near(9) <= rate <= r.high.near(9)] or [symbolic.actions]
        assert all(set(best) <= set(numeric.actions[seen]) for actions in around for seen, best in actions.items())


def test_binarise_never_overwrites_its_input(exactrl, fixtures, write, tmp_path):
    before = (fixtures / "pump_binarised.json").read_bytes()
    path, link = write(before, "audit.json"), tmp_path / "link.json"
    link.symlink_to(path)
    assert "overwrite" in exactrl.refusal("binarise", path, "-o", path)
    assert "overwrite" in exactrl.refusal("binarise", link, "-o", tmp_path / "new" / ".." / "audit.json")
    assert "overwrite" in exactrl.refusal("audit", path, "--horizon", 1, "--out", tmp_path)
    assert ".json" in exactrl.refusal("binarise", path, "-o", tmp_path / "other.pomdp")
    assert path.read_bytes() == before


def test_an_interrupt_leaves_the_earlier_file_whole(exactrl, fixtures, write, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = write(earlier := (fixtures / "pump_binarised.json").read_text() + "\n\n", "bits.json")
    monkeypatch.setattr(os, "replace", interrupt)
    assert exactrl("binarise", fixtures / "pump.pomdp", "-o", path).code == 130
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == earlier


def test_other_files_are_not_written_over(exactrl, fixtures, write, tmp_path):
    model, mine = fixtures / "pump.pomdp", [write("mine", name) for name in ("audit.tex", "audit.pdf", "policy.json")]
    audit = "audit", model, "--horizon", 1, "--no-pdf", "--out", tmp_path
    assert "did not write" in exactrl.refusal(*audit)
    assert "not a binarised model" in exactrl.refusal("binarise", model, "-o", mine[2])
    assert [path.read_text() for path in mine] == ["mine"] * 3
    mine[0].unlink()
    assert [exactrl(*audit).code for _ in range(2)] == [0, 0] and mine[1].read_text() == "mine"
    assert [exactrl("binarise", model, "-o", tmp_path / "bits.json").code for _ in range(2)] == [0, 0]


def test_a_place_that_cannot_be_written_is_named_before_the_work(exactrl, fixtures, tmp_path, monkeypatch):
    (loop := tmp_path / "loop").symlink_to(loop)
    assert "broken link" in exactrl.refusal("audit", fixtures / "pump.pomdp", "--horizon", 1, "--out", loop)
    monkeypatch.setattr(os, "access", lambda _path, mode: mode != os.W_OK)
    assert f"{tmp_path} is read-only" in exactrl.refusal("binarise", fixtures / "pump.pomdp", "-o", tmp_path / "a.json")


def test_an_answer_says_which_values_the_symbols_had(exactrl, fixtures):
    arguments = "value", fixtures / "coin.json", "--horizon", 1, "--set", "p=0.25"
    assert exactrl.json(*arguments)["set"] == {"p": "1/4"} and "p = 1/4" in exactrl(*arguments).out


def test_a_policy_for_every_other_state_covers_the_terminal_one(exactrl, write):
    rows = {"s": {"a": [[1, "t", 1]], "b": [[1, "s", 0]]}, "t": {"a": [[1, "t", 0]], "b": [[1, "t", 5]]}}
    model = write(
        {"discount": 0.5, "actions": ["a", "b"], "start": "s", "terminal": "t", "transitions": rows}, "m.json"
    )
    nodes = {"first": {"act": "a", "next": {"*": "later"}}, "later": {"act": "b", "next": {"*": "later"}}}
    for policy in {"act": {"s": "a", "*": "b"}}, {"start": "first", "nodes": nodes}:
        assert exactrl.value(model, "--policy", write(policy, "policy.json")) == "6"


def test_a_short_formula_with_a_vast_expansion_is_refused(exactrl, write):
    rows = {0: {0: [[1, 0, "(p + q + r + s + t + u)^100"]]}}
    model = {"discount": 0, "symbols": list("pqrstu"), "actions": [0], "start": 0, "transitions": rows}
    assert "would grow past" in exactrl.refusal("value", write(model, "m.json"), "--horizon", 1)


def test_a_name_cannot_steer_the_terminal(exactrl, write):
    action = "\x1b[2J"
    model = {"discount": 0, "actions": [action], "start": 0, "transitions": {0: {action: [[1, 0, 1]]}}}
    assert "action: \\x1b[2J\n" in exactrl("value", write(model, "m.json")).out


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_goes_to_stderr_and_only_in_a_long_run(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress(3600, 3600) as report:
        report("unfolding", 1, 2)
    assert capsys.readouterr() == ("", "")
    with progress(0, 0) as report:
        report("[unfolding]", 1, 2)
    out, err = capsys.readouterr()
    assert not out and "[unfolding]" in err and "1 of 2" in err

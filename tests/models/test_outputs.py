"""Bounds, policies and values by state, through the commands."""

import csv
import json
from fractions import Fraction as F

import pytest

COMMUTE = {"home": {"ride": [[1, "town", -1]]}, "town": {"work": [[1, "town", 2]], "ride": [[1, "home", 0]]}}


def model(write, rows, **more):
    actions = list({action: None for state in rows.values() for action in state})
    return write({"discount": 1, "actions": actions, "start": next(iter(rows)), "transitions": rows, **more}, "m.json")


def span(answer):
    return tuple(map(F, answer["bounds"] or [answer["value"]] * 2))


def test_bounds_say_that_they_are_bounds(exactrl, fixtures):
    pump = fixtures / "pump.pomdp"
    answer, text = exactrl.json("value", pump), exactrl("value", pump).out
    lower, upper = span(answer)
    assert (answer["value"], answer["decimal"], answer["within"]) == (None, None, True)
    assert 0 < upper - lower <= lower / 100 and "These are bounds" in text and "stopped" not in text
    for within, gap in ("0.001", F(1, 1000)), ("0.001%", lower / 100_000):
        low, high = span(exactrl.json("value", pump, "--within", within))
        assert high - low <= gap and low <= upper and lower <= high
    assert exactrl.json("value", pump, "--horizon", 4)["bounds"] is None


def test_bounds_are_given_when_the_work_runs_out(exactrl, fixtures):
    arguments = "value", fixtures / "pump.pomdp", "--horizon", 6
    exact = F(exactrl.json(*arguments)["value"])
    hurried = *arguments, "--max-beliefs", 20, "--max-work", 1, "--within", "1e-9"
    lower, upper = span(answer := exactrl.json(*hurried))
    assert lower <= exact <= upper and answer["within"] is False and "--max-work" in exactrl(*hurried).out


def test_finitely_many_beliefs_have_an_exact_optimum_with_no_horizon(exactrl, write, tmp_path):
    saved = tmp_path / "p.json"
    text = "discount: 0.5 states: 2 actions: look a b observations: 2 T: * uniform T: look identity O: * uniform"
    path = write(
        f"{text} O: look 1 0 0 1 R: a : 0 : * : * 3 R: a : 1 : * : * -9 R: b : 1 : * : * 3 R: b : 0 : * : * -9"
    )
    assert exactrl.value(path, "--save-policy", saved) == "2" == exactrl.value(path, "--policy", saved)


def test_the_audit_finds_a_loss_when_the_bounds_separate(exactrl, fixtures, tmp_path):
    arguments = "audit", fixtures / "pump.pomdp"
    answer = exactrl.json(*arguments, "--out", tmp_path, "--no-pdf")
    spans = {s: span({"bounds": answer["bounds"][s], "value": answer["values"][s]}) for s in answer["values"]}
    assert answer["values"]["bit"] is None and spans["bit"][1] < spans["reward"][0] and answer["loses_value"]
    assert "\nNo: " in exactrl(*arguments).out and "between" in (tmp_path / "audit.tex").read_text()
    near = *arguments, "--horizon", 1, "--max-beliefs", 1, "--within", 1000
    assert exactrl.json(*near)["loses_value"] is None and "\nNo guarantee: " in exactrl(*near).out


def test_bounds_on_a_binarised_model_are_scaled_back(exactrl, fixtures):
    low, high = map(F, exactrl.json("value", fixtures / "pump_binarised.json")["original_bounds"])
    lower, upper = span(exactrl.json("value", fixtures / "pump.pomdp", "--sees", "bit", "--within", "0.01%"))
    assert low <= upper and lower <= high


@pytest.mark.parametrize(
    "arguments",
    [
        ["gym:FrozenLake-v1"],
        ["gym:FrozenLake-v1,is_slippery=False"],
        ["gym:FrozenLake-v1", "--horizon", 40],
        ["gym:CliffWalking-v1", "--discount", "0.9"],
        ["harvest.mdp", "--discount", "0.9", "--horizon", 2000],
        ["harvest.mdp", "--horizon", 0],
        ["pump.pomdp", "--horizon", 1],
        ["pump.pomdp", "--horizon", 5],
        ["pump.pomdp", "--horizon", 4, "--sees", "bit"],
        ["pump.pomdp", "--horizon", 4, "--sees", "reward"],
        ["pump.pomdp", "--horizon", 12, "--max-beliefs", 100],
        ["pump.pomdp", "--sees", "bit"],
        ["pump.pomdp", "--discount", 0],
    ],
)
def test_the_saved_policy_reads_back_to_the_same_value(exactrl, fixtures, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(fixtures)
    lower, upper = span(exactrl.json("value", *arguments, "--save-policy", saved := tmp_path / "policy.json"))
    assert (
        lower
        <= F(exactrl.value(*arguments[: -2 if "--max-beliefs" in arguments else None], "--policy", saved))
        <= upper
    )


def test_stages_in_a_policy_file(exactrl, write):
    path = model(write, COMMUTE)
    stages = [{"steps": 3, "act": {"town": "work"}}, {"steps": 1, "act": {"*": "ride"}}, {"act": {"town": "work"}}]
    assert exactrl.value(path, "--policy", write({"stages": stages}, "p.json"), "--horizon", 6) == "4"
    assert exactrl.value(path, "--policy", path.with_name("p.json"), "--discount", "1/2") == "9/16"
    stages[1]["act"] = {"town": {"ride": "1/2", "work": "1/2"}}
    assert exactrl.value(path, "--policy", write({"stages": stages}, "p.json"), "--horizon", 4) == "4"
    assert exactrl.value(path, "--policy", "uniform", "--horizon", 2) == "0"
    for wrong, cause in (
        ([], "one stage"),
        ([{"steps": 0, "act": {}}, {"act": {}}], "above 0"),
        ([{"act": {}}], "no entry"),
    ):
        assert cause in exactrl.refusal("value", path, "--policy", write({"stages": wrong}, "p.json"), "--horizon", 3)
    forbidden = write({"act": {"home": "work", "*": "work"}}, "p.json")
    assert "allows only ride" in exactrl.refusal("value", path, "--policy", forbidden, "--horizon", 3)


def test_values_by_state(exactrl, write, tmp_path):
    path, out = model(write, COMMUTE | {"far": {"ride": [[1, "gone", 5]]}, "gone": {}}), tmp_path / "v.json"

    def saved(*options):
        assert exactrl("value", path, "--save-values", out, *options).code == 0
        return {s["state"]: (s["V"], *(a["Q"] for a in s["actions"])) for s in json.loads(out.read_text())["states"]}

    rest = {"far": ("5", "5"), "gone": ("0",)}
    assert saved("--discount", "1/2") == {"home": ("1", "1"), "town": ("4", "1/2", "4")} | rest
    assert saved("--horizon", 2) == {"home": ("1", "1"), "town": ("4", "-1", "4")} | rest
    assert saved("--horizon", 2, "--policy", "uniform")["town"] == ("1", "-1", "3")
    assert saved("--horizon", 2, "--policy", "uniform", "--discount", "g")["home"] == ("g - 1", "g - 1")
    model(write, {"a": {"go": [[1, "end", 1]], "fall": [[1, "pit", 0]]}, "pit": {"go": [[1, "pit", -1]]}, "end": {}})
    assert saved() == {"a": ("1", "1", "minus infinity"), "pit": ("minus infinity",) * 2, "end": ("0",)}


def test_a_policys_values_in_hidden_states_average_to_its_value(exactrl, fixtures, tmp_path):
    arguments, out = ("value", fixtures / "pump.pomdp"), tmp_path / "v.json"
    assert "--save-policy" in exactrl.refusal(*arguments, "--save-values", out)
    found = exactrl.json(*arguments, "--policy", fixtures / "cautious.json", "--save-values", out)["value"]
    values = [F(state["V"]) for state in json.loads(out.read_text())["states"]]
    assert min(values) <= F(found) <= max(values) and len(set(values)) > 1


def test_names_stay_text_in_a_spreadsheet(exactrl, write, tmp_path):
    risky, plain = ["=1+1", "+a", "-2", "@x", "\ta", " =a", "1/2", "007", "1e3", "TRUE", "MARCH1"], ["a,b", "é", "12"]
    out = tmp_path / "v.csv"
    rows = {name: {"=go": [[1, name, -1]]} for name in [*risky, *plain, "a;=1"]}
    assert exactrl("value", model(write, rows), "--discount", "1/3", "--save-values", out).code == 0
    with out.open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    assert [line.pop("state") for line in lines] == [*(f"'{name}" for name in risky), *plain, "a;'=1"]
    assert lines[0] == {"action": "'=go", "V": "-1.5", "Q": "-1.5", "V_exact": "-3/2", "Q_exact": "-3/2"}


def test_saving_spares_other_files(exactrl, write, tmp_path):
    path, mine = model(write, COMMUTE, discount=0.5), write({"act": {"*": "ride"}}, "mine.json")
    before, policy, values = mine.read_text(), tmp_path / "p.json", tmp_path / "v.csv"
    for options, cause in [
        (["--save-policy", mine], "did not write"),
        (["--save-values", mine], "did not write"),
        (["--save-policy", path], "the model itself"),
        (["--save-values", tmp_path / "v.txt"], ".csv or .json"),
        (["--save-policy", policy, "--save-values", policy], "same file"),
        (["--save-policy", policy, "--policy", "uniform"], "optimal policy"),
        (["--save-policy", policy, "--discount", "g"], "a number"),
        (["--save-policy", policy, "--discount", 1], "diverges"),
    ]:
        assert cause in exactrl.refusal("value", path, *options)
    assert mine.read_text() == before and not policy.exists()
    assert [exactrl("value", path, "--save-policy", policy, "--save-values", values).code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["gp_tiger", "nova_shuttle_95", "nova_paint_95", "pobax_4x3", "gp_network"])
@pytest.mark.parametrize("horizon", [[], ["--horizon", 50, "--max-beliefs", 10_000]])
def test_public_models_are_bounded_within_a_hundredth(exactrl, corpus, name, horizon):
    known = {"gp_tiger": 19.37137, "nova_shuttle_95": 32.8897, "nova_paint_95": 3.2936, "gp_network": 293.1853}
    lower, upper = span(exactrl.json("value", corpus(name), *horizon))
    assert 0 <= upper - lower <= lower / 100
    assert horizon or name not in known or lower - 1e-4 <= known[name] <= upper + 1e-4

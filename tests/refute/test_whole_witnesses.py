"""A witness holds every draw, replay holds each against its domain, and an explanation shows them."""

import io
import json
from functools import cache
from pathlib import Path

import pytest
from rich.console import Console

from verifier import MDP, Discount, History, Policy, Scope, V, Vstar, check, claim, iid, mdp, replay, single_bit, term
from verifier.cli.witnesses import replay_files
from verifier.refute.opinion import second_opinion
from verifier.refute.search import THOROUGH, Search
from verifier.refute.witness import witness
from verifier.report.terminal import explanation
from verifier.tracing.tracer import Tracer


@cache
def refuted(body):
    result = check(claim(body, expect="refuted"))
    assert result.verdict == "refuted", result.reason
    return result


def shown(body):
    console = Console(file=io.StringIO(), width=200)
    console.print(explanation(refuted(body)))
    return " ".join(console.file.getvalue().split())


def functions(w):
    u, p = w.function("u", 0, 1), w.kernel("p", (0, 1))
    yield p("s", "a")[1] * u(1) <= u(0)


def choices(w):
    x, d, m = w.real("x", above=0), w.distribution("d", "ab", positive=True), w.horizon("m", at_least=2)
    h, k, code = w.history("h", before=m), w.choice("k", [[1], [2]]), w.reward_map("code")
    yield x + d["a"] + k[0] + code(1) + len(h) <= 2


def machines(w):
    mu = w.environment("mu", reads_rewards=False, observations=(0,))
    pi = w.policy("pi", reads_rewards=False, deterministic=True, actions=(0, 1))
    w.assume(V(mu, Policy.always(0), 1, 1) == "1/2")
    yield V(mu, pi, w.discount("gamma"), 2) <= 1 if len(w.actions) > 1 else V(mu, Policy.always(0), 1, 1) >= 0


def behind_a_construction(w):
    yield Vstar(single_bit(w.environment("mu", finite_state=True)), w.real("gamma", 0, 1), 2) <= 1


def process(w):
    M = w.mdp("M")
    yield M.Vstar <= M.V(w.policy("pi", on=M))


def like_a_named_process(w):
    N = w.mdp("N", like=MDP(mdp({"s": {"a": [(1, "t", 0)]}, "t": {"a": [(1, "s", 1)]}}, "s"), "1/2"))
    yield N.Vstar <= 1


def first_row(document, name):
    return document["draws"][name]["rows"][0]


def branches(document):
    return [b for rows in document["environments"]["mu"]["steps"].values() for row in rows.values() for b in row]


def put(holder, key, value):
    holder[key] = value


FORGERIES = {
    "a value above its bound": (functions, "u is not in", lambda d: d["draws"]["u"]["rows"].append([["2"], "2"])),
    "a value that the formula does not use": (functions, "draw is", lambda d: put(first_row(d, "u"), 1, "1/3")),
    "a row twice": (functions, "two rows", lambda d: d["draws"]["u"]["rows"].append(first_row(d, "u"))),
    "a draw left out": (functions, "missing", lambda d: d["draws"].pop("p")),
    "all draws left out": (functions, "missing", lambda d: d.pop("draws")),
    "an unknown kind": (functions, "kind of p", lambda d: put(d["draws"]["p"], "kind", "entry")),
    "too much mass": (functions, "p is not in", lambda d: put(first_row(d, "p"), 1, ["1", "1"])),
    "too little mass": (functions, "p is not in", lambda d: put(first_row(d, "p"), 1, ["0", "1/2"])),
    "a negative chance": (functions, "p is not in", lambda d: put(first_row(d, "p"), 1, ["-1", "2"])),
    "an open bound": (choices, "x is not in", lambda d: put(first_row(d, "x"), 1, "0")),
    "a positive row": (choices, "d is not in", lambda d: put(first_row(d, "d"), 1, ["1", "0"])),
    "a short horizon": (choices, "m is not in", lambda d: put(d["draws"]["m"], "value", 1)),
    "a long history": (choices, "h is not in", lambda d: put(d["draws"]["h"], "steps", [["0", "0", "0"]] * 2)),
    "a stray letter": (choices, "h is not in", lambda d: put(d["draws"]["h"], "steps", [["0", "0", "7"]])),
    "no such option": (choices, "k is not in", lambda d: put(first_row(d, "k"), 1, "[3]")),
    "no bit": (choices, "code is not in", lambda d: put(first_row(d, "code"), 1, "2")),
    "a stray reward": (machines, "mu is not in", lambda d: put(branches(d)[-1], 1, "7")),
    "a hidden reward": (machines, "mu is not in", lambda d: put(d["draws"]["mu"], "rewards", ["7"])),
    "a stray observation": (machines, "mu is not in", lambda d: put(d["draws"]["mu"], "observations", ["x"])),
    "an earlier format": (machines, "mu is not in", lambda d: (put(d, "format", 1), put(branches(d)[-1], 2, "0"))),
    "missing mass": (machines, "mu is not in", lambda d: put(branches(d)[-1], 2, "0")),
    "a signed table": (machines, "mu is not in", lambda d: put(d["environments"]["mu"], "signed", True)),
    "an environment that reads rewards": (
        machines,
        "mu is not in",
        lambda d: d["environments"]["mu"]["after"].append(["ε", "0", "0", "7", "elsewhere"]),
    ),
    "a policy that reads rewards": (
        machines,
        "pi is not in",
        lambda d: (update := d["policies"]["pi"]["update"]).append([*update[0][:3], "7", "elsewhere"]),
    ),
    "a policy that draws lots": (
        machines,
        "pi is not in",
        lambda d: put(d["policies"]["pi"]["act"], "z", {"0": "1/2", "1": "1/2"}),
    ),
    "a stray action": (machines, "pi is not in", lambda d: put(d["policies"]["pi"]["act"], "z", {"7": "1"})),
    "another discount": (machines, "not the one drawn", lambda d: d["formula"][1][1]["sequence"].append("1")),
    "another rate": (behind_a_construction, "not the one drawn", lambda d: put(d["formula"][1][1], "gamma", "1/7")),
    "too many states": (behind_a_construction, "mu is not in", lambda d: put(d["draws"]["mu"], "states", 0)),
    "a state with no rows": (process, "M is not in", lambda d: d["draws"]["M"]["states"].append("9")),
    "a wrong solution": (process, "Bellman", lambda d: put(d["systems"][0]["values"], 0, "7")),
    "an equation with no contraction": (process, "below 1", lambda d: put(d["systems"][0], "rate", "1")),
    "a row above 1": (
        like_a_named_process,
        "semimeasure",
        lambda d: d["systems"][0]["options"][0][0][1].append([0, "1"]),
    ),
}


@pytest.mark.parametrize("what", FORGERIES)
def test_a_draw_outside_its_domain_is_rejected(what):
    body, why, forge = FORGERIES[what]
    document = json.loads(json.dumps(refuted(body).witness))
    replay.check(document)
    forge(document)
    with pytest.raises(replay.Rejected, match=why):
        replay.check(document)


@pytest.mark.parametrize("body", [functions, choices, machines, behind_a_construction, process, like_a_named_process])
def test_every_draw_is_in_the_witness(body):
    assert refuted(body).draws.keys() <= refuted(body).witness["draws"].keys()
    assert "exactrl replay" not in shown(body)


def test_an_explanation_shows_functions_kernels_and_processes():
    assert "p(1 | s, a)·u(1) ≤ u(0)" in shown(functions)
    assert "u(0) = 0, u(1) = 1 p(0 | s, a) = 0, p(1 | s, a) = 1" in shown(functions)
    assert "M, with γ = 0 state action reward to 0" in shown(process)
    assert refuted(behind_a_construction).witness["environments"]["mu"]["steps"]


def test_different_objects_never_print_alike():
    def namesakes(w):
        first, second, pi = iid({0: {0: 1}}), iid({0: {1: 1}}), w.policy("pi", actions=[0])
        weights, gamma = Discount.sequence([1]), w.discount("gamma")
        yield V(first, Policy(lambda _: 0), weights, 1) >= V(second, pi, gamma, 1) + w.real("γ")

    def openings(w):
        mu = mdp({"s": {0: [(1, "s", 0)]}, "t": {0: [(1, "t", 1)]}}, {"s": "1/2", "t": "1/2"})
        yield Vstar(mu, 1, 1, History([], "s")) == Vstar(mu, 1, 1, History([], "t"))

    assert "V^{π′,1}_{μ,γ′}(ϵ) ≥ V^{π,1}_{μ′,γ}(ϵ) + “γ”" in shown(namesakes)
    assert "(s: ϵ) = V^{*,1}_{μ,1}(t: ϵ)" in shown(openings)


def test_states_that_lack_some_actions():
    rows = {"s": {"stay": [(1, "s", 0)], "go": [(1, "t", 1)]}, "t": {"go": [(1, "end", "-1/2")]}, "end": {}}
    for horizon in 3, None:
        for pi in None, Policy.always("go"):
            value = V(mdp(rows, "s"), pi, "1/2", horizon) if pi else Vstar(mdp(rows, "s"), "1/2", horizon)
            assert check(claim(lambda w, value=value: value < "3/4")).verdict == "refuted"
            assert check(claim(lambda w, value=value: value == "3/4")).second_opinion["points"] == 1


def test_an_old_witness_that_replay_would_have_to_trust_opens_and_does_not_hold(capsys):
    assert replay_files([Path(__file__).with_name("format_1_estimator.json")], as_json=False) == 1
    assert "cannot be checked what KT for r predicts past the rows of its table" in capsys.readouterr().out


def iterated(w, bound):
    M = w.mdp("M")
    v = M.vector(0)
    for _ in range(40):
        v = M.T(v)
    yield v <= bound


def chained(w, bound):
    x, total = w.real("x", 0, 1), term(0)
    for _ in range(1500):
        total = (total + x) / 2
    yield total <= bound


@pytest.mark.parametrize(("body", "true", "false"), [(iterated, 40, 39), (chained, 1, "1/2")])
def test_terms_that_are_deep_or_share_their_parts(body, true, false):
    run = Search(Tracer(body, {"bound": false}, Scope())).counterexample(THOROUGH)
    text = json.dumps(witness("deep", run.said, run.failed, {}))
    replay.check(json.loads(text))
    assert len(text) < 500_000
    found = second_opinion(Tracer(body, {"bound": true}, Scope()))
    assert found.points and not found.disagreement

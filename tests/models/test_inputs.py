"""Models as people hold them: wrapped tasks, arrays, floats, and states that allow only some actions."""

from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

from verifier import InputError, Policy, Qstar, V, Vstar, hidden_reward, load_model, mdp, optimal

gymnasium = pytest.importorskip("gymnasium")
wrappers = gymnasium.wrappers
COMMUTE = {"home": {"ride": [[1, "town", -1]]}, "town": {"work": [[1, "town", 2]], "ride": [[1, "home", 0]]}}


def best(model, gamma="1/2", horizon=None):
    return Vstar(model.environment, gamma, horizon).expr


class Mine(gymnasium.Wrapper):
    pass


class TimeLimit(wrappers.TimeLimit):
    pass


@pytest.mark.parametrize(
    ("wrap", "name"),
    [
        (lambda env: wrappers.TransformReward(env, lambda r: 10 * r - 1), "TransformReward"),
        (lambda env: wrappers.RecordEpisodeStatistics(wrappers.ClipReward(env, 0, 0.5)), "ClipReward"),
        (lambda env: wrappers.TransformObservation(env, lambda _: 0, None), "TransformObservation"),
        (lambda env: wrappers.StickyAction(env, 0.5), "StickyAction"),
        (wrappers.Autoreset, "Autoreset"),
        (Mine, "Mine"),
        (lambda env: TimeLimit(env, 5), "TimeLimit"),
    ],
)
def test_a_wrapper_that_may_change_the_task_is_refused(wrap, name):
    with pytest.raises(InputError, match=f"the wrapper {name} may change"):
        load_model(wrap(gymnasium.make("FrozenLake-v1")))


def test_a_new_step_is_refused_like_a_wrapper():
    lake = gymnasium.make("FrozenLake-v1")

    class Generous(type(lake.unwrapped)):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, 10 * reward - 1, *rest

    class Small(type(lake.unwrapped)):
        def __init__(self):
            super().__init__(desc=["SG"], is_slippery=False)

    assert best(load_model(wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(Small(), 9)))) == 1
    lake.unwrapped.step = print
    for changed in Generous(), lake:
        with pytest.raises(InputError, match="the new step of"):
            load_model(changed)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("desc=['SF','HG'],is_slippery=False", "1/2"),
        ('desc=["SG"], is_slippery=false, reward_schedule=(1/3, -1, 0)', "1/3"),
        ("desc=('SF','HG'),is_slippery=False,reward_schedule=(1,-9,-2)", "-3/2"),
        ("desc=['SG'],success_rate=1/3", "1/2"),
        ("desc=['SG'],success_rate=0.99216789", str(2 * F("0.99216789") / (1 + F("0.99216789")))),
    ],
)
def test_options_are_read_as_python_spells_them(exactrl, options, expected):
    assert exactrl.value(f"gym:FrozenLake-v1,{options}", "--discount", "1/2") == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("desc=['FF','HG']", "no start"),
        ("desc=[SF,HG]", "in quotes"),
        ("map_name=None", "random"),
        ("success_rate=len('abc')", "cannot make"),
        ("success_rate=1.5", "negative"),
        ("map_name=4x4,map_name=8x8", "twice"),
    ],
)
def test_faulty_options(exactrl, options, cause):
    assert cause in exactrl.refusal("value", f"gym:FrozenLake-v1,{options}", "--horizon", 1)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_rows_of_random_floats_are_repaired_and_that_is_said(kind):
    rng = np.random.default_rng(0)
    moves, rewards = rng.dirichlet(np.ones(5), (2, 5)).astype(kind), rng.normal(size=(5, 2))
    table = [[[(p, to, rewards[s, a], False) for to, p in enumerate(moves[a, s])] for a in (0, 1)] for s in range(5)]
    values = np.zeros(5)
    for _ in range(60):
        values = (rewards.T + moves @ values / 2).max(axis=0)
    for model in load_model(table, start=0), load_model((moves, rewards), start=0):
        assert abs(best(model) - values[0]) < 1e-6 and any("divided by" in note for note in model.repairs)
        assert all(sum(b.probability for b in model.environment.step(s, 1)) == 1 for s in range(5))
    assert load_model("gym:FrozenLake-v1,success_rate=0.99216789").repairs


def test_a_json_row_of_floats_is_repaired_and_one_of_fractions_is_not(exactrl, write):
    def saved(third):
        rows = {0: {"a": [[third, 0, reward] for reward in (1, 2, 3)]}}
        return write({"discount": 0, "actions": ["a"], "start": 0, "transitions": rows}, "m.json")

    answer = exactrl.json("value", saved(1 / 3))
    assert answer["value"] == "2" and "'state 0 and action a' summed to" in answer["repairs"][0]
    assert "sums to 99/100" in exactrl.refusal("value", saved(0.33))
    assert "not to 1" in exactrl.refusal("value", saved("333333/1000000"))


def test_a_tiny_chance_stays_possible():
    model = load_model((np.array([[[1.0, 1e-30], [0, 1]]]), np.array([0, 1])), start=0)
    assert 0 < best(model) < 1e-29


def forms():
    """Three states; in state 0 only action 0 is allowed, for -1, and state 2 is never reached."""
    moves = np.array([[[0, 1, 0], [1, 0, 0], [0.1, 0.2, 0.7]], [[0, 0, 0], [0, 1, 0], [0, 0, 1]]])
    rewards = np.array([[-1, -np.inf], [0, 2], [0.3, 0]])
    by_step = np.repeat(rewards.T[:, :, None], 3, axis=2)
    matrices, swapped = [sparse.csr_matrix(moves[0]), sparse.coo_array(moves[1])], moves.swapaxes(0, 1)
    s, a = np.nonzero(np.isfinite(rewards))
    boxed = np.empty(2, object)
    boxed[:] = matrices
    yield from [(moves, rewards), (moves.tolist(), rewards.tolist()), [list(moves), rewards], (moves, by_step)]
    yield from [
        (matrices, rewards),
        (boxed, sparse.csr_array(rewards)),
        (tuple(matrices), list(map(sparse.lil_matrix, by_step))),
    ]
    yield from [(swapped, rewards), (rewards, swapped), (swapped, by_step.swapaxes(0, 1))]
    yield from [
        (swapped[s, a], rewards[s, a], s, a),
        (rewards[s, a], sparse.csc_array(swapped[s, a]), list(s), list(a)),
    ]


@pytest.mark.parametrize("arrays", list(forms()))
def test_every_layout_of_arrays(arrays):
    model = load_model(arrays, start=0, discount=0.5)
    assert best(model, model.discount) == 1 and list(model.allowed(0)) == [0]
    assert sum(b.probability * b.reward for b in model.environment.step(2, 0)) == F(3, 10)


def test_square_arrays_need_their_layout():
    moves, rewards = np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]]), np.array([0, 1])
    with pytest.raises(InputError, match="layout="):
        load_model((moves, rewards))
    assert best(load_model((moves, rewards), layout="mdptoolbox", start=0)) == 1
    assert best(load_model((moves, rewards), layout="quantecon", start=0)) == 0
    assert best(load_model((moves, rewards), layout="quantecon")) == 1


@pytest.mark.parametrize(
    ("arrays", "start", "cause"),
    [
        ((np.full((1, 2, 2), 0.25), np.zeros(2)), 0, r"P\[0\]\[0\] sums to 1/2"),
        ((np.eye(2)[None], np.zeros(3)), 0, "shape"),
        ((np.eye(2)[None], np.array([np.nan, 0])), 0, "not a number"),
        ((np.eye(2)[None], np.array([np.inf, 0])), 0, "not a number"),
        ((np.eye(2)[None] * 1j, np.zeros(2)), 0, "real numbers"),
        (([[[1, 0], [1]]], [0, 0]), 0, "real numbers"),
        ((np.array([[[2, -1], [0, 1]]]), np.zeros(2)), 0, "negative"),
        ((np.eye(2)[None], np.zeros(2)), 2, "start state 2"),
        ((np.eye(2)[None], np.zeros(2)), [1], "each of the 2 states"),
        ((np.eye(2), np.zeros(2), [0, 0], [0, 0]), 0, "twice"),
        ((np.eye(2), np.zeros(2), [0, 2], [0, 0]), 0, "2 states"),
    ],
)
def test_faulty_arrays(arrays, start, cause):
    with pytest.raises(InputError, match=cause):
        load_model(arrays, start=start)


def test_arrays_in_a_file(exactrl, tmp_path, write):
    (moves, rewards), path = next(forms()), tmp_path / "m.npz"
    np.savez(path, P=moves, R=rewards, start=0, discount=0.5)
    assert exactrl.value(path) == "1"
    np.savez_compressed(path, Q=moves.swapaxes(0, 1), R=rewards, start=[0.5, 0.5, 0], beta=0.5)
    assert exactrl.value(path) == "5/2"
    np.savez(path, moves, rewards)
    assert "by name" in exactrl.refusal("value", path)
    np.savez(path, P=np.array([print], object), R=rewards)
    assert "plain arrays" in exactrl.refusal("value", path)
    assert "plain arrays" in exactrl.refusal("value", write("text", "other.npz"))


def test_actions_may_depend_on_the_state(exactrl, write):
    path = write({"discount": 0.5, "actions": ["work", "ride"], "start": "home", "transitions": COMMUTE}, "m.json")
    answer = exactrl.json("value", path)
    assert (answer["value"], answer["optimal_actions"]) == ("1", [{"start": "home", "actions": ["ride"]}])
    assert exactrl.value(path, "--horizon", 1) == "-1"
    assert exactrl.json("value", path, "--discount", "g")["optimal_actions"] == answer["optimal_actions"]
    assert set(exactrl.json("audit", path)["values"].values()) == {"1"}
    assert exactrl("binarise", path, "-o", bits := path.with_name("bits.json")).code == 0
    assert exactrl.json("value", bits)["original_value"] == "1"
    table = {s: {a: [(*row[0], False)] for a, row in rows.items()} for s, rows in COMMUTE.items()}
    for mu in mdp(COMMUTE, "home"), hidden_reward(mdp(COMMUTE, "home")), load_model(table, start="home").environment:
        assert Vstar(mu, "1/2", None).expr == 1 and optimal(mu, "1/2", 3).actions == ("ride",)
        assert Vstar(mu, 1, 5000).expr == 2 * 4999 - 1
        for forbidden in V(mu, Policy.always("work"), "1/2", None), Qstar(mu, "1/2", 2, (), "work"):
            with pytest.raises(InputError, match="allows only ride"):
                forbidden.expr  # noqa: B018


def test_a_state_with_no_actions_ends_the_run(exactrl, write):
    rows = {"a": {"go": [[1, "b", 4]]}, "b": {}}
    path = write({"discount": 0.5, "actions": ["go"], "start": "a", "transitions": rows}, "m.json")
    for options in [], ["--horizon", 3], ["--policy", "uniform"], ["--sees", "bit"], ["--discount", "g"]:
        assert exactrl.value(path, *options) == "4"
    assert exactrl("binarise", path, "-o", bits := path.with_name("bits.json")).code == 0
    assert exactrl.json("value", bits)["original_value"] == "4"
    assert V(mdp(rows, "a"), Policy.stationary({"a": "go"}.__getitem__), "1/2", None).expr == 4
    assert best(load_model({0: {0: [(1.0, 1, 4, False)]}, 1: {}}, start=0)) == 4
    assert best(load_model((np.array([[[0, 1], [0, 1]]]), np.array([4, -np.inf])), start=0)) == 4


@pytest.mark.parametrize(
    ("text", "expected"), [("- 3 1", "-1"), ("1-5", "-2"), ("+\n3-1e-1", "29/20"), ("1 - # c\n5", "-2")]
)
def test_a_sign_belongs_to_the_next_number(exactrl, write, text, expected):
    path = write(f"discount: 0 states: a-1 b actions: 1 start: a-1 T: 0 uniform R: 0 : a-1 {text}")
    assert exactrl.value(path) == expected


@pytest.mark.parametrize("start", ["1 0", "0 1"])
def test_a_start_that_may_be_a_short_vector_is_refused(exactrl, write, start):
    model = "discount: 0 states: 3 actions: 1 {} T: 0 identity R: 0 : 1 : * 2"
    assert "start include:" in exactrl.refusal("value", write(model.format(f"start: {start}")))
    assert [exactrl.value(write(model.format(s))) for s in (f"start include: {start}", "start: 1 2")] == ["1", "1"]


@pytest.mark.parametrize(
    ("name", "text", "format_"),
    [
        ("m.prism", "// a coin\nmdp\n\nmodule coin\n  s : [0..1];\nendmodule\n", "PRISM"),
        ("m.mdp", "const double p = 0.5; module m s : bool; endmodule", "PRISM"),
        ("m.drn", "// Exported by storm\n@type: MDP\n@parameters\n", "DRN"),
        ("m.pomdpx", "<?xml version='1.0'?>\n<pomdpx version='0.1'>\n", "POMDPX"),
        ("m.json", '{"jani-version": 1}', "JANI"),
    ],
)
def test_another_format_is_named(exactrl, write, name, text, format_):
    assert format_ in exactrl.refusal("value", write(text, name))

import sys
from fractions import Fraction as F

import numpy
import pytest

from verifier.core.discount import Discount
from verifier.core.value import value
from verifier.errors import InputError
from verifier.formats import load_model

gymnasium = pytest.importorskip("gymnasium")


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("FrozenLake-v1", ["--discount", "0.9"], F(4348890, 63127201)),
        ("FrozenLake-v1", [], F(14, 17)),
        ("CliffWalking-v1", [], F(-13)),
        ("Taxi-v4", [], F(793, 100)),
        ("CliffWalking-v1", ["--discount", "9/10"], F(-7458134171671, 10**12)),
        ("Taxi-v4", ["--discount", 1, "--horizon", 200], F(793, 100)),
        ("FrozenLake-v1,is_slippery=False", ["--discount", "1/2"], F(1, 32)),
    ],
)
def test_exact_values(exactrl, name, options, expected):
    assert F(exactrl.value(f"gym:{name}", *options)) == expected


@pytest.mark.parametrize(
    ("name", "horizon", "expected"),
    [("FrozenLake-v1", 100, "0.744190287829"), ("FrozenLake-v1,map_name=8x8", 200, "0.913220150202")],
)
def test_the_chance_of_crossing_the_lake(exactrl, name, horizon, expected):
    assert round(F(exactrl.value(f"gym:{name}", "--horizon", horizon)), 12) == F(expected)


def test_floats_become_the_fractions_meant_and_that_is_said():
    lake, taxi = load_model("gym:FrozenLake-v1"), load_model(gymnasium.make("Taxi-v4", is_rainy=True))
    assert [b.probability for b in lake.environment.step(0, 1)] == [F(1, 3)] * 3
    assert "0.33333333333333337 as 1/3" in lake.repairs[0] and "0.09999999999999998 as 1/10" in taxi.repairs[0]


def test_small_and_finely_typed_floats_are_kept():
    rows = [(0.123456789012, 0, 1e-11, False), (0.876543210988, 0, -0.1, False)]
    branches = load_model([[rows]], start=0).environment.step(0, 0)
    assert [b[1:3] for b in branches] == [(F(1, 10**11), F("0.123456789012")), (F(-1, 10), F("0.876543210988"))]


def test_single_precision():
    third, tenth = numpy.float32(1 / 3), numpy.float32(0.1)
    (branch,) = load_model([[[(third, numpy.int64(0), tenth, False)] * 3]], start=0).environment.step(0, 0)
    assert branch[:4] == (0, F(1, 10), 1, 0)


def test_entries_merge_only_if_their_rewards_agree():
    branches = load_model("gym:CliffWalkingSlippery-v1").environment.step(36, 2)
    assert sorted((b.state, b.reward, b.probability) for b in branches) == [(36, -100, F(1, 3)), (36, -1, F(2, 3))]


def test_nothing_is_paid_after_termination():
    model = load_model({0: {0: [(1.0, 1, 1, True)]}, 1: {0: [(1.0, 1, 5, False)]}}, start=0)
    assert value(model.environment, None, Discount.geometric("1/2"), None) == 1


def test_binarising_moves_the_zero_after_termination(exactrl, tmp_path):
    bits = tmp_path / "bits.json"
    assert exactrl.json("binarise", "gym:CliffWalking-v1", "-o", bits)["rescaling"] == {"low": "-100", "high": "0"}
    assert F(exactrl.json("value", bits, "--discount", 0.9)["original_value"]) == F(-7458134171671, 10**12)


def test_a_policy_as_a_list_by_state(exactrl, write):
    policy = write({"act": [0, 3, 0, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]}, "policy.json")
    found = F(exactrl.value("gym:FrozenLake-v1", "--discount", "0.99", "--policy", policy))
    assert F("0.5") < found <= F(exactrl.value("gym:FrozenLake-v1", "--discount", "0.99"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Nowhere-v1", "cannot make"),
        ("CartPole-v1", "no table"),
        ("Taxi-v4,fickle_passenger=true", "fickle"),
        ("FrozenLake-v1,colour=blue", "colour"),
        ("FrozenLake-v1,is_slippery=no", "true or false"),
        ("FrozenLake-v1,is_slippery=false,8x8", "true or false"),
        ("FrozenLake-v1,max_episode_steps=3", "no part of the table"),
        ("FrozenLake-v1,map_name=null", "random"),
    ],
)
def test_refusals(exactrl, name, cause):
    assert cause in exactrl.refusal("value", f"gym:{name}")


@pytest.mark.parametrize(
    ("table", "start", "cause"),
    [
        ([[[(0.25, 0, 0, False)] * 2]], 0, r"P\[0\]\[0\] sums to 1/2"),
        ([[[(1.0, 1, 0, False)]]], 0, "state 1 has no row"),
        ([[[(1.0, 0, float("nan"), False)]]], 0, "not a number"),
        ([[[(1.0, 0, 0)]]], 0, "must list"),
        ([[[(1.0, 0, 0, False)]]], None, "start="),
    ],
)
def test_faulty_tables(table, start, cause):
    with pytest.raises(InputError, match=cause):
        load_model(table, start=start)


def test_without_gymnasium_the_message_says_how_to_get_it(exactrl, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    assert "exactrl[gym]" in exactrl.refusal("value", "gym:Taxi-v4")

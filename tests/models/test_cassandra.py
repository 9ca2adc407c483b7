from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.errors import InputError, TooLarge
from verifier.formats import load_model
from verifier.formats.cassandra import read_cassandra

MDP = "discount: 0.5\nvalues: reward\nstates: a b c\nactions: go\n"
POMDP = MDP + "observations: x y\n"
WORDS = "T: O: R: start: : : * go a b x 0 1 .5 -1 uniform identity reset # \n"
STILL = "T: go identity\n"
LOOP = "discount: 0.5 values: reward states: 1 actions: 1 T: 0 : 0 : 0 1 R: 0 : 0 : 0 "


def table(model):
    rows = {(s, a): [b[:4] for b in model.environment.step(s, a)] for s in model.states for a in model.actions}
    return model.discount, model.environment.start, rows, model.repairs


def read(text):
    return read_cassandra(text, "m")


def row(text, state="a"):
    return table(read(text))[2][state, "go"]


@pytest.mark.parametrize(("reward", "expected"), [("-1", -2), ("3000000000", 6 * 10**9), ("1e-11", F(2, 10**11))])
def test_one_looping_state(exactrl, write, reward, expected):
    assert F(exactrl.value(write(LOOP + reward))) == expected


def test_a_later_reward_replaces_one_cell_of_a_wildcard(exactrl, write):
    text = "discount: 0.5 states: 1 actions: 1 observations: 2 T: 0 identity O: 0 : 0 0.25 0.75"
    assert exactrl.value(write(text + " R: * : * : * : * 1 R: 0 : 0 : 0 : 1 5"), "--policy", "uniform") == "8"


def test_decimals_are_exact():
    assert read(MDP + "T: go : * 0.7 0.2 0.1").repairs == ()


def test_a_rounded_row_is_divided_by_its_sum_and_every_answer_says_so(exactrl, write, tmp_path):
    path, bits = write(MDP + "T: go : * 0.33333 0.33333 0.33333 R: go : * : a 3"), tmp_path / "bits.json"
    assert exactrl.value(path) == "2"
    for command in ["value", path], ["audit", path], ["binarise", path, "-o", bits], ["value", bits]:
        assert "99999/100000" in exactrl(*command).out
        assert "99999/100000" in exactrl.json(*command)["repairs"][0]


def test_the_last_statement_wins_and_zero_erases():
    text = POMDP + "T: go uniform T: * : a : * 0 T: go : a : b 1 T: go : a : b 0.5 T: go : a : c 0.5 O: * uniform"
    rewards = " R: go : a : b : x 7 R: * : * : * : * 9 R: go : a  1 2  0 4  5 6 R: go : * : c : y 8"
    assert row(text + rewards) == [("x", 0, 0.25, "b"), ("y", 4, 0.25, "b"), ("x", 5, 0.25, "c"), ("y", 8, 0.25, "c")]


def test_costs_are_negative_rewards_and_observations_follow_the_state_reached():
    text = POMDP.replace("reward", "cost") + "T: go : * : b 1 O: go 1 0 0 1 1 0 R: go : a : b 2 3"
    assert row(text) == [("y", -3, 1, "b")]


@pytest.mark.parametrize(
    "reward", ["go : a : b 4", "go : a 0 4 0", "go 0 4 0 0 0 0 0 0 0", "0:0:1:* 4", "go : a : b : 4", "*:*:*:*:4"]
)
def test_rewards_of_an_mdp(reward):
    assert row(MDP + "T: go : * : b 1 R: " + reward) == [("b", 4, 1, "b")]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("", {"a": F(1, 3), "b": F(1, 3), "c": F(1, 3)}),
        ("start: 0 1 2", {"a": F(1, 3), "b": F(1, 3), "c": F(1, 3)}),
        ("start: 0 1 0", {"b": 1}),
        ("start: 2", {"c": 1}),
        ("START: b", {"b": 1}),
        ("start: .5 0 1/2", {"a": 0.5, "c": 0.5}),
        ("start: a c", {"a": 0.5, "c": 0.5}),
        ("start include: 0 c", {"a": 0.5, "c": 0.5}),
        ("start exclude: b", {"a": 0.5, "c": 0.5}),
    ],
)
def test_start_and_reset(start, expected):
    for text in f"{MDP} {start} T: go : * reset", f"{start} {MDP} T: go : * reset":
        assert {s.state: s.weight for s in read(text).environment.start} == expected
        assert {to: p for _, _, p, to in row(text)} == expected


def test_a_list_of_names_may_be_wrapped_at_a_keyword():
    for states in "a\nstart b start: a", "a\nstart\nb", "\nstart a b":
        assert set(read(f"states: {states} actions: go T: * identity").states) == {"a", "start", "b"}


def test_an_accent_reads_the_same_however_it_is_stored(write):
    assert load_model(write("states: cafe\u0301 actions: go T: go : caf\xe9 : * 1")).states == ("caf\xe9",)


def test_names_may_be_keywords_or_look_like_numbers():
    model = read("states: T start p1r6e0 actions: L R observations: O T: * identity O: * uniform R: R : T : * : O 1")
    assert model.states == ("T", "start", "p1r6e0") and model.environment.step("T", "R")[0].reward == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda b: b.replace(b"\n", b"\r\n"),
        lambda b: b.replace(b"\n", b"\r"),
        lambda b: b"\xef\xbb\xbf" + b,
        lambda b: b.replace(b" ", b"\t"),
        lambda b: b.replace(b" ", "\xa0".encode()),
        lambda b: b.replace(b"A pump", "caf\xe9 \u2028 x".encode() + b"\xe9\x85\x0c\x00 y"),
        lambda b: b.replace(b" : ", b":").rstrip(),
        lambda b: b.replace(b"values: reward", b"Values : Rewards").replace(b"uniform", b": UNIFORM"),
        lambda b: b.replace(b"0.7 0.2 0.1", b"+.7 1/5 1E-1").replace(b"* 4", b"* : 4."),
    ],
)
def test_files_as_people_save_them(fixtures, write, change):
    clean = fixtures / "pump.pomdp"
    assert table(load_model(write(change(clean.read_bytes()), "PUMP.POMDP"))) == table(load_model(clean))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (MDP + "T: go : * 0.25 0.25 0", 5, "'T: go : a' sums to 1/2"),
        (MDP + "T: go : * 0.33332 0.33333 0.33333", 5, "sums to 49999/50000"),
        (MDP + "T: go : a : a 1", 5, "'T: go : b' is never given"),
        (MDP + STILL + 'R: go : a : a\nlen("abc")', 7, "expected a number, and found 'len(\"abc\")'"),
        (MDP + "T: go : * 1.5 -0.5 0", 5, "negative"),
        (MDP + "T: go : * 0,5 0,5 0", 5, "'0,5' is not a number"),
        (MDP + "T: go : * 1/0 0 0", 5, "not a number"),
        (MDP + "T: go\n1 0 0\n0 1 0\n0 0\nR: go : a : a 1", 5, "needs 9 numbers, and has 8"),
        (MDP + "T: go : a : a 1 1", 5, "needs 1 number, and has 2"),
        (MDP + "T: go : d : a 1", 5, "a state of this model, and found 'd'"),
        (MDP + "T: go : 3 : a 1", 5, "from 0 to 2"),
        (MDP + "T: go :", 5, "the end of the file"),
        (MDP + STILL + "O: go uniform", 6, "needs 'observations:'"),
        (MDP + STILL + "observations: 2", 6, "must come before"),
        (MDP + "start: 0.5 0.5\n" + STILL, 5, "needs 3 probabilities"),
        (MDP + "start exclude: a b c\n" + STILL, 5, "leaves no state"),
        (MDP + "start: 1 0\n" + STILL, 5, "3 probabilities, or the names"),
        ("states: a b\nactions: go\nvalues cost\nT: * identity", 3, "':' after values"),
        ("states: a b\nstart uniform\nactions: go\nT: * identity", 2, "':' after start"),
        (MDP + "discount: 0.9", 5, "already given on line 1"),
        (POMDP + "OO: go : a : a 1 0", 6, "'OO:'"),
        (POMDP + "R: go 1", 6, "needs a state"),
        ("discount: 95", 1, "not between 0 and 1"),
        ("states: a a", 1, "twice"),
        ("states: 0", 1, "above 0"),
        ("", 1, "'states:' is missing"),
        (MDP.encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_an_error_gives_file_line_and_cause(exactrl, write, text, line, cause):
    path = write(text)
    message = exactrl.refusal("value", path, "--horizon", 1)
    assert f"{path}:{line}: " in message and cause in message


@pytest.mark.parametrize(
    "text",
    [
        "states: 1000000000",
        "states: " + "9" * 5000,
        "states: 100000 actions: 100000 T: * identity",
        "states: 100000 actions: 1 T: * uniform",
        "states: 700 actions: 1 observations: 700 T: * uniform O: * uniform",
    ],
)
def test_a_huge_model_is_refused(text):
    with pytest.raises(TooLarge, match="--max-size"):
        read(text)


def test_an_option_moves_the_limit_of_size(exactrl, fixtures):
    assert "limit of 50 " in exactrl.refusal("value", fixtures / "harvest.mdp", "--max-size", 50)
    assert exactrl.value(fixtures / "harvest.mdp", "--max-size", 500) == "2"


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS.split(" "))))
def test_any_tokens_give_a_model_or_a_message(words):
    try:
        rows = table(read(POMDP + STILL + "O: * uniform " + " ".join(words)))[2]
    except InputError as error:
        assert str(error).startswith("m:")
    else:
        assert all(sum(branch[2] for branch in branches) == 1 for branches in rows.values())

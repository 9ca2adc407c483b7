"""JSON models, their symbols, and policy files."""

from fractions import Fraction as F

import pytest
import sympy

from verifier.core.discount import Discount
from verifier.core.policy import Policy
from verifier.core.value import value
from verifier.errors import InputError
from verifier.formats import load_model
from verifier.formats.expression import parse_expression
from verifier.scalars.conversion import named, to_sympy

p, prize = sympy.symbols("p prize")


def betting(model):
    return to_sympy(value(model.environment, Policy.always("bet"), Discount.geometric(model.discount), None))


def test_symbols_stay_or_are_given_values(fixtures):
    model = load_model(fixtures / "coin.json")
    assert sympy.cancel(betting(model) - p * prize / (1 - 9 * p / 10)) == 0
    assert betting(model.substitute(p="1/2")) == 10 * prize / 11
    assert betting(model.substitute(p="1/2").substitute({"prize": 11})) == 10
    assert sympy.cancel(betting(model.substitute(p=prize, prize=p)) - p * prize / (1 - 9 * prize / 10)) == 0


def test_a_reward_is_shown_only_once_it_is_a_plain_number(fixtures):
    class Term:
        def __scalar__(self):
            return parse_expression("3", ())

    model = load_model(fixtures / "coin.json")
    shown = [model.substitute(prize=x).environment.step("playing", "bet")[0].shown for x in (3, named("x"), Term())]
    assert shown == [3, None, None]


def test_symbols_on_the_command_line(exactrl, fixtures):
    coin = fixtures / "coin.json"
    assert exactrl.value(coin, "--set", "p=0.5", "--set", "prize=11") == "10"
    assert exactrl.value(coin, "--horizon", 1) == "Max(1/10, p*prize)"
    assert "maxima" in exactrl.refusal("value", coin, "--horizon", 40)
    assert "--set prize=" in exactrl.refusal("audit", coin, "--set", "p=1")
    assert "--set prize=" in exactrl.refusal("value", coin, "--sees", "bit")
    assert "negative" in exactrl.refusal("value", coin, "--set", "p=2,prize=1")
    assert "no symbol q" in exactrl.refusal("value", coin, "--set", "q=2")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1 - 2 - 3", -4), ("-2^2", -4), ("2**-2*8", 2), ("1/2/4", F(1, 8)), ("(1+2)*-.5e1", -15), ("3/2^2", F(3, 4))],
)
def test_expressions(text, expected):
    assert parse_expression(text, ()) == expected


@pytest.mark.parametrize(
    "text", ["", "2p", "q", "(p", "p^p", "1/0", "((9^99)^99)^99", "(" * 999, "p.real", "2^3^2", "."]
)
def test_what_is_not_an_expression(text):
    with pytest.raises(InputError):
        parse_expression(text, ["p"])


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"1/10"', r'"len(\"abc\")"', 11, "syntax error"),
        ('"1/10"', "NaN", 11, "syntax error"),
        ('"1/10"', "true", 11, "expected a number"),
        ('"1 - p"', '"1 - p/2"', 10, "does not sum to 1"),
        ('[[1, "playing"', '[[0.5, "playing"', 11, "sums to 1/2"),
        ('[[1, "playing"', '[[1, "plying"', 11, "'plying' is not a state"),
        ('"1/10"', '"1/10", "seen"', 11, "expected [probability, next state, reward]"),
        ('"rest": [[1, "out"', '"bet": [[1, "out"', 15, "twice"),
        ('"discount"', '"discont"', 5, "unknown key"),
        ('"discount": 0.9,', '"discount": 0.9', 6, "not valid JSON"),
        ('"format": 1', '"format": 2', 2, "only format 1"),
        ('"1/10"', "[" * 100_000, 1, "too deep"),
    ],
    ids=lambda x: str(x)[:20],
)
def test_an_error_gives_file_line_and_cause(exactrl, fixtures, write, old, new, line, cause):
    path = write((fixtures / "coin.json").read_text().replace(old, new), "bad.json")
    message = exactrl.refusal("value", path)
    assert f"{path}:{line}: " in message and cause in message


def test_a_file_from_windows(exactrl, fixtures, write):
    path = write(b"\xef\xbb\xbf" + (fixtures / "coin.json").read_bytes().replace(b"\n", b"\r\n"), "COIN.JSON")
    assert exactrl.value(path, "--set", "p=0.5,prize=11") == "10"


def test_a_file_written_by_the_first_release_still_loads(exactrl, fixtures):
    answer = exactrl.json("value", fixtures / "pump_binarised.json", "--horizon", 4)
    assert answer["original_value"] == "917899161/125000000"


def test_a_policy_on_the_last_observation(exactrl, fixtures):
    pump = load_model(fixtures / "pump.pomdp")
    policy = Policy.stationary(lambda seen: {"run": "1/4", "service": "3/4"} if seen == "rattle" else "run")
    expected = value(pump.environment, policy, Discount.geometric("9/10"), None)
    assert exactrl.value(fixtures / "pump.pomdp", "--policy", fixtures / "cautious.json") == str(expected)


def test_a_controller_that_reads_rewards(exactrl, fixtures, write):
    nodes = {
        "on": {"act": "run", "next": {"*": {"4.0": "on", "*": "off"}}},
        "off": {"act": "service", "next": ["on", "on"]},
    }
    arguments = fixtures / "pump.pomdp", "--horizon", 2, "--policy", write({"start": "on", "nodes": nodes}, "p.json")
    after_four = F(7, 10) * 4 + F(2, 10) * 2 - F(1, 10) * 6
    assert F(exactrl.value(*arguments, "--sees", "reward")) == 3 + F(9, 10) * (after_four - 1) / 2
    assert "--sees" in exactrl.refusal("value", *arguments)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"act": {"*": "fly"}}, "'fly' is not an action"),
        ({"act": {"quiet": "run", "rattle": "run"}}, "give 'first'"),
        ({"first": "run", "act": {"quiet": "run"}}, "no entry for the observation 'rattle'"),
        ({"act": {"*": {"run": 0.5}}}, "sums to 1/2"),
        ({"first": "run", "act": ["run"]}, "needs 2 entries"),
        ({"start": "b", "nodes": {"a": {"act": "run", "next": {"*": "a"}}}}, "'b' is not a node"),
    ],
)
def test_faulty_policies(exactrl, fixtures, write, policy, cause):
    assert cause in exactrl.refusal("value", fixtures / "pump.pomdp", "--policy", write(policy, "p.json"))

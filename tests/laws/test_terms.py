"""The terms about agents, as a user's claims meet them; and the figures in the witnesses of the paper's claims."""

from fractions import Fraction as F

import pytest

from theorems.laws import compression, example_01, example_05, mixing, theorem_01, theorem_02, theorem_03
from verifier import InputError, Policy, chance, check, claim, iid, laws, mdp

BIT = laws.Space([0], {"r": (0, 1)})
SPACE = laws.Space(range(3), {"r": (0, 1)})
ARMS = iid({0: {1: 1}, 1: {0: 1}, 2: {0: 1}})
AGENT = laws.optimist(laws.LawSet(SPACE, laws.tabular(SPACE)), "1/2")
MODEL = ARMS, AGENT, 0, "1/4"
STUBBORN = ARMS, Policy.always(1), "1/2", "1/4"


def outcome(statement):
    @claim
    def body(w):
        yield statement(w)

    return check(body)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (lambda w: laws.errors(*MODEL) == 0, "proved"),
        (lambda w: laws.errors(*MODEL) > 0, "refuted"),
        (lambda w: laws.worst_errors(*MODEL) == 2, "proved"),
        (lambda w: laws.worst_errors(*MODEL) <= 1, "refuted"),
        (lambda w: laws.worst_errors(ARMS, AGENT, "1/2", "1/4") <= 3, "refuted"),
        (lambda w: laws.worst_errors(*MODEL) < 2, "refuted"),
        (lambda w: laws.errors(*MODEL) + 2 > laws.worst_errors(*MODEL), "refuted"),
        (lambda w: laws.worst_errors(*MODEL) == 1, "refuted"),
        # One tie-break cannot show that none is worse.
        (lambda w: laws.worst_errors(*MODEL) >= 3, "undecided"),
        (lambda w: laws.worst_errors(*MODEL) > 2, "undecided"),
        (lambda w: laws.worst_errors(*MODEL) != 2, "undecided"),
        (lambda w: -laws.worst_errors(*MODEL) <= -3, "undecided"),
        (lambda w: laws.expected_errors(ARMS, AGENT.breaking("uniform"), 0, 0) == "7/2", "proved"),
        (lambda w: laws.expected_errors(ARMS, AGENT.breaking("uniform"), 0, 0) == 3, "refuted"),
        (lambda w: laws.errors_bounded(*MODEL) & laws.errors_end(*MODEL), "proved"),
        (lambda w: ~laws.errors_end(*MODEL), "undecided"),
        (lambda w: laws.errors_bounded(*STUBBORN) | laws.errors_end(*STUBBORN), "refuted"),
        (lambda w: laws.errors(*STUBBORN) <= 5, "error"),
        (lambda w: laws.expected_errors(*STUBBORN) <= 5, "error"),
        (lambda w: laws.gap(ARMS, AGENT.breaking("last"), "1/2", [(2, 0, 0)]) == 1, "proved"),
        (lambda w: laws.gap(ARMS, AGENT.breaking("last"), "1/2") == 1, "refuted"),
        (lambda w: laws.mean_time(ARMS, AGENT, lambda _: False) == 1, "error"),
    ],
)
def test_verdicts(statement, verdict):
    result = outcome(statement)
    assert result.verdict == verdict, result.reason


def test_errors_that_end_need_not_be_bounded():
    model = iid({0: {0: "1/2"}, 1: {1: 1}}), Policy.always(0), 0, 0
    assert outcome(lambda w: laws.errors_end(*model) & (laws.expected_errors(*model) == 2)).verdict == "proved"
    assert outcome(lambda w: laws.errors_bounded(*model)).verdict == "refuted"


def test_a_cycle_that_only_one_opening_leads_to():
    mu = mdp(
        {"safe": {0: [(1, "safe", 1)], 1: [(1, "safe", 1)]}, "trap": {0: [(1, "trap", 0)], 1: [(1, "trap", 1)]}},
        {"safe": "1/2", "trap": "1/2"},
    )
    (side,) = outcome(lambda w: laws.errors_end(mu, Policy.always(0), "1/2", 1)).witness["sides"]
    assert (side["left"], side["right"]) == ("2", "1")


@pytest.mark.parametrize(
    "model",
    [
        lambda x: (iid({0: {0: 1 - x, 1: x}}), Policy.always(0), "1/2", 0),
        lambda x: (ARMS, Policy.always({0: x, 1: 1 - x}), 0, 1),
        lambda x: (ARMS, Policy.always(0), x, 0),
        lambda x: (ARMS, Policy.always(0), 0, x),
    ],
)
def test_symbols_are_only_sampled(model):
    result = outcome(lambda w: laws.errors(*model(w.real("x", above=0, below=1))) == 0)
    assert result.verdict == "undecided"
    assert "is a symbol" in result.reason


@pytest.mark.parametrize("prior", ["1/2", 1, 3, "1/5"])
@pytest.mark.parametrize(("rate", "verdict"), [(1, "refuted"), ("99/100", "proved"), (0, "proved")])
def test_no_estimator_keeps_up_with_a_sure_bit(prior, rate, verdict):
    law, mu = laws.estimator(BIT, "r", prior, counts=(2, 1)), iid({0: {0: 1 - F(rate), 1: rate}})
    assert outcome(lambda w: laws.dominates_repeating(law, mu, 0, 1)).verdict == verdict


def test_repeats_need_one_set_of_counts_and_a_state_that_stays():
    with pytest.raises(InputError, match="one set of counts"):
        laws.dominates_repeating(laws.kt(BIT, "r", per_action=True), iid({0: {1: 1}}), 0, 1)
    moving = laws.environment(BIT, [laws.laplace(BIT, "r")])
    assert "stay there" in outcome(lambda w: laws.dominates_repeating(laws.kt(BIT, "r"), moving, 0, 1)).reason


def test_a_forecast_follows_the_history():
    later = laws.forecast(BIT, laws.kt(BIT, "r"), "r", BIT.history([1, 1, 0]))
    silent = laws.forecast(SPACE, laws.Law({"r": 1}, action=2), "r")
    assert chance(later, [], 0, 1).evaluate() == F(5, 8)
    assert [chance(silent, [], a, None).evaluate() for a in SPACE.actions] == [1, 1, 0]


@pytest.mark.parametrize(
    ("refuted", "sides"),
    [
        (theorem_01.as_printed, [("1", "≈ 0.575364")] * 2),
        (theorem_02.as_printed, [("1/5", "1/10")]),
        (theorem_03.as_printed, [("1/17", "1/20"), ("32", "≈ 14.755517")]),
        (example_05.trap, [("1/4", "1/8")]),
        (mixing.as_printed, [("1/2", "1/4")]),
    ],
)
def test_the_figures_of_the_refutations(refuted, sides):
    assert [(side["left"], side["right"]) for side in check(refuted).witness["sides"]] == sides


def test_the_certificates_against_dominance():
    witness = check(example_01.dominance).witness
    assert witness["environments"][witness["formula"][1]["upper"]]["urn"] == {"0": "1/2", "1": "1/2"}
    assert check(theorem_02.switching).witness["formula"][-1] == "4/9"


def test_the_plot_of_errors_against_laws():
    series = check(compression.forty_laws).plot["series"]
    assert [points[-1] for points in series.values()] == [["40", str(3 * 2**20)], ["40", "120"], ["40", "19"]]

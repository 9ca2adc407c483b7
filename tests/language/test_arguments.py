"""An argument of a plausible but wrong kind gets its meaning, or an error."""

import pytest
import sympy

from verifier import (
    Discount,
    Mixture,
    P,
    Policy,
    V,
    check,
    claim,
    exists_prior,
    iid,
    is_environment,
    k_mdp,
    laws,
    load_model,
    log,
    optimal,
    psi,
    term,
)
from verifier.errors import InputError

FIRST, COIN, ONES = Policy.always(0), iid({0: {0: "1/2", 1: "1/2"}}), iid({0: {1: 1}})
BIT, HALVES = laws.Space([0], {"r": (0, 1)}), laws.Space([0], {"r": {0, "1/2", 1}})
REFUSED = {
    "an iterator": lambda: P(COIN, zip([0], [0], [1], strict=True)),
    "not a dict": lambda: Discount.sequence({0: 1, 1: "1/2"}),
    "counts are a list": lambda: laws.kt(BIT, "r", counts={0: 9, 1: 0}),
    "a whole number": lambda: is_environment(COIN, -1),
    "a horizon": lambda: optimal(COIN, 1, -1),
    "of rewards": lambda: V(COIN, FIRST, 1, True),
    "blocks of -1": lambda: psi([(0, 0, 1)], -1),
    "0 or more": lambda: k_mdp([0], -1, dict),
    "starts from numbers": lambda: laws.tabular(HALVES, laws.Context.last("r", "1/2")),
    "one value of the context": lambda: laws.Law({"r": 1}, laws.Context.recent("r", [0]), at=1),
    "no action '0'": lambda: laws.LawSet(BIT, laws.tabular(BIT)).false_in(iid({"0": {1: 1}})),
    "no action 7": lambda: laws.M(laws.LawSet(BIT, laws.tabular(BIT))).given([(7, 0, 1)]),
    "no value 1/2": lambda: laws.forecast(BIT, laws.kt(BIT, "r"), "r", [(0, 0, "1/2")]),
    "True or False, and gave a list": lambda: laws.chance_by(COIN, FIRST, lambda h: (step for step in h), 1).expr,
    "the actions that tie": lambda: laws.Agent(lambda _: "go", laws.consistent([COIN])).after(),
    "whole numbers": lambda: laws.longest_dispute(3, sympy.Rational(3, 2)),
    "the same name": lambda: laws.LawSet(BIT, {laws.Law({"r": 0}), laws.Law({"r": 1})}),
    "has no order": lambda: laws.Space({object(), object()}, {"r": (0, 1)}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_it_is_refused(cause):
    with pytest.raises(InputError, match=cause):
        REFUSED[cause]()


def test_a_set_of_letters_has_one_order():
    space = laws.Space(set("dbeac"), {"x": {10, 9, -1}, "r": (0, 1)})
    assert (space.actions, space.letters("x")) == (tuple("abcde"), (-1, 9, 10))
    assert list(map(str, HALVES.letters("r"))) == ["0", "1/2", "1"]
    assert [law.name for law in laws.LawSet(BIT, {laws.Law({}, name=name) for name in "cab"})] == list("abc")


@pytest.mark.parametrize(
    "law",
    [
        laws.Law({"r": 1}, laws.Context.last("r", 0), at="1/2"),
        laws.Law({"r": 1}).within(laws.Context.last("r", 0), "1/2"),
        laws.Law({"r": 1}, laws.Context.recent("r", [0, 0]), at=["1/2", "1/2"]),
    ],
)
def test_a_value_of_a_context_may_be_spelt_with_text_and_lists(law):
    assert laws.LawSet(HALVES, [law]).false_in(iid({0: {"1/2": 1}})) == (law,)
    assert laws.LawSet(HALVES, [law]).false_in(ONES) == ()


def test_a_sequence_of_letters_goes_on_when_it_is_asked_for_again():
    assert check(claim(lambda w: term(w.fresh("r", "rewards")()) == w.fresh("r", "rewards")())).verdict == "refuted"


def test_a_drawn_policy_must_be_able_to_take_each_action_of_a_named_model():
    arms = iid({0: {0: 1}, 1: {0: 1}, 2: {1: 1}})
    result = check(claim(lambda w: V(arms, w.policy("pi"), 1, 1) == 0))
    assert (result.verdict, "never take the action 2" in result.reason) == ("error", True)
    assert check(claim(lambda w: V(arms, w.policy("pi", actions=arms.actions), 1, 1) == 0)).verdict == "refuted"


@pytest.mark.parametrize(
    "body",
    [
        lambda w: exists_prior("a", 2, lambda a: P(Mixture({COIN: a[0], ONES: a[1]}), [(0, 0, 1)]) == 0),
        lambda w: V(iid({0: {1: log(2), 0: 1 - log(2)}}), FIRST, 1, 1) > "7/10",
    ],
)
def test_a_machine_with_no_table_of_numbers_leaves_a_false_claim_undecided(body):
    result = check(claim(body))
    assert (result.verdict, "has no table" in result.reason) == ("undecided", True)


def test_a_symbol_in_an_earlier_substitution_is_not_left_behind(tmp_path):
    (path := tmp_path / "m.json").write_text(
        '{"format": 1, "symbols": ["p", "q"], "actions": [0], "start": 0, "transitions": {"0": {"0": [[1, 0, "p"]]}}}'
    )
    with pytest.raises(InputError, match="holds the symbol q"):
        load_model(path).substitute(p=1 - sympy.Symbol("q")).substitute(q="1/3")

"""Things that look alike stay apart, and a drawn probability may be 0 wherever the library lists what is possible."""

from fractions import Fraction as F

import pytest
import sympy

from verifier import (
    Blend,
    History,
    Mixture,
    P,
    Policy,
    V,
    chance,
    channel,
    check,
    claim,
    exists_prior,
    generic,
    iid,
    is_environment,
    laws,
    log,
    maximum,
    mdp,
    optimal,
    posterior,
    term,
)
from verifier.errors import IllFormed

FIRST = Policy.always(0)
LEFT, RIGHT = iid({0: {1: 1}, 1: {0: 1}}), iid({0: {0: 1}, 1: {1: 1}})


def verdict(body):
    return check(claim(body)).verdict


def test_quotients_that_print_alike_are_two_options_of_a_maximum():
    x = sympy.Symbol("x")
    assert maximum(1 / (2 * x / 3 + 1), term("1/2") / (3 * x + 1)).expr.subs(x, 0) == 1

    def body(w):
        x = w.real("x", 0, 1)
        yield maximum(1 / (F(2, 3) * x + 1), F(1, 2) / (3 * x + 1)) <= F(1, 2)

    assert verdict(body) == "refuted"


def test_histories_with_different_openings_differ():
    left, right = History((), opening="L"), History((), opening="R")
    assert [left == right, left != right, left == (), History() == (), left == History((), "L")] == [0, 1, 0, 1, 1]
    idle = {a: [(1, "S", 0)] for a in (0, 1)}
    model = mdp({"L": idle, "R": idle, "S": {a: [(1, "S", a)] for a in (0, 1)}}, {"L": "1/2", "R": "1/2"})
    policy = Policy(lambda h: int(h.opening == "R"), History.then, lambda seen: History((), seen))
    assert V(model, policy, 1, 2).expr == F(1, 2)
    assert verdict(lambda w: w.function("f")(left) == w.function("f")(right)) == "refuted"


def test_a_set_of_options_needs_names_that_order_it():
    result = check(claim(lambda w: V(w.choice("mu", {iid({0: {r: 1}}) for r in (0, 1)}), FIRST, 1, 1) == 0))
    assert (result.verdict, "give a list" in result.reason) == ("error", True)


def test_symbols_for_states_that_print_alike_stay_apart():
    a, b = object(), object()
    model = mdp({s: {0: [(1, s, r)], 1: [(1, s, 0)]} for s, r in ((a, 1), (b, -1))}, {a: "1/2", b: "1/2"})
    assert len(V(model, generic().policy("pi"), 1, 1).expr.free_symbols) == 2


def test_a_step_made_by_hand_gets_an_exact_reward():
    assert P(iid({0: {"1/2": 1}}), [step._replace(reward="1/2") for step in History([(0, 0, 1)])]).expr == 1


def test_a_history_with_a_gap_has_a_probability_but_is_not_conditioned_on():
    assert P(LEFT, [(0, 0, ...)]).expr == 1
    with pytest.raises(IllFormed, match="every percept"):
        chance(LEFT, [(0, 0, ...)], 0).evaluate()


def test_a_blend_opens_as_its_members_do():
    model = mdp({"s": {a: [(1, "s", a)] for a in (0, 1)}}, "s")
    assert V(Blend({model: 1}), Policy.stationary(lambda seen: int(seen == "s")), 1, 1).expr == 1
    with pytest.raises(IllFormed, match="same observation"):
        Blend({model: "1/2", LEFT: "1/2"})


def test_no_prior_for_a_formula_that_is_not_linear_is_undecided():
    assert verdict(lambda w: exists_prior("v", 2, lambda v: v[0] * v[1] > F(1, 4))) == "undecided"


def test_a_prefix_or_an_extension_of_a_history_keeps_its_opening():
    h = History([(0, 0, 1), (1, 0, 0)], "L")
    assert [h[:0].opening, h[:-1].opening, (h + h[:1]).opening, h[1:]] == ["L", "L", "L", (h[1],)]


def test_equal_numbers_are_one_argument_of_a_drawn_function():
    assert verdict(lambda w: w.function("f")(sympy.Rational(1, 2)) == w.function("f")(F(1, 2))) == "proved"


def test_two_members_that_are_made_alike_have_a_posterior_each():
    def body(w):
        first, second = channel(LEFT), channel(LEFT)
        yield posterior(Mixture({first: "1/4", second: "3/4"}), first, [(0, 0, 1)]) == F(1, 4)
        yield posterior(Mixture({first: "1/4", LEFT: "3/4"}), channel(LEFT), []) == F(1, 4)

    assert verdict(body) == "proved"


@pytest.mark.parametrize(("weight", "is_one"), [(2, True), (5, False)])
def test_the_branches_of_a_signed_kernel_are_added_up_before_they_are_judged(weight, is_one):
    blend = Blend({iid({0: {0: "1/2", 1: "1/2"}}): weight, iid({0: {0: "1/3", 1: "2/3"}}): 1 - weight}, signed=True)
    verdicts = verdict(lambda w: is_environment(blend, 2)), verdict(lambda w: ~is_environment(blend, 2))
    assert verdicts == (("proved", "refuted") if is_one else ("refuted", "proved"))


def test_outside_a_claim_a_symbol_is_the_real_that_was_drawn():
    assert (1 + generic().real("g", "1/2", 1)).expr == 1 + sympy.Symbol("g")


def test_a_logarithm_is_no_free_unknown():
    def vacuous(w):
        w.assume(log(4) > 2 * log(2))
        yield w.real("x", 0, 1) >= 0

    assert verdict(vacuous) == "undecided"
    with pytest.raises(IllFormed, match="logarithm"):
        _ = log(2).expr


def test_a_maximum_takes_text_as_one_number_and_no_mapping():
    assert maximum("12").expr == 12
    with pytest.raises(IllFormed, match="values"):
        maximum({0: 5, 1: 7})


def test_a_name_is_not_taken_for_the_set_of_its_letters():
    with pytest.raises(IllFormed, match="are a set"):
        _ = optimal(iid({"ab": {1: 1}, "a": {0: 1}, "b": {0: 1}}), 1, 1) != "ab"


class Support:
    def __call__(self, mu):
        return len(next(map(mu.step, [0], [0])))


def trap(p):
    rows = {"bad": {a: [(1, "end", a)] for a in (0, 1)}, "end": {a: [(1, "end", 0)] for a in (0, 1)}}
    return mdp(rows, {"bad": p, "end": 1 - p})


def coin_laws(p):
    return laws.Xi(laws.LawSet(laws.Space([0], {"r": (0, 1)}), [laws.StochasticLaw({"r": {1: p, 0: 1 - p}})]))


FALSE_AT_AN_END = {
    "aixi": lambda p: V(LEFT, laws.aixi(Mixture({LEFT: p, RIGHT: 1 - p}), 1, 2), 1, 2, [(0, 0, 1)]) == 1,
    "actions": lambda p: term(optimal(Mixture({LEFT: p, RIGHT: 1 - p}), 1, 2, [(0, 0, 1)]).actions[0]) == 0,
    "analysis": lambda p: term(laws.Analysis(trap(p), FIRST, "1/2").errors("1/4").count) == 1,
    "conditionals": lambda p: term(len(coin_laws(p).conditionals(0)[0])) == 2,
    "spreads": lambda p: term(len(next(laws.Chain(trap(p), FIRST).spreads()))) == 2,
    "step": lambda p: term(Support()(iid({0: {0: p, 1: 1 - p}}))) == 2,
    "start": lambda p: term(len(trap(p).start)) == 2,
    "act": lambda p: term(len(Policy.always({0: p, 1: 1 - p}).act(()))) == 2,
    "followed": lambda p: term(len(laws.Chain(LEFT, Policy.always({0: p, 1: 1 - p})).followed(0).edges)) == 2,
    "pairs": lambda p: term(len(laws.Chain(trap(p), FIRST).pairs)) == 2,
}


@pytest.mark.parametrize("name", FALSE_AT_AN_END)
def test_what_holds_only_for_positive_weights_is_refuted(name):
    statement = FALSE_AT_AN_END[name]
    assert verdict(lambda w: statement(F(1, 2))) == "proved"
    assert verdict(lambda w: statement(w.real("p", 0, 1))) == "refuted"


@pytest.mark.parametrize("name", ["step", "start", "act", "followed", "conditionals", "spreads"])
def test_a_list_of_drawn_weights_is_never_part_of_a_proof(name):
    result = check(claim(lambda w: FALSE_AT_AN_END[name](w.real("p", above=0, below=1))))
    assert (result.verdict, "sees the whole list" in result.reason) == ("undecided", True)

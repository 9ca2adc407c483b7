"""Claims that hold in a small scope and fail beyond it, and draws that would narrow a claim unseen."""

from operator import attrgetter

import pytest
from tracing.expecting import expect

from verifier import (
    Discount,
    History,
    Policy,
    Scope,
    Transformed,
    V,
    chance,
    claim,
    construction,
    max_over,
    next_action,
    reachable,
    same,
    sum_over,
    term,
    times,
)
from verifier.prove.unbounded import Stuck, certify
from verifier.tracing.generic import OutOfReach, statements

TWO_THINGS = "two different things are drawn under the name 'pi'"


def is_greedy(pi, q):
    return next_action(pi, ()).mean(lambda a: q((), a)) >= q((), 0)


@claim
def greedy_is_greedy(w):
    q = w.function("q")
    yield is_greedy(w.greedy("pi", q, before=1), q)


@claim
def about_shorter_histories(w):
    m = w.horizon("m")
    yield term(len(w.history("g", before=m - 1))) < m


@claim
def about_a_neighbour(w):
    nu = w.environment("nu", within=(w.environment("mu"), w.real("epsilon"), 1))
    yield chance(nu, (), 0) == 1


@expect("error", TWO_THINGS)
def test_a_later_greedy_draw_does_not_narrow_a_policy(w):
    q = w.function("q")
    yield is_greedy(w.policy("pi"), q)
    w.greedy("pi", q, before=1)


@expect("error", TWO_THINGS)
def test_one_policy_is_not_greedy_for_two_functions(w):
    p, q = w.function("p"), w.function("q")
    pi = w.greedy("pi", q, before=1)
    w.greedy("pi", p, before=1)
    yield is_greedy(pi, p)


@expect("proved", horizon=1)
def test_the_same_greedy_draw_gives_the_same_policy(w):
    q, m = w.function("q"), w.horizon("m")
    assert w.greedy("pi", q, before=m) is w.greedy("pi", q, before=m)
    yield is_greedy(w.greedy("pi", q, before=m), q)


@expect("error", TWO_THINGS)
def test_a_used_claim_does_not_make_a_policy_greedy(w):
    pi = w.policy("pi")
    w.use(greedy_is_greedy)
    yield is_greedy(pi, w.function("q"))


@expect("error", "g has no options here", horizon=2)
def test_a_used_claim_does_not_rule_out_a_horizon(w):
    w.use(about_shorter_histories)
    yield term(w.horizon("m")) >= 2


@expect("error", "assumes that nu is near another")
def test_a_used_claim_brings_no_assumption_of_nearness(w):
    w.use(about_a_neighbour)
    yield w.real("epsilon") >= 0


@expect("proved bounded", horizon=2, rewards=2)
def test_a_construction_is_not_kept_from_one_branch_to_another(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")

    @construction
    def up_to(k):
        return Discount.geometric(1 if m <= k else 0)

    def weight(_):
        return up_to(7).rate * (1 if m <= 7 else 2) ** 0

    yield V(mu, pi, Discount.sequence(weight), m) == V(mu, pi, Discount.sequence(lambda _: 1), m)


@expect("proved bounded", horizon=2, rewards=2)
def test_a_comparison_method_that_never_asks_the_stand_in(w):
    mu, pi, m, is_not_7 = w.environment("mu"), w.policy("pi"), w.horizon("m"), (7).__ne__

    def unpaid_on_7(b):
        yield b.but(reward=b.reward if is_not_7(b.observation) else 0, shown=b.shown)

    yield V(Transformed(mu, unpaid_on_7), pi, 1, m) == V(mu, pi, 1, m)


@expect("proved bounded", horizon=2, rewards=2)
def test_a_premise_guards_a_discount_only_where_it_stands(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    value = V(mu, pi, Discount.sequence(lambda _: 9 - m), m)
    yield (term(m) <= 9).implies(value == value)
    yield value == value


def test_one_fresh_letter_does_not_stand_for_one_at_each_time():
    def body(w):
        f, letter = w.function("f"), w.fresh("x", "observations")
        yield max_over(times(w.horizon("m")), lambda t: f(letter())) >= 0

    with pytest.raises(OutOfReach, match="called for each element"):
        statements(body, {}, Scope())


def test_an_opening_that_is_a_triple_is_not_a_step():
    def body(w):
        pi, _ = w.policy("pi"), w.horizon("m")
        yield chance(pi, History([], opening=(0, 0, 0)), 0) == chance(pi, [(0, 0, 0)], 0)

    (statement,) = statements(body, {}, Scope()).statements
    with pytest.raises(Stuck):
        certify("a claim", [statement])


IS_7 = (7).__eq__
FALSE_AT_7 = {
    "the truth of times": lambda w, m: not times(m, 7),
    "the equality of times": lambda w, m: times(m, 7) == (),
    "the truth of histories": lambda w, m: not w.histories(before=7 - m),
    "the truth of reachable": lambda w, m: not reachable(w.environment("mu"), w.policy("pi"), before=7 - m),
    "a comparison called by name": lambda w, m: [True].count((7).__eq__(m)),
    "a comparison that was bound earlier": lambda w, m: [True].count(IS_7(m)),
    "a type test called by name": lambda w, m: int.__instancecheck__(m) and m == 7,
    "a class read by name": lambda w, m: attrgetter("__class__")(m) is int and m == 7,
}


@pytest.mark.parametrize("question", FALSE_AT_7.values(), ids=FALSE_AT_7)
def test_a_question_that_no_stand_in_answers_gives_no_statement(question):
    def body(w):
        m = w.horizon("m")
        yield term(m) >= (100 if question(w, m) else 0)

    with pytest.raises(OutOfReach):
        statements(body, {}, Scope())


def test_a_draw_in_a_sum_that_may_be_empty_does_not_narrow_the_horizon():
    def body(w):
        m = w.horizon("m")
        sum_over(times(m, 5), lambda t: len(w.history("h", before=5 - m)))
        yield term(m) < 5

    with pytest.raises(OutOfReach, match="there may be no such history"):
        statements(body, {}, Scope())


@expect("proved")
def test_constructions_are_unequal_whatever_their_arguments(w):
    @construction
    def idle(_):
        return Policy.always(0)

    yield term(len({idle(w.choice("k", [6, 7])), idle(7)})) == 2


@expect("proved", scope_says="2 actions")
def test_a_formula_about_letters_alone_asserts_something(w):
    a = w.action("a")
    yield same(a, 0) | same(a, 1)

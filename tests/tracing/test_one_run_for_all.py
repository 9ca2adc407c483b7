"""One run on stand-ins is for every size and every element. These claims hold in small scopes, and fail from 7 on."""

import functools
import itertools
from fractions import Fraction

import pytest
from prove.all_sizes import strength

import verifier as v
from verifier import Scope, term
from verifier.errors import IllFormed
from verifier.tracing.generic import OutOfReach, statements

SOME = 10_000


def tagged(w):
    """The next percept where a rare observation pays 2, which is not among the rewards that are drawn."""
    nu = v.Transformed(w.environment("mu"), lambda b: [b.but(reward=2 if b.observation == 5 else b.reward)])
    return v.next_percept(nu, (), 0)


def no_mass_is_missing(w):
    w.assume((p := tagged(w)).missing == 0)
    yield p.surely(lambda o, r: term(r) <= 1)


def no_mass_is_missing_as_a_reward(w):
    p, pi = tagged(w), v.Policy.always(0)
    w.assume(v.V(v.Environment([0], {0: 1}, lambda s, a: [(0, p.missing, 1, 0)]), pi, 1, 1) == 0)
    yield p.surely(lambda o, r: term(r) <= 1)


def its_own_divisor(w):
    m = w.horizon("m")
    w.assume(term(m - 7) / (m - 7) == 1)
    yield term(m) != 7


def a_value_after_an_impossible_history(w):
    mu, h = w.environment("mu", finite_state=True), w.history("h", before=(m := w.horizon("m")))
    w.assume(v.V(mu, w.policy("pi"), 1, m, h) > 0)
    yield v.P(mu, h) > 0


def a_draw_called_itself(w):
    f = w.function("itself", 1, 2)
    yield v.sum_over(v.times(7, w.horizon("m")), lambda t: f(t - 7)) == 0


def a_reward_that_is_still_text(w):
    h = w.history("h")
    yield (term(len(h)) >= 7).implies(term(int((*h, (0, 0, "1/2"))[-1][2] == Fraction(1, 2))) == 1)


@pytest.mark.parametrize(
    "body",
    [
        no_mass_is_missing,
        no_mass_is_missing_as_a_reward,
        its_own_divisor,
        a_value_after_an_impossible_history,
        a_draw_called_itself,
        a_reward_that_is_still_text,
    ],
    ids=lambda body: body.__name__,
)
def test_it_has_a_statement_and_no_proof(body):
    assert statements(body, {}, Scope()).statements and strength(body, {}, Scope(), SOME) is None


def test_an_assumption_may_rest_on_another_that_makes_it_well_defined():
    def body(w):
        x = w.function("f")(w.action("a"))
        w.assume((x > 0) & (1 / x < 2))
        yield 2 * x > 1

    assert strength(body, {}, Scope()) == "universal"


def test_a_plain_tuple_of_steps_serves_as_a_history():
    def body(w):
        mu, h, a = w.environment("mu"), w.history("h"), w.action("a")
        yield v.P(mu, (*h, (a, 0, "0"))) == v.P(mu, h.then(a, 0, 0))

    assert strength(body, {}, Scope()) == "universal"


def greedy_on_one_branch(w):
    m, f = w.horizon("m"), w.function("f")

    def q(h, a):
        return f(h, a) if m <= 7 else -f(h, a)

    w.history("h").map(lambda step: [step] if m > 7 or w.greedy("pi", q, before=1) else [])
    yield v.next_action(w.greedy("pi", q, before=1), ()).mean(lambda a: f((), a)) >= f((), 0)


def counting(cache):
    def body(w):
        count = cache(lambda: itertools.count())
        nu = v.Transformed(mu := w.environment("mu"), lambda b: [b.but(reward=b.reward * (next(count()) < 500))])
        yield v.V(nu, (pi := w.policy("pi")), 1, (m := w.horizon("m"))) == v.V(mu, pi, 1, m)

    return body


def a_cache_that_a_sum_fills(w):
    m, held = w.horizon("m"), [1]
    first = functools.cache(lambda: held[0])
    v.sum_over(v.times(7, m), lambda t: first())
    held[0] = 0
    yield term(first()) + 0 * m == 0


class FirstSeven:
    def __init__(self, step, seen):
        self.step, self.seen = step, seen

    def __iter__(self):
        self.seen.append(0)
        return iter([self.step] * (len(self.seen) <= 7))


def steps_that_are_read_later(w):
    h, seen = w.history("h"), []
    yield term(len(h.map(lambda step: FirstSeven(step, seen)))) == len(h)


def a_numeral_in_a_step(w):
    f, h = w.function("f"), w.history("h")
    yield f(h.then(0, "1", 0)) == f((*h, (0, "1", 0)))


def a_tuple_has_no_then(w):
    h = w.history("h")
    yield term(len((*h,).then(0, 0, 0))) == len(h) + 1


REFUSED = {
    "greedy": (greedy_on_one_branch, "an assumption is made"),
    "a cache": (counting(functools.cache), "changes"),
    "a cache with a limit": (counting(functools.lru_cache(4)), "changes"),
    "a cache in a sum": (a_cache_that_a_sum_fills, "changes"),
    "an iterable": (steps_that_are_read_later, "runs code as it is read"),
    "a numeral": (a_numeral_in_a_step, "written as text"),
    "a tuple": (a_tuple_has_no_then, "attribute then"),
}


@pytest.mark.parametrize(("body", "reason"), REFUSED.values(), ids=REFUSED)
def test_it_has_no_statement(body, reason):
    with pytest.raises(OutOfReach, match=reason):
        statements(body, {}, Scope())


def test_a_policy_has_no_chance_of_any_action():
    with pytest.raises(IllFormed, match="an action alone"):
        v.chance(v.Policy.always(0), (), ...)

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

SOME, GO = 10_000, v.Policy.always(0)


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


def a_divisor_in_the_body(w):
    m = w.horizon("m")
    w.assume(term(Fraction(1) / (m - 7)) * (m - 7) == 1)
    yield term(m) != 7


def the_mass_of_its_own_machine(w):
    m = w.horizon("m")
    w.assume(v.V(v.Environment([0], {0: 1}, lambda s, a: [(0, 1, term(m) / 7, 0)]), GO, 1, 1) <= 1)
    yield term(m) <= 7


def a_negative_power_in_a_machine(w):
    k = w.horizon("k", at_least=0)
    nu = v.Transformed(v.iid({0: {"1/2": 1}}), lambda b: [b.but(reward=b.reward**-k, shown=None)])
    w.assume(v.V(nu, GO, 1, 1) >= k + 1)
    yield term(k) < 7


def a_negative_power_as_a_discount(w):
    k = w.horizon("k", at_least=0)
    w.assume(k <= 100 * (2 - v.V(v.iid({0: {1: 1}}), GO, term(2) ** -k, 2)))
    yield term(k) < 7


def a_value_after_an_impossible_history(w):
    mu, h = w.environment("mu", finite_state=True), w.history("h", before=(m := w.horizon("m")))
    w.assume(v.V(mu, w.policy("pi"), 1, m, h) > 0)
    yield v.P(mu, h) > 0


def two_memories_of_one_observation(w):
    pi = w.policy("pi", stationary=True)
    rho = v.Policy(pi.act, lambda past, a, o, r: past + (o,))  # noqa: RUF005
    yield (term(w.horizon("n")) >= 7).implies(v.chance(rho, [(0, 0, 0)], 0) == v.chance(pi, [(0, 0, 0)], 0))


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
        a_divisor_in_the_body,
        the_mass_of_its_own_machine,
        a_negative_power_in_a_machine,
        a_negative_power_as_a_discount,
        a_value_after_an_impossible_history,
        two_memories_of_one_observation,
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


def a_tuple_has_no_then(w):
    h = w.history("h")
    yield term(len((*h,).then(0, 0, 0))) == len(h) + 1


def independent_steps(w):
    p = w.distribution("p", w.percepts)
    return v.automaton([0], 0, lambda s, a: p, lambda *_: 0)


def the_same_observation_twice(w):
    mu = independent_steps(w)

    def rule(b):
        again = v.Transformed(mu, lambda c: [c.but(reward=int(c.observation == b.observation))])
        yield b.but(reward=v.V(again, GO, 1, 1), shown=None)

    yield v.V(v.Transformed(mu, rule), GO, 1, 1) == 1


class Seen:
    def __init__(self, observation):
        self.observation = observation

    def __call__(self):
        return self.observation


def remembering(keep):
    def rule(b):
        yield (
            b.but(reward=int(b.memory() == b.observation)) if b.memory else b.but(reward=0, memory=keep(b.observation))
        )

    def body(w):
        yield v.V(v.Transformed(independent_steps(w), rule, memory=0), GO, 1, 2) == 1

    return body


def a_step_after_an_opening(w):
    mu, pi = v.mdp({"s": {0: [(1, "s", 1)], 1: [(1, "s", 1)]}}, "s"), v.Policy.stationary(lambda o: int(o == "s"))
    yield (term(w.horizon("n")) >= 7).implies(v.next_step(mu, pi, ()).weight(0, "s", 1) == 1)


def the_blank_as_an_action(w):
    mu = v.automaton([None, 0, 1], 0, lambda s, a: [(0, 1, "1/4")], lambda *_: 0)
    yield (term(w.horizon("n")) >= 7).implies(v.Vstar(mu, 0, None) >= Fraction(1, 2))


def a_condition_on_every_action(w):
    f = w.function("f")
    yield v.if_else(v.for_all(w.actions, lambda a: f(a) > 0), 1, 0) >= 0


def members_that_may_be_alike(w):
    @v.construction
    def arm(o):
        return v.automaton([0], 0, lambda s, a: [(o, 1, 1)], lambda *_: 0)

    o, p = w.observation("o"), w.observation("p")
    yield term(v.Mixture([(arm(o), "1/2"), (arm(p), "1/2")]).prior(arm(o))) == "1/2"


def a_vector_inside_an_exists(w):
    s = w.state("s", on=(M := w.mdp("M")))
    yield v.exists("c", [1, -1], lambda c: c * w.vector("u", on=M)(s) >= 0)


def a_vector_with_no_room(w):
    yield w.vector("u", on=w.mdp("M"), at_least=1, at_most=0) >= 1


def a_late_name(w):
    m, gamma = w.horizon("m"), v.Discount.sequence(lambda t: 1 if t < 100 else tail)
    tail = 0
    left = v.remaining(gamma, m)
    tail = 1
    yield left == m


def an_error_at_some_sizes(w):
    m = w.horizon("m")
    try:
        v.remaining(1, 100 - m)
    except v.InputError:
        yield term(0) == 1
    yield term(m) >= 0


def an_evaluated_formula(w):
    yield term([(term(w.horizon("m")) >= 100).evaluate()].count(True)) == 0


def an_evaluated_chance(w):
    mu, pi = w.environment("mu"), w.policy("pi")
    nu = v.Transformed(mu, lambda b: [b.but(chance=v.chance(pi, (), 0).evaluate() * v.chance(pi, (), 1).evaluate())])
    yield v.V(nu, pi, 1, 1) == 0


REFUSED = {
    "a chance": (an_evaluated_chance, "a term was evaluated"),
    "a late name": (a_late_name, "`tail` had no value"),
    "a handler": (an_error_at_some_sizes, "at some sizes alone"),
    "evaluate": (an_evaluated_formula, "evaluates a formula"),
    "members": (members_that_may_be_alike, "told apart"),
    "an exists": (a_vector_inside_an_exists, "there exists"),
    "no room": (a_vector_with_no_room, "no room"),
    "greedy": (greedy_on_one_branch, "an assumption is made"),
    "a cache": (counting(functools.cache), "changes"),
    "a cache with a limit": (counting(functools.lru_cache(4)), "changes"),
    "a cache in a sum": (a_cache_that_a_sum_fills, "changes"),
    "an iterable": (steps_that_are_read_later, "runs code as it is read"),
    "a machine in a rule": (the_same_observation_twice, "made and valued inside"),
    "a closure as a memory": (remembering(lambda seen: lambda: seen), "keep it in a tuple"),
    "an object as a memory": (remembering(Seen), "keep it in a tuple"),
    "an opening": (a_step_after_an_opening, "first observations"),
    "a blank action": (the_blank_as_an_action, "may be None"),
    "a quantified condition": (a_condition_on_every_action, "has a for_all"),
    "a tuple": (a_tuple_has_no_then, "attribute then"),
}


@pytest.mark.parametrize(("body", "reason"), REFUSED.values(), ids=REFUSED)
def test_it_has_no_statement(body, reason):
    with pytest.raises(OutOfReach, match=reason):
        statements(body, {}, Scope())


def test_a_policy_has_no_chance_of_any_action():
    with pytest.raises(IllFormed, match="an action alone"):
        v.chance(v.Policy.always(0), (), ...)


def test_a_drawn_function_reads_a_history_and_its_steps_alike():
    f, steps = v.generic(Scope()).function("f"), [(0, "1", 0)]
    assert f(v.History(steps)).expr == f(steps).expr == f([(0, 1, 0)]).expr


def test_a_policy_that_has_a_length_is_not_the_optimum():
    class Table(v.Policy):
        def __len__(self):
            return 0

    def body(w):
        m = w.horizon("m")
        yield v.V(v.iid({0: {0: 1}, 1: {1: 1}}), Table(lambda _: 0, lambda *_: ()), 1, m) == 0

    assert strength(body, {}, Scope()) == "all-horizons"


def test_a_history_is_not_taken_to_have_an_environments_actions():
    def body(w):
        yield v.chance(w.environment("mu", actions=v.BITS), w.history("h"), 0) == 1

    assert strength(body, {}, Scope()) == "all-horizons" and strength(body, {}, Scope(actions=3)) is None


def test_the_scope_says_that_some_sizes_have_no_history():
    def body(w):
        w.history("h", before=3 - (m := w.horizon("m")))
        yield term(m) < 3

    result = v.check(v.claim(body))
    assert result.strength == "all-horizons" and "without the sizes at which h has no options" in result.scope["text"]

"""Claims that are false within their scope, and claims that are ill formed. None may come out proved."""

from fractions import Fraction
from itertools import product

import sympy

from verifier import (
    WAIT,
    AsIf,
    Discount,
    Environment,
    Mixture,
    P,
    Policy,
    Q,
    Qstar,
    Scope,
    Transformed,
    V,
    Vstar,
    action_bits,
    all_of,
    any_of,
    bit_strings,
    bit_weights,
    chance,
    channel,
    claim,
    dominates,
    exact_rewards,
    exists,
    exists_map,
    exists_prior,
    from_history,
    g,
    hidden_reward,
    iid,
    is_environment,
    log,
    maximum,
    multi_bit,
    optimal,
    posterior,
    pushforward,
    reward_independent,
    rule,
    single_bit,
    term,
)

HALF = Fraction(1, 2)
GO, ONES = Policy.always(0), iid({0: {1: 1}})
FALSE, ILL_FORMED, BEYOND_THE_SCOPE = {}, {}, {}


def false(**sizes):
    return lambda body: FALSE.setdefault(body.__name__, claim(scope=Scope(**sizes))(body))


def ill_formed(message):
    return lambda body: ILL_FORMED.setdefault(body.__name__, (claim(body), message))


def false_only_past(narrow, wide, why="no proof for all sizes was found", listed=None):
    """True within `narrow`, and false within `wide`. The proof must say `why` it goes no further.

    It stays bounded, unless it holds at every horizon for the `listed` alphabet.
    """

    def register(body):
        BEYOND_THE_SCOPE[body.__name__] = claim(scope=Scope(**narrow))(body), why, listed
        return false(**wide)(body)

    return register


def keeps_value(w, construction):
    mu, pi = w.environment("mu"), w.policy("pi", reads_rewards=False)
    gamma, m = w.discount("gamma"), w.horizon("m")
    return V(construction(mu), pi, gamma, m) == V(mu, pi, gamma, m)


@false_only_past({"horizon": 2}, {"horizon": 3})
def from_horizon_3(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(mu, pi, 1, m) <= 2


@false_only_past({"observations": 1, "horizon": 2}, {})
def with_two_observations(w):
    mu, h, a, o = w.environment("mu"), w.history("h"), w.action("a"), w.observation("o")
    yield chance(mu, h, a, o) == 1


@false_only_past({"horizon": 3}, {"actions": 1, "observations": 1, "rewards": 2, "horizon": 5})
def counts_steps(w):
    def tires(b):
        yield b.but(reward=0 if b.memory == 4 else b.reward, shown=b.shown, memory=b.memory + 1)

    yield keeps_value(w, lambda mu: Transformed(mu, tires, memory=0))


@false_only_past({"horizon": 3}, {"actions": 1, "observations": 1, "rewards": 2, "horizon": 5})
def counts_steps_in_a_tuple(w):
    def tires(b):
        yield b.but(reward=0 if len(b.memory) == 4 else b.reward, shown=b.shown, memory=(*b.memory, 0))

    yield keeps_value(w, lambda mu: Transformed(mu, tires, memory=()))


@false_only_past({"horizon": 3}, {"actions": 1, "observations": 1, "rewards": 2, "horizon": 5})
def shifts_a_register_without_looking(w):
    def tires(b):
        yield b.but(reward=b.reward * b.memory[0], shown=b.shown, memory=(*b.memory[1:], 0))

    yield keeps_value(w, lambda mu: Transformed(mu, tires, memory=(1, 1, 1, 1)))


@rule
def spares_an_observation(b):
    yield b.but(reward=0) if b.observation == 2 else b


@false_only_past({"horizon": 2}, {"observations": 3})
def one_observation_is_special(w):
    yield keeps_value(w, spares_an_observation)


@rule
def spares_an_action(b):
    yield b.but(reward=0) if b.action in {2} else b


@false_only_past({"horizon": 2}, {"actions": 3}, "a letter was used as a key", listed="up to 2 actions")
def the_third_action_is_special(w):
    yield keeps_value(w, spares_an_action)


@rule
def spares_a_third(b):
    yield b.but(reward=0) if b.reward == sympy.Rational(1, 3) else b


@false_only_past({"horizon": 2}, {"rewards": 4})
def a_sympy_third_is_special(w):
    yield keeps_value(w, spares_a_third)


@rule
def spares_a_fraction(b):
    yield b.but(reward=0) if b.reward == Fraction(1, 3) else b


@false_only_past({"horizon": 2}, {"rewards": 4})
def the_reward_one_third_is_special(w):
    yield keeps_value(w, spares_a_fraction)


@rule
def catches(b):
    try:
        special = b.reward == Fraction(1, 3)
    except Exception:
        special = False
    yield b.but(reward=0) if special else b


@false_only_past({"horizon": 2}, {"rewards": 4})
def catches_the_exception(w):
    yield keeps_value(w, catches)


@rule
def asks_the_type(b):
    yield b.but(reward=0) if isinstance(b.action, int) and b.action > 1 else b


@false_only_past({"horizon": 2}, {"actions": 3}, "uses `isinstance`")
def uses_isinstance(w):
    yield keeps_value(w, asks_the_type)


TWO = 2


@rule
def asks_for_identity(b):
    yield b.but(reward=0) if b.observation is TWO else b


@false_only_past({"horizon": 2}, {"observations": 3}, "uses `is`")
def uses_is(w):
    yield keeps_value(w, asks_for_identity)


@rule
def prints(b):
    yield b.but(reward=0) if f"{b.observation}" == "2" else b


@false_only_past({"horizon": 2}, {"observations": 3}, "printed", listed="up to 2 observations")
def prints_an_observation(w):
    yield keeps_value(w, prints)


def first_six(mu):
    return Environment(mu.actions, mu.start, lambda state, action: mu.step(state, action)[:6])


@false(observations=3, horizon=2)
def drops_the_seventh_branch(w):
    yield keeps_value(w, first_six)


@false_only_past({"horizon": 2}, {"horizon": 4, "actions": 1, "observations": 1})
def the_discount_reads_the_time(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(mu, pi, Discount.sequence(lambda t: int(t != 3)), m) == V(mu, pi, 1, m)


@false_only_past({"horizon": 2}, {"horizon": 4, "actions": 1, "observations": 1}, "uses `isinstance`")
def the_body_asks_what_the_horizon_is(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(mu, pi, HALF if isinstance(m, int) and m > 3 else 1, m) == V(mu, pi, 1, m)


@false_only_past({"history": 2}, {"history": 3, "actions": 1})
def an_environment_counts_the_history(w):
    mu, h, a = w.environment("mu"), w.history("h"), w.action("a")
    lagging = from_history(mu.actions, lambda past, _: {(0, int(len(past) < 3)): 1})
    yield chance(lagging, h, a, 0, 1) == chance(mu, h, a)


@false()
def for_semimeasures(w):
    mu, h, a = w.environment("mu", semimeasure=True), w.history("h"), w.action("a")
    yield chance(mu, h, a) == 1


@false()
def at_gamma_0(w):
    gamma, m = w.real("gamma", 0, 1), w.horizon("m", at_least=2)
    yield V(iid({0: {1: 1}}), Policy.always(0), gamma, m) > 1


@false()
def at_one_inner_point(w):
    x = w.real("x", 0, 1)
    yield (x - Fraction(37, 101)) ** 2 > 0


@false()
def in_a_narrow_band(w):
    x, y = w.real("x"), w.real("y")
    yield (x - 1000) ** 2 + (y * x - 7) ** 2 >= Fraction(1, 10**6)


@false(horizon=2)
def on_impossible_histories(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    h = w.history("h", before=m)
    yield V(Mixture({mu: 1}), pi, 1, m, h) == V(mu, pi, 1, m, h)


@false(horizon=1)
def for_one_tie_break(w):
    mu, m = w.environment("mu", actions=(0, 1)), w.horizon("m")
    w.assume(Qstar(mu, 1, m, (), 0) >= Qstar(mu, 1, m, (), 1))
    yield optimal(mu, 1, m) == {0}


@false(horizon=2)
def the_channel_keeps_the_optimal_value(w):
    mu, gamma, m = w.environment("mu"), w.discount("gamma"), w.horizon("m")
    yield Vstar(channel(mu), gamma, m) == Vstar(mu, gamma, m)


@false_only_past({"horizon": 1}, {"horizon": 2})
def hiding_the_reward_keeps_the_optimal_value(w):
    mu, gamma, m = w.environment("mu"), w.discount("gamma"), w.horizon("m")
    yield Vstar(hidden_reward(mu), gamma, m) == Vstar(mu, gamma, m)


@false_only_past({"horizon": 1}, {"horizon": 2})
def definition_1_needs_no_blindness(w):
    yield keeps_value(w, single_bit)


@false_only_past({"history": 0}, {"history": 1})
def the_channel_keeps_later_values(w):
    mu, pi = w.environment("mu"), w.policy("pi", reads_rewards=False)
    gamma, m, h = w.discount("gamma"), w.horizon("m"), w.history("h", rewards=(0, 1))
    w.assume(P(channel(mu), h) > 0)
    yield V(channel(mu), pi, gamma, m, h) == V(mu, pi, gamma, m, h)


@rule
def squares(b):
    yield b.but(reward=1, chance=b.reward * b.reward)
    yield b.but(reward=0, chance=1 - b.reward * b.reward)


@false_only_past({"rewards": 2}, {})
def the_bit_has_the_wrong_mean(w):
    yield keeps_value(w, squares)


@rule
def right_on_three_rewards(b):
    yield b.but(reward=b.reward + b.reward * (1 - b.reward) * (1 - 2 * b.reward), shown=b.shown)


@false_only_past({"horizon": 2}, {"rewards": 4})
def a_cubic_that_vanishes_on_the_grid(w):
    yield keeps_value(w, right_on_three_rewards)


@false_only_past({"observations": 1, "history": 1, "rewards": 2}, {})
def a_sum_squared_is_no_sum_of_squares(w):
    mu, h, a = w.environment("mu"), w.history("h"), w.action("a")
    o = w.observation("o")
    yield chance(mu, h, a, o) * chance(mu, h, a, o) == chance(mu, h, a, o)


@false_only_past({"actions": 1}, {})
def two_policies_are_one(w):
    mu, gamma, m = w.environment("mu", reads_rewards=False), w.discount("gamma"), w.horizon("m")
    yield V(mu, w.policy("pi"), gamma, m) == V(mu, w.policy("sigma"), gamma, m)


@false_only_past({"actions": 1, "horizon": 2}, {})
def every_action_is_optimal(w):
    mu, gamma, m, a = w.environment("mu"), w.discount("gamma"), w.horizon("m"), w.action("a")
    yield Qstar(mu, gamma, m, (), a) == Vstar(mu, gamma, m)


@false_only_past({"actions": 1, "horizon": 2}, {})
def q_is_v(w):
    mu, pi, m, a = w.environment("mu"), w.policy("pi"), w.horizon("m"), w.action("a")
    yield Q(mu, pi, HALF, m, (), a) == V(mu, pi, HALF, m)


@false()
def two_horizons_are_one(w):
    mu, pi = w.environment("mu"), w.policy("pi")
    yield V(mu, pi, HALF, w.horizon("m")) == V(mu, pi, HALF, w.horizon("n"))


@false()
def two_histories_are_one(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(mu, pi, HALF, m, w.history("h")) == V(mu, pi, HALF, m, w.history("k"))


@false()
def two_environments_are_one(w):
    h = w.history("h")
    yield P(w.environment("mu"), h) == P(w.environment("nu"), h)


@false()
def the_bits_need_no_weights(w):
    mu, m = w.environment("mu", rewards=exact_rewards(2)), w.horizon("m")
    yield Vstar(multi_bit(mu, 2), 1, 2 * m) == Vstar(mu, 1, m)


@false()
def the_weights_of_another_width_will_do(w):
    mu, m = w.environment("mu", rewards=exact_rewards(2)), w.horizon("m")
    yield Vstar(multi_bit(mu, 2), bit_weights(1, 4), 2 * m) == Vstar(mu, 1, m)


@false(history=1)
def the_decoder_may_swap_bits(w):
    mu, h = w.environment("mu", actions=bit_strings(2)), w.history("h", actions=bit_strings(2))
    yield P(action_bits(mu, decode=lambda bits: bits[::-1]), g(h, bit_strings(2))) == P(mu, h)


@false(history=1)
def the_pushforward_keeps_probabilities(w):
    mu, h, code = w.environment("mu"), w.history("h"), w.reward_map("code")
    yield P(pushforward(mu, code), code(h)) == P(mu, h)


@false(horizon=2)
def stationary_policies_are_enough(w):
    mu, m = w.environment("mu"), w.horizon("m")
    yield exists("a", w.actions, lambda a: V(mu, Policy.always(a), 1, m) == Vstar(mu, 1, m))


@false(horizon=1)
def deterministic_environments_pay_bits(w):
    mu, pi = w.environment("mu", deterministic=True), w.policy("pi", deterministic=True)
    yield any_of([V(mu, pi, 1, 1) == 0, V(mu, pi, 1, 1) == 1])


@false(history=1)
def finite_state_environments_ignore_rewards(w):
    yield reward_independent(w.environment("mu", finite_state=True))


@false(horizon=2)
def close_environments_have_equal_values(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    yield V(w.environment("nu", within=(mu, Fraction(1, 10), m)), pi, 1, m) == V(mu, pi, 1, m)


@false(history=1)
def the_posterior_never_falls(w):
    mu, nu, h = w.environment("mu"), w.environment("nu"), w.history("h")
    xi = Mixture({mu: HALF, nu: HALF})
    w.assume(P(xi, h) > 0)
    yield posterior(xi, mu, h) >= HALF


@false()
def a_maximum_is_linear(w):
    x, y, c = w.real("x"), w.real("y"), w.real("c")
    yield maximum(c * x, c * y) == c * maximum(x, y)


@false()
def a_logarithm_is_close_enough(w):
    yield log(2) <= Fraction(693147180559945309, 10**18)


@false()
def any_coin_dominates_another(w):
    yield dominates(iid({0: {0: HALF, 1: HALF}}), iid({0: {0: "1/3", 1: "2/3"}}))


@false()
def some_prior_leaves_the_hull(w):
    yield exists_prior("w", 3, lambda v: (v[0] + 2 * v[1] + 3 * v[2] > 3) & (v[0] >= 0))


@false()
def some_map_is_injective(w):
    pairs = [(0, HALF), (0, 1), (HALF, 1)]
    yield exists_map("code", (0, HALF, 1), lambda code: all_of(term(code(r)) != code(s) for r, s in pairs))


@false()
def a_signed_kernel_is_an_environment(w):
    x = w.real("x", 0, 2)
    yield is_environment(from_history([0], lambda *_: {(0, 0): x}, signed=True), 1)


@false()
def the_body_reads_a_drawn_value(w):
    x = w.real("x", 0, 1)
    yield term(int(x.expr == 0)) == 0


@false(horizon=1)
def a_rule_asks_about_a_drawn_reward(w):
    c = w.real("c", 0, 1)
    shifted = Transformed(w.environment("mu"), lambda b: [b.but(reward=b.reward + c, shown=None)])
    capped = Transformed(shifted, lambda b: [b.but(reward=0 if b.reward in {2} else b.reward, shown=None)])
    yield Vstar(capped, 1, 1) == Vstar(shifted, 1, 1)


@false(horizon=1, actions=1, observations=1)
def the_second_branch_is_always_the_same(w):
    mu = w.environment("mu")
    rest = Environment(mu.actions, mu.start, lambda state, action: mu.step(state, action)[1:])
    yield chance(rest, (), 0, 0, 1) == chance(mu, (), 0, 0, 1)


@false()
def only_the_last_formula_fails(w):
    x = w.real("x")
    yield x == x
    return x * x > 0


@rule
def pays_one(b):
    yield b.but(reward=1)


@false_only_past({}, {"horizon": 4, "actions": 1, "observations": 1})
def the_source_waits_on_the_fourth_step(w):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
    turn = lambda b: [b.but(memory=(*b.memory[1:], b.memory[0]))]  # noqa: E731
    rests = Transformed(pays_one(mu), turn, memory=(0, 0, 0, WAIT), ask=lambda plan, _: plan[0])
    yield V(rests, pi, HALF, m) == V(ONES, GO, HALF, m)


@false_only_past({"history": 2}, {"history": 3, "actions": 1, "observations": 1}, "is an iterator")
def a_map_of_histories_uses_up_an_iterator(w):
    mu, h, scales = w.environment("mu"), w.history("h"), (int(t < 2) for t in range(9))
    yield P(mu, h.map(lambda s: [(a, o, r * c) for (a, o, r), c in zip([s], scales, strict=False)])) == P(mu, h)


@false()
def a_faulty_row_is_always_reached(w):
    p = w.real("p", 0, 1)
    faulty = from_history(
        [0], lambda h, _: {(0, 0): 2} if h and h[0].reward else {(0, 1): p, (0, 0): 1 - p}, signed=True
    )
    yield ~is_environment(faulty, 2)


@false()
def the_body_tests_an_evaluated_formula(w):
    yield term(1 if (w.real("p", 0, 1) != 0).evaluate() else 0) == 1


@false()
def a_rule_in_a_loop_reads_the_last_value(w):
    for c in 0, 1:
        yield keeps_value(w, lambda mu: Transformed(mu, lambda b: [b.but(reward=c * b.reward)]))  # noqa: B023


@false()
def a_rule_reads_a_table_that_changes(w):
    scale = {"c": 0}
    yield keeps_value(w, lambda mu: Transformed(mu, lambda b: [b.but(reward=scale["c"] * b.reward)]))
    scale["c"] = 1


PAIRS = product(range(2), repeat=2)


@ill_formed("`PAIRS` is an iterator")
def a_choice_from_an_iterator(w):
    yield term(sum(w.choice("pair", PAIRS))) == 0


GROWING = [0, 1]


@false()
def a_choice_whose_options_change(w):
    n = w.choice("n", GROWING)
    GROWING.append(0)
    yield term(n) == 0


@ill_formed('inside a "there exists"')
def one_action_is_optimal_in_every_environment(w):
    yield exists("a", (0, 1), lambda a: optimal(w.environment("mu", actions=(0, 1)), 1, 1).includes(a))


@ill_formed('inside a "there exists"')
def one_prior_equals_every_number(w):
    yield exists_prior("v", 2, lambda v: v[0] == w.real("x", 0, 1))


@ill_formed("widen the claim's Scope")
def a_later_horizon_is_past_the_scope(w):
    yield V(ONES, GO, 1, w.horizon("m")) >= 0
    yield V(ONES, GO, 1, w.horizon("n", at_least=4)) < 0


@ill_formed("two different things")
def one_name_for_two_lists(w):
    yield term(w.choice("n", (1, 2))) + w.choice("n", (2, 1)) == 3


@ill_formed("no optimal value")
def the_optimum_of_a_hidden_signed_kernel(w):
    yield Vstar(Environment([0], {0: 1}, lambda s, a: [(0, 0, -1, 0), (0, 0, -1, 1)], signed=True), 1, 2) >= 0


@ill_formed("a divisor is 0")
def a_hidden_zero_over_zero(w):
    x = w.real("x", 0, 1)
    yield x / x == 1


@ill_formed("a divisor is 0")
def a_quotient_that_is_multiplied_away(w):
    x = w.real("x")
    yield 0 * (1 / (x - 7)) == 0


@ill_formed("a divisor is 0")
def an_assumption_that_vouches_for_its_own_divisor(w):
    x = w.real("x", 0, 1)
    w.assume(x * x / x > 0)
    yield x > 0


@ill_formed("a divisor is 0")
def a_posterior_on_an_impossible_history(w):
    mu, h = w.environment("mu"), w.history("h")
    yield posterior(Mixture({mu: 1}), mu, h) == 1


@ill_formed("discount")
def a_discount_that_may_be_1(w):
    gamma = w.real("gamma", 0, 1)
    yield V(ONES, GO, gamma, None) >= 0


@ill_formed("no truth value")
def a_formula_in_an_if(w):
    x = w.real("x")
    if x > 0:
        yield x > 0


@ill_formed("no truth value")
def a_chain_of_comparisons(w):
    x = w.real("x", 0, 1)
    yield 2 <= x <= 1


@ill_formed("asserts nothing")
def a_body_that_yields_nothing(w):
    w.environment("mu")


@ill_formed("asserts nothing")
def an_empty_conjunction(w):
    yield all_of([])


@ill_formed("expected a formula")
def a_bare_true(w):
    yield True


@ill_formed("expected a formula")
def a_returned_true(w):
    return True


@ill_formed("meets the claim's assumptions")
def contradictory_assumptions(w):
    x = w.real("x")
    w.assume(x > 1)
    w.assume(x * x < 1)
    yield x == 7


@ill_formed("meets the claim's assumptions")
def a_false_assumption(w):
    w.assume(term(0) == 1)
    yield term(0) == 1


@ill_formed("meets the claim's assumptions")
def an_empty_choice(w):
    yield term(w.choice("n", [])) == 1


@ill_formed("before the first yield")
def an_assumption_that_comes_too_late(w):
    x = w.real("x")
    yield x > 0
    w.assume(x > 0)


@ill_formed('write "1/10"')
def a_float(w):
    yield w.real("x", 0, 1) + 0.1 >= 0


@ill_formed("is negative")
def a_rule_with_a_negative_chance(w):
    yield keeps_value(w, lambda mu: Transformed(mu, lambda b: [b.but(chance=-1), b.but(chance=2)]))


@ill_formed("above 1")
def a_rule_that_makes_mass(w):
    yield keeps_value(w, lambda mu: AsIf(mu, lambda b: [b, b.but(reward=0)]))


@ill_formed("above 1")
def a_prior_that_may_exceed_1(w):
    mu, x = w.environment("mu"), w.real("x", 0, 2)
    yield P(Mixture({mu: x}), ()) == x


@ill_formed("not to 1")
def a_policy_that_may_not_act(w):
    x = w.real("x", 0, 1)
    yield V(iid({0: {0: 1}}), Policy.always({0: x}), 1, 1) == 0


@ill_formed("was not drawn")
def a_symbol_that_was_not_drawn(w):
    yield term(sympy.Symbol("x")) ** 2 >= 0


@ill_formed("two different things")
def one_name_for_two_draws(w):
    yield P(w.environment("mu"), ()) == P(w.environment("mu", semimeasure=True), ())


@ill_formed("not transparent")
def a_rule_that_is_wrongly_called_transparent(w):
    mu, m = w.environment("mu"), w.horizon("m")
    yield Vstar(Transformed(mu, lambda b: [b.but(shown=None)], transparent=True), 1, m) == Vstar(mu, 1, m)


@ill_formed("not shown")
def a_symbolic_reward_is_shown(w):
    c = w.real("c")
    yield Vstar(Transformed(w.environment("mu"), lambda b: [b.but(reward=b.reward * c)]), 1, 2) >= -abs(2 * c)


@ill_formed("has no action")
def a_policy_with_an_unknown_action(w):
    yield V(w.environment("mu"), Policy.always(1), 1, 1) >= 0


@ill_formed("ZeroDivisionError")
def a_body_that_raises(w):
    yield term(1 // 0) == 1

"""A draw means "for all" wherever in the body it stands, and nothing that the body says goes unchecked."""

from fractions import Fraction

from tracing.expecting import expect

from verifier import (
    Mixture,
    P,
    Policy,
    V,
    all_of,
    channel,
    exists,
    from_history,
    if_else,
    iid,
    log,
    posterior,
    rule,
    single_bit,
    term,
)

GO = Policy.always(0)
INSIDE = 'inside a "there exists"'


@expect("error", "pay at stop has no options")
def test_an_empty_choice_does_not_end_a_loop_of_assertions(w):
    for state, pays in {"go": [1], "stop": [], "jackpot": [5]}.items():
        yield term(w.choice(f"pay at {state}", pays)) <= 1


@expect("error", "h has no options")
def test_nor_does_a_history_that_cannot_exist(w):
    yield term(0) == 0
    w.history("h", before=0)
    yield term(0) == 1


@expect("error", "k0 has no options", horizon=2)
def test_nor_in_a_claim_for_all_sizes(w):
    mu, pi, gamma, m = w.environment("mu"), w.policy("pi", reads_rewards=False), w.discount("gamma"), w.horizon("m")
    yield V(channel(mu), pi, gamma, m) == V(mu, pi, gamma, m)
    for n in range(3):
        yield V(mu, pi, gamma, m) == 7 + w.choice(f"k{n}", range(n))


@expect("error", "has no options")
def test_nor_an_empty_choice_in_a_machine(w):
    return V(from_history([0], lambda h, a: {(0, w.choice("r", [])): 1}), GO, 1, 1) == 7


@expect("proved", scope_says="without the case in which k has no options")
def test_a_case_that_its_own_sizes_empty_is_skipped_and_the_scope_says_so(w):
    n = w.choice("n", (0, 1, 2))
    yield term(w.choice("k", range(n))) < n


@expect("refuted", horizon=2, actions=1, observations=1)
def test_a_history_before_the_horizon_may_be_drawn_after_a_yield(w):
    m = w.horizon("m")
    yield term(m) >= 1
    yield term(len(w.history("h", before=m))) == 0


@expect("error", "two different things")
def test_within_is_part_of_a_draw(w):
    mu, pi = w.environment("mu"), w.policy("pi")
    gaps = {eps: V(w.environment("nu", within=(mu, eps, 1)), pi, 1, 1) - V(mu, pi, 1, 1) for eps in (0, "1/10")}
    yield all_of(abs(gap) <= Fraction(eps) ** 2 for eps, gap in gaps.items())


@expect("error", "two different things")
def test_leaving_within_out_is_another_draw(w):
    mu = w.environment("mu")
    w.environment("nu", within=(mu, 0, 1))
    yield V(w.environment("nu"), GO, 1, 1) == V(mu, GO, 1, 1)


@expect("proved", actions=1, observations=1)
def test_the_same_within_is_the_same_draw(w):
    mu = w.environment("mu")
    for eps in "1/10", Fraction(1, 10):
        yield V(w.environment("nu", within=(mu, eps, 1)), GO, 1, 1) <= V(mu, GO, 1, 1) + Fraction(1, 10)


@expect("error", "two different things")
def test_checked_to_is_part_of_a_draw(w):
    yield term(w.horizon("m", checked_to=5)) == w.horizon("m", checked_to=4)


@expect("proved", actions=1, observations=1)
def test_within_binds_histories_with_other_letters_too(w):
    mu = w.environment("mu", rewards=("1/4", "3/4"))
    nu = w.environment("nu", rewards=("1/4", "3/4"), within=(mu, 0, 2))
    yield V(single_bit(mu), GO, 1, 2) == V(single_bit(nu), GO, 1, 2)


@expect("refuted", actions=1, observations=1)
def test_but_none_past_its_horizon(w):
    mu = w.environment("mu", rewards=("1/4", "3/4"))
    nu = w.environment("nu", rewards=("1/4", "3/4"), within=(mu, 0, 1))
    yield V(single_bit(mu), GO, 1, 2) == V(single_bit(nu), GO, 1, 2)


def bandit(w):
    return from_history([0, 1], lambda h, a: {(0, int(a == w.choice("best", (0, 1)))): 1})


@expect("error", INSIDE)
def test_a_machine_made_inside_exists_cannot_draw(w):
    yield exists("a", (0, 1), lambda a: V(bandit(w), Policy.always(a), 1, 1) == 1)


@expect("proved")
def test_one_made_outside_can(w):
    mu = bandit(w)
    yield exists("a", (0, 1), lambda a: V(mu, Policy.always(a), 1, 1) == 1)


@rule
def scaled_by_a_draw(b, w):
    yield b.but(reward=b.reward * w.choice("c", (0, 1)))


@expect("error", INSIDE)
def test_nor_can_a_rule(w):
    yield exists("v", (0, 1), lambda v: V(scaled_by_a_draw(iid({0: {1: 1}}), w), GO, 1, 1) == v)


@expect("error", INSIDE)
def test_a_fresh_letter_is_a_draw(w):
    letter = w.fresh("x", "observations")
    yield exists("o", (0, 1), lambda o: term(letter()) == o)


@expect("error", "cannot assume")
def test_a_machine_cannot_assume(w):
    x = w.real("x", 0, 1)
    return V(from_history([0], lambda h, a: w.assume(x > 2) or {(0, 1): 1}), GO, 1, 1) == 7


@expect("proved", history=1)
def test_a_premise_guards_a_posterior(w):
    mu, nu, h = w.environment("mu"), w.environment("nu"), w.history("h")
    xi = Mixture({mu: "1/4", nu: "3/4"})
    yield (P(xi, h) > 0).implies(posterior(xi, nu, h) <= 1)


@expect("proved", history=1, actions=1, observations=1, rewards=2)
def test_and_a_value_after_a_history(w):
    xi, h = Mixture({w.environment("mu"): "1/2", w.environment("nu"): "1/2"}), w.history("h")
    yield (P(xi, h) > 0).implies(V(xi, GO, 1, 2, h) >= 0)


@expect("proved")
def test_and_powers_logarithms_and_branches(w):
    x = w.real("x")
    yield (x > 0).implies(x**-1 > 0) & (x > 0).implies(log(x) <= x - 1)
    yield (x * x < 0).implies(1 / term(0) == 5)
    yield if_else(x > 0, x / x, 1) == 1


@expect("error", "a divisor is 0")
def test_a_premise_guards_nothing_outside_its_conclusion(w):
    ratio = (x := w.real("x", 0, 1)) / x
    yield (x > 0).implies(ratio == 1) & (ratio == 1)


@expect("error", "a divisor is 0")
def test_nor_its_own_divisor(w):
    x = w.real("x", 0, 1)
    yield (x / x > 0).implies(x > 0)


@expect("refuted")
def test_a_guarded_quotient_excludes_no_point(w):
    x = w.real("x", 0, 1)
    yield ~(x > 0).implies(1 / x > 0) | (x != 0)


@expect("refuted")
def test_nor_as_an_assumption(w):
    x = w.real("x", 0, 1)
    w.assume((x > 0).implies(x / x == 1))
    yield x > 0


@expect("error", "is negative")
def test_a_machine_is_well_formed_whatever_the_premise(w):
    p = w.real("p", -1, 1)
    coin = iid({0: {1: p, 0: 1 - p}})
    yield (p >= 0).implies(V(coin, GO, 1, 1) == p)
    yield V(coin, GO, 1, 1) == p

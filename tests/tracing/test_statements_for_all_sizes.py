"""A statement for all sizes means what the code does: at random small points, each term has the engine's value."""

import random
from enum import Enum
from fractions import Fraction

import pytest
from tracing.meaning import Meaning

from verifier import (
    BITS,
    WAIT,
    AsIf,
    Blend,
    Discount,
    Environment,
    FullyBinary,
    History,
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
    automaton,
    bit_strings,
    bit_weights,
    chance,
    channel,
    exact_rewards,
    from_history,
    g,
    hidden_reward,
    if_else,
    k_mdp,
    max_over,
    mdp,
    min_over,
    multi_bit,
    observed_reward,
    posterior,
    pushforward,
    reading_observed_reward,
    rewarded,
    rule,
    single_bit,
    spelt,
    sum_over,
    term,
    through_psi,
    weighted_V,
    whole_actions,
)
from verifier.kernel import Theory
from verifier.language.cases import Case
from verifier.language.stores import Numbers
from verifier.scalars import tape
from verifier.tracing.generic import OutOfReach, statements
from verifier.tracing.tracer import Tracer

SCOPE, HALF, POINTS = Scope(horizon=3, history=2), Fraction(1, 2), 6
CASES = []


def case(terms):
    CASES.append(terms)
    return terms


def usual(w):
    return w.environment("mu", semimeasure=True), w.policy("pi"), w.discount("gamma"), w.horizon("m"), w.history("h")


def everything(w, mu, pi, gamma, m, h):
    a, o, r = w.action("a"), w.observation("o"), w.reward("r")
    yield from (V(mu, pi, gamma, m), V(mu, pi, gamma, m, h), Q(mu, pi, gamma, m, h, a), weighted_V(mu, pi, gamma, m, h))
    yield from (P(mu, h), P(mu, h.then(a, ..., r).then(0, o, ...)), chance(mu, h, a, o, r), chance(mu, h, a, ..., 1))


@case
def drawn_machines(w):
    mu, pi, _, m, h = usual(w)
    yield from everything(w, mu, pi, w.discount("aging", ages=True), m, h)
    yield from (Vstar(mu, HALF, m, h), Qstar(mu, HALF, m, h, 0), chance(pi, h, w.action("a")), P(pi, h))


@case
def blind_and_stationary_machines(w):
    mu, pi = w.environment("mu", reads_rewards=False, deterministic=True), w.policy("pi", stationary=True)
    gamma = Discount.geometric(w.real("x", 0, 1), absolute=True)
    yield from everything(w, single_bit(mu), pi, gamma, w.horizon("m"), w.reward_map("code")(w.history("h")))


@case
def a_mixture_with_missing_prior_mass(w):
    (mu, pi, gamma, m, h), prior = usual(w), w.distribution("w", (0, 1), semimeasure=True)
    xi = Mixture({mu: prior[0], w.environment("nu"): prior[1]})
    yield from everything(w, xi, pi, gamma, m, h)
    yield from (posterior(xi, mu, h), Vstar(xi, gamma, m, h), Qstar(xi, gamma, m, h, w.action("a")))


@case
def a_mixture_whose_weights_sum_to_1(w):
    (mu, pi, gamma, m, h), x = usual(w), w.real("x", 0)
    yield V(Mixture({mu: x / (1 + x), w.environment("nu"): 1 / (1 + x)}), pi, gamma, m, h)


@case
def hidden_states(w):
    _, pi, gamma, m, h = usual(w)
    yield from everything(w, mu := w.environment("hidden", finite_state=True), pi, gamma, m, h)
    yield Vstar(mu, gamma, m, h)


@case
def what_is_shown_of_a_reward(w):
    mu, pi, gamma, m, h = usual(w)
    for nu in channel(mu), hidden_reward(mu), pushforward(mu, w.reward_map("code")), observed_reward(mu):
        yield from (V(nu, pi, gamma, m), Vstar(nu, gamma, m), P(nu, h))
    yield V(channel(observed_reward(mu)), reading_observed_reward(pi), gamma, m)


@case
def rewards_drawn_twice_from_one_kernel(w):
    (mu, pi, gamma, m, h), row = usual(w), w.kernel("R", w.rewards, semimeasure=True)
    yield from (V(rewarded(rewarded(mu, row), row), pi, gamma, 1), P(rewarded(mu, row), h), term(m))


@case
def a_signed_blend(w):
    mu, pi, gamma, m, h = usual(w)
    yield from everything(w, Blend({mu: w.real("x"), w.environment("nu"): w.real("y")}, signed=True), pi, gamma, m, h)


@case
def letters_outside_the_alphabets(w):
    mu, pi, gamma, m, _ = usual(w)
    h = [(0, "elsewhere", Fraction(1, 7)), (0, 1, 2)]
    yield from (V(mu, pi, gamma, m + 1, h), P(mu, h[1:]), chance(mu, h, 0, 1, HALF), chance(mu, (), 0, 0, 0))


@rule
def clipped(b, c):
    if b.observation == 0 and b.action != 0:
        yield b.but(reward=b.reward * c, chance=HALF, shown=None)
    elif b.reward < HALF:
        yield b.but(reward=0)
    else:
        yield b


@case
def a_rule_that_tests_its_branch(w):
    mu, pi, gamma, m, h = usual(w)
    blend = Blend({mu: HALF, w.environment("nu"): HALF})
    yield from (V(clipped(x, w.real("c")), pi, gamma, m) for x in (mu, blend, clipped(blend, 2)))
    yield P(AsIf(mu, lambda b: [b.but(reward=1 if b.reward >= HALF else b.reward)]), h)


@case
def a_memory_that_grows_and_is_measured(w):
    (mu, pi, gamma, m, h), phi = usual(w), w.function("phi")

    def shape(b):
        after = (*b.memory, (b.action, b.observation, b.shown))
        yield b.but(reward=b.reward + (0 if len(after) == m - 1 else phi(after)), shown=b.shown, memory=after)

    yield from everything(w, Transformed(mu, shape, memory=(), transparent=True), pi, gamma, m, h)
    yield phi(h) + phi((*h, (0, 0, 1))) + len(h) // 2 + len(h) % 2


@case
def the_last_steps_of_a_history(w):
    (_, _, gamma, m, h), row = usual(w), w.kernel("T", w.percepts)
    mu = from_history(w.actions, lambda past, a: row(past[-1].reward if past else 0, a))
    pi = Policy(lambda past: past[-1].action if past and past[-1].reward > 0 else 0)
    yield from everything(w, mu, pi, gamma, m, h)
    yield V(k_mdp(w.actions, 2, w.kernel("U", w.percepts)), pi, gamma, m, h)


@case
def a_counter(w):
    mu, pi, gamma, m, _ = usual(w)
    late = Transformed(
        mu, lambda b: [b.but(reward=b.reward * (b.memory % 2), shown=b.shown, memory=b.memory + 1)], memory=0
    )
    yield V(late, pi, gamma, m)


@case
def a_source_that_waits(w):
    mu, pi, gamma, m, _ = usual(w)
    slow = Transformed(mu, lambda b: [b.but(memory=not b.memory)], memory=False, ask=lambda odd, a: WAIT if odd else a)
    yield from (V(slow, pi, gamma, m), Vstar(slow, gamma, m), V(slow, w.policy("rho", stationary=True), gamma, m))


@case
def reward_bits(w):
    mu, gamma, m = w.environment("mu", rewards=exact_rewards(2)), w.discount("gamma"), w.horizon("m", checked_to=2)
    h = spelt(w.history("h", rewards=exact_rewards(2)), 2, lambda: 0)
    hat, weights = multi_bit(mu, 2), bit_weights(gamma, 2)
    yield from (V(hat, through_psi(w.policy("pi"), w.policy("idle"), 2), weights, 2 * m, h), Vstar(hat, weights, 2 * m))


@case
def bits_of_actions(w):
    actions, m = bit_strings(2), w.horizon("m", checked_to=2)
    mu, pi, h = w.environment("mu", actions=actions), w.policy("pi", actions=BITS), w.history("h", actions=actions)
    yield from (V(action_bits(mu), pi, HALF, 2 * m + 1, g(h, actions)), P(action_bits(mu), g(h, actions).then(1, 0, 0)))
    yield from (V(mu, whole_actions(pi, actions), HALF, m, h), Vstar(action_bits(mu), HALF, 2 * m))
    yield P(action_bits(mu, decode=lambda bits: bits[::-1]), g(h, actions))


@case
def a_stand_in_for_each_bit_of_an_action(w):
    actions = bit_strings(3)
    mu, h, a = w.environment("mu", actions=actions), w.history("h", actions=actions), w.action("a", actions)
    yield from (P(action_bits(mu), g(h, actions).then(a[1], 0, 0)), chance(mu, h, a[::-1], 0, 1))


@case
def a_stand_in_for_each_bit_of_a_reward(w):
    rewards, pi = exact_rewards(5), w.policy("pi", stationary=True)
    mu, h = w.environment("mu", rewards=rewards), w.history("h", rewards=rewards, checked_to=1)
    yield from (
        P(multi_bit(mu, 5), spelt(h, 5, lambda: 0)),
        V(mu, pi, HALF, len(h) + 1, h),
        V(multi_bit(mu, 5), pi, HALF, 3),
    )


@case
def listed_alphabets(w):
    mu, pi = w.environment("mu", actions=bit_strings(1)), w.policy("pi", actions=BITS)
    form = FullyBinary(mu, w.observations, w.rewards)
    yield V(form.environment, form.policy(pi, Policy.uniform(BITS)), HALF, form.steps + w.horizon("m"))


TABLE = {s: {0: [(HALF, 0, s), (Fraction(1, 3), 1, 1)], 1: [(1, 1 - s, HALF)]} for s in (0, 1)}


@case
def openings(w):
    mu, pi, m = (
        mdp(TABLE, {0: HALF, 1: Fraction(1, 3)}),
        w.policy("pi", stationary=True, actions=(0, 1)),
        w.horizon("m"),
    )
    for h in (), History((), 1), History([(1, 0, HALF)], 1), [(0, 1, 1)]:
        yield from (V(mu, pi, HALF, m + 1, h), Vstar(mu, HALF, m + 1, h), P(mu, h))


@case
def no_horizon(w):
    chances, rate = w.kernel("row", (0, 1)), Fraction(1, 4)
    mu, pi = mdp(TABLE, 0), Policy.stationary(chances)
    yield from (V(mu, pi, rate, None), Q(channel(mu), pi, rate, None, (), 1), Qstar(mu, rate, None, [(1, 1, HALF)], 0))


@case
def binders_and_powers(w):
    (mu, pi, _, m, h), x = usual(w), w.real("x", 1, 2)
    yield max_over(w.actions, lambda a: sum_over(w.observations, w.rewards, lambda o, r: r * chance(mu, h, a, o, r)))
    yield min_over(w.actions, lambda a: if_else(chance(pi, h, a) > HALF, x**m, abs(x - 3) / x ** (m + len(h))))


@case
def a_body_that_tests_its_draws(w):
    mu, pi, gamma, m, h = usual(w)
    yield V(mu, pi, gamma, 1 if m > 2 else m) if w.action("a") == 0 or not h else term(7)


@case
def a_memory_that_grows_until_it_is_a_word(w):
    mu, pi, gamma, m, h = usual(w)

    def until_paid(b):
        over = b.memory == "over" or b.reward > 0
        yield b.but(reward=HALF if b.memory != "over" else 0, shown=b.shown, memory="over" if over else (*b.memory, 0))

    yield V(Transformed(mu, until_paid, memory=(), transparent=True), pi, gamma, m, h)


@pytest.mark.parametrize("terms", CASES, ids=lambda terms: terms.__name__)
def test_each_term_has_the_value_that_the_engine_gives(terms):
    def body(w):
        yield from (one == 0 for one in list(terms(w)))

    general, tracer, compared = statements(body, {}, SCOPE), Tracer(body, {}, SCOPE), 0
    for seed in range(20 * POINTS):
        chance = random.Random(seed)
        run = tracer.trace(Case({}, chance), Numbers({}, chance), evaluate=False)
        assert run.error is None
        for statement, traced in zip(general.statements, general.runs, strict=True):
            meaning = Meaning(statement, run)
            if any(run.case.picks.get(key, at) != at for key, at in traced.case.picks.items()) or not meaning.applies():
                continue
            goals = [goal["formula"][1] for goal in meaning.statement["goals"] if goal["kind"] == "claim"]
            with tape.recording(run.store.tape):
                for place, (goal, formula) in enumerate(zip(goals, run.formulas, strict=True)):
                    error = abs(meaning.term(goal, {}) - formula.args[0].evaluate())
                    assert error <= (Fraction(1, 10**7) if meaning.members else 0), (seed, place)
            compared += 1
        if compared >= POINTS:
            return
    pytest.fail(f"only {compared} points met the side conditions")


class Engine(Enum):
    PETROL = 1


def paying(reward, memory=()):
    """A body in which a rule pays `reward(b)`, where `b.memory` is the rewards so far."""

    def body(w):
        mu, pi, gamma, m, _ = usual(w)
        nu = Transformed(
            mu, lambda b: [b.but(reward=reward(b), shown=b.shown, memory=(*b.memory, b.reward))], memory=memory
        )
        yield V(nu, pi, gamma, m) >= 0

    return body


@pytest.mark.parametrize(
    ("reward", "reason"),
    [
        (lambda b: sum(b.memory), "a history was indexed or unpacked"),
        (lambda b: b.memory[0] if b.memory else 0, "a history was indexed"),
        (lambda b: int(isinstance(b.memory, tuple)), "isinstance"),
        (lambda b: len(str(b.memory)), "a history was printed"),
    ],
)
def test_code_that_no_stand_in_can_follow_has_no_statement(reward, reason):
    with pytest.raises(OutOfReach, match=reason) as obstacle:
        statements(paying(reward), {}, SCOPE)
    assert "test_statements_for_all_sizes.py, line" in str(obstacle.value)


def test_code_that_needs_the_letters_gets_the_alphabet_listed():
    general = statements(paying(lambda b: (0, 1)[b.action]), {}, SCOPE)
    assert (list(general.listed), general.strength, len(general.statements)) == (["actions"], "all-horizons", 2)


def test_a_loop_up_to_the_horizon_has_no_statement():
    def body(w):
        t, m = 0, w.horizon("m")
        while t < m:
            t += 1
        yield term(t) < 100

    with pytest.raises(OutOfReach, match="no end to the comparisons"):
        statements(body, {}, SCOPE)


def test_a_term_that_shares_its_parts_is_refused_before_it_is_written_out():
    def body(w):
        x = w.real("x") + w.horizon("m")
        for _ in range(100):
            x = abs(x - 1) + x
        yield x >= 0

    with pytest.raises(OutOfReach, match="written out"):
        statements(body, {}, SCOPE)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (lambda mu, pi, m: V(mu, pi, Discount(lambda t, age: (t - age, 1), ages=False), m), "reads the age"),
        (lambda mu, pi, m: V(single_bit(Mixture({mdp(TABLE, 0): 1})), Policy.always(0), HALF, m), "is a belief"),
    ],
)
def test_what_the_kernel_would_read_otherwise_has_no_statement(value, reason):
    with pytest.raises(OutOfReach, match=reason):
        statements(lambda w: value(w.environment("mu"), w.policy("pi"), w.horizon("m")) >= 0, {}, SCOPE)


def test_concrete_memory_stays_concrete():
    def body(w):
        mu, pi, gamma, m, _ = usual(w)

        def burn(b):
            yield b.but(reward=0 if b.memory[0] is None else b.reward, shown=b.shown, memory=(*b.memory[1:], None))

        yield V(Transformed(mu, burn, memory=(Engine.PETROL,) * 4), pi, gamma, m) == V(mu, pi, gamma, m)

    (statement,) = statements(body, {}, SCOPE).statements
    assert len(Theory(statement).clauses["burn(mu).step"]) == 5


def test_a_row_that_is_too_heavy_late_in_life_is_a_side_condition():
    def body(w):
        heavy = automaton(
            [0], 0, lambda t, _: {(0, 0): HALF if t < 50 else w.real("p", 0, 2)}, lambda t, *_: min(t + 1, 50)
        )
        yield V(heavy, Policy.always(0), HALF, w.horizon("m")) >= 0

    (statement,) = statements(body, {}, SCOPE).statements
    assert (">=", ("-", "1", ("app", "p")), "0") in [goal["formula"] for goal in statement["goals"]]


def test_an_action_that_the_environment_may_lack_is_not_taken_for_granted():
    def body(w):
        mu = Environment(w.actions, {0: 1}, lambda state, a: [(0, 0, 1, 0)])
        yield V(mu, Policy.always(1), HALF, w.horizon("m")) == 0

    with pytest.raises(OutOfReach, match="has no action 1"):
        statements(body, {}, SCOPE)

"""What a user sees of claims: draws, strengths, scopes, citations, witnesses and sympy expressions."""

from fractions import Fraction

import pytest
import sympy

from verifier import (
    Discount,
    Environment,
    History,
    InputError,
    Mixture,
    P,
    Policy,
    Q,
    Qstar,
    Scope,
    V,
    Vstar,
    chance,
    channel,
    check,
    claim,
    dominance,
    exists,
    exists_prior,
    generic,
    history_dag,
    iid,
    log,
    mdp,
    optimal,
    pushforward,
    rule,
    single_bit,
    term,
)

HALF = Fraction(1, 2)
SMALL = Scope(horizon=2, history=1)


def strength(body, scope=SMALL):
    result = check(claim(scope=scope)(body))
    assert result.verdict == "proved", result.reason
    return result.strength


@rule
def halved(b):
    yield b.but(reward=b.reward, shown=b.shown, chance=HALF)
    yield b.but(reward=0, shown=b.shown, chance=HALF)


def test_a_users_own_rule_is_proved_for_every_horizon_and_alphabet():
    def halves(w):
        mu, pi, gamma, m = (
            w.environment("mu", semimeasure=True),
            w.policy("pi"),
            w.discount("gamma", ages=True),
            w.horizon(),
        )
        yield 2 * V(halved(mu), pi, gamma, m) == V(mu, pi, gamma, m)
        yield 2 * Q(halved(mu), pi, gamma, m, (), w.action()) == Q(mu, pi, gamma, m, (), w.action())

    assert strength(halves) == "universal"


def test_induction_proves_an_inequality_in_either_direction():
    def less(w):
        mu, pi, gamma, m = w.environment("mu"), w.policy("pi"), w.real("gamma", 0, 1), w.horizon()
        yield V(halved(mu), pi, gamma, m) >= V(mu, pi, gamma, m) / 2
        yield V(halved(mu), pi, gamma, m) <= V(mu, pi, gamma, m) / 2

    assert strength(less) == "universal"


def test_an_alphabet_that_is_listed_or_pinned_gives_all_horizons():
    def listed(w):
        mu, h = w.environment("mu"), w.history()
        yield sum(chance(mu, h, w.action(), o) for o in w.observations) == 1

    def pinned(w):
        mu, pi, m = w.environment("mu", rewards=(0, HALF, 1)), w.policy("pi", reads_rewards=False), w.horizon()
        yield V(channel(mu), pi, HALF, m) == V(mu, pi, HALF, m)

    assert strength(listed) == strength(pinned) == "all-horizons"


def test_an_assumption_on_reals_serves_the_induction():
    def equal_rates(w):
        mu, pi, m, x, y = w.environment("mu"), w.policy("pi"), w.horizon(), w.real("x", 0), w.real("y", 0)
        w.assume(x == y, "the rates agree")
        yield V(mu, pi, x, m) == V(mu, pi, y, m)

    result = check(claim(scope=SMALL)(equal_rates))
    assert (result.strength, result.assumptions[0]["name"]) == ("universal", "the rates agree")


def test_every_kind_of_draw():
    def deterministic(w):
        mu, pi = w.environment("mu", deterministic=True, rewards=(0, 1)), w.policy("pi", deterministic=True)
        yield V(mu, pi, 1, 1) ** 2 == V(mu, pi, 1, 1)

    def stationary(w):
        pi = w.policy("pi", stationary=True, actions=(0, 1))
        mu = iid({0: {0: 1}, 1: {1: 1}})
        yield V(mu, pi, 1, 3, [(0, 0, 0)]) == 2 * V(mu, pi, 1, 2, [(1, 0, 1)])

    def finite_state(w):
        mu, m = w.environment("mu", finite_state=True), w.horizon()
        yield V(channel(mu), Policy.always(0), HALF, m) == V(mu, Policy.always(0), HALF, m)

    def linear_choice(w):
        x = w.real("x", 0, 1)
        yield exists_prior("w", 2, lambda v: 3 * v[0] + v[1] == 1 + 2 * x)
        yield exists("k", (0, 1), lambda k: abs(x - k) <= HALF)

    def bounds(w):
        x, y, z = w.real("x", above=2, at_most=3), w.real("y", at_most=-1), w.real("z", at_least=5)
        yield (x > 2) & (x <= 3) & (y <= -1) & (z >= 5) & (log(3) > 1) & (log(2) + log(HALF) < Fraction(1, 10**20))

    assert [strength(body) for body in (deterministic, stationary, finite_state, linear_choice, bounds)] == [
        "bounded",
        "instance",
        "universal",
        "instance",
        "instance",
    ]


def test_a_value_lies_in_its_range():
    def in_range(w):
        mu, pi, m = w.environment("mu", semimeasure=True), w.policy("pi"), w.horizon()
        yield (V(mu, pi, 1, m) >= 0) & (V(mu, pi, 1, m) <= m)
        yield V(mu, pi, 1, m) <= Vstar(mu, 1, m)

    assert strength(in_range) == "universal"


def at_most_two(w):
    yield V(w.environment("mu"), w.policy("pi"), 1, w.horizon()) <= 2


def test_the_scope_is_printed_and_can_be_widened_but_not_narrowed():
    narrow = claim(scope=Scope(actions=1, horizon=2))(at_most_two)
    assert check(narrow).scope["text"] == "1 action; up to 2 observations; rewards in {0, 1/2, 1}; horizon up to 2"
    assert check(narrow, {"horizon": 3}).verdict == "refuted"
    assert check(claim(at_most_two), {"horizon": 2}).verdict == "refuted"
    with pytest.raises(InputError, match="has no 'depth'"):
        check(narrow, {"depth": 3})


def test_a_witness_is_as_small_as_it_can_be():
    result = check(claim(at_most_two))
    (table,) = result.witness["environments"].values()
    assert result.shown_for == {"m": "3"}
    assert [row for rows in table["steps"].values() for row in rows.values()] == [
        [["0", "1", "1", " ".join(["(0, 0, 1)"] * n), "1"]] for n in (1, 2, 3)
    ]
    assert (result.witness["sides"][0]["left"], result.witness["sides"][0]["right"]) == ("3", "2")


def test_what_only_some_cases_assert_is_printed_too():
    @claim
    def by_cases(w):
        x, n = w.real("x", 0, 1), w.choice("n", (0, 1, 2))
        for k in range(1, 9):
            yield x <= k
        if n < 2:
            yield x >= -n
        yield x * x <= 1

    result, x = check(by_cases), ["name", "x"]
    assert result.shown_for == {"n": "2"}
    assert result.formulas[1] == ["<=", ["*", x, x], ["number", "1"]]
    assert result.other_cases == [{"formulas": [[">=", x, ["number", "-1"]]], "shown_for": {"n": "1"}}]


def test_a_near_miss_that_survives_fails_the_gate():
    def body(w, c=1):
        yield w.real("x", 0, 1) <= c

    result = check(claim(fails_if={"less": {"c": HALF}, "more": {"c": 2}})(body))
    assert [miss.verdict for miss in result.near_misses] == ["refuted", "proved"]
    assert (result.verdict, result.as_expected) == ("proved", False)


def test_a_divisor_that_may_be_0_leaves_a_true_claim_undecided_until_it_is_assumed_away():
    def body(w, assume):
        mu, h = w.environment("mu"), w.history()
        xi = Mixture({mu: 1})
        if assume:
            w.assume(P(xi, h) > 0)
        yield chance(xi, h, 0) == 1

    unassumed = check(claim(scope=SMALL)(lambda w: body(w, False)))
    assert (unassumed.verdict, unassumed.strength) == ("undecided", None)
    assert "the probability of the history" in unassumed.reason
    assumed = check(claim(scope=SMALL)(lambda w: body(w, True)))
    assert (assumed.verdict, assumed.side_conditions) == ("proved", ["the history that is conditioned on is possible"])


def test_a_condition_shown_under_one_cases_assumption_is_shown_again_in_the_next():
    def body(w):
        x, mu = w.real("x", 0, 2), w.environment("mu")
        if w.choice("careful", (True, False)):
            w.assume(x <= 1)
        yield P(scaled(mu, x), [(0, 0, 0)]) == x * P(mu, [(0, 0, 0)])

    scaled = rule(lambda b, x: [b.but(chance=x)])
    result = check(claim(body))
    assert result.verdict == "error"
    assert "above 1" in result.reason


@claim(scope=SMALL)
def keeps_value(w):
    mu, pi, m = w.environment("mu"), w.policy("pi", reads_rewards=False), w.horizon()
    yield V(channel(mu), pi, HALF, m) == V(mu, pi, HALF, m)


@claim(scope=SMALL)
def weak(w):
    yield chance(w.environment("nu"), (), 0, 0) <= 1


@claim(expect="refuted")
def wrong(w):
    yield term(1) == 2


@claim
def in_a_circle(w):
    w.cite(in_a_circle)
    yield w.real("x") > 0


def citing(other):
    def body(w):
        w.cite(other)
        yield from keeps_value.body(w)

    return check(claim(scope=SMALL)(body))


def test_a_claim_is_no_stronger_than_what_it_cites():
    result = citing(weak)
    assert (result.verdict, result.strength, result.cites) == ("proved", "bounded", [weak.id])
    assert weak.id in result.scope["text"]
    assert citing(wrong).verdict == "undecided"
    assert check(in_a_circle).verdict in ("undecided", "refuted")


def test_generic_objects_give_sympy_expressions():
    w = generic(Scope(actions=1, observations=1, rewards=2))
    mu, pi, gamma = w.environment("mu"), w.policy("pi"), sympy.Symbol("gamma")
    value = V(mu, pi, gamma, 2).expr
    assert (
        sympy.expand(value.subs(dict.fromkeys(value.free_symbols - {gamma}, sympy.Rational(1, 2)))) == (1 + gamma) / 2
    )
    assert len(value.free_symbols) == 5


def test_a_finite_model_has_a_closed_form_and_keeps_its_ties():
    gamma = sympy.Symbol("gamma")
    mu = mdp({"s": {"a": [(1, "s", HALF)], "b": [(HALF, "s", 0), (HALF, "s", 1)], "c": [(1, "s", 0)]}}, "s")
    assert sympy.cancel(V(mu, Policy.always("a"), gamma, None).expr * (1 - gamma)) == sympy.Rational(1, 2)
    assert optimal(mu, HALF, None).actions == ("a", "b")
    assert Qstar(mu, Discount.geometric(HALF, absolute=True), 2, [("a", "s", HALF)], "a").expr == sympy.Rational(1, 4)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([(0.5, "s", 0), (HALF, "s", 1)], 'the float 0.5 is not exact; write "1/2"'),
        ([(1, "s", 0.1)], 'the float 0.1 is not exact; write "1/10"'),
        ([(-HALF, "s", 0), (1, "s", 1)], "the probability -1/2 is negative"),
        ([(HALF, "s", 0), (1, "s", 1)], "the probabilities sum to 3/2, which is above 1"),
        ([(sympy.Symbol("p"), "s", 0), (2 - sympy.Symbol("p"), "s", 1)], "the probabilities sum to 2"),
    ],
)
def test_a_bad_row_is_refused_with_its_state_and_action(row, message):
    with pytest.raises(InputError, match=f"state s, action go: {message}"):
        _ = Vstar(mdp({"s": {"go": row}}, "s"), HALF, 1).expr


def test_after_an_impossible_percept_a_belief_keeps_the_observation_and_then_nothing():
    left = mdp({0: {0: [(1, 0, HALF)]}}, 0)
    right = mdp({0: {0: [(1, 1, 0)]}, 1: {0: [(1, 1, 1)]}}, 0)
    xi = Mixture({left: HALF, right: HALF})
    values = [V(xi, Policy.always(0), 1, 2, [(0, o, r)]).expr for o, r in [(0, HALF), (0, 1), (1, 1), (7, 0)]]
    assert values == [HALF, HALF, 1, Fraction(3, 4)]


def test_dominance_gives_a_constant_or_a_cycle():
    half, coin = iid({0: {HALF: 1}}), iid({0: {0: HALF, 1: HALF}})
    biased, up = iid({0: {0: "1/3", 1: "2/3"}}), lambda r: int(r > 0)
    assert dominance(Mixture({coin: "1/4", biased: "3/4"}), coin).constant == Fraction(1, 4)
    assert dominance(Mixture({coin: HALF, pushforward(half, up): "1/8"}), half, up).constant == Fraction(1, 8)
    cycle = dominance(single_bit(Mixture({half: HALF, coin: HALF})), half, up).cycle
    assert (cycle.loop, cycle.factor) == (History([(0, 0, HALF)]), HALF)
    assert dominance(biased, coin).cycle.factor == Fraction(2, 3)
    assert dominance(half, coin).cycle.factor == 0


def test_two_cited_claims_with_one_id_are_an_error():
    def bound(c):
        return claim(lambda w: w.real("x", 0, 1) <= c)

    def body(w, lemmas=(bound(1), bound(HALF))):  # noqa: B008
        for lemma in lemmas:
            w.cite(lemma)
        yield w.real("x", 0, 1) <= HALF

    assert check(claim(body)).verdict == "error"


def test_code_that_walks_a_list_of_drawn_branches_is_only_sampled():
    def body(w):
        mu = w.environment("mu")
        yield P(Environment(mu.actions, {(): 1}, lambda s, a: mu.step(s, a)), [(0, 0, 1)]) == P(mu, [(0, 0, 1)])

    result = check(claim(body))
    assert (result.verdict, "sees the whole list of branches" in result.reason) == ("undecided", True)


def test_one_construction_made_twice_is_two_members_of_a_mixture():
    def body(w):
        mu = w.environment("mu")
        yield P(Mixture({channel(mu): HALF, channel(mu): HALF}), ()) == 1

    assert check(claim(body)).verdict == "proved"


def test_the_scope_owns_up_to_what_was_left_out():
    def body(w, use=lambda m: None):
        m, n = w.horizon("m", checked_to=1), w.choice("n", (1, 2))
        use(m)  # range(m) needs a number, so that the claim has no statement for all sizes
        k, x = w.choice("k", range(n)), w.real("x")
        if n == 1:
            w.assume(x == 0, "only at first")
        if k == 0:
            yield x * (n - 2) * m == 0

    result = check(claim(body))
    assert result.scope["text"] == (
        "every finite horizon and history;"
        " n in {1, 2}; k in a set that depends on the case, such as {0, 1};"
        " but nothing is asserted in 1 of the 3 cases"
    )
    listed = check(claim(lambda w: (yield from body(w, range))))
    assert listed.scope["text"] == (
        "horizon up to 3; m only up to 1; n in {1, 2}; k in a set that depends on the case, such as {0, 1};"
        " but nothing is asserted in 1 of the 3 cases"
    )
    assert [assumption["name"] for assumption in result.assumptions] == ["only at first"]


def monotone(w, bound=0, flipped=False, best=True):
    mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon()
    x, y = w.real("x", 0, below=1), w.real("y", 0, 1)
    w.assume(y <= x if flipped else x <= y)
    yield V(mu, pi, x, m) <= (Vstar(mu, y, m) if best else V(mu, w.policy("sigma"), y, m))
    yield Vstar(mu, x, m) <= 1 / (1 - x) - bound * x**3


def test_inequalities_are_proved_node_by_node(monkeypatch):
    monkeypatch.setattr("verifier.gate.general.Attempt.prove", lambda *_, **__: None)
    misses = {"flipped": {"flipped": True}, "another policy": {"best": False}, "too low": {"bound": 5}}
    result = check(claim(fails_if=misses)(monotone))
    assert result.as_expected, result.reason
    assert "from the last step back" in result.method


def rooms(p):
    return mdp({0: {0: [(1, 0, 1)]}, 1: {0: [(1, 1, 1)]}, 2: {0: [(1, 2, 0)]}}, {0: p, 1: 1 - p})


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        (lambda mu: V(mu, Policy.always(0), 1, 1, History((), opening=0)) == 1, "error"),
        (lambda mu: V(mu, Policy.always(0), 1, 2, [(0, 2, 0)]) == 1, "error"),
        (lambda mu: term(len(history_dag(mu, None, 1))) == len(history_dag(rooms(HALF), None, 1)), "refuted"),
    ],
)
def test_a_symbol_does_not_hide_a_weight_of_0(said, verdict):
    result = check(claim(lambda w: said(rooms(w.real("p", 0, 1)))))
    assert result.verdict == verdict
    assert verdict == "refuted" or "observation" in result.reason

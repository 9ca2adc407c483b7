"""Total rewards, with discount 1 and no horizon, against the definition and against Storm."""

import itertools
import random
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from verifier import InputError, Policy, Qstar, V, Vstar, check, claim, mdp, optimal
from verifier.core.stationary import solved_table
from verifier.errors import Endless
from verifier.scalars.symbolic import ONE

END = {"stay": [(1, "end", 0)]}


def best(table, start="a"):
    return Vstar(mdp(table | {"end": END}, start), 1, None).expr


def test_a_losing_loop_that_can_be_avoided_is_no_error():
    table = {
        "a": {"go": [("1/2", "b", -1), ("1/2", "a", -1)], "stay": [(1, "a", -1)]},
        "b": {"go": [(1, "end", -1)], "stay": [(1, "b", -1)]},
    }
    assert best(table) == -3
    mu = mdp(table | {"end": END}, "a")
    assert Qstar(mu, 1, None, (), "stay").expr == -4 and optimal(mu, 1, None).actions == ("go",)
    with pytest.raises(Endless, match=r"minus infinity, since the loop through state a \(action stay\) pays -1"):
        V(mu, Policy.always("stay"), 1, None).expr  # noqa: B018


def test_the_optimum_is_not_the_limit_of_finite_horizons():
    table = {"a": {"stay": [(1, "a", 0)], "go": [(1, "b", 1)]}, "b": {"go": [(1, "end", -2)]}}
    assert best(table) == 0 and Vstar(mdp(table | {"end": END}, "a"), 1, 50).expr == 1


def test_a_loop_that_pays_nothing_beats_a_costly_exit():
    assert best({"a": {"go": [(1, "end", -1)], "stay": [(1, "b", 0)]}, "b": {"go": [(1, "a", 0)]}}) == 0


@pytest.mark.parametrize(("leaving", "expected"), [("3/4", "3/4"), ("1/2", "1/2"), (0, None)])
def test_a_swinging_loop_is_named_unless_a_policy_with_a_total_does_as_well(leaving, expected):
    table = {"a": {"stay": [(1, "b", 1)], "go": [(1, "end", leaving)]}, "b": {"stay": [(1, "a", -1)]}}
    if expected:
        assert best(table) == sympy.Rational(expected)
    else:
        with pytest.raises(Endless, match=r"swings.*state a \(action stay\), state b"):
            best(table)


def test_a_loop_whose_rewards_average_out_has_a_total():
    assert (
        best({"a": {"go": [("1/2", "a", 1), ("1/2", "b", 1)]}, "b": {"go": [("1/2", "a", -1), ("1/2", "b", -1)]}}) == 1
    )
    assert best({"a": {"go": [(1, "b", 1)]}, "b": {"go": [(1, "a", -1)]}}, {"a": "1/2", "b": "1/2"}) == 0


def test_a_winning_loop_is_named():
    with pytest.raises(Endless, match=r"to infinity, since the loop through state b \(action stay\) pays 1/2 a step"):
        best({"a": {"go": [(1, "end", 9)], "stay": [(1, "b", 0)]}, "b": {"stay": [(1, "b", "1/2")]}})


def test_a_total_with_symbols():
    p = sympy.Symbol("p")
    walk = {s: {"bet": [(p, s + 1, int(s == 2)), (1 - p, s - 1, 0)]} for s in (1, 2)} | {0: {}, 3: {"bet": [(1, 3, 0)]}}
    assert sympy.cancel(V(mdp(walk, 1), Policy.always("bet"), 1, None).expr - p**2 / (1 - p + p**2)) == 0
    with pytest.raises(InputError, match=r"loop through state 3"):
        V(mdp(walk | {3: {"bet": [(1, 3, 1)]}}, 1), Policy.always("bet"), 1, None).expr  # noqa: B018


def test_a_claim_about_a_total_is_proved_only_where_the_run_ends():
    def waiting(positive):
        @claim
        def geometric(w):
            """The mean number of tosses until heads."""
            p = w.real("p", 0, 1)
            if positive:
                w.assume(p > 0)
            yield p * V(mdp({0: {"a": [(1 - p, 0, 1), (p, 1, 1)]}, 1: {}}, 0), Policy.always("a"), 1, None) == 1

        return check(geometric).verdict

    assert waiting(True) == "proved" and waiting(False) in ("undecided", "error")


def random_table(rng, states, rewards, leak=0.1):
    def row():
        targets = [rng.randrange(states) for _ in range(rng.choice([1, 1, 2]))]
        reward, parts = rng.choice(rewards), len(targets) + (rng.random() < leak)
        return [(F(1, parts), to, reward) for to in targets]

    return {s: {a: row() for a in range(rng.choice([1, 2, 2]))} for s in range(states)}


def sums(table, policy):
    """The expected sums from state 0 over 12 successive long horizons, and over horizons twice as long."""
    n = len(table)
    step = np.zeros((n + 1, n + 1))
    step[n, n] = 1
    for s, a in enumerate(policy):
        for p, to, r in table[s][a]:
            step[s, to] += p
            step[s, n] += p * r
    return np.array([[np.linalg.matrix_power(step, m + k)[0, n] for k in range(12)] for m in (6000, 12000)])


def total_or_trend(term):
    try:
        return float(term.expr)
    except Endless as error:
        return f"trend {error.trend}"


def test_totals_agree_with_the_limits_of_every_stationary_policy():
    rng, kinds = random.Random(0), set()
    for _ in range(250):
        table = random_table(rng, rng.randint(1, 4), [0, 0, 1, -1, -1])
        mu, ranked = mdp(table, 0), []
        for policy in itertools.product(*table.values()):
            early, late = sums(table, policy)
            gain = round(late.mean() - early.mean(), 5)
            limit = f"trend {int(np.sign(gain))}" if gain or np.ptp(late) > 1e-6 else pytest.approx(late[0], abs=1e-6)
            assert total_or_trend(V(mu, Policy.stationary(policy.__getitem__), 1, None)) == limit
            ranked.append((gain, round(late.mean(), 5), not isinstance(limit, str), policy, limit))
        expected = max(ranked)[-1]
        assert total_or_trend(Vstar(mu, 1, None)) == expected
        kinds.add(expected if isinstance(expected, str) else "finite")
    assert kinds == {"finite", "trend 1", "trend 0", "trend -1"}


def storm_total(stormpy, table, query):
    """With rewards of one sign. Mass that is missing goes to one more state."""
    kind, end, paid = stormpy.Rational, len(table), []
    builder = stormpy.datastructures.SparseMatrixBuilder[kind](0, 0, 0, False, True, 0)
    for rows in [*table.values(), {0: []}]:
        builder.new_row_group(len(paid))
        for row in rows.values():
            moves = [sum(p for p, to, _ in row if to == j) for j in range(end)]
            for to, p in enumerate([*moves, 1 - sum(moves)]):
                if p:
                    builder.add_next_value(len(paid), to, kind(str(p)))
            paid.append(kind(str(sum(p * abs(r) for p, _, r in row))))
    labels = stormpy.models.StateLabeling(end + 1)
    labels.add_label("init")
    labels.add_label_to_state("init", 0)
    rewards = {"": stormpy.models.SparseRewardModel[kind](None, paid)}
    model = stormpy.models.SparseMdp[kind](stormpy.models.SparseModelComponents[kind](builder.build(), labels, rewards))
    return str(stormpy.model_checking(model, stormpy.parse_properties(query)[0]).get_value(0))


@pytest.mark.parametrize(("sign", "query"), [(1, "Rmax=? [C]"), (-1, "Rmin=? [C]")])
def test_totals_agree_with_storm(sign, query):
    stormpy, finite = pytest.importorskip("stormpy", reason="stormpy comes with the bench extra"), 0
    for seed in range(150):
        rng = random.Random(seed)
        table = random_table(rng, rng.choice([4, 8, 30, 120]), [0, 0, 0, sign, 3 * sign], 0.3)
        if sign > 0:  # a row that pays may end the run, in most tables
            table = {
                s: {a: [(p / 2 if r and seed % 5 else p, to, r) for p, to, r in row] for a, row in rows.items()}
                for s, rows in table.items()
            }
        theirs = storm_total(stormpy, table, query)
        try:
            assert str(sign * Vstar(mdp(table, 0), 1, None).expr) == theirs
            finite += theirs != "0"
        except Endless as error:
            assert error.trend == sign and theirs in ("inf", "100000000000")
    assert finite > 40


@pytest.mark.parametrize("states", [10, 60, 200])
def test_the_policy_found_earns_the_total(states):
    rng = random.Random(states)
    table = random_table(rng, states, [0], 0.05)
    for s in rng.sample(range(states), 4):
        table[s][0] = [(F(1, 2), 0, rng.randint(-3, 9))]
    mu = mdp(table, dict.fromkeys(table, F(1, states)))
    arrays, solution = solved_table(mu, ONE)
    policy = {s: arrays.actions[i][solution.chosen[i]] for s, i in arrays.place.items()}
    assert V(mu, Policy.stationary(policy.get), 1, None).expr == Vstar(mu, 1, None).expr > 0

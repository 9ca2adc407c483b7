"""Every solver's answer satisfies Bellman's equation exactly, and the equation has only one solution."""

import random
import subprocess
import sys

import pytest
import sympy
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

from verifier.errors import IllFormed, InputError, TooLarge
from verifier.scalars.conversion import named, to_sympy
from verifier.scalars.symbolic import ONE, ZERO, substitute
from verifier.solvers import bellman, closed_form, proposal, refinement
from verifier.solvers.bellman import solve_bellman, solve_linear

seeds = st.integers(0, 10**9)
GAMMA, P = named("gamma"), named("p")


def random_options(rng, states, actions=3, grain=10, reward=lambda rng: mpq(rng.randint(-5, 5), 3)):
    def row():
        targets = rng.sample(range(states), rng.randint(1, min(3, states)))
        cuts = [0, *sorted(rng.randint(0, grain) for _ in targets[1:]), grain - (rng.random() < 0.1)]
        return reward(rng), {j: mpq(b - a, grain) for j, a, b in zip(targets, cuts, cuts[1:], strict=False) if b > a}

    return [[row() for _ in range(rng.randint(1, actions))] for _ in range(states)]


def assert_solves(options, rate, values):
    for rows, value in zip(options, values, strict=True):
        assert value == max(r + rate * sum(w * values[j] for j, w in weights.items()) for r, weights in rows)


HARD = {
    "ordinary": (mpq(19, 20), {}),
    "no future": (ZERO, {}),
    "discount 1 - 1e-9": (1 - mpq(1, 10**9), {}),
    "discount 1 - 1e-12": (1 - mpq(1, 10**12), {}),
    "discount 1 - 1e-30": (1 - mpq(1, 10**30), {}),
    "17 digits": (mpq(19, 20), {"grain": 10**17}),
    "just inside 64 bits": (mpq(19, 20), {"grain": 2**42}),
    "past the range of floats": (mpq(1, 2), {"grain": 10**330}),
    "huge rewards": (mpq(9, 10), {"reward": lambda rng: mpq(rng.randint(-9, 9) * 10**400 + rng.randint(0, 9))}),
    "tiny rewards": (mpq(9, 10), {"reward": lambda rng: mpq(rng.randint(-9, 9), 10**400)}),
    "no rewards": (mpq(9, 10), {"reward": lambda _: ZERO}),
}


@pytest.mark.parametrize("case", HARD)
@pytest.mark.parametrize("small", [0, 100], ids=["sparse", "dense"])
def test_hard_numbers(case, small, monkeypatch):
    monkeypatch.setattr(bellman, "SMALL", small)
    rate, shape = HARD[case]
    for seed in range(6):
        options = random_options(random.Random(seed), 1 + 3 * seed, **shape)
        assert_solves(options, rate, solve_bellman(options, rate))


@pytest.mark.parametrize("case", [c for c in HARD if c not in ("discount 1 - 1e-30", "past the range of floats")])
def test_large_models_need_no_dense_solve(case, monkeypatch):
    monkeypatch.setattr(bellman, "MAX_DENSE", 0)
    rate, shape = HARD[case]
    options = random_options(random.Random(1), 120, **shape)
    assert_solves(options, rate, solve_bellman(options, rate))


@pytest.mark.parametrize("digits", [18, 60, 2000])
def test_actions_that_differ_by_less_than_a_float_can_see(digits):
    rng, rate = random.Random(digits), mpq(19, 20)
    options = [
        [(r + mpq(k, 10**digits), weights) for k in rng.sample(range(3), 3)]
        for ((r, weights),) in random_options(rng, 120, actions=1)
    ]
    assert_solves(options, rate, solve_bellman(options, rate))


def test_wrong_proposals_are_not_accepted(monkeypatch):
    def off_by_one(estimate, leading, recover=refinement._recover):
        found = recover(estimate, leading)
        return found and found._replace(numerators=[found.numerators[0] + 1, *found.numerators[1:]])

    monkeypatch.setattr(refinement, "_recover", off_by_one)
    monkeypatch.setattr(proposal, "propose_policy", lambda options, _: [len(rows) - 1 for rows in options])
    options = random_options(random.Random(2), 105)
    assert_solves(options, mpq(9, 10), solve_bellman(options, mpq(9, 10)))


@pytest.mark.parametrize("rate", [mpq(19, 20), mpq(1, 10)])
@pytest.mark.parametrize("order", [1, -1], ids=["goal last", "goal first"])
def test_a_corridor_longer_than_floats_can_see_takes_few_solves(rate, order, monkeypatch):
    """Each step costs 1 until the goal, so the far values are all but −1/(1 − rate), whichever way one walks."""
    solves, estimates, cells = [], bellman._estimates, range(1500)[::order]
    monkeypatch.setattr(bellman, "_estimates", lambda system: solves.append(1) or estimates(system))
    monkeypatch.setattr(bellman, "MAX_DENSE", 0)
    options = [[(-ONE, {cells[max(i - 1, 0)]: ONE}), (-ONE, {cells[i + 1]: ONE})] for i in range(1499)]
    values = solve_bellman([*options, [(ZERO, {})]][::order], rate)
    assert values[cells[0]] == -(1 - rate**1499) / (1 - rate)
    assert len(solves) < 15


def test_too_many_states_for_the_dense_solve_are_refused():
    n = bellman.MAX_DENSE + 1
    with pytest.raises(TooLarge, match="close to 1"):
        solve_linear([(ONE, {(i + 1) % n: ONE}) for i in range(n)], 1 - mpq(1, 10**30))


def walk(n, forward):
    """Count the steps of a walk that ends on passing state n − 1, and stays put rather than go below 0."""
    return [(ONE, {max(i - 1, 0): 1 - forward} | ({i + 1: forward} if i + 1 < n else {})) for i in range(n)]


@pytest.mark.parametrize("n", [1, 5, 300])
def test_rate_one_on_a_transient_chain(n):
    assert solve_linear(walk(n, mpq(1, 2)), ONE)[0] == n * (n + 1)
    assert solve_linear(walk(n, mpq(1, 3)), ONE)[0] == 3 * (2 ** (n + 1) - 2 - n)


def test_rate_one_with_a_symbol():
    p = sympy.Symbol("p")
    assert sympy.cancel(to_sympy(solve_linear(walk(2, P), ONE)[0]) - (1 + p) / p**2) == 0


@pytest.mark.parametrize("reward", [ONE, P, P * GAMMA + named("q")], ids=["number", "one symbol", "three symbols"])
def test_a_chain_that_never_ends_is_refused(reward):
    with pytest.raises(IllFormed, match="for ever"):
        solve_linear([(reward, {1: ONE}), (reward, {0: ONE})], ONE)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 14])
@given(seed=seeds)
def test_a_closed_form_agrees_with_numbers(count, seed):
    rng = random.Random(seed)
    symbols = [named(f"x{i}") for i in range(count)]

    def vary(number):
        x = rng.choice([ONE, *symbols])
        return number * rng.choice([x, x, 1 - x, x * x, x if seed % 3 else 1 / (1 + x)])

    rows = [
        (vary(r), {j: vary(w) for j, w in weights.items()})
        for ((r, weights),) in random_options(rng, rng.randint(1, 5), actions=1)
    ]
    rate = rng.choice([GAMMA, GAMMA * rng.choice([ONE, *symbols]), mpq(2, 3)])
    point = {x.name: mpq(rng.randint(0, 6), 7) for x in [GAMMA, *symbols]}

    def at(*scalars):
        return substitute(scalars, lambda x: point[x.name])

    numeric = [[(*at(r), dict(zip(weights, at(*weights.values()), strict=True)))] for r, weights in rows]
    assert_solves(numeric, *at(rate), at(*solve_linear(rows, rate)))


@given(seed=seeds)
def test_an_optimum_in_gamma_is_given_only_if_it_holds_for_every_gamma(seed):
    options = random_options(random.Random(seed), 3, actions=2)
    try:
        values = list(solve_bellman(options, GAMMA))
    except InputError as error:
        assert "depends on the symbols" in str(error)
        return
    for rate in [mpq(k, 20) for k in range(20)] + [1 - mpq(1, 10**9)]:
        assert_solves(options, rate, substitute(values, lambda _, rate=rate: rate))


@pytest.mark.parametrize(("dip", "optimal"), [(ZERO, True), (mpq(-1, 10**40), True), (mpq(1, 10**40), False)])
def test_a_policy_that_loses_only_on_a_sliver_of_discounts(dip, optimal):
    """Going on is worth (γ − 1/3)² − dip, and stopping 0."""
    options = [[(mpq(1, 9) - dip, {1: ONE}), (ZERO, {})], [(mpq(-2, 3), {2: ONE})], [(ONE, {})]]
    assert (closed_form.solve_if_always_optimal(options, [0, 0, 0], GAMMA) is not None) == optimal


def test_tiny_models_import_neither_numpy_nor_scipy():
    script = """
import sys
from verifier.core.discount import Discount
from verifier.core.families import mdp
from verifier.core.value import value
model = mdp({0: {"a": [("1/2", 0, 1), ("1/2", 1, 0)], "b": [(1, 1, 0)]}, 1: {"a": [(1, 0, 2)], "b": [(1, 1, 1)]}}, 0)
assert value(model, None, Discount.geometric("1/2"), 100) < value(model, None, Discount.geometric("1/2"), None)
assert not {"numpy", "scipy", "sympy"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)

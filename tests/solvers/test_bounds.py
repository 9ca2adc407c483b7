"""Bounds on a POMDP's optimum hold the exact value, and the exact pass rejects what is spoiled."""

import random
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.sparse import csr_array

from verifier import Environment, InputError, V, Vstar, mdp, optimal_policy, value_bounds
from verifier.analysis import bounds
from verifier.analysis.bounds import Gap, find_bounds
from verifier.analysis.census import beliefs_fit
from verifier.core.history import History
from verifier.core.unfolding import Limits, Unfolding, limited
from verifier.scalars.symbolic import exact
from verifier.solvers.pomdp import interpolation
from verifier.solvers.pomdp.check import Above, Below, Layer
from verifier.solvers.pomdp.fixed import UNIT, Factor, Rejected, from_floats
from verifier.solvers.pomdp.search import Search


def tiger():
    def step(state, action):
        if action == "listen":
            return [(heard, -1, F(17 if heard == state else 3, 20), state, None) for heard in (0, 1)]
        return [(0, -100 if action == state else 10, F(1, 2), to, None) for to in (0, 1)]

    return Environment(["listen", 0, 1], {0: "1/2", 1: "1/2"}, step)


def random_pomdp(rng):
    """Some lose mass, show their rewards, or show something at the start."""
    states, rewards = range(rng.randint(1, 5)), rng.choice([[0, 1], [-9, -1, 0, 4], [3], [-5, -2], [0, 0, 0, 10**6]])
    hidden, leak, openings = [None] * rng.randint(0, 1), rng.choice([0, 0, 1]), rng.randint(1, 2)

    def row():
        weights = [rng.choice([1, 2, 5, 1000]) for _ in range(rng.randint(1, 3))]
        shares = [
            F(w, sum(weights) + leak * rng.randint(0, 1)) if len(weights) == 1 else F(w, sum(weights)) for w in weights
        ]
        return [(rng.randint(0, 1), rng.choice(rewards), p, rng.choice(states), *hidden) for p in shares]

    table = {(s, a): row() for s in states for a in "ab"}
    return Environment("ab", [(s, F(1, len(states) + leak), s % openings) for s in states], lambda *key: table[key])


def search(mu, gamma, horizon, within="1%", work=100_000):
    found, controller = find_bounds(mu, exact(gamma), horizon, Gap.of(within), work)
    return found, exact(V(mu, controller().policy(), gamma, horizon).expr)


@pytest.mark.parametrize(("few_states", "layers"), [(40, 2000), (0, 2000), (40, 2)])
def test_bounds_hold_the_exact_value_and_a_policy_earns_the_lower(monkeypatch, few_states, layers):
    monkeypatch.setattr(interpolation, "FEW_STATES", few_states)
    monkeypatch.setattr(bounds, "MAX_LAYERS", layers)
    rng, close = random.Random(few_states + layers), 0
    for _ in range(25):
        mu, gamma, horizon = random_pomdp(rng), rng.choice([1, "9/10", "1/20"]), rng.randint(1, 5)
        found, earned = search(mu, gamma, horizon, work=rng.choice([1, 50_000, 50_000]))
        assert found.lower <= earned <= exact(Vstar(mu, gamma, horizon).expr) <= found.upper
        close += found.close
    assert close > (15 if layers > 5 else 5)


def test_bounds_with_no_horizon():
    rng = random.Random(0)
    for _ in range(25):
        mu = random_pomdp(rng)
        found, earned = search(mu, "1/4", None, "0.1%")
        rewards = [0, *(b.reward for s in mu.start for a in "ab" for b in mu.step(s.state, a))]
        short, tail = exact(Vstar(mu, "1/4", 5).expr), exact(F(4, 3) / 4**5)
        assert found.close and found.lower <= earned <= found.upper
        assert found.lower <= short + tail * max(rewards) and short + tail * min(rewards) <= found.upper


@pytest.mark.parametrize(("gamma", "horizon"), [("19/20", 60), ("19/20", 300), (1, 100), ("1/2", 15)])
def test_long_horizons(gamma, horizon):
    found, _ = find_bounds(tiger(), exact(gamma), horizon, Gap.of("1/1000"), 10**6)
    assert found.lower <= exact(Vstar(tiger(), gamma, horizon).expr) <= found.upper <= found.lower + exact("1/1000")


def test_the_library_gives_bounds_or_the_exact_value():
    lower, upper, close, policy = value_bounds(mu := tiger(), "19/20", None, within="1e-6")
    assert close and 19.371367 < lower <= V(mu, policy, "19/20", None).expr <= upper < 19.371370
    assert value_bounds(mu, "19/20", 3)[:3] == (F(11549, 5000), F(11549, 5000), True)
    for horizon in 0, 1, 4, 45:
        assert V(mu, optimal_policy(mu, "19/20", horizon), "19/20", horizon).expr == Vstar(mu, "19/20", horizon).expr
    loop = mdp({0: {"stay": [(1, 0, 0)], "go": [(1, 1, 1)]}, 1: {}}, 0)
    assert V(loop, optimal_policy(loop, 1, None), 1, None).expr == 1
    for ask, cause in [(optimal_policy, "19/20"), (value_bounds, 1), (value_bounds, 2)]:
        with pytest.raises(InputError, match=r"out of reach|neither computed|from 0 to 1"):
            ask(mu, cause, None)


@pytest.fixture(scope="module")
def found():
    model = bounds._Model(tiger())
    search = Search(model.problem(exact("19/20"), 20 * (model.high - model.low)), model.masses, None)
    for low, high, *_ in search.rounds(lambda: 1):
        if high - low < 1e-9:
            break
    (layer,), vectors = search.lower.controller(0)
    margin = UNIT >> 20
    values = from_floats(search.upper.values[0]) + margin
    return search.problem, layer, from_floats(vectors) - margin, search.upper.certificate(), values


def test_a_spoiled_vector_is_rejected(found):
    problem, layer, vectors, *_ = found
    Below(problem).endless(layer, vectors)
    for cell in np.ndindex(vectors.shape):
        spoiled = vectors.copy()
        spoiled[cell] += UNIT >> 12
        with pytest.raises(Rejected, match="does not attain"):
            Below(problem).endless(layer, spoiled)
    actions, following = layer
    for wrong in Layer(actions * 0, following), Layer(actions - 1, following), Layer(actions, following - 1):
        with pytest.raises(Rejected):
            Below(problem).endless(wrong, vectors)


def test_a_spoiled_point_is_rejected(found):
    problem, _, _, points, values = found
    Above(problem, points).endless(values)
    for cell in np.ndindex(values.shape):
        spoiled = values.copy()
        spoiled[cell] -= UNIT >> 12
        with pytest.raises(Rejected, match="raises the upper bound"):
            Above(problem, points).endless(spoiled)
    moved = points.beliefs.toarray()
    moved[0] = moved[0, ::-1]
    changes = {"beliefs": csr_array(moved)}, {"weights": points.weights * 0}, {"weights": -points.weights}
    for change in *changes, {"beliefs": points.beliefs / 1}:
        with pytest.raises(Rejected):
            Above(problem, points._replace(**change)).endless(values)


@pytest.mark.parametrize("kind", [np.asarray, csr_array])
def test_products_are_exact_and_rounded_once(kind):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2 * UNIT, (4, 3000)), rng.integers(0, 2 * UNIT, (3000, 3))
    whole = a.astype(object) @ b.astype(object)
    assert (Factor(kind(a), False) @ b == whole // UNIT).all() and (
        Factor(kind(a), True) @ b == -(-whole // UNIT)
    ).all()


def test_the_count_of_beliefs_is_that_of_the_history_graph():
    rng = random.Random(1)
    for _ in range(30):
        unfolding = Unfolding(mu := random_pomdp(rng))
        roots = list({root for _, root, _ in unfolding.roots(History())[0]})
        made = [situation for level in unfolding.levels(roots, 4) for situation in level]
        weights = sum(len(unfolding.belief(situation)) for situation in made)
        for spare in (0, 0), (-1, 0), (0, -1):
            with limited(Limits(weights + spare[0], situations=len(made) + spare[1])):
                assert beliefs_fit(mu, 4) == (spare == (0, 0))

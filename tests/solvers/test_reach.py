"""Long horizons, many beliefs, the limits past them, and the checks that stay on at every size."""

import gc
from fractions import Fraction
from itertools import product

import pytest
import sympy
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

from verifier.core import value as values
from verifier.core.dag import history_dag
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.families import mdp
from verifier.core.policy import Policy
from verifier.core.unfolding import Limits, Unfolding, limited
from verifier.core.value import value
from verifier.errors import IllFormed, InputError, TooLarge
from verifier.scalars import tape
from verifier.scalars.conversion import named, to_sympy
from verifier.scalars.symbolic import Variable, cone, exact, maximum, substitute

RATE = mpq(19, 20)
GAMMA = Discount.geometric(RATE)


def tiger():
    def step(side, action):
        if action == "listen":
            return [(heard, -1, "17/20" if heard == side else "3/20", side, None) for heard in "LR"]
        return [(heard, -100 if action == side else 10, "1/4", to, None) for heard, to in product("LR", repeat=2)]

    return Environment(["listen", "L", "R"], {"L": "1/2", "R": "1/2"}, step)


def swap():
    """Moving pays 1 and changes the state a third of the time; waiting pays 1/2."""
    return mdp({s: {"move": [("1/3", 1 - s, 1), ("2/3", s, 1)], "wait": [(1, s, "1/2")]} for s in (0, 1)}, 0)


def noisy(states=12, signals=6):
    """A POMDP whose beliefs almost never merge."""

    def step(state, action):
        to = [(state * (action + 2) + k) % states for k in (1, 2)]
        cells = [(o, t, 1 + (o * t + action * state + o) % 7) for o in range(signals) for t in to]
        return [(o, (state + action) % 3, Fraction(n, sum(c[2] for c in cells)), t, None) for o, t, n in cells]

    return Environment(range(3), dict.fromkeys(range(states), Fraction(1, states)), step)


def test_tiger():
    assert value(tiger(), None, GAMMA, 3) == mpq(11549, 5000)
    assert round(value(tiger(), None, GAMMA, 15) * 10**12) == 9_728_424_744_678


def test_the_fast_solvers_agree_with_the_plain_backup(monkeypatch):
    primes = [sympy.prime(1000 + k) for k in range(30)]

    def answers():
        unlike = {i: {0: [(mpq(1, p), (i + 1) % 30, 1), (1 - mpq(1, p), i // 2, 0)]} for i, p in enumerate(primes)}
        cases = (tiger(), 60), (noisy(), 4), (mdp(unlike, 0), 70)
        return [value(environment, None, GAMMA, horizon) for environment, horizon in cases]

    fast = answers()
    monkeypatch.setattr(values, "FEW_REVISITS", 10**9)
    monkeypatch.setattr(values, "FEW_WEIGHTS", 10**9)
    assert answers() == fast


def test_horizon_ten_thousand_keeps_only_its_answer():
    model = swap()
    assert value(model, None, GAMMA, 10_000) == (1 - RATE**10_000) / (1 - RATE)
    assert [len(known) for known in Unfolding.of(model).values.values()] == [1]


def test_a_symbolic_discount_at_a_long_horizon():
    gamma = sympy.Symbol("gamma")
    found = value(swap(), Policy.stationary(lambda _: "move"), Discount.geometric(gamma), 600)
    assert to_sympy(found) == sympy.Add(*(gamma**t for t in range(600)))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_symbolic_discount_agrees_with_numbers_from_several_starts(absolute):
    table = {s: {a: [("1/3", (s + a) % 40, s % 7), ("3/5", s // 2, "-1/2")] for a in (1, 2)} for s in range(40)}
    model, policy = mdp(table, {0: "1/4", 17: "3/4"}), Policy.uniform((1, 2))
    found = value(model, policy, Discount.geometric(named("gamma"), absolute=absolute), 90)
    assert substitute([found], lambda _: RATE) == [value(model, policy, GAMMA, 90)]
    with pytest.raises(TooLarge, match="formula"):
        value(model, policy, Discount.geometric(named("gamma")), 50_000)


def test_rows_that_share_a_symbolic_probability_are_each_judged():
    p = sympy.Symbol("p")
    model = mdp({0: {"a": [(p, 0, 0), (1 - p, 0, 1)], "b": [(p, 0, 0), (2 - p, 0, 1)]}}, 0)
    assert len(model.step(0, "a")) == 2
    for _ in range(2):
        with pytest.raises(IllFormed, match="sum to 2"):
            model.step(0, "b")


def test_a_prover_gets_every_joint():
    with tape.recording():
        found = value(swap(), Policy.stationary(lambda _: "move"), Discount.geometric(named("gamma")), 600)
    assert sum(node.op == "cut" for node in cone([found])) == 2 * 599 - 1


def test_one_policy_that_is_best_for_every_discount():
    gamma = sympy.Symbol("gamma")
    assert to_sympy(value(swap(), None, Discount.geometric(gamma), None)) == 1 / (1 - gamma)


@pytest.mark.parametrize(("horizon", "deepest"), [(1, 0), (2, 1), (3, 2), (4, 2)])
def test_beliefs_that_nothing_uses_are_not_made(horizon, deepest):
    model = noisy(6, 4)
    value(model, None, GAMMA, horizon)
    made = sum(isinstance(node, int) for node in Unfolding.of(model).graph)
    assert made <= sum(12**depth for depth in range(deepest + 1))


@pytest.mark.parametrize(
    ("model", "horizon", "cause"),
    [(swap, 10**9, "limit for a horizon"), (tiger, 200_000, "too long"), (noisy, 12, "multiply too fast")],
)
def test_what_would_not_fit_is_refused(model, horizon, cause):
    with limited(Limits(weights=200_000)), pytest.raises(TooLarge, match=cause):
        value(model(), None, GAMMA, horizon)
    assert gc.isenabled()


def test_a_refusal_leaves_the_graph_usable():
    model = noisy()
    with limited(Limits(weights=50)), pytest.raises(TooLarge, match="50 state weights"):
        value(model, None, GAMMA, 3)
    assert value(model, None, GAMMA, 3) == value(noisy(), None, GAMMA, 3)


def test_no_horizon_with_a_memory_of_the_whole_history_is_refused():
    with limited(Limits(weights=10_000)), pytest.raises(TooLarge, match="give a horizon"):
        value(swap(), Policy(lambda _: "wait"), GAMMA, None)
    with pytest.raises(InputError, match="hidden"):
        value(tiger(), None, GAMMA, None)


def test_progress_is_reported():
    heard = []
    with limited(Limits(progress=lambda *told: heard.append(told))):
        value(tiger(), None, GAMMA, 100)
    assert {"unfolding", "backing up"} <= {what for what, _, _ in heard}
    assert all(0 <= done <= total for _, done, total in heard)


@pytest.mark.parametrize("horizon", [300, None])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([(0.5, 0, 0)], "float"),
        ([(1, 0, 0.5)], "float"),
        ([(Fraction(-1, 2), 0, 0), (1, 0, 0)], "negative"),
        ([(Fraction(2, 3), 0, 0)] * 2, "sum to 4/3"),
    ],
)
def test_a_bad_row_deep_in_a_model_is_named(row, cause, horizon):
    table = {state: {"go": [("1/2", 0, 0), ("1/2", state + 1, 1)]} for state in range(200)} | {200: {"go": row}}
    with pytest.raises(IllFormed, match=f"state 200, action go.*{cause}"):
        value(mdp(table, 0), None, GAMMA, horizon)


def test_the_history_dag_merges_beliefs():
    dag = history_dag(tiger(), Policy.always("listen"), 2)
    last = [data["belief"]["L"] for _, data in dag.nodes(data=True) if data["time"] == 2]
    assert sorted(last) == [mpq(9, 298), mpq(1, 2), mpq(289, 298)]
    (root,) = dag.graph["roots"]
    assert list(dag.adj[(*root, "listen")].values()) == [
        {"probability": mpq(1, 2), "percepts": ((heard, None),)} for heard in "LR"
    ]


SYMBOLS = sympy.symbols("z a gamma")
monomials = st.tuples(st.fractions(-2, 2, max_denominator=3), *[st.integers(0, 3)] * 3)


@given(st.lists(monomials, max_size=12))
def test_polynomials_come_out_as_sympy_would_write_them(terms):
    z, a, gamma = SYMBOLS
    expected = sympy.Add(*(c * z**i * a**j * gamma**k for c, i, j, k in terms))
    assert to_sympy(exact(expected)) == expected


def test_two_variables_of_one_name_are_one_symbol():
    x, y = Variable("x"), Variable("x")
    assert to_sympy(x * y + x + y) == sympy.Symbol("x") ** 2 + 2 * sympy.Symbol("x")


def test_nested_maxima_are_written_out_or_refused():
    x, gamma = named("x"), sympy.Symbol("gamma")
    nested = to_sympy(maximum([2 * maximum([x, 1 - x]), x * x]) + 1)
    assert [nested.subs("x", point) for point in (0, 1, 3)] == [3, 3, 10]
    with pytest.raises(TooLarge, match="maxima"):
        to_sympy(value(swap(), None, Discount.geometric(gamma), 40))

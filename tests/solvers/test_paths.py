"""Values over the history graph, and from every fast solver, equal a plain sum over all paths."""

import random
from fractions import Fraction

import networkx as nx
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from verifier.core import value as values
from verifier.core.dag import history_dag
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, History
from verifier.core.policy import Policy
from verifier.scalars.conversion import to_sympy

ACTIONS = "ab"
seeds = st.integers(0, 10**9)


def row(rng, count, whole):
    parts = [rng.randint(1, 4) for _ in range(count)]
    mass = sum(parts) + (0 if whole else rng.randint(0, 2))
    return [Fraction(part, mass) for part in parts]


class World:
    """A random machine with hidden states, a random policy of the whole history, and sums over their paths."""

    def __init__(self, seed):
        self.seed, rng = seed, random.Random(seed)
        self.rng, states, whole, hidden = rng, range(rng.randint(1, 3)), rng.random() < 0.5, rng.random() < 0.3
        self.start = [(rng.choice(states), p, rng.choice("xy")) for p in row(rng, rng.randint(1, 3), whole)]
        self.table = {}
        for state in states:
            for action in ACTIONS:
                paid = [(p, Fraction(rng.randint(-1, 2), 2)) for p in row(rng, rng.randint(int(whole), 3), whole)]
                self.table[state, action] = [
                    (rng.randrange(2), r, p, rng.choice(states), None if hidden else r) for p, r in paid
                ]
        self.environment = Environment(ACTIONS, self.start, lambda *key: self.table[key])
        self.policy = Policy(self.act, lambda past, a, o, r: f"{past} {a}{o}{r}", lambda opening: opening)

    def act(self, past):
        rng = random.Random(f"{self.seed} {past}")
        return dict(zip(rng.sample(ACTIONS, 2), row(rng, rng.randint(1, 2), True), strict=False))

    def discount(self, kind):
        """A discount, and the weight that it gives at an age to the reward at a time."""
        gamma = Fraction(self.rng.randint(0, 4), 3)
        listed = [Fraction(self.rng.randint(0, 3), 2) for _ in range(3)]
        return {
            "relative": (Discount.geometric(gamma), lambda t, age: gamma ** (t - age)),
            "absolute": (Discount.geometric(gamma, absolute=True), lambda t, _: gamma**t),
            "sequence": (Discount.sequence(listed), lambda t, _: listed[t] if t < 3 else 0),
            "by age": (Discount.by_age(hyperbolic), hyperbolic),
        }[kind]

    def extend(self, paths, action):
        """Paths are (what was seen, state, probability, last reward). None are ever merged."""
        return [
            (f"{past} {action}{o}{shown}", to, p * q, r)
            for past, state, p, _ in paths
            for o, r, q, to, shown in self.table[state, action]
        ]

    def history(self, length):
        """A possible history of at most `length` steps, and the paths that agree with it."""
        opening = self.rng.choice([ANY, self.start[0][2]])
        paths, steps = [(seen, state, p, 0) for state, p, seen in self.start if opening in (ANY, seen)], []
        for action in self.rng.choices(ACTIONS, k=length):
            if branches := [branch for _, state, _, _ in paths for branch in self.table[state, action]]:
                o, _, _, _, shown = self.rng.choice(branches)
                paths = [path for path in self.extend(paths, action) if path[0].endswith(f" {action}{o}{shown}")]
                steps.append((action, o, shown))
        return History(steps, opening), paths

    def total(self, paths, optimal, weight, time, horizon, first=ANY):
        """The sum over all continuations of `paths` of probability × weighted rewards."""
        result = 0
        for past in {path[0] for path in paths} if time < horizon else ():
            chances = {first: 1} if first is not ANY else dict.fromkeys(ACTIONS, 1) if optimal else self.act(past)
            worth = []
            for action, chance in chances.items():
                longer = self.extend([path for path in paths if path[0] == past], action)
                now = weight(time) * sum(p * r for _, _, p, r in longer)
                worth.append(chance * (now + self.total(longer, optimal, weight, time + 1, horizon)))
            result += max(worth) if optimal else sum(worth)
        return result


def hyperbolic(time, age):
    return Fraction(1, 1 + time - age)


@pytest.fixture(params=["plain", "compiled", "lookahead"])
def solver(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(values, "_worth_compiling", lambda *_: True)
    if request.param == "lookahead":
        monkeypatch.setattr(values, "FEW_WEIGHTS", -1)


@pytest.mark.parametrize("kind", ["relative", "absolute", "sequence", "by age"])
@given(seed=seeds)
def test_v_q_and_their_optima_from_any_history(solver, kind, seed):
    world = World(seed)
    discount, weight = world.discount(kind)
    horizon = world.rng.randint(0, 4)
    for length in world.rng.sample([0, 1, 2], 2):  # the second query reuses what the first backed up
        history, paths = world.history(length)
        age = len(history)
        divisor = sum(path[2] for path in paths) if history or history.opening is not ANY else 1
        for policy in world.policy, None:
            for action in ANY, "b":
                expected = world.total(paths, policy is None, lambda t, a=age: weight(t, a), age, horizon, action)
                found = values.value(world.environment, policy, discount, horizon, history, action)
                assert found * divisor == expected


@given(seed=seeds)
def test_a_symbolic_discount_gives_the_polynomial(solver, seed):
    world, gamma = World(seed), sympy.Symbol("gamma")
    paths = [(seen, state, p, 0) for state, p, seen in world.start]
    found = to_sympy(values.value(world.environment, world.policy, Discount.geometric(gamma), 3))
    for point in Fraction(0), Fraction(1, 2), Fraction(3):
        assert found.subs(gamma, point) == world.total(paths, False, point.__pow__, 0, 3)


@given(seed=seeds)
def test_optimal_actions_are_all_that_reach_the_optimum(solver, seed):
    world = World(seed)
    discount, weight = world.discount("relative")
    for opening, best in values.optimal_actions(world.environment, discount, 3).items():
        paths = [(seen, state, p, 0) for state, p, seen in world.start if seen == opening]
        worth = {action: world.total(paths, True, lambda t: weight(t, 0), 0, 3, action) for action in ACTIONS}
        assert best == tuple(action for action in ACTIONS if worth[action] == max(worth.values()))


@given(seed=seeds)
def test_no_horizon_is_the_limit_of_long_ones(seed):
    world, half = World(seed), Discount.geometric("1/2")
    policy = Policy.stationary(lambda seen: world.act(str(seen)))
    endless, long = (values.value(world.environment, policy, half, horizon) for horizon in (None, 80))
    assert abs(endless - long) <= Fraction(2, 2**80)


@given(seed=seeds)
def test_the_history_dag_carries_the_value(seed):
    world = World(seed)
    history, paths = world.history(world.rng.randint(0, 1))
    divisor = sum(path[2] for path in paths) if history or history.opening is not ANY else 1
    for policy in world.policy, None:
        dag, worth = history_dag(world.environment, policy, 3, history), {}
        for node in reversed(list(nx.topological_sort(dag))):
            options = [edge.get("probability", 1) * worth[child] for child, edge in dag.adj[node].items()]
            if dag.nodes[node]["kind"] == "choice":
                worth[node] = dag.nodes[node]["reward"] + sum(options)
            else:
                worth[node] = sum(options) if policy else max(options, default=0)
        found = sum(share * worth[root] for root, share in dag.graph["roots"].items())
        assert found * divisor == world.total(paths, policy is None, lambda _: 1, len(history), 3)

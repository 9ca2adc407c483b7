from fractions import Fraction as F
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.analysis.independence import reward_independence
from verifier.core.belief import chance, probability
from verifier.core.environment import Environment
from verifier.core.families import from_history, mdp
from verifier.errors import InputError, TooLarge
from verifier.scalars.conversion import named
from verifier.solvers.spans import PRIME, Span


def shortest_by_enumeration(rows, start, longest):
    """The length of a shortest witness, from the definition and with none of the library's code."""

    def row(belief, action):
        out = {}
        for state, weight in belief:
            for observation, reward, p, successor in rows[state, action]:
                after = out.setdefault((observation, reward), {})
                after[successor] = after.get(successor, 0) + weight * p
        return out

    actions = sorted({action for _, action in rows})
    classes = {frozenset([frozenset(start.items())])}
    for length in range(longest + 1):
        following = set()
        for beliefs, action in product(classes, actions):
            outs = [row(belief, action) for belief in beliefs]
            if len({frozenset((e, sum(v.values())) for e, v in out.items()) for out in outs}) > 1:
                return length
            by_observation = {}
            for (observation, _), after in (item for out in outs for item in out.items()):
                posterior = frozenset((s, w / sum(after.values())) for s, w in after.items())
                by_observation.setdefault(observation, set()).add(posterior)
            following.update(map(frozenset, by_observation.values()))
        classes = following
    return None


@st.composite
def machines(draw):
    n, actions = draw(st.integers(2, 5)), draw(st.integers(1, 2))
    branch = st.tuples(st.sampled_from([0, 0, 0, 1]), st.sampled_from([0, 0, 1]), st.integers(0, n - 1))
    rows = {}
    for key in product(range(n), range(actions)):
        branches = draw(st.lists(branch, min_size=1, max_size=2))
        share = F(1, len(branches) + draw(st.sampled_from([0, 0, 0, 0, 1])))
        rows[key] = [(o, r, share, s) for o, r, s in branches]
    return rows, draw(st.sampled_from([{0: F(1)}, {0: F(1, 3), 1: F(2, 3)}]))


def build(rows, start):
    return Environment(sorted({action for _, action in rows}), start, lambda s, a: rows[s, a])


@settings(max_examples=200)
@given(machines(), st.sampled_from([30, 300, 10**6, 10**6]))
def test_the_decision_agrees_with_the_definition(machine, work):
    environment = build(*machine)
    result, expected = reward_independence(environment, work), shortest_by_enumeration(*machine, 5)
    if expected is not None:
        assert not result.holds and result.length < expected
    if work == 10**6:
        assert result.holds or result.shortest
    if result.witness:
        first, second, step, chances = result.witness
        assert [s[:2] for s in first] == [s[:2] for s in second]
        assert probability(environment, first) > 0 and probability(environment, second) > 0
        assert chances == (chance(environment, first, step), chance(environment, second, step))
        assert chances[0] != chances[1]
        assert not result.shortest or expected == (len(first) if len(first) <= 5 else None)


def late_echo(wait, delay):
    """After `wait` steps a fair bit is paid; `delay` steps later it is observed."""

    def step(state, _):
        time, bit = state
        if time == wait:
            return [(0, b, F(1, 2), (time + 1, b)) for b in (0, 1)]
        return [(bit, 0, 1, state)] if time > wait + delay else [(0, 0, 1, (time + 1, bit))]

    return Environment("a", {(0, 0): 1}, step)


def test_a_long_witness_is_found_and_is_shortest():
    result = reward_independence(late_echo(60, 69))
    assert result.shortest and len(result.witness.first) == 130


def test_running_out_of_work_is_not_a_verdict():
    result = reward_independence(late_echo(60, 69), max_work=100)
    assert result.holds is None and result.witness is None and 0 < result.length < 130


def test_a_reward_that_shows_only_a_coin_which_is_then_tossed_again():
    n = 100

    def step(state, action):
        x, coin = state
        moves = [((x + 1) % n, F(1, 3)), ((x * 7 + action) % n, F(2, 3))]
        return [(y % 3 == 0, coin, p / 2, (y, c)) for y, p in moves for c in (0, 1)]

    assert reward_independence(Environment([0, 1], {(0, 0): F(1, 2), (0, 1): F(1, 2)}, step)).holds


def test_a_reward_that_shows_a_coin_which_is_independent_of_the_rest():
    """Beliefs are products, and a sum of two products is none, so only their squares settle this."""

    def step(state, action):
        x, coin = state
        moves = [((x + 1) % 5, F(1, 3)), (x * 2 % 5, F(2, 3))]
        if action == "show":
            return [(y == 0, coin, p / 2, (y, c)) for y, p in moves for c in (0, 1)]
        return [((y == 0, o), 0, p * F(3 if o == coin else 1, 4), (y, coin)) for y, p in moves for o in (0, 1)]

    fair, tied = {(0, 0): F(1, 2), (0, 1): F(1, 2)}, {(0, 0): F(1, 2), (1, 1): F(1, 2)}
    assert reward_independence(Environment(["show", "hint"], fair, step)).holds
    assert reward_independence(Environment(["show", "hint"], tied, step)).holds is False


def test_different_beliefs_that_predict_alike():
    half = F(1, 2)
    rows = {
        "start": [(0, 0, half, "coin"), (0, 1, half / 2, "heads"), (0, 1, half / 2, "tails")],
        "coin": [(0, 0, half, "end"), (1, 0, half, "end")],
        "heads": [(0, 0, 1, "end")],
        "tails": [(1, 0, 1, "end")],
        "end": [],
    }
    assert reward_independence(Environment("a", {"start": 1}, lambda s, _: rows[s])).holds


def test_a_witness_that_only_a_mixed_belief_shows():
    """From either state alone a reward tells nothing, and the mixed start is in the span of the other two."""
    start = [(0, F(1, 4), "zero"), (1, F(1, 4), "one"), (0, F(1, 4), "either"), (1, F(1, 4), "either")]
    result = reward_independence(Environment("a", start, lambda s, _: [(0, s, 1, s)]))
    assert result.shortest and result.witness.first.opening == "either" and len(result.witness.first) == 1


def test_an_mdp_with_random_rewards():
    row = [(F(1, 2), 0, 0), (F(1, 4), 1, 1), (F(1, 4), 1, 2)]
    assert reward_independence(mdp({0: {"a": row}, 1: {"a": row[:2]}}, 0)).holds


def test_what_cannot_be_decided_is_refused():
    with pytest.raises(InputError, match="symbols"):
        reward_independence(Environment("a", {0: 1}, lambda *_: [(0, 0, named("p"), 0)]))
    with pytest.raises(TooLarge, match="finite"):
        reward_independence(from_history("ab", lambda *_: [(0, 0, 1)]), max_states=100)


def test_a_span_is_not_misled_by_its_prime():
    span = Span()
    assert span.extend([{0: 1, 1: 1}, {0: 2, 1: 2}, {0: 1, 1: 1 + PRIME}]) == [0, 2]
    assert span.extend([{0: 5}, {1: 1, 2: PRIME}, {2: 1}, {}]) == [1]

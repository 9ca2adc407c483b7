"""Gaps and counts of errors, against the core's values and against trying tie-breaks one by one."""

from fractions import Fraction as F
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier import laws
from verifier.constructions.mixture import Mixture
from verifier.core.discount import Discount
from verifier.core.families import iid, mdp
from verifier.core.history import History
from verifier.core.policy import Policy
from verifier.core.value import value
from verifier.errors import InputError
from verifier.laws import Agent, Analysis, Hypotheses, TieBreaks


def tied(ties):
    """The agent that ties between `ties[state]` in an MDP."""
    return Agent(lambda state: ties[state], Hypotheses(lambda first: first, lambda _m, _a, seen, _r: seen))


def draw(rng, size, forward):
    def row(s):
        targets = rng.sample(range(min(s + forward, size - 1), size) if forward >= 0 else range(size), 1)
        if rng.random() < 0.3 and targets != [size - 1]:
            targets.append(size - 1)
        return [(F(1, len(targets)), to, F(rng.randint(0, 4), 4)) for to in targets]

    table = {s: {a: row(s) for a in (0, 1)} for s in range(size - 1)}
    table[size - 1] = {a: [(1, size - 1, 0)] for a in (0, 1)}
    return mdp(table, 0), {s: rng.choice([(0,), (1,), (0, 1), (0, 1)]) for s in table}


def every_tie_break(truth, ties, state, gamma, epsilon, last):
    """(value, most errors) for each rule of the history, in a truth that only moves forward."""
    if state == last:
        return {(0, 0)}
    best, found = value(truth, None, Discount.geometric(gamma), None, History([(0, state, 0)])), set()
    for action in ties[state]:
        row = truth.step(state, action)
        for below in product(*(every_tie_break(truth, ties, b.state, gamma, epsilon, last) for b in row)):
            v = sum(b.probability * (b.reward + gamma * later) for b, (later, _) in zip(row, below, strict=True))
            found.add((v, (best - v > epsilon) + max(n for _, n in below)))
    return found


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_the_worst_tie_break_is_the_worst_of_all(rng):
    truth, ties = draw(rng, 7, 1)
    gamma, epsilon = rng.choice([0, F(1, 2), F(9, 10)]), F(rng.randint(0, 6), 8)
    worst = TieBreaks(truth, tied(ties), gamma).errors(epsilon)
    assert worst.count == max(n for _, n in every_tie_break(truth, ties, 0, gamma, epsilon, 6))


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_the_worst_tie_break_is_a_policy_that_makes_its_errors(rng):
    truth, ties = draw(rng, 4, rng.choice([-1, 0]))
    gamma, epsilon = rng.choice([0, F(1, 2), F(9, 10)]), F(rng.randint(0, 12), 8)
    worst = TieBreaks(truth, tied(ties), gamma).errors(epsilon)
    if worst.policy is not None:
        run = Analysis(truth, worst.policy, gamma)
        assert run.errors(epsilon).count == worst.count
        assert all(edge.step.action in ties[node.state] for node in run.nodes for edge in node.edges)
        if worst.cycle:
            assert run.at(worst.path) is run.at([*worst.path, *worst.cycle])
            assert run.at(worst.path).gap > epsilon
    for _ in range(4 * (worst.count is not None)):
        picks = {(t, s): rng.choice(ties[s]) for t in range(6) for s in ties}
        rival = Policy(picks.get, lambda memory, _a, seen, _r: (min(memory[0] + 1, 5), seen), lambda s: (0, s))
        assert Analysis(truth, rival, gamma).errors(epsilon).count <= worst.count


@given(st.randoms(use_true_random=True))
def test_values_agree_with_the_core(rng):
    truth, ties = draw(rng, 4, -1)
    policy, gamma = tied(ties).breaking("uniform"), Discount.geometric("2/3")
    for node in Analysis(truth, policy, gamma).nodes:
        there = History([(0, node.state, 0)])
        assert node[2:4] == (value(truth, None, gamma, None, there), value(truth, policy, gamma, None, there))


def dither(loss):
    """In state 0, action 0 is best, "wait" gives away `loss`, and "quit" gives away everything."""
    stay = {0: [(1, 0, 1)], "wait": [(1, 0, 1 - loss)], "quit": [(1, 1, 0)]}
    return mdp({0: stay, 1: {a: [(1, 1, 0)] for a in stay}}, 0), tied({0: ("wait", "quit"), 1: (0,)})


def test_waiting_before_a_mistake_adds_errors():
    worst = TieBreaks(*dither(0), "1/2").errors("1/10")
    assert (worst.count, len(worst.path)) == (5, 4)


def test_errors_may_be_unbounded_though_each_tie_break_makes_finitely_many():
    truth, agent = dither(F(1, 8))
    worst = TieBreaks(truth, agent, "1/2").errors("1/4")
    assert (worst.count, worst.policy, worst.cycle) == (None, None, (("wait", 0, F(7, 8)),))
    assert TieBreaks(truth, agent, "1/2").errors("1/5").policy is not None
    assert TieBreaks(truth, agent, "1/2").errors("26/100").count == 8


def test_missing_mass_ends_the_errors():
    run = Analysis(iid({0: {0: "3/4"}, 1: {1: "3/4"}}), Policy.always(0), 0)
    assert (run.errors("1/2").count, run.expected_errors("1/2"), run.expected_errors(1)) == (None, 4, 0)


def test_several_openings():
    truth = mdp({0: {0: [(1, 0, 0)], 1: [(1, 0, 0)]}, 1: {0: [(1, 0, 0)], 1: [(1, 0, 1)]}}, {0: "2/3", 1: "1/3"})
    run = Analysis(truth, Policy.always(0), "1/2")
    assert (run.errors(0).count, run.errors(0).path.opening, run.expected_errors(0)) == (1, 1, F(1, 3))


def test_an_event_that_may_never_come_has_no_mean_time():
    chain = laws.Chain(iid({0: {0: 1}}), Policy.always(0))
    assert (chain.mean_time(lambda _: False), chain.mean_time(lambda _: True)) == (None, 0)


def test_hidden_states_are_refused():
    hidden = Mixture({iid({0: {0: "1/2", 1: "1/2"}}): "1/2", iid({0: {1: 1}}): "1/2"})
    with pytest.raises(InputError, match="hides its state"):
        Analysis(hidden, Policy.always(0), "1/2")

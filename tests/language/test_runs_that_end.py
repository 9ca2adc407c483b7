"""States that allow some actions or none, and death, inside constructions."""

from fractions import Fraction

import pytest

import verifier as v

HALF, FIRST = Fraction(1, 2), v.Policy.always(0)
ENDS = v.mdp({"a": {0: [(1, "end", 1)], 1: [(1, "end", 0)]}, "end": {}}, "a")
NARROWS = v.mdp({"a": {0: [(1, "b", 1)], 1: [(1, "b", 0)]}, "b": {1: [(1, "b", 1)]}}, "a")
KEEPING = [lambda mu: v.Mixture({mu: 1}), lambda mu: v.Blend({mu: 1}), v.single_bit, v.channel]


@pytest.mark.parametrize("made", [*KEEPING, v.action_bits, lambda mu: v.multi_bit(mu, 1)])
def test_a_construction_ends_where_its_source_does(made):
    assert v.laws.mean_time(made(ENDS), FIRST, lambda _: False).expr == 1


@pytest.mark.parametrize("made", [*KEEPING, v.completion])
def test_it_allows_what_its_source_does(made):
    assert v.Vstar(made(NARROWS), 1, 3).expr == 3


def test_a_rule_may_go_on_paying_after_its_source_has_ended():
    idle = v.Transformed(ENDS, lambda b: [b.but(reward=1)], ask=lambda _, a: v.WAIT if a else 0)
    assert v.Vstar(idle, 1, 3).expr == 3


def test_all_actions_tie_where_the_run_has_ended():
    best = v.optimal(ENDS, HALF, 3, [(0, "end", 1)])
    assert best.actions == (0, 1)
    assert (best == {0, 1}).evaluate() is True


def test_a_bit_that_is_paid_in_death_brings_nothing_back():
    dying = v.iid({0: {1: HALF}})
    assert v.V(v.single_bit(v.completion(dying)), FIRST, 1, 3).expr == v.V(dying, FIRST, 1, 3).expr

    def body(w):
        yield v.V(v.single_bit(v.completion(dying)), FIRST, 1, m := w.horizon("m")) == v.term(m) / 2

    assert v.check(v.claim(body)).verdict == "refuted"


def test_a_background_reads_no_observation_that_the_space_lacks():
    space = v.laws.Space([0], {"r": (0, 1)})
    reads, ignores = (v.automaton([0], 0, lambda s, a: {(1, s): 1}, lambda s, a, o, r, k=k: k * o) for k in (1, 0))
    assert v.V(v.laws.environment(space, [], ignores), FIRST, 1, 3).expr == 0
    with pytest.raises(v.InputError, match="no feature for"):
        v.V(v.laws.environment(space, [], reads), FIRST, 1, 3).evaluate()

"""Opaque values, patterns and sums never take two different things for one."""

from itertools import combinations

import pytest

from verifier.core.history import Step
from verifier.decide.decider import Decider
from verifier.decide.logic import compare
from verifier.prove.patterns import fit, holes, unify
from verifier.prove.sums import Sums
from verifier.scalars.symbolic import ONE, ZERO, Variable
from verifier.scalars.tape import Concretised
from verifier.tracing.opaque import REAL, Clock, Opaques, OutOfReach, bound_in


def generic(semimeasure=False):
    """A store, and the observation, reward and probability of one generic branch."""
    store = Opaques()
    alphabets = [store.alphabets["observations"], store.alphabets["rewards"]]
    (((o, r), p),) = store.row("mu", (store.origin("mu"), 0), alphabets, semimeasure, False)
    return store, o, r, p


def test_an_alphabet_holds_only_its_own_letters_and_0():
    store, o, r, _ = generic()
    actions = store.alphabets["actions"]
    assert 0 in actions
    assert store.letter(actions, "a") in actions
    for stranger in 1, -1, "a", o, r, store.origin("mu"):
        with pytest.raises(Concretised):
            _ = stranger in actions


def test_a_clock_allows_only_what_holds_at_every_time():
    clock = Clock("n", 4, 3)
    quotient, rest = divmod(clock, 2)
    assert (quotient.scale, quotient.offset, rest) == (2, 1, 1)
    assert [(c.scale, c.offset) for c in (3 * clock, 1 * Clock("n"))] == [(12, 9), (1, 0)]
    for number in 0, -2, ONE / 2:
        with pytest.raises(Concretised):
            clock * number
    for number in 0, -2, 3, ONE * 2:
        with pytest.raises(Concretised):
            divmod(clock, number)


def test_different_things_have_different_keys_and_numbers():
    store, o, r, p = generic()
    clocks = Clock("n"), Clock("m"), Clock("n", 2), Clock("n", 1, 1)
    states = store.origin("nu"), store.origin("mu"), store.remember("mu", o, ()), store.remember("nu", o, ())
    things = [0, 1, (0,), (0, 1), o, r, p, r + p, r * p, r * r, 1 - r, *clocks, *states, store.remember("mu", o, (r,))]
    assert len({store.key(thing) for thing in things}) == len(things)
    assert len({store.numbers("f", (thing,), REAL)[0].serial for thing in things}) == len(things)


def test_a_key_is_not_reused_once_its_symbol_is_dropped():
    store = Opaques()
    assert len({store.key(Variable("x")) for _ in range(10)}) == 10


def test_each_row_has_its_own_letters():
    store = Opaques()
    for alphabet in store.alphabets.values():
        assert store.letter(alphabet, "x", (0,)) is not store.letter(alphabet, "x", (1,))


def test_a_letter_is_found_and_replaced_wherever_it_occurs():
    store, o, r, _ = generic()

    def built(o, r, rest):
        f = store.numbers("f", (o,), REAL)[0]
        return [o, r, rest, f, f * r, store.remember("mu", o, (r,)), Step(0, o, r), (1, (r,))]

    before = built(o, r, 1 - r)
    assert list(map(bound_in, before)) == [set(map(id, x)) for x in ([o], [r], [r], [o], *[[o, r]] * 3, [r])]
    after = [store.replace(thing, {id(o): 7, id(r): ONE / 3}) for thing in before]
    assert list(map(store.key, after)) == list(map(store.key, built(7, ONE / 3, ONE * 2 / 3)))
    assert (type(after[-2]), bound_in(tuple(after))) == (Step, set())


@pytest.mark.parametrize(
    ("first", "second", "count"), [((0, 0), (1, 1), 1), ((0, 0), (1, 2), 2), ((0, 1), (2, 2), 2), ((0, 1), (0, 2), 1)]
)
def test_a_pattern_fits_both_states_that_it_was_made_from(first, second, count):
    store = Opaques()
    pattern, filling = fit(store, first, second)
    assert (filling, len(holes(pattern))) == (None, count)
    assert all(fit(store, pattern, state)[1] is not None for state in (first, second))


def test_a_pattern_keeps_the_fields_of_a_state():
    assert type(fit(Opaques(), Step(0, 0, 0), Step(0, 0, 1))[0]) is Step


def test_whether_a_branch_gives_a_percept():
    store, o, r, _ = generic()
    assert unify(store, ((o, 1), r), Step(0, (5, 1), ONE)) == {id(o): 5, id(r): 1}
    for observation in (5, 2), (5,), (5, 1, 1), 5:
        assert unify(store, ((o, 1), r), Step(0, observation, ONE)) is None
    assert unify(store, ((o, o), r), Step(0, (5, 6), ONE)) is None
    some = store.letter(store.alphabets["observations"], "o")
    for offered, wanted in (some, 0), (0, some):
        with pytest.raises(OutOfReach):
            unify(store, (offered, ONE), Step(0, wanted, ONE))


@pytest.mark.parametrize("semimeasure", [False, True])
def test_different_sums_stay_different(semimeasure):
    store, o, r, p = generic(semimeasure)
    sums, f = Sums(store), store.numbers("f", (o,), REAL)[0]
    closed = [sums.close(x) for x in (p, p * p, p * r, r, p * r * r, p * f)]
    assert not bound_in(tuple(closed))
    assert not any(Decider().certify(compare("==", *pair)) for pair in combinations(closed, 2))
    assert Decider().certify(compare("==", closed[0], ONE)) != semimeasure
    assert [Decider().certify(compare(">=", x, ZERO)) for x in closed] == [True] * 5 + [False]
    with pytest.raises(OutOfReach):
        sums.close(p / (1 + r))

"""Laws as users write them: what they work with, and what a mistake is told."""

from fractions import Fraction as F

import pytest

from verifier import laws
from verifier.constructions.mixture import Mixture
from verifier.constructions.single_bit import single_bit
from verifier.core.belief import probability
from verifier.core.discount import Discount
from verifier.core.families import iid
from verifier.core.value import value
from verifier.errors import InputError, TooLarge
from verifier.laws import Context, Law, LawSet, Space, StochasticLaw
from verifier.scalars import tape
from verifier.scalars.symbolic import Variable

SPACE = Space("ab", {"s": (0, 1), "r": (0, "1/2", 1)})
STATE = Context.last("s", 0)
MOVE = Law(lambda s, _: {"s": 1 - s}, STATE, name="move")
HALF = Discount.geometric("1/2")


def pays(r, **where):
    return Law({"r": r}, STATE, name=f"pays {r}", **where)


def test_generated_environments_are_ordinary_ones():
    low, high = laws.M(LawSet(SPACE, [MOVE, pays("1/2"), pays(1)]))
    assert value(single_bit(low), None, HALF, 3) == value(low, None, HALF, 3) == F(7, 8)
    assert value(Mixture({low: "1/2", high: "1/2"}), None, HALF, 2) == F(9, 8)


def test_a_law_restricted_to_a_context():
    estimate = laws.kt(SPACE, "r").within(STATE, 1)
    nu = laws.environment(SPACE, [MOVE, pays(0, at=0), estimate])
    assert probability(nu, SPACE.history([(1, 0), (0, 0)])) == F(3, 5)


def test_an_estimator_for_each_context_and_action():
    space = Space("ab", {"r": (0, 1)})
    nu = laws.environment(space, [laws.laplace(space, "r", Context.recent("r", [1]), per_action=True)])
    assert probability(nu, space.history([1, 1, 1], "aba")) == F(1, 2) * F(1, 2) * F(2, 3)


def test_the_optimist_over_an_estimator_looks_ahead():
    space = Space("ab", {"r": (0, 1)})
    kt = laws.kt(space, "r", per_action=True)
    agent = laws.optimist(LawSet(space, [kt]), 1, lookahead=3)
    assert agent.after().value == value(laws.environment(space, [kt]), None, Discount.geometric(1), 3)


def test_ctw_as_a_background():
    space = Space([0], {"r": (0, 1)})
    ctw = laws.environment(space, [laws.ContextTrees(space, "r", 2).ctw()])
    T, past = LawSet(space, laws.tabular(space)), space.history([0, 1, 1])
    assert laws.optimist(T, HALF, background=ctw, lookahead=3).after(past).value == value(ctw, None, HALF, 6, past)
    with pytest.raises(InputError, match="infinitely many values; give a lookahead"):
        laws.optimist(T, HALF, background=ctw).after(past)


def test_exclusion_drops_the_law_that_predicted_worse():
    space = Space("ab", {"r": (0, "1/2", 1)})
    hopeful, true = (StochasticLaw({"r": {0: 1 - p, 1: p}}, action="b") for p in (F(9, 10), F(1, 10)))
    T = LawSet(space, [Law({"r": "1/2"}, action="a"), hopeful, true])
    truth = iid({"a": {"1/2": 1}, "b": {0: 1}})
    for exclusion, errors in (laws.Exclusion(3), 3), (laws.Exclusion(3, "4/5"), None), (None, None):
        assert laws.Analysis(truth, laws.optimist(T, 0, exclusion=exclusion), 0).errors("1/4").count == errors
    known, _ = laws.optimist(T, 0, exclusion=laws.Exclusion(3)).memory(space.history([1, 0, 1], "bbb"))
    assert known.surviving == T.laws[:2]


def test_stochastic_laws_are_complete_only_without_overlap():
    space = Space([0], {"x": (0,), "y": (0,), "r": (0,)})
    xy, yr, r = (StochasticLaw({feature: {0: 1} for feature in block}) for block in ("xy", "yr", "r"))
    T = LawSet(space, [xy, yr, r])
    assert (T.complete(), T.complete([xy, yr])) == (True, False)


def test_symbols_are_never_looked_at():
    with tape.recording() as record:
        p = Variable("p")
        background = StochasticLaw({("s", "r"): {(0, 0): p / 2, (1, 0): p / 2, (1, 1): 1 - p}})
        nu = laws.environment(SPACE, [MOVE], laws.environment(SPACE, [background]))
        value(nu, None, HALF, 2)
    assert record.conditions
    assert not record.concretisations


def refute_all():
    laws.optimist(LawSet(SPACE, [MOVE, pays(0, at=0), pays(0, at=1)]), HALF).after([("a", 1, 0), ("a", 0, 1)])


def first_row(*members):
    nu = laws.environment(SPACE, members)
    nu.step(nu.start[0].state, "a")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: laws.M(LawSet(SPACE, [MOVE, pays(0, at=0)])), "incomplete.*feature r in the context last s = 1"),
        (lambda: first_row(MOVE, pays(0), pays(1, at=1)), 'incoherent.*"pays 0" and.*"pays 1".*r in.*last s = 1'),
        (refute_all, "refutes every law that predicts the feature r in the context last s = 1, action a"),
        (
            lambda: laws.M(
                LawSet(SPACE, [Law({"s": 0, "r": 0}, action="a"), Law({"r": 1}), Law({"s": 0}, action="b")])
            ),
            "no coherent subset.*feature r in every context, action a",
        ),
        (lambda: laws.Xi(LawSet(SPACE, [laws.kt(SPACE, "s")])), "none predicts the feature r"),
        (lambda: first_row(Law(lambda *_: {"s": 0})), r"feature r in the context history = \(\)"),
        (lambda: first_row(MOVE, laws.kt(SPACE, "r"), laws.laplace(SPACE, "r")), "several stochastic laws.*feature r"),
        (lambda: first_row(MOVE, StochasticLaw({"r": {0: "1/3"}})), "law 1.*feature r.*sum to 1/3"),
        (lambda: first_row(MOVE, pays(0.5)), "float 0.5"),
        (lambda: first_row(MOVE, pays("1/3")), "feature r has no value 1/3"),
        (lambda: first_row(Law({"t": 0})), "no feature t"),
        (lambda: first_row(pays(0, action="c")), "action c"),
        (lambda: laws.optimist(LawSet(SPACE, [Law(lambda *_: {"s": 0, "r": 0})]), HALF).after(), "a horizon"),
        (lambda: laws.optimist(LawSet(SPACE, [MOVE, laws.kt(SPACE, "r")]), HALF).after(), "give a lookahead"),
        (lambda: laws.optimist(LawSet(SPACE, [MOVE, pays(0)]), HALF, tie_break="best"), "no tie-break"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_a_context_without_end_is_refused():
    with pytest.raises(TooLarge, match="finite contexts"):
        laws.tabular(Space([0], {"r": (0,)}), Context(0, lambda n, *_: n + 1))

"""Each prover of facts, on random expressions, against exact evaluation; and on facts that it alone must settle."""

from fractions import Fraction
from itertools import product

import pytest
from decide.expressions import POINTS, D, P, Q, X, Y, Z, holds, row, true_at
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.logic import compare
from verifier.scalars.symbolic import ONE, RELATIONS, ZERO, cut_point, exact, maximum

# Hypothesis prints and hashes what it draws, and a symbol refuses both, so it draws recipes.
LEAVES = [*P, *Q, D[0], X, Y, Z, ONE, ZERO, -ONE, ONE / 2, ONE * 2]
OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: maximum((a, b)),
    lambda a, b: cut_point(a + b),
    lambda a, b: a**2 + b,
    lambda a, b: a**3,
    lambda a, b: 1 - a,
    lambda a, b: a / (b * b + 1),
    lambda a, b: a / (-Z),
]
RECIPES = st.recursive(
    st.integers(0, len(LEAVES) - 1),
    lambda inner: st.tuples(st.integers(0, len(OPERATIONS) - 1), inner, inner),
    max_leaves=5,
)


def build(recipe):
    return LEAVES[recipe] if isinstance(recipe, int) else OPERATIONS[recipe[0]](*map(build, recipe[1:]))


COMPARISONS = st.tuples(st.sampled_from(list(RELATIONS)), RECIPES, RECIPES | st.just(len(LEAVES) - 4))


@settings(max_examples=250)
@given(COMPARISONS, st.none() | COMPARISONS)
def test_no_method_proves_what_fails_at_a_point(goal, assumption):
    goal, assumption = (c and (c[0], build(c[1]), build(c[2])) for c in (goal, assumption))
    fact, assumed = compare(*goal), assumption is None or compare(*assumption)
    fails = any((assumption is None or holds(*assumption, point)) and not holds(*goal, point) for point in POINTS)
    decider = Decider()
    if fails:
        assert not decider.certify(fact, assumed)
        assert not decider.relax(fact, assumed)
        assert decider.settle(fact, assumed) is not True
    if any(not holds(*goal, point) for point in POINTS) and not isinstance(fact, bool):
        assert not decider.evident(goal[0], goal[1] - goal[2])


TRUE = {
    "polynomial identity, node by node": [
        ("==", (X + Y) ** 2, X * X + 2 * X * Y + Y * Y),
        ("==", P[0] * X + P[1] * X + P[2] * X, X),
        ("==", 1 / Z + 1 / (Z + 1), (2 * Z + 1) / (Z * Z + Z)),
        ("==", maximum((2 * Y * X, maximum((Y, Y * Z)))), Y * maximum((2 * X, ONE, Z))),
        ("==", cut_point(X * Y + Y) * 2, cut_point(Y * (X + 1)) + Y * X + Y),
    ],
    "non-negative coefficients": [(">=", (Y + Z) ** 2, Y * Z), (">", Z + X * X, ZERO), ("!=", ZERO, Q[1] / Z)],
    "the greatest value of each monomial": [(">=", ONE * 4 / 27, P[0] ** 2 * P[1])],
    "Bernstein coefficients": [(">=", ONE, P[0] * Q[0] + P[1] / 2 + P[0] * Q[1])],
    "z3, linear in the monomials": [(">=", maximum((Y * X, Z)) + maximum((Y, Z * X)), maximum((Y * X + Y, Z + Z * X)))],
    "z3, real arithmetic": [(">=", X * X + Y * Y, 2 * X * Y), ("==", D[0] * D[0], D[0])],
}


@pytest.mark.parametrize(("method", "goal"), [(method, goal) for method, goals in TRUE.items() for goal in goals])
def test_the_cheapest_method_that_can_settles_it_and_is_named(method, goal):
    decider = Decider()
    assert decider.prove(compare(*goal))
    assert list(decider.methods) == [method]


NEARLY = [
    (">", ONE * 4 / 27, P[0] ** 2 * P[1]),
    (">=", exact(Fraction(4, 27) - Fraction(1, 10**9)), P[0] ** 2 * P[1]),
    (">=", ONE / 4, P[0] * Q[0]),
    (">=", ONE / 4, P[0] * P[1] + P[0] * P[2] * X),
    (">", ONE, P[0] * Q[0] + P[1]),
    (">", Y + P[0], ZERO),
    (">", X * X, ZERO),
    (">", maximum((X, ZERO)), ZERO),
    (">=", P[0] / 2, ONE / 4),
    (">", ZERO, ONE),
    (">=", X**3, ZERO),
    (">=", Y / (X * X - 2), ZERO),
    ("==", maximum((X * Y, X * Z)), X * maximum((Y, Z))),
    ("==", maximum((-maximum((X, Y)), Z)), maximum((-X, -Y, Z))),
    ("==", maximum((X * maximum((Y, Z)), -ONE)), maximum((X * Y, X * Z, -ONE))),
    ("==", maximum((maximum((X, Y)) ** 2, ONE)), maximum((X * maximum((X, Y)), Y * maximum((X, Y)), X * X))),
    ("==", P[0] * P[0], P[0]),
    ("==", X * (2**61 - 1) + Y, Y),
    ("==", cut_point(X * (2**61 - 1) + Y) * Z, cut_point(Y + ZERO * X + X - X) * Z),
]


@pytest.mark.parametrize("goal", NEARLY)
def test_what_is_nearly_true_is_not_proved(goal):
    assert not Decider().prove(compare(*goal))


@pytest.mark.parametrize("known", RELATIONS)
@pytest.mark.parametrize("wanted", RELATIONS)
def test_an_assumption_gives_what_it_implies_and_no_more(known, wanted):
    implied = all(RELATIONS[wanted](x, 0) for x in (-1, 0, 1) if RELATIONS[known](x, 0))
    assert Decider().prove(compare(wanted, X, ZERO), compare(known, X, ZERO)) == implied
    assert not Decider().prove(compare(wanted, X, Y), compare(known, X + 1, Y + Z))


def test_negation_and_quantifiers():
    for relation in RELATIONS:
        for x in -ONE, ZERO, ONE:
            opposite = logic.negate(compare(relation, X, ZERO))
            assert holds(opposite.op, *opposite.args, {X.serial: x}) != RELATIONS[relation](x, 0)
    mean = logic.exists(Q, compare("==", Q[0] * 2, P[0]))
    assert Decider().prove(mean)
    assert Decider().truth(logic.exists(Q, compare("==", Q[0], ONE))) is False
    assert Decider().truth(logic.exists(Q, compare("==", Q[0], P[0]))) is None


@pytest.mark.parametrize("known", RELATIONS)
@pytest.mark.parametrize("wanted", RELATIONS)
def test_a_certificate_uses_an_assumption_only_for_the_same_difference(known, wanted):
    sides = [(X, Y), (Y, X), (X, -Y), (X + Y, ZERO), (X, ZERO), (Y, Z), (Z, Y)]
    for goal, assumption in product(sides, repeat=2):
        if Decider().certify(compare(wanted, *goal), compare(known, *assumption)):
            ties = [{X.serial: ONE * x, Y.serial: ONE * y, Z.serial: ONE} for x in (-1, 0, 1, 2) for y in (0, 1, 2)]
            assert all(holds(wanted, *goal, point) for point in ties if holds(known, *assumption, point))


def test_only_an_assumed_equation_is_substituted():
    assert Decider().certify(compare("==", X * Z, Y * Z), compare("==", X, Y))
    assert not Decider().certify(compare("==", X * Z, Y * Z), compare(">=", X, Y))
    assert not Decider().certify(compare("==", X * Z, Y * Y), compare("==", X, Y))


ATOMS = [True, False, compare(">", X, ZERO), compare("<", X, ONE), compare(">=", Y, ZERO), compare(">", Y, Z)]


@pytest.mark.parametrize(("outer", "inner"), list(product([(logic.every, all), (logic.some, any)], repeat=2)))
def test_connectives_their_negations_and_their_certificates(outer, inner):
    for a, b, c in product(ATOMS, repeat=3):
        fact = outer[0]([a, inner[0]([b, c])])
        truths = [outer[1]([true_at(p, a), inner[1]([true_at(p, b), true_at(p, c)])]) for p in POINTS[:8]]
        assert [true_at(point, fact) for point in POINTS[:8]] == truths
        assert [not true_at(point, logic.negate(fact)) for point in POINTS[:8]] == truths
        if Decider().certify(fact):
            assert all(true_at(point, fact) for point in POINTS)


def test_each_method_answers_for_the_whole_of_a_conjunction_or_disjunction():
    positive, small, sure = ATOMS[2:5]
    assert Decider().certify(logic.some([positive, compare("<=", X, ZERO)]))
    assert Decider().certify(logic.every([sure, compare(">", Z, ZERO)]))
    assert Decider().prove(logic.some([positive, small]))
    for fact in logic.every([sure, positive]), logic.every([positive, sure]), logic.some([positive, ATOMS[5]]):
        assert not Decider().prove(fact)
        assert not Decider().prove(logic.some([fact, compare(">", X, Z)]))
    assert (Decider().truth(sure), Decider().truth(logic.negate(sure))) == (True, False)


def test_the_negation_of_a_quantifier():
    reached = logic.exists(Q, compare("==", Q[0], X))
    assert Decider().prove(logic.negate(reached), compare(">", X, ONE))
    assert not Decider().prove(logic.negate(reached), compare(">", X, ZERO))
    assert Decider().prove(logic.negate(logic.negate(reached)), compare("==", 2 * X, ONE))
    assert not Decider().prove(logic.negate(logic.negate(reached)))


def test_an_answer_is_reused_only_for_the_same_problem():
    """Each pair has one shape. The first is true, and the second differs in a sign, a row, a constant or a relation."""
    other, unseen = row(">=", ">=", ">="), X * (2**61 - 1)
    for true, false in [
        ((">=", Y * Z + Z, Z), (">=", X * Z + Z, Z)),
        ((">", Z * Z + 2 * Z, Z), (">", Y * Y + 2 * Y, Y)),
        ((">=", Y * Y + 2 * Y, Y), (">", Y * Y + 2 * Y, Y)),
        ((">=", ONE, P[0] + P[1]), (">=", ONE, P[0] + other[1])),
        ((">=", ONE / 4, P[0] * P[1]), (">=", ONE / 4, P[0] * other[1])),
        ((">=", ONE / 4, P[0] * P[1]), (">=", ONE / 5, P[0] * P[1])),
        ((">=", Y * 2 + Z, Y), (">=", Y * 2 + Z, Z * 2)),
        (("==", unseen * (Q[0] + Q[1]), unseen), ("==", unseen * (P[0] + P[1]), unseen)),
        (("==", unseen + unseen, unseen * 2), ("==", unseen * unseen, unseen * 2)),
        (("==", unseen + unseen, unseen * 2), ("==", unseen + unseen, unseen * 3)),
    ]:
        decider = Decider()
        assert decider.certify(compare(*true))
        assert not decider.certify(compare(*false))

"""Each prover of facts, on random expressions, against exact evaluation; and on facts that it alone must settle."""

import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.algebra import logic
from verifier.algebra.decide import Decider
from verifier.algebra.logic import compare
from verifier.algebra.symbolic import ONE, RELATIONS, ZERO, Variable, bind_row, exact, joint, maximum, substitute


def row(*signs, vertex=False):
    made = [Variable("p", sign) for sign in signs]
    bind_row(made, vertex)
    return made


P, Q, D = row(">=", ">=", ">="), row(">=", ">"), row(">=", ">=", vertex=True)
X, Y, Z = Variable("x"), Variable("y", ">="), Variable("z", ">")
# Hypothesis prints and hashes what it draws, and a symbol refuses both, so it draws recipes.
LEAVES = [*P, *Q, D[0], X, Y, Z, ONE, ZERO, -ONE, ONE / 2, ONE * 2]
OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: maximum((a, b)),
    lambda a, b: joint(a + b),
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


def points(count):
    chance = random.Random(0)
    for _ in range(count):
        point = {X.serial: ONE * chance.randint(-6, 6) / 2, Y.serial: ONE * chance.randint(0, 4) / 2}
        point[Z.serial] = ONE * chance.randint(1, 8) / 4
        for variables in P, Q, D:
            weights = [chance.choice((0, 0, 1, 2, 5)) + (v.sign == ">") for v in variables]
            if variables is D or not any(weights):
                weights = chance.sample([1] + [0] * (len(variables) - 1), len(variables))
            point |= {v.serial: ONE * weight / sum(weights) for v, weight in zip(variables, weights, strict=True)}
        yield point


POINTS = list(points(40))


def holds(relation, left, right, point):
    return RELATIONS[relation](*substitute([left, right], lambda v: point[v.serial]))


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
        ("==", joint(X * Y + Y) * 2, joint(Y * (X + 1)) + Y * X + Y),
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
    (">=", X**3, ZERO),
    (">=", Y / (X * X - 2), ZERO),
    ("==", maximum((X * Y, X * Z)), X * maximum((Y, Z))),
    ("==", maximum((-maximum((X, Y)), Z)), maximum((-X, -Y, Z))),
    ("==", maximum((X * maximum((Y, Z)), -ONE)), maximum((X * Y, X * Z, -ONE))),
    ("==", maximum((maximum((X, Y)) ** 2, ONE)), maximum((X * maximum((X, Y)), Y * maximum((X, Y)), X * X))),
    ("==", P[0] * P[0], P[0]),
    ("==", X * (2**61 - 1) + Y, Y),
    ("==", joint(X * (2**61 - 1) + Y) * Z, joint(Y + ZERO * X + X - X) * Z),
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

"""Normal forms and the texts given to z3 mean what the expressions mean, at each of some points."""

from itertools import combinations
from unittest.mock import patch

import pytest
from decide.expressions import POINTS, P, Q, X, Y, Z, at, holds

from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.identities import Identities
from verifier.decide.logic import compare
from verifier.decide.maxima import MaximaRing
from verifier.decide.smt import Solver
from verifier.errors import IllFormed
from verifier.scalars import polynomials, tape
from verifier.scalars.polynomials import Ring
from verifier.scalars.symbolic import (
    ONE,
    RELATIONS,
    ZERO,
    Variable,
    as_number,
    bind_row,
    cut_point,
    divide,
    maximum,
    reciprocal,
    require,
    total,
    variables,
)

QUOTIENTS = [
    X,
    X**2,
    X / Z,
    X / (Z + 1),
    (X / Z) ** 2,
    (X / Z) ** 3,
    X**2 / Z,
    X * X / (Z * Z),
    X * Z / (Z * Z),
    X / (Z * (Z + 1)) + Y / (Z * (Z + 2)),
    (2 * X * Z + 2 * X) / (3 * Z * Z + 3 * Z),
    cut_point(X * Y + 1) / (-Z),
    P[2] * X + Q[1] ** 2,
]
MAXIMA = [
    maximum((X, Y)),
    maximum((X / Z, Y)),
    maximum((X / Z, Y / Z)),
    maximum((X / 2, Y / 2)),
    maximum((2 * X, 2 * Y)),
    maximum((X * Z, Y * Z)),
    maximum((X * Z**2, Y * Z**2)),
    maximum((X * Z**3, Y * Z**3)),
    Z * maximum((X, Y)),
    2 * Z * maximum((X, Y)),
    maximum((maximum((X / Z, Y)), ONE)),
    maximum((X, Y, ONE)),
]


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("x", QUOTIENTS, ids=range(len(QUOTIENTS)))
def test_a_normal_form_has_the_value_of_its_expression(x, normalised):
    ring = Ring([x], normalised=normalised)
    for quotient in ring.quotient(x), ring.lowest_terms(ring.quotient(x)):
        top, bottom = map(ring.scalar, quotient)
        assert all(holds("==", top / bottom, x, point) for point in POINTS[:5])


@pytest.mark.parametrize(("kind", "expressions"), [(Ring, QUOTIENTS), (MaximaRing, MAXIMA)])
def test_two_forms_are_the_same_just_when_their_values_are(kind, expressions):
    for pair in combinations(expressions, 2):
        assert kind(pair).same(*pair) == all(holds("==", *pair, point) for point in POINTS)


def test_a_signature_tells_which_variables_share_a_row():
    def signature(*rows):
        made = [Variable("p", ">=") for _ in range(4)]
        for places in rows:
            bind_row([made[i] for i in places])
        return Ring([total(made)], whole_rows=True).signature()

    assert signature((0, 2), (1, 3)) == signature((0, 2), (1, 3))
    assert len({signature(), signature((0, 2), (1, 3)), signature((0, 3), (1, 2)), signature((0, 1, 2, 3))}) == 4


def test_a_signature_tells_constants_shared_parts_and_rows_apart():
    x, y, z = (Variable("v") for _ in range(3))
    rows = [[Variable("p", ">=") for _ in range(3)] for _ in range(2)]
    for row in rows:
        bind_row(row)
    (p, q, _), (_, other, _) = rows
    different = [x * 2, x * 3, x * y + x * z, x * y + y * z, x * y + z * x, x * y + z * y, p + q, p + other]
    assert len({Ring([expression]).signature() for expression in different}) == len(different)
    assert Ring([x * y + x * z]).signature() == Ring([z * x + z * y]).signature()
    assert Ring([p], whole_rows=True).signature() != Ring([p]).signature()


def test_only_a_constant_is_a_number():
    assert [as_number(x) for x in (2 * Z / (3 * Z), total(P), ONE)] == [ONE * 2 / 3, 1, 1]
    assert all(as_number(x) is None for x in (X, 1 / Z, P[0] + P[1]))


@pytest.mark.parametrize(
    "pair", [(X * (2**61 - 1) * Y + Y * Y, Y * Y), (maximum((X * Y, Z)), maximum((X * Z, Y)))], ids=["sum", "maximum"]
)
def test_what_is_too_large_to_expand_is_not_equal(pair):
    with patch.object(polynomials, "MAX_CELLS", 0):
        assert not Identities().equal(*pair, thorough=True)


def test_joints_that_agree_only_at_the_random_point_stay_apart():
    left, right = cut_point(X * (2**61 - 1) + Y * Y), cut_point(Y * Y)
    assert not Identities().equal(cut_point(left * Z + 1), cut_point(right * Z + 1))


COMPARED = [
    (X / Z, Y / (Z + 1)),
    (X / (-Z), Y / (-Z)),
    (maximum((X, Y)), Z),
    (Z, maximum((X, Y))),
    (maximum((X, Y)) / 2 + X, Z - 1),
    (X * maximum((Y, Z)), -ONE),
    (maximum((X, Y)) ** 2 + maximum((X, Y)), 2 * Z),
    (maximum((X / Z, Y / (Z + 1))), ONE),
    (maximum((X, Y)) + P[2], maximum((X, Y)) + Q[1]),
]


@pytest.mark.parametrize("relation", RELATIONS)
@pytest.mark.parametrize("sides", COMPARED)
def test_z3_is_given_the_comparison_that_was_meant(sides, relation):
    """One query asks whether the comparison has the wrong truth value at any of the points."""
    fact, wrong = compare(relation, *sides), []
    for point in POINTS[:12]:
        there = [compare("==", v, point[v.serial]) for v in variables(sides)]
        wrong.append(logic.every([*there, logic.negate(fact) if holds(relation, *sides, point) else fact]))
    assert Solver().solve(logic.some(wrong)) is False


@pytest.mark.parametrize("sides", COMPARED)
def test_z3_is_left_every_point_that_meets_a_comparison(sides):
    for point in POINTS[:8]:
        there = [compare("==", v, point[v.serial]) for v in variables(sides)]
        met = compare(">=" if holds(">=", *sides, point) else "<", *sides)
        assert isinstance(Solver().solve(logic.every([*there, met])), dict)


def test_a_divisor_that_expands_to_0_has_no_normal_form():
    quotient = reciprocal(X * Y - Y * X)
    with pytest.raises(IllFormed, match="a divisor is 0"):
        Ring([quotient]).quotient(quotient)


def test_a_model_gives_each_variable_of_a_row_its_value():
    model = Solver().solve(logic.every([compare("==", 2 * P[0], ONE), compare("==", 3 * P[1], ONE)]))
    assert at(model, *P) == [ONE / 2, ONE / 3, ONE / 6]


def test_a_relaxation_allows_what_the_numbers_allow():
    best = maximum((X, Y))
    mean = Q[0] * X + Q[1] * Y
    assert Decider().relax(compare(">=", Q[0] * best + Q[1] * best, mean), True)
    for goal in (">", best, mean), ("==", best, mean), (">=", mean, best), (">", ONE, P[0] + P[1]), (">=", X / Z, X):
        assert not Decider().relax(compare(*goal), True)


@pytest.mark.parametrize(
    "x",
    [P[0], P[0] + P[1], P[0] + P[0], total([P[0], P[0], P[1]]), P[0] + Q[0], P[0] + 1, P[0] * P[1], X, total(P)],
    ids=range(9),
)
def test_one_minus_a_part_of_a_row(x):
    for point in POINTS[:10]:
        assert sum(at(point, x, 1 - x)) == 1


def test_a_condition_is_recorded_or_judged_at_once():
    with tape.recording() as book:
        divide(X, Y)
        require(">", Z, str)
    (first, divisor, *_), (second, quantity, *_) = book.conditions
    assert (first, divisor is Y, second, quantity is Z) == ("!=", True, ">", True)
    for nothing in ZERO, total(P) - 1:
        with pytest.raises(IllFormed, match="a divisor is 0"):
            divide(X, nothing)
    require(">=", ZERO, str)
    with pytest.raises(IllFormed):
        require(">", ZERO, str)

"""Bounds from the last step back, on their own: what they prove of small trees, and what they must not."""

import random
from contextlib import suppress

import pytest

from verifier.decide.decider import Decider
from verifier.decide.logic import compare
from verifier.errors import IllFormed
from verifier.scalars import tape
from verifier.scalars.fixed_points import bellman
from verifier.scalars.symbolic import ONE, ZERO, Symbolic, Variable, bind_row, maximum, substitute
from verifier.solvers.bellman import solve_bellman


def cut_point(x):
    return Symbolic("cut", (x,))  # even of a lone variable


def row(depth):
    made = [Variable("p", ">="), Variable("q", ">=")]
    bind_row(made)
    for variable in made:
        variable.depth = depth
    return made


P, LEFT, RIGHT, OTHER = row(1), row(2), row(2), row(2)
(X, _), (Y, _), FREE = row(0), row(0), Variable("c")


def tree(rate, pay=ONE, last=ONE, right=RIGHT):
    """Two steps, each of which pays on its first outcome."""
    return cut_point(P[0] * pay + rate * (P[0] * cut_point(LEFT[0] * last) + P[1] * cut_point(right[0] * last)))


def proves(high, low, relation=">=", assumed=True):
    return Decider().induct(compare(relation, high, low), assumed)


TRUE = {
    "a ceiling": (1 + X, tree(X)),
    "a quotient": (1 / (1 - X / 2), tree(X / 2)),
    "a greater reward": (tree(X, last=2 * ONE), tree(X)),
    "a maximum": (1 + X, cut_point(maximum((tree(X), tree(X, pay=ZERO))))),
    "negative rewards": (tree(X, last=-ONE / 2), tree(X, last=-ONE)),
}
FALSE = {
    "a ceiling that is too low": (1 + X / 2, tree(X)),
    "a smaller reward": (tree(X), tree(X, last=2 * ONE)),
    "a smaller first reward": (tree(X, last=2 * ONE), tree(X, pay=2 * ONE)),
    "another row": (tree(X), tree(X, right=OTHER)),
    "a floor": (tree(X), X),
    "a negative weight on the later values": (tree(-X, last=2 * ONE), tree(-X)),
    "later values that may be negative": (tree(2 * X, last=-ONE), tree(X, last=-ONE)),
    "later values of any sign": (tree(X, last=FREE), P[0]),
    "a ceiling that holds at a middling point alone": (1 + X * (X - ONE / 4) * 4, tree(X, last=4 * X - 1)),
    "a ceiling under a negative weight": (-X * ONE, -X * tree(ZERO)),
    "no history at all": (X, Y),
    "a quotient inside a step": (ZERO, tree(X, last=1 / (1 + Y))),
    "two rates": (tree(Y), tree(X)),
}


@pytest.mark.parametrize("name", TRUE)
def test_it_proves(name):
    assert proves(*TRUE[name])


@pytest.mark.parametrize("name", FALSE)
def test_it_does_not_prove(name):
    assert not proves(*FALSE[name])


@pytest.mark.parametrize("relation", [">", "==", "!="])
def test_it_proves_no_other_relation(relation):
    assert not proves(tree(X, last=2 * ONE), tree(X), relation)


@pytest.mark.parametrize("relation", [">=", ">", "!=", "<="])
def test_an_assumption_is_used_in_its_own_direction(relation):
    assumed = compare(relation, Y, X)
    assert proves(tree(Y), tree(X), assumed=assumed) == (relation in (">=", ">"))
    assert proves(tree(X), tree(Y), assumed=assumed) == (relation == "<=")
    assert not proves(tree(Y) - X * (1 - X), tree(X), assumed=assumed)


def test_a_graph_that_is_too_deep_is_not_proved():
    deep = P[0]
    for _ in range(300):
        deep = cut_point(deep * LEFT[0])
    assert not proves(ONE / 2, deep)


def expression(chance, depth):
    """Any small expression with cut points, maxima, quotients and values with no horizon."""
    if not depth:
        return chance.choice([X, Y, FREE, ONE, ONE / 2, *P, *LEFT, *RIGHT])
    a, b = expression(chance, depth - 1), expression(chance, chance.randrange(depth))
    weights = chance.choice([P, LEFT, RIGHT])
    match chance.randrange(8):
        case 0 | 1:
            return cut_point(weights[0] * a + weights[1] * b * X)
        case 2:
            return maximum((a, b))
        case 3:
            return a / chance.choice([X, 1 + Y, FREE, X - Y, P[0] + LEFT[0]])
        case 4:
            rows = [[(a, dict(enumerate(weights))), (b, {0: ONE})], [(b, {1: weights[0]})]]
            return bellman(rows, X / 2, solve_bellman)[0]
    return chance.choice([a + b, a - b, a * b])


def point(chance):
    values = {FREE.serial: ONE * chance.randint(-3, 3)}
    for first, second in P, LEFT, RIGHT, X.row, Y.row:
        values[first.serial] = ONE * chance.choice([0, 0, 1, 4, 7, 8, 8]) / 8
        values[second.serial] = 1 - values[first.serial]
    return values


def test_what_is_proved_of_a_random_inequality_holds_at_random_points(seeds=range(25)):
    proved = 0
    for chance in map(random.Random, seeds):
        with tape.recording():
            low, other = expression(chance, 2), expression(chance, chance.choice([1, 2]))
            high = chance.choice([other + 1, low + other, maximum((low * X, other)), low * low + other, 2 * ONE])
            fact, decider = compare(relation := chance.choice([">=", ">=", ">"]), high, low), Decider()
            if not (decider.induct(fact, True) or decider.relax(fact, True)):
                continue
        proved += 1
        for _ in range(40):
            with suppress(IllFormed):  # a divisor is 0
                assert compare(relation, *substitute([high, low], None, point(chance)))
    assert proved > len(seeds) / 10

"""Floats agree with exact arithmetic on every operation, and the search's moves never leave the domain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier.language.stores import Shape, Symbols
from verifier.refute.program import NoFloats, Program
from verifier.refute.space import Space
from verifier.scalars import symbolic, tape
from verifier.scalars.fixed_points import bellman
from verifier.scalars.logarithm import logarithm
from verifier.scalars.piecewise import select
from verifier.scalars.symbolic import ONE, Rational, Variable
from verifier.solvers.bellman import solve_bellman

SHARES = st.integers(0, 9).map(lambda tenths: Rational(tenths, 10))


def agree(roots, variables, values):
    exact = symbolic.substitute(roots, lambda x: values[[v.serial for v in variables].index(x.serial)])
    floats = Program(roots, variables)(np.array([[float(x)] for x in values]))
    assert floats[:, 0] == pytest.approx([float(x) for x in exact], abs=1e-9)


@given(st.lists(SHARES, min_size=3, max_size=3))
def test_arithmetic(values):
    x, y, z = variables = [Variable(name) for name in "xyz"]
    with tape.recording():
        wide = symbolic.total([x, y, z, x * y, Rational(1, 3)])
        roots = [wide, symbolic.cut_point(wide) ** 3, x / (1 + y), symbolic.maximum([x, -y, z - 1]), abs(x - z), ONE, y]
        roots += [select(relation, x - y, z, wide) for relation in (">", ">=", "==")]
        agree(roots, variables, values)


@given(st.lists(SHARES, min_size=5, max_size=5))
def test_bellmans_equation_with_rows_of_any_length(values):
    gamma, p, q, r, s = variables = [Variable(name) for name in "gpqrs"]
    options = [
        [(r, {0: p, 1: 1 - p}), (s, {2: q}), (r * s, {})],
        [(-r, {0: ONE})],
        [(s, {2: p}), (r, {1: q, 0: 1 - q})],
    ]
    with tape.recording():
        first = bellman(options, gamma, solve_bellman)
        second = bellman([[(first[0] - first[2], {0: q})]], gamma, solve_bellman)
        agree([*first, *second], variables, values)


def test_the_gradient_is_that_of_differences():
    x, y, z = variables = [Variable(name) for name in "xyz"]
    with tape.recording():
        roots = [
            symbolic.total([x * x, y, z * x]) ** 3 / (1 + y),
            symbolic.maximum([x, y * z, -z]) * logarithm(x + z),
            y,
        ]
    program, chance = Program(roots, variables), np.random.default_rng(0)
    points, weights = 0.1 + chance.random((2, 3, 10))
    moved = [program(points + 1e-7 * np.eye(3)[:, [i]]) - program(points) for i in range(3)]
    assert program.gradient(points, weights) == pytest.approx((np.array(moved) * weights).sum(1) / 1e-7, abs=1e-4)


def test_a_variable_that_is_not_drawn_and_a_number_past_floats():
    x = Variable("x")
    for roots in [x + Variable("y")], [x * 10**400]:
        with pytest.raises(NoFloats):
            Program(roots, [x])


SHAPES = [Shape((sign,)) for sign in ("", ">=", ">")]
SHAPES += [Shape((">=",) * 5, True), Shape((">", ">", ">="), True), Shape((">=",) * 3, True, True)]


@pytest.mark.parametrize("rounding", [0, 0.8])
def test_every_move_stays_in_the_domain(rounding):
    store, chance = Symbols(), np.random.default_rng(0)
    made = [x for name in "fg" for at, shape in enumerate(SHAPES) for x in store.numbers(name, (at,), shape)]
    space = Space(store, made)
    batch = space.sample(20, chance)
    for _ in range(30):
        space.mutate(batch, chance, rounding)
    for candidates in batch, space.rounded(batch, 1), space.rounded(batch, 3):
        for candidate in candidates.transpose(2, 0, 1):
            assert all(SHAPES[at].admits(values) for (_, (at,)), values in space.point(candidate).items())

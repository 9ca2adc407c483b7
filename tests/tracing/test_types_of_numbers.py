"""Arithmetic on a stand-in gives what it gives on each real value, whatever types of number it meets; or it refuses."""

import enum
import operator
import random
import warnings
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
import sympy
from prove.all_sizes import strength

import verifier as v
from verifier import Scope
from verifier.errors import InputError
from verifier.scalars import symbolic, tape
from verifier.scalars.conversion import introduce_to_sympy
from verifier.scalars.rational import Rational
from verifier.tracing.generic import OutOfReach, forks
from verifier.tracing.generic.answers import Truth
from verifier.tracing.generic.reals import Real, Whole
from verifier.tracing.generic.stand_ins import Letter, real_term
from verifier.tracing.vetted import sorts_no_numbers


class Level(enum.IntEnum):
    HIGH = 2


class Clock(int):
    """Its own operators come first beside an int, and second beside a stand-in."""

    def __radd__(self, other):
        return (other + int(self)) % 3

    def __le__(self, other):
        return other % 3 >= int(self)


KINDS = [int, int, Fraction, Rational, gmpy2.mpz, sympy.Integer, np.int64, np.uint8, Clock, float]
CONSTANTS = [kind(n) for kind in KINDS for n in (0, 1, 2, 3)]
CONSTANTS += [True, False, Level.HIGH, -1, -2, 10, Fraction(1, 3), Rational(1, 3), sympy.Rational(1, 3), np.True_]
UNARY = [operator.neg, abs, operator.invert, operator.not_, bool]
BINARY = [
    getattr(operator, x)
    for x in [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and_",
        "or_",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
    ]
]
BINARY += [min, max]
FAILURES = TypeError, ValueError, AttributeError, ArithmeticError, SystemError
MEANINGS = {
    "+": lambda *xs: sum(xs),
    "*": lambda *xs: np.prod(np.array(xs, dtype=object)),
    "-": operator.sub,
    "/": operator.truediv,
    "^": lambda x, n: x ** int(n),
    "power": lambda n, x: x ** int(n),
    "div": lambda x, n: Fraction(x // n),
    "max": max,
    "==": operator.eq,
    ">=": operator.ge,
    "<=": operator.le,
}


def expression(rng, depth):
    if not depth:
        return rng.choice("ttro") if rng.random() < 0.55 else rng.choice(CONSTANTS)
    if rng.random() < 0.25:
        return rng.choice(UNARY), expression(rng, depth - 1)
    return rng.choice(BINARY), *rng.sample([expression(rng, depth - 1), expression(rng, rng.randrange(depth))], 2)


def computed(tree, values):
    if not isinstance(tree, tuple):
        return values[tree] if isinstance(tree, str) else tree
    args = [computed(part, values) for part in tree[1:]]
    if tree[0] is operator.pow and not isinstance(args[1], tape.Sealed) and abs(args[1]) > 30:
        raise OverflowError
    return tree[0](*args)


def meaning(term, point):
    if isinstance(term, str):
        return Fraction(term)
    if term[0] == "var":
        return Fraction(int(point[term[1]].numerator), int(point[term[1]].denominator))
    return MEANINGS[term[0]](*(meaning(part, point) for part in term[1:]))


class At(forks.Run):
    def __init__(self, point):
        super().__init__([], {})
        self.point = point

    def _answer(self, question):
        return meaning(question, self.point)


def traced(tree, point):
    """What the stand-ins say that `tree` is at `point`; or None, if they refuse or a side condition fails."""
    stand_ins = {"t": Whole({("var", "t"): 1}), "r": Real(("var", "r")), "o": Letter(("var", "o"))}
    with tape.recording() as record, forks.running(At(point)):
        try:
            result = computed(tree, stand_ins)
        except (OutOfReach, InputError, *FAILURES):
            return None
        if record.concretisations or isinstance(result, Letter):
            return None
        for condition in record.conditions:
            if not symbolic.RELATIONS[condition.relation](meaning(real_term(condition.quantity), point), 0):
                return None
        if isinstance(result, symbolic.Symbolic):
            return meaning(real_term(result), point)
        return bool(result) if isinstance(result, Truth) else result


def disagreements(seed, count):
    rng, compared, found = random.Random(seed), 0, []
    introduce_to_sympy()
    for _ in range(count):
        tree = expression(rng, rng.randint(1, 3))
        point = {"t": rng.randrange(5), "r": Rational(rng.randrange(4), 3), "o": rng.randrange(3)}
        with warnings.catch_warnings(action="ignore"):
            try:
                truth = computed(tree, point)
            except FAILURES:
                continue
            if (said := traced(tree, point)) is None or truth is sympy.nan or truth != truth:
                continue
        compared += 1
        if plain(said) != plain(truth):
            found.append((tree, point, said, truth))
    return compared, found


def plain(x):
    return bool(x) if isinstance(x, np.bool_ | sympy.logic.boolalg.BooleanAtom) else x


def test_random_expressions_agree_with_real_values():
    compared, found = disagreements(0, 9000)
    assert compared > 2000
    assert not found


CUTOFFS, BONUS, HALF = np.array([100, 200]), sympy.Dict({100: 1}), sympy.Rational(1, 2)


def looked_up(t):
    try:
        return 1 - BONUS[t]
    except KeyError:
        return 1


def weighted(weight):
    def body(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        yield v.V(mu, pi, v.Discount.sequence(weight), m) == v.V(mu, pi, 1, m)

    return body


@pytest.mark.parametrize(
    "weight",
    [
        lambda t: 1 if ~(t >= CUTOFFS[0]) else 0,
        lambda t: 1 if ~(t * HALF >= 50) else 0,
        lambda t: 1 if ~(HALF / (t + 1) * t >= Fraction(50, 101)) else 0,
        lambda t: 0 if (t >= CUTOFFS[0]) is np.True_ else 1,
        lambda t: 0 if t in BONUS else 1,
        lambda t: 0 if sympy.Tuple(100) == (t,) else 1,
        looked_up,
        lambda t: 0 if t * HALF / 50 is sympy.S.One else 1,
        lambda t: 0 if t and isinstance(t * HALF / 50, sympy.Integer) else 1,
        lambda t: 0 if t and isinstance(t * HALF / 50, str | sympy.Integer) else 1,
        lambda t: 0 if t > 99 and isinstance(t * gmpy2.mpz(1), (tuple, gmpy2.mpz)) else 1,
        lambda t: 1 if t < 100 or t**0 / 10 == Fraction(1, 10) else 0,
    ],
)
def test_a_weight_that_is_0_at_step_100(weight):
    introduce_to_sympy()
    assert (weight(99), weight(100)) == (1, 0)
    assert strength(weighted(weight), {}, Scope()) is None


@pytest.mark.parametrize(
    "weight",
    [
        lambda t: 1 if (t >= CUTOFFS[0]) | (t < CUTOFFS[1]) else 0,
        lambda t: HALF * (t + 2) - t / sympy.Integer(2),
        lambda t: 0 if (HALF * t > 1) & (t < HALF) else 1,
        lambda t: 0 if t is None or isinstance(t, float) or isinstance(t * HALF, At) else 1,
    ],
)
def test_a_weight_that_is_always_1(weight):
    introduce_to_sympy()
    assert strength(weighted(weight), {}, Scope()) == "universal"


RARE = sympy.Rational(1234, 9871)
TABLE = sympy.Dict({RARE: 1})


@pytest.mark.parametrize(
    "is_rare", [lambda r: r in TABLE, lambda r: r - RARE is sympy.S.Zero, lambda r: isinstance(r / RARE, sympy.Integer)]
)
def test_a_drawn_real_is_not_told_apart_by_sympy(is_rare):
    introduce_to_sympy()
    assert is_rare(Rational(1234, 9871))

    def body(w):
        x = w.real("x", "1/10", "1/5")
        paying = v.Transformed(v.iid({0: {1: 1}}), lambda b: [b.but(reward=x, shown=1)])
        tested = v.Transformed(paying, lambda b: [b.but(reward=0 if is_rare(b.reward) else 1, shown=1)])
        yield v.V(tested, v.Policy.always(0), 1, 1) == 1

    assert v.check(v.claim(body)).verdict != "proved"


def test_no_class_of_an_exact_number_passes_for_harmless():
    numbers = [x for x in (*CONSTANTS, sympy.zoo, sympy.true, sympy.S.Half) if not isinstance(x, float)]
    kinds = {kind for x in numbers for kind in type(x).__mro__} - {object}
    assert len(kinds) > 20
    assert not [kind for kind in kinds if sorts_no_numbers(kind)]

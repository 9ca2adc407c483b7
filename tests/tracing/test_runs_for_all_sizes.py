"""A term's statement for all sizes, read by the checker at one size, has the value of its unrolling."""

import random
from fractions import Fraction
from itertools import product

import pytest

import verifier as v
from verifier.core.history import Step
from verifier.kernel import Theory
from verifier.kernel.forms import Forms
from verifier.kernel.polynomials import as_atom, as_number, constant
from verifier.language.cases import Case
from verifier.language.stores import Numbers, Shape
from verifier.scalars.symbolic import Rational
from verifier.tracing.generic import statements
from verifier.tracing.tracer import Tracer

SCOPE = v.Scope(actions=2, observations=2, rewards=2, horizon=3, history=1)
LETTERS = ("list", "0", "1")


class Largest(Case):
    def pick(self, key, options):
        return options - 1


class AtOneSize(Forms):
    """Reads each drawn symbol from a concrete run."""

    def __init__(self, statement, run):
        self.draws, self.run = {draw["name"]: draw for draw in statement["draws"]}, run
        super().__init__(Theory(statement))

    def _over(self, op, domain, body):
        return super()._over(op, LETTERS if domain[0] == "set" else domain, body)

    def _apply(self, op, label, xs):
        if op != "app" or label not in self.draws:
            return super()._apply(op, label, xs)
        draw, record, given = self.draws[label], self.run.record, tuple(map(plain, xs))
        if label == "h":
            return self.term(("make", "then", ("make", "empty"), "1", "1", "1"), {})
        if label == "m":
            return constant(int(record.values[label]))
        if draw["is"] == "row":
            at, outcomes = len(draw["of"]), list(product((0, 1), repeat=len(draw["over"])))
            shape = Shape((">=",) * (len(outcomes) + draw.get("semimeasure", False)), row=True)
            number = self.run.store.numbers(label, given[:at], shape)[outcomes.index(given[at:])]
        else:
            domain = record.domains[label]
            number = domain.value(self.run.store.numbers(label, given, domain.shape))
        return constant(Fraction(str(number)))


def plain(x):
    if (made := as_atom(x)) is None:
        return int(as_number(x))
    if made.label == "empty":
        return ()
    past, a, o, r = map(plain, made.args)
    return (*past, Step(a, o, Rational(r)))


class Draws:
    def __init__(self, w):
        self.w, self.mu, self.nu = w, w.environment("mu", semimeasure=True), w.environment("nu")
        self.pi, self.rho, self.f = w.policy("pi"), w.policy("rho"), w.function("f")
        self.gamma, self.aged, self.m = w.real("gamma", 0, 1), w.discount("aged", ages=True), w.horizon("m")
        self.h, self.xi = w.history("h"), v.Mixture({self.mu: "1/3", self.nu: "2/3"})

    def worth(self, g):
        return self.f(g) + v.V(self.nu, self.rho, self.gamma, self.m, g)


TERMS = {
    "next step": lambda x: v.next_step(x.xi, x.pi, x.h).variance(lambda a, o, r: r + x.f(x.h.then(a, o, r))),
    "missing": lambda x: v.runs(x.mu, x.pi, x.m, x.h).missing,
    "runs": lambda x: v.runs(x.xi, x.pi, x.m, x.h).mean(x.f),
    "total": lambda x: v.total(x.mu, x.pi, x.gamma, x.m, x.worth, x.h),
    "total by age": lambda x: v.total(x.xi, x.pi, x.aged, x.m, x.f, x.h),
    "total in a sum": lambda x: v.sum_over(
        x.w.rewards, lambda r: v.total(x.mu, x.pi, 1, x.m, lambda g: r * x.f(g), x.h)
    ),
    "remaining": lambda x: v.remaining(x.aged, x.m, x.h) + v.remaining(x.gamma, x.m),
    "tv of a step": lambda x: v.tv(v.next_step(x.mu, x.pi, x.h), v.next_step(x.nu, x.rho, x.h)),
    "tv of runs": lambda x: v.tv(v.runs(x.mu, x.pi, x.m, x.h), v.runs(x.nu, x.rho, x.m, x.h)),
    "times": lambda x: v.sum_over(v.times(1, x.m + 1), lambda t: x.gamma**t * v.max_over(v.times(t), x.f)),
    "histories": lambda x: v.sum_over(x.w.histories(before=x.m), x.worth) + v.min_over(x.w.histories(before=x.m), x.f),
    "reachable": lambda x: v.sum_over(v.reachable(x.mu, x.pi, x.m), x.f),
    "completion": lambda x: v.V(v.completion(x.mu, "1/3"), v.Policy.always(0), x.gamma, x.m),
}


@pytest.mark.parametrize("name", TERMS)
def test_the_statement_has_the_value_of_the_unrolling(name):
    def body(w):
        yield TERMS[name](Draws(w)) >= 0

    general = statements(body, {}, SCOPE)
    assert not general.listed
    (statement,) = general.statements
    runs = (Tracer(body, {}, SCOPE).trace(Largest({}), Numbers({}, random.Random(seed))) for seed in range(9))
    run = next(run for run in runs if run.error is None)
    stated = AtOneSize(statement, run).term(statement["goals"][-1]["formula"][1], {})
    assert as_number(stated) == Fraction(str(run.formulas[0].args[0].evaluate())) != 0


def test_no_horizon_is_stated_of_machines_that_read_the_whole_history():
    def body(w):
        yield v.V(w.environment("mu"), w.policy("pi"), "1/2", None) >= 0

    (statement,) = statements(body, {}, SCOPE).statements
    (after,) = [one for one in statement["definitions"] if one["name"] == "mu.after"]
    ((patterns, state),) = after["clauses"]
    assert state == ("make", "then", *patterns)

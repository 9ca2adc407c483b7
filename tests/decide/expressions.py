"""Variables of each kind, and points at which to compare a prover's answer with exact evaluation."""

import random

from verifier.decide.logic import Open
from verifier.scalars.symbolic import ONE, RELATIONS, Variable, bind_row, substitute


def row(*signs, vertex=False):
    made = [Variable("p", sign) for sign in signs]
    bind_row(made, vertex)
    return made


P, Q, D = row(">=", ">=", ">="), row(">=", ">"), row(">=", ">=", vertex=True)
X, Y, Z = Variable("x"), Variable("y", ">="), Variable("z", ">")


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


def at(point, *scalars):
    return substitute(scalars, lambda v: point[v.serial])


def holds(relation, left, right, point):
    return RELATIONS[relation](*at(point, left, right))


def true_at(point, fact):
    if not isinstance(fact, Open):
        return fact
    if fact.op in RELATIONS:
        return holds(fact.op, *fact.args, point)
    return {"and": all, "or": any}[fact.op](true_at(point, part) for part in fact.args)

"""Random linear claims about the values of an MDP: whatever a prover proves, the search does not refute."""

import random
from fractions import Fraction

import pytest

from verifier import Scope, largest, norm, smallest, span
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.language.cases import Case, SizeOf
from verifier.language.stores import Symbols
from verifier.prove.unbounded import Stuck, certify
from verifier.refute.search import QUICK, Search
from verifier.scalars import tape
from verifier.tracing.generic import statements
from verifier.tracing.tracer import Tracer

TERMS = {
    "1": lambda M, v, pi, rho: M.vector(1),
    "most": lambda M, v, pi, rho: M.vector(1) / (1 - M.gamma),
    "best reward": lambda M, v, pi, rho: M.r.max(),
    "reward": lambda M, v, pi, rho: rho.mean(M.r),
    "V*": lambda M, v, pi, rho: M.Vstar,
    "V pi": lambda M, v, pi, rho: M.V(pi),
    "V rho": lambda M, v, pi, rho: M.V(rho),
    "T V rho": lambda M, v, pi, rho: M.T(M.V(rho)),
    "Q* under rho": lambda M, v, pi, rho: rho.mean(M.Qstar),
    "v": lambda M, v, pi, rho: v,
    "T v": lambda M, v, pi, rho: M.T(v),
    "T v under pi": lambda M, v, pi, rho: M.T(v, pi),
    "error": lambda M, v, pi, rho: norm(v - M.Vstar),
    "later error": lambda M, v, pi, rho: M.gamma * norm(v - M.Vstar),
    "residual": lambda M, v, pi, rho: norm(M.T(v) - v) / (1 - M.gamma),
    "span": lambda M, v, pi, rho: span(M.Vstar),
    "top": lambda M, v, pi, rho: largest(M.Vstar),
    "bottom": lambda M, v, pi, rho: smallest(M.V(rho)),
}
TRUE = [
    {"V*": 1, "V rho": -1},
    {"V*": 1, "Q* under rho": -1},
    {"T V rho": 1, "V rho": -1},
    {"most": 1, "V*": -1},
    {"V rho": 1, "reward": -1},
    {"V*": 1, "best reward": -1},
    {"T v under pi": 1, "T v": -1},
    {"later error": 1, "T v": 1, "V*": -1},
    {"residual": 1, "v": 1, "V*": -1},
    {"top": 1, "span": -1},
    {"V pi": 1},
]
"""Each of these combinations is never negative."""


def combination(chance):
    """One or two true combinations added up; and more often than not, one weight changed or one term added."""
    weights = {}
    for true in chance.sample(TRUE, chance.choice([1, 1, 2])):
        weights |= {name: weights.get(name, 0) + weight for name, weight in true.items()}
    if chance.random() < 2 / 3:
        name = chance.choice([*weights, chance.choice(list(TERMS))])
        weights[name] = weights.get(name, 0) + chance.choice([-1, Fraction(-1, 2), Fraction(-1, 10), Fraction(1, 2)])
    return tuple(weights.items())


def body(w, weights, strict):
    M = w.mdp("M")
    v = w.vector("v", on=M)
    given = M, v, w.greedy("pi", M.backup(v)), w.policy("rho", on=M)
    total = sum((weight * TERMS[name](*given) for name, weight in weights), M.vector(0))
    yield total > 0 if strict else total >= 0


def proved_at_two_states(tracer):
    said = tracer.trace(Case({SizeOf("states", "M"): 1, SizeOf("actions", "M"): 1}), store := Symbols())
    assert said.error is None
    with tape.recording(store.tape):
        return all(Decider().relax(part, said.assumed) for part in logic.conjuncts(said.goal))


def proved_at_every_size(options):
    try:
        return bool(certify("random", statements(body, options, Scope()).statements))
    except Stuck:
        return False


def verdicts(seed):
    """Whether it is refuted, proved for two states and actions, and proved for every size."""
    chance = random.Random(seed)
    options = {"weights": combination(chance), "strict": chance.random() < 1 / 8}
    tracer = Tracer(body, options, Scope())
    return Search(tracer).hunt(8 * QUICK) is not None, proved_at_two_states(tracer), proved_at_every_size(options)


@pytest.fixture(autouse=True)
def short_budgets(monkeypatch):
    monkeypatch.setattr("verifier.prove.unbounded.certificate.MAX_WORK", 20_000)
    monkeypatch.setattr("verifier.decide.products.MAX_MONOMIALS", 1_000)


def test_nothing_is_both_proved_and_refuted():
    found = {seed: verdicts(seed) for seed in range(14)}
    assert not [seed for seed, (refuted, *proved) in found.items() if refuted and any(proved)]
    assert min(map(sum, zip(*found.values(), strict=True))) >= 3

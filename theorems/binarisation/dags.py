"""The smallest history DAGs that show the five headline results, with symbols for the probabilities."""

from functools import partial

import sympy

from theorems.binarisation import HALF
from verifier import (
    BITS,
    Blend,
    Dag,
    Discount,
    Environment,
    Mixture,
    P,
    Policy,
    V,
    action_bits,
    bit_strings,
    bit_weights,
    iid,
    mdp,
    multi_bit,
    single_bit,
)

gamma, p, q, w, x = sympy.symbols("gamma p q w x")
ONLY = Policy.always(0)


def probabilities(title: str, mu: Environment, m: int, pi: Policy = ONLY) -> Dag:
    return Dag(title, mu, pi, m, partial(P, mu))


def values(title: str, mu: Environment, discount: object, m: int) -> Dag:
    return Dag(title, mu, ONLY, m, partial(V, mu, ONLY, discount, m))


def lemma_2() -> list[Dag]:
    """The probability of each first bit, where μ₁ pays 1/2 with probability p, μ₂ pays 1 with probability q, and each
    otherwise pays 0. For ρ = xμ₁ + (1 − x)μ₂, each node is x times that of μ̄₁ plus 1 − x times that of μ̄₂."""
    first, second = iid({0: {HALF: p, 0: 1 - p}}), iid({0: {1: q, 0: 1 - q}})
    sources = {"μ̄₁": first, "μ̄₂": second, "ρ̄": Blend({first: x, second: 1 - x})}
    return [probabilities(title, single_bit(mu), 1) for title, mu in sources.items()]


def theorem_7() -> list[Dag]:
    """The value of each history at m = 2, in an MDP that moves to its paying state with probability p. Histories that
    differ only in their rewards share a node, and the nodes of μ and μ̄ have the same values."""
    mu = mdp({0: {0: [(p, 1, HALF), (1 - p, 0, 0)]}, 1: {0: [(1, 1, 1)]}}, start=0)
    return [values("μ", mu, gamma, 2), values("μ̄", single_bit(mu), gamma, 2)]


def theorem_16() -> list[Dag]:
    """The value of each history, for one reward with the weight γ, and for its two bits with the weights γ and γ/2.
    The code of 1/2 is 01 and that of 1 is 10. The two roots have the same value."""
    mu, weight = iid({0: {HALF: p, 1: 1 - p}}), Discount.sequence([gamma])
    return [values("μ", mu, weight, 1), values("μ̂", multi_bit(mu, 2), bit_weights(weight, 2), 2)]


def theorem_24() -> list[Dag]:
    """The probability of each history, where the action 11 pays 1 with probability p in ρ, and ξ gives ρ̌ the weight w
    and the rest to an environment that always pays 0. Each leaf of ξ is at least w times that of ρ."""
    rho = iid({a: {1: p, 0: 1 - p} if all(a) else {0: 1} for a in bit_strings(2)})
    xi = Mixture({action_bits(rho): w, iid({a: {0: 1} for a in BITS}): 1 - w})
    return [probabilities("ρ", rho, 1, Policy.always((1, 1))), probabilities("ξ", xi, 2, Policy.always(1))]

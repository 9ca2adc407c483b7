"""Theorem 24 says that the mixture over environments with binary actions dominates every environment, through g.

The proof takes ρ̌ to be in the class, which in a finite class it need not be. We read the proof's > as ≥, since the two
sides are equal on an impossible history.
"""

from theorems.binarisation import ENUMERABLE, PAPER, WIDTHS, corollary_22, dags
from verifier import BITS, Formulas, Mixture, P, Scope, World, action_bits, bit_strings, claim, g, iid

ITEM = PAPER.item("Theorem 24", rests_on=["Corollary 22"])


@claim(
    source=ITEM,
    expect="refuted",
    fault="missing hypothesis",
    needs="the class contains each member's form with binary actions",
    holds=ENUMERABLE,
)
def finite_class(w: World) -> Formulas:
    """In the class {ρ, ν}, the mixture over the one member with binary actions gives g(h) some mass wherever ρ does.

    Here ρ has four actions and always pays 1, and ν has two and always pays 0. Let h be the action (0, 0) with the
    reward 1. Then g(h) is two steps, and the second pays 1, which ν never does.
    """
    rho, nu = iid({a: {1: 1} for a in bit_strings(2)}, name="rho"), iid({a: {0: 1} for a in BITS}, name="nu")
    h = [((0, 0), 0, 1)]
    yield (P(rho, h) > 0).implies(P(Mixture({nu: "1/2"}), g(h, bit_strings(2))) > 0)


@claim(
    source=ITEM,
    scope=Scope(history=2),
    repairs=[finite_class],
    dags=dags.theorem_24,
    unchecked="That ρ̌ is enumerable if ρ is, which puts it in the universal class.",
    fails_if={"the inequality is strict": {"strict": True}},
)
def as_printed(w: World, strict: bool = False) -> Formulas:
    """If the class contains ρ̌, then ξ(g(h)) ≥ w(ρ̌)·ρ(h). The rest of the mixture, of any size, is one more
    semimeasure.
    """
    w.cite(corollary_22.as_printed)
    d = w.choice("d", WIDTHS)
    rho, prior = w.environment("rho", semimeasure=True, actions=bit_strings(d)), w.distribution("w", (0, 1))
    rest = w.environment("rest", semimeasure=True, actions=BITS)
    h = w.history("h", actions=bit_strings(d), checked_to=None if d <= 2 else 1)
    mixed, own = P(Mixture({action_bits(rho): prior[0], rest: prior[1]}), g(h, bit_strings(d))), prior[0] * P(rho, h)
    yield mixed > own if strict else mixed >= own

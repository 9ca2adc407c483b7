"""A goal about the empty history, as an instance of one about every history, where induction has more to go on.

V* over hidden states is weighted by the probability of the history. So in the general goal, each member's value has
that member's weight in place of its prior, and a term that is of no member has the weight of them all.
"""

from itertools import chain

from verifier.prove.unbounded import horizon, members, optima
from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Poly, of, total
from verifier.prove.unbounded.context import Context, Tactic
from verifier.prove.unbounded.tracks import EMPTY


def any_history(context: Context, gap: Poly) -> Atom | None:
    """A variable for the histories that the facts or an optimal value are about, if `gap` has the empty one."""
    stated = (domain for fact in context.facts.values() for _, domain in fact.binders if domain[0] == "history")
    given = (optima.histories_of(context, x) for x in gap.atoms if optima.is_optimum(context, x, over_beliefs=True))
    domain = next(chain(stated, given), None)
    return context.table.fresh(domain) if domain and context.forms.term(EMPTY, {}).atoms[0] in gap.deep() else None


def moved(context: Context, poly: Poly, h: Atom, to_same_horizon: bool = False) -> Poly:
    """`poly` with `h` for the empty history, and its length for the time 0 of each value."""
    forms, length = context.forms, context.forms.build("length", None, [h.poly])
    later = forms.substitute(poly, {forms.term(EMPTY, {}).atoms[0]: h.poly}, True)
    gone = length if to_same_horizon else ZERO
    values = (x for x in later.deep() if horizon.is_counted(context, x) and x.free <= later.free)  # none under a sum
    images = {x: forms.build("app", x.label, [x.args[0] - gone, *(y or length for y in x.args[1:])]) for x in values}
    return forms.substitute(later, images, True)


def _weighted(context: Context, gap: Poly, best: Atom, h: Atom) -> Poly:
    """`gap` with weights after `h`, where its atoms are still to be moved there."""
    belief, forms = context.problem.definitions[best.label]["belief"], context.forms

    def weight(state: Poly | None) -> Poly:
        there = state and moved(context, state, h)
        return forms.row_mean(belief, [h.poly], 2, lambda _, x: forms.same(x, there) if there else UNIT)

    priors, parts = members.weighed(context, best), dict[Atom | None, Poly]()
    for monomial, c in gap.items():
        value = next((x for x in monomial if horizon.is_counted(context, x)), None)
        parts[value] = parts.get(value, ZERO) + of(monomial).scaled(c)

    def general(value: Atom | None, part: Poly) -> Poly:
        own = value and members.member_of(context, value)
        for state, prior in [priors[own]] if own in priors else priors.values():
            if prior.atoms and (share := part.over(prior)):
                return share * weight(state)
        return part * weight(None)

    return total(
        part if value and optima.is_optimum(context, value, True) else general(value, part)
        for value, part in parts.items()
    )


def learn(context: Context, op: str, gap: Poly, tactic: Tactic) -> bool:
    """Learn `gap op 0` from its general form, if it has a V* over hidden states, or a fact is tied to histories."""
    best = next((x for x in gap.atoms if optima.is_optimum(context, x, over_beliefs=True)), None)
    is_tied = any(horizon.is_tied(context, fact) for fact in context.facts.values())
    if not (best or is_tied) or not (h := any_history(context, gap)):
        return False
    general = moved(context, _weighted(context, gap, best, h) if best else gap, h, is_tied)
    lemma = context.have(context.formula(op, general, [h]), tactic, "invariant")
    return bool(lemma and context.apply(lemma, [EMPTY], cost=0))

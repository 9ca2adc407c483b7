"""Facts with a premise, used under a mean: the premise need hold only at the outcomes that are possible."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import branches, horizon, logarithms, quotients
from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree
from verifier.prove.unbounded.context import Context, Fact, Proof, Tactic
from verifier.prove.unbounded.formulas import for_all, put
from verifier.prove.unbounded.instances import Instances
from verifier.prove.unbounded.tracks import is_history

Use = tuple[Fact, tuple[Poly, ...], Monomial, Monomial]
"""A fact, its arguments, the variables of the sums around it, and its weight there."""


def _is_conditional(context: Context, fact: Fact) -> bool:
    """Whether an instance of `fact` may be of use only where it has some weight."""
    has_logarithm = any(logarithms.is_composite(context, atom) for atom in fact.pattern.atoms)
    return bool(fact.binders) and fact.name != "quotient" and (has_logarithm or bool(fact.premise))


def _uses(context: Context, instances: Instances, gap: Poly) -> Iterator[Use]:
    """The conditional facts that bear on a summand of `gap`, or of an equation for one of its terms."""
    unfolded = [fact.instance(args) for m in gap for fact, args in instances.about(m, True) if not fact.premise]
    for monomial in dict.fromkeys(m for poly in (gap, *unfolded) for m in poly):
        for path, summand in instances.levels(monomial):
            variables, factors = tuple(x for _, x in path), sum((outer for outer, _ in path), summand)
            for fact, args in instances.about(summand) if path else ():
                if fact.name == "ln.tangent" and args[0].atom is None:
                    continue  # the logarithm of a sum or a product has a tangent of its own, from `add_tangents`
                if _is_conditional(context, fact) and any(arg.free for arg in args):
                    own = [x for x in fact.instance(args).atoms if x.label not in context.problem.rows]
                    weight = (x for x in factors if x.op != "var" and x.free and x not in own)
                    yield fact, args, variables, tuple(sorted(x for x in weight if instances.sign((x,))))


def add_weighted(context: Context, gap: Poly, aside: Tactic) -> None:
    """Learn the weighted sum of each such instance, with its logarithms expanded."""
    if not any(_is_conditional(context, fact) for fact in context.facts.values()):
        return
    instances = Instances(context, aside)
    for fact, args, variables, weight in dict.fromkeys(_uses(context, instances, gap)):
        stated = logarithms.expanded(context, instance := fact.instance(args))
        if not weight or (key := ("instance", fact.name, args, weight)) in context.notes:
            continue
        context.notes[key] = None
        if stated == instance and instances.use(fact, args):
            continue

        def prove(
            inner: Context, images: branches.Images, goal: Tree, fact: Fact = fact, args: tuple[Poly, ...] = args
        ) -> Proof | None:
            terms = [inner.table.quote(inner.forms.substitute(arg, images)) for arg in args]
            return aside(inner, goal) if inner.apply(fact.name, terms, fact.premise and aside, 0) else None

        op = "==" if fact.op == "==" else ">="
        branches.add_up(context, branches.weighted(context, weight, op, stated, variables, aside, prove))


def _at_history(context: Context, fact: Fact, history: Tree, aside: Tactic) -> None:
    """Learn `fact` at `history`, for all its other variables, and without its premise."""

    def prove(inner: Context, goal: Tree) -> Proof | None:
        name = inner.apply(fact.name, [history, *inner.fix(goal)[1]], aside)
        return inner.finish("known", fact=name) if name else None

    context.have(for_all(fact.binders[1:], put(fact.relation, {fact.binders[0][0]: history})), prove, cost=1)


def add_instances(context: Context, gap: Poly, aside: Tactic) -> None:
    """Learn what the facts with a premise and a divisor say of the histories in `gap`, so that it can be cleared.

    The same for those with the steps left after a history, whose values unfold only there.
    """
    histories = [x for x in gap.deep() if is_history(x) or (x.op, x.label) == ("make", "empty")]
    for fact in [
        x for x in context.facts.values() if x.premise and (len(x.binders) == 1 or horizon.is_tied(context, x))
    ]:
        for h in histories if fact.binders[0][1][0] == "history" else ():
            if (key := ("instance", fact.name, h)) not in context.notes and context.forms.member(
                h.poly, fact.binders[0][1]
            ):
                context.notes[key] = None
                if horizon.is_tied(context, fact):
                    _at_history(context, fact, context.table.quote(h.poly), aside)
                elif quotients.reciprocal_in(fact.instance((h.poly,))):
                    context.apply(fact.name, [context.table.quote(h.poly)], aside)


def simplified(context: Context, gap: Poly, aside: Tactic) -> list[branches.Lemma]:
    """Equations that simplify the summands of `gap`; or if there are none, learn what may bound them."""
    partial: list[Atom] = [x for x in gap.deep() if x.op in ("ln", "/") and x.free]
    if partial and (key := ("tried", "summands", gap)) not in context.notes:
        context.notes[key] = None
        logarithms.add_tangents(context, gap, aside)
        if lemmas := logarithms.expansions(context, gap, aside) or branches.cancellations(context, gap, aside):
            return lemmas
    add_instances(context, gap, aside)
    add_weighted(context, gap, aside)
    quotients.clear_facts(context, aside)
    return []

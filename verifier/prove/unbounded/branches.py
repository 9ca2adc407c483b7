"""Reasoning under a sum, one branch at a time.

A mean skips the outcomes of weight 0, and many facts hold only at the others: a divisor is not 0, or a history is
possible. Times the weight such a fact holds everywhere, and can be summed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree, of, product, total, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.factors import quotient
from verifier.prove.unbounded.formulas import opposite

Images = Mapping[Atom, Poly]
Lemma = tuple[str, Monomial, Poly, Poly]
"""The name of a fact, its variables, its gap, and what to multiply it by."""


def summands(context: Context, gap: Poly, wanted: Callable[[Atom], bool]) -> dict[Monomial, Poly]:
    """The terms of `gap` that have a `wanted` atom under sums, opened, and gathered by the variables of those sums."""
    table, found = context.table, dict[Monomial, list[Poly]]()

    def opened(monomial: Monomial, variables: Monomial) -> Iterator[tuple[Monomial, Poly]]:
        for atom in monomial:
            if atom.op == "sum" and any(map(wanted, atom.args[-1].deep())):
                x = table.variable(atom.bound[0].domain, variables)
                (inside,) = table.opened(atom, x)
                yield from opened(tuple(sorted(inside + (without(monomial, (atom,)) or ()))), (*variables, x))
                return
        if variables and any(map(wanted, monomial)):
            yield variables, of(monomial)

    for monomial, c in gap.items():
        for variables, summand in opened(monomial, ()):
            found.setdefault(variables, []).append(summand.scaled(c))
    return {variables: total(parts) for variables, parts in found.items()}


def summed(context: Context, variables: Monomial, poly: Poly) -> Poly:
    """The sum of `poly` over `variables`, the first outermost."""
    for x in reversed(variables):
        poly = context.forms.summed(x, poly)
    return poly


def everywhere(
    context: Context, op: str, gap: Poly, variables: Monomial, prove: Callable[[Context, Images], Proof | None]
) -> str | None:
    """The name of the fact that `gap op 0` for all `variables`. `prove` is told the constants that they become."""

    def tactic(inner: Context, goal: Tree) -> Proof | None:
        terms = inner.fix(goal)[1]
        return prove(inner, {x: inner.forms.term(one, {}) for x, one in zip(variables, terms, strict=True)})

    return context.have(context.formula(op, gap, variables), tactic, "branch")


def add_up(context: Context, name: str | None) -> None:
    """Put the sum of the fact `name`, over all its variables, in its place."""
    if name is not None:
        fact, table = context.facts.pop(name), context.table
        use = term("1", [name, *(table.quote(x.poly) for x in fact.variables)], over=table.binders(fact.variables))
        formula = context.formula(fact.op, summed(context, fact.variables, fact.pattern))
        context.step("have", "summed", formula, 1, formula=formula, proof=[{"rule": "sum", "terms": [use]}])


def where_positive(
    context: Context,
    weights: Sequence[Poly],
    aside: Tactic,
    positive: Callable[[Context, list[str]], Proof | None],
    zero: Callable[[Context, int, str], Proof | None],
    known: Sequence[str] = (),
) -> Proof | None:
    """Finish by cases: all `weights` are `positive`, by these facts; or the one at some place is `zero`."""
    if (at := len(known)) == len(weights):
        return positive(context, list(known))
    formula = context.formula(">", weights[at])
    if name := next(
        (name for name, fact in context.facts.items() if fact.relation == formula and not fact.premise), None
    ):
        return where_positive(context, weights, aside, positive, zero, [*known, name])

    def case(inner: Context, name: str) -> Proof | None:
        if inner.known[name] == formula:
            return where_positive(inner, weights, aside, positive, zero, [*known, name])
        nil = inner.have(inner.formula("==", weights[at]), aside, "nothing")
        return zero(inner, at, nil) if nil else None

    return context.split("cases", [formula, opposite(formula)], case, formula=formula)


def weighted(
    context: Context,
    weight: Monomial,
    op: str,
    gap: Poly,
    variables: Monomial,
    aside: Tactic,
    prove: Callable[[Context, Images, Tree], Proof | None],
) -> str | None:
    """The fact `weight`·`gap` op 0 for all `variables`, if `prove` shows gap op 0 where the weight is positive."""

    def fixed(inner: Context, images: Images) -> Proof | None:
        *weights, there = (inner.forms.substitute(x, images) for x in (*(atom.poly for atom in weight), gap))

        def positive(branch: Context, signs: list[str]) -> Proof | None:
            name = branch.have(branch.formula(op, there), lambda part, goal: prove(part, images, goal), "possible")
            return branch.finish("sum", terms=[term("1", *([x] for x in (*signs, name)))]) if name else None

        def zero(branch: Context, at: int, nil: str) -> Proof:
            rest = product([*weights[:at], *weights[at + 1 :], there])
            return branch.finish("sum", terms=[term(branch.table.quote(rest), [nil])])

        return where_positive(inner, weights, aside, positive, zero)

    return everywhere(context, op, of(weight) * gap, variables, fixed)


def apart_from(context: Context, op: str, gap: Poly, lemmas: Sequence[Lemma], tactic: Tactic) -> Proof | None:
    """Prove the goal from what is left of it once multiples of the `lemmas`, summed, are taken away."""
    table = context.table
    rest = gap - total(summed(context, variables, times * part) for _, variables, part, times in lemmas)
    if not (name := context.have(context.formula(op, rest), tactic, "rest")):
        return None
    uses = (
        term(table.quote(times), [lemma, *(table.quote(x.poly) for x in variables)], over=table.binders(variables))
        for lemma, variables, _, times in lemmas
    )
    return context.finish("sum", terms=[term("1", [name]), *uses])


def cancellations(context: Context, gap: Poly, aside: Tactic) -> list[Lemma]:
    """Equations q·y·(1/y) = q for the summands of `gap`. Each needs q to be 0 wherever y is."""

    def is_reciprocal(atom: Atom) -> bool:
        return atom.op == "/" and bool(atom.free)

    lemmas = []
    for variables, summand in summands(context, gap, is_reciprocal).items():
        atom = max(filter(is_reciprocal, summand.atoms))
        divisor = atom.args[1]
        if (whole := quotient(summand.cofactor(atom), divisor)) is None:  # as in p·(q/p) + r·(q/p)
            parts = (quotient(Poly({m: c}), divisor) for m, c in summand.cofactor(atom).items())
            whole = total(part for part in parts if part is not None)
        excess = whole * divisor * atom.poly - whole

        def prove(inner: Context, images: Images, whole: Poly = whole, atom: Atom = atom) -> Proof | None:
            q, y, inverse = (inner.forms.substitute(x, images) for x in (whole, atom.args[1], atom.poly))
            formula, quote = inner.formula("==", y), inner.table.quote

            def case(branch: Context, name: str) -> Proof | None:
                if branch.known[name] != formula:
                    unit = branch.apply("quotient", [quote(y)], aside)
                    return branch.finish("sum", terms=[term(quote(q), [unit])]) if unit else None
                branch.notes["cases"] = (*branch.notes.get("cases", ()), name)
                if not (nil := branch.have(branch.formula("==", q), aside, "nothing")):
                    return None
                return branch.finish("sum", terms=[term(quote(q * inverse), [name]), term("-1", [nil])])

            return inner.split("cases", [formula, opposite(formula)], case, formula=formula)

        if whole and (name := everywhere(context, "==", excess, variables, prove)):
            lemmas.append((name, variables, excess, of(())))
    return lemmas

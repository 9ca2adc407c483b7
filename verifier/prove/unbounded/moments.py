"""What holds of any row of probabilities: each is at most 1, and the square of a mean is at most the mean square."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import branches, factors
from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree, of, total, without
from verifier.prove.unbounded.context import Context, Proof, term


def _is_chance(context: Context, atom: Atom) -> bool:
    return atom.op == "app" and atom.label in context.problem.rows


def _at_most_one(context: Context, goal: Tree) -> Proof:
    """1 less a probability is the missing mass, and the probabilities of the other outcomes."""
    _, (_, name, *arguments), _ = context.fix(goal)[0]
    draw = context.problem.rows[name]
    given, over = arguments[: len(draw["of"])], tuple((f"other{i}", x) for i, x in enumerate(draw["over"]))
    others = [("var", x) for x, _ in over]
    same = "and", *(("==", x, y) for x, y in zip(others, arguments[len(given) :], strict=True))
    rest = term("1", ["square", ("if", same, "0", "1")], [f"{name}.sign", *given, *others], over=over)
    return context.finish("sum", terms=[term("1" if draw.get("semimeasure") else "-1", [f"{name}.mass", *given]), rest])


def add_limits(context: Context, gap: Poly) -> bool:
    """Learn that a row's probabilities are at most 1, where one counts against the goal, alone or twice in a term."""
    before, against = len(context.facts), Poly({m: c for m, c in gap.items() if c < 0})
    summands = branches.summands(context, against, lambda x: _is_chance(context, x)).values()
    twice = (x for summand in summands for m in summand for x in m if x in of(without(m, (x,)) or ()).deep())
    for name in dict.fromkeys(x.label for x in (*against.atoms, *twice) if _is_chance(context, x)):
        is_over_sets = all(domain[0] == "set" for domain in context.problem.rows[name]["over"])
        if is_over_sets and ("limit", name) not in context.notes:
            _, binders, (_, chance, _) = context.known[f"{name}.sign"]
            context.notes["limit", name] = context.have(
                ("forall", binders, ("<=", chance, "1")), _at_most_one, "sign", 1
            )
    return len(context.facts) > before


def _squares(gap: Poly) -> Iterator[Poly]:
    """The combinations of sums whose squares count against the goal."""
    quadratic = Poly({m: c for m, c in gap.items() if sum(x.op == "sum" for x in m) == 2})
    found = factors.factorised(quadratic)[1] if any(c < 0 for c in quadratic.values()) else []
    return (x for x in dict.fromkeys(found) if found.count(x) > 1 and any(y.op == "sum" for y in x.atoms))


def _as_mean(context: Context, mean: Poly) -> tuple[Monomial, Monomial, Poly] | None:
    """The variables, the probabilities and the function, if `mean` is one sum of that function times those."""
    summands = branches.summands(context, mean, lambda x: _is_chance(context, x))
    if len(summands) != 1:
        return None
    ((variables, summand),) = summands.items()
    weight = tuple(x for x in next(iter(summand)) if _is_chance(context, x) and x.free)
    if any(without(monomial, weight) is None for monomial in summand):
        return None
    return variables, weight, total(of(without(m, weight) or ()).scaled(c) for m, c in summand.items())


def add_variances(context: Context, gap: Poly) -> bool:
    """Learn that Σ p·(f − c)² is not negative, where c = Σ p·f and c² counts against the goal."""
    before, table = len(context.facts), context.table
    for mean in _squares(gap):
        if ("tried", "variance", mean) not in context.notes and (found := _as_mean(context, mean)):
            context.notes["tried", "variance", mean], (variables, weight, function) = None, found
            signs = ([f"{x.label}.sign", *map(table.quote, x.args)] for x in weight)
            terms = [term("1", *signs, ["square", table.quote(function - mean)], over=table.binders(variables))]
            spread = branches.summed(context, variables, of(weight) * (function - mean) * (function - mean))
            formula = context.formula(">=", spread)
            context.step("have", "variance", formula, 0, formula=formula, proof=[{"rule": "sum", "terms": terms}])
    return len(context.facts) > before

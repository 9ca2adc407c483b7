"""What holds of any row of probabilities: each is at most 1, and the square of a mean is at most the mean square."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import branches, factors, points
from verifier.prove.unbounded.algebra import Atom, Monomial, Poly, Tree, of, total, without
from verifier.prove.unbounded.context import Context, Proof, term
from verifier.prove.unbounded.formulas import BINDERS, for_all, words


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


def _add_limits(context: Context, gap: Poly) -> bool:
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


def _as_mean(context: Context, mean: Poly, variables: Monomial = ()) -> tuple[Monomial, Monomial, Poly] | None:
    """The variables, the probabilities and the function, if `mean` is a sum of that function times those."""
    weight = tuple(x for x in mean.atoms if _is_chance(context, x) and x.free and all(x in m for m in mean))
    if weight and variables:
        return variables, weight, total(of(without(m, weight) or ()).scaled(c) for m, c in mean.items())
    for domain in {x.bound[0].domain: None for x in mean.atoms if x.op == "sum"}:
        inside, rest = points.summand(context, mean, x := context.table.variable(domain, variables))
        if not rest and (found := _as_mean(context, inside, (*variables, x))):
            return found
    return None


def _written_squares(tree: Tree, binders: Tree) -> Iterator[tuple[Tree, Tree]]:
    """What `tree` has the square of, with the binders around it."""
    match tree:
        case "^", x, "2":
            yield x, binders
        case "*", *parts:
            yield from ((x, binders) for x in dict.fromkeys(parts) if parts.count(x) > 1)
        case op, inner, *_ if op in BINDERS:
            binders = (*(one for one in binders if one[0] not in dict(inner)), *inner)
    for part in tree if isinstance(tree, tuple) else ():
        yield from _written_squares(part, binders)


def _add_squares(context: Context, gap: Poly) -> bool:
    """Learn that each square of a sum of terms that the statement has is not negative, if `gap` may have one."""
    if "squares" in context.notes or not any(len(set(m)) < len(m) for x in gap.deep() for arg in x.args for m in arg):
        return False
    context.notes["squares"], before = None, len(context.facts)
    found = list(_written_squares(context.problem.theory.goal, ()))
    for patterns, body in (clause for clauses in context.problem.theory.clauses.values() for clause in clauses):
        if all(pattern[0] == "var" for pattern in patterns):
            found += _written_squares(body, tuple((name, "any") for _, name in patterns))
    for x, around in dict.fromkeys(found):
        binders = tuple(one for one in around if one[0] in set(words(x)))

        def prove(inner: Context, goal: Tree) -> Proof:
            return inner.finish("sum", terms=[term("1", ["square", inner.fix(goal)[0][1][1]])])

        if len(context.forms.term(x, {name: context.table.fresh(domain).poly for name, domain in binders})) > 1:
            context.have(for_all(binders, (">=", ("*", x, x), "0")), prove, "sign", 0)
    return len(context.facts) > before


def _add_variances(context: Context, gap: Poly) -> bool:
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


def learn(context: Context, gap: Poly) -> bool:
    """Learn whichever of these may bear on `gap`, and say whether any was new."""
    return _add_limits(context, gap) | _add_variances(context, gap) | _add_squares(context, gap)

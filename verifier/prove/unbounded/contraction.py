"""Values with no horizon on infinitely many states. If one backup shrinks the greatest excess by γ, there is none."""

from verifier.prove.unbounded import invariants
from verifier.prove.unbounded.algebra import Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Tactic
from verifier.prove.unbounded.formulas import for_all
from verifier.prove.unbounded.maxima import is_finite


def is_bounded(context: Context, poly: Poly, moving: frozenset[Atom]) -> bool:
    """Whether the checker will see that `poly` is bounded as the variables `moving` vary."""
    return all(
        atom.free.isdisjoint(moving)
        or atom < 0
        or (atom.op == "app" and (atom.label in context.forms.theory.bounded or is_finite(atom.domain)))
        or (atom.op in ("sum", "sup", "max") and all(is_bounded(context, arg, moving) for arg in atom.args))
        for atom in poly.atoms
    )


def learn(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """Learn, if the backup contracts its excess, that a general form of `gap` is not negative."""
    endless, table = context.problem.endless, context.table
    values = [atom for atom in gap.deep() if atom.op == "app" and atom.label in endless]
    general = context.forms.substitute(gap, invariants.loosened(context, gap, values), True)
    closure = invariants.Closure(context, lambda value: invariants.backed_up(context, value))
    gaps = closure.close([general], lambda atom: atom.op == "app" and atom.label in endless) or []
    variables = [sorted(one.free, key=lambda x: (is_finite(x.domain), x)) for one in gaps]
    moving = frozenset(x for some in variables for x in some if not is_finite(x.domain))
    if not gaps or not all(
        some and some[0] in moving and is_bounded(context, one, moving)
        for one, some in zip(gaps, variables, strict=True)
    ):
        return False
    excesses = [("sup", table.binders(some), table.quote(-one)) for one, some in zip(gaps, variables, strict=True)]
    claims = [context.formula(">=", one, some) for one, some in zip(gaps, variables, strict=True)]

    def contract(inner: Context, goal: Tree) -> list[dict[str, object]] | None:
        worst, c = ("max", "0", *excesses), ("var", "#c")
        names = [inner.problem.name("excess") for _ in excesses]
        for name, excess in zip(names, excesses, strict=True):
            inner.steps.append({"rule": "supremum", "name": name, "term": excess})
            inner.learn(f"{name}.bound", for_all(excess[1], (">=", excess, excess[2])), 1)
            inner.known[f"{name}.best"] = for_all(
                [("#c", "any")], ("implies", for_all(excess[1], (">=", c, excess[2])), (">=", c, excess))
            )
        shrunk = ("*", endless[values[0].label][0]["rate"], worst)
        if not all(inner.apply(f"{name}.best", [shrunk], tactic, 1) for name in names):
            return None
        return tactic(inner, goal) if inner.have(("<=", worst, "0"), tactic, "contracted", 1) else None

    return bool(context.have(claims[0] if len(claims) == 1 else ("and", *claims), contract, "invariant", 1))

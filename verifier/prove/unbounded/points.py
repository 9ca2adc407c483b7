"""A sum of terms that are not negative is at least any one of them."""

from __future__ import annotations

from dataclasses import dataclass

from verifier.prove.unbounded.algebra import ZERO, Atom, Poly, Tree, of, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import plain


def summand(context: Context, gap: Poly, x: Atom) -> tuple[Poly, Poly]:
    """The S and the rest for which `gap` is the sum of S over the variable `x`, plus the rest."""
    inside, rest = ZERO, Poly()
    for monomial, c in gap.items():
        sums = [atom for atom in monomial if atom.op == "sum" and atom.bound[0].domain == x.domain]
        if len(sums) == 1:
            inside += (of(without(monomial, sums) or ()) * context.table.opened(sums[0], x)).scaled(c)
        else:
            rest[monomial] = c
    return inside, rest


def members(context: Context, poly: Poly, domain: Tree) -> list[Poly]:
    """The members of `domain` that are arguments in `poly`."""
    arguments = {arg: None for atom in poly.deep() if atom.op == "app" for arg in atom.args if not arg.free}
    return [arg for arg in arguments if context.forms.member(arg, domain)]


@dataclass(frozen=True)
class AtPoints:
    """A tactic: `tactic`, and failing that, `tactic` with one term kept of a sum."""

    tactic: Tactic

    def __call__(self, context: Context, goal: Tree) -> Proof | None:
        if (goal := plain(goal))[0] == "forall":
            return self(context, context.fix(goal)[0])
        (direct := context.fork()).steps = list(context.steps)
        return self.tactic(direct, goal) or (self._kept(context, goal) if goal[0] in (">=", "<=") else None)

    def _kept(self, context: Context, goal: Tree) -> Proof | None:
        table, gap = context.table, context.forms.gap(goal, {})
        for domain in {atom.bound[0].domain: None for atom in gap.atoms if atom.op == "sum"}:
            inside, rest = summand(context, gap, x := table.fresh(domain))
            points = members(context, rest, domain)
            if not points or not (signs := context.have(context.formula(">=", inside, [x]), self.tactic, "sign")):
                continue
            for point in points:
                one = context.formula(">=", rest + context.forms.substitute(inside, {x: point}))
                if kept := context.have(one, self, "kept"):
                    variable = table.quote(x.poly)
                    elsewhere = ["square", ("if", ("==", variable, table.quote(point)), "0", "1")]
                    others = term("1", elsewhere, [signs, variable], over=table.binders([x]))
                    return context.finish("sum", terms=[term("1", [kept]), others])
        return None


def add_terms(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """Learn that a sum in `gap` is at least one of its terms, where that term counts against the goal."""
    learnt, against = False, Poly({m: c for m, c in gap.items() if c < 0})
    for atom in (x for m, c in gap.items() if c > 0 for x in m if x.op == "sum"):
        body = context.table.opened(atom, x := context.table.fresh(atom.bound[0].domain))
        for point in members(context, against, x.domain):
            one = context.forms.substitute(body, {x: point})
            counts = len(one) == 1 and any(without(m, next(iter(one))) is not None for m in against)
            if counts and (key := ("tried", atom, point)) not in context.notes:
                context.notes[key] = context.have(context.formula(">=", atom.poly - one), AtPoints(tactic), "term", 1)
                learnt |= context.notes[key] is not None
    return learnt

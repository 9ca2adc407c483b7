"""What usually holds among values with a horizon, as conjectures: their ranges, and which is at least which."""

from collections.abc import Iterator
from itertools import permutations

from verifier.prove.unbounded import conjectures, horizon, members, optima
from verifier.prove.unbounded.algebra import Atom, Poly, total
from verifier.prove.unbounded.conjectures import Conjecture
from verifier.prove.unbounded.context import Context, Proof, Tactic


def _of_mixture(context: Context, best: Atom, values: dict[Atom, members.Rows]) -> Iterator[Poly]:
    """V* is at most the mean of its members' V*; and at least each term of that, and the mean under any policy."""
    weights, definitions = members.weighed(context, best), context.problem.definitions
    by_policy: dict[str | None, dict[members.Rows, Poly]] = {}
    for value, member in values.items():
        if member in weights and value.args[0] == best.args[0]:
            by_policy.setdefault(definitions[value.label]["policy"], {})[member] = weights[member][1] * value.poly
    optimal = by_policy.pop(None, {})
    yield from (best.poly - total(terms.values()) for terms in by_policy.values())
    yield from (best.poly - one for one in optimal.values())
    if optimal and len(optimal) == len(weights):
        yield total(optimal.values()) - best.poly


def _conjectures(context: Context, gap: Poly, tactic: Tactic) -> Iterator[Conjecture]:
    """Those about the values in `gap` and in the facts that have no variable."""
    polys = gap, *(fact.pattern for fact in context.facts.values() if not fact.binders and not fact.premise)
    counted = list({x: None for poly in polys for x in poly.atoms if horizon.is_counted(context, x)})
    values = {x: member for x in counted if (member := members.member_of(context, x)) is not None}
    definitions = context.problem.definitions
    remaining = [x for x in counted if definitions[x.label]["is"] == "function"]
    for x in counted:
        yield Conjecture(x.poly, tactic)
        if optima.is_optimum(context, x, over_beliefs=True):
            yield from (Conjecture(one, tactic, 2) for one in _of_mixture(context, x, values))
    for x in values:
        yield from (Conjecture(most.poly - x.poly, tactic) for most in remaining if most.args[0] == x.args[0])
    for x, y in permutations(values, 2):
        mine, theirs = definitions[x.label], definitions[y.label]
        if (values[x], x.args[0], mine["discount"]) == (values[y], y.args[0], theirs["discount"]):
            if mine["policy"] == theirs["policy"] and x < y:
                yield Conjecture(x.poly - y.poly, tactic, op="==")
            elif theirs["policy"] and not mine["policy"]:
                yield Conjecture(x.poly - y.poly, tactic, 2)


def prove(context: Context, op: str, gap: Poly, tactic: Tactic, aside: Tactic) -> Proof | None:
    """Prove `gap op 0` from such conjectures, unless it is itself one, or a part of the proof of one."""
    if "orders" in context.notes:
        return None
    context.notes["orders"] = None
    return conjectures.add_up(context, op, gap, _conjectures(context, gap, tactic), aside)

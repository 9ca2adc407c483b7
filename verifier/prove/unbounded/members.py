"""Which value is of which member of a mixture. A member is known by the drawn rows that its steps read."""

from verifier.prove.unbounded.algebra import Atom, Poly
from verifier.prove.unbounded.context import Context
from verifier.prove.unbounded.tracks import PROBE, probe

Rows = frozenset[str]


def rows_in(context: Context, poly: Poly) -> Rows:
    """The drawn rows that `poly` mentions."""
    return frozenset(atom.label for atom in poly.deep() if atom.op == "app" and atom.label in context.problem.rows)


def _read_from(context: Context, value: Atom, state: Poly) -> Rows:
    """The rows that the machine of `value` reads in a step from `state`."""
    machine = context.problem.statement["machines"][context.problem.definitions[value.label]["machine"]]
    action = context.table.fresh(machine["actions"]).poly
    return rows_in(
        context, context.forms.row_mean(machine["step"], [state, action], 4, lambda *xs: probe(context, *xs))
    )


def member_of(context: Context, value: Atom) -> Rows | None:
    """The member that `value` is of, if it is a V at a known state."""
    definition = context.problem.definitions.get(value.label, {}) if value.op == "app" else {}
    if definition.get("is") != "value" or "belief" in definition:
        return None
    return _read_from(context, value, value.args[-2 if definition["policy"] else -1])


def weighed(context: Context, best: Atom) -> dict[Rows, tuple[Poly, Poly]]:
    """For `best`, a V* over hidden states: the state and weight of each member, if its belief plainly has them."""
    belief = context.problem.definitions[best.label]["belief"]
    mean = context.forms.row_mean(belief, [best.args[-1]], 2, lambda *xs: probe(context, *xs))
    outcomes = [atom for atom in mean.deep() if atom.label == PROBE]
    if not set(outcomes) <= set(mean.atoms):
        return {}
    found = {_read_from(context, best, x.args[1]): (x.args[1], mean.cofactor(x)) for x in outcomes}
    return found if len(found) == len(outcomes) else {}

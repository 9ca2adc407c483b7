"""Values with no horizon. A bound on them is shown where it is tightest, since one backup shrinks the excess by γ."""

from collections.abc import Iterator
from itertools import permutations

from verifier.prove.unbounded import maxima
from verifier.prove.unbounded.algebra import UNIT, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term

AUXILIARY_COST = 3


def values_in(context: Context, poly: Poly) -> list[Atom]:
    """The values with no horizon in `poly`."""
    return [atom for atom in poly.deep() if atom.op == "app" and atom.label in context.problem.endless]


def is_on_finite_sets(context: Context, value: Atom) -> bool:
    """Whether a value has finitely many states."""
    return all(maxima.is_finite(domain) for _, domain in context.problem.endless[value.label][1]["over"])


def _supremum(context: Context, poly: Poly, places: list[Atom]) -> Poly:
    """The supremum of `poly` as the atoms `places` range over their domains."""
    forms = context.forms

    def over(images: dict[Atom, Poly]) -> Poly:
        if len(images) == len(places):
            return forms.substitute(poly, images, ground=True)
        place = places[len(images)]
        return forms.over("sup", place.domain, lambda x: over(images | {place: x}))

    return over({})


def _places(poly: Poly) -> list[Atom]:
    """The outermost states and actions that `poly` is about."""
    found: dict[Atom, None] = {}
    waiting = poly.atoms
    for atom in waiting:
        if atom.op == "app" and atom.domain[0] == "set" and not atom.free:
            found[atom] = None
        else:
            waiting += [x for arg in atom.args for x in arg.atoms]
    return sorted(found)


def at_worst(context: Context, op: str, gap: Poly, tactic: Tactic) -> Proof | None:
    """Prove the goal at the states where it is nearest to failing, knowing that it is no nearer at any other."""
    if not (places := _places(gap)):
        return None
    moving = Poly({m: -c for m, c in gap.items() if not set(places).isdisjoint(Poly({m: c}).deep())})
    if (worst := _supremum(context, moving, places).atom) is None:
        return None
    name = context.have(context.formula(op, gap + moving - worst.poly), tactic, "worst")
    if name is None:
        return None
    terms, atom = [term("1", [name])], worst
    for place in places:
        known, args = maxima.describe(context, atom)
        terms.append(term("1", [f"{known.name}.bound", *map(context.table.quote, [*args, place.poly])]))
        inner = context.forms.substitute(atom.args[0], {atom.bound[0]: place.poly})
        atom = inner.atom or atom
    return context.finish("sum", terms=terms)


def _functions(context: Context, gap: Poly) -> Iterator[tuple[Atom, list[Poly], list[Poly]]]:
    """For each set of states: a variable, the values at it that bear on `gap`, and the drawn functions of it."""
    problem, names = context.problem, list(dict.fromkeys(atom.label for atom in values_in(context, gap)))
    for name in names:
        equations = (fact for fact in context.facts.values() if fact.relation[1][:2] == ("app", name))
        names += dict.fromkeys(
            x.label for f in equations for x in values_in(context, f.pattern) if x.label not in names
        )
    domains = {name: [domain for _, domain in problem.endless[name][1]["over"]] for name in names}
    for domain in dict.fromkeys(one[0] for one in domains.values() if len(one) == 1 and one[0][0] == "set"):
        x = context.table.variable(domain)
        drawn = [d["name"] for d in problem.statement["draws"] if d["is"] == "function" and d.get("of") == (domain,)]
        own = [name for name in names if domains[name] == [domain]]
        yield x, *([context.forms.build("app", name, [x.poly]) for name in group] for group in (own, drawn))  # type: ignore[misc]


def conjectures(context: Context, gap: Poly) -> Iterator[Tree]:
    """What is often true of values: that each lies in [0, 1/(1 − γ)], and that one is at least another."""
    for name in dict.fromkeys(atom.label for atom in values_in(context, gap)):
        fixed_point, member = context.problem.endless[name]
        if all(maxima.is_finite(domain) for _, domain in member["over"]):
            value = ("app", name, *(("var", x) for x, _ in member["over"]))
            yield "forall", member["over"], (">=", value, "0")
            yield "forall", member["over"], ("<=", ("*", ("-", "1", fixed_point["rate"]), value), "1")
    for x, values, _ in _functions(context, gap):
        for first, second in permutations(values, 2):
            yield context.formula(">=", first - second, [x])


def name_extremes(context: Context, gap: Poly) -> bool:
    """Give names to the extremes of each value's distance from each drawn function, or else from 0."""
    before = len(context.facts)
    for x, values, drawn in _functions(context, gap):
        for distance in (value - other for value in values for other in drawn or [UNIT - UNIT]):
            for signed in distance, -distance:
                if atom := _supremum(context, signed, [x]).atom:
                    maxima.describe(context, atom)
    return len(context.facts) > before

"""Values with no horizon. A bound on them is shown where it is tightest, since one backup shrinks the excess by γ."""

from collections.abc import Iterator
from itertools import permutations

from verifier.prove.unbounded import maxima
from verifier.prove.unbounded.algebra import UNIT, ZERO, Atom, Poly, Tree
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import for_all


def values_in(context: Context, poly: Poly) -> list[Atom]:
    """The values with no horizon in `poly`."""
    return [atom for atom in poly.deep() if atom.op == "app" and atom.label in context.problem.endless]


def is_on_finite_sets(context: Context, value: Atom) -> bool:
    """Whether a value has finitely many states."""
    return all(maxima.is_finite(domain) for _, domain in context.problem.endless[value.label][1]["over"])


def supremum(context: Context, poly: Poly, places: list[Atom]) -> Poly:
    """The supremum of `poly` as the atoms `places` range over their domains."""
    forms = context.forms

    def over(images: dict[Atom, Poly]) -> Poly:
        if len(images) == len(places):
            return forms.substitute(poly, images, ground=True)
        place = places[len(images)]
        return forms.over("sup", place.domain, lambda x: over(images | {place: x}))

    return over({})


def places_in(poly: Poly) -> list[Atom]:
    """The outermost states and actions that `poly` is about."""
    found: dict[Atom, None] = {}
    waiting = poly.atoms
    for atom in waiting:
        if atom.op == "app" and atom.domain[0] == "set" and not atom.free:
            found[atom] = None
        else:
            waiting += [x for arg in atom.args for x in arg.atoms]
    return sorted(found)


def is_function_in(context: Context, gap: Poly, maximum: Atom) -> bool:
    """Whether `gap` compares values at a state with this `maximum` there, which is not just an absolute value."""
    values, is_absolute = values_in(context, gap), maximum.op == "max" and maximum.args[0] == -maximum.args[-1]
    is_finite = bool(values) and all(is_on_finite_sets(context, value) for value in values)
    return is_finite and bool(places_in(maximum.poly)) and not is_absolute


def at_worst(context: Context, op: str, gap: Poly, tactic: Tactic) -> Proof | None:
    """Prove the goal at the states where it is nearest to failing, knowing that it is no nearer at any other."""
    if not (places := places_in(gap)):
        return None
    moving = Poly({m: -c for m, c in gap.items() if not set(places).isdisjoint(Poly({m: c}).deep())})
    rate = context.problem.endless[values_in(context, gap)[0].label][0]["rate"]
    rest, factor, excess = UNIT - context.forms.term(rate, {}), UNIT, moving
    while rest.atoms and (smaller := excess.over(rest)):
        factor, excess = factor * rest, smaller
    if (worst := supremum(context, excess, places).atom) is None:
        return None
    if not (name := context.have(context.formula(op, gap + moving - factor * worst.poly), tactic, "worst")):
        return None
    sign = [[context.have(context.formula(">=", factor), tactic, "sign")]] if factor != UNIT else []
    if [None] in sign:
        return None
    terms, atom = [term("1", [name])], worst
    for place in places:
        known, args = maxima.describe(context, atom)
        terms.append(term("1", *sign, [f"{known.name}.bound", *map(context.table.quote, [*args, place.poly])]))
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
        values, given = ([context.forms.build("app", name, [x.poly]) for name in group] for group in (own, drawn))
        yield x, values, maxima.opaque_at(context, x) or given


def add_ranges(context: Context, gap: Poly, aside: Tactic, tactic: Tactic) -> bool:
    """Bound (1 − γ) times each value as its rewards are bounded: by 0, by 1, or by a maximum that `gap` has."""
    norms = [context.table.quote(atom.poly) for atom in gap.atoms if atom.op == "sup"]
    candidates = {">=": ["0", *(("-", "0", norm) for norm in norms)], "<=": ["1", *norms]}
    before = len(context.facts)

    def worst(inner: Context, goal: Tree) -> Proof | None:
        return at_worst(inner, ">=", inner.forms.gap(inner.fix(goal)[0], {}), tactic)

    for name in dict.fromkeys(atom.label for atom in values_in(context, gap)):
        fixed_point, member = context.problem.endless[name]
        if (key := ("range", name)) in context.notes or not all(maxima.is_finite(d) for _, d in member["over"]):
            continue
        context.notes[key] = None
        value, binders = ("app", name, *(("var", x) for x, _ in member["over"])), member["over"]
        for op, bounds in candidates.items():
            for bound in bounds:
                if aside(context.fork(), for_all(binders + member.get("choose", ()), (op, member["reward"], bound))):
                    scaled = value if bound == "0" else ("*", ("-", "1", fixed_point["rate"]), value)
                    if context.have(for_all(binders, (op, scaled, bound)), worst, "range", 1):
                        break
    return len(context.facts) > before


def add_orders(context: Context, gap: Poly, tactic: Tactic) -> bool:
    """Learn which of the values in `gap` are everywhere at least which."""
    before, present = len(context.facts), {atom.label for atom in values_in(context, gap)}
    for x, values, _ in _functions(context, gap):
        for first, second in permutations([value for value in values if value.atoms[0].label in present], 2):
            if (key := ("tried", first, second)) not in context.notes:
                context.notes[key] = context.have(context.formula(">=", first - second, [x]), tactic, "order", 1)
    return len(context.facts) > before


def name_extremes(context: Context, gap: Poly, drawn_only: bool) -> bool:
    """Name the extremes of each value's distance from the drawn functions of states; or from 0 and the other values."""
    before = len(context.facts)
    for x, values, drawn in _functions(context, gap):
        for i, value in enumerate(values):
            for other in drawn if drawn_only else [*values[:i], ZERO]:
                for signed in value - other, other - value:
                    if atom := supremum(context, signed, [x]).atom:
                        maxima.describe(context, atom)
    return len(context.facts) > before

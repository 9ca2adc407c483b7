"""Divisors are multiplied out, of the goal and of the facts, once they are shown not to be 0."""

from verifier.prove.unbounded.algebra import Atom, Poly, Tree, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term


def reciprocal_in(poly: Poly) -> Atom | None:
    """The newest 1/y among the factors of `poly` that has no variable."""
    return max((atom for atom in poly.atoms if atom.op == "/" and not atom.free), default=None)


def _divisor(context: Context, atom: Atom, aside: Tactic) -> tuple[str | None, int, str | None]:
    """For 1/y: the fact that y is positive or negative, if it is; which; and the fact y·(1/y) = 1."""
    if (key := ("cleared", atom)) not in context.notes:
        context.notes[key] = None, 1, None
        y = atom.args[1]
        signs = ((context.have(context.formula(">", y.scaled(s)), aside, "divisor", 0), s) for s in (1, -1))
        positive, sign = next((pair for pair in signs if pair[0]), (None, 1))
        context.notes[key] = positive, sign, context.apply("quotient", [context.table.quote(y)], aside)
    return context.notes[key]


def clear_goal(
    context: Context, op: str, gap: Poly, atom: Atom, aside: Tactic, tactic: Tactic
) -> tuple[bool, Proof | None]:
    """Whether A + B/y can give way to yA + B; and if so the proof, if there is one."""
    positive, sign, inverse = _divisor(context, atom, aside)
    if not inverse or (op != "==" and not positive):
        return False, None
    over, quote = gap.cofactor(atom), context.table.quote
    rest = gap - over * atom.poly
    if not (name := context.have(context.formula(op, (rest * atom.args[1] + over).scaled(sign)), tactic, "multiplied")):
        return True, None
    if op == "==":
        terms = [term(quote(atom.poly.scaled(sign)), [name]), term(quote(-rest), [inverse])]
        return True, context.finish("sum", terms=terms)
    terms = [term("1", [name]), term(quote(over.scaled(sign)), [inverse])]
    return True, context.finish("sum", terms=terms, scale=[[positive]])


def clear_facts(context: Context, aside: Tactic) -> None:
    """Put yA + B in the place of each fact A + B/y that has no premise."""
    while waiting := [fact for fact in context.facts.values() if ("cleared", fact.name) not in context.notes]:
        context.notes |= dict.fromkeys(("cleared", fact.name) for fact in waiting)
        for fact in waiting:
            if fact.premise or not (atom := reciprocal_in(fact.pattern)):
                continue
            over = fact.pattern.cofactor(atom)
            cleared = (fact.pattern - over * atom.poly) * atom.args[1] + over
            positive, sign, inverse = _divisor(context, atom, aside) if cleared else (None, 1, None)
            if not positive or not inverse:
                continue

            def multiplied(inner: Context, goal: Tree) -> Proof:
                _, args = inner.fix(goal)
                images = {x: inner.forms.term(arg, {}) for x, arg in zip(fact.variables, args, strict=True)}  # noqa: B023
                times = inner.table.quote(inner.forms.substitute(over, images).scaled(-sign))  # noqa: B023
                return inner.finish("sum", terms=[term("1", [positive], [fact.name, *args]), term(times, [inverse])])  # noqa: B023

            context.have(
                context.formula(fact.op, cleared.scaled(sign), fact.variables), multiplied, "cleared", fact.cost
            )
            del context.facts[fact.name]
            context.notes["divisors"] = {**context.notes.get("divisors", {}), atom.args[1].scaled(sign): None}


def scale_goal(context: Context, op: str, gap: Poly, aside: Tactic, tactic: Tactic) -> Proof | None:
    """Prove the goal times a positive x, an atom or a divisor, where the facts have x times each of its terms."""
    terms = {m for fact in context.facts.values() if not fact.binders and not fact.premise for m in fact.pattern}
    factors = [{rest[0] for m in terms if len(rest := without(m, own) or ()) == 1} for own in gap if own]
    divisors = [y for y in context.notes.get("divisors", ()) if len(y) > 1 and terms.issuperset(y * gap)]
    for x in [*divisors, *(atom.poly for atom in sorted(set.intersection(*factors)))] if factors else ():
        inner = context.fork()
        positive = inner.have(inner.formula(">", x), aside, "divisor", 0)
        if positive and (name := inner.have(inner.formula(op, x * gap), tactic, "multiplied")):
            return context.then(inner.finish("sum", terms=[term("1", [name])], scale=[[positive]]))
    return None

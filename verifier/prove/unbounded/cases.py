"""Conditions that the facts settle, and the cases of those that they do not."""

from collections.abc import Iterator
from itertools import combinations

from verifier.prove.unbounded.algebra import ZERO, Atom, Monomial, Poly, Tree
from verifier.prove.unbounded.columns import Columns, Effort
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.formulas import opposite

FEW_LISTED = 2
SETTLED = {"==": ("if.equal", "if.unequal"), ">=": ("if.at_least", "if.below")}


def substitute(context: Context, fact: str) -> None:
    """If `fact` gives a letter, a history or a whole number in terms of others, read it so from now on."""
    op, *parts = context.known[fact]
    for i in range(len(parts) if op == "and" else 0):
        substitute(context, f"{fact}.{i}")
    test = context.forms.test(("==", *parts), {}).atom if op == "!=" else None
    if test and test < 0 and any(x.domain[0] == "set" for x in test.args[0].atoms):
        context.rewrite(context.apply("if.unequal", parts, lambda inner, _: inner.finish("known", fact=fact)) or "")
    if (known := context.facts.get(fact)) is None or known.binders or known.premise or known.op != "==":
        return None
    for atom in known.pattern.atoms:
        if atom.op == "app" and (c := known.pattern.get((atom,))):
            image = atom.poly - known.pattern.scaled(1 / c)
            fits = image.made if atom.domain == "any" else context.forms.member(image, atom.domain)
            if fits and atom not in image.deep():
                solved = ("==", context.table.quote(atom.poly), context.table.quote(image))
                proof = [{"rule": "sum", "terms": [term(str(1 / c), [fact])]}]
                return context.rewrite(context.step("have", "solved", solved, formula=solved, proof=proof))
    return None


def impossible(context: Context, hypothesis: str) -> Proof | None:
    """The proof of any goal, if `hypothesis` plainly contradicts what is known."""
    inner = context.fork()
    inner.notes["cases"] = (hypothesis,)
    inner.steps.append({"rule": "contradict", "name": context.problem.name("denial")})
    return (proof := Columns(inner, ">", ZERO, None).search(Effort(10, 6))) and context.then(proof)


def settle(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Give a condition in `gap` its value, if the facts decide one."""
    for test in tests(gap):
        if (key := ("tried", test, len(context.known))) not in context.notes:
            for fact in SETTLED[test.op]:
                if name := context.apply(fact, context.table.condition(test)[1:], aside):
                    context.rewrite(name)
                    return True
            context.notes[key] = None
    return False


def drop_premises(context: Context, tactic: Tactic) -> bool:
    """From "for all x, if P then F", learn [P]·F for use in sums, where P says which letters x is or is not."""
    before = len(context.facts)
    for fact in list(context.facts.values()):
        if (
            fact.premise
            and fact.binders
            and _is_about_letters(fact.premise)
            and ("guarded", fact.name) not in context.notes
        ):
            context.notes["guarded", fact.name] = None
            scope = {name: x.poly for (name, _), x in zip(fact.binders, fact.variables, strict=True)}
            holds = context.forms.test(fact.premise, scope)
            if any(x.domain[0] == "set" for x in holds.free):
                weight = Poly({m: c for m, c in holds.items() if not _excludes(m)})
                guarded = context.formula("==" if fact.op == "==" else ">=", weight * fact.pattern, fact.variables)
                context.have(guarded, tactic, "guarded")
    return len(context.facts) > before


def _is_about_letters(formula: Tree) -> bool:
    return formula[0] in ("==", "!=") or (
        formula[0] in ("and", "or", "not") and all(map(_is_about_letters, formula[1:]))
    )


def is_of_letters(context: Context, formula: Tree) -> bool:
    """Whether `formula` says that two letters are the same, or that they differ."""
    sides = (context.forms.term(side, {}).atom for side in formula[1:]) if formula[0] in ("==", "!=") else ()
    return any(side and side.domain[0] == "set" and side.domain[1] + ".at_most" not in context.known for side in sides)


def unless(context: Context, goal: Tree, place: int, tactic: Tactic) -> Proof | None:
    """Prove an "or" by the cases of its part at `place`: where that fails, one of the others must hold."""
    part, others = goal[1 + place], [i for i in range(len(goal) - 1) if i != place]

    def prove(inner: Context, case: str) -> Proof | None:
        if inner.known[case] == part:
            inner.steps.append({"rule": "choose", "place": place})
            return inner.finish("known", fact=case)
        inner.notes["cases"] = (*inner.notes.get("cases", ()), case)
        substitute(inner, case)
        inner.steps.append({"rule": "choose", "place": others[0]})
        return tactic(inner, goal[1 + others[0]])

    return context.split("cases", [part, opposite(part)], prove, formula=part)


def _excludes(conditions: Monomial) -> bool:
    """Whether two of the equations give one thing two different numbers."""
    return any((a.args[0] - gap).number for a, b in combinations(conditions, 2) for gap in b.args)


def tests(gap: Poly) -> list[Atom]:
    """The conditions in `gap` that have no variable."""
    return [atom for atom in gap.deep() if atom < 0 and not atom.free]


def listed(context: Context, gap: Poly) -> str | None:
    """The fact that lists the values of a constant in `gap`."""
    found = [atom for atom in gap.deep() if atom.op == "app" and atom.domain[0] == "list" and not atom.free]
    if len(found) > FEW_LISTED:  # then only those are split on whose values the form may depend on
        drawn = (x for x in gap.deep() if x.op == "app" and x.label not in context.forms.theory.clauses)
        passed = {x for atom in drawn for arg in atom.args for x in arg.deep()}
        asked = (
            x for x in gap.deep() if x < 0 or (x.op in ("app", "mean") and x.label in context.forms.theory.clauses)
        )
        read = {
            *gap.atoms,
            *(x for atom in asked for arg in atom.args[: -1 if atom.bound else None] for x in arg.deep()),
        }
        found = [atom for atom in found if atom in read or atom not in passed]
    for atom in found:
        fact = f"{atom.label}.options"
        return context.apply(fact, list(map(context.table.quote, atom.args))) if atom.args else fact
    return None


def _alternatives(context: Context, gap: Poly) -> Iterator[tuple[str, Tree]]:
    for test in tests(gap):
        yield "cases", context.table.condition(test)
    for name, formula in reversed(context.known.items()):
        if formula[0] in ("or", "!=") and not name.endswith((".best", ".options")):
            yield "either", name
    for name, formula in reversed(context.known.items()):
        if formula[0] == "implies" and not name.endswith(".equation"):
            yield "implies", name


def split(context: Context, goal: Tree, gap: Poly, tactic: Tactic, fact: str | None = None) -> Proof | None:
    """Prove `goal` in each case of `fact`, or else of the first condition or fact that has not been split on."""
    unused = (x for x in _alternatives(context, gap) if ("split", x) not in context.notes)
    kind, subject = chosen = ("either", fact) if fact else next(unused, ("", ""))
    if not kind:
        return None
    context.notes["split", chosen] = None

    def prove(inner: Context, case: str) -> Proof | None:
        if kind == "implies" and inner.known[case] != opposite(context.known[subject][1]):
            inner.apply(subject, (), lambda premise, _: premise.finish("known", fact=case))
        inner.notes["cases"] = (*inner.notes.get("cases", ()), case)
        substitute(inner, case)
        return impossible(inner, case) or tactic(inner, goal)

    if kind == "either":
        op, *parts = context.known[subject]
        return context.split(kind, parts if op == "or" else [(">", *parts), ("<", *parts)], prove, fact=subject)
    formula = subject if kind == "cases" else context.known[subject][1]
    return context.split("cases", [formula, opposite(formula)], prove, formula=formula)

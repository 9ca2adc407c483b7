"""The case splits that let definitions unfold: on a listed letter, and on a condition."""

from collections.abc import Callable, Iterator

from verifier.prove.unbounded.algebra import Atom, Poly
from verifier.prove.unbounded.context import Context, Proof

Rest = Callable[[Context], Proof | None]
"""The rest of a proof."""


def each_option(context: Context, fact: str, rest: Rest) -> Proof | None:
    """Finish by the cases of `fact`, which lists the values of a constant."""

    def chosen(inner: Context, case: str) -> Proof | None:
        inner.rewrite(case)
        return rest(inner)

    return context.split("either", context.known[fact][1:], chosen, fact=fact)


def each_answer(context: Context, test: Atom, rest: Rest) -> Proof | None:
    """Finish by the cases of a condition, reading it as 1 in one and as 0 in the other."""
    op, *sides = context.table.condition(test)
    rules = {"==": (("if.equal", "=="), ("if.unequal", "!=")), ">=": (("if.at_least", ">="), ("if.below", "<"))}[op]
    facts = {(relation, *sides): fact for fact, relation in rules}

    def answered(inner: Context, case: str) -> Proof | None:
        value = inner.apply(facts[inner.known[case]], sides, lambda premise, _: premise.finish("known", fact=case))
        assert value is not None
        inner.rewrite(value)
        return rest(inner)

    return context.split("cases", list(facts), answered, formula=(op, *sides))


def _parts(poly: Poly) -> Iterator[Atom]:
    """The atoms that a pattern could meet in `poly`."""
    if (made := poly.made) and made.label != "then":
        yield from (x for arg in made.args for x in _parts(arg))
    elif poly.atom:
        yield poly.atom


def unblocked(context: Context, polys: list[Poly], states: list[Poly], rest: Rest) -> tuple[bool, Proof | None]:
    """Split on a listed letter that keeps a clause in `polys` from applying, or on a condition in `states`, if any."""
    clauses = context.problem.theory.clauses
    for atom in (x for poly in polys for x in poly.deep() if x.op in ("app", "mean") and x.label in clauses):
        for letter in (x for arg in atom.args[: -1 if atom.bound else None] for x in _parts(arg)):
            if letter.op == "app" and letter.domain[0] == "list" and not letter.free:
                fact = f"{letter.label}.options"
                listed = context.apply(fact, list(map(context.table.quote, letter.args))) if letter.args else fact
                return True, each_option(context, listed or fact, rest)
    if test := next((x for poly in states for x in poly.deep() if x < 0 and not x.free), None):
        return True, each_answer(context, test, rest)
    return False, None

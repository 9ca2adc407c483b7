"""Logarithms. That of a product or a quotient becomes a sum of those of its factors, once they are shown positive."""

from __future__ import annotations

from collections.abc import Iterator

from verifier.prove.unbounded import branches
from verifier.prove.unbounded.algebra import UNIT, Atom, Poly, Tree, constant, of, product, total, without
from verifier.prove.unbounded.context import Context, Proof, Tactic, term
from verifier.prove.unbounded.factors import factorised, quotient

MAX_POWER = 8
Z = ("var", "z")
AT_ONE = ("forall", (("z", "any"),), ("implies", ("==", Z, "1"), ("==", ("ln", Z), "0")))


def _parts(x: Poly) -> list[Poly]:
    """The factors of `x`, with a number among them unless it is 1."""
    number, factors = factorised(x)
    if number < 0 and factors:
        number, factors[0] = -number, -factors[0]
    return [constant(number)] * (number != 1) + factors


def _divisor(x: Poly) -> Poly | None:
    """y, if `x` is 1/y."""
    return atom.args[1] if (atom := x.atom) and atom.op == "/" else None


def _logarithm(context: Context, x: Poly) -> Poly:
    """ln `x`, as a sum of logarithms that cannot be expanded."""
    if (y := _divisor(x)) is not None:
        return -_logarithm(context, y)
    if x and len(parts := _parts(x)) != 1:
        return total(_logarithm(context, part) for part in parts)
    return context.table.get("ln", None, [x]).poly


def is_composite(context: Context, atom: Atom) -> bool:
    """Whether `atom` is the logarithm of a product, of a quotient or of 1."""
    return atom.op == "ln" and _logarithm(context, atom.args[0]).atom != atom


def expanded(context: Context, poly: Poly) -> Poly:
    """`poly`, with each logarithm among its factors expanded."""

    def image(atom: Atom) -> Poly:
        return _logarithm(context, atom.args[0]) if atom.op == "ln" else atom.poly

    return total(product(map(image, monomial)).scaled(c) for monomial, c in poly.items())


def _sum(*terms: dict[str, Tree], **parts: Tree) -> Tactic:
    return lambda inner, _: inner.finish("sum", terms=list(terms), **parts)


def _at_one(context: Context, _: Tree) -> Proof:
    """ln 1 = ln(1·1) = 2·ln 1."""
    context.rewrite(context.step("assume", "one", context.fix(AT_ONE)[0][1]))
    twice = _product_rule(context, "1", "1", [], [])
    return context.finish("sum", terms=[term("-1", [twice])])


def _product_rule(context: Context, x: Tree, y: Tree, x_signs: list[str], y_signs: list[str]) -> str:
    """The fact ln xy = ln x + ln y, where each of the two is the product of the positive facts given for it."""
    proofs = [[{"rule": "sum", "terms": [term("1", *([name] for name in signs))]}] for signs in (x_signs, y_signs)]
    return str(context.apply("ln.product", [x, y], lambda inner, _: inner.finish("both", proofs=proofs)))


def _take_apart(context: Context, x: Poly, aside: Tactic) -> tuple[list[str], list[dict[str, Tree]]] | None:
    """Positive facts whose product is `x`, and the terms of a sum that gives ln x less its expansion."""
    quote = context.table.quote
    if (y := _divisor(x)) is not None:
        if (inner := _take_apart(context, y, aside)) is None:
            return None
        signs, terms = inner
        above = str(context.have(context.formula(">", y), _sum(term("1", *([name] for name in signs))), "divisor", 0))
        if not (unit := context.apply("quotient", [quote(y)], aside)):
            return None
        sign = str(
            context.have(context.formula(">", x), _sum(term("1", [unit]), term("1"), scale=[[above]]), "sign", 0)
        )
        rule, nil = _product_rule(context, quote(x), quote(y), [sign], [above]), _one(context, x * y, term("1", [unit]))
        return [sign], [term("1", [nil]), term("-1", [rule]), *({**t, "times": ("*", "-1", t["times"])} for t in terms)]
    if not (parts := _parts(x) if x else [x]):
        return [], [term("1", [_one(context, x)])]
    if len(parts) == 1:
        return ([name], []) if (name := context.have(context.formula(">", x), aside, "sign", 0)) else None
    first, rest = parts[0], product(parts[1:])
    if (left := _take_apart(context, first, aside)) is None or (right := _take_apart(context, rest, aside)) is None:
        return None
    rule = _product_rule(context, quote(first), quote(rest), left[0], right[0])
    return left[0] + right[0], [term("1", [rule]), *left[1], *right[1]]


def _one(context: Context, x: Poly, *why: dict[str, Tree]) -> str:
    """The fact ln x = 0, where the terms `why` add up to x − 1."""
    if "ln 1" not in context.notes:
        context.notes["ln 1"] = context.have(AT_ONE, _at_one, "one")
        context.facts.pop(context.notes["ln 1"])
    return str(context.apply(context.notes["ln 1"], [context.table.quote(x)], _sum(*why)))


def rewrite_all(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Expand each logarithm that has no variable, in `gap` and in the facts. Returns whether there was one."""
    polys = [gap, *(fact.pattern for fact in context.facts.values() if not fact.binders and not fact.premise)]
    found = [x for poly in polys for x in poly.atoms if not x.free and is_composite(context, x)]
    rewritten = []
    for atom in dict.fromkeys(x for x in found if ("tried", x) not in context.notes):
        context.notes["tried", atom] = None
        inner = context.fork()
        if parts := _take_apart(inner, atom.args[0], aside):
            formula = ("==", context.table.quote(atom.poly), context.table.quote(_logarithm(context, atom.args[0])))
            proof = inner.finish("sum", terms=parts[1])
            rewritten.append(context.step("have", "logarithm", formula, formula=formula, proof=proof))
    for name in rewritten:
        context.rewrite(name)
    return bool(rewritten)


def add_sign(context: Context, gap: Poly, aside: Tactic) -> bool:
    """Learn that the terms k·ln x of `gap` add up to at least 0, if they are the logarithm of something at least 1."""
    terms = [(m[0].args[0], c) for m, c in gap.items() if len(m) == 1 and m[0].op == "ln" and not m[0].free]
    if not terms or (key := ("tried", "logarithms", *terms)) in context.notes:
        return False
    context.notes[key], unit, forms = None, min(abs(c) for _, c in terms), context.forms
    if any((c / unit).denominator != 1 or abs(c / unit) > MAX_POWER for _, c in terms):
        return False
    inverse = product(
        x if c < 0 else forms.build("/", None, [UNIT, x]) for x, c in terms for _ in range(int(abs(c / unit)))
    )

    def by_tangent(inner: Context, goal: Tree) -> Proof | None:
        small = inner.have(("<=", goal[1][1], "1"), aside)
        tangent = small and inner.apply("ln.tangent", [goal[1][1]], aside)
        return inner.finish("sum", terms=[term("1", [small]), term("1", [tangent])]) if tangent else None

    return bool(context.have(("<=", ("ln", context.table.quote(inverse)), "0"), by_tangent, "monotone", 1))


def _under_sums(context: Context, gap: Poly) -> Iterator[tuple[tuple[Atom, ...], tuple[Atom, ...], Atom, Poly]]:
    """For each term c·weight·ln x under sums: their variables, the weight, the logarithm, and c."""
    for variables, summand in branches.summands(context, gap, lambda x: x.op == "ln" and bool(x.free)).items():
        for monomial, c in summand.items():
            atom = next(x for x in monomial if x.op == "ln" and x.free)
            yield variables, without(monomial, (atom,)) or (), atom, constant(c)


def expansions(context: Context, gap: Poly, aside: Tactic) -> list[branches.Lemma]:
    """Equations that expand the logarithms under the sums of `gap`, wherever they have some weight."""
    lemmas = []
    for variables, weight, atom, c in _under_sums(context, gap):
        if is_composite(context, atom):
            excess, moving = atom.poly - expanded(context, atom.poly), tuple(x for x in weight if x.free)
            name = branches.weighted(context, moving, "==", excess, variables, aside, lambda x, _, goal: aside(x, goal))
            lemmas += [(name, variables, of(moving) * excess, c * of(without(weight, moving) or ()))] if name else []
    return lemmas


def add_tangents(context: Context, gap: Poly, aside: Tactic) -> None:
    """Learn p·ln(p/q) ≥ p − q for the terms p·ln(p/q) under the sums of `gap`. It holds where p is 0 too."""
    for variables, weight, atom, c in _under_sums(context, gap):
        parts = _parts(atom.args[0]) if atom.args[0] else []
        below = product(y for part in parts if (y := _divisor(part)) is not None)
        above = product(part for part in parts if _divisor(part) is None)
        moving = tuple(x for x in weight if x.free)
        if (key := ("tried", "tangent", moving, atom)) in context.notes or not parts or c[()] < 0:
            continue
        context.notes[key] = None
        if (share := quotient(of(moving), above)) is not None:
            bound = of(moving) * expanded(context, atom.poly) - of(moving) + share * below
            prove = _Tangent(context, moving, above, below, bound, aside)
            branches.add_up(context, branches.everywhere(context, ">=", bound, variables, prove))


class _Tangent:
    """The proof that `bound` ≥ 0, from ln(below/above) ≤ below/above − 1 where the weight is positive."""

    def __init__(
        self, context: Context, weight: tuple[Atom, ...], above: Poly, below: Poly, bound: Poly, aside: Tactic
    ):
        self._polys = [below * context.forms.build("/", None, [UNIT, above]), bound, *(x.poly for x in weight)]
        self._aside = aside

    def __call__(self, context: Context, images: branches.Images) -> Proof | None:
        ratio, bound, *weights = (context.forms.substitute(poly, images) for poly in self._polys)

        def positive(inner: Context, signs: list[str]) -> Proof | None:
            tangent = inner.apply("ln.tangent", [inner.table.quote(ratio)], self._aside)
            return self._aside(inner, inner.formula(">=", bound)) if tangent else None

        def zero(inner: Context, at: int, nil: str) -> Proof | None:
            return self._aside(inner, inner.formula(">=", bound))

        return branches.where_positive(context, weights, self._aside, positive, zero)

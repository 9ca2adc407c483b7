"""A polynomial as a term that is short to read: sums merged, common factors taken out, definitions folded."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from verifier.prove.unbounded.algebra import TESTS, UNIT, ZERO, Atom, Monomial, Poly, Tree, gather, of, without
from verifier.prove.unbounded.forms import Forms, Scope
from verifier.prove.unbounded.formulas import DUALS

Signed = tuple[bool, Tree]
"""Whether a term is subtracted, and the term."""
Group = tuple[Tree, str]
"""The domain of a sum, or the arguments of a mean's row; and the row that weights it."""
SUMS = ("sum", "mean")


def _product(factors: Iterable[Tree]) -> Tree:
    flat = [x for factor in factors for x in (factor[1:] if factor[0] == "*" else [factor]) if x != "1"]
    return ("*", *flat) if flat[1:] else flat[0] if flat else "1"


def _added(terms: Sequence[Signed]) -> Tree:
    plus, minus = ([term for negative, term in terms if negative == wanted] for wanted in (False, True))
    if not plus:
        return _added([(False, ("*", "-1", minus[0])), *((True, x) for x in minus[1:])]) if minus else "0"
    whole = ("+", *plus) if plus[1:] else plus[0]
    for term in minus:
        whole = "-", whole, term
    return whole


class Tidy:
    """Each term that it gives has the polynomial as its normal form, once ("named", x) is read as x.

    That marks a maximum which deserves a letter.
    """

    def __init__(self, forms: Forms, statement: Tree) -> None:
        self._table, self._forms = forms.table, forms
        self._rows = {draw["name"]: len(draw["of"]) for draw in statement["draws"] if draw["is"] == "row"}
        self._drawn = {draw["name"] for draw in statement["draws"]}
        self._atoms: dict[Atom, Tree] = {}
        self._terms: dict[Poly, Tree] = {}
        self._folded: dict[Atom, Signed] = {}
        rates = (one.get("discount", one).get("rate") for one in statement["definitions"])
        drawn = (("app", d["name"]) for d in statement["draws"] if d.get("below") == "1" and not d.get("of"))
        rests = dict.fromkeys(UNIT - forms.term(rate, {}) for rate in (*rates, *drawn) if rate)
        self._rests = [rest for rest in rests if len(rest) == 2]
        for one in statement["definitions"]:
            if one.get("is") == "function" and not one["clauses"][0][0] and one.get("as", ("",))[0] == "apply":
                form = forms.term(("app", one["name"]), {})
                if (atom := form.atom or (-form).atom) and atom.op == "sup":
                    self._folded.setdefault(atom, (form.atom is None, ("app", one["name"])))

        self._operators = [
            one["name"]
            for one in statement["definitions"]
            if one.get("is") == "function" and one.get("as", ("",))[0] == "apply"
            if len(one["clauses"][0][0]) == 1 and one["clauses"][0][1][0] == "sup"
        ]
        self.unfolded: dict[str, tuple[Tree, Tree, Tree]] = {}
        """For each operator that was folded: a binder, a call at its variable, and what that equals."""

    def __call__(self, poly: Poly) -> Tree:
        """The term for `poly`."""
        if poly not in self._terms:
            self._terms[poly] = _added(self._parts(poly))
        return self._terms[poly]

    def formula(self, forms: Forms, formula: Tree, scope: Scope) -> Tree:
        """`formula`, with each side of a comparison tidied."""
        op, *parts = formula
        if op in ("forall", "exists"):
            inner, binders = dict(scope), []
            for name, domain in parts[0]:
                if domain[0] == "function":
                    inner[name] = lambda *xs, name=name: forms.build("app", name, list(xs))
                else:
                    inner[name] = self._table.fresh(domain).poly
                binders.append((name if domain[0] == "function" else self._table.quote(inner[name])[1], domain))
            return op, tuple(binders), self.formula(forms, parts[1], inner)
        if op in DUALS and op not in ("and", "or"):
            return op, *(self(forms.term(side, scope)) for side in parts)
        return op, *(self.formula(forms, part, scope) for part in parts)

    def _parts(self, poly: Poly) -> list[Signed]:
        for rest in self._rests if len(poly) > 2 or () not in poly else ():
            if poly and (quotient := poly.over(rest)):
                negative, term = self._signed(quotient)
                return [(negative, _product([self(rest), term]))]
        groups: dict[Group | Monomial, Poly] = {}
        for monomial, c in sorted(poly.items(), key=lambda item: (not item[0], len(item[0]), item[0])):
            sums = [x for x in monomial if x.op in SUMS]
            inverse = tuple(x for x in monomial if x.op == "/")
            key = inverse or (self._group(sums[0]) if len(sums) == 1 else monomial)
            groups.setdefault(key, Poly())[monomial] = c
        parts = [self._part(group) for group in groups.values()]
        return sorted(parts, key=lambda part: _has_sum(part[1]))

    def _signed(self, poly: Poly) -> Signed:
        negative = all(c < 0 for c in poly.values())
        return negative, self(-poly if negative else poly)

    def _part(self, group: Poly) -> Signed:
        first = next(iter(group))
        if inverse := [x for x in first if x.op == "/"]:
            negative, top = self._signed(gather((without(m, inverse) or (), c) for m, c in group.items()))
            powers = [self._power(self(x.args[1]), inverse.count(x)) for x in dict.fromkeys(inverse)]
            return negative, ("/", top, _product(powers))
        if sum(x.op in SUMS for x in first) == 1:
            return self._merged(group)
        return self._monomial(first, group[first])

    def _power(self, base: Tree, n: int) -> Tree:
        return ("^", base, str(n)) if n > 1 else base

    def _monomial(self, monomial: Monomial, c: object) -> Signed:
        negative, factors = str(c)[0] == "-", [str(c).lstrip("-")]
        for atom in sorted(dict.fromkeys(monomial), key=self._rank):
            flipped, term = self._folded.get(atom) or self._minimum(atom) or (False, self._atom(atom))
            negative ^= flipped and monomial.count(atom) % 2 == 1
            factors.append(self._power(term, monomial.count(atom)))
        return negative, _product(factors)

    def _minimum(self, atom: Atom) -> Signed | None:
        if atom.op == "max" and all(c < 0 for x in atom.args for c in x.values()):
            return True, ("min", *(self(-x) for x in atom.args))
        return None

    def _rank(self, atom: Atom) -> tuple[int, int]:
        """Constants, then probabilities, then the rest; sums last."""
        if atom.op == "app" and atom.label in self._drawn:
            return (0 if not atom.args else 1 if atom.label in self._rows else 2), atom
        return (5 if atom.bound else 3 if atom.op != "app" else 4), atom

    def _group(self, atom: Atom) -> Group:
        if atom.op == "mean":
            return atom.args[:-1], atom.label
        (x,) = atom.bound
        weights = (y for y in atom.args[0].deep() if y.op == "app" and y.label in self._rows)
        return x.domain, next((y.label for y in weights if x.poly in y.args[self._rows[y.label] :]), "")

    def _merged(self, group: Poly) -> Signed:
        """One sum, for monomials that each have a sum over one domain."""
        sums = {m: next(x for x in m if x.op in SUMS) for m in group}
        first, xs = next(iter(sums.values())), list[Atom]()
        for bound in first.bound:
            xs.append(self._table.variable(bound.domain, [*group.free, *xs]))
        body = ZERO
        for monomial, c in group.items():
            atom = sums[monomial]
            opened = self._table.rename(atom.args[-1], dict(zip(atom.bound, xs, strict=True)))
            body += of(without(monomial, [atom]) or ()).scaled(c) * opened
        if not body:
            return False, "0"
        common = _common(body)
        rest = gather((without(m, common) or (), c) for m, c in body.items())
        sizes = {abs(c) for c in rest.values()}
        size = sizes.pop() if len(sizes) == 1 else 1
        negative, inner = self._signed(rest.scaled(1 / UNIT[()] / size))
        flipped, outside = self._monomial(tuple(y for y in common if y.free.isdisjoint(xs)), size)
        turned, inside = self._monomial(tuple(y for y in common if not y.free.isdisjoint(xs)), 1)
        summand, binders = _product([inside, inner]), self._table.binders(xs)
        whole: Tree = ("sum", binders + summand[1], summand[2]) if summand[0] == "sum" else ("sum", binders, summand)
        if first.op == "mean":
            whole = "mean", binders, ("app", first.label, *map(self, first.args[:-1])), summand
        return negative ^ flipped ^ turned, _product([outside, whole])

    def _atom(self, atom: Atom) -> Tree:
        if atom not in self._atoms:
            self._atoms[atom] = self._built(atom)
        return self._atoms[atom]

    def _operator(self, atom: Atom) -> Tree | None:
        """The call of a definition, such as (Tv)(s), that unfolds to a maximum."""
        places = (
            [y for y in atom.poly.deep() if y.domain[0] == "set" and y.free <= atom.free] if self._operators else []
        )
        for function in self._operators:
            for place in places:
                if self._forms.build("app", function, [place.poly]) == atom.poly:
                    x = self._table.variable(place.domain)
                    body = self._supremum(self._forms.build("app", function, [x.poly]).atoms[0])
                    self.unfolded[function] = self._table.binders([x]), ("app", function, self(x.poly)), body
                    return "app", function, self(place.poly)
        return None

    def _supremum(self, atom: Atom) -> Tree:
        x = self._table.variable(atom.bound[0].domain, atom.free)
        body, binders = self(self._table.opened(atom, x)), self._table.binders([x])
        whole = ("sup", binders + body[1], body[2]) if body[0] == "sup" else ("sup", binders, body)
        local = atom.free or any(y.op == "app" and "@" in y.label for y in atom.poly.deep())
        return whole if local else ("named", whole)

    def _built(self, atom: Atom) -> Tree:
        if atom.op == "var":
            return self._table.quote(atom.poly)
        if atom.op in SUMS:
            return self(atom.poly)
        if atom.op == "sup":
            return self._operator(atom) or self._supremum(atom)
        if atom.op in TESTS:
            left = Poly({m: c for m, c in atom.args[0].items() if c > 0})
            return "if", (atom.op, self(left), self(left - atom.args[0])), "1", "0"
        if atom.op == "max" and len(atom.args) == 2 and atom.args[0] == -atom.args[1]:
            return "abs", self(max(atom.args, key=lambda x: x[min(x)]))
        return atom.op, *[atom.label] * (atom.op in ("app", "make")), *map(self, atom.args)


def _common(poly: Poly) -> Monomial:
    first, *others = poly
    return tuple(x for x in dict.fromkeys(first) for _ in range(min(m.count(x) for m in (first, *others))))


def _has_sum(term: Tree) -> bool:
    return bool(term[0] in ("sum", "mean") or (term[0] == "*" and term[-1][0] in ("sum", "mean")))

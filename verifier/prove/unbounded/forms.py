"""Terms to polynomials, in step with the normal form that docs/certificates.md promises of the checker."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol

from verifier.prove.unbounded.algebra import (
    TESTS,
    UNIT,
    ZERO,
    Atom,
    Monomial,
    Poly,
    Table,
    Tree,
    constant,
    gather,
    of,
    product,
    times,
    total,
)
from verifier.scalars.rational import Rational

Scope = dict[str, Any]
Body = Callable[..., Poly]


class Theory(Protocol):
    """What the checker says that a statement gives. The search reads it as data."""

    goal: Tree
    facts: dict[str, Tree]
    clauses: dict[str, Tree]
    values: dict[str, Tree]
    members: dict[str, Tree]
    arities: dict[str, int]
    rows: set[str]
    bounded: set[str]


class Forms:
    """Evaluates terms under some `rewrites` of atoms and of rows. `values` has the domains of all constants so far."""

    def __init__(self, theory: Theory, table: Table, values: dict[str, Tree], rewrites: Mapping[Any, Any]) -> None:
        self.theory, self.table, self.values, self.rewrites = theory, table, values, rewrites
        self._calls: dict[Any, Poly] = {}
        self._sums: dict[tuple[Atom, Monomial], Poly] = {}

    def rewriting(self, key: object, image: object) -> Forms:
        """These forms, with one more rewrite."""
        return Forms(self.theory, self.table, self.values, {**self.rewrites, key: image})

    def term(self, term: Tree, scope: Scope) -> Poly:
        """The form of `term`."""
        if isinstance(term, str):
            return constant(term)
        if (op := term[0]) == "var":
            return scope[term[1]]
        if op in ("app", "make"):
            return self.build(op, term[1], [scope[x[1]] if x[0] == "var" else self.term(x, scope) for x in term[2:]])
        match term:
            case "sum" | "sup" as op, binders, body:
                return self._bind(op, binders, scope, lambda inner: self.term(body, inner))
            case "mean", binders, row, body:
                return self.mean(row, scope, len(binders), lambda *xs: self.term(body, _with(scope, binders, xs)))
            case "apply", function, *args:
                return self.term(function, scope)(*(self.term(arg, scope) for arg in args))  # type: ignore[operator]
            case "lambda", binders, body:
                return lambda *xs: self.term(body, _with(scope, binders, xs))  # type: ignore[return-value]
            case "if", _, _, _:
                return total(w * self.term(side, scope) for w, side in self._sides(term, scope))
        return self.build(term[0], None, [self.term(arg, scope) for arg in term[1:]])

    def gap(self, relation: Tree, scope: Scope) -> Poly:
        """The greater side of a comparison less the smaller."""
        op, left, right = relation
        return self.term(("-", right, left) if "<" in op else ("-", left, right), scope)

    def _leaf(self, op: str, label: object, args: Sequence[Poly], domain: Tree = "any") -> Poly:
        atom = self.table.get(op, label, args, (), domain)
        return self._read(atom) if atom in self.rewrites else atom.poly

    def _read(self, atom: Atom) -> Poly:
        if atom not in self.rewrites:
            return atom.poly
        if atom not in self._calls:
            image = self.rewrites[atom]
            self._calls[atom] = image if isinstance(image, Poly) else self.term(image, {})
        return self._calls[atom]

    def build(self, op: str, label: Any, xs: list[Poly]) -> Poly:
        """The form of an operation on forms."""
        if op == "app":
            return self._call(label, xs) if label in self.theory.clauses else self._symbol(label, xs)
        if op in ("+", "*"):
            self.table.spend((sum if op == "+" else math.prod)(map(len, xs)) // 8)
            return total(xs) if op == "+" else product(xs)
        if op == "-":
            return xs[0] - xs[1]
        if op == "/":
            return xs[0].scaled(1 / c) if (c := xs[1].number) else xs[0] * self._leaf(op, None, [UNIT, xs[1]])
        if op == "^":
            return reduce(lambda power, x: self.build("*", None, [power, x]), [xs[0]] * int(xs[1].number or 0), UNIT)
        if op in ("abs", "min"):
            return (
                self.build("max", None, [xs[0], -xs[0]]) if op == "abs" else -self.build("max", None, [-x for x in xs])
            )
        if op == "max" and (len(set(xs)) == 1 or not any(x.atoms for x in xs)):
            return max(xs, key=lambda x: x.number or 0)
        if op in TESTS:
            c = xs[0].number
            return self._leaf(op, None, xs, "nat") if c is None else constant(c == 0 if op == "==" else c >= 0)
        if op == "length":
            if (made := xs[0].made) is None:
                return self._leaf(op, None, xs, "nat")
            return UNIT + self.build(op, None, [made.args[0]]) if made.label == "then" else ZERO
        return self._floor(*xs) if op == "div" else self._leaf(op, label, xs)

    def _symbol(self, name: str, xs: list[Poly]) -> Poly:
        return self._leaf("app", name, xs, self.values.get(name, "any"))

    def _floor(self, x: Poly, d: Poly) -> Poly:
        if not self.member(x, "int") or not d.number or not self.member(d, "nat"):
            return self._leaf("div", None, [x, d], "int")
        whole = gather((m, Rational(c // d.number)) for m, c in x.items())
        if not (rest := x - whole * d).atoms:
            return whole
        return whole + self._leaf("div", None, [rest, d], "nat" if self.member(rest, "nat") else "int")

    def _call(self, name: str, xs: list[Poly]) -> Poly:
        if (key := (name, *xs)) not in self._calls:
            chosen = self.clause(name, xs)
            self._calls[key] = self.term(*chosen) if chosen else self._symbol(name, xs)
        return self._calls[key]

    def clause(self, name: str, xs: Sequence[Poly]) -> tuple[Tree, Scope] | None:
        """The body and the scope of the clause of a definition that plainly applies."""
        for patterns, body in self.theory.clauses[name]:
            scope: Scope = {}
            if (fits := self._fits(patterns, xs, scope)) is not False:
                return (body, scope) if fits else None
        return None

    def _fits(self, patterns: Tree, xs: Sequence[Poly], scope: Scope) -> bool | None:
        certain = True
        for pattern, x in zip(patterns, xs, strict=True):
            if (fits := self._fit(pattern, x, scope)) is False:
                return False
            certain &= bool(fits)
        return certain or None

    def _fit(self, pattern: Tree, x: Poly, scope: Scope) -> bool | None:
        if pattern[0] == "var":
            scope[pattern[1]] = x
            return True
        if pattern[0] in ("done", "more"):
            if self.member(-x, "nat"):
                return bool(pattern[0] == "done")
            return (
                pattern[0] == "more" and self._fit(pattern[1], x - UNIT, scope)
                if self.member(x - UNIT, "nat")
                else None
            )
        if (made := x.made) is None:
            return None if x.number is None else isinstance(pattern, str) and x.number == Rational(pattern)
        if isinstance(pattern, str) or made.label != pattern[1] or len(made.args) != len(pattern) - 2:
            return False
        return self._fits(pattern[2:], made.args, scope)

    def test(self, formula: Tree, scope: Scope) -> Poly:
        """The 0 or 1 of a formula with no quantifier."""
        op, *parts = formula
        if op in ("not", "and", "or", "implies"):
            tests = [self.test(part, scope) for part in parts]
            if op in ("not", "implies"):
                return UNIT - tests[0] * (UNIT - total(tests[1:]))
            return product(tests) if op == "and" else UNIT - product(UNIT - x for x in tests)
        x, y = (self.term(part, scope) for part in parts)
        if op in ("==", "!="):
            return self.same(x, y) if op == "==" else UNIT - self.same(x, y)
        holds = self.build(">=", None, [x - y if op in (">=", "<") else y - x])
        return holds if "=" in op else UNIT - holds

    def same(self, x: Poly, y: Poly) -> Poly:
        """1 if `x` is `y`, and else 0."""
        a, b = x.made, y.made
        if a and b:
            return product(map(self.same, a.args, b.args)) if (a.label, len(a.args)) == (b.label, len(b.args)) else ZERO
        return ZERO if (a and not y.atoms) or (b and not x.atoms) else self.build("==", None, [x - y, y - x])

    def _sides(self, choice: Tree, scope: Scope) -> list[tuple[Poly, Tree]]:
        holds = self.test(choice[1], scope)
        return [(weight, side) for weight, side in ((holds, choice[2]), (UNIT - holds, choice[3])) if weight]

    def _bind(self, op: str, binders: Tree, scope: Scope, body: Callable[[Scope], Poly]) -> Poly:
        if not binders:
            return body(scope)
        name, domain = binders[0]
        return self.over(op, domain, lambda x: self._bind(op, binders[1:], scope | {name: x}, body))

    def over(self, op: str, domain: Tree, body: Body) -> Poly:
        """The sum or supremum of `body` over `domain`."""
        if domain[0] == "list":
            return self.build("+" if op == "sum" else "max", None, [body(self.term(x, {})) for x in domain[1:]])
        if op == "sum":
            return self.table.within(domain, lambda x: self.summed(x, body(x.poly)))
        return self.table.within(domain, lambda x: self._read(self.table.close(op, None, [], (x,), body(x.poly))))

    def summed(self, x: Atom, body: Poly) -> Poly:
        """The sum of `body` over the variable `x`."""
        terms = []
        for monomial, c in body.items():
            inside = tuple([atom for atom in monomial if x in atom.free])
            if (closed := self._sums.get((x, inside))) is None:
                closed = self._sums[x, inside] = self._summed(x, inside)
            outside = tuple([atom for atom in monomial if x not in atom.free])
            terms += [(times(outside, m), c * d) for m, d in closed.items()]
        return gather(terms)

    def _summed(self, x: Atom, inside: Monomial) -> Poly:
        points = [x.poly - gap for test in inside if test.op == "==" for gap in test.args]
        points = [t for t in points if x not in t.free and self.member(t, x.domain)]
        if len(points) == 1:
            return self.substitute(of(inside), {x: points[0]})
        return self._read(self.table.close("sum", None, [], (x,), of(inside)))

    def substitute(self, poly: Poly, images: Mapping[Atom, Poly], ground: bool = False) -> Poly:
        """`poly` with `images` for some variables; with `ground`, for any atoms, and under the present rewrites."""
        done = dict(images)

        def image(atom: Atom) -> Poly:
            if atom not in done:
                plain = atom.op == "var" or (not ground and atom.free.isdisjoint(images))
                done[atom] = atom.poly if plain else self._rebuilt(atom, images, ground, rebuild)
            return done[atom]

        def rebuild(inner: Poly) -> Poly:
            return total(product(map(image, monomial)).scaled(c) for monomial, c in inner.items())

        return rebuild(poly)

    def _rebuilt(self, atom: Atom, images: Mapping[Atom, Poly], ground: bool, rebuild: Body) -> Poly:
        if not atom.bound:
            return self.build(atom.op, atom.label, list(map(rebuild, atom.args)))

        def body(*xs: Poly) -> Poly:
            return self.substitute(atom.args[-1], {**images, **dict(zip(atom.bound, xs, strict=True))}, ground)

        if atom.op == "mean":
            return self.row_mean(atom.label, list(map(rebuild, atom.args[:-1])), len(atom.bound), body)
        return self.over(atom.op, atom.bound[0].domain, body)

    def mean(self, row: Tree, scope: Scope, width: int, body: Body) -> Poly:
        """The weighted sum of `body` over the outcomes of `row`."""
        match row:
            case "just", *parts:
                return body(*(self.term(part, scope) for part in parts))
            case "+", *rows:
                return total(self.mean(one, scope, width, body) for one in rows)
            case "*", *factors, rest:
                weight = product(self.term(factor, scope) for factor in factors)
                return weight and weight * self.mean(rest, scope, width, body)
            case "sum", binders, rest:
                return self._bind("sum", binders, scope, lambda inner: self.mean(rest, inner, width, body))
            case "if", _, _, _:
                return total(w * self.mean(side, scope, width, body) for w, side in self._sides(row, scope))
            case "mean", binders, first, rest:
                return self.mean(
                    first, scope, len(binders), lambda *xs: self.mean(rest, _with(scope, binders, xs), width, body)
                )
        return self.row_mean(row[1], [self.term(arg, scope) for arg in row[2:]], width, body)

    def row_mean(self, name: str, xs: list[Poly], width: int, body: Body) -> Poly:
        """As `mean`, for the row called `name` at `xs`."""
        if (key := (name, width, *xs)) in self.rewrites:
            return self.mean(self.rewrites[key], {}, width, body)
        if chosen := self.clause(name, xs):
            return self.mean(*chosen, width, body)
        outcome = tuple(self.table.fresh("any") for _ in range(width))
        return total(
            (of(outside) * self._read(self.table.close("mean", name, xs, outcome, of(inside)))).scaled(c)
            for inside, outside, c in _parted(body(*(x.poly for x in outcome)), outcome)
        )

    def member(self, x: Poly, domain: Tree) -> bool:
        """Whether the checker will see that `x` lies in `domain`."""
        if domain == "any" or ((atom := x.atom) and atom.domain == domain):
            return True
        if domain in ("nat", "int"):
            return all(
                c.denominator == 1 and (c > 0 or domain == "int") and all(y.domain in ("nat", domain) for y in m)
                for m, c in x.items()
            )
        if domain[0] != "history":
            known = self.theory.members[domain[1]] if domain[0] == "set" else domain[1:] * (domain[0] == "list")
            return any(self.term(one, {}) == x for one in known)
        made = x.made
        parts = {"empty": (), "then": (domain, *domain[1:])}.get(made.label) if made else None
        return bool(
            made and parts is not None and len(parts) == len(made.args) and all(map(self.member, made.args, parts))
        )


def _with(scope: Scope, binders: Tree, xs: Sequence[Poly]) -> Scope:
    return scope | {name: x for (name, _), x in zip(binders, xs, strict=True)}


def _parted(body: Poly, variables: Monomial) -> Iterator[tuple[Monomial, Monomial, object]]:
    for monomial, c in body.items():
        inside = tuple(atom for atom in monomial if not atom.free.isdisjoint(variables))
        yield inside, tuple(atom for atom in monomial if atom not in inside), c

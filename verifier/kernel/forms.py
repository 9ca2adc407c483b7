"""The normal form of a term. Two terms with one form are equal, whatever the drawn objects are.

Definitions are unfolded where a clause plainly applies. A sum is split by linearity, and a sum against [x = t] is
replaced by its term at t. Sums are never swapped.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from .polynomials import (
    TESTS,
    ZERO,
    Atom,
    Atoms,
    Polynomial,
    add,
    as_atom,
    as_number,
    atoms,
    constant,
    multiply,
    single,
    subtract,
)
from .syntax import Rejected, Tree, names, need, number
from .theory import Theory

Scope = dict[str, Any]
"""The polynomial of each variable, or the Python function of one that ranges over functions."""
Body = Callable[..., Polynomial]
MAX_EXPONENT = 1_000
ONE = constant(1)
negative = partial(subtract, ZERO)


class Forms:
    """Computes forms, given the symbols in scope and the `rewrites` that known equations justify."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.atoms = theory, Atoms()
        self.arities, self.values = dict(theory.arities), dict(theory.values)
        self.rewrites: dict[Any, Any] = {}
        self._calls: dict[Any, Polynomial] = {}

    def fork(self) -> Forms:
        other = copy.copy(self)
        other.arities, other.values, other.rewrites = dict(self.arities), dict(self.values), dict(self.rewrites)
        other._calls = {}
        return other

    def term(self, term: Tree, scope: Scope) -> Polynomial:
        if isinstance(term, str):
            return constant(number(term))
        op, *args = term
        if op == "var":
            need(isinstance(scope[args[0]], frozenset), "a function is used as a number")
            return scope[args[0]]
        if op in ("sum", "sup"):
            return self.nested(op, args[0], scope, partial(self.term, args[1]))
        if op == "mean":
            return self.mean(args[1], scope, len(args[0]), self.function(("lambda", args[0], args[2]), scope))
        if op == "apply":
            return self.function(args[0], scope)(*(self.term(arg, scope) for arg in args[1:]))
        if op == "if":
            return self._choose(args, scope, partial(self.term, scope=scope))
        label = args.pop(0) if op in ("app", "make") else None
        need(op not in TESTS, "a formula is used as a number")
        return self._apply(op, label, [self.term(arg, scope) for arg in args])

    def function(self, term: Tree, scope: Scope) -> Body:
        if term[0] == "var":
            return scope[term[1]]
        need(term[0] == "lambda", "a number is used as a function")
        return lambda *xs: self.term(term[2], scope | dict(zip(names(term[1]), xs, strict=True)))

    def _atom(self, atom: Atom) -> Polynomial:
        return self.term(self.rewrites[atom], {}) if atom in self.rewrites else single(atom)

    def _apply(self, op: str, label: Any, xs: list[Polynomial]) -> Polynomial:
        match op, xs:
            case "+", _:
                return add(xs)
            case "*", _:
                return multiply(xs)
            case "-", [x, y]:
                return subtract(x, y)
            case "/", [x, y]:
                c = as_number(y)
                return multiply([x, constant(1 / Fraction(c)) if c else self._atom(self.atoms.get(op, None, [ONE, y]))])
            case "^", [x, n] if (k := as_number(n)) is not None and k in range(MAX_EXPONENT):
                return multiply([x] * int(k))
            case "abs", [x]:
                return self._apply("max", None, [x, negative(x)])
            case "min", _:
                return negative(self._apply("max", None, list(map(negative, xs))))
            case "max", _ if len(set(xs)) == 1 or not any(map(atoms, xs)):
                return max(xs, key=lambda x: as_number(x) or 0)
            case "div", [x, d] if (k := as_number(d)) and k > 0 and self.member(d, "nat") and self.member(x, "int"):
                whole = add(frozenset([(m, c // k)]) for m, c in x)
                rest = subtract(x, multiply([whole, d]))
                return add([whole, self._atom(self.atoms.get(op, None, [rest, d]))]) if atoms(rest) else whole
            case "length", [h] if (made := as_atom(h)) and made.op == "make":
                return add([ONE, self._apply(op, None, [made.args[0]])]) if made.label == "then" else ZERO
            case "==", [x, *_] if not atoms(x):
                return constant(x == ZERO)
            case ">=", [x] if (c := as_number(x)) is not None:
                return constant(c >= 0)
            case "app", _ if label in self.theory.clauses:
                need(label not in self.theory.rows, "a row is used as a number")
                if (key := (label, *xs)) not in self._calls:
                    clause = self._clause(label, xs)
                    self._calls[key] = self.term(*clause) if clause else self._atom(self.atoms.get(op, label, xs))
                return self._calls[key]
            case ("app" | "make" | "max" | "==" | ">=", _) | ("ln" | "length", [_]) | ("div", [_, _]):
                return self._atom(self.atoms.get(op, label, xs))
        raise Rejected(f"the operation {op} is unknown, or has the wrong arguments")

    def _clause(self, name: str, xs: list[Polynomial]) -> tuple[Tree, Scope] | None:
        """The first clause that fits, unless an earlier one might."""
        for patterns, body in self.theory.clauses[name]:
            scope: Scope = {}
            if (fits := self._fit(patterns, xs, scope)) is not False:
                return (body, scope) if fits else None
        return None

    def _fit(self, patterns: Sequence[Tree], xs: Sequence[Polynomial], scope: Scope) -> bool | None:
        fits: bool | None = True
        for pattern, x in zip(patterns, xs, strict=True):
            if pattern[0] == "var":
                scope[pattern[1]] = x
                continue
            made = atom if (atom := as_atom(x)) and atom.op == "make" else None
            one: bool | None = None
            if pattern[0] in ("done", "more"):
                if self.member(negative(x), "nat"):
                    one = pattern[0] == "done"
                elif self.member(less := subtract(x, ONE), "nat"):
                    one = pattern[0] == "more" and self._fit(pattern[1:], [less], scope)
            elif pattern[0] == "make" and made:
                same = (made.label, len(made.args)) == (pattern[1], len(pattern) - 2)
                one = same and self._fit(pattern[2:], made.args, scope)
            elif made or not atoms(x):
                one = pattern[0] != "make" and x == constant(number(pattern))
            if one is False:
                return False
            fits = fits and one
        return fits

    def test(self, formula: Tree, scope: Scope) -> Polynomial:
        """1 where `formula` holds, and 0 elsewhere."""
        op, *args = formula
        if op in ("and", "not"):
            both = multiply(self.test(arg, scope) for arg in args)
            return both if op == "and" else subtract(ONE, both)
        if op in ("or", "implies"):
            doubts = [("not", arg) for arg in args] if op == "or" else [args[0], ("not", args[1])]
            return self.test(("not", ("and", *doubts)), scope)
        x, y = (self.term(arg, scope) for arg in (args[::-1] if op in ("<=", ">") else args))
        need(op in ("==", "!=", ">=", "<=", ">", "<"), f"{op} cannot be the condition of an if")
        holds = self._equal(x, y) if op in ("==", "!=") else self._apply(">=", None, [subtract(x, y)])
        return holds if op in ("==", ">=", "<=") else subtract(ONE, holds)

    def _equal(self, x: Polynomial, y: Polynomial) -> Polynomial:
        a, b = (atom if (atom := as_atom(side)) and atom.op == "make" else None for side in (x, y))
        if a and b and (a.label, len(a.args)) == (b.label, len(b.args)):
            return multiply(map(self._equal, a.args, b.args))
        if (a and b) or (a and not atoms(y)) or (b and not atoms(x)):
            return ZERO
        return self._apply("==", None, [subtract(x, y), subtract(y, x)])

    def _choose(self, args: Tree, scope: Scope, form: Body) -> Polynomial:
        condition, yes, no = args
        holds = self.test(condition, scope)
        return add(multiply([weight, form(x)]) for weight, x in ((holds, yes), (subtract(ONE, holds), no)) if weight)

    def nested(self, op: str, binders: Tree, scope: Scope, body: Callable[[Scope], Polynomial]) -> Polynomial:
        """The sum or the supremum over `binders`, the first outermost."""
        if not binders:
            return body(scope)
        (name, domain), *rest = binders
        return self._over(op, domain, lambda x: self.nested(op, rest, scope | {name: x}, body))

    def _over(self, op: str, domain: Tree, body: Body) -> Polynomial:
        if domain[0] == "list":
            return self._apply("+" if op == "sum" else "max", None, [body(self.term(x, {})) for x in domain[1:]])
        x = self.atoms.fresh(domain)
        if op == "sup":
            return self._atom(self.atoms.close(op, None, [], [x], body(single(x))))
        need(domain[0] == "set" and domain[1] in self.theory.members, "a sum is not over a finite set")
        return self._linear(op, None, [], [x], body(single(x)))

    def _linear(self, op: str, label: Any, args: list[Polynomial], xs: list[Atom], body: Polynomial) -> Polynomial:
        terms = []
        for monomial, c in body:
            inside = frozenset(factor for factor in monomial if not factor[0].free.isdisjoint(xs))
            summand: Polynomial = frozenset([(inside, 1)])
            if op == "sum" and (point := self._point(summand, xs[0])) is not None:
                closed = self._substitute(summand, {xs[0]: point})
            else:
                closed = self._atom(self.atoms.close(op, label, args, xs, summand))
            terms.append(multiply([frozenset([(monomial - inside, c)]), closed]))
        return add(terms)

    def _point(self, summand: Polynomial, x: Atom) -> Polynomial | None:
        """The member t of the domain of x, if there is just one for which `summand` has the factor [x = t]."""
        points = [subtract(single(x), gap) for test in atoms(summand) if test.op == "==" for gap in test.args]
        points = [t for t in points if all(x not in atom.free for atom in atoms(t)) and self.member(t, x.label[1])]
        return points[0] if len(points) == 1 else None

    def _substitute(self, p: Polynomial, images: dict[Atom, Polynomial]) -> Polynomial:
        def image(atom: Atom) -> Polynomial:
            if atom in images or atom.free.isdisjoint(images):
                return images.get(atom, single(atom))
            args = [self._substitute(arg, images) for arg in atom.args[: -1 if atom.bound else None]]
            if not atom.bound:
                return self._apply(atom.op, atom.label, args)

            def body(*xs: Polynomial) -> Polynomial:
                return self._substitute(atom.args[-1], images | dict(zip(atom.bound, xs, strict=True)))

            if atom.op == "mean":
                return self._call_row(atom.label, args, len(atom.bound), body)
            return self._over(atom.op, atom.bound[0].label[1], body)

        return add(multiply([constant(c), *(q for x, n in monomial for q in [image(x)] * n)]) for monomial, c in p)

    def mean(self, row: Tree, scope: Scope, width: int, body: Body) -> Polynomial:
        """The weighted sum of `body` over the outcomes of `row`, each of which has `width` parts."""
        op, *args = row
        inner = partial(self.mean, width=width, body=body)
        if op == "just":
            return body(*(self.term(arg, scope) for arg in args))
        if op == "+":
            return add(inner(arg, scope) for arg in args)
        if op == "*":
            weight = multiply(self.term(arg, scope) for arg in args[:-1])
            return weight and multiply([weight, inner(args[-1], scope)])
        if op == "sum":
            return self.nested(op, args[0], scope, partial(inner, args[1]))
        if op == "if":
            return self._choose(args, scope, partial(inner, scope=scope))
        if op == "mean":
            given = names(args[0])
            return self.mean(
                args[1], scope, len(given), lambda *xs: inner(args[2], scope | dict(zip(given, xs, strict=True)))
            )
        need(op == "app" and args[0] in self.theory.rows, f"{op} is no row")
        return self._call_row(args[0], [self.term(arg, scope) for arg in args[1:]], width, body)

    def _call_row(self, name: str, xs: list[Polynomial], width: int, body: Body) -> Polynomial:
        if (key := (name, width, *xs)) in self.rewrites:
            return self.mean(self.rewrites[key], {}, width, body)
        if clause := self._clause(name, xs):
            return self.mean(*clause, width, body)
        outcome = [self.atoms.fresh("any") for _ in range(width)]
        return self._linear("mean", name, xs, outcome, body(*map(single, outcome)))

    def _domain(self, atom: Atom) -> Tree:
        if atom.op == "div":
            whole = self.member(atom.args[0], "nat") and self.member(subtract(atom.args[1], ONE), "nat")
            return "nat" if whole else "int"
        if atom.op in ("var", "app"):
            return atom.label[1] if atom.op == "var" else self.values.get(atom.label, "any")
        return "nat" if atom.op in ("length", *TESTS) else "any"

    def member(self, x: Polynomial, domain: Tree) -> bool:
        """Whether the form of `x` shows that it lies in `domain`."""
        if domain in ("nat", "int"):
            whole = all(c.denominator == 1 and (c > 0 or domain == "int") for _, c in x)
            return whole and all(self._domain(atom) in ("nat", domain) for atom in atoms(x))
        if domain == "any" or ((atom := as_atom(x)) and self._domain(atom) == domain):
            return True
        if domain[0] in ("set", "list"):
            known = self.theory.members[domain[1]] if domain[0] == "set" else domain[1:]
            return any(x == self.term(member, {}) for member in known)
        if domain[0] != "history" or atom is None or atom.op != "make":
            return False
        domains = {"empty": (), "then": (domain, *domain[1:])}.get(atom.label)
        return domains is not None and len(domains) == len(atom.args) and all(map(self.member, atom.args, domains))

    def is_bounded(self, fixed: Tree, moving: Tree, term: Tree) -> bool:
        """Whether `term` is plainly bounded as the variables `moving` vary, for any values of those `fixed`."""
        variables = [(name, self.atoms.fresh(domain)) for name, domain in fixed + moving]

        def bounded(p: Polynomial, endless: set[Atom]) -> bool:
            return all(
                x.free.isdisjoint(endless)
                or x.op in TESTS
                or (x.op == "app" and (x.label in self.theory.bounded or is_finite(self._domain(x))))
                or (x.op in ("sum", "sup", "max") and all(bounded(y, endless | _endless(x.bound)) for y in x.args))
                for x in atoms(p)
            )

        form = self.term(term, {name: single(x) for name, x in variables})
        return bounded(form, _endless([x for _, x in variables[len(fixed) :]]))


def is_finite(domain: Tree) -> bool:
    return domain[0] in ("set", "list")


def _endless(variables: Sequence[Atom]) -> set[Atom]:
    return {x for x in variables if not is_finite(x.label[1])}

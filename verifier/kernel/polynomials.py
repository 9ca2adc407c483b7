"""Polynomials in atoms. An atom is whatever the normal form cannot expand, and is made only once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

Number = Fraction | int
Monomial = frozenset[tuple["Atom", int]]
Polynomial = frozenset[tuple[Monomial, Number]]
ZERO: Polynomial = frozenset()
UNIT: Monomial = frozenset()
TESTS = ("==", ">=")
"""Atoms that are 1 or 0, as their argument compares with 0."""


class Atom:
    """`op` with a `label`, applied to `args`; the variables `bound` are bound in the last of them.

    A bound variable is numbered one above the `height` of its body, so that names do not matter.
    """

    def __init__(self, op: str, label: Any, args: Iterable[Polynomial], bound: tuple[Atom, ...]) -> None:
        self.op, self.label, self.args, self.bound = op, label, tuple(args), bound
        inner = [atom for arg in self.args for atom in atoms(arg)]
        self.free: frozenset[Atom] = frozenset([self] if op == "var" else ()).union(*(x.free for x in inner))
        self.free -= set(bound)
        self.height: int = max([0, *(x.height for x in inner), *(x.label[0] for x in bound)])


class Atoms:
    """The atoms made so far."""

    def __init__(self) -> None:
        self._made: dict[Any, Atom] = {}

    def get(self, op: str, label: Any, args: Iterable[Polynomial] = (), bound: tuple[Atom, ...] = ()) -> Atom:
        key = op, label, frozenset(args) if op in ("max", "==") else tuple(args), bound
        if key not in self._made:
            self._made[key] = Atom(*key)
        return self._made[key]

    def fresh(self, domain: Any) -> Atom:
        return self.get("var", (-1 - len(self._made), domain))

    def close(self, op: str, label: Any, args: list[Polynomial], variables: list[Atom], body: Polynomial) -> Atom:
        """The atom that binds the fresh `variables` in `body`."""
        height = max((atom.height for atom in atoms(body)), default=0)
        bound = tuple(self.get("var", (height + i, x.label[1])) for i, x in enumerate(variables, 1))
        return self.get(op, label, [*args, self._rename(body, dict(zip(variables, bound, strict=True)))], bound)

    def _rename(self, p: Polynomial, images: dict[Atom, Atom]) -> Polynomial:
        for x in [x for x in atoms(p) if x not in images and not x.free.isdisjoint(images)]:
            images[x] = self.get(x.op, x.label, [self._rename(arg, images) for arg in x.args], x.bound)
        return frozenset((frozenset((images.get(x, x), n) for x, n in monomial), c) for monomial, c in p)


def constant(c: Number) -> Polynomial:
    return frozenset([(UNIT, c)] if c else [])


def single(atom: Atom) -> Polynomial:
    return frozenset([(frozenset([(atom, 1)]), 1)])


def atoms(p: Polynomial) -> set[Atom]:
    return {atom for monomial, _ in p for atom, _ in monomial}


def as_number(p: Polynomial) -> Number | None:
    return None if any(monomial for monomial, _ in p) else sum(c for _, c in p)


def as_atom(p: Polynomial) -> Atom | None:
    return next((atom for atom in atoms(p) if p == single(atom)), None) if len(p) == 1 else None


def _gather(terms: Iterable[tuple[Any, Any]]) -> Mapping[Any, Any]:
    sums: dict[Any, Any] = {}
    for key, c in terms:
        sums[key] = sums[key] + c if key in sums else c
    return sums


def add(terms: Iterable[Polynomial]) -> Polynomial:
    return frozenset(term for term in _gather(term for p in terms for term in p).items() if term[1])


def subtract(p: Polynomial, q: Polynomial) -> Polynomial:
    return add([p, frozenset((monomial, -c) for monomial, c in q)])


def _product(m: Monomial, n: Monomial) -> Monomial:
    return frozenset((x, 1 if x.op in TESTS else k) for x, k in _gather([*m, *n]).items()) if m and n else m or n


def multiply(factors: Iterable[Polynomial]) -> Polynomial:
    result = constant(1)
    for q in factors:
        terms = _gather((_product(m, n), c * d) for m, c in result for n, d in q)
        result = frozenset(term for term in terms.items() if term[1])
    return result

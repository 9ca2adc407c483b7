"""Polynomials in atoms, for the search. The checker has its own, so that a fault here cannot prove anything."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from verifier.scalars.rational import Rational

Tree = Any
"""A term, formula or domain of docs/certificates.md, with tuples for lists."""
Number = Any
TESTS = ("==", ">=")
SPARE = 200
"""How many numbers are kept for each kind of variable: those of a term's sums, and those being bound."""
T = TypeVar("T")


class Atom(int):
    """What the normal form cannot expand: `op` with a `label` on `args`, binding `bound` in the last of them.

    It is its own serial number, which is negative for a condition's 0 or 1, since that is its own square.
    """

    op: str
    label: Any
    args: tuple[Poly, ...]
    bound: tuple[Atom, ...]
    domain: Tree
    free: frozenset[Atom]
    height: int
    head: Hashable
    """Equal for a pattern and for most of its instances."""
    poly: Poly
    """The atom as a polynomial."""

    def __bool__(self) -> bool:
        return True


Monomial = tuple[Atom, ...]
ONE = Rational(1)


def times(m: Monomial, n: Monomial) -> Monomial:
    """The product of two monomials."""
    if not m or not n:
        return m or n
    product = sorted(m + n)
    if product[1] < 0:
        return tuple(x for i, x in enumerate(product) if x > 0 or not i or x != product[i - 1])
    return tuple(product)


def without(m: Monomial, n: Iterable[Atom]) -> Monomial | None:
    """The quotient of two monomials, if there is one."""
    rest = list(m)
    for atom in n:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


class Poly(dict[Monomial, Number]):
    """The coefficient of each monomial; none is 0. It is not changed once it is made."""

    __slots__ = ("_hash",)
    _hash: int

    def __hash__(self) -> int:  # type: ignore[override]
        try:
            return self._hash
        except AttributeError:
            self._hash = hash(frozenset(self.items()))
            return self._hash

    def __add__(self, other: Poly) -> Poly:
        return total((self, other))

    def __neg__(self) -> Poly:
        return self.scaled(-1)

    def __sub__(self, other: Poly) -> Poly:
        return self + -other

    def __mul__(self, other: Poly) -> Poly:
        return gather([(times(m, n), c * d) for m, c in self.items() for n, d in other.items()])

    def scaled(self, factor: Number) -> Poly:
        """Times a number."""
        return Poly({m: c * factor for m, c in self.items()} if factor else ())

    @property
    def atoms(self) -> list[Atom]:
        """The factors of its monomials, each once."""
        return list(dict.fromkeys(chain.from_iterable(self)))

    @property
    def number(self) -> Number | None:
        """Its value, if it is a constant."""
        return None if any(self) else self.get((), Rational(0))

    @property
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        if len(self) == 1:
            ((monomial, c),) = self.items()
            if len(monomial) == 1 and c == 1:
                return monomial[0]
        return None

    @property
    def made(self) -> Atom | None:
        """The tagged tuple that it is, if it is one."""
        return atom if (atom := self.atom) and atom.op == "make" else None

    @property
    def free(self) -> frozenset[Atom]:
        """Its free variables."""
        return frozenset().union(*[atom.free for monomial in self for atom in monomial])

    def cofactor(self, atom: Atom) -> Poly:
        """The B for which it is A + B·`atom`, where no monomial of A has `atom` as a factor."""
        return Poly({rest: c for m, c in self.items() if (rest := without(m, (atom,))) is not None})

    def over(self, divisor: Poly) -> Poly | None:
        """The exact quotient, if there is one."""
        rest, quotient, lead = self, ZERO, max(divisor, key=_degree)
        while rest:
            if (monomial := without(top := max(rest, key=_degree), lead)) is None:
                return None
            part = of(monomial).scaled(rest[top] / divisor[lead])
            rest, quotient = rest - part * divisor, quotient + part
            if top in rest:
                return None
        return quotient

    def deep(self) -> Iterator[Atom]:
        """Its atoms and those inside them, each once, outer ones first."""
        seen = set(found := self.atoms)
        for atom in found:
            yield atom
            inner = [x for x in dict.fromkeys(x for arg in atom.args for m in arg for x in m) if x not in seen]
            seen.update(inner)
            found += inner


def _degree(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial[::-1]


def gather(terms: Iterable[tuple[Monomial, Number]]) -> Poly:
    """The sum of `terms`."""
    sums: dict[Monomial, Number] = {}
    for monomial, c in terms:
        sums[monomial] = sums[monomial] + c if monomial in sums else c
    return Poly(sums if all(sums.values()) else {m: c for m, c in sums.items() if c})


def total(polys: Iterable[Poly]) -> Poly:
    """The sum of `polys`."""
    parts = list(polys)
    return parts[0] if len(parts) == 1 else gather([term for poly in parts for term in poly.items()])


def product(polys: Iterable[Poly]) -> Poly:
    """The product of `polys`."""
    result = None
    for poly in polys:
        result = poly if result is None or result is UNIT else result if poly is UNIT else result * poly
    return UNIT if result is None else result


@lru_cache(1024)
def constant(c: Number) -> Poly:
    """The number `c`, which may be given as text."""
    return of(()).scaled(Rational(c))


def of(monomial: Monomial) -> Poly:
    """`monomial` as a polynomial."""
    return Poly({monomial: ONE})


ZERO, UNIT = constant("0"), constant("1")


class Table:
    """Makes each atom once, and writes polynomials back as terms. `spend` hears of the work."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self.spend = spend
        self._atoms: dict[Hashable, Atom] = {}
        self._closed: dict[Hashable, Atom] = {}
        self._terms: dict[Atom, Tree] = {}
        self._stems: dict[Tree, str] = {}
        self._renamed: dict[tuple[Monomial, Monomial], dict[Atom, Atom]] = {}
        self._depth = 0

    def __len__(self) -> int:
        return len(self._atoms)

    def get(self, op: str, label: Any, args: Iterable[Poly] = (), bound: Monomial = (), domain: Tree = "any") -> Atom:
        """The atom with these parts."""
        args = tuple(dict.fromkeys(args) if op == "max" else args)
        key = op, label, frozenset(args) if op in ("max", "==") else args, bound
        if (atom := self._atoms.get(key)) is None:
            atom = self._atoms[key] = Atom((len(self._atoms) + 1) * (-1 if op in TESTS else 1))
            atom.op, atom.label, atom.args, atom.bound, atom.domain = op, label, args, bound, domain
            atom.poly = of((atom,))
            inner = [x for arg in args for monomial in arg for x in monomial]
            self.spend(1 + len(inner) // 4)
            atom.free = frozenset([atom] if op == "var" else ()).union(*(x.free for x in inner)).difference(bound)
            atom.height = max([0, *(x.height for x in inner), *(x.label[0] for x in bound)])
            atom.head = ("member", domain) if op == "var" else (op, label)
            if bound or op == "max":
                atom.head = op, label, frozenset(x.head for x in inner if x.op != "var" and (x.args or op != "sum"))
        return atom

    def variable(self, domain: Tree, taken: Iterable[Atom] = ()) -> Atom:
        """The first free variable over `domain` that is not `taken`."""
        used = {x.label[0] for x in taken if x.domain == domain}
        return self.get("var", (next(k for k in range(-1, -len(used) - 2, -1) if k not in used), domain), domain=domain)

    def fresh(self, domain: Tree) -> Atom:
        """A free variable that nothing mentions yet."""
        return self.get("var", (-2 * SPARE - len(self._atoms), domain), domain=domain)

    def within(self, domain: Tree, body: Callable[[Atom], T]) -> T:
        """`body` of a variable that it binds. The variable is named by its depth, so that equal sums share work."""
        self._depth += 1
        try:
            return body(self.get("var", (-SPARE - self._depth, domain), domain=domain))
        finally:
            self._depth -= 1

    def close(self, op: str, label: object, args: list[Poly], variables: Monomial, body: Poly) -> Atom:
        """The atom that binds `variables` in `body`. They are numbered from its height, so their names are lost."""
        if (key := (op, label, *args, variables, body)) not in self._closed:
            height = max((atom.height for monomial in body for atom in monomial), default=0)
            bound = tuple(self.get("var", (height + i, x.domain), domain=x.domain) for i, x in enumerate(variables, 1))
            renamed = self.rename(body, self._renaming(variables, bound))
            self._closed[key] = self.get(op, label, [*args, renamed], bound)
        return self._closed[key]

    def _renaming(self, old: Monomial, new: Monomial) -> dict[Atom, Atom]:
        if (images := self._renamed.get((old, new))) is None:
            images = self._renamed[old, new] = dict(zip(old, new, strict=True))
        return images

    def rename(self, poly: Poly, images: dict[Atom, Atom]) -> Poly:
        """`poly` with other names for some variables. `images` is filled in with the atoms that change."""
        for x in chain.from_iterable(poly):
            if x not in images and not images.keys().isdisjoint(x.free):
                images[x] = self.get(x.op, x.label, [self.rename(arg, images) for arg in x.args], x.bound, x.domain)
        return Poly({tuple(sorted([images.get(x, x) for x in monomial])): c for monomial, c in poly.items()})

    def opened(self, atom: Atom, variable: Atom) -> Poly:
        """The body of a sum or supremum, in the free `variable`."""
        return self.rename(atom.args[-1], self._renaming(atom.bound[:1], (variable,)))

    def stem(self, domain: Tree) -> str:
        """The letter for members of `domain`, which no other domain has."""
        if domain not in self._stems:
            stem = {"any": "x", "nat": "n", "int": "k", "history": "h", "list": "i", "function": "f"}.get(
                domain if isinstance(domain, str) else domain[0]
            ) or next((letter for letter in domain[1].lower() if letter.isalpha()), "e")
            self._stems[domain] = stem + "'" * sum(other.rstrip("'") == stem for other in self._stems.values())
        return self._stems[domain]

    def binders(self, variables: Iterable[Atom]) -> Tree:
        """The binders of `variables`."""
        return tuple((self._term(x)[1], x.domain) for x in variables)

    def quote(self, poly: Poly) -> Tree:
        """A term whose normal form is `poly`."""
        terms = [_joined("*", [str(c)] * (c != 1 or not m) + list(map(self._term, m))) for m, c in poly.items()]
        return _joined("+", terms) if terms else "0"

    def _term(self, atom: Atom) -> Tree:
        if atom not in self._terms:
            op, args = atom.op, tuple(map(self.quote, atom.args))
            term: Tree = (op, *args)
            if op == "var":
                k = atom.label[0]
                term = op, self.stem(atom.domain) + (f"_{k}" if k > 0 else str(-k))
            elif op in ("app", "make"):
                term = op, atom.label, *args
            elif op == "mean":
                term = op, self.binders(atom.bound), ("app", atom.label, *args[:-1]), args[-1]
            elif atom.bound:
                term = op, self.binders(atom.bound), *args
            elif op in TESTS:
                term = "if", self.condition(atom), "1", "0"
            self._terms[atom] = term
        return self._terms[atom]

    def condition(self, test: Atom) -> Tree:
        """The formula that an atom is the 0 or 1 of."""
        return self.relation(test.op, test.args[0])

    def relation(self, op: str, gap: Poly) -> Tree:
        """The formula `gap op 0`, with the negative terms on the right."""
        left = Poly({m: c for m, c in gap.items() if c > 0})
        return op, self.quote(left), self.quote(left - gap)


def _joined(op: str, terms: list[Tree]) -> Tree:
    return terms[0] if len(terms) == 1 else (op, *terms)

"""Cheap certificates that an expression is never negative, or always positive."""

import math
from collections.abc import Hashable, Sequence

from verifier.errors import TooLarge
from verifier.scalars.polynomials import Polynomial, Powers, Ring
from verifier.scalars.symbolic import ONE, Scalar, Symbolic, Variable, cone, is_number, total

UNKNOWN, NON_NEGATIVE, POSITIVE = 0, 1, 2
MAX_BERNSTEIN_TERMS, MAX_MAXIMA = 5_000, 32


class Signs:
    """Finds signs, and remembers those that can be read off an expression's shape."""

    def __init__(self) -> None:
        self._shapes: dict[int, int] = {}
        self._answers: dict[Hashable, str | None] = {}

    def shape(self, x: Scalar) -> int:
        """The sign that shows without expanding: sums, products and maxima of what is non-negative."""
        if is_number(x):
            return POSITIVE if x > 0 else NON_NEGATIVE if x == 0 else UNKNOWN
        shapes = self._shapes
        if x.serial not in shapes:
            for node in cone([x], known=shapes):
                shapes[node.serial] = self._combine(node)
        return shapes[x.serial]

    def _combine(self, node: Symbolic) -> int:
        if isinstance(node, Variable):
            return {"": UNKNOWN, ">=": NON_NEGATIVE, ">": POSITIVE}[node.sign]
        args = [self.shape(x) for x in node.args]
        match node.op:
            case "+":
                return max(args) if min(args) else UNKNOWN
            case "*":
                return max(min(args), NON_NEGATIVE if node.args[0] is node.args[1] else UNKNOWN)
            case "^":
                return max(args[0], NON_NEGATIVE if node.args[1] % 2 == 0 else UNKNOWN)
            case "1/":
                return POSITIVE if args[0] == POSITIVE else UNKNOWN
        return max(args)

    def certify(self, x: Scalar, needed: int) -> str | None:
        """The name of a certificate that the sign of `x` is at least `needed`, if one is found."""
        if self.shape(x) >= needed:
            return "non-negative coefficients"
        if is_number(x):
            return None
        ring = Ring([x], whole_rows=True)
        if (key := (ring.signature(), needed)) not in self._answers:
            self._answers[key] = self._expand(ring, x, needed)
        return self._answers[key]

    def _expand(self, ring: Ring, x: Scalar, needed: int) -> str | None:
        if sum(atom.op == "max" for atom in ring.atoms) > MAX_MAXIMA:
            return None
        try:
            top, bottom = ring.quotient(x)
            if bottom is not ring.one and not self._polynomial(ring, bottom, POSITIVE):
                return None
            return self._polynomial(ring, top, needed)
        except TooLarge:
            return None

    def monomial(self, ring: Ring, powers: Powers) -> int:
        """The sign of a product of atoms."""
        signs = (max(self.shape(ring.atoms[i]), UNKNOWN if n % 2 else NON_NEGATIVE) for i, n in powers)
        return min(signs, default=POSITIVE)

    def _evident(self, ring: Ring, terms: Sequence[tuple[Scalar, Powers]], needed: int) -> bool:
        signs = [self.monomial(ring, powers) if coefficient > 0 else UNKNOWN for coefficient, powers in terms]
        return min(signs, default=NON_NEGATIVE) > UNKNOWN and max(signs, default=NON_NEGATIVE) >= needed

    def _polynomial(self, ring: Ring, polynomial: Polynomial, needed: int) -> str | None:
        if len(polynomial) > MAX_BERNSTEIN_TERMS:
            return None
        terms = ring.terms(polynomial)
        if self._evident(ring, terms, needed):
            return "non-negative coefficients"
        negative = [(c, powers) for c, powers in terms if c < 0 and powers]
        atoms = [ring.atoms[i] for _, powers in negative for i, _ in powers]
        rows = list(
            {atom.row[0].serial: atom.row for atom in atoms if isinstance(atom, Variable) and atom.row}.values()
        )
        if all(isinstance(atom, Variable) and atom.row for atom in atoms):
            floor = total([c for c, powers in terms if not powers] + [c * _peak(ring, p) for c, p in negative])
            rest = [(c, powers) for c, powers in terms if c > 0 and powers]
            if floor >= 0 and self._evident(ring, [*rest, (floor, ())] if floor else rest, needed):
                return "the greatest value of each monomial"
        if len(terms) * math.prod(map(len, rows)) > MAX_BERNSTEIN_TERMS:
            return None
        for row in rows:
            polynomial = _homogenise(ring, polynomial, row)
            if len(polynomial) > MAX_BERNSTEIN_TERMS:
                return None
        return "Bernstein coefficients" if self._evident(ring, ring.terms(polynomial), needed) else None


def _peak(ring: Ring, powers: Powers) -> Scalar:
    """The greatest value of a monomial in rows of probabilities: each is then in proportion to its exponent."""
    exponents: dict[int, list[int]] = {}
    for i, n in powers:
        atom = ring.atoms[i]
        assert isinstance(atom, Variable)
        exponents.setdefault(atom.row[0].serial, []).append(n)
    return math.prod(((ONE * n / sum(row)) ** n for row in exponents.values() for n in row), start=ONE)


def _homogenise(ring: Ring, polynomial: Polynomial, row: tuple[Variable, ...]) -> Polynomial:
    """Multiply each term by the row's sum, which is 1, until all have one degree in the row.

    The coefficients are then Bernstein's, up to positive factors. Where the degree is 1 they are the vertex values.
    """
    places = [ring.index[variable.serial] for variable in row]
    by_degree: dict[int, dict[tuple[int, ...], Scalar]] = {}
    for exponents, coefficient in polynomial.terms():
        by_degree.setdefault(int(sum(exponents[i] for i in places)), {})[exponents] = coefficient
    one, result = sum(map(ring.context.gen, places)), ring.one * 0
    for degree in range(min(by_degree, default=0), max(by_degree, default=-1) + 1):
        result = ring.times(result, one) + ring.context.from_dict(by_degree.get(degree, {}))
    return result

"""Scalars as small sparse polynomials, in which values, maxima and reciprocals stay atoms.

The reciprocal of 0 is taken to be 0. The side conditions answer for each divisor wherever its quotient matters, so a
comparison may be multiplied through by its divisors; a lemma that is assumed everywhere may not.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TypeAlias

from verifier.decide.signs import NON_NEGATIVE, POSITIVE, UNKNOWN, Signs
from verifier.errors import TooLarge
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Symbolic, Variable, cone, is_number, total

Monomial: TypeAlias = tuple[int, ...]
"""The serials of its atoms, in order, each as often as its exponent."""
Polynomial: TypeAlias = dict[Monomial, Scalar]
Row: TypeAlias = tuple[Variable, ...]


def add(polynomials: Iterable[Polynomial]) -> Polynomial:
    """The sum."""
    result: Polynomial = {}
    for polynomial in polynomials:
        for monomial, c in polynomial.items():
            result[monomial] = result[monomial] + c if monomial in result else c
    return {monomial: c for monomial, c in result.items() if c}


def scaled(polynomial: Polynomial, by: Monomial = (), c: Scalar = ONE) -> Polynomial:
    """The product with one term."""
    return {tuple(sorted(monomial + by)): c * d for monomial, d in polynomial.items()}


def less(a: Polynomial, b: Polynomial) -> Polynomial:
    """The difference."""
    return add([a, {monomial: -c for monomial, c in b.items()}])


def without(monomial: Monomial, factor: Monomial) -> Monomial | None:
    """The quotient, if `factor` divides `monomial`."""
    rest = list(monomial)
    for atom in factor:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def atoms_of(*polynomials: Iterable[Monomial]) -> list[int]:
    """The atoms that occur, oldest first."""
    return sorted({atom for polynomial in polynomials for monomial in polynomial for atom in monomial})


class Expander:
    """Expands scalars, within a `budget` of terms. Cut points stay atoms unless it goes `through_cuts`.

    Equal maxima share an atom, which has its `options`; equal reciprocals share one, which has its `divisors` entry.
    """

    def __init__(self, signs: Signs, budget: int, through_cuts: bool) -> None:
        self._signs, self._budget, self._through_cuts = signs, budget, through_cuts
        self.nodes: dict[int, Symbolic] = {}
        self.options: dict[int, list[Polynomial]] = {}
        self.divisors: dict[int, Polynomial] = {}
        self._atom_signs: dict[int, int] = {}
        self._done: dict[int, Polynomial] = {}
        self._shared: dict[object, int] = {}

    def __call__(self, x: Scalar) -> Polynomial:
        if is_number(x):
            return {(): x} if x else {}
        for node in cone([x], self._parts, self._done):
            parts = [self(part) if is_number(part) else self._done[part.serial] for part in self._parts(node)]
            self._done[node.serial] = self._combine(node, parts)
        return self._done[x.serial]

    def _parts(self, node: Symbolic) -> Sequence[Scalar]:
        return () if node.op == "variable" or (node.op == "cut" and not self._through_cuts) else node.args

    def _combine(self, node: Symbolic, parts: list[Polynomial]) -> Polynomial:
        match node.op:
            case "+":
                self.spend(sum(map(len, parts)))
                return add(parts)
            case "*":
                return self.times(*parts)
            case "^":
                self.spend(int(node.args[1]))
                return reduce(self.times, [parts[0]] * int(node.args[1]))
            case "max":
                return self.maximum(parts)
            case "1/":
                return self._reciprocal(node.args[0], parts[0])
        return parts[0] if parts else {(self.atom(node),): ONE}

    def atom(self, node: Symbolic) -> int:
        """Take `node` as an atom."""
        if node.serial not in self.nodes:
            self.nodes[node.serial], self._atom_signs[node.serial] = node, self._signs.shape(node)
        return node.serial

    def raise_to(self, variable: Variable, least: Scalar) -> None:
        """Use that `variable` is at least `least`, by reading it as that plus a slack from now on."""
        self._done[variable.serial] = add([self(least), {(self.atom(Variable("slack", ">=")),): ONE}])

    def spend(self, work: int) -> None:
        """Count `work` against the budget."""
        self._budget -= work
        if self._budget < 0:
            raise TooLarge("too many terms")

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """The product."""
        self.spend(len(a) * len(b))
        short, long = sorted((a, b), key=len)
        return add(scaled(long, monomial, c) for monomial, c in short.items())

    def sign(self, monomial: Monomial) -> int:
        """What is known of its sign."""
        signs = self._atom_signs
        return min((signs[x] or (NON_NEGATIVE if monomial.count(x) % 2 == 0 else UNKNOWN) for x in monomial), default=2)

    def evident(self, polynomial: Polynomial) -> int:
        """The sign that shows in its terms."""
        signs = [self.sign(monomial) if c > 0 else UNKNOWN for monomial, c in polynomial.items()]
        return UNKNOWN if UNKNOWN in signs else max(signs, default=NON_NEGATIVE)

    def row(self, atom: int) -> Row:
        """The variables that sum to 1 with `atom`, if any."""
        return node.row if isinstance(node := self.nodes[atom], Variable) else ()

    def _named(self, key: object, sign: int) -> int:
        if key not in self._shared:
            self._shared[key] = self.atom(Variable("atom", ("", ">=", ">")[sign]))
        return self._shared[key]

    def maximum(self, options: Sequence[Polynomial]) -> Polynomial:
        """The greatest of `options`. Divisors that are not negative come out in front."""
        for atom in atoms_of(*options) if self.divisors else ():
            if atom in self.divisors and self._atom_signs[atom]:
                return scaled(self.maximum([self._times_divisor(option, atom) for option in options]), (atom,))
        distinct = {frozenset(option.items()): option for option in options}
        if len(distinct) == 1 or not atoms_of(*options):
            return max(options, key=lambda option: option.get((), ZERO))
        absolute = any(frozenset(less({}, option).items()) in distinct for option in options)
        atom = self._named(frozenset(distinct), max(absolute, *map(self.evident, options)))
        self.options[atom] = list(distinct.values())
        return {(atom,): ONE}

    def _reciprocal(self, divisor: Scalar, expanded: Polynomial) -> Polynomial:
        if len(expanded) != 1:
            known = self.evident(expanded) or (NON_NEGATIVE if self._signs.certify(divisor, NON_NEGATIVE) else UNKNOWN)
            return {(self._inverse(expanded, known),): ONE}
        ((monomial, c),) = expanded.items()
        return {tuple(sorted(self._inverse({(x,): ONE}, self._atom_signs[x]) for x in monomial)): 1 / c}

    def _inverse(self, divisor: Polynomial, sign: int) -> int:
        atom = self._named(("1/", frozenset(divisor.items())), sign)
        self.divisors[atom] = divisor
        return atom

    def _times_divisor(self, polynomial: Polynomial, inverse: int) -> Polynomial:
        plain = {monomial: c for monomial, c in polynomial.items() if inverse not in monomial}
        cancelled = {rest: c for m, c in polynomial.items() if (rest := without(m, (inverse,))) is not None}
        return add([cancelled, self.times(plain, self.divisors[inverse])])

    def cleared(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial with no reciprocal, that has the sign of this one wherever no divisor is 0."""
        while inverses := [atom for atom in atoms_of(polynomial) if atom in self.divisors]:
            for _ in range(1 if self._atom_signs[inverses[-1]] else 2):
                polynomial = self._times_divisor(polynomial, inverses[-1])
        positive = [atom for atom in next(iter(polynomial), ()) if self._atom_signs[atom] == POSITIVE]
        for atom in positive:
            if all(atom in monomial for monomial in polynomial):
                polynomial = {without(monomial, (atom,)) or (): c for monomial, c in polynomial.items()}
        return polynomial

    def scalar(self, polynomial: Polynomial) -> Scalar:
        """`polynomial`, whose atoms are variables, as a scalar."""
        return total(reduce(lambda x, atom: self.nodes[atom] * x, monomial, c) for monomial, c in polynomial.items())

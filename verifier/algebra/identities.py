"""Identities between large expressions, proved node by node.

Expanding a whole generic history tree is hopeless past horizon 4. So the joints of both sides are compared from the
leaves up, and once two are shown equal, one symbol stands for both. The value at a random point modulo a prime says
which pairs to try. It only proposes: every pair is then expanded in a small polynomial ring and compared exactly.
"""

import random
from collections.abc import Iterable

from verifier.algebra.polynomials import Ring
from verifier.algebra.symbolic import Scalar, Symbolic, Variable, cone, is_number
from verifier.errors import IllFormed, TooLarge

PRIME = 2**61 - 1


class Identities:
    """Proves identities, and remembers the joints that it has shown equal."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._marks: dict[int, int] = {}
        self._first: dict[int, Symbolic] = {}
        self._unswept: list[Symbolic] = []
        self._rewrites: dict[int, Symbolic] = {}
        self._cuts: set[int] = set()

    def equal(self, left: Scalar, right: Scalar) -> bool:
        """Whether the two were shown to be the same function, wherever their divisors are not 0."""
        if left is right:
            return True
        self.admit([left, right])
        if self._mark(left) != self._mark(right):
            return False
        joints, self._unswept = self._unswept, []
        for node in joints:
            first = self._first.setdefault(self._marks[node.serial], node)
            if first is not node and node.op == "joint" and self._agree(node, first):
                self._rewrites[node.serial] = first
                self._cuts.add(first.serial)
        return self._settled(left) is self._settled(right) or self._agree(left, right)

    def _settled(self, x: Scalar) -> Scalar:
        return x if is_number(x) else self._rewrites.get(x.serial, x)

    def _agree(self, left: Scalar, right: Scalar) -> bool:
        """Expand both sides down to the cuts. While they differ, open the cuts that the difference still holds."""
        cuts = _Cuts(self._cuts, {x.serial for x in map(self._settled, (left, right)) if not is_number(x)})
        normalised = False
        try:
            while True:
                ring = Ring([left, right], cuts, self._rewrites, normalised)
                (a, b), (c, d) = ring.quotient(left), ring.quotient(right)
                difference = a - c if b == d else ring.times(a, d) - ring.times(c, b)
                if difference.is_zero():
                    return True
                if not normalised:
                    normalised = True
                    continue
                closed = [atom.serial for atom in ring.atoms if atom.op == "joint"]
                if not closed:
                    return False
                sides = [self._reached(side, cuts) for side in (left, right)]
                cuts.opened.update((sides[0] ^ sides[1]).intersection(closed) or [max(closed)])
        except TooLarge:
            return False

    def _reached(self, side: Scalar, cuts: "_Cuts") -> set[int]:
        return {atom.serial for atom in Ring([side], cuts, self._rewrites).atoms}

    def admit(self, roots: Iterable[Scalar]) -> None:
        """Evaluate what is new in `roots` at the random point."""
        marks = self._marks
        for node in cone(roots, lambda x: () if x.serial in marks else x.args):
            if node.serial not in marks:
                marks[node.serial] = self._evaluate(node)
                if node.op in ("joint", "variable"):
                    self._unswept.append(node)

    def _mark(self, x: Scalar) -> int:
        if isinstance(x, Symbolic):
            return self._marks[x.serial]
        return int(x.numerator * pow(int(x.denominator) % PRIME or 1, -1, PRIME) % PRIME)

    def _evaluate(self, node: Symbolic) -> int:
        if isinstance(node, Variable):
            return self._draw(node)
        args = [self._mark(x) for x in node.args]
        match node.op:
            case "+" | "joint":
                return sum(args) % PRIME
            case "*":
                return args[0] * args[1] % PRIME
            case "^":
                return pow(args[0], args[1], PRIME)
            case "1/":
                return pow(args[0] or 1, -1, PRIME)
        return args[0] if len(set(args)) == 1 else hash(frozenset(args)) % PRIME

    def _draw(self, variable: Variable) -> int:
        if variable.symbol is not None:
            raise IllFormed(f'the symbol {variable.name} was not drawn; in a claim, use w.real("{variable.name}")')
        if not variable.row:
            return self._random.randrange(PRIME)
        values = [self._random.randrange(PRIME) for _ in variable.row[1:]]
        for member, value in zip(variable.row, [(1 - sum(values)) % PRIME, *values], strict=True):
            self._marks[member.serial] = value
        return self._marks[variable.serial]


class _Cuts:
    """The cuts, less those that one comparison has opened."""

    def __init__(self, cuts: set[int], opened: set[int]) -> None:
        self._cuts, self.opened = cuts, opened

    def __contains__(self, serial: object) -> bool:
        return serial in self._cuts and serial not in self.opened

"""Identities between large expressions, proved node by node.

Expanding a whole generic history tree is hopeless past horizon 4. So the joints of both sides are compared from the
leaves up, and once two are shown equal, one symbol stands for both. The value at a random point modulo a prime says
which pairs to try. It only proposes: every pair is then expanded in a small polynomial ring and compared exactly.
"""

import random
from collections.abc import Hashable, Iterable

from verifier.algebra.maxima import MaximaRing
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
        self._sides: dict[int, int] = {}
        self._unswept: list[Symbolic] = []
        self._rewrites: dict[int, Symbolic] = {}
        self._cuts: set[int] = set()
        self._answers: dict[Hashable, bool] = {}

    def equal(self, left: Scalar, right: Scalar, thorough: bool = False) -> bool:
        """Whether the two were shown to be the same function, wherever their divisors are not 0.

        A point modulo a prime says little about maxima, so with `thorough` those are expanded whatever it says.
        """
        if left is right:
            return True
        self.admit([left], side=1)
        self.admit([right], side=2)
        if self._mark(left) != self._mark(right):
            return thorough and self._has_maximum(left) and self._has_maximum(right) and _same_form(left, right)
        joints, self._unswept = self._unswept, []
        for node in joints:
            first = self._first.setdefault(self._marks[node.serial], node)
            on_both_sides = self._sides[self._marks[node.serial]] == 3
            if on_both_sides and first is not node and node.op == "joint" and self._agree(node, first, True):
                self._rewrites[node.serial] = first
                self._cuts.add(first.serial)
        return self._settled(left) is self._settled(right) or self._agree(left, right, False)

    def _has_maximum(self, x: Scalar) -> bool:
        return any(node.op == "max" for node in cone([x]))

    def _settled(self, x: Scalar) -> Scalar:
        return x if is_number(x) else self._rewrites.get(x.serial, x)

    def _agree(self, left: Scalar, right: Scalar, normalised: bool) -> bool:
        """Expand both sides down to the cuts. While they differ, open the cuts that the difference still holds."""
        cuts = _Cuts(self._cuts, {x.serial for x in map(self._settled, (left, right)) if not is_number(x)})
        try:
            while True:
                ring = Ring([left, right], cuts, self._rewrites, normalised)
                if (signature := ring.signature()) not in self._answers:
                    self._answers[signature] = ring.same(left, right)
                if self._answers[signature]:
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

    def admit(self, roots: Iterable[Scalar], side: int = 3) -> None:
        """Evaluate what is new in `roots` at the random point. `side` has a bit for the left, and one for the right."""
        marks = self._marks
        for node in cone(roots, lambda x: () if x.serial in marks else x.args):
            if node.serial not in marks:
                mark = marks[node.serial] = self._evaluate(node)
                if node.op in ("joint", "variable"):
                    self._unswept.append(node)
                    self._sides[mark] = self._sides.get(mark, 0) | (side if node.op == "joint" else 3)

    def _mark(self, x: Scalar) -> int:
        if isinstance(x, Symbolic):
            return self._marks[x.serial]
        return int(x.numerator * pow(int(x.denominator) % PRIME or 1, -1, PRIME) % PRIME)

    def _evaluate(self, node: Symbolic) -> int:
        if isinstance(node, Variable):
            return self._draw(node)
        marks = self._marks
        args = [marks[x.serial] if isinstance(x, Symbolic) else self._mark(x) for x in node.args]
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


def _same_form(left: Scalar, right: Scalar) -> bool:
    try:
        return MaximaRing([left, right]).same(left, right)
    except TooLarge:
        return False


class _Cuts:
    """The cuts, less those that one comparison has opened."""

    def __init__(self, cuts: set[int], opened: set[int]) -> None:
        self._cuts, self.opened = cuts, opened

    def __contains__(self, serial: object) -> bool:
        return serial in self._cuts and serial not in self.opened

"""Identities between large expressions, proved node by node.

Expanding a whole generic history tree is hopeless past horizon 4. So the cut points of both sides are compared from the
leaves up, and once two are shown equal, one symbol stands for both. The value at a random point modulo a prime says
which pairs to try. It only proposes: every pair is then expanded in a small polynomial ring and compared exactly.
"""

import random
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

from verifier.decide.maxima import MaximaRing
from verifier.errors import IllFormed, TooLarge
from verifier.scalars.polynomials import Ring
from verifier.scalars.symbolic import Rational, Scalar, Symbolic, cone, is_number

PRIME = 2**61 - 1


class Identities:
    """Proves identities, and remembers the cut points that it has shown equal."""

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
        cuts, self._unswept = self._unswept, []
        for node in cuts:
            first = self._first.setdefault(self._marks[node.serial], node)
            on_both_sides = self._sides[self._marks[node.serial]] == 3
            if on_both_sides and first is not node and self._agree(node, first, True):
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
                closed = [atom.serial for atom in ring.atoms if atom.op == "cut"]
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
        for node in cone(roots, known=marks):
            match node.op:
                case "*":
                    a, b = node.args
                    assert type(a) is not Rational
                    mark = marks[a.serial] * (_residue(b) if type(b) is Rational else marks[b.serial]) % PRIME
                case "variable":
                    if node.serial not in marks:
                        self._draw(node)
                    continue
                case "+":
                    mark = sum([_residue(x) if type(x) is Rational else marks[x.serial] for x in node.args]) % PRIME
                case "cut":
                    mark = self._mark(node.args[0])
                    self._unswept.append(node)
                    self._sides[mark] = self._sides.get(mark, 0) | side
                case "^":
                    mark = pow(self._mark(node.args[0]), self._mark(node.args[1]), PRIME)
                case "1/":
                    mark = pow(self._mark(node.args[0]) or 1, -1, PRIME)
                case _:
                    options = frozenset(map(self._mark, node.args))
                    mark = min(options) if len(options) == 1 else hash(options) % PRIME
            marks[node.serial] = mark

    def _mark(self, x: Scalar) -> int:
        return _residue(x) if is_number(x) else self._marks[x.serial]

    def _draw(self, variable: Any) -> None:
        """Give a value to `variable`, and to the rest of its row."""
        if variable.symbol is not None:
            raise IllFormed(f'the symbol {variable.name} was not drawn; in a claim, use w.real("{variable.name}")')
        marks, bits, rest = self._marks, self._random.getrandbits, 1
        for member in variable.row or (variable,):
            mark = marks[member.serial] = rest % PRIME if variable.row and member is variable.row[-1] else bits(60)
            rest -= mark
        self._first.setdefault(marks[variable.serial], variable)
        self._sides[marks[variable.serial]] = 3


@lru_cache(1024)
def _residue(number: Scalar) -> int:
    return int(number.numerator * pow(int(number.denominator) % PRIME or 1, -1, PRIME) % PRIME)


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

"""Sums of any length, in a normal form: each monomial is summed over the bound letters that it mentions."""

import math
from collections.abc import Hashable

from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.decide.signs import Signs
from verifier.scalars.polynomials import Ring
from verifier.scalars.symbolic import ZERO, Scalar, Symbolic, Variable, power, total
from verifier.tracing.opaque import UNIT, Atom, Bound, Chance, Opaques, OutOfReach, bound_in, is_bound

Factors = list[tuple[Symbolic, int]]


class Sums:
    """Closes sums. `lemmas` collects what is known of the results."""

    def __init__(self, store: Opaques) -> None:
        self._store, self._signs = store, Signs()
        self._closed: dict[Hashable, Variable] = {}
        self.lemmas: list[Fact] = []

    def close(self, summand: Scalar, normalised: bool = True) -> Scalar:
        """The sum of `summand`, with one variable for each sum that cannot be worked out. Equal sums share it."""
        ring = Ring([summand], normalised=normalised)
        top, bottom = ring.quotient(summand)
        if bound_in(divisor := ring.scalar(bottom)):
            raise OutOfReach("a sum over an alphabet has a quotient in it")
        terms = (c * self._monomial([(ring.atoms[i], n) for i, n in powers]) for c, powers in ring.terms(top))
        closed = total(terms) / divisor
        if self._signs.shape(summand):
            self.lemmas.append(logic.compare(">=", closed, ZERO))
        return closed

    def _monomial(self, factors: Factors) -> Scalar:
        while (place := self._unmentioned(factors)) is not None:
            atom = factors.pop(place)[0]
            assert isinstance(atom, Atom)
            if atom.head.semimeasure:
                mass = self._store.numbers(("mass", atom.head.machine), atom.context[: -atom.head.letters], UNIT)[0]
                factors.append((mass, 1))
        inside = [(atom, n) for atom, n in factors if bound_in(atom)]
        outside = math.prod(power(atom, n) for atom, n in factors if not bound_in(atom))
        if not inside:
            return outside
        key = tuple(sorted((atom.serial, n) for atom, n in inside))
        sign = ">=" if all(self._signs.shape(atom) for atom, _ in inside) else ""
        return outside * self._closed.setdefault(key, Variable("sum", sign))

    def _unmentioned(self, factors: Factors) -> int | None:
        """The place of a whole row of probabilities whose letters nothing else mentions. It sums to its mass."""
        for place, (atom, n) in enumerate(factors):
            if n == 1 and isinstance(atom, Atom) and isinstance(atom.head, Chance):
                letters = atom.context[-atom.head.letters :]
                own = all(is_bound(x) and x.head == Bound(atom.head.machine, i) for i, x in enumerate(letters))
                others = bound_in(tuple(other for i, (other, _) in enumerate(factors) if i != place))
                if own and others.isdisjoint(map(id, letters)):
                    return place
        return None

"""A ring in which maxima that differ only in nesting, or by a common non-negative factor, share an atom."""

import math
from functools import reduce

from verifier.scalars.polynomials import Polynomial, Powers, Quotient, Ring
from verifier.scalars.symbolic import Symbolic, Variable


class MaximaRing(Ring):
    """It uses max(m·a, m·b) = m·max(a, b) for m ≥ 0, and max(max(a, b), c) = max(a, b, c).

    An atom then stands for the maximum of its `options`, which need not be the node in `atoms`. So this ring is for
    comparing forms, and not for reading them back.
    """

    def _maximum(self, node: Symbolic, parts: list[Quotient]) -> Quotient:
        if any(bottom is not self.one for _, bottom in parts) or all(top.is_zero() for top, _ in parts):
            return super()._maximum(node, parts)
        options = [option for top, _ in parts for option in self._opened(top)]
        factor = self._common_factor([option for option in options if not option.is_zero()])
        return factor * super()._maximum(node, [(option / factor, self.one) for option in options])[0], self.one

    def _opened(self, option: Polynomial) -> list[Polynomial]:
        if len(option) == 1:
            ((coefficient, powers),) = self.terms(option)
            inner = [(i, n) for i, n in powers if i in self.options]
            if (
                coefficient > 0
                and len(inner) == 1
                and inner[0][1] == 1
                and len(self._signed(powers)) == len(powers) - 1
            ):
                rest, nested = option / self.context.gen(inner[0][0]), self.options[inner[0][0]]
                if all(bottom is self.one for _, bottom in nested):
                    return [rest * top for top, _ in nested]
        return [option]

    def _signed(self, powers: Powers) -> Powers:
        return tuple((i, n) for i, n in powers if isinstance(atom := self.atoms[i], Variable) and atom.sign)

    def _common_factor(self, options: list[Polynomial]) -> Polynomial:
        """The greatest monomial in non-negative variables that divides every option, times a canonical number."""
        ((_, powers),) = self.terms(reduce(lambda a, b: a.gcd(b), (option.term_content() for option in options)))
        size = max(abs(option.leading_coefficient()) for option in options)
        return math.prod((self.context.gen(i) ** n for i, n in self._signed(powers)), start=self.one * size)

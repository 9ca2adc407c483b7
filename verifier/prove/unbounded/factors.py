"""Factors and exact quotients of polynomials in atoms."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from flint import fmpq_mpoly_ctx

from verifier.prove.unbounded.algebra import Atom, Number, Poly
from verifier.scalars.polynomials import from_flint, to_flint


class _Ring:
    def __init__(self, polys: Iterable[Poly]) -> None:
        self._atoms: list[Atom] = sorted({atom for poly in polys for atom in poly.atoms})
        self._width = 8 * (1 + len(self._atoms) // 8)  # FLINT keeps each context for good
        self._context = fmpq_mpoly_ctx.get(("x", self._width), "lex")

    def into(self, poly: Poly) -> Any:
        spare = (0,) * (self._width - len(self._atoms))
        return self._context.from_dict({(*map(m.count, self._atoms), *spare): to_flint(c) for m, c in poly.items()})

    def back(self, polynomial: Any) -> Poly:
        return Poly(
            (tuple(atom for atom, n in zip(self._atoms, powers, strict=False) for _ in range(n)), from_flint(c))
            for powers, c in polynomial.terms()
        )


def factorised(poly: Poly) -> tuple[Number, list[Poly]]:
    """A number and irreducible factors, with repeats. Each is positive where its atoms are small and positive."""
    ring = _Ring([poly])
    content, powers = ring.into(poly).factor()
    number, factors = from_flint(content), list[Poly]()
    for polynomial, count in powers:
        factor = ring.back(polynomial)
        sign = 1 if factor[min(factor, key=lambda monomial: (len(monomial), monomial))] > 0 else -1
        number, factors = number * sign**count, factors + [factor.scaled(sign)] * count
    return number, factors


def quotient(dividend: Poly, divisor: Poly) -> Poly | None:
    """The quotient, if there is no remainder."""
    ring = _Ring([dividend, divisor])
    whole, rest = divmod(ring.into(dividend), ring.into(divisor))
    return None if rest else ring.back(whole)

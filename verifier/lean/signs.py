"""Lean proofs of the signs of products and sums, from those of their parts."""

from typing import NamedTuple

POSITIVE, ZERO, NONNEGATIVE = "pos", "zero", "nonneg"


class Signed(NamedTuple):
    """A Lean proof that some number is positive, zero or not negative."""

    sign: str
    proof: str

    @property
    def weakened(self) -> str:
        """A proof that it is not negative."""
        return self.proof if self.sign == NONNEGATIVE else f"(nonneg_of_{self.sign} {self.proof})"


def product(factors: list[Signed]) -> Signed:
    """The sign of a product."""
    first, *rest = sorted(factors, key=lambda x: x.sign != ZERO) or [Signed(POSITIVE, "(one_pos (K := K))")]
    for factor in rest:
        if first.sign == ZERO:
            first = Signed(ZERO, f"(zero_times {first.proof} {factor.weakened})")
        elif first.sign == factor.sign == POSITIVE:
            first = Signed(POSITIVE, f"(mul_pos {first.proof} {factor.proof})")
        else:
            first = Signed(NONNEGATIVE, f"(mul_nonneg {first.weakened} {factor.weakened})")
    return first


def total(terms: list[Signed]) -> Signed:
    """The sign of a sum."""
    if len(terms) < 2:
        return terms[0] if terms else Signed(ZERO, "(rfl : (0 : K) = 0)")
    x, y = sorted((total(terms[: len(terms) // 2]), total(terms[len(terms) // 2 :])), key=lambda x: x.sign != POSITIVE)
    if x.sign == y.sign == ZERO:
        return Signed(ZERO, f"(add_zeros {x.proof} {y.proof})")
    if x.sign == POSITIVE:
        return Signed(POSITIVE, f"(add_pos {x.proof} {y.weakened})")
    return Signed(NONNEGATIVE, f"(add_nonneg {x.weakened} {y.weakened})")

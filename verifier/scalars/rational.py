"""Exact rational numbers. They are gmpy2's, which has no types of its own; `rational.pyi` gives them."""

from gmpy2 import mpq as Rational

__all__ = ["Rational"]

"""Exact numbers, symbols, polynomials and linear systems: the only room that knows FLINT, z3 or a float."""

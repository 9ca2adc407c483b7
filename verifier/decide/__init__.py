"""Deciding formulas of scalars: identities, signs and z3."""

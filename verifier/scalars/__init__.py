"""Exact numbers, unexpanded expressions over variables, and their normal forms."""

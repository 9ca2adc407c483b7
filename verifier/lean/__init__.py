"""Statements, certificates and witnesses as a Lean 4 project, and what Lean's kernel makes of them."""

"""A certificate's proof as a person would write it. Nothing is searched for, and no verdict depends on it.

`walk` follows the steps and decides what to tell, `chains` orders the terms of a sum into links, `tidy` merges normal
forms again, `glossary` names and defines the symbols, and `reasons` says why each link holds.
"""

from verifier.prove.written.walk import argument

__all__ = ["argument"]

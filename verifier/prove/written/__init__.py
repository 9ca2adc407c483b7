"""A certificate's proof as a person would write it. Nothing is searched for, and no verdict depends on it.

`walk` follows the steps, and `outline` decides which to tell. `sums` and `chains` order the terms of a sum into links,
`tidy` merges normal forms again, `glossary` and `meanings` name and define the symbols, and `page` holds the lines.
"""

from verifier.prove.written.walk import argument

__all__ = ["argument"]

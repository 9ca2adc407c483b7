"""One form for each value that a user gives to a drawn function, to `same` or as an outcome, however it is written."""

import numbers
import re
from contextlib import suppress
from operator import is_
from typing import Any, cast

from verifier.core.history import History
from verifier.errors import IllFormed
from verifier.scalars.conversion import NUMBER
from verifier.scalars.symbolic import exact

_LEADING_ZERO = re.compile(r"0\d")
"""Text such as "01" may be a string of bits, and is another thing than "1"."""
NUMERAL_COMPARED = 'a number is compared with text such as "1/2", which Python leaves as text; use a Fraction'


def is_numeral(given: object) -> bool:
    """Whether `given` is text that writes a number."""
    return isinstance(given, str) and bool(NUMBER.fullmatch(given.strip())) and not _LEADING_ZERO.match(given)


def canonical(given: object) -> object:
    """`given`, with every number in it exact, however it was written, and a tuple for each list."""
    if isinstance(given, int):
        return given
    if isinstance(given, History):  # its rewards are exact already
        has_text = not all(isinstance(x, int | None) for step in given for x in step[:2])
        steps: Any = tuple(map(canonical, given)) if has_text else ()
        opening = canonical(given.opening)
        return given if all(map(is_, steps, given)) and opening is given.opening else History(steps or given, opening)
    if type(given) is dict:
        return {canonical(key): canonical(part) for key, part in given.items()}
    if type(given) in (set, frozenset):
        return frozenset(map(canonical, cast(Any, given)))
    if isinstance(given, tuple | list):
        parts = tuple(map(canonical, given))
        return given if isinstance(given, tuple) and all(a is b for a, b in zip(parts, given, strict=True)) else parts
    if is_numeral(given):
        with suppress(IllFormed):
            return exact(given)
    return exact(given) if isinstance(given, numbers.Real) else given


def by_value(given: object) -> object:
    """`given` as it is now: its lists, sets and dicts are copied."""
    if type(given) in (list, tuple, set):
        return type(given)(map(by_value, given))  # type: ignore[call-arg, call-overload]
    return {key: by_value(part) for key, part in given.items()} if type(given) is dict else given

"""Searches of graphs that are given by a function, within one limit of size."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from verifier.errors import TooLarge

MAX_NODES = 100_000
N = TypeVar("N", bound=Hashable)


def closure(
    roots: Iterable[N], following: Callable[[N], Iterable[N]], what: str, remedy: str, most: int = MAX_NODES
) -> list[N]:
    """All that `roots` lead to, nearest first. `following` is called once for each, in that order."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for child in following(node):
            if child not in seen:
                seen.add(child)
                found.append(child)
        within_limit(len(found), what, remedy, most)
    return found


def within_limit(count: int, what: str, remedy: str, most: int = MAX_NODES) -> None:
    """Refuse a `count` that is past the limit."""
    if count > most:
        raise TooLarge(f"there are more than {most} {what}; {remedy}")

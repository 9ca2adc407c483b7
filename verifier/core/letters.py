"""Alphabets, and the short text for a state, an action or an observation."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

from verifier.core.frozen.callbacks import note_letter
from verifier.core.history import BLANK
from verifier.core.recipe import Made
from verifier.errors import IllFormed
from verifier.scalars.tape import Sealed

UNNAMED = "<object>"
"""The label of what Python prints by its address."""


def label(thing: Any) -> str:
    """A state, action, observation or memory as short text, the same on every run."""
    if isinstance(thing, Sealed):
        return "?"
    if isinstance(thing, tuple):
        return f"({', '.join(map(label, thing))})"
    if isinstance(thing, frozenset):
        return f"{{{', '.join(sorted(map(label, thing)))}}}"
    if isinstance(thing, Made):
        return thing.recipe.name
    text = "_" if thing is BLANK else str(thing)
    return UNNAMED if " at 0x" in text and not isinstance(thing, str) else text


def in_order(things: Iterable[object], name: Callable[[Any], str] | None = None) -> tuple[Any, ...]:
    """`things` as a tuple. A set is sorted by value or else by name, so that it has one order on every run."""
    if isinstance(things, numbers.Number):
        raise IllFormed(f"letters or options are given as a list, such as range(2), and not as the number {things}")
    if not isinstance(things, set | frozenset):
        return tuple(things)
    if all(isinstance(thing, numbers.Rational) for thing in things):
        return tuple(sorted(things))
    by_label = {(name or label)(thing): thing for thing in things}
    if len(by_label) < len(things):
        raise IllFormed("a set whose members have the same name has no order; give a list")
    return tuple(by_label[text] for text in sorted(by_label))


def alphabet(letters: Iterable[object]) -> Any:
    """The distinct `letters` as a tuple. An alphabet that stands for all alphabets passes through."""
    if isinstance(letters, Sealed):
        return letters
    listed = letters if isinstance(letters, tuple) else in_order(letters)
    if not listed or len(set(listed)) < len(listed):
        raise IllFormed("an alphabet must have at least one letter, and none twice")
    note_letter(listed)
    return listed


class Coded(tuple[Any, ...]):
    """An alphabet that a number of bits determines: everything that has a code of that length."""

    def __contains__(self, letter: object) -> bool:
        return (isinstance(letter, Sealed) and letter._is_among(self)) or super().__contains__(letter)


BITS = Coded((0, 1))
"""The actions of an environment that takes them one bit at a time."""


class ExactRewards(Coded):
    """All the rewards from 0 to 1 that have a code b₀.b₁b₂… of some number of bits, in increasing order."""


class BitStrings(Coded):
    """All the tuples of some number of bits, in counting order."""

    def __contains__(self, letter: object) -> bool:
        if type(letter) is not tuple:
            return super().__contains__(letter)
        return len(letter) == len(self[0]) and all(bit in BITS for bit in letter)

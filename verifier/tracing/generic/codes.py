"""Alphabets of codes, with a stand-in for each bit. A statement then grows with the bits, and not with the letters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from verifier.core.history import make_step
from verifier.core.letters import BITS
from verifier.core.recipe import Recipe
from verifier.scalars.symbolic import ONE, ZERO, total
from verifier.tracing.generic.builder import Builder
from verifier.tracing.generic.forks import Way
from verifier.tracing.generic.histories import AnyHistory, Block, Image, domain_of, letters
from verifier.tracing.generic.logic import Tree
from verifier.tracing.generic.reals import Real
from verifier.tracing.generic.stand_ins import Domain, Letter, Opaque, real_term

CODES = "codes"
"""Among the kinds of alphabet that are listed, it says that no code is taken bit by bit."""
DIGITS = "digits"
LEAST_ACTION_BITS, LEAST_REWARD_BITS = 3, 5


class Spelt(Real):
    """The reward b₀.b₁b₂…, with its `bits`."""

    __slots__ = ("bits",)

    def __init__(self, bits: Sequence[Real]) -> None:
        super().__init__(real_term(total(bit / 2**place for place, bit in enumerate(bits))), noun="a reward")
        self.bits = tuple(bits)


class RewardCodes(Opaque):
    """The rewards with an exact code of `width` bits, as a part of all the strings of so many digits from any set.

    That covers more than it must: the digits may be 0 and 1, and a code above 1 may have probability 0. So it serves
    for what a drawn environment pays and for what a drawn history holds, and refuses every other use.
    """

    _noun = "the set of rewards with exact codes"
    domain = None

    def __init__(self, builder: Builder, width: int) -> None:
        self.columns = (builder.set(DIGITS, "B", (ZERO, ONE), unit=True),) * width
        self.term = "make", CODES, str(width)


def columns(alphabets: Iterable[object]) -> list[Any]:
    """`alphabets`, with one for each digit in place of a set of reward codes."""
    return [x for one in alphabets for x in (one.columns if isinstance(one, RewardCodes) else (one,))]


def joined(alphabets: Iterable[Any], parts: Iterable[Any]) -> tuple[object, ...]:
    """A letter from each of `alphabets`, given one from each of their `columns`."""
    rest = iter(parts)
    return tuple(
        Spelt(list(islice(rest, len(one.columns)))) if isinstance(one, RewardCodes) else next(rest) for one in alphabets
    )


def bit(term: Tree, name: str = "b") -> Letter:
    """One bit of an action."""
    letter = Letter(term, Domain.of(BITS), "a bit")
    letter.recipe = Recipe(name)
    return letter


def histories(
    builder: Builder, name: str, alphabets: Sequence[Any], width: int
) -> tuple[Tree, Callable[[Tree], AnyHistory]]:
    """A domain of histories with a part for each bit, and its stand-ins. `width` is that of an action, or 0."""
    others = alphabets[bool(width) :]

    def element(term: Tree) -> AnyHistory:
        bits, blocks = tuple(bit(builder.variable("b", Domain.of(BITS))) for _ in range(width)), []
        for parts in letters(builder, columns(others), "aor"[bool(width) :].ljust(len(columns(others)), "r")):
            step = make_step(*[bits] * bool(width), *joined(others, parts))
            blocks.append(Block((*bits, *parts), [Way({}, (step,))]))
        return AnyHistory(Image(builder, term, builder.variable("h"), blocks, "joined"), (), Recipe(name))

    return ("history", *(domain_of(x).term for x in (*[BITS] * width, *columns(others)))), element

"""An action chosen over d steps, one bit a step, with the history map g that goes with it."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from verifier.constructions.rules import WAIT, Outcome, Transformed
from verifier.core.aliases import Action, Memory
from verifier.core.environment import Environment
from verifier.core.frozen import freeze
from verifier.core.history import History, HistoryLike, Step, as_history
from verifier.core.letters import BITS, BitStrings, in_order, label
from verifier.core.policy import Choices, Policy, require_drawn_from
from verifier.core.recipe import construction
from verifier.errors import IllFormed
from verifier.scalars.symbolic import ONE, ZERO, Scalar, is_nil

Bits = tuple[int, ...]


def bit_strings(d: int) -> tuple[Bits, ...]:
    """The 2ᵈ strings of `d` bits, in counting order."""
    return BitStrings(product((0, 1), repeat=d))


class _OwnCodes(dict[Bits, Bits]):
    """The code book of the strings of bits themselves. Nothing is looked up, so the bits may be stand-ins."""

    def __init__(self, strings: BitStrings) -> None:
        super().__init__(zip(strings, strings, strict=True))
        self._strings = strings

    def __contains__(self, bits: object) -> bool:
        return bits in self._strings

    def __getitem__(self, bits: Bits) -> Bits:
        return bits if bits in self else super().__getitem__(bits)


def code_book(letters: Iterable[object]) -> dict[Hashable, Bits]:
    """Each letter's place in binary, in as few bits as will do, and at least one."""
    listed = in_order(letters)
    return dict(zip(listed, bit_strings(max(1, (len(listed) - 1).bit_length())), strict=False))


def action_codes(actions: Iterable[Action]) -> dict[Any, Bits]:
    """The code book of `actions`, in which every string of bits must name one."""
    book = _OwnCodes(actions) if isinstance(actions, BitStrings) else code_book(actions)
    if len(book) < 2 or len(book) & (len(book) - 1):
        raise IllFormed(f"action bits need 2, 4, 8, … actions, and there are {len(book)}; add copies of one")
    return book


@construction
def action_bits(
    source: Environment, blank: Hashable = 0, decode: Callable[[Bits], Hashable] | None = None
) -> Environment:
    """The actions are 0 and 1. Until it has an action's last bit, it shows `blank` and pays 0.

    The bits give the action's place among the source's, unless `decode` reads them otherwise.
    """
    book = action_codes(source.actions)
    named = book if isinstance(book, _OwnCodes) else {bits: action for action, bits in book.items()}
    d, read = len(next(iter(named))), freeze(decode) or named.__getitem__

    def buffer(b: Outcome) -> Iterator[Outcome]:
        bits = (*b.memory, b.action)
        yield b.but(memory=()) if len(bits) == d else b.but(observation=blank, memory=bits)

    def ask(bits: Bits, bit: int) -> Any:
        return read((*bits, bit)) if len(bits) == d - 1 else WAIT

    return Transformed(source, buffer, memory=(), ask=ask, actions=BITS, transparent=True)


def _spell(book: dict[Hashable, Bits], blank: object, action: Action, *percept: object) -> list[Step]:
    if action not in book:
        raise IllFormed(f"there is no action {label(action)}")
    *first, last = book[action]
    return [*(Step(bit, blank, ZERO) for bit in first), Step(last, *percept)]


def g(history: HistoryLike, actions: Sequence[Action], blank: Hashable = 0) -> History:
    """`history`, with each of its `actions` spelt out in bits."""
    book = action_codes(actions)
    return as_history(history).map(lambda step: _spell(book, blank, *step), "g")


@construction
def whole_actions(policy: Policy, actions: Sequence[Action], blank: Hashable = 0) -> Policy:
    """The policy over `actions` that `policy`, which chooses bits, amounts to."""
    book = action_codes(actions)
    require_drawn_from(policy, BITS)

    def memories(memory: Memory, *step: Hashable) -> list[Any]:
        visited = [memory]
        for bit_step in _spell(book, blank, *step):
            visited.append(policy.update(visited[-1], *bit_step))
        return visited

    def share(memory: Memory, bit: int) -> Scalar:
        choices = policy.act(memory)
        if others := [action for action, _ in choices if action not in BITS]:
            raise IllFormed(f"whole_actions takes a policy that chooses bits, and this one chose {label(others[0])}")
        return dict(choices).get(bit, ZERO)

    def act(memory: Memory) -> Choices:
        chances = []
        for action, bits in book.items():
            before = memories(memory, action, blank, ZERO)
            shares = (share(at, b) for at, b in zip(before, bits, strict=False))
            chances.append(math.prod(shares, start=ONE))
        return Choices((action, chance) for action, chance in zip(book, chances, strict=True) if not is_nil(chance))

    return Policy(act, lambda *given: memories(*given)[-1], policy.start)

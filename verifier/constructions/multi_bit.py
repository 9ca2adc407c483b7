"""A reward spelt out over d steps, one bit a step, with the history map ψ and the discount γ′ that go with it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from verifier.constructions.rules import WAIT, Outcome, Transformed, alike
from verifier.core.discount import Discount, DiscountLike, as_discount
from verifier.core.environment import Environment
from verifier.core.frozen import freeze
from verifier.core.history import History, HistoryLike, Step, as_history
from verifier.core.letters import ExactRewards
from verifier.core.policy import Policy, as_policy
from verifier.core.recipe import construction
from verifier.errors import IllFormed
from verifier.scalars.symbolic import ONE, Scalar, exact, total


def exact_rewards(d: int) -> tuple[Scalar, ...]:
    """The rewards in [0, 1] that have a code b₀.b₁b₂… of `d` bits."""
    return ExactRewards(ONE * k / 2 ** (d - 1) for k in range(2 ** (d - 1) + 1))


def digits(reward: Any, d: int) -> tuple[int, ...]:
    """The `d` bits b₀.b₁b₂… of `reward`."""
    if hasattr(type(reward), "bits") and len(reward.bits) == d:  # it stands for any reward with such a code
        return tuple(reward.bits)
    scaled = exact(reward) * 2 ** (d - 1)
    if not 0 <= scaled < 2**d or scaled.denominator != 1:
        raise IllFormed(f"the reward {reward} has no exact code of {d} bits")
    return tuple(int(scaled) >> place & 1 for place in reversed(range(d)))


@construction
def multi_bit(source: Environment, d: int, code: Callable[[Any, int], Sequence[int]] = digits) -> Environment:
    """A block of `d` steps for each step of `source`. It repeats the observation, and pays the bits `code(reward, d)`.

    The source gets the block's first action; the others do nothing.
    """
    code = freeze(code)

    def pay_next_bit(b: Outcome) -> Iterator[Outcome]:
        observation, bit, *rest = b.memory or (b.observation, *code(b.reward, d))
        if not b.memory and len(rest) != d - 1:
            raise IllFormed(f"the code of multi_bit gives {len(rest) + 1} bits for a block of {d} steps")
        yield b.but(observation=observation, reward=bit, memory=(observation, *rest) if rest else ())

    return Transformed(source, pay_next_bit, memory=(), ask=lambda queue, action: WAIT if queue else action)


def read_block(*block: Step) -> list[Step]:
    """The step of the source that a block stands for."""
    if not all(alike(step.observation, block[0].observation) for step in block):
        raise IllFormed("ψ is undefined where the observation changes inside a block")
    return _first_of_block(*block)


def _first_of_block(*block: Step) -> list[Step]:
    """The first action and observation of a block, with the reward that its bits spell."""
    return [block[0]._replace(reward=total(step.reward / 2**j for j, step in enumerate(block)))]


def psi(history: History, d: int) -> History:
    """The history of the source that a history of whole blocks stands for."""
    return as_history(history).map(read_block, "psi", width=d)


def spelt(history: HistoryLike, d: int, idle: Callable[[], object]) -> History:
    """A history that ψ maps to `history`. `idle()` gives each action inside a block."""

    def spell(step: Step) -> list[Step]:
        return [Step(idle() if j else step.action, step.observation, b) for j, b in enumerate(digits(step.reward, d))]

    return as_history(history).map(spell, "spelt")


@construction
def bit_weights(gamma: DiscountLike, d: int) -> Discount:
    """γ′(dn + j) = γ(n)·2⁻ʲ, with time from 0: the bits of a block then add up to the reward."""
    discount = as_discount(gamma)

    def terms(time: Any, age: Any) -> tuple[Scalar, Scalar]:
        block, j = divmod(time, d)
        now, later = discount.terms(block, divmod(age, d)[0])
        return now / 2**j, later if j == d - 1 else ONE

    return Discount(terms, ages=discount.ages)


def in_blocks(policy: Policy, idle: Policy, widths: Sequence[int], read: Callable[..., list[Step]]) -> Policy:
    """`policy` acts at the start of each block, on the blocks so far as `read` gives them; `idle` acts inside one.

    The blocks' widths go round `widths`.
    """
    policy, idle = as_policy(policy), as_policy(idle)

    def update(memory: Any, *step: Hashable) -> Any:
        outer, inner, turn, block = memory
        block = (*block, Step(*step))
        if len(block) == widths[turn]:
            outer, turn, block = policy.update(outer, *read(*block)[0]), (turn + 1) % len(widths), ()
        return outer, idle.update(inner, *step), turn, block

    blocks = Policy(
        lambda memory: idle.act(memory[1]) if memory[3] else policy.act(memory[0]),
        update,
        lambda opening: (policy.start(opening), idle.start(opening), 0, ()),
    )
    blocks.drawn_from = policy.drawn_from or idle.drawn_from
    return blocks


@construction
def through_psi(policy: Policy, idle: Policy, d: int) -> Policy:
    """At a block's start, `policy` on ψ of the history. Inside a block, `idle` on the whole history."""
    return in_blocks(policy, idle, (d,), _first_of_block)

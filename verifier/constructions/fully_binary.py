"""An environment whose actions, observations and rewards are all single bits."""

from collections.abc import Iterable, Iterator
from typing import Any

from verifier.constructions.action_bits import action_codes, code_book
from verifier.constructions.multi_bit import in_blocks
from verifier.constructions.rules import WAIT, Outcome, Transformed
from verifier.constructions.single_bit import channel
from verifier.core.aliases import Observation
from verifier.core.environment import Environment
from verifier.core.history import Step
from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.scalars.symbolic import ZERO, exact


class FullyBinary:
    """The all-bits form of `source`, as `environment`. One step of the source takes `steps` steps.

    The agent spells its action. From the last of those steps on, it is shown the bits of the observation and then of
    the reward, as observations. One more step pays a bit whose mean is the reward. Every other step pays 0.
    """

    def __init__(self, source: Environment, observations: Iterable[Observation], rewards: Iterable[object]) -> None:
        self._actions = {bits: action for action, bits in action_codes(source.actions).items()}
        seen, paid = code_book(observations), code_book(map(exact, rewards))
        self._codes = {(o, r): (*seen[o], *paid[r]) for o in seen for r in paid}
        self._percepts = {bits: percept for percept, bits in self._codes.items()}
        self._action_width, self._percept_width = len(next(iter(self._actions))), len(next(iter(self._percepts)))
        self.steps = self._action_width + self._percept_width
        spelling = Transformed(source, self._rule, memory=((), ()), ask=self._ask, actions=(0, 1))
        self.environment = channel(spelling)
        self.environment.recipe = Recipe("fully_binary", (source,))

    def _ask(self, memory: Any, bit: int) -> object:
        bits, queue = memory
        return WAIT if queue or len(bits) < self._action_width - 1 else self._actions[(*bits, bit)]

    def _rule(self, b: Outcome) -> Iterator[Outcome]:
        bits, queue = b.memory
        if not queue and len(bits) < self._action_width - 1:
            yield b.but(observation=0, memory=((*bits, b.action), ()))
            return
        if not queue and (b.observation, b.shown) not in self._codes:
            raise IllFormed(f"the percept {label((b.observation, b.shown))} is not among those that were listed")
        (bit, reward), *rest = queue or (*((x, ZERO) for x in self._codes[b.observation, b.shown]), (0, b.reward))
        yield b.but(observation=bit, reward=reward, memory=((), tuple(rest)))

    def policy(self, bitwise: Policy, idle: Policy) -> Policy:
        """`bitwise`, a policy for `action_bits(source)`, run here. `idle` acts while a percept is spelt."""

        def read(first: Step, *rest: Step) -> list[Step]:
            bits = tuple(step.observation for step in (first, *rest))[:-1]
            return [Step(first.action, *self._percepts[bits]) if rest else first]

        made = in_blocks(bitwise, idle, (*[1] * (self._action_width - 1), self._percept_width + 1), read)
        made.recipe = Recipe("fully_binary", (bitwise, idle))
        return made

"""An agent is a decision function applied to what a hypothesis-generating function gives (Section 2.2)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from verifier.core.aliases import Memory, Observation
from verifier.core.discount import DiscountLike, as_discount
from verifier.core.environment import Environment
from verifier.core.frozen import freeze_together
from verifier.core.history import ANY, BLANK, History, HistoryLike, as_history
from verifier.core.letters import in_order, label
from verifier.core.policy import Policy
from verifier.core.value import optimal_actions
from verifier.errors import IllFormed, InputError
from verifier.scalars.symbolic import ONE, Scalar, is_number

TieBreak = str | Callable[[tuple[Any, ...]], Any]
TIE_BREAKS: dict[str, Callable[[tuple[Any, ...]], Any]] = {
    "first": itemgetter(0),
    "last": itemgetter(-1),
    "uniform": lambda ties: dict.fromkeys(ties, ONE / len(ties)),
}


class Decision(NamedTuple):
    """All the `actions` that are equally good, and their `value`. Unless `exact`, that is only an upper bound."""

    actions: tuple[Any, ...]
    value: Scalar | None = None
    method: str | None = None
    exact: bool = True

    @staticmethod
    def best(worth: Mapping[Any, Scalar], method: str) -> Decision:
        """The actions of the greatest `worth`."""
        if not all(map(is_number, worth.values())):
            raise InputError("which actions are best depends on the symbols; give them values")
        top = max(worth.values())
        return Decision(tuple(action for action, q in worth.items() if q == top), top, method)


class Hypotheses(NamedTuple):
    """A hypothesis-generating function, as a machine with the `start` and `update` of a policy.

    `generate(memory)` is the class of environments, conditioned on the history so far.
    """

    start: Callable[[Any], Any]
    update: Callable[[Any, Any, Any, Any], Any]
    generate: Callable[[Any], Any] = lambda memory: memory


class Agent(Policy):
    """The policy a = f(G(h)). `decide(class)` gives a `Decision`, or just the actions that tie.

    `tie_break` is "first", "last" or "uniform", or a function from the ties to one of them or to a distribution.
    """

    def __init__(
        self,
        decide: Callable[[Any], Decision | Iterable[Any]],
        hypotheses: Hypotheses,
        tie_break: TieBreak = "first",
        *,
        name: str = "agent",
    ) -> None:
        if not callable(tie_break) and tie_break not in TIE_BREAKS:
            raise InputError(f"there is no tie-break {tie_break!r}; give a function or one of {', '.join(TIE_BREAKS)}")
        decide, tie_break, *functions = freeze_together(decide, tie_break, *hypotheses)
        hypotheses = Hypotheses(*functions)
        super().__init__(self._choose, hypotheses.update, hypotheses.start, name=name)
        self.decide, self.hypotheses = decide, hypotheses
        self._pick = tie_break if callable(tie_break) else TIE_BREAKS[tie_break]
        self._decisions: dict[Memory, Decision] = {}

    def decision(self, memory: Memory) -> Decision:
        """What the decision function makes of the class at `memory`."""
        if (made := self._decisions.get(memory)) is None:
            given = self.decide(self.hypotheses.generate(memory))
            if isinstance(given, str | Mapping):
                raise IllFormed(f"the decision function of {self.recipe.name} must give a list of the actions that tie")
            if not isinstance(given, Decision):
                given = Decision(in_order(given))
            if not given.actions:
                raise IllFormed(f"the decision function of {self.recipe.name} gave no action")
            made = self._decisions[memory] = given
        return made

    def _choose(self, memory: Memory) -> object:
        ties = self.decision(memory).actions
        chosen = self._pick(ties)
        if any(action not in ties for action in (chosen if isinstance(chosen, Mapping) else [chosen])):
            raise IllFormed(f"the tie-break of {self.recipe.name} chose an action that is not among {label(ties)}")
        return chosen

    def memory(self, history: HistoryLike = ()) -> Any:
        """The memory after `history`."""
        steps = as_history(history)
        memory = self.start(BLANK if steps.opening is ANY else steps.opening)
        for step in steps:
            memory = self.update(memory, *step)
        return memory

    def after(self, history: HistoryLike = ()) -> Decision:
        """The decision after `history`."""
        return self.decision(self.memory(history))

    def breaking(self, tie_break: TieBreak) -> Agent:
        """The same agent with another tie-break. The two share their plans."""
        other = Agent(self.decide, self.hypotheses, tie_break, name=self.recipe.name)
        other._decisions = self._decisions
        return other


def aixi(mixture: Environment, discount: DiscountLike, horizon: int, *, tie_break: TieBreak = "first") -> Agent:
    """The Bayes-optimal agent for `mixture`, with a life of `horizon` rewards. Its memory is the history until then."""
    weights = as_discount(discount)
    if not isinstance(horizon, int) or horizon < 1:
        raise InputError("AIXI needs a horizon: a whole number, at least 1")
    openings = list(dict.fromkeys(start.observation for start in mixture.start))

    def start(opening: Observation) -> tuple[Any, ...]:
        if len(openings) != 1 and opening not in openings:
            raise IllFormed(f"no member of {mixture.recipe.name} opens with the observation {label(opening)}")
        return (opening if len(openings) > 1 else openings[0],)

    def update(memory: tuple[object, ...], *step: object) -> tuple[Any, ...]:
        return (*memory, step) if 0 < len(memory) < horizon else ()

    def decide(memory: tuple[Any, ...]) -> Iterable[Any]:
        if not memory:
            return mixture.actions
        best = optimal_actions(mixture, weights, horizon, History(memory[1:], memory[0]))
        return best.get(memory[0], mixture.actions)

    return Agent(decide, Hypotheses(start, update), tie_break, name="AIXI")

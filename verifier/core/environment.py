"""The one model of an environment: a weighted machine with hidden states, from which mass may be missing."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from verifier.core.aliases import Action, State
from verifier.core.frozen import follow_states, freeze_together
from verifier.core.frozen.equals import Letters
from verifier.core.history import BLANK
from verifier.core.letters import alphabet, label
from verifier.core.recipe import Cache, Made
from verifier.core.weights import check_row, exact_row, note_listing
from verifier.errors import IllFormed
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, exact, is_nil, is_number


class Branch(NamedTuple):
    """One outcome of a step. `reward` is paid; `shown` is what the agent sees of it."""

    observation: Any
    reward: Scalar
    probability: Scalar
    state: Any
    shown: Any


class Start(NamedTuple):
    """A start state, its weight, and what the agent sees on starting there."""

    state: Any
    weight: Scalar
    observation: Any = BLANK


After = Callable[[Any, Any, Any, Any], Any]

make_branch: Callable[[tuple[Any, ...]], Branch] = partial(tuple.__new__, Branch)
"""`Branch(*fields)`, at half the cost."""
_probability = attrgetter("probability")
_ratio = lru_cache(4096)(Rational)
_SYMBOLIC_ROWS = Cache[tuple[Hashable, Hashable], tuple[Branch, ...]]("rows that show a symbolic reward")


def as_scalar(given: object) -> Scalar:
    """`exact`, with a short cut for the few small fractions that a large table repeats."""
    return _ratio(*given.as_integer_ratio()) if type(given) is Fraction else exact(given)


def _successors(row: object) -> list[object]:
    return [state for branch in row for state in branch[3:4]] if isinstance(row, list | tuple) else []


class Environment(Made):
    """A machine with `actions`, `start` weights over states, and a `step`.

    `start` maps states to weights, or lists (state, weight, first observation). `step(state, action)` yields branches
    (observation, reward, probability, next state), with the reward shown as a fifth item if it is not the one paid.
    Every row is checked when it is first used: exact numbers, no negative probability, mass at most 1. A `signed`
    kernel skips the last two checks; it is for stating a faulty construction.

    `after(state, action, observation, shown)` is set where the state is a function of the visible history. It then
    also answers for percepts of probability 0.
    """

    after: After | None = None

    def __init__(
        self,
        actions: Iterable[Action],
        start: Mapping[Any, object] | Iterable[Sequence[Any]],
        step: Callable[[Any, Any], Iterable[Sequence[Any]]],
        *,
        name: str = "mu",
        signed: bool = False,
    ) -> None:
        super().__init__(name)
        self.actions: tuple[Any, ...] = alphabet(actions)
        self.signed = signed
        self._rows: dict[tuple[Any, Any], tuple[Branch, ...]] = {}
        self._checked: set[tuple[object, ...]] = set()
        if isinstance(start, str) or not isinstance(start, Iterable):
            raise IllFormed(f"the start of {name} maps states to weights, as in {{{start!r}: 1}}")
        starts = [Start(*entry) for entry in (start.items() if isinstance(start, Mapping) else start)]
        weights = exact_row([entry.weight for entry in starts], lambda: f"the start of {name}", signed)
        self._start = tuple(
            Start(s.state, w, s.observation) for s, w in zip(starts, weights, strict=True) if not is_nil(w)
        )
        (self._step,) = freeze_together(step, holding=(self.actions, self._start))
        follow_states(self._step, (entry.state for entry in self._start), given=_successors)
        self._shown, self._own_actions = Letters(), dict[Action, Action]()
        for entry in self._start if tape.may_hash() else ():
            self._shown.meet(entry.observation)

    def leads_to(self) -> tuple[object, ...]:
        """What a function that holds this environment can reach without asking it."""
        return (vars(self).get("actions"),)

    @property
    def start(self) -> tuple[Start, ...]:
        """The start states, without those whose weight is the number 0."""
        note_listing((entry.weight for entry in self._start), self._start)
        return self._start

    def allowed(self, state: State) -> tuple[Any, ...]:
        """The actions that an optimum ranges over in `state`. Only an MDP's table may leave some out, or all."""
        return self.actions

    def step(self, state: State, action: Action) -> tuple[Branch, ...]:
        """The checked branches of `action` in `state`, without those whose probability is the number 0."""
        if (row := self._rows.get((state, action))) is None:
            if action not in self.actions:
                raise IllFormed(f"{self.recipe.name} has no action {action!r}")
            row = self._keep(state, action)
            is_plain = (state, action) in self._rows
            if not tape.may_hash():  # the row may rest on one answer to a comparison of stand-ins
                self._rows.pop((state, action), None)
                if self.signed and not all(is_number(branch.probability) for branch in row):
                    tape.concretise(f"the branches of the signed kernel {self.recipe.name} were listed")
            if not is_plain:
                raise IllFormed(
                    f"{self.where(state, action)}: a symbolic reward can be paid but not shown, since the agent"
                    " could not tell it from its equals; show a number, or None"
                )
        if tape.is_recording():
            note_listing(map(_probability, row), row)
        return row

    def _source_branches(self, state: State, action: Action) -> tuple[Branch, ...]:
        """As `step`, for a construction on this machine. It may be given a symbolic reward to show, and hide it."""
        if "step" in vars(self):  # a subclass of the user's overrides it
            if not tape.may_hash():
                tape.concretise(f"the class of {self.recipe.name} overrides `step`; give Environment a function")
            return tuple(self.step(state, action))
        if not tape.may_hash():
            return self._branches(state, self._own(action))
        key = state, action
        return self._rows.get(key) or _SYMBOLIC_ROWS.of(self).get(key) or self._keep(state, action)

    def _own(self, action: Action) -> Action:
        """The action of the alphabet that equals `action`, since one row serves all that do."""
        if not (tape.may_hash() or (isinstance(self.actions, tuple) and not tape.has_stand_in(action))):
            return action
        if not self._own_actions:
            self._own_actions.update(zip(self.actions, self.actions, strict=True))
        return self._own_actions.get(action, action)

    def _keep(self, state: State, action: Action) -> tuple[Branch, ...]:
        row = self._branches(state, self._own(action))
        for branch in row if tape.may_hash() else ():
            self._shown.meet(branch.observation)
        for branch in row:
            if branch.shown is not BLANK and type(branch.shown) is not Rational:
                return _SYMBOLIC_ROWS.of(self).setdefault((state, action), row)
        return self._rows.setdefault((state, action), row)

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        """As `step`, but worked out afresh and without hashing anything. Constructions override and call this one."""
        row, chances, plain = [], [], True
        try:
            for observation, reward, probability, successor, *shown in self._step(state, action):
                if len(shown) > 1:
                    raise IllFormed("a branch has four items, or five with the reward that is shown")
                paid, chance = as_scalar(reward), as_scalar(probability)
                seen = paid if not shown else BLANK if shown[0] is BLANK else as_scalar(shown[0])
                chances.append(chance)
                if type(chance) is not Rational or chance <= ZERO:
                    plain = False
                    if is_nil(chance):
                        continue
                row.append(make_branch((observation, paid, chance, successor, seen)))
        except IllFormed as error:
            raise IllFormed(f"{self.where(state, action)}: {error}") from error
        if not self.signed and not (plain and sum(chances, ZERO) <= ONE):
            self._check(chances, lambda: self.where(state, action))
        return tuple(row)

    def _check(self, chances: list[Scalar], where: Callable[[], str]) -> None:
        """`check_row`. Outside a proof that means expanding the symbols, which is done once for rows that are alike."""
        if tape.is_recording():
            check_row(chances, where)
        elif (key := tuple([p if is_number(p) else (p.serial,) for p in chances])) not in self._checked:
            check_row(chances, where)
            self._checked.add(key)

    def where(self, state: State, action: Action) -> str:
        """A place in this machine, for an error."""
        return f"{self.recipe.name}, state {label(state)}, action {label(action)}"

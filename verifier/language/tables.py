"""Machines as finite tables: each query is run again on a stand-in that writes down every row that it is asked for."""

from collections.abc import Callable, Hashable
from typing import Any

from verifier.constructions.rules import Derived
from verifier.core.aliases import Action, Memory, Observation, State
from verifier.core.environment import Branch, Environment
from verifier.core.history import ANY, BLANK, History, Step
from verifier.core.letters import UNNAMED, label
from verifier.core.policy import Choices, Policy
from verifier.core.recipe import identity
from verifier.errors import InputError, TooLarge
from verifier.language.display import text, tree
from verifier.language.terms import Formula
from verifier.solvers.systems import all_numbers

MAX_NAME = 48


class NoCertificate(InputError):
    """The formula fails, but not in a way that replay can check."""


class Certified(Formula):
    """A leaf that writes its own part of a witness, so that the witness writer need not know of it."""

    __slots__ = ()

    def written(self, tables: "Tables") -> list[Any]:
        """The formula, as replay reads it."""
        raise NotImplementedError

    def reason(self) -> tuple[Formula, str]:
        """For a reader: a comparison that fails with it, and a sentence on why it fails."""
        raise NotImplementedError


class Names:
    """A distinct short name for each thing."""

    def __init__(self, stem: str, describe: Callable[[Any], str] = label) -> None:
        self._stem, self._describe = stem, describe
        self.given: dict[Hashable, str] = {}
        self._taken: set[str] = set()

    def __call__(self, thing: object) -> str:
        if thing not in self.given:
            name = self._describe(thing)
            if len(name) > MAX_NAME or UNNAMED in name:
                name = f"{self._stem}{len(self.given)}"
            while name in self._taken:
                name += "'"
            self.given[thing] = name
            self._taken.add(name)
        return self.given[thing]


def _state_label(state: State) -> str:
    if isinstance(state, tuple):
        if all(isinstance(step, Step) for step in state):
            return " ".join(map(label, state)) or "ε"
        return f"({', '.join(map(_state_label, state))})"
    return label(state)


def _argument_label(given: object) -> str:
    is_history = isinstance(given, History) or (isinstance(given, tuple) and given and isinstance(given[0], Step))
    return _state_label(given) if is_history else label(given)


def shown(reward: object) -> str | None:
    """A shown reward, for a witness: "_" if it is hidden, and None for any."""
    return None if reward is ANY else "_" if reward is BLANK else str(reward)


def _require_numbers(machine: Environment | Policy, entries: list[Any]) -> None:
    if not all_numbers(entries):
        raise NoCertificate(f"it fails, but {machine.recipe.name} holds a logarithm or an unknown, so has no table")


class EnvironmentTable(Derived):
    """`source`, writing what is asked of it into `table`."""

    def __init__(self, source: Environment, letter: Names, spend: Callable[[int], None]) -> None:
        super().__init__(source.actions, source.start, source.signed)
        _require_numbers(source, [start.weight for start in source.start])
        self._source, self._letter, self.name_state = source, letter, Names("s", _state_label)
        self.table: dict[str, Any] = {
            "label": tree(source),
            "signed": source.signed,
            "actions": list(map(letter, source.actions)),
            "start": [[self.name_state(s.state), str(s.weight), letter(s.observation)] for s in source.start],
            "steps": {},
            "after": None if source.after is None else [],
        }
        self._spend = spend
        self.asked: list[tuple[str, tuple[Any, ...]]] = []
        """The method and the arguments behind each entry of the table."""
        self._afters: set[tuple[str | None, ...]] = set()
        if source.after is not None:
            self.after = self._after

    def allowed(self, state: State) -> tuple[Action, ...]:
        if len(actions := self._source.allowed(state)) < len(self.actions):
            self.table.setdefault("allowed", {})[self.name_state(state)] = list(map(self._letter, actions))
        return actions

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        row, name = self._source.step(state, action), self.name_state
        self._spend(1 + len(row))
        self.asked.append(("step", (state, action)))
        _require_numbers(self._source, [x for branch in row for x in (branch.probability, branch.reward)])
        self.table["steps"].setdefault(name(state), {})[self._letter(action)] = [
            [self._letter(b.observation), str(b.reward), str(b.probability), name(b.state), shown(b.shown)] for b in row
        ]
        return row

    def _after(self, state: State, action: Action, observation: Observation, reward: object) -> object:
        assert self._source.after is not None
        following, name = self._source.after(state, action, observation, reward), self.name_state
        entry = [name(state), self._letter(action), self._letter(observation), shown(reward), name(following)]
        if (key := tuple(entry)) not in self._afters:
            self._afters.add(key)
            self.asked.append(("after", (state, action, observation, reward)))
            self.table["after"].append(entry)
        return following


class PolicyTable(Policy):
    """`source`, writing what is asked of it into `table`."""

    def __init__(self, source: Policy, letter: Names, spend: Callable[[int], None]) -> None:
        name = self.name_memory = Names("z", _state_label)
        table: dict[str, Any] = {"label": tree(source), "start": {}, "act": {}, "update": []}
        updates = set()

        def start(opening: Observation) -> Any:
            table["start"][letter(opening)] = name(memory := source.start(opening))
            return memory

        def act(memory: Memory) -> Choices:
            choices = source.act(memory)
            spend(1)
            _require_numbers(source, [chance for _, chance in choices])
            table["act"][name(memory)] = {letter(a): str(chance) for a, chance in choices}
            return choices

        def update(memory: Memory, action: Action, observation: Observation, reward: Any) -> Any:
            following = source.update(memory, action, observation, reward)
            if (entry := (name(memory), letter(action), letter(observation), shown(reward))) not in updates:
                updates.add(entry)
                table["update"].append([*entry, name(following)])
            return following

        super().__init__(act, update, start)
        self.table = table


class Tables:
    """The machines of one witness. `work` counts what is written of them, up to `most` if that is given."""

    def __init__(self, most: int | None = None) -> None:
        self.work, self._most = 0, most
        self.letter = Names("x", _argument_label)
        self._name = Names("M", lambda machine: text(tree(machine)))
        self._firsts: dict[int, object] = {}
        self.environments: dict[Environment, EnvironmentTable] = {}
        self.policies: dict[Policy, PolicyTable] = {}

    def spend(self, work: int) -> None:
        """Count `work`."""
        self.work += work
        if self._most is not None and self.work > self._most:
            raise TooLarge("the tables are too large")

    def name(self, machine: Environment | Policy) -> str:
        """What the witness calls `machine`."""
        return self._name(self._first(machine))

    def _first(self, machine: Any) -> Any:
        """A construction gives another object at each call, and all of them share one table."""
        return self._firsts.setdefault(identity(machine), machine)

    def environment(self, source: Environment) -> EnvironmentTable:
        """The stand-in for `source`."""
        if (source := self._first(source)) not in self.environments:
            self.environments[source] = EnvironmentTable(source, self.letter, self.spend)
        return self.environments[source]

    def policy(self, source: Policy) -> PolicyTable:
        """The stand-in for `source`."""
        if source not in self.policies:
            self.policies[source] = PolicyTable(source, self.letter, self.spend)
        return self.policies[source]

    def optional(self, letter: object) -> str | None:
        """The name of an action or observation; None for any."""
        return None if letter is ANY else self.letter(letter)

    def step(self, step: Step) -> list[str | None]:
        """A step, for a witness."""
        return [self.letter(step.action), self.optional(step.observation), shown(step.reward)]

    def history(self, history: History) -> dict[str, Any]:
        """A history, for a witness."""
        self.spend(len(history))
        return {"opening": self.optional(history.opening), "history": list(map(self.step, history))}

    def document(self) -> dict[str, Any]:
        """Every table, by name."""
        return {
            "environments": {self.name(source): made.table for source, made in self.environments.items()},
            "policies": {self.name(source): made.table for source, made in self.policies.items()},
        }

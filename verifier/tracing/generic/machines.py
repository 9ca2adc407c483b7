"""The one-step rules of environments and policies, as clauses.

A machine is run on stand-ins from its start, until no step leads to a state of a new shape. Each shape is a *mode*: a
constructor whose arguments are the stand-ins in the state. Each mode and pattern of inputs gives one clause.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from verifier.constructions.rules import alike
from verifier.core.environment import Environment
from verifier.core.frozen.equals import are_two_letters
from verifier.core.history import Step
from verifier.core.letters import label
from verifier.core.policy import Choices, Policy
from verifier.scalars import tape
from verifier.tracing.generic import forks, logic, sequences, shapes, stand_ins
from verifier.tracing.generic.builder import Clause, Entry
from verifier.tracing.generic.forks import Way
from verifier.tracing.generic.histories import domain_of
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Real
from verifier.tracing.generic.shapes import Inputs, Shape, Widened, Widening, patterns_for, shape_of, shapes_of
from verifier.tracing.generic.stand_ins import Refusal, StandIn, letter_term, real_term
from verifier.tracing.generic.world import Row, StandIns

MAX_MODES = 2_000
MAX_CLAUSES = 20_000
MAX_WINDOW = 4
LEVELS = ((False, False, False), (True, False, False), (True, True, True))
"""Whether listed actions, observations and rewards get a clause each. A machine takes the first that it can run on."""


class Outcome(NamedTuple):
    """One entry of a row."""

    weight: Tree
    parts: tuple[Tree, ...]


class Rules:
    """The clauses of one machine, whose definitions are called `name`.start and so on."""

    def __init__(self, store: StandIns, name: str) -> None:
        self.store, self.builder, self.name = store, store.builder, name
        self.modes: dict[Shape, int] = {}
        self.clauses: dict[str, list[Clause]] = {}
        self.conditions: list[Entry] = []
        self.is_closed = False
        self._widening, self._level = Widening(), 0

    def close(self) -> None:
        """Find the clauses, with as little kept concrete as the machine's code allows."""
        builder = self.builder
        outer, made, self.is_closed = builder.conditions, dict(tape.memo()), True
        while True:
            self.modes, self.clauses, builder.conditions = {}, {}, []
            try:
                self._close()
                break
            except MemoryError:
                raise
            except Exception as error:
                if isinstance(error, OutOfReach) and str(error) == forks.UNSTEADY:
                    raise  # another attempt would get the kept answer, and see no question at all
                if not isinstance(error, Widened) and (len(self.modes) > MAX_MODES or not self._refine()):
                    raise
                tape.restart(made)
        # Those of an earlier closing stay, since a construction that was made then is not checked again.
        self.conditions, builder.conditions = self.conditions + builder.conditions, outer

    def _close(self) -> None:
        raise NotImplementedError

    def publish(self) -> None:
        """Give the builder this machine."""
        raise NotImplementedError

    def _refine(self) -> bool:
        """Keep more in sight, if there is more."""
        refusal, widening = next(iter(tape.concretisations()), None), self._widening
        about = refusal.stand_in if isinstance(refusal, Refusal) else None
        if isinstance(about, sequences.Sequence):
            widening.window += 1
            return str(refusal).endswith(sequences.INDEXED) and widening.window <= MAX_WINDOW
        if about is not None and about.domain and about.domain.term[0] == "set" and self._level:
            return False
        if self._level + 1 < len(LEVELS):
            self._level += 1
            return True
        again, widening.numbers = widening.numbers and bool(widening.counters), False
        return again

    def tag(self, mode: int) -> str:
        return f"{self.name}.{mode}"

    def _state(self, value: object) -> tuple[int, Tree]:
        """The mode of a state, and its term."""
        holes: list[Tree] = []
        shape = shape_of(value, holes, self._widening)
        if (mode := self.modes.setdefault(shape, len(self.modes))) >= MAX_MODES:
            raise OutOfReach(f"the states of {self.name} have more than {MAX_MODES} shapes")
        return mode, ("make", self.tag(mode), *holes)

    def _run(self, function: Callable[..., object], mode: int | None, inputs: Inputs) -> tuple[Tree, list[Way[Any]]]:
        """The patterns of a clause, and the ways through `function` on the values that fit them."""
        given = [shapes.instance(shape, self.builder, [], stem) for shape, stem in zip(inputs, "aor", strict=False)]
        patterns = tuple(map(letter_term, given))
        if mode is not None:
            holes: list[Tree] = []
            given.insert(0, shapes.instance(list(self.modes)[mode], self.builder, holes))
            patterns = ("make", self.tag(mode), *holes), *patterns
        return patterns, self.builder.explore(partial(function, *given))

    def _add(self, rule: str, patterns: tuple[Tree, ...], body: Tree) -> None:
        (clauses := self.clauses.setdefault(rule, [])).append((patterns, body))
        if len(clauses) > MAX_CLAUSES:
            raise OutOfReach(f"{self.name} needs more than {MAX_CLAUSES} clauses")

    def _move(self, rule: str, function: Callable[..., object], mode: int | None, inputs: Inputs) -> list[int]:
        """Add the clause of a `function` that gives a state. Returns the modes that it may lead to."""
        patterns, ways = self._run(function, mode, inputs)
        moved = [Way(answers, self._state(state)) for answers, state in ways]
        self._add(rule, patterns, forks.conditional(moved, lambda state: state[1]))
        return [way.result[0] for way in moved]

    def _row(self, ways: list[Way[list[Outcome]]]) -> Tree:
        """The row that the `ways` give. An outcome is summed over the variables of the drawn rows in its weight."""

        def summed(term: Tree) -> tuple[str, ...]:
            return tuple(name for name in logic.free_variables(term) if name in self.store.summed)

        def part(variables: tuple[str, ...], outcomes: list[Outcome]) -> Tree:
            mine = (outcome for outcome in outcomes if summed(outcome.weight) == variables)
            return logic.rows(logic.scaled(weight, ("just", *parts)) for weight, parts in mine)

        sums = []
        for variables in {summed(outcome.weight): None for way in ways for outcome in way.result}:
            parts = [Way(way.answers, part(variables, way.result)) for way in ways]
            others = {q for q in {q for way in ways for q in way.answers} if not {*summed(q)} <= {*variables}}
            if (body := forks.regardless(parts, others)) is None:
                raise OutOfReach(f"a branch of {self.name} depends on the outcome of another")
            sums.append(logic.bind("sum", self.builder.binders(*map(logic.var, variables)), body))
        return logic.rows(sums)

    def define(self, kinds: dict[str, str]) -> dict[str, str | None]:
        """Give the builder the rules of these `kinds`. Returns their names."""
        names: dict[str, str | None] = dict.fromkeys(kinds)
        for rule, clauses in self.clauses.items():
            ordered = sorted(clauses, key=lambda clause: -shapes.blanks(clause[0]))
            names[rule] = self.builder.define(self.rule(rule), kinds[rule], ordered, **{"as": (rule, self.name)})
        self.builder.conditions += self.conditions
        return names

    def rule(self, rule: str) -> str:
        """The name of one of its definitions."""
        return self.builder.name(f"{self.name}.{rule}", (self.name, rule))


class EnvironmentRules(Rules):
    """`steps` are those that `after` is to follow. `edges` gives, for each mode, each percept and the mode after it."""

    def __init__(self, store: StandIns, name: str, environment: Environment) -> None:
        super().__init__(store, name)
        self.environment, self.actions = environment, domain_of(environment.actions)
        self.steps: dict[Inputs, None] = {}
        self.edges: dict[int, dict[tuple[Inputs, int], None]] = {}
        self.followers: dict[int, dict[int, None]] = {}
        """The modes that a step of a history may lead to."""
        self.starts: list[tuple[Inputs, int, Tree]] = []
        """For each start, the shape of its first observation, its mode and its term."""
        self.needs_percepts = False

    def require_action(self, action: object) -> None:
        """Insist that `action` is plainly one of the environment's, as it has it: policies' clauses are for those."""
        if not self.actions.holds(action):
            for reason in action, self.environment.actions:
                if isinstance(reason, StandIn):
                    reason._refuse(f"held against the actions of {self.name}")
            raise OutOfReach(f"{self.name} has no action {label(action)}")
        is_own = isinstance(action, StandIn) and action.domain == self.actions
        for given in () if is_own else _ground_values(action):
            if any(own == given and are_two_letters(own, given) for own in self.actions.members):
                raise OutOfReach(f"the action {given!r} is not written as the alphabet of {self.name} has it")

    def follow(self, steps: Iterable[Step]) -> None:
        """Have clauses for a history with these steps."""
        for step in steps:
            self.require_action(step.action)
            self.is_closed &= (inputs := shapes_of(step)) in self.steps
            self.steps[inputs] = None

    def _close(self) -> None:
        environment, keep = self.environment, LEVELS[self._level]
        self.edges, self.followers, self.starts, outcomes = {}, {}, [], []
        for state, weight, opening in environment.start:
            mode, term = self._state(state)
            self.starts.append((shapes_of([opening]), mode, term))
            outcomes.append(Outcome(real_term(weight), (letter_term(opening), term)))
        self._add("start", (), self._row([Way({}, outcomes)]))
        kind = Real if self.actions.unit else stand_ins.Letter
        (actions,) = patterns_for([(shapes.Hole(kind, self.actions),)], keep[:1]).values()
        steps = {pattern: None for patterns in patterns_for(self.steps, keep).values() for pattern in patterns}
        waiting = list(self.modes.values())
        while waiting:  # the newest first, so that a state that grows is soon seen to
            mode, known = waiting.pop(), len(self.modes)
            self.edges[mode] = {}
            for action in actions:
                self._step(mode, action)
            self.followers[mode] = {to: None for _, to in self.edges[mode]}
            if environment.after is not None:
                own = patterns_for([] if steps else [percept for percept, _ in self.edges[mode]], keep).values()
                for inputs in steps or {pattern: None for patterns in own for pattern in patterns}:
                    self.followers[mode] |= dict.fromkeys(self._move("after", environment.after, mode, inputs))
            waiting += range(known, len(self.modes))

    def _step(self, mode: int, action: Inputs) -> None:
        environment = self.environment

        def step(state: object, action: object) -> list[Outcome]:
            outcomes = []
            for observation, reward, chance, following, shown in environment._source_branches(state, action):
                to, term = self._state(following)
                if environment.after and self._state(environment.after(state, action, observation, shown))[1] != term:
                    raise OutOfReach(f"the next state of {self.name} is not plainly what its `after` gives")
                self.edges[mode][shapes_of((action, observation, shown)), to] = None
                parts = letter_term(observation), real_term(reward), letter_term(shown), term
                outcomes.append(Outcome(real_term(chance), parts))
            if not alike(allowed := environment.allowed(state), environment.actions) and (allowed or outcomes):
                raise OutOfReach(f"a state of {self.name} allows only some of its actions")
            return outcomes

        patterns, ways = self._run(step, mode, action)
        self._add("step", patterns, self._row(ways))

    def _percepts(self) -> Tree:
        """A row with each observation and shown reward that a step can give, once."""
        seen = [percept[1:] for edges in self.edges.values() for percept, _ in edges]
        parts = []
        for pattern in {x: None for patterns in patterns_for(seen, (True, True)).values() for x in patterns}:
            holes: list[Tree] = []
            outcome = [letter_term(shapes.instance(shape, self.builder, holes)) for shape in pattern]
            binders = self.builder.binders(*holes)
            if any(domain[0] not in ("set", "list") for _, domain in binders):
                raise OutOfReach(f"the percepts of {self.name} are not plainly from finite sets")
            parts.append(logic.bind("sum", binders, ("just", *outcome)))
        return logic.rows(parts)

    def publish(self) -> None:
        """Give the builder this machine."""
        if self.needs_percepts:
            self._add("percepts", (), self._percepts())
        if "step" not in self.clauses:
            raise OutOfReach(f"{self.name} has no start")
        names = self.define({"start": "row", "step": "row", "after": "function", "percepts": "row"})
        self.builder.machines[self.name] = {"actions": self.actions.term, **names}


def _ground_values(letter: object) -> Iterable[object]:
    """The plain values that `letter` is known to range over."""
    if isinstance(letter, StandIn):
        return letter.domain.members if letter.domain else ()
    return () if tape.has_stand_in(letter) else (letter,)


class PolicyRules(Rules):
    """`partners` are the environments that it acts in, each with the steps of the histories that it is to follow."""

    def __init__(self, store: StandIns, name: str, policy: Policy) -> None:
        super().__init__(store, name)
        self.policy = policy
        self.partners: dict[EnvironmentRules | None, dict[Inputs, None]] = {}
        self.openings: dict[Inputs, None] = {}
        """First observations besides those of its partners."""
        self.pairs: dict[EnvironmentRules | None, dict[tuple[int, int], None]] = {}
        """For each partner, the modes that the two can be in together."""

    def follow(self, partner: EnvironmentRules | None, steps: Iterable[Step], openings: Sequence[object] = ()) -> None:
        """Have clauses for acting in `partner`, or alone after one of `openings`, after a history with these steps."""
        self.is_closed &= partner in self.partners
        known = self.partners.setdefault(partner, {})
        for kept, given in (known, map(shapes_of, steps)), (self.openings, (shapes_of([x]) for x in openings)):
            for inputs in given:
                self.is_closed &= inputs in kept
                kept[inputs] = None

    def _close(self) -> None:
        keep, environments = LEVELS[self._level], [partner for partner in self.partners if partner]
        percepts = [percept for mu in environments for edges in mu.edges.values() for percept, _ in edges]
        inputs = patterns_for([*percepts, *(step for steps in self.partners.values() for step in steps)], keep)
        openings = patterns_for([*self.openings, *(start[0] for mu in environments for start in mu.starts)], keep[1:2])
        moves: dict[tuple[int | None, Inputs], list[int]] = {}
        actions: dict[int, list[object]] = {}

        def after(mode: int | None, given: Inputs) -> Iterable[int]:
            rule, function = ("start", self.policy.start) if mode is None else ("after", self.policy.update)
            for pattern in (openings if mode is None else inputs)[given]:
                if (mode, pattern) not in moves:
                    moves[mode, pattern] = self._move(rule, function, mode, pattern)
                yield from moves[mode, pattern]

        for mu, steps in self.partners.items():
            starts = [start[:2] for start in mu.starts] if mu else [(opening, 0) for opening in self.openings]
            waiting = [(state, mode) for opening, state in starts for mode in after(None, opening)]
            pairs = self.pairs[mu] = {}
            while waiting:
                if (pair := waiting.pop()) in pairs:
                    continue
                (state, mode), pairs[pair] = pair, None
                if mode not in actions:
                    actions[mode] = self._act(mode)
                for action in actions[mode] if mu else ():
                    mu.require_action(action)  # type: ignore[union-attr]
                waiting += [
                    (to, kept) for percept, to in (mu.edges[state] if mu else ()) for kept in after(mode, percept)
                ]
                memories = {kept: None for step in steps for kept in after(mode, step)}
                waiting += [(to, kept) for to in (mu.followers[state] if mu else (0,)) for kept in memories]

    def _act(self, mode: int) -> list[object]:
        """Add the clause of `act`. Returns the actions that it may take."""
        taken: list[object] = []

        def act(memory: object) -> list[Outcome]:
            choices: Sequence[tuple[Any, Any]] = self.policy.act(memory)
            if not isinstance(choices, Choices):
                raise OutOfReach(f"the class of {self.name} overrides `act`; give Policy a function")
            if len(choices) == 1 and isinstance(row := choices[0][0], Row) and not row.semimeasure:
                choices = [(a, chance) for (a,), chance in self.store.entries(row.term, [row.outcomes])]
            taken.extend(action for action, _ in choices)
            return [Outcome(real_term(chance), (letter_term(action),)) for action, chance in choices]

        patterns, ways = self._run(act, mode, ())
        self._add("act", patterns, self._row(ways))
        return taken

    def publish(self) -> None:
        """Give the builder this machine."""
        if "after" not in self.clauses:  # nothing ever follows an action
            memory, *step = map(self.builder.variable, "zaor")
            self._add("after", (memory, *step), memory)
        self.builder.machines[self.name] = dict(self.define({"start": "function", "act": "row", "after": "function"}))

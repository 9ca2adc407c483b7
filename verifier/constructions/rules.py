"""Constructions as rules on one branch. A rule never sees a state, a probability or the list of branches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial, wraps
from typing import Any, NamedTuple

from verifier.core import belief
from verifier.core.aliases import Action, Memory, Observation, State
from verifier.core.environment import Branch, Environment, make_branch
from verifier.core.frozen import follow_states, follow_with, freeze, freeze_together
from verifier.core.history import BLANK, Step, opening_of
from verifier.core.letters import label
from verifier.core.recipe import Cache, Made, Recipe, construction, identity
from verifier.core.weights import check_row
from verifier.errors import IllFormed
from verifier.scalars.symbolic import ONE, ZERO, Rational, Scalar, exact, is_nil
from verifier.scalars.tape import Sealed, may_hash

WAIT: Any = object()
"""What `ask` returns when the source is not to move on this step."""


class Outcome(NamedTuple):
    """What a rule sees of a branch, and what it yields in its place, each with a `chance`."""

    action: Any
    observation: Any
    reward: Scalar
    shown: Any
    memory: Any = None
    chance: Scalar = ONE

    def but(self, **changes: Any) -> Outcome:
        """A changed copy. A new `reward` is also the one shown, unless `shown` is given too."""
        if "reward" in changes:
            changes["reward"] = exact(changes["reward"])
            changes.setdefault("shown", changes["reward"])
        return self._replace(**changes)


Rule = Callable[[Outcome], Iterable[Outcome]]


class CheckedRule:
    """A rule whose chances are checked on each branch. That makes every derived row a row of an environment."""

    def __init__(self, rule: Rule, signed: bool) -> None:
        self.rule, self._signed = rule, signed
        self._rows: dict[Hashable, list[Outcome]] = {}

    def split(
        self, row: Iterable[Branch], action: Action, memory: Memory, where: Callable[[], str]
    ) -> list[tuple[Any, Scalar, Outcome]]:
        """The outcomes of all the branches of `row`, each after its branch's next state and its own probability."""
        known, hashable, made = self._rows, may_hash(), []
        outcomes: list[Outcome] | None
        for observation, reward, probability, state, shown in row:
            seen = action, observation, reward, shown, memory
            if not (hashable and type(reward) is Rational and (shown is BLANK or type(shown) is Rational)):
                outcomes = self._apply(Outcome(*seen), where)
            elif (outcomes := known.get(seen)) is None:
                outcomes = known[seen] = self._apply(Outcome(*seen), where)
            for new in outcomes:
                made.append((state, probability if new.chance is ONE else probability * new.chance, new))
        return made

    def _apply(self, seen: Outcome, where: Callable[[], str]) -> list[Outcome]:
        try:
            made = [
                Outcome(a, o, exact(reward), shown if shown is BLANK else exact(shown), memory, exact(chance))
                for a, o, reward, shown, memory, chance in self.rule(seen)
            ]
            if not all(alike(new.action, seen.action) for new in made):
                raise IllFormed("a rule cannot change the action, as the source has moved; give Transformed an ask=")
        except IllFormed as error:
            raise IllFormed(f"{where()}: {error}") from error
        if not self._signed:
            check_row([new.chance for new in made], where)
        return [new for new in made if not is_nil(new.chance)]


class Derived(Environment):
    """An environment whose branches are worked out from checked ones, and so need no check of their own."""

    def __init__(self, actions: Any, start: Iterable[Any], signed: bool) -> None:
        super().__init__(actions, start, self._branches, signed=True)
        self.signed = signed


class Transformed(Derived):
    """`source`, with each branch replaced by the outcomes of `rule`. The source goes on from its true, hidden state.

    A rule that needs a `memory` gives its first value here, and the next in each outcome. `ask(memory, action)` gives
    the action for the source, or `WAIT`; then the rule sees a blank observation and reward 0. A rule is `transparent`
    if it yields one outcome, with the percept unchanged and a memory that follows from what the agent sees; a source
    that answers on impossible histories then still does.
    """

    def __init__(
        self,
        source: Environment,
        rule: Rule,
        *,
        memory: Memory = None,
        ask: Callable[[Any, Any], Hashable] | None = None,
        actions: Iterable[Action] | None = None,
        transparent: bool = False,
    ) -> None:
        self._source, self._remembers = source, memory is not None
        frozen, self._ask = freeze_together(rule, ask, holding=memory)
        if memory is not None:
            follow_states(frozen, [memory], given=_memories, taken=lambda args: args[0].memory, another=_remembering)
            follow_with(frozen, self._ask)
        self._rule = CheckedRule(frozen, source.signed)
        start = [(self._join(s.state, memory), s.weight, s.observation) for s in source.start]
        super().__init__(source.actions if actions is None else actions, start, source.signed)
        self.recipe = Recipe(getattr(rule, "__name__", "rule").strip("<>_"), (source,))
        if transparent and source.after is not None:
            self.after = self._after

    def allowed(self, state: Any) -> tuple[Any, ...]:
        allowed = self._source.allowed(state[0] if self._remembers else state)
        if not self._ask and self.actions is self._source.actions:
            return allowed
        has_ended = alike(allowed, ()) and all(self._open(state, action)[2] is not WAIT for action in self.actions)
        return () if has_ended else self.actions

    def _join(self, inner: object, memory: Memory) -> object:
        if not self._remembers and memory is not None:
            raise IllFormed("a rule that keeps a memory must be given its first value, with memory=")
        return (inner, memory) if self._remembers else inner

    def _open(self, state: Any, action: Action) -> tuple[object, object, Any]:
        inner, memory = state if self._remembers else (state, None)
        return inner, memory, self._ask(memory, action) if self._ask else action

    def _branches(self, state: State, action: Action) -> tuple[Branch, ...]:
        inner, memory, asked = self._open(state, action)
        if asked is not WAIT:
            require_action(self._source, asked)
        given = (
            [Branch(BLANK, ZERO, ONE, inner, ZERO)] if asked is WAIT else self._source._source_branches(inner, asked)
        )
        made = self._rule.split(given, action, memory, partial(self.where, state, action))
        row = tuple([make_branch((o, r, p, self._join(to, kept), shown)) for to, p, (_, o, r, shown, kept, _) in made])
        if self.after and not all(alike(b.state, self.after(state, action, b.observation, b.shown)) for b in row):
            raise IllFormed(
                f"{self.where(state, action)}: the rule is not transparent, since its percept hides its state"
            )
        return row

    def _after(self, state: State, action: Action, observation: Observation, shown: Any) -> object:
        inner, memory, asked = self._open(state, action)
        if asked is not WAIT:
            assert self._source.after is not None
            require_action(self._source, asked)
            inner = self._source.after(inner, asked, observation, shown)
        if self._remembers:
            seen = Branch(observation, ZERO if shown is BLANK else shown, ONE, inner, shown)
            memory = self._rule.split([seen], action, memory, partial(self.where, state, action))[0][2].memory
        return self._join(inner, memory)


def allowed_by_all(actions: Any, machines: Iterable[tuple[Environment, State]]) -> tuple[Any, ...]:
    """The actions that each of `machines` allows in its state, if they agree; and otherwise all `actions`."""
    first, *others = [machine.allowed(state) for machine, state in machines] or [actions]
    return first if all(alike(first, other) for other in others) else actions


def _memories(outcomes: object) -> list[Memory]:
    return [new.memory for new in outcomes if isinstance(new, Outcome)] if isinstance(outcomes, list | tuple) else []


def _remembering(args: tuple[Outcome, ...], memory: Memory) -> tuple[Outcome]:
    return (args[0]._replace(memory=memory),)


def require_action(environment: Environment, action: Action) -> None:
    """Insist that `environment` has `action`."""
    if action not in environment.actions:
        raise IllFormed(f"{environment.recipe.name} has no action {label(action)}")


def alike(a: Action, b: object) -> bool:
    """Whether two states are plainly the same, without looking at anything that stands for many values."""
    if a is b:
        return True
    if isinstance(a, Made) and isinstance(b, Made):
        return identity(a) == identity(b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(alike, a, b)) and alike(opening_of(a), opening_of(b))
    return a._same(b) if isinstance(a, Sealed) else not isinstance(b, Sealed) and a == b


class Belief:
    """Normalised weights over the states of a source, as the state of another machine."""

    def __init__(self, weights: belief.Weights) -> None:
        mass = belief.mass({BLANK: weights})
        self.weights = {state: belief.conditional(weight, mass, "machine") for state, weight in weights.items()}
        self._identity = belief.identity(self.weights)

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Belief) and self._identity == other._identity

    def __str__(self) -> str:
        return " + ".join(f"{label(weight)} {label(state)}" for state, weight in self.weights.items())


_UPDATES = Cache[Hashable, Belief]("the belief after a step")


class Predictor(Derived):
    """`source` as a function of the visible history: its state is the belief over the source's states."""

    def __init__(self, source: Environment) -> None:
        self._source = source
        start = [(Belief(part), belief.mass({seen: part}), seen) for seen, part in belief.openings(source).items()]
        super().__init__(source.actions, start, source.signed)
        self.after, self.recipe = self._after, source.recipe

    def allowed(self, state: Any) -> tuple[Any, ...]:
        return allowed_by_all(self.actions, ((self._source, inner) for inner in state.weights))

    def _after(self, state: Belief, *step: object) -> Belief:
        if (key := (state, step)) not in (known := _UPDATES.of(self)):
            known[key] = Belief(belief.observe(self._source, {BLANK: state.weights}, Step(*step)).get(BLANK, {}))
        return known[key]

    def _branches(self, state: Belief, action: Action) -> tuple[Branch, ...]:
        return tuple(
            b._replace(probability=weight * b.probability, state=self._after(state, action, b.observation, b.shown))
            for inner, weight in state.weights.items()
            for b in self._source.step(inner, action)
        )


def visible(source: Environment) -> Environment:
    """`source` with an `after`: itself if it has one, and otherwise its predictor."""
    return source if source.after is not None else Predictor(source)


class AsIf(Derived):
    """`source`, with each branch replaced by the outcomes of `rule`, going on as if it had emitted the new percept."""

    def __init__(self, source: Environment, rule: Rule) -> None:
        self._source, self._rule = visible(source), CheckedRule(freeze(rule), source.signed)
        super().__init__(source.actions, self._source.start, source.signed)
        self.after, self.recipe = self._source.after, Recipe("as_if", (source, rule))

    def allowed(self, state: State) -> tuple[Any, ...]:
        return self._source.allowed(state)

    def _branches(self, state: State, action: Action) -> tuple[Branch, ...]:
        after = self.after
        assert after is not None
        given = self._source._source_branches(state, action)
        made = self._rule.split(given, action, None, partial(self.where, state, action))
        if any(new.memory is not None for _, _, new in made):
            raise IllFormed(f"{self.where(state, action)}: the rule of AsIf has no memory; use Transformed")
        return tuple(
            [make_branch((o, r, p, after(state, action, o, shown), shown)) for _, p, (_, o, r, shown, _, _) in made]
        )


def _apply_rule(function: Callable[..., Any], args: tuple[Any, ...], options: Any, seen: Outcome) -> Any:
    return function(seen, *args, **dict(options))


def rule(function: Callable[..., Iterable[Outcome]]) -> Callable[..., Environment]:
    """Turn `function(outcome, *args)`, which yields outcomes, into the construction `function(environment, *args)`."""

    @wraps(function, updated=())
    def build(source: Environment, *args: Hashable, **options: Hashable) -> Environment:
        return Transformed(source, partial(_apply_rule, function, args, tuple(options.items())))

    return construction(build)

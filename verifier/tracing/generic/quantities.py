"""Values and probabilities after a history, as the definitions that the checker derives from a machine's rules."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import partial
from math import prod

from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History, Step
from verifier.core.policy import Policy
from verifier.language.binders import bind
from verifier.language.quantities import Vstar
from verifier.language.terms import Formula, Node
from verifier.tracing.generic import endless, logic
from verifier.tracing.generic.builder import Builder
from verifier.tracing.generic.histories import AnyHistory, history_term, length_of, matches
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.machines import EnvironmentRules, Rules
from verifier.tracing.generic.reals import Whole
from verifier.tracing.generic.stand_ins import letter_term, real_term
from verifier.tracing.generic.translate import Translator, translates

Past = AnyHistory | History
POSSIBLE = "the history that is conditioned on is possible"


def mean(builder: Builder, stems: str, row: Tree, body: Callable[..., Tree]) -> Tree:
    """The weighted sum of `body` over `row`, whose outcomes have a part for each word of `stems`."""
    variables = [builder.variable(stem) for stem in stems.split()]
    return "mean", builder.binders(*variables), row, body(*variables)


def step_mean(rules: EnvironmentRules, state: Tree, action: Tree, body: Callable[..., Tree]) -> Tree:
    """The weighted sum of `body(observation, paid, shown, next state)` over one step."""
    return mean(rules.builder, "o paid r s", logic.app(rules.rule("step"), state, action), body)


def steps_of(history: Past) -> list[Step]:
    """Steps that together stand for all of those of `history`, each of which must have every letter."""
    steps = history.steps() if isinstance(history, AnyHistory) else list(history)
    if any(letter is ANY for step in steps for letter in step):
        raise OutOfReach("a history that is conditioned on leaves a letter out")
    return steps


def _derived(rules: Rules, stem: str, kind: str, key: Hashable = None, **entries: object) -> str:
    name = rules.builder.name(stem, (kind, rules.name, key))
    return rules.builder.define(name, kind, machine=rules.name, **entries)


def after(rules: Rules, history: Past, start: Tree) -> Tree:
    """The state or memory after `history`, from `start`."""
    if (term := history_term(history)) == logic.EMPTY:
        return start
    return logic.app(_derived(rules, f"{rules.name}.at", "after"), term, start)


def memory_after(translator: Translator, policy: Policy, history: Past, first: Tree) -> Tree:
    """The memory of `policy` after the first observation `first`, and then `history`."""
    rules = translator.machines.policy(policy)
    return after(rules, history, logic.app(rules.rule("start"), first))


def belief(rules: EnvironmentRules, history: Past) -> Tree:
    """The row of first observation and state, jointly with `history`."""
    for step in steps_of(history):
        rules.require_action(step.action)
    return logic.app(_derived(rules, f"{rules.name}.belief", "belief"), history_term(history))


def is_followed(environment: Environment, history: Past) -> bool:
    """Whether the state after `history` is known, however unlikely the history."""
    starts = environment.start
    if environment.after is None or len(starts) != 1 or real_term(starts[0].weight) != "1":
        return False
    return history.opening is ANY or letter_term(history.opening) == letter_term(starts[0].observation)


def jointly(translator: Translator, environment: Environment, history: Past, body: Callable[..., Tree]) -> Tree:
    """The sum of `body(first observation, state)`, weighted by the probability of those and `history`."""
    rules = translator.machines.environment(environment)

    def weighed(first: Tree, state: Tree) -> Tree:
        return logic.multiply(matches([(first, history.opening)]), body(first, state))

    return mean(rules.builder, "first s", belief(rules, history), weighed)


def given(translator: Translator, environment: Environment, history: Past, body: Callable[..., Tree]) -> Tree:
    """The mean of `body(first observation, state)`, given `history`."""
    if not is_followed(environment, history):
        return _conditioned(translator, environment, history, jointly(translator, environment, history, body))
    rules = translator.machines.environment(environment)
    rules.follow(steps_of(history))
    return body(letter_term(environment.start[0].observation), after(rules, history, ("start of", rules.name)))


def _is_empty(history: Past) -> Tree:
    """The formula that nothing is conditioned on. Mass that is missing from the start then stays missing."""
    if history.opening is not ANY or not isinstance(length := length_of(history), Whole):
        return logic.TRUE if history.opening is ANY and not length else logic.FALSE
    return logic.FALSE if length.constant else ("==", length.term, "0")


def _unless_empty(translator: Translator, environment: Environment, history: Past, empty: Tree, other: Tree) -> Tree:
    """`other`; or for the empty history `empty`, which is the same if no mass is missing from the start."""
    if (condition := _is_empty(history)) == logic.TRUE:
        return empty
    plain = condition == logic.FALSE or _starts_whole(translator, environment)
    return other if plain else logic.choose(condition, empty, other)


def _starts_whole(translator: Translator, environment: Environment) -> bool:
    """Whether the start weights sum to 1: they are one whole drawn distribution, or else that is a side condition."""
    weights = [real_term(start.weight) for start in environment.start]
    if _at_some_point(mass := logic.add(*weights), {}) == 1 and not logic.free_variables(mass):
        if not all(isinstance(weight, str) for weight in weights):
            translator.builder.require(("==", mass, "1"), "no mass is missing from the start")
        return True
    draw = translator.builder.draws.get(weights[0][1]) if weights and weights[0][0] == "app" else None
    if not draw or draw["is"] != "row" or draw.get("semimeasure") or len(draw["over"]) != 1:
        return False
    ((kind, *outcomes),) = draw["over"]
    if kind == "set":
        return len(weights) == 1 and weights[0][-1][0] == "var" and weights[0][-1][1] in translator.store.summed
    return len(weights) == len(outcomes) and set(weights) == {(*weights[0][:-1], outcome) for outcome in outcomes}


def _at_some_point(term: Tree, values: dict[Tree, Fraction]) -> Fraction:
    """The value of `term` where whatever is not arithmetic has an odd value of its own."""
    if isinstance(term, str):
        return Fraction(term)
    if term[0] not in ("+", "-", "*", "/"):
        return values.setdefault(term, Fraction(97, 1009 + 2 * len(values) ** 2))
    xs = [_at_some_point(part, values) for part in term[1:]]
    if term[0] in "+*":
        return Fraction(sum(xs) if term[0] == "+" else prod(xs))
    return xs[0] - xs[1] if term[0] == "-" else xs[0] / (xs[1] or 1)


def _conditioned(translator: Translator, environment: Environment, history: Past, weighted: Tree) -> Tree:
    mass = jointly(translator, environment, history, lambda *_: "1")
    return translator.quotient(weighted, _unless_empty(translator, environment, history, "1", mass), POSSIBLE)


def _chance(rules: EnvironmentRules, steps: tuple[Step, ...], state: Tree) -> Tree:
    """The probability of the percepts of `steps` from `state`."""
    if not steps:
        return "1"
    (action, observation, reward), rest = steps[0], steps[1:]
    rules.require_action(action)

    def seen(o: Tree, _: Tree, shown: Tree, following: Tree) -> Tree:
        return logic.multiply(matches([(o, observation), (shown, reward)]), _chance(rules, rest, following))

    return step_mean(rules, state, letter_term(action), seen)


@translates("P")
def _probability(translator: Translator, node: Node) -> Tree:
    environment, history = node.args
    rules, listed = translator.machines.environment(environment), getattr(history, "suffix", history)
    whole = next((at for at, step in enumerate(listed) if any(letter is ANY for letter in step)), len(listed))
    if isinstance(history, AnyHistory):
        known: Past = AnyHistory(history.image, listed[:whole], None)
    else:
        known = History(listed[:whole], history.opening)
    return jointly(translator, environment, known, lambda _, state: _chance(rules, tuple(listed)[whole:], state))


@translates("chance")
def _next_percept(translator: Translator, node: Node) -> Tree:
    environment, history, step = node.args
    rules = translator.machines.environment(environment)
    return given(translator, environment, history, lambda _, state: _chance(rules, (step,), state))


def choices(translator: Translator, policy: Policy, history: Past) -> Tree:
    """The row of the actions of `policy` after `history`. An opening that is left out is a blank one."""
    rules, first = translator.machines.policy(policy), BLANK if history.opening is ANY else history.opening
    rules.follow(None, steps_of(history), [first])
    return logic.app(rules.rule("act"), memory_after(translator, policy, history, letter_term(first)))


@translates("act")
def _next_action(translator: Translator, node: Node) -> Tree:
    policy, history, action = node.args
    return mean(translator.builder, "a", choices(translator, policy, history), lambda a: matches([(a, action)]))


@translates("acts")
def _actions(translator: Translator, node: Node) -> Tree:
    policy, history = node.args
    builder, rules = translator.builder, translator.machines.policy(policy)
    choices(translator, policy, history)
    first = letter_term(BLANK if history.opening is ANY else history.opening)
    if logic.free_variables(first):
        raise OutOfReach("the opening of a history is a variable")
    name, (h, a, o, r) = builder.name(f"{rules.name}.P", ("acts", rules.name, first)), map(builder.variable, "haor")
    memory = logic.app(_derived(rules, f"{rules.name}.at", "after"), h, logic.app(rules.rule("start"), first))
    taken = mean(builder, "b", logic.app(rules.rule("act"), memory), lambda b: logic.indicator(("==", b, a)))
    longer = logic.multiply(logic.app(name, h), taken)
    builder.define(name, "function", [((logic.EMPTY,), "1"), ((("make", "then", h, a, o, r),), longer)])
    return logic.app(name, history_term(history))


class _Value:
    """V, Q, V* or Q*, with the arguments of its term."""

    def __init__(self, translator: Translator, node: Node) -> None:
        self._translator, self._machines = translator, translator.machines
        self._environment: Environment = node.args[0]
        self._policy: Policy | None = node.args[1]
        self._discount: Discount = node.args[2]
        self._horizon, self._history, self._action = node.args[3:]
        self._rules = self._machines.environment(self._environment)
        if not (self._horizon is None or isinstance(self._horizon, int | Whole)):
            raise OutOfReach("a horizon is not plainly a whole number")
        translator.builder.require_horizon(self._horizon)
        if self._action is not ANY:
            self._rules.require_action(self._action)
        if self._policy:
            self._machines.policy(self._policy).follow(self._rules, steps_of(self._history))

    def term(self) -> Tree:
        translator, environment, history = self._translator, self._environment, self._history
        if self._policy or self._state_is_seen():
            return given(translator, environment, history, self.at)
        openings = {letter_term(start.observation) for start in environment.start}
        if len(openings) > 1 or logic.free_variables(*openings) or history.opening is not ANY or self._horizon is None:
            raise OutOfReach("V* over hidden states is stated only to a horizon, and from one first observation")
        self._rules.needs_percepts = True
        weighted = self._applied(history_term(history), belief=belief(self._rules, history)[1])
        return _conditioned(translator, environment, history, weighted)

    def _state_is_seen(self) -> bool:
        openings = [letter_term(start.observation) for start in self._environment.start]
        plain = all(part[0] == "make" for opening in openings for part in logic.subterms(opening))
        return self._environment.after is not None and plain and len(set(openings)) == len(openings)

    def at(self, first: Tree, state: Tree) -> Tree:
        """The value in `state`, where the first observation was `first`."""
        memory = [memory_after(self._translator, self._policy, self._history, first)] if self._policy else []
        return self._endless(state, *memory) if self._horizon is None else self._applied(state, *memory)

    def _applied(self, *place: Tree, **entries: object) -> Tree:
        rules, discount = self._rules, self._machines.discount(self._discount)
        policy = self._policy and self._machines.policy(self._policy).name
        define = partial(_derived, rules, key=(policy, *discount.items(), *entries), policy=policy, discount=discount)
        star = "" if policy else "*"
        name = define(f"V{star}", "value", **entries)
        if self._action is not ANY:
            name, place = define(f"Q{star}", "action value", value=name, **entries), (*place, letter_term(self._action))
        age = length_of(self._history)
        clock = [] if "rate" in discount else [letter_term(age)] * (1 + discount["ages"])
        return logic.app(name, letter_term(self._horizon - age), *clock, *place)

    def _endless(self, state: Tree, *memory: Tree) -> Tree:
        if self._discount.rate is None:
            raise OutOfReach("a value with no horizon needs a geometric discount")
        rules, rate = self._rules, real_term(self._discount.rate)
        policy = self._machines.policy(self._policy) if self._policy else None
        name = rules.builder.name("V" if policy else "V*", key := ("endless", rules, policy, rate))
        self._machines.afterwards[key] = partial(endless.define, name, rules, policy, rate)
        rules.builder.require(("<", rate, "1"), "a discount with no horizon is below 1")
        if self._action is ANY:
            return logic.app(name, state, *memory)
        action = letter_term(self._action)

        def backup(observation: Tree, paid: Tree, shown: Tree, following: Tree) -> Tree:
            kept = [logic.app(policy.rule("after"), *memory, action, observation, shown)] if policy else []
            return logic.add(paid, logic.multiply(rate, logic.app(name, following, *kept)))

        return step_mean(rules, state, action, backup)


@translates("V")
def _value(translator: Translator, node: Node) -> Tree:
    return _Value(translator, node).term()


@translates("weighted")
def _weighted_value(translator: Translator, node: Node) -> Tree:
    probability, value = node.args[1].args
    environment, history = probability.args
    if environment.after is not None or environment.signed:
        weight = _unless_empty(translator, environment, history, "1", translator.term(probability))
        return logic.multiply(weight, translator.term(value))
    return jointly(translator, environment, history, _Value(translator, value).at)


@translates("same_optimal")
def _same_optimal(translator: Translator, node: Node) -> Tree:
    first, second = node.args
    actions = first.query[0].actions

    def agree(a: object) -> Formula:
        mine, theirs = first.includes(a), second.includes(a)
        return mine.implies(theirs) & theirs.implies(mine)

    equal = bind("all", "a", actions, lambda a: first.worth(a) == second.worth(a))
    plainly = (Vstar(*first.query) == Vstar(*second.query)) & equal
    return translator.term(plainly | bind("all", "a", actions, agree))


@translates("is_environment")
def _is_environment(translator: Translator, node: Node) -> Tree:
    """Stated of every state of each mode, whether or not it is reached."""
    if not translator.may_strengthen:
        raise OutOfReach("is_environment is stated for every size only where it is claimed, and not assumed or denied")
    rules = translator.machines.environment(node.args[0])
    translator.builder.require_horizon(node.args[1])
    return "rows of", rules.name

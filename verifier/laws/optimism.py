"""The optimistic decision function (Definition 1), and the agents of Theorems 1 to 3."""

from collections.abc import Callable, Iterable
from functools import cache
from operator import itemgetter
from typing import Any

from verifier.constructions.rules import visible
from verifier.core.aliases import Action, Observation, State
from verifier.core.belief import require_whole_start
from verifier.core.discount import Discount, DiscountLike, as_discount
from verifier.core.environment import Environment
from verifier.core.letters import label
from verifier.core.value import value
from verifier.core.weights import require_possible
from verifier.errors import IllFormed, InputError
from verifier.laws.agent import Agent, Decision, Hypotheses, TieBreak
from verifier.laws.classes import Background, Generated, whole
from verifier.laws.exclusion import Disputes, Exclusion
from verifier.laws.lawset import LawSet
from verifier.laws.planner import METHODS, Planner
from verifier.scalars.symbolic import Scalar, is_number


def rate_of(discount: DiscountLike) -> Scalar:
    """The γ of a relative geometric `discount`, which must be a number."""
    if not is_number(rate := as_discount(discount).rate):
        raise InputError("the discount must be relative and geometric, with a number for γ")
    return rate


def optimistic(
    discount: DiscountLike, *, lookahead: int | None = None, planner: str = "auto"
) -> Callable[[Any], Decision]:
    """The decision function, for a class that laws generate or for a list of environments.

    With a `lookahead`, each plan counts only that many rewards.
    """
    rate = rate_of(discount)
    if planner not in METHODS:
        raise InputError(f"there is no planner {planner!r}; the planners are {', '.join(METHODS)}")
    if lookahead is not None and (not isinstance(lookahead, int) or lookahead < 1):
        raise InputError("a lookahead must be a whole number, at least 1")
    steps, weights = lookahead if rate else 1, Discount.geometric(rate)
    planner_for = cache(lambda laws: Planner(laws, rate, steps, planner))

    def decide(hypotheses: Generated | Iterable[Environment]) -> Decision:
        if isinstance(hypotheses, Generated):
            return planner_for(hypotheses.laws).plan(hypotheses)
        if not (members := list(hypotheses)):
            raise IllFormed("the history refutes every environment of the class")
        worths = {a: [value(nu, None, weights, steps, action=a) for nu in members] for a in members[0].actions}
        if not all(is_number(q) for row in worths.values() for q in row):
            raise InputError("which actions are optimistic depends on the symbols; give them values")
        return Decision.best({action: max(row) for action, row in worths.items()}, "listed")

    return decide


def consistent(environments: Iterable[Environment]) -> Hypotheses:
    """The hypothesis-generating function that keeps each of `environments` until a percept has probability 0 in it."""
    members = [visible(member) for member in environments]
    if any(member.actions != members[0].actions for member in members):
        raise IllFormed("all environments of a class must have the same actions")
    for member in members:
        require_whole_start(member)

    @cache
    def conditioned(i: int, state: State) -> Environment:
        return Environment(members[i].actions, {state: 1}, members[i].step, name=f"member {i} from {label(state)}")

    def start(opening: Observation) -> tuple[Any, ...]:
        starts = [(i, s) for i, member in enumerate(members) for s in member.start if s.observation == opening]
        for _, s in starts:
            require_possible(s.weight)
        return tuple((i, s.state) for i, s in starts)

    def update(memory: tuple[Any, ...], action: Action, *percept: object) -> tuple[Any, ...]:
        branches = ((i, branch) for i, state in memory for branch in members[i].step(state, action))
        fitting = [(i, b) for i, b in branches if (b.observation, b.shown) == percept]
        for _, branch in fitting:
            require_possible(branch.probability)
        return tuple({(i, branch.state): None for i, branch in fitting})

    return Hypotheses(start, update, lambda memory: [conditioned(*entry) for entry in memory])


def surviving(laws: LawSet, background: Background | None = None, exclusion: Exclusion | None = None) -> Hypotheses:
    """The hypothesis-generating function whose memory is the class of the laws that are not yet refuted.

    With an `exclusion`, the memory is the pair of that class and the records of the disagreements.
    """
    first = whole(laws, background).checked()
    if exclusion is None:
        return Hypotheses(lambda _: first, Generated.then)
    memory = first, Disputes(exclusion.m, laws.uncertain)
    return Hypotheses(lambda _: memory, exclusion.update, itemgetter(0))


def optimist(
    laws: LawSet,
    discount: DiscountLike,
    *,
    background: Background | None = None,
    exclusion: Exclusion | None = None,
    lookahead: int | None = None,
    planner: str = "auto",
    tie_break: TieBreak = "first",
) -> Agent:
    """The optimistic agent for deterministic `laws`, stochastic ones or both, over a `background` if one is given."""
    decide = optimistic(discount, lookahead=lookahead, planner=planner)
    return Agent(decide, surviving(laws, background, exclusion), tie_break, name="optimist")

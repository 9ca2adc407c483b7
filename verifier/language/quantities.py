"""The terms of reinforcement learning: values, probabilities, posteriors and sets of optimal actions.

`gamma` is a `Discount`, or a number or symbol for the relative geometric one. `m` is the agent's whole life in rewards,
or None for no end. `h` is a history: a list of (action, observation, reward) steps.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from verifier.constructions.mixture import Mixture
from verifier.constructions.rules import alike
from verifier.core import belief
from verifier.core import value as values
from verifier.core.aliases import Action, Horizon, Observation
from verifier.core.discount import DiscountLike, as_discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, BLANK, History, HistoryLike, as_history, make_step
from verifier.core.policy import Choices, Policy, as_policy, require_drawn_from
from verifier.errors import IllFormed, a_kind
from verifier.language.endless import bounded, read_by, require_finite_memory
from verifier.language.terms import Formula, Meanings, Term, all_of, defined, term
from verifier.scalars.symbolic import ONE, ZERO, Scalar, is_nil, total
from verifier.scalars.tape import Sealed


def as_environment(mu: Environment) -> Environment:
    """`mu`, checked to be an environment."""
    if not isinstance(mu, Environment):
        raise IllFormed(f"expected an environment, and got {a_kind(mu)}")
    return mu


def as_horizon(m: Horizon) -> Any:
    """`m`, checked to be a horizon."""
    if not (m is None or isinstance(m, Sealed) or (isinstance(m, int) and not isinstance(m, bool) and m >= 0)):
        raise IllFormed("a horizon is a whole number of rewards, or None for no end")
    return m


def require_all_actions(mu: Environment, pi: Policy | None) -> None:
    """Insist that a policy drawn with the scope's actions can take each of those of `mu`."""
    require_drawn_from(pi, mu.actions)


def _hold_against(mu: Environment, *drawn: object) -> Environment:
    """`mu`, once the policies, histories and actions among `drawn` are known to range over all its actions."""
    for thing in drawn:
        require_drawn_from(thing, as_environment(mu).actions)
    return mu


def _value(mu: Environment, pi: Policy | None, gamma: DiscountLike, m: Horizon, h: HistoryLike, action: Action) -> Term:
    _hold_against(mu, pi, h, action)
    if m is None:
        require_finite_memory(mu, pi)
        h = read_by(h, mu, pi)
    if pi is None and mu.signed and mu.after is None:
        raise IllFormed("a signed kernel with hidden states has no beliefs, and so no optimal value")
    return Term("V", mu, pi, as_discount(gamma), as_horizon(m), bounded(h), action, meaning=values.value)


def V(mu: Environment, pi: Policy, gamma: Any, m: Horizon, h: HistoryLike = ()) -> Term:
    """The value of `pi` in `mu` after `h`."""
    return _value(mu, as_policy(pi), gamma, m, h, ANY)


def Q(mu: Environment, pi: Policy, gamma: DiscountLike, m: Horizon, h: HistoryLike, a: Action) -> Term:
    """The value of taking `a` after `h`, and then following `pi`."""
    return _value(mu, as_policy(pi), gamma, m, h, a)


def Vstar(mu: Environment, gamma: DiscountLike, m: Horizon, h: HistoryLike = ()) -> Term:
    """The best value after `h`, over all policies that read what the agent is shown."""
    return _value(mu, None, gamma, m, h, ANY)


def Qstar(mu: Environment, gamma: DiscountLike, m: Horizon, h: HistoryLike, a: Action) -> Term:
    """The best value after `h` when the first action is `a`."""
    return _value(mu, None, gamma, m, h, a)


def P(mu: Environment | Policy, h: HistoryLike) -> Term:
    """The probability of the percepts of `h`, given its actions; for a policy, of its actions, given its percepts."""
    if isinstance(mu, Policy):
        return Term("acts", mu, bounded(h), meaning=_actions_probability)
    return Term("P", _hold_against(mu, h), bounded(h), meaning=belief.probability)


def chance(mu: Environment | Policy, h: HistoryLike, a: Action, o: Observation = ANY, r: Any = ANY) -> Term:
    """μ(o r | h a), or for a policy π(a | h). An observation or reward left out, or given as `...`, is summed over."""
    if isinstance(mu, Policy):
        if a is ANY or o is not ANY or r is not ANY:
            raise IllFormed("a policy gives a chance to an action alone, as in chance(pi, h, a)")
        return Term("act", mu, read_by(h, mu), a, meaning=_action_chance)
    return Term("chance", _hold_against(mu, h, a), read_by(h, mu), make_step(a, o, r), meaning=belief.chance)


def _memories(pi: Policy, h: History) -> Iterator[Any]:
    """The memory of `pi` before each step of `h`, and then after all of it. An opening left out is a blank one."""
    if any(letter is ANY for step in h for letter in step):
        raise IllFormed("a history that a policy reads must have every percept")
    yield (memory := pi.start(BLANK if h.opening is ANY else h.opening))
    for step in h:
        yield (memory := pi.update(memory, *step))


def memory_after(pi: Policy, h: History) -> Any:
    """What `pi` remembers of `h`."""
    *_, memory = _memories(pi, h)
    return memory


def _share(choices: Choices, action: Action) -> Scalar:
    return total(p for a, p in choices if a == action)


def _action_chance(pi: Policy, h: History, action: Action) -> Scalar:
    return _share(pi.act(memory_after(pi, h)), action)


def _actions_probability(pi: Policy, h: History) -> Scalar:
    product = ONE
    for step, memory in zip(h, _memories(pi, h), strict=False):
        if is_nil(product := product * _share(pi.act(memory), step.action)):
            break
    return product


def posterior(xi: Mixture, nu: Environment, h: History) -> Term:
    """The weight of the member `nu` of the mixture `xi` after `h`."""
    h = as_history(h)
    return defined("posterior", (xi, nu, h), term(xi.prior(nu)) * P(nu, h) / P(xi, h))


def weighted_V(mu: Environment, pi: Policy, gamma: DiscountLike, m: Horizon, h: HistoryLike) -> Term:
    """P(h)·V(h). Nothing is divided, so `h` need not be assumed possible. At the empty history it is V itself."""
    h = as_history(h)
    probability, value = factors = P(mu, h), V(mu, pi, gamma, m, h)
    if isinstance(h, History) and not h and h.opening is ANY:
        return defined("*", factors, value)
    return defined("*", factors, Weighted("if", probability != 0, Term("*", *factors), term(0)))


class Weighted(Term):
    __slots__ = ()

    def evaluate(self, special: Meanings | None = None) -> Any:
        probability, value = self.args[1].args
        if is_nil(weight := probability.evaluate(special)):
            return ZERO
        environment = probability.args[0]
        if special is not None or environment.after is not None or environment.signed:
            return weight * value.evaluate(special)
        return values.value_as_quotient(*value.args)[0]  # the value's divisor is the probability


class OptimalActions:
    """The set of optimal actions after a history. It compares, as a formula, with another or with a set of actions."""

    def __init__(self, mu: Environment, gamma: DiscountLike, m: Horizon, h: HistoryLike) -> None:
        self.query: tuple[Environment, Any, Any, Any] = (
            as_environment(mu),
            as_discount(gamma),
            as_horizon(m),
            as_history(h),
        )

    def worth(self, a: Action) -> Term:
        """Q* of `a`."""
        return Qstar(*self.query, a)

    def includes(self, a: Action) -> Formula:
        """The formula that `a` is optimal."""
        self._require_one_set()
        return self.worth(a) >= Vstar(*self.query)

    def _require_one_set(self) -> None:
        """Values are averaged over the first observations. Comparing them is right if the set is the same for each."""
        mu, *_, h = self.query
        if belief.shows_opening(mu) and len(belief.openings(mu, h.opening)) > 1:
            self.actions  # noqa: B018 (it raises otherwise)

    @cached_property
    def actions(self) -> tuple[Any, ...]:
        """The optimal actions, where the values are numbers and the agent's first observation is known."""
        sets = list(values.optimal_actions(*self.query).values())
        if len(set(sets)) != 1:
            raise IllFormed("the optimal actions depend on the first observation; give History(steps, opening=...)")
        return sets[0] or self.query[0].actions

    def __eq__(self, other: OptimalActions | Iterable[object]) -> Formula:  # type: ignore[override]
        actions = self.query[0].actions
        if isinstance(other, str):
            raise IllFormed(f"optimal actions are a set; compare them with {{{other!r}}}, or use .includes")
        if not isinstance(other, OptimalActions):
            listed = tuple(other)
            parts = [*map(self.includes, listed), *(~self.includes(a) for a in actions if a not in listed)]
            return defined("optimal_are", (*self.query, listed), all_of(parts))
        if not alike(actions, other.query[0].actions):
            raise IllFormed("sets of optimal actions can be compared only between environments with the same actions")
        self._require_one_set()
        other._require_one_set()
        return Formula("same_optimal", self, other, meaning=lambda *_: self.same_members(other).evaluate())

    def __ne__(self, other: OptimalActions | Iterable[object]) -> Formula:  # type: ignore[override]
        return ~(self == other)

    def same_members(self, other: OptimalActions) -> Formula:
        """Each action is in both sets or in neither. Equal values are enough, and are tried first."""
        pairs = [(self.includes(a), other.includes(a)) for a in self.query[0].actions]
        same = all_of(mine.implies(theirs) & theirs.implies(mine) for mine, theirs in pairs)
        return self.same_values(other, self.query[0].actions) | same

    def same_values(self, other: OptimalActions, actions: Iterable[Action]) -> Formula:
        """V* is the same on both sides, and so is Q* for each of `actions`."""
        each = (Qstar(*self.query, a) == Qstar(*other.query, a) for a in actions)
        return all_of([Vstar(*self.query) == Vstar(*other.query), *each])


def optimal(mu: Environment, gamma: DiscountLike, m: Horizon, h: HistoryLike = ()) -> OptimalActions:
    """The set of optimal actions after `h`: ties are kept. Where no step is left, all actions tie."""
    return OptimalActions(mu, gamma, m, h)

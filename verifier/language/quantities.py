"""The terms of reinforcement learning: values, probabilities, posteriors and sets of optimal actions.

`gamma` is a `Discount`, or a number or symbol for the relative geometric one. `m` is the agent's whole life in rewards,
or None for no end. `h` is a history: a list of (action, observation, reward) steps.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from verifier.constructions.mixture import Mixture
from verifier.constructions.rules import alike
from verifier.core import belief
from verifier.core import value as values
from verifier.core.discount import as_discount
from verifier.core.environment import Environment
from verifier.core.history import ANY, as_history, make_step
from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.errors import IllFormed
from verifier.language.terms import Formula, Meanings, Term, all_of, defined, term
from verifier.scalars.symbolic import ZERO, is_nil
from verifier.scalars.tape import Sealed


def _environment(mu: Any) -> Environment:
    if not isinstance(mu, Environment):
        raise IllFormed(f"expected an environment, and got a {type(mu).__name__}")
    return mu


def _policy(pi: Any) -> Policy:
    if not isinstance(pi, Policy):
        raise IllFormed(f"expected a policy, and got a {type(pi).__name__}; for the optimal value use Vstar or Qstar")
    return pi


def as_horizon(m: Any) -> Any:
    """`m`, checked to be a horizon."""
    if not (m is None or isinstance(m, Sealed) or (isinstance(m, int) and not isinstance(m, bool) and m >= 0)):
        raise IllFormed("a horizon is a whole number of rewards, or None for no end")
    return m


def require_all_actions(mu: Environment, pi: Policy | None) -> None:
    """Insist that a policy drawn with the scope's actions can take each of those of `mu`."""
    actions = mu.actions
    if pi and pi.drawn_from and isinstance(actions, tuple) and (left := [a for a in actions if a not in pi.drawn_from]):
        raise IllFormed(f"{pi.recipe.name} would never take the action {label(left[0])}; draw it with actions=")


def _value(mu: Environment, pi: Policy | None, gamma: Any, m: Any, h: Any, action: Any) -> Term:
    require_all_actions(_environment(mu), pi)
    if pi is None and mu.signed and mu.after is None:
        raise IllFormed("a signed kernel with hidden states has no beliefs, and so no optimal value")
    return Term("V", mu, pi, as_discount(gamma), as_horizon(m), as_history(h), action, meaning=values.value)


def V(mu: Environment, pi: Policy, gamma: Any, m: Any, h: Any = ()) -> Term:
    """The value of `pi` in `mu` after `h`."""
    return _value(mu, _policy(pi), gamma, m, h, ANY)


def Q(mu: Environment, pi: Policy, gamma: Any, m: Any, h: Any, a: Any) -> Term:
    """The value of taking `a` after `h`, and then following `pi`."""
    return _value(mu, _policy(pi), gamma, m, h, a)


def Vstar(mu: Environment, gamma: Any, m: Any, h: Any = ()) -> Term:
    """The best value after `h`, over all policies that read what the agent is shown."""
    return _value(mu, None, gamma, m, h, ANY)


def Qstar(mu: Environment, gamma: Any, m: Any, h: Any, a: Any) -> Term:
    """The best value after `h` when the first action is `a`."""
    return _value(mu, None, gamma, m, h, a)


def P(mu: Environment, h: Any) -> Term:
    """The probability of the percepts of `h`, given its actions."""
    return Term("P", _environment(mu), as_history(h), meaning=belief.probability)


def chance(mu: Environment, h: Any, a: Any, o: Any = ANY, r: Any = ANY) -> Term:
    """μ(o r | h a). An observation or reward that is left out, or given as `...`, is summed over."""
    return Term("chance", _environment(mu), as_history(h), make_step(a, o, r), meaning=belief.chance)


def posterior(xi: Mixture, nu: Environment, h: Any) -> Term:
    """The weight of the member `nu` of the mixture `xi` after `h`."""
    h = as_history(h)
    return defined("posterior", (xi, nu, h), term(xi.prior(nu)) * P(nu, h) / P(xi, h))


def weighted_V(mu: Environment, pi: Policy, gamma: Any, m: Any, h: Any) -> Term:
    """P(h)·V(h). Nothing is divided, so `h` need not be assumed possible."""
    h = as_history(h)
    return _Weighted("*", P(mu, h), V(mu, pi, gamma, m, h))


class _Weighted(Term):
    __slots__ = ()

    def evaluate(self, special: Meanings | None = None) -> Any:
        environment, history = self.args[0].args
        if special is not None or environment.after is not None or environment.signed or not history:
            return super().evaluate(special)
        # Where the history is impossible both factors are 0; elsewhere the value's divisor is the probability.
        return ZERO if is_nil(self.args[0].evaluate()) else values.value_as_quotient(*self.args[1].args)[0]


class OptimalActions:
    """The set of optimal actions after a history. It compares, as a formula, with another or with a set of actions."""

    def __init__(self, mu: Environment, gamma: Any, m: Any, h: Any) -> None:
        self.query: tuple[Environment, Any, Any, Any] = (
            _environment(mu),
            as_discount(gamma),
            as_horizon(m),
            as_history(h),
        )

    def includes(self, a: Any) -> Formula:
        """The formula that `a` is optimal."""
        return Qstar(*self.query, a) >= Vstar(*self.query)

    @property
    def actions(self) -> tuple[Any, ...]:
        """The optimal actions, where the values are numbers and the agent's first observation is known."""
        sets = list(values.optimal_actions(*self.query).values())
        if len(set(sets)) != 1:
            raise IllFormed("the optimal actions depend on the first observation; give History(steps, opening=...)")
        return sets[0]

    def __eq__(self, other: OptimalActions | Iterable[Any]) -> Formula:  # type: ignore[override]
        actions = self.query[0].actions
        if isinstance(other, str):
            raise IllFormed(f"optimal actions are a set; compare them with {{{other!r}}}, or use .includes")
        if not isinstance(other, OptimalActions):
            listed = tuple(other)
            parts = [*map(self.includes, listed), *(~self.includes(a) for a in actions if a not in listed)]
            return defined("optimal_are", (*self.query, listed), all_of(parts))
        if not alike(actions, other.query[0].actions):
            raise IllFormed("sets of optimal actions can be compared only between environments with the same actions")
        return Formula("same_optimal", self, other, meaning=lambda *_: self.same_members(other).evaluate())

    def __ne__(self, other: OptimalActions | Iterable[Any]) -> Formula:  # type: ignore[override]
        return ~(self == other)

    def same_members(self, other: OptimalActions) -> Formula:
        """Each action is in both sets or in neither. Equal values are enough, and are tried first."""
        pairs = [(self.includes(a), other.includes(a)) for a in self.query[0].actions]
        same = all_of(mine.implies(theirs) & theirs.implies(mine) for mine, theirs in pairs)
        return self.same_values(other, self.query[0].actions) | same

    def same_values(self, other: OptimalActions, actions: Iterable[Any]) -> Formula:
        """V* is the same on both sides, and so is Q* for each of `actions`."""
        each = (Qstar(*self.query, a) == Qstar(*other.query, a) for a in actions)
        return all_of([Vstar(*self.query) == Vstar(*other.query), *each])


def optimal(mu: Environment, gamma: Any, m: Any, h: Any = ()) -> OptimalActions:
    """The set of optimal actions after `h`: ties are kept."""
    return OptimalActions(mu, gamma, m, h)

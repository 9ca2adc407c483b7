"""What happens next when a policy meets an environment: one action, one percept, one step, or a whole run."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, cast

from verifier.core import belief
from verifier.core.discount import Discount, as_discount
from verifier.core.environment import Environment
from verifier.core.frozen import freeze_for_all
from verifier.core.history import ANY, History, as_history
from verifier.core.policy import Policy, as_policy
from verifier.core.recipe import Recipe
from verifier.core.unfolding import limits
from verifier.errors import IllFormed, TooLarge
from verifier.language.binders import Binding, Possible, title_of, universe, unlisted, variable_names
from verifier.language.distributions import Distribution, weighted
from verifier.language.endless import AnyLength, bounded, ending, read_by, require_drawn
from verifier.language.mdp.process import Equations
from verifier.language.outcomes import Listing, at_outcomes
from verifier.language.quantities import (
    P,
    as_environment,
    as_horizon,
    chance,
    memory_after,
    require_all_actions,
)
from verifier.language.terms import Term, defined, term
from verifier.scalars import tape
from verifier.scalars.symbolic import is_number, require


class NextAction(Distribution):
    """π(· | h)."""

    parts = ("a",)

    def __init__(self, pi: Policy, h: Any) -> None:
        self.pi, self.h = as_policy(pi), read_by(h, pi)
        self.recipe = Recipe("next_action", (pi, self.h))

    @cached_property
    def _listed(self) -> Listing:
        choices = self.pi.act(memory_after(self.pi, self.h))
        return Listing(list({(action,): None for action, _ in choices}), all(is_number(p) for _, p in choices))

    def weight(self, *outcome: Any) -> Term:
        return chance(self.pi, self.h, *outcome)


class NextPercept(Distribution):
    """μ(· | h a)."""

    parts = ("o", "r")

    def __init__(self, mu: Environment, h: Any, a: Any) -> None:
        self.mu, self.h, self.a = _unsigned(mu), read_by(h, mu), a
        self.recipe = Recipe("next_percept", (mu, self.h, a))

    @cached_property
    def _listed(self) -> Listing:
        states = [held for weights in belief.posterior(self.mu, self.h)[0].values() for held in weights.items()]
        branches = [branch for state, _ in states for branch in self.mu.step(state, self.a)]
        is_sure = all(is_number(p) for _, p in states) and all(is_number(b.probability) for b in branches)
        return Listing(list({(b.observation, b.shown): None for b in branches}), is_sure)

    def weight(self, *outcome: Any) -> Term:
        return chance(self.mu, self.h, self.a, *outcome)

    def _premises(self) -> list[Term]:
        return [self.weight()]


class NextStep(Distribution):
    """π(a | h)·μ(o r | h a)."""

    parts = ("a", "o", "r")

    def __init__(self, mu: Environment, pi: Policy, h: Any) -> None:
        self.mu, self.pi, self.h = _unsigned(mu), as_policy(pi), read_by(h, mu, pi)
        require_all_actions(mu, pi)
        self.recipe = Recipe("next_step", (mu, pi, self.h))
        self._seen, *others = _opened(mu, self.h)
        if others:
            raise IllFormed("the next step depends on the first observation; give History(steps, opening=...)")

    @cached_property
    def _listed(self) -> Listing:
        actions = NextAction(self.pi, self._seen)._listed
        percepts = [(a, NextPercept(self.mu, self.h, a)._listed) for (a,) in actions.outcomes]
        steps = [(a, *percept) for a, listed in percepts for percept in listed.outcomes]
        return Listing(steps, actions.is_sure and all(listed.is_sure for _, listed in percepts))

    def weight(self, *outcome: Any) -> Term:
        return chance(self.pi, self._seen, outcome[0]) * chance(self.mu, self.h, *outcome)

    def _premises(self) -> list[Term]:
        return [self.weight(*action) for action in NextAction(self.pi, self._seen)._listed.outcomes]


class Runs(Distribution):
    """The history of length `m`, given its beginning `h`."""

    parts = ("h",)

    def __init__(self, mu: Environment, pi: Policy, m: Any, h: Any) -> None:
        self.mu, self.pi, self.m, self.h = _unsigned(mu), as_policy(pi), as_horizon(m), bounded(h)
        require_all_actions(mu, pi)
        if m is None:
            raise IllFormed("runs need a horizon; for a discounted sum with none, use total")
        if _opened(mu, self.h)[1:] and self.h:
            raise IllFormed("the runs that follow depend on the first observation; give History(steps, opening=...)")
        self.recipe = Recipe("runs", (mu, pi, m, self.h))

    @cached_property
    def _listed(self) -> Listing:
        layer, is_sure = _opened(self.mu, self.h), all(is_number(start.weight) for start in self.mu.start)
        for _ in range(len(self.h), self.m):
            steps = [(h, NextStep(self.mu, self.pi, h)._listed) for h in layer]
            layer = [History((*h, step), h.opening) for h, listed in steps for step in listed.outcomes]
            is_sure &= all(listed.is_sure for _, listed in steps)
            if len(layer) > (most := limits.get().runs):
                raise TooLarge(f"the limit for a mean over runs is {most} runs; shorten the horizon")
        return Listing([(h,) for h in layer], is_sure)

    def weight(self, *outcome: Any) -> Term:
        mu, h, run = self.mu, self.h, as_history(*outcome)
        if isinstance(run, History) and any(letter is ANY for step in run for letter in step):
            raise IllFormed("a run that is weighed has every letter; sum over the others with .mean")
        if run.opening is ANY and h.opening is not ANY:
            run = History(run, h.opening)
        if len(run) != max(self.m, len(h)) or tuple(run)[: len(h)] != tuple(h) or h.opening not in (ANY, run.opening):
            return term(0)
        if h.opening is ANY and run.opening is not ANY and not belief.openings(mu, run.opening):
            return term(0)
        if run.opening is ANY and (opened := _opened(mu, run)) != [run]:
            return Term("+", *(self.weight(one) for one in opened))
        if not run and run.opening is ANY:  # mass that is missing from the start is missing from the first step
            return term(1)
        later = [(History(tuple(run)[:t], run.opening), run[t]) for t in range(len(h), len(run))]
        actions = [chance(self.pi, past, step.action) for past, step in later]
        if not h and h.opening is ANY:
            return Term("*", *actions, P(mu, run))
        if mu.after is not None and len(belief.openings(mu, h.opening)) == 1:  # it answers after any history
            return Term("*", *actions, *(chance(mu, past, *step) for past, step in later))
        return Term("*", *actions, P(mu, run) / P(mu, h))

    def _kind(self) -> object:
        return type(self), self.h.opening is not ANY or belief.shows_opening(self.mu)

    def _premises(self) -> list[Term]:
        start = Runs(self.mu, self.pi, len(self.h), self.h)
        return [start.weight(past) for past in _opened(self.mu, self.h)]


def _unsigned(mu: Environment) -> Environment:
    if as_environment(mu).signed:
        raise IllFormed(f"{mu.recipe.name} is a signed kernel, so it gives no distribution; sum over its chances")
    return mu


def _opened(mu: Environment, h: History) -> list[History]:
    """`h`, with each first observation that it may have had."""
    if h.opening is not ANY or not belief.shows_opening(mu):
        return [h]
    if universe.get() is not None:
        tape.concretise(f"the first observations of {mu.recipe.name} were listed")
    return [History(h, seen, h.recipe) for seen in belief.openings(mu)]


def next_action(pi: Policy, h: Any = ()) -> Distribution:
    """The distribution of the action a that `pi` takes after `h`."""
    return NextAction(pi, h)


def next_percept(mu: Environment, h: Any, a: Any) -> Distribution:
    """The distribution of the observation o and the shown reward r, when `a` is taken after `h`."""
    return NextPercept(mu, h, a)


def next_step(mu: Environment, pi: Policy, h: Any = ()) -> Distribution:
    """The distribution of the step (a, o, r) that follows `h`."""
    return NextStep(mu, pi, h)


def runs(mu: Environment, pi: Policy, m: Any, h: Any = ()) -> Distribution:
    """The distribution of the history at the horizon `m`, given its beginning `h`. A run that dies is missing."""
    return Runs(mu, pi, m, h)


def _weights(gamma: Any, m: int, age: int) -> list[Term]:
    """What the rewards from `age` up to `m` weigh in a value at that age."""
    if not isinstance(gamma, Discount):
        return [term(gamma) ** k for k in range(m - age)]
    weights, carried = [], term(1)
    for t in range(age, m):
        now, later = gamma.terms(t, age)
        weights.append(carried * now)
        carried = term(carried.evaluate() * later)
    return weights


def remaining(gamma: Any, m: Any, h: Any = ()) -> Term:
    """The discount that remains after `h`: the value of a reward of 1 at each step up to the horizon `m`."""
    discount, h = as_discount(gamma), read_by(h) if as_horizon(m) is None else bounded(h)
    if m is None:
        return cast(Term, defined("remaining", (discount, m, h), 1 / (1 - _endless_rate(gamma))))
    if universe.get() is not None:
        return Term("remaining", discount, m, h, meaning=lambda *_: tape.concretise("the steps to come were listed"))
    return cast(Term, defined("remaining", (discount, m, h), Term("+", *_weights(gamma, m, len(h)))))


def _endless_rate(gamma: Any) -> Term:
    if (rate := as_discount(gamma).rate) is None:
        raise IllFormed("a sum with no horizon needs a relative geometric discount; give a horizon")
    require(
        ">",
        1 - rate,
        lambda _: "with a discount of 1 or more the sum may be infinite; give a horizon",
        says="every discount with no horizon is below 1",
    )
    return term(rate if isinstance(gamma, Discount) else gamma)


class Total(NamedTuple):
    """The histories that `total` goes over, and what they weigh."""

    mu: Environment
    pi: Policy
    discount: Discount
    m: Any
    h: History

    @property
    def recipe(self) -> Recipe:
        """How it prints."""
        return Recipe("total", tuple(self))


def total(
    mu: Environment, pi: Policy, gamma: Any, m: Any, f: Callable[[Any], object], h: Any = (), *, steps: Any = None
) -> Term:
    """Σ γᵗ E f(hₜ), over the histories hₜ from `h` on that are shorter than `m`. It is discounted as a value is.

    In a life with no horizon, `steps` cuts the sum short after that many terms.
    """
    require_all_actions(_unsigned(mu), as_policy(pi))
    (name,), discount, any_length = variable_names(f, 1, "g"), as_discount(gamma), isinstance(h, AnyLength)
    h = read_by(h, mu, pi) if as_horizon(m) is None else bounded(h)
    if as_horizon(steps) is not None:
        if m is not None or discount.rate is None:
            raise IllFormed("steps= goes with the horizon None, and a relative geometric discount")
        m = (len(h) if universe.get() is None or isinstance(h, History) else cast(Any, h).length()) + steps
    domain, rate = Total(mu, pi, discount, m, h), _endless_rate(gamma) if m is None else None
    if (sizes := universe.get()) is not None:
        ((past,),) = sizes.outcomes(domain, [name])
        binding = Binding("total", name, domain, (past,), (term(freeze_for_all(f)(past)),), title_of(f))
        return Term("bind", binding, meaning=unlisted)
    is_sure = False
    if rate is not None:
        cases = _visits(mu, pi, rate, h)
    elif any_length:
        cases = _early_visits(mu, pi, _weights(gamma, steps, 0), h)
    else:
        laws = [Runs(mu, pi, t, h) for t in range(len(h), m)]
        pairs = zip(_weights(gamma, m, len(h)), laws, strict=True)
        cases = [(past, weight * law.weight(past)) for weight, law in pairs for (past,) in law._listed.outcomes]
        is_sure = all(law._listed.is_sure for law in laws)
    pasts = tuple(past for past, _ in cases)
    bodies = tuple(map(term, at_outcomes(f, list(zip(pasts)), is_sure)))
    unrolled = Term("+", *(weighted(weight, body) for (_, weight), body in zip(cases, bodies, strict=True)))
    return cast(Term, defined("total", (Binding("total", name, domain, pasts, bodies, title_of(f)),), unrolled))


def _endings(mu: Environment, pi: Policy, h: History) -> tuple[list[AnyLength], list[dict[int, Term]]]:
    """The ways that a history can end, from `h` on, and the chain that they form."""
    require_drawn(mu, pi)
    pasts, places, rows = [AnyLength(h)], {ending(h): 0}, []
    for past in pasts:
        step, moves = NextStep(mu, pi, past), dict[int, list[Term]]()
        for outcome in step._listed.outcomes:
            if (place := places.setdefault(ending((outcome,)), len(pasts))) == len(pasts):
                pasts.append(AnyLength(History([outcome])))
            moves.setdefault(place, []).append(step.weight(*outcome))
        rows.append({place: Term("+", *ways) for place, ways in moves.items()})
    return pasts, rows


def _visits(mu: Environment, pi: Policy, rate: Term, h: History) -> list[tuple[Any, Term]]:
    """For each way that a history can end, the discounted number of times that those from `h` on do so."""
    pasts, rows = _endings(mu, pi, h)
    counts = (Equations(rate, [[(term(int(i == j)), row)] for i, row in enumerate(rows)]) for j in range(len(rows)))
    return [(past, system.entry(0)) for past, system in zip(pasts, counts, strict=True)]


def _early_visits(mu: Environment, pi: Policy, weights: list[Term], h: History) -> list[tuple[Any, Term]]:
    """The same over the first few steps, which have these `weights`."""
    pasts, rows = _endings(mu, pi, h) if weights[1:] else ([AnyLength(h)], [{}])
    visits, chances = dict[int, list[Term]](), {0: term(1)}
    for weight in weights:
        later = dict[int, list[Term]]()
        for at, p in chances.items():
            visits.setdefault(at, []).append(weight * p)
            for to, move in rows[at].items():
                later.setdefault(to, []).append(p * move)
        chances = {to: Term("+", *ways) for to, ways in later.items()}
    return [(pasts[at], Term("+", *ways)) for at, ways in visits.items()]


def reachable(mu: Environment, pi: Policy, before: Any = None) -> Any:
    """The set of histories that can happen when `pi` acts in `mu`, or of those shorter than `before`."""
    require_all_actions(_unsigned(mu), as_policy(pi))
    if (sizes := universe.get()) is not None:
        return sizes.reachable(mu, pi, as_horizon(before))
    if as_horizon(before) is None:
        cases, is_sure = _visits(mu, pi, term("1/2"), History()), False
    else:
        laws = [Runs(mu, pi, t, ()) for t in range(before)]
        cases = [(h, law.weight(h)) for law in laws for (h,) in law._listed.outcomes]
        is_sure = all(law._listed.is_sure for law in laws)
    return Possible(((h, weight > 0) for h, weight in cases), is_sure, Recipe("reachable", (mu, pi, before)))

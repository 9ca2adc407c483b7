"""An MDP, with its Bellman operators and its values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from verifier.core.letters import label
from verifier.core.policy import Policy
from verifier.core.recipe import Fixed, Recipe
from verifier.errors import IllFormed, a_kind
from verifier.language.binders import binding_of, sum_over
from verifier.language.distributions import Given, total_variation
from verifier.language.mdp.vectors import Place, Space, StationaryPolicy, Table, Vector, as_policy, as_vector, largest
from verifier.language.terms import Node, Term, defined, term
from verifier.scalars.fixed_points import Row, bellman
from verifier.scalars.symbolic import Scalar, is_nil
from verifier.solvers.bellman import solve_bellman

Rows = list[tuple[Term, Mapping[object, Term]]]
"""For each option in a state, its reward and the chance of each next state."""


@dataclass(frozen=True, eq=False)
class Transitions:
    """`_row(state, action)` weighs the next states. If they are `drawn` it sums to 1; otherwise a run may also end."""

    recipe: Recipe
    space: Space
    _row: Callable[[Any, Any], Mapping[object, Term]]
    drawn: bool


@dataclass(frozen=True, eq=False)
class Equations:
    """Bellman's: x[i] is the greatest r + rate·Σ p[j]·x[j] over the rows (r, p) of `options[i]`."""

    rate: Term
    options: Sequence[Sequence[Row[Term]]]

    @cached_property
    def solution(self) -> Sequence[Scalar]:
        """Numbers; or with symbols, unknowns that satisfy the equations."""
        options = [
            [(r.evaluate(), {j: x for j, p in row.items() if not is_nil(x := p.evaluate())}) for r, row in rows]
            for rows in self.options
        ]
        return bellman(options, self.rate.evaluate(), solve_bellman)

    def entry(self, i: int) -> Term:
        """x[i], as a term."""
        return Term("solution", self, i, meaning=lambda system, at: system.solution[at])


class Process(Fixed):
    """A finite MDP with the discount `gamma`, in [0, 1), and the expected rewards `r`."""

    def __init__(self, transitions: Transitions, r: Vector, gamma: Term, recipe: Recipe) -> None:
        self.transitions, self.r, self.gamma, self.recipe = transitions, r, gamma, recipe
        self.space = transitions.space
        self.states, self.actions = self.space.sets(per_action=True)

    def paying(self, r: object) -> Process:
        """This MDP with any other real rewards, given for each state or for each state and action."""
        paid = self._own(r, "paying")
        paid = paid if paid.per_action else 0 * self.r + paid
        return Process(self.transitions, paid, self.gamma, self._is("paying", r))

    def P(self, v: object, pi: object = None) -> Vector:
        """The mean of `v` at the next state, for each state and action; with `pi`, its mean under that policy."""
        if pi is not None:
            return self.policy(pi).mean(self.P(v)).named("mdp.P", self.transitions, v, pi)
        later, space, row = self._own(v, "P, backup or T"), self.space, self.transitions._row
        if later.per_action:
            raise IllFormed("P, backup and T take a function of states alone; reduce q with q.max() or pi.mean(q)")

        def meaning() -> Table:
            return {at: added(p * later.table[to,] for to, p in row(*at).items()) for at in space.places(True)}

        recipe = Recipe("mdp.P", (self.transitions, v))
        return Vector("next", (self.transitions, later), space, True, recipe, meaning)

    def backup(self, v: object) -> Vector:
        """r + γPv, for each state and action."""
        return (self.r + self.gamma * self.P(v)).named("mdp.backup", self, v)

    def T(self, v: object, pi: object = None) -> Vector:
        """Bellman's operator: the maximum of `backup(v)` over actions; with `pi`, its mean under that policy."""
        if pi is None:
            return self.backup(v).max().named("mdp.T", self, v)
        return self.policy(pi).mean(self.backup(v)).named("mdp.T", self, v, pi)

    def total(self, pi: object, f: object) -> Vector:
        """Σ γᵗ E f(sₜ) from each state, under `pi`. `f` may read the action too."""
        policy, summed = self.policy(pi), self._own(f, "total")
        gains = policy.mean(summed) if summed.per_action else summed

        def rows(s: object) -> Rows:
            moves: dict[object, list[Term]] = {}
            for a in self.actions:
                for to, chance in self.transitions._row(s, a).items():
                    moves.setdefault(to, []).append(policy.table[s, a] * chance)
            return [(gains.table[s,], {to: added(ways) for to, ways in moves.items()})]

        recipe = Recipe("mdp.total", (self.transitions, pi, f))
        return Vector("total", (self, policy, gains), self.space, False, recipe, lambda: self._solved(rows))

    def V(self, pi: object) -> Vector:
        """The value of `pi` in each state, with no horizon."""
        value = self.total(pi, self.r)
        value.recipe = self._is("V", pi)
        return value

    def Q(self, pi: object) -> Vector:
        """The value of each action in each state, when `pi` is followed afterwards."""
        return self.backup(self.V(pi)).named("mdp.Q", self, pi)

    @cached_property
    def Vstar(self) -> Vector:
        """The optimal value of each state, with no horizon."""

        def rows(s: object) -> Rows:
            return [(self.r.table[s, a], self.transitions._row(s, a)) for a in self.actions]

        return Vector("optimal", (self, self.r), self.space, False, self._is("V"), lambda: self._solved(rows))

    @cached_property
    def Qstar(self) -> Vector:
        """The optimal value of each action in each state."""
        return self.backup(self.Vstar).named("mdp.Q", self)

    def _solved(self, rows: Callable[[object], Rows]) -> Table:
        index = {state: i for i, state in enumerate(self.states)}
        options = [[(r, {index[to]: p for to, p in row.items()}) for r, row in rows(state)] for state in self.states]
        system = Equations(self.gamma, options)
        return {(s,): system.entry(i) for s, i in index.items()}

    def _is(self, name: str, *given: object) -> Recipe:
        return Recipe(f"mdp.{name}", (self, *given))

    def vector(self, values: object, *, per_action: bool = False, name: str = "f") -> Vector:
        """The function of states with these `values`: a mapping, a Python function, or one number for all."""
        read: Callable[..., object] = _reader(values, name)
        body = (lambda s, a: read(s, a)) if per_action else (lambda s: read(s))
        listing = sum_over(*self.space.sets(per_action), body)
        constant = not (callable(values) or isinstance(values, Mapping))
        recipe = Recipe("+", (term(values),)) if constant else Recipe(name)

        def meaning() -> Table:
            return {place: term(entry) for place, entry in entries(listing, 1 + per_action)}

        return Vector("given", (listing,), self.space, per_action, recipe, meaning)

    def policy(self, choices: object, *, name: str = "pi") -> StationaryPolicy:
        """A stationary policy, from a mapping or a function that gives each state an action or a distribution.

        A function of states and actions will do too, such as `(1 - t) * rho + t * pi`, if it is a distribution.
        """
        if isinstance(choices, Policy):
            raise IllFormed(
                f"{choices.recipe.name} reads histories; an MDP takes w.policy(name, on=M) or M.policy(table)"
            )
        weights = self._own(choices, "a policy") if isinstance(choices, Vector) else self._listed(choices, name)
        return as_policy(weights)

    def _listed(self, choices: object, name: str) -> Vector:
        if not (callable(choices) or isinstance(choices, Mapping)) or isinstance(choices, Node):
            raise IllFormed(f"expected a policy, and got {a_kind(choices)}")
        read = _reader(choices, name)
        rows = {s: dict(row) if isinstance(row := read(s), Mapping) else {row: 1} for s in self.states}
        for stray in (a for row in rows.values() for a in row if a not in self.actions):
            raise IllFormed(f"{self.space.name} has no action {label(stray)}")
        return self.vector(lambda s, a: rows[s].get(a, 0), per_action=True, name=name)

    def _own(self, given: object, what: str) -> Vector:
        """`given` as a function of this MDP's states. A number is the constant function."""
        if isinstance(given, Vector):
            self.space.require_same(given.space)
            return given
        if isinstance(given, Process | Policy) or callable(given) or given is None:
            return as_vector(given, what)
        return self.vector(given)


def added(terms: Iterable[Term]) -> Term:
    """The sum, as one node."""
    return Term("+", *terms)


def _reader(values: object, name: str) -> Callable[..., object]:
    def look_up(*place: object) -> object:
        assert isinstance(values, Mapping)
        if place[1:] and place in values:
            return values[place]
        found: object = values
        for letter in place:
            if not isinstance(found, Mapping) or letter not in found:
                raise IllFormed(f"{name} has no entry for {', '.join(map(label, place))}")
            found = found[letter]
        return found

    return look_up if isinstance(values, Mapping) else values if callable(values) else lambda *_: values


def entries(listing: Node, variables: int) -> list[tuple[Place, Node]]:
    """Each place with its term, from a sum over that many variables."""
    if not variables:
        return [((), listing)]
    binding = binding_of(listing)
    assert binding is not None
    pairs = zip(binding.elements, binding.bodies, strict=True)
    return [((x, *rest), entry) for x, body in pairs for rest, entry in entries(body, variables - 1)]


def as_process(given: object, what: str) -> Process:
    """`given`, which `what` needs to be an MDP."""
    if not isinstance(given, Process):
        raise IllFormed(f"{what} takes an MDP, from w.mdp(name) or MDP(model, gamma), and got {a_kind(given)}")
    return given


def tv(first: Process | Vector | Given, second: Process | Vector | Given) -> Term:
    """The greatest total variation between two MDPs' rows of next states, or two policies' rows of actions.

    The end of a run counts as one more next state. Of two distributions, it is their total variation.
    """
    if not isinstance(first, Process | Vector):
        return total_variation(first, second)
    if isinstance(first, Process) and isinstance(second, Process):
        space, sides = first.space, (first.transitions, second.transitions)
        space.require_same(second.space)

        def distance(place: Place) -> Term:
            mine, theirs = (side._row(*place) for side in sides)
            gaps = [term(mine.get(to, 0)) - theirs.get(to, 0) for to in {**mine, **theirs}]
            gaps += [] if all(side.drawn for side in sides) else [added(gaps)]
            return added(map(abs, gaps)) / 2

        def meaning() -> Table:
            return {place: distance(place) for place in space.places(True)}

        rows = Vector("distance", sides, space, True, Recipe("mdp.distance", sides), meaning)
    elif isinstance(first, Vector) and isinstance(second, Vector) and first.per_action and second.per_action:
        rows = abs(first - second).sum() / 2
    else:
        raise IllFormed("tv takes two MDPs, or two policies on one MDP")
    return cast(Term, defined("mdp.tv", (first, second), largest(rows)))

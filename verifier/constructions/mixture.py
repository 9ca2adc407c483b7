"""Weighted sums of environments: of their joint probabilities, and of their conditionals."""

from collections.abc import Iterable, Mapping
from typing import Any

from verifier.constructions.rules import Derived, alike, allowed_by_all, visible
from verifier.core.aliases import Action, State
from verifier.core.environment import Branch, Environment
from verifier.core.recipe import Recipe, identity
from verifier.core.weights import exact_row
from verifier.errors import IllFormed
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, Scalar, total

Prior = Mapping[Environment, Any] | Iterable[tuple[Environment, Any]]


class _Sum(Derived):
    def _take(self, name: str, prior: Prior, signed: bool) -> tuple[object, bool]:
        """Keep the members and their checked weights; return the shared actions, and whether the sum is signed."""
        pairs = self._pairs = tuple(prior.items() if isinstance(prior, Mapping) else prior)
        self.members = tuple(member for member, _ in pairs)
        if not pairs or not all(alike(member.actions, self.members[0].actions) for member in self.members):
            raise IllFormed(f"a {name} needs at least one member, and all with the same actions")
        self.weights = exact_row([weight for _, weight in pairs], lambda: f"the weights of the {name}", signed)
        return self.members[0].actions, signed or any(member.signed for member in self.members)


class Mixture(_Sum):
    """The Bayes mixture: one member is drawn by the prior, unseen, for good. A state is (member, its state)."""

    def __init__(self, prior: Prior) -> None:
        actions, signed = self._take("mixture", prior, False)
        start = [
            ((i, s.state), weight * s.weight, s.observation)
            for i, (member, weight) in enumerate(zip(self.members, self.weights, strict=True))
            for s in member.start
        ]
        super().__init__(actions, start, signed)
        self.recipe = Recipe("mixture", self._pairs)

    def allowed(self, state: Any) -> tuple[Any, ...]:
        return self.members[state[0]].allowed(state[1])

    def _branches(self, state: Any, action: Action) -> tuple[Branch, ...]:
        i, inner = state
        return tuple(
            Branch(o, r, p, (i, to), shown) for o, r, p, to, shown in self.members[i]._source_branches(inner, action)
        )

    def prior(self, member: Environment) -> Scalar:
        """The prior weight of `member`."""
        pairs = list(zip(self.members, self.weights, strict=True))
        # Inside a claim, a construction that is made again stands for the member that it was made like.
        own = [w for nu, w in pairs if nu is member]
        if not own and not tape.may_hash() and sum(not nu.is_drawn for nu in self.members) > 1:
            tape.concretise("the members of a mixture were told apart by how they were made")  # they may be alike
        own = own or [w for nu, w in pairs if identity(nu) == identity(member)]
        if not own:
            raise IllFormed(f"{member.recipe.name} is not a member of the mixture")
        return total(own)


class Blend(_Sum):
    """The kernel whose conditional at every history is the weighted sum of the members'. It learns nothing.

    With `signed`, the weights are any reals, and the result need not be an environment.
    """

    def __init__(self, weights: Prior, signed: bool = False) -> None:
        actions, signed = self._take("blend", weights, signed)
        self._kernels: list[Any] = [visible(member) for member in self.members]
        if any(len(k.start) != 1 or not alike(k.start[0].weight, ONE) for k in self._kernels):
            raise IllFormed("each member of a blend must open in one way, with weights that are numbers and sum to 1")
        starts = [k.start[0] for k in self._kernels]
        if not all(alike(start.observation, starts[0].observation) for start in starts):
            raise IllFormed("the members of a blend must all open with the same observation")
        super().__init__(actions, [(tuple(start.state for start in starts), 1, starts[0].observation)], signed)
        self.after, self.recipe = self._after, Recipe("blend", self._pairs)

    def allowed(self, state: Any) -> tuple[Any, ...]:
        members = zip(self._kernels, self.weights, state, strict=True)
        return allowed_by_all(self.actions, ((kernel, at) for kernel, weight, at in members if not alike(weight, 0)))

    def _after(self, states: tuple[State, ...], *step: Any) -> tuple[Any, ...]:
        return tuple(kernel.after(state, *step) for kernel, state in zip(self._kernels, states, strict=True))

    def _branches(self, states: Any, action: Action) -> tuple[Branch, ...]:
        return tuple(
            b._replace(probability=weight * b.probability, state=self._after(states, action, b.observation, b.shown))
            for kernel, weight, state in zip(self._kernels, self.weights, states, strict=True)
            if not alike(weight, 0)
            for b in kernel._source_branches(state, action)
        )

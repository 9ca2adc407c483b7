"""A model that is written out or loaded, as an MDP with the same operators as a drawn one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from verifier.core.belief import gather
from verifier.core.environment import Environment
from verifier.core.families import mdp
from verifier.core.letters import label
from verifier.core.recipe import Recipe
from verifier.core.weights import require_possible
from verifier.errors import IllFormed, TooLarge, a_kind
from verifier.language.binders import Listed
from verifier.language.mdp.process import Process, Transitions
from verifier.language.mdp.vectors import Space, Table, Vector
from verifier.language.terms import Term, defined, term
from verifier.scalars.symbolic import require, total

MAX_STATES = 100_000


class MDP(Process):
    """A loaded model, an environment that shows its state, or a table as `mdp` takes it, with the discount `gamma`.

    `gamma` is by default a loaded model's own. An environment has the states that it can reach.
    """

    def __init__(self, model: Any, gamma: object = None, *, name: str = "M") -> None:
        if isinstance(model, Mapping) and model:
            environment = mdp(model, next(iter(model)), name=name, shows_rewards=False)
            roots = list(model)
        elif isinstance(model, Environment):
            environment, roots = model, [start.state for start in model.start]
            require_possible(*gather((start.state, start.weight) for start in model.start).values())
        elif isinstance(getattr(model, "environment", None), Environment):
            environment, roots = model.environment, list(model.states)
            gamma = model.discount if gamma is None else gamma
        else:
            raise IllFormed(f"MDP takes a loaded model, an environment or a table, and got {a_kind(model)}")
        if gamma is None:
            raise IllFormed(f'{name} has no discount of its own; give one, as in MDP(model, "9/10")')
        discount = term(gamma)
        require(">=", discount.evaluate(), lambda x: f"the discount {x} is negative", says="no discount is negative")
        require(
            ">",
            1 - discount.evaluate(),
            lambda x: f"the discount of an MDP is below 1, and this one is {1 - x}",
            says="every discount with no horizon is below 1",
        )
        states = Listed(_observed_states(environment, roots), Recipe("states"))
        space = Space(name, states, Listed(environment.actions, Recipe("actions")), drawn=False)

        @cache
        def row(state: object, action: object) -> Mapping[object, Term]:
            chances = gather((branch.state, branch.probability) for branch in environment.step(state, action))
            return {to: defined(f"{name}.P", (to, state, action), p) for to, p in chances.items()}

        def rewards() -> Table:
            paid = {at: total(b.probability * b.reward for b in environment.step(*at)) for at in space.places(True)}
            return {place: defined(f"{name}.r", place, mean) for place, mean in paid.items()}

        r = Vector("rewards", (), space, True, Recipe(f"{name}.r"), rewards)
        super().__init__(Transitions(Recipe(name), space, row, drawn=False), r, discount, Recipe(name))


def _observed_states(environment: Environment, roots: Iterable[object]) -> list[object]:
    """What `roots` can lead to. The agent must be able to tell which state it starts in, and which follows."""
    name = environment.recipe.name
    if environment.signed:
        raise IllFormed(f"{name} is a signed kernel, and no MDP")
    opening: dict[object, object] = {}
    for start in environment.start:
        if opening.setdefault(start.observation, start.state) != start.state:
            raise IllFormed(f"{name} hides which state it starts in, so it is no MDP")
    states = list(dict.fromkeys(roots))
    met = set(states)
    for state in states:
        for action in environment.actions:
            following: dict[object, object] = {}
            for branch in environment.step(state, action):
                if following.setdefault((branch.observation, branch.shown), branch.state) != branch.state:
                    raise IllFormed(f"{name} hides which state follows {label(state)}, so it is no MDP")
                if branch.state not in met:
                    require_possible(branch.probability)
                    met.add(branch.state)
                    states.append(branch.state)
        if len(states) > MAX_STATES:
            raise TooLarge(f"the limit for an MDP is {MAX_STATES} states, and {name} has more")
    return states

"""Histories of every length, in a case of finite size.

A drawn environment, policy or function may read the whole history, and then no finite table gives a value with no
horizon, or what holds after every history. So a body that asks for either is run again with draws that read only the
last observation. Those are among the objects that the claim is about, so a counterexample stands. But only a proof for
all sizes, which knows nothing of this, can prove the claim.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

from verifier.core.aliases import Action, Observation
from verifier.core.history import History, as_history
from verifier.core.letters import label
from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.language.binders import universe
from verifier.scalars import tape

WHOLE, LAST = "the whole history", "the last observation"
"""The values of `reads`, which a drawn machine has."""


class Forget(BaseException):
    """The body is to be run again, with draws that read only the last observation."""


def require_finite_memory(*machines: object) -> None:
    """Before a question with no horizon: start again if one of `machines` is made from a draw that reads everything."""
    waiting, met = list(machines), set()
    for thing in waiting:
        if id(thing) not in met:
            met.add(id(thing))
            if getattr(thing, "reads", None) is WHOLE and tape.is_recording() and universe.get() is None:
                raise Forget
            waiting += thing if isinstance(thing, tuple) else getattr(thing, "recipe", Recipe("")).args


@dataclass(frozen=True)
class Ending:
    """All histories with this last observation, or with none the empty history."""

    last: tuple[object, ...]

    def __str__(self) -> str:
        return f"…{label(self.last[0])}" if self.last else "ε"


class AnyLength:
    """Each history that ends as `example` does. It goes only to what can tell no two of those apart."""

    def __init__(self, example: History, recipe: Recipe | None = None) -> None:
        self.recipe = recipe or Recipe(str(ending(example)))
        self.example = History(tuple(example)[-1:], recipe=self.recipe)

    def then(self, action: Action, observation: Observation, reward: Any) -> AnyLength:
        """This history and one more step."""
        step = action, observation, reward
        return AnyLength(History([step]), Recipe("then", (self, *step)))

    def _refuse(self, *_: object) -> NoReturn:
        raise IllFormed(
            "a history of any length cannot be indexed or measured, or given to P or to a value with a horizon; give"
            " the histories a bound, as in w.histories(before=m)"
        )

    __len__ = __iter__ = __getitem__ = __hash__ = __eq__ = __ne__ = __str__ = __repr__ = map = _refuse
    opening = property(_refuse)


def ending(argument: object) -> object:
    """What a drawn function reads of `argument`, once draws read only the last observation."""
    steps = argument.example if isinstance(argument, AnyLength) else argument
    if isinstance(steps, tuple) and all(isinstance(step, tuple) and len(step) == 3 for step in steps):
        return Ending((steps[-1][1],) if steps else ())
    return argument


def read_by(h: object, *machines: object) -> History:
    """`h` as a history, for a question with no horizon, or about one step, that is put to `machines`."""
    if not isinstance(h, AnyLength):
        return as_history(h)
    require_drawn(*machines)
    return h.example


def bounded(h: object) -> History:
    """`h` as a history, for a question whose answer depends on its length."""
    return h._refuse() if isinstance(h, AnyLength) else as_history(h)


def require_drawn(*machines: Any) -> None:
    """Insist that `machines` are known to read only the last observation. None stands for no machine."""
    require_finite_memory(*machines)
    for machine in machines:
        if machine is not None and getattr(machine, "reads", None) is not LAST:
            raise IllFormed(
                f"histories of every length need drawn machines with no hidden state, and {machine.recipe.name} is"
                " none; give a horizon, or use MDP(model, gamma) and its states"
            )

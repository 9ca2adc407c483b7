"""The steps of a proof: formulas that are proved first and then known, and other claims used on this one's objects."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier.core.recipe import Made
from verifier.errors import IllFormed, calling
from verifier.language.claim import Claim
from verifier.language.mdp.process import Process
from verifier.language.mdp.vectors import StationaryPolicy, Vector, as_vector
from verifier.language.terms import Formula, formula, term
from verifier.provenance import PACKAGE

MAX_NESTING = 16


@dataclass(frozen=True, eq=False)
class Step:
    """A `formula` to prove on the way. `says` is what it is in words, and `place` its file and line."""

    formula: Formula
    says: str
    place: tuple[str, int]

    def __str__(self) -> str:
        return f"{self.says} ({self.place[0]}, line {self.place[1]})"


def users_place() -> tuple[str, int]:
    """The file and line of the innermost call from outside exactrl."""
    frame = sys._getframe()
    while frame.f_back and PACKAGE in Path(frame.f_code.co_filename).parents:
        frame = frame.f_back
    return Path(frame.f_code.co_filename).name, frame.f_lineno


def use(world: Any, other: Claim, given: Mapping[str, object], place: tuple[str, int], depth: int = 0) -> None:
    """Run `other` on `world`, with the objects `given` in place of its draws. All that it says becomes steps."""
    if not isinstance(other, Claim):
        raise IllFormed("w.use takes a function marked @claim; for a formula, use w.have")
    if depth > MAX_NESTING:
        raise IllFormed(f"{other.body.__name__} is used in its own proof")
    parameters = list(inspect.signature(other.body).parameters)[1:]
    options = {name: value for name, value in given.items() if name in parameters}
    objects = {name: value for name, value in given.items() if name not in parameters}
    instance = _Instance(world, other.body.__name__, objects, place, depth)
    # As after a `yield`, no draw may now narrow the claim by having no options in some cases.
    asserted, world._record.asserted = world._record.asserted, True
    try:
        said = calling(other.body, instance, **options)
        while isinstance(said, Iterator):
            instance.state(next(said), "the conclusion")
    except StopIteration as end:
        said = end.value
    finally:
        world._record.asserted = asserted
    if said is not None:
        instance.state(said, "the conclusion")
    if unused := [name for name in objects if name not in instance.drawn]:
        raise IllFormed(f"{other.body.__name__} draws nothing called {unused[0]}; it draws {', '.join(instance.drawn)}")


class _Instance:
    """The world as a claim that is being used sees it. A draw that is not replaced is the user's own of that name.

    Nothing here is trusted: every formula is proved again where it is used.
    """

    def __init__(
        self, world: Any, title: str, objects: Mapping[str, object], place: tuple[str, int], depth: int
    ) -> None:
        self._world, self._title, self._objects, self._place, self._depth = world, title, objects, place, depth
        self.drawn: dict[str, None] = {}

    def state(self, said: object, role: str) -> None:
        """Add a step."""
        self._world._record.steps.append(Step(formula(said), f"{role} of {self._title}", self._place))

    def assume(self, assumption: Formula, name: str = "") -> None:
        self.state(assumption, f"the assumption {name!r}" if name else "an assumption")

    def have(self, step: Formula, name: str = "") -> None:
        self.state(step, f"the step {name!r}" if name else "a step")

    def use(self, other: Claim, /, **given: object) -> None:
        use(self._world, other, {**self._passed_on(other), **given}, self._place, self._depth + 1)

    def _passed_on(self, other: Claim) -> dict[str, object]:
        """A claim that is used in turn shares the draws that it has by the same names, replaced or not."""
        constants = other.body.__code__.co_consts if isinstance(other, Claim) else ()
        return {name: value for name, value in self._objects.items() if name in constants}

    def cite(self, other: Claim) -> None:
        self._world.cite(other)

    def __getattr__(self, kind: str) -> Any:
        draw = getattr(self._world, kind)
        if not inspect.ismethod(draw):
            return draw

        def drawn(*args: object, **options: object) -> object:
            call = inspect.signature(draw).bind(*args, **options)
            call.apply_defaults()
            if name := str(call.arguments.get("name", "")):
                self.drawn[name] = None
            if name not in self._objects:
                if call.arguments.get("within") and name not in self._world._record.draws:
                    raise IllFormed(
                        f"{self._title} assumes that {name} is near another; draw it first, or pass {name}="
                    )
                return draw(*args, **options)
            return self._replaced(kind, name, self._objects[name], call.arguments)

        return drawn

    def _replaced(self, kind: str, name: str, given: Any, options: Mapping[str, Any]) -> object:
        """`given`, once steps say that it lies in the draw's domain."""
        on, q = options.get("on"), options.get("q")
        if kind == "greedy" or (kind == "policy" and on is not None):
            if isinstance(on, Process):
                given = on.policy(given)
            self._require(isinstance(given, StationaryPolicy), name, "a policy on an MDP")
            if q is not None:
                self.state(given.mean(q) >= q, f"the assumption that {name} is greedy")
        elif kind == "vector":
            given = on._own(given, f"the draw {name} of {self._title}")  # type: ignore[union-attr]
            self._require(options["per_action"] or not given.per_action, name, "a function of states alone")
            given = 0 * on.r + given if options["per_action"] and not given.per_action else given  # type: ignore[union-attr]
            self._within(name, as_vector(given, name), options)
        elif kind == "real":
            self._within(name, given := term(given), options)
        elif kind == "mdp":
            self._require(isinstance(given, Process), name, "an MDP")
            if given.r.op != "drawn":
                self._within(f"the reward of {name}", given.r, {"at_least": 0, "at_most": 1})
        elif kind in ("environment", "policy", "discount"):
            self._require(isinstance(given, Made) or kind == "discount", name, f"a{'n' * (kind[0] == 'e')} {kind}")
        return given

    def _within(self, name: str, given: Any | Vector, options: Mapping[str, Any]) -> None:
        limits: dict[str, Callable[[object], Formula]] = {
            "at_least": given.__ge__,
            "above": given.__gt__,
            "at_most": given.__le__,
            "below": given.__lt__,
        }
        for limit, holds in limits.items():
            if options.get(limit) is not None:
                self.state(holds(options[limit]), f"the bound on {name}")

    def _require(self, fits: bool, name: str, kind: str) -> None:
        if not fits:
            raise IllFormed(f"{self._title} needs {kind} for {name}")

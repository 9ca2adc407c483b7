"""A user's model, whichever format it came in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from verifier.analysis.visibility import Rescaling
from verifier.core.environment import Environment
from verifier.core.history import BLANK
from verifier.core.tabular import Rows, Tabular
from verifier.errors import InputError
from verifier.scalars.symbolic import Scalar, exact, is_number, substitute, variables

Name = str | int
Entry = tuple[Name, Scalar, Scalar, Name]
"""An observation, a reward, their probability, and the next state."""


def as_name(text: str) -> Name:
    """A name that is a plain whole number stands for that number, in every format."""
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,17}", text) else text


def unused_name(wanted: str, taken: Iterable[Name]) -> str:
    """`wanted`, with as many underscores after it as make it new."""
    names = set(taken)
    while wanted in names:
        wanted += "_"
    return wanted


@dataclass(frozen=True, eq=False)
class Model:
    """The tables of a finite model. `observations` is None in an MDP, whose agent sees each state, the first too.

    `repairs` says, a sentence each, where the numbers are not those of the source. `sees` is what `exactrl value` shows
    the agent unless told otherwise. `rescaling` is set in a binarised model, and leads back to the original's rewards.
    `terminal` is the state after the end of an episode, if any, for which a policy file needs no entry.
    `offered` has the actions of each state of an MDP that does not allow them all; where there are none, the run ends.
    """

    name: str
    states: Sequence[Name]
    actions: Sequence[Name]
    observations: Sequence[Name] | None
    start: Mapping[Name, Scalar] = field(repr=False)
    row: Callable[[Name, Name], Iterable[Entry]] = field(repr=False)
    written_discount: Scalar | None = field(default=None, repr=False)
    repairs: tuple[str, ...] = ()
    terminal: Name | None = None
    offered: Mapping[Name, Sequence[Name]] = field(default_factory=dict, repr=False)
    sees: str = "nothing"
    rescaling: Rescaling | None = None
    symbols: tuple[str, ...] = ()
    reward_symbols: frozenset[str] = frozenset()
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def substitute(self, values: Mapping[str, Any] | None = None, /, **more: object) -> Model:
        """The model with numbers, sympy expressions or a claim's terms in place of some of its symbols."""
        given = {**(values or {}), **more}
        for name in given:
            if name not in self.symbols:
                raise InputError(f"{self.name} has no symbol {name}; it has {', '.join(self.symbols) or 'none'}")
        if used := [x.name for x in variables(self._scalars.values()) if x.symbol is not None and x.name in given]:
            raise InputError(f"an earlier substitution holds the symbol {used[0]}; put its value in there instead")
        return replace(self, symbols=tuple(s for s in self.symbols if s not in given), values={**self.values, **given})

    @cached_property
    def _scalars(self) -> dict[str, Scalar]:
        return {name: exact(given) for name, given in self.values.items()}

    def _fill(self, x: Scalar) -> Scalar:
        return x if is_number(x) else substitute([x], lambda symbol: self._scalars.get(symbol.name, symbol))[0]

    @property
    def discount(self) -> Scalar | None:
        """The model's own discount, or None if it has none."""
        return None if self.written_discount is None else self._fill(self.written_discount)

    @property
    def shows_rewards(self) -> bool:
        """False while a reward is symbolic, since an agent could not tell it from its equals.

        A claim's term counts as symbolic even in a run where it has a value, so that all runs mean the same thing.
        """
        return all(
            is_number(self._scalars.get(name)) and not hasattr(type(self.values[name]), "__scalar__")
            for name in self.reward_symbols
        )

    @cached_property
    def environment(self) -> Environment:
        """The model as an ordinary environment, whose agent sees its rewards."""
        start = {state: self._fill(weight) for state, weight in self.start.items()}
        if self.observations is None:
            return Tabular(self.actions, start, _Rows(self), self.name, self.shows_rewards)
        hidden = () if self.shows_rewards else (BLANK,)

        def step(state: Name, action: Name) -> Iterable[Sequence[Any]]:
            return [(o, self._fill(r), self._fill(p), to, *hidden) for o, r, p, to in self.row(state, action)]

        return Environment(self.actions, start, step, name=self.name)

    @cached_property
    def percepts(self) -> frozenset[Name]:
        """What the agent can observe: the observations, or in an MDP the states."""
        return frozenset(self.observations or self.states)

    def allowed(self, state: Name) -> Sequence[Name]:
        """The actions that can be taken in `state`."""
        return self.offered.get(state, self.actions)


class _Rows(dict[Name, Rows]):
    """The table of an MDP, filled in a state at a time."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __missing__(self, state: Name) -> Rows:
        model = self._model
        if state not in model.percepts:
            raise KeyError(state)
        fill = model._fill
        rows = {a: [(fill(p), to, fill(r)) for _, r, p, to in model.row(state, a)] for a in model.allowed(state)}
        return self.setdefault(state, rows)

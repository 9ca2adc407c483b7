"""The classes of environments that laws generate: M(T), Ξ(T) and M̄(P, T)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from verifier.core.aliases import Action, Observation
from verifier.core.environment import Environment
from verifier.core.families import automaton
from verifier.core.frozen import freeze
from verifier.core.history import HistoryLike, as_history
from verifier.core.letters import label
from verifier.core.weights import note_listing
from verifier.errors import IllFormed, InputError
from verifier.laws.context import HISTORY, NOTHING, Context
from verifier.laws.law import IS_FINITE, AnyLaw, StochasticLaw
from verifier.laws.lawset import LawSet, Place, Situation
from verifier.laws.product import agreed, completions, incoherent, incomplete, percepts
from verifier.laws.space import Space
from verifier.laws.subsets import EVERY, bits, union
from verifier.scalars.symbolic import Scalar

Background = Environment | StochasticLaw | Iterable[StochasticLaw]
Choose = Callable[[Any, Any], AnyLaw | Iterable[AnyLaw]]


@dataclass(frozen=True)
class Generated:
    """The environments that the `alive` laws generate, from `situation` on. Nothing is listed until it is iterated."""

    laws: LawSet
    situation: Situation
    alive: int

    def __str__(self) -> str:
        return f"laws {label(tuple(bits(self.alive)))} at {label(self.situation)}"

    @property
    def surviving(self) -> tuple[AnyLaw, ...]:
        """The laws that have not been refuted or excluded."""
        return self.laws.members(self.alive)

    @property
    def need(self) -> int:
        """Subsets must be maximal among the survivors if stochastic laws can fill the gaps, and otherwise complete."""
        return self.alive if self.laws.uncertain else EVERY

    def then(self, action: Action, observation: Observation, reward: Any) -> Generated:
        """The class one step later, without the deterministic laws that the step refutes."""
        percept = self.laws.space.percept(observation, reward)
        alive = self.alive & ~self.laws.refuted(Place(self.situation, self.laws.space.action(action)), percept)
        return Generated(self.laws, self.laws.after(self.situation, action, percept), alive)

    def given(self, history: HistoryLike) -> Generated:
        """G(h) of Theorems 1 to 3: the class of the laws that are consistent with `history`, conditioned on it."""
        current = self
        for step in as_history(history):
            current = current.then(*step)
        return current.checked()

    def checked(self) -> Generated:
        """This class, after making sure that its deterministic laws have a subset that generates an environment.

        Stochastic laws, and laws with endless contexts, are checked for the next step; and later, where they are used.
        """
        laws = self.laws
        if laws.uncertain or not laws.bounded(laws.certain):
            for action in laws.space.actions:
                completions(laws, Place(self.situation, action), self.alive)
        if not laws.bounded(laws.certain):
            return self
        if cell := laws.subsets.gap(self.alive, self.need):
            if not cell.votes:
                raise incomplete(laws, cell.place, cell.feature, laws.certain)
            where = laws.where(cell.place, union(cell.votes.values()))
            raise IllFormed(f"the history refutes every law that predicts the feature {cell.feature} {where}")
        if group := laws.subsets.stuck(self.alive, self.need):
            cell = laws.subsets.clash(group & self.alive)
            assert cell is not None
            which = "laws" if self.alive == laws.all else "laws that the history leaves"
            raise IllFormed(
                f"the {which} have no coherent subset that predicts all that they do; as a whole,"
                f" {incoherent(laws, cell.place, cell.feature, self.alive)}"
            )
        return self

    @property
    def size(self) -> int:
        """The number of coherent subsets that are complete, or with a background maximal, without listing them."""
        return self.laws.subsets.size(self.alive & self.laws.certain, self.need)

    def subsets(self) -> Iterator[tuple[AnyLaw, ...]]:
        """Those subsets of the deterministic laws."""
        return map(self.laws.members, self.laws.subsets.each(self.alive & self.laws.certain, self.need))

    def __iter__(self) -> Iterator[Environment]:
        """One environment for each of the `subsets`."""
        return (self.environment(subset, name=f"nu{i}") for i, subset in enumerate(self.subsets()))

    def conditionals(self, action: Action) -> list[dict[tuple[Any, Any], Scalar]]:
        """For coherent laws, each distribution of the next (observation, reward) that a member can have."""
        place = Place(self.situation, self.laws.space.action(action))
        rows = [self._row(place, partition) for partition in completions(self.laws, place, self.alive)]
        note_listing(chance for row in rows for chance in row.values())
        return rows

    def _row(self, place: Place, partition: Iterable[int]) -> dict[tuple[Hashable, Hashable], Scalar]:
        laws = self.laws
        row = percepts(agreed(laws, place, self.alive), [laws.block(i, place) for i in partition], laws.space.features)
        return {laws.space.shown(percept): chance for percept, chance in row}

    def environment(self, subset: Iterable[AnyLaw] | None = None, *, name: str = "nu") -> Environment:
        """The environment of `subset`, or of all survivors. If it has no stochastic law, those of the class fill in."""
        chosen = self.alive if subset is None else self.laws.mask(subset)
        if not chosen & self.laws.uncertain:
            chosen |= self.alive & self.laws.uncertain
        return replace(self, alive=chosen)._machine(lambda *_: EVERY, NOTHING, name)

    def switching(self, choose: Choose, context: Context = HISTORY, *, name: str = "nu") -> Environment:
        """The member of Ξ(T) that uses the stochastic laws `choose(value of context, action)` at each history."""
        choose = freeze(choose)

        def mask(value: object, action: Action) -> int:
            chosen = choose(value, action)
            return self.laws.certain | self.laws.mask([chosen] if isinstance(chosen, AnyLaw) else chosen)

        return self._machine(mask, context, name)

    def _machine(self, choose: Callable[[Any, Any], int], context: Context, name: str) -> Environment:
        laws, space = self.laws, self.laws.space
        if laws.bounded(laws.certain):
            if cell := laws.subsets.clash(self.alive):
                raise incoherent(laws, cell.place, cell.feature, self.alive)
            if not self.alive & laws.uncertain and (cell := laws.subsets.gap(self.alive, EVERY)):
                raise incomplete(laws, cell.place, cell.feature, laws.certain)

        def predict(state: tuple[Situation, object], action: Action) -> dict[tuple[Hashable, Hashable], Scalar]:
            place = Place(state[0], action)
            partition, *others = completions(laws, place, self.alive & choose(state[1], action))
            if others:
                rival = next(bits(union(1 << i for i in partition if i not in others[0])))
                raise InputError(
                    f"several stochastic laws predict the feature {laws.block(rival, place).features[0]}"
                    f" {laws.where(place)}; say which to use, with a subset or with switching"
                )
            return self._row(place, partition)

        def after(
            state: tuple[Situation, Any], action: Action, observation: Observation, reward: object
        ) -> tuple[Situation, Any]:
            percept = space.percept(observation, reward)
            return laws.after(state[0], action, percept), context.after(state[1], action, percept)

        made = automaton(space.actions, (self.situation, context.start), predict, after, name=name)
        IS_FINITE.of(made)[()] = all(each.finite for each in (context, *laws.contexts))
        return made


def whole(laws: LawSet, background: Background | None = None) -> Generated:
    """The unchecked class of `laws` of either kind. A background joins them as stochastic laws."""
    if isinstance(background, Environment):
        background = StochasticLaw.of(laws.space, background)
    if background is not None:
        filling = [background] if isinstance(background, AnyLaw) else list(background)
        if not all(isinstance(law, StochasticLaw) for law in filling):
            raise IllFormed("a background is an environment, or stochastic laws")
        laws = LawSet(laws.space, [*laws, *filling], horizon=laws.horizon)
    return Generated(laws, laws.start, laws.all)


def M(laws: LawSet) -> Generated:
    """M(T): an environment for each coherent, complete subset of deterministic laws."""
    if laws.uncertain:
        raise IllFormed("M takes deterministic laws; use Xi for stochastic ones, and M_bar for both")
    return whole(laws).checked()


def Xi(laws: LawSet) -> Generated:
    """Ξ(T): at each history, any product of stochastic laws that predicts each feature once (Definition 6)."""
    if laws.certain:
        raise IllFormed("Xi takes stochastic laws; use M for deterministic ones, and M_bar for both")
    return whole(laws).checked()


def M_bar(background: Background, laws: LawSet) -> Generated:
    """M̄(P, T): an environment for each coherent, maximal subset, with the rest left to P (Definitions 9 and 10)."""
    return whole(laws, background).checked()


def environment(
    space: Space, laws: Iterable[AnyLaw], background: Background | None = None, *, name: str = "nu"
) -> Environment:
    """The one environment of coherent deterministic laws, of stochastic laws that do not overlap, or of both."""
    return whole(LawSet(space, laws), background).environment(name=name)

"""The world `w` that a claim draws from. One body is run with symbols, with numbers, and with stand-ins."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import count, product
from typing import Any, overload

from verifier.constructions.rules import alike
from verifier.core.aliases import Horizon
from verifier.core.canonical import by_value
from verifier.core.environment import Environment
from verifier.core.frozen.callbacks import session
from verifier.core.history import BLANK, History, Step
from verifier.core.letters import alphabet, in_order
from verifier.core.policy import Policy
from verifier.core.recipe import Recipe
from verifier.errors import IllFormed
from verifier.language import endless, nearness, pasts, steps
from verifier.language.binders import universe
from verifier.language.body import Excluded, Record
from verifier.language.cases import Case, Largest, SizeOf
from verifier.language.claim import Claim, Scope
from verifier.language.domains import MAP, Alphabets, Environments, Histories, Horizons, Options, Policies
from verifier.language.drawing import Letters, adjectives, read_of, require_unquantified
from verifier.language.drawn import DrawnEnvironment, DrawnMachine, drawn_policy
from verifier.language.mdp.draws import Draws
from verifier.language.mdp.process import Process, as_process
from verifier.language.mdp.vectors import StationaryPolicy, Vector
from verifier.language.named import Count, RewardMap
from verifier.language.reals import RealDraws
from verifier.language.stores import Numbers, Store, Symbols
from verifier.language.terms import Formula, formula
from verifier.provenance import users_place
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, NumberLike, Scalar


class World(RealDraws):
    """Whatever is drawn from here is "for all". A name identifies a draw: asking twice gives the same object.

    An alphabet that is left out is the scope's: actions and observations 0, 1, …, and rewards from 0, 1, 1/2, 1/3, ….
    """

    def __init__(self, scope: Scope, case: Case, store: Store, record: Record) -> None:
        super().__init__(scope, case, store, record)
        self._calls: dict[str, Iterator[int]] = {}
        self._nearness: list[nearness.Nearness] = []
        self._mdps = Draws(self)

    def _forget(self) -> None:
        """Start again, with draws that read only the last observation of a history."""
        if self._forgetful:
            raise IllFormed("a question with no horizon is put to a machine that was drawn outside this claim")
        vars(self._record).update(vars(Record(forgetful=True)))
        self._specs, self._limits, self._taken, self._nearness = {}, {}, set(), []
        if isinstance(self._store, Numbers):  # a witness lists all that its store holds
            self._store.objects.clear()
            self._store.drawn.clear()
        self._calls, self._mdps, self._forgetful = {}, Draws(self), True

    def mdp(self, name: str, *, like: Process | None = None) -> Process:
        """Any finite MDP with rewards in [0, 1] and γ in [0, 1); with `like`, on the same states, actions and γ."""
        return self._mdps.mdp(name, like)

    def vector(
        self, name: str, *, on: Process, per_action: bool = False, at_least: object = None, at_most: object = None
    ) -> Vector:
        """Any real function of the states of `on`, or of its states and actions, within bounds that are numbers."""
        return self._mdps.vector(name, on, per_action, at_least, at_most)

    @overload
    def greedy(self, name: str, q: Vector, *, deterministic: bool = False) -> StationaryPolicy: ...  # type: ignore[overload-overlap]
    @overload
    def greedy(
        self,
        name: str,
        q: Callable[[Any, Any], object],
        *,
        before: Horizon = None,
        deterministic: bool = False,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
    ) -> Policy: ...
    def greedy(
        self,
        name: str,
        q: Any,
        *,
        before: Horizon = None,
        deterministic: bool = False,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
    ) -> Any:
        """Any policy that takes only actions with the greatest `q`, however it breaks ties.

        `q` is a function of an MDP's states and actions; or `q(h, a)`, of the histories that are shorter than
        `before` and have these letters.
        """
        letters = {"actions": actions, "observations": observations, "rewards": rewards}
        if not isinstance(q, Vector):
            return pasts.greedy(self, name, q, before, deterministic, letters)
        if given := [option for option, value in {"before": before, **letters}.items() if value is not None]:
            raise IllFormed(f"a policy on an MDP reads no history; leave out {given[0]}=")
        return self._mdps.greedy(name, q, deterministic)

    def state(self, name: str = "s", *, on: Process) -> Any:
        """Any state of the MDP `on`."""
        states = as_process(on, "on=").states
        self._describe(name, f"state of {on.space.name}", states)
        return self._pick(name, states)

    def environment(
        self,
        name: str,
        *,
        semimeasure: bool = False,
        deterministic: bool = False,
        reads_rewards: bool = True,
        finite_state: bool = False,
        within: tuple[Environment, Any, Any] | None = None,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
    ) -> Environment:
        """Any function of the history; or with `finite_state`, any machine with hidden states.

        `within=(mu, epsilon, m)` assumes one-step total variation at most ε from `mu`, on histories shorter than m.
        """
        letters = self._alphabets(actions, observations, rewards)
        if finite_state and not reads_rewards:
            raise IllFormed("a drawn finite-state environment cannot be made blind to rewards; draw its parts instead")
        options = semimeasure, deterministic, self._size("states", 1) if finite_state else reads_rewards
        words = adjectives(deterministic and "deterministic", finite_state and "finite-state")
        words += ("semimeasure" if semimeasure else "measure") + ("" if reads_rewards else " that ignores past rewards")
        kind: Any = DrawnMachine if finite_state else partial(DrawnEnvironment, forgetful=self._forgetful)
        self._record.general = True
        nu = self._draw(name, words, (letters, options), lambda: kind(self._store, name, letters, *options))
        states = options[2] if finite_state else None
        self._record.domains[name] = Environments(letters, semimeasure, deterministic, reads_rewards, states)
        if self._limit(name, within and tuple(within)) and within is not None:
            self._assume_within(nu, letters, *within)
        return nu

    def _assume_within(
        self, nu: Environment, letters: Hashable, mu: Environment, epsilon: NumberLike, m: Horizon
    ) -> None:
        self._nearness.append(near := nearness.Nearness(nu, letters, mu, epsilon, m))
        self.assume(near.on_own_letters(), nearness.NAME)

    def _close(self) -> None:
        """Once the formulas are evaluated: add what the assumptions say of the rows that they asked for."""
        for near in reversed(self._nearness):
            if (more := near.elsewhere()) is not None:
                self._given(f"{nearness.NAME}, after other letters", more)
                more.evaluate()

    @overload
    def policy(self, name: str, *, on: Process, deterministic: bool = False) -> StationaryPolicy: ...
    @overload
    def policy(
        self,
        name: str,
        *,
        deterministic: bool = False,
        reads_rewards: bool = True,
        stationary: bool = False,
        opening: object = BLANK,
        actions: Letters = None,
    ) -> Policy: ...
    def policy(
        self,
        name: str,
        *,
        on: Process | None = None,
        deterministic: bool = False,
        reads_rewards: bool = True,
        stationary: bool = False,
        opening: object = BLANK,
        actions: Letters = None,
    ) -> Policy | StationaryPolicy:
        """Any policy. A `stationary` one reads the last observation alone, and one `on` an MDP reads its state.

        A stationary policy has a row of its own for the first step, where the environment has shown nothing yet. With
        an `opening` it has none, and acts there as it does on that observation. It takes that first row after the
        observation None too.
        """
        if opening is not BLANK and (on is not None or not stationary):
            raise IllFormed("opening= is for a policy with stationary=True")
        if on is not None:
            if actions is not None:
                raise IllFormed("a policy on an MDP has that MDP's actions; leave out actions=")
            return self._mdps.policy(name, as_process(on, "on=").space, deterministic)
        return self._policy(name, actions, (deterministic, reads_rewards, stationary), opening)

    def _policy(
        self,
        name: str,
        actions: Letters,
        options: tuple[bool, bool, bool],
        opening: object,
        greedy: object = None,
        only: Alphabets | None = None,
    ) -> Policy:
        """A policy on histories. What it is `greedy` for is part of what the name stands for; so is `only`."""
        letters, (deterministic, reads_rewards, stationary) = self._alphabet("actions", actions), options
        self._limit(name, greedy)
        words = adjectives(deterministic and "deterministic", stationary and "stationary") + "policy"
        words += "" if reads_rewards else " that ignores rewards"
        words += "" if opening is BLANK else " with no row of its own for the first step"
        how = deterministic, reads_rewards, stationary or self._forgetful, opening
        pi = self._draw(
            name, words, (letters, options, opening, only), lambda: drawn_policy(self._store, name, letters, *how, only)
        )
        self._record.domains[name] = Policies(letters, *options, opening)
        pi.drawn_from = self._drawn_from(actions)
        return pi

    def horizon(self, name: str = "m", *, at_least: int = 1, checked_to: int | None = None) -> int:
        """Any horizon. `checked_to` stops the bounded check of this case short of the scope's horizon."""
        self._describe(name, "horizon" + (f" from {at_least}" if at_least != 1 else ""), at_least)
        self._record.domains[name] = Horizons(at_least)
        self._record.values[name] = m = Count(self._size("horizon", at_least, name, checked_to), Recipe(name))
        return m

    def history(
        self,
        name: str = "h",
        *,
        before: Horizon = None,
        checked_to: int | None = None,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
    ) -> History:
        """Any history, possible or not; with `before=m`, any that leaves at least one reward of a life of m."""
        letters = self._alphabets(actions, observations, rewards)
        self._describe(name, pasts.in_words(before), (letters, before))
        self._record.domains[name] = Histories(letters, before)
        longest = self._largest("history", 0, name, checked_to)
        if before is not None and (longest := int(min(longest, before - 1))) < 0:
            self._skip(name)
        length = self._case.pick(SizeOf("history", name, 0), longest + 1)
        moves = [Step(*step) for step in product(*letters)]
        picked = [moves[self._case.pick((name, t), len(moves))] for t in range(length)]
        self._record.values[name] = history = History(picked, recipe=Recipe(name))
        history.drawn_from = self._drawn_from(actions)
        return history

    def histories(
        self, *, before: Horizon = None, actions: Letters = None, observations: Letters = None, rewards: Letters = None
    ) -> Any:
        """The set of all histories, possible or not, or of those shorter than `before`. It is for a binder."""
        if before is None and not self._forgetful and universe.get() is None:
            raise endless.Forget if tape.is_recording() else IllFormed("outside a claim, histories need before=")
        return pasts.histories(self._alphabets(actions, observations, rewards), before)

    def map(self, name: str, options: Iterable[Any]) -> Callable[..., Any]:
        """Any function with values among `options`: of states, histories or whatever it is given. It can aggregate."""
        listed = self._describe_map(name, options)
        case, forgetful = self._case, self._forgetful

        def image(*given: object) -> Any:
            picked = listed[case.pick((name, *read_of(given, forgetful)), len(listed))]
            return Count(picked, Recipe(name, given)) if type(picked) is int else picked

        return image

    def _describe_map(self, name: str, options: Iterable[object]) -> Any:
        listed = alphabet(options)
        self._describe(name, MAP, listed)
        self._record.domains[name], self._record.general = Options(listed), True
        return listed

    def choice(self, name: str, options: Iterable[object]) -> Any:
        """Each of finitely many `options`, in turn."""
        listed = list(in_order(options))
        self._describe(name, "choice", len(listed))
        if not alike(tuple(self._record.families.setdefault(name, [*map(by_value, listed)])), tuple(listed)):
            raise IllFormed(f"two different things are drawn under the name {name!r}")
        return self._pick(name, listed)

    def action(self, name: str = "a", actions: Letters = None, *, on: Process | None = None) -> Any:
        """Any action; with `on`, any of that MDP's."""
        if on is not None:
            if actions is not None:
                raise IllFormed("an action on an MDP is one of that MDP's; leave out actions=")
            self._describe(name, f"action of {as_process(on, 'on=').space.name}", on.actions)
            return self._pick(name, on.actions)
        action = self._letter(name, "actions", actions)
        if isinstance(action, Count):
            action.drawn_from = self._drawn_from(actions)
        return action

    def observation(self, name: str = "o", observations: Letters = None) -> Any:
        """Any observation."""
        return self._letter(name, "observations", observations)

    def reward(self, name: str = "r", rewards: Letters = None) -> Any:
        """Any reward."""
        return self._letter(name, "rewards", rewards)

    def fresh(self, name: str, kind: str) -> Callable[[], Any]:
        """A function that gives any letter of "actions", "observations" or "rewards", anew at each call.

        It is for `History.map`, to draw a history that differs from another in some places only.
        """
        letters, calls = self._alphabet(kind, None), self._calls.setdefault(name, count())
        self._describe(name, f"sequence of {kind}", kind)
        self._record.domains[name] = Options(letters)

        def letter() -> Any:
            require_unquantified(f"a letter of {name} is drawn")
            if session.get().may_not_run:
                raise IllFormed(
                    f"{name} gives a new letter at each call, so a machine or a mean cannot call it; use w.map"
                )
            return self._any((name, next(calls)), letters)

        return letter

    def reward_map(self, name: str = "code") -> RewardMap:
        """Any map from rewards to the bits 0 and 1. It applies to a reward, and to each reward of a history."""
        self._describe(name, "map from rewards to bits", "map")
        self._record.domains[name] = Options((ZERO, ONE))
        self._record.values[name] = code = RewardMap(name, lambda reward: self._bit(name, reward))
        return code

    def _bit(self, name: str, reward: Scalar) -> Scalar:
        return (ZERO, ONE)[self._case.pick((name, reward), 2)]

    @property
    def actions(self) -> tuple[Any, ...]:
        """The actions of this case."""
        return self._named("actions")

    @property
    def observations(self) -> tuple[Any, ...]:
        """The observations of this case."""
        return self._named("observations")

    @property
    def rewards(self) -> tuple[Any, ...]:
        """The rewards of this case."""
        return self._named("rewards")

    @property
    def percepts(self) -> tuple[tuple[Any, Any], ...]:
        """The (observation, reward) pairs of this case. A kernel over them can be what an automaton predicts."""
        return tuple(product(self.observations, self.rewards))

    def assume(self, assumption: Formula, name: str = "") -> None:
        """Claim nothing where `assumption` fails. Assume it before using what it makes well defined."""
        if self._record.asserted:
            raise IllFormed("state every assumption before the first yield, or use .implies")
        if session.get().may_not_run:
            raise IllFormed(
                "a machine's or a binder's function cannot assume anything; assume it in the body of the claim"
            )
        require_unquantified("an assumption is made")
        self._given(name, formula(assumption))
        self._admit(assumption)

    def _given(self, name: str, assumption: Formula) -> None:
        """Record an assumption. That of a new draw, which something always meets, may come after a `yield`."""
        self._record.assumptions.append((name, assumption))
        self._record.assumed_at.append(users_place())

    def _admit(self, assumption: Formula) -> None:
        if assumption.evaluate() is False:
            raise Excluded

    def have(self, step: Formula, name: str = "") -> None:
        """A step of the proof: it is proved first, from the assumptions and the earlier steps, and is then known."""
        require_unquantified("a step is stated")
        says = f"the step {name!r}" if name else "the step"
        self._record.steps.append(steps.Step(formula(step), says, steps.users_place()))

    def use(self, other: Claim, /, **objects: object) -> None:
        """Take another claim as steps, with these objects in place of its draws. Its assumptions are to be shown."""
        require_unquantified("a claim is used")
        steps.use(self, other, objects, steps.users_place())

    def cite(self, other: Claim) -> None:
        """Rest on another claim: this one is proved only if that one is, and no more strongly.

        Its formulas, about the draws of the same names, may then be used as lemmas.
        """
        if not isinstance(other, Claim):
            raise IllFormed("only a function marked @claim can be cited")
        self._record.cited.append(other)


def generic(scope: Scope | None = None) -> World:
    """A world for use outside claims. Its draws have the scope's full sizes, and a symbol for each number."""
    return World(scope or Scope(), Largest({}), Symbols(spelt=True), Record())

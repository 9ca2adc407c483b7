"""The world in which every draw is a symbol of the statement, and every size is any size."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from collections.abc import Sequence as Listing
from functools import partial
from operator import contains
from typing import Any

from verifier.core.frozen.callbacks import session
from verifier.core.history import opening_of
from verifier.core.letters import BITS, BitStrings, ExactRewards
from verifier.core.recipe import Recipe
from verifier.language import domains, pasts
from verifier.language.binders import bind, sum_over
from verifier.language.body import Record
from verifier.language.cases import Case
from verifier.language.claim import Scope
from verifier.language.drawing import Letters, require_unquantified
from verifier.language.mdp.draws import Draws
from verifier.language.mdp.vectors import Space
from verifier.language.quantities import chance
from verifier.language.stores import Shape, Store
from verifier.language.terms import Formula, Term, defined, term
from verifier.language.world import World
from verifier.scalars import tape
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Symbolic
from verifier.tracing.generic import codes, logic
from verifier.tracing.generic.builder import AbstractSet, Builder
from verifier.tracing.generic.histories import Alphabet, Histories, domain_of, letters
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.reals import Real, Whole
from verifier.tracing.generic.sequences import argument_term, is_history, sequence_term
from verifier.tracing.generic.stand_ins import UNIT, Domain, Letter, Opaque, Past, StandIn, letter_term, real_term

ALPHABETS = {"actions": ("A", (0,), False), "observations": ("O", (0,), False), "rewards": ("R", (ZERO, ONE), True)}
"""The name of each, the letters that it always has, and whether they are numbers from 0 to 1."""
_CERTAIN = {1: ("action",), 2: ("observation", "reward")}
"""A deterministic policy or measure is a function for each part of its outcome."""
_BOUNDS = {("low", ">="): "at_least", ("low", ">"): "above", ("high", ">="): "at_most", ("high", ">"): "below"}


class StandIns(Store):
    """Each number is a drawn function or row, applied to the terms of its context."""

    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self.builder, self.tape = builder, tape.Tape(opaque=True)
        self.domains: dict[str, domains.Domain] = {}
        self.summed: set[str] = set()
        """The variables that stand for any outcome of a row. What mentions one is to be summed over it."""
        self._rows: dict[Tree, list[tuple[tuple[Any, ...], Scalar]]] = {}

    def key(self, thing: Any) -> Hashable:
        if isinstance(thing, tuple):
            return "tuple", self.key(opening_of(thing)), *map(self.key, thing)
        if isinstance(thing, StandIn | Symbolic):
            return "term", thing.term if isinstance(thing, StandIn) else real_term(thing)
        return "plain", thing

    def applied(self, name: str, context: tuple[object, ...], kind: str, part: str = "", **entries: object) -> Tree:
        """The drawn function or row `name`, or that `part` of it, in `context`.

        It is another symbol for arguments of another type.
        """
        key = name, part, tuple(map(is_history, context))
        symbol = self.builder.draw(f"{name}.{part}" if part else name, key, kind, of=("any",) * len(context), **entries)
        return logic.app(symbol, *map(argument_term, context))

    def real(self, name: str, context: tuple[object, ...], domain: domains.Reals) -> Real:
        """The value in `context` of a drawn function with these bounds."""
        ends = ("low", domain.low, domain.low_sign), ("high", domain.high, domain.high_sign)
        bounds = {_BOUNDS[end, sign]: str(value) for end, value, sign in ends if sign}
        unit = domain.low is not None and domain.high is not None and domain.low >= 0 and domain.high <= 1
        return Real(self.applied(name, context, "function", **bounds), UNIT if unit else None)

    def chances(
        self, name: str, context: tuple[object, ...], over: Iterable[Alphabet], part: str = "", **options: bool
    ) -> Tree:
        """The drawn row `name` in `context`. It is still to be given an outcome."""
        flags = {option: True for option, holds in options.items() if holds}
        return self.applied(name, context, "row", part, over=tuple(domain_of(x).term for x in over), **flags)

    def numbers(self, name: str, context: tuple[Any, ...], shape: Shape) -> tuple[Scalar, ...]:
        if isinstance(domain := self.domains.get(name), domains.Distributions):
            outcomes = tuple(domain.outcomes)
            row = self.chances(name, context, [outcomes], semimeasure=domain.semimeasure, positive=domain.positive)
            return tuple(Real((*row, letter_term(outcome)), UNIT) for outcome in outcomes)
        if shape != Shape((">=",)):
            raise OutOfReach(f"there is no symbol for the numbers of {name}")
        return (self.real(name, context, domains.Reals(ZERO, ">=")),)

    def row(
        self, name: str, context: tuple[Any, ...], alphabets: Listing[Any], semimeasure: bool, vertex: bool
    ) -> list[tuple[tuple[Any, ...], Scalar]]:
        listed = [x if isinstance(x, AbstractSet) else tuple(x) for x in codes.columns(alphabets)]
        sets = [x for x in listed if isinstance(x, AbstractSet)]
        if vertex and context and not semimeasure and len(sets) == len(listed) in _CERTAIN:
            parts = zip(sets, _CERTAIN[len(sets)], strict=True)
            outcome = (x.element(self.applied(name, context, "function", part, values=x.term)) for x, part in parts)
            return [(tuple(outcome), ONE)]
        part = "" if context or isinstance(self.domains.get(name), domains.Policies) else "initial"
        row = self.chances(name, context, listed, part, semimeasure=semimeasure, deterministic=vertex)
        return [(codes.joined(alphabets, parts), chance) for parts, chance in self.entries(row, listed)]

    def entries(
        self, row: Tree, listed: Listing[Alphabet], owner: object = None
    ) -> list[tuple[tuple[Any, ...], Scalar]]:
        """The outcomes of a drawn `row`, with their probabilities. One variable stands for all of an abstract set."""
        if (key := (row, owner)) not in self._rows:
            outcomes = letters(self.builder, listed, (domain_of(x).term[1][0][0].lower() for x in listed))
            self._rows[key] = [(xs, Real((*row, *map(letter_term, xs)), UNIT)) for xs in outcomes]
            self.summed.update(x.term[1] for x in outcomes[0] if isinstance(x, StandIn))
        return self._rows[key]

    def origin(self, name: str) -> Past:
        return Past(logic.EMPTY)

    def remember(self, name: str, past: Past, items: tuple[Any, ...]) -> Past:
        return Past(sequence_term(past.term, [items]))


class Row(Opaque):
    """A drawn distribution over a set of any size. `term` is still to be given an outcome."""

    _noun = "a distribution over a set of any size"

    def __init__(self, store: StandIns, term: Tree, outcomes: AbstractSet, semimeasure: bool, recipe: Recipe) -> None:
        self.term, self.outcomes, self.semimeasure, self._recipe = term, outcomes, semimeasure, recipe
        self._store, self.domain = store, outcomes.elements

    def _rewards(self, owner: object) -> list[tuple[object, Scalar]]:
        """Its outcomes with their probabilities, drawn for `owner` apart from any other."""
        return [(reward, chance) for (reward,), chance in self._store.entries(self.term, [self.outcomes], owner)]

    def __getitem__(self, outcome: object) -> Term:  # type: ignore[override]
        _ = outcome in self.outcomes  # it refuses unless the answer is yes
        probability = term(Real((*self.term, letter_term(outcome)), UNIT))
        return defined(self._recipe.name, (outcome, *self._recipe.args), probability)


class Percepts(Opaque):
    """The pairs of an observation and a reward, from two sets of any size."""

    _noun = "the set of percepts"

    def __init__(self, observations: AbstractSet, rewards: AbstractSet) -> None:
        self.sets, self.domain, self.recipe = (observations, rewards), observations.elements, Recipe("percepts")
        self.term = "make", "percepts"


class PerceptRow(Opaque):
    """A drawn distribution over `Percepts`. `term` is still to be given an observation and a reward."""

    _noun = "a distribution over the percepts"

    def __init__(self, store: StandIns, term: Tree, percepts: Percepts, recipe: Recipe) -> None:
        self._store, self._sets, self._recipe = store, percepts.sets, recipe
        self.term, self.domain = term, percepts.domain

    def __getitem__(self, percept: object) -> Term:  # type: ignore[override]
        if type(percept) is not tuple or len(percept) != 2 or not all(map(contains, self._sets, percept)):
            self._refuse("asked for something that may be no percept")
        probability = term(Real((*self.term, *map(letter_term, percept)), UNIT))
        return defined(self._recipe.name, (percept, *self._recipe.args), probability)

    def _branches(self) -> list[tuple[object, ...]]:
        return [(*percept, chance) for percept, chance in self._store.entries(self.term, self._sets)]


class _AnySize(Draws):
    """An MDP has any finite sets of states and actions."""

    _world: GenericWorld

    def space(self, name: str) -> Space:
        builder = self._world._builder
        states, actions = (builder.set(f"{kind} of {name}", f"{name}.{kind}") for kind in ("states", "actions"))
        states.recipe, actions.recipe = Recipe("states"), Recipe("actions")
        self._record.sizes.update(states=None, actions=None)
        return Space(name, states, actions, drawn=True)


class GenericWorld(World):
    """Horizons, histories and sets are of any size, except the alphabets that are `listed`, as the scope has them."""

    _store: StandIns

    def __init__(self, scope: Scope, case: Case, store: StandIns, record: Record, listed: Collection[str]) -> None:
        super().__init__(scope, case, store, record)
        self._builder, self._listed_kinds = store.builder, listed
        self._fresh, self._mdps = 0, _AnySize(self)
        store.domains = record.domains

    def horizon(self, name: str = "m", *, at_least: int = 1, checked_to: int | None = None) -> Any:
        self._describe(name, "horizon" + (f" from {at_least}" if at_least != 1 else ""), at_least)
        if type(at_least) is not int or at_least < 0:
            raise OutOfReach(f"the least value of {name} is no fixed whole number")
        self._record.domains[name], self._record.sizes["horizon"] = domains.Horizons(at_least), None
        symbol = self._store.applied(name, (), "function", values="nat", at_least=str(at_least))
        self._record.values[name] = m = Whole({symbol: 1}, 0, Recipe(name))
        return m

    def history(
        self,
        name: str = "h",
        *,
        before: Any = None,
        checked_to: int | None = None,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
    ) -> Any:
        alphabets, is_new = self._alphabets(actions, observations, rewards), name not in self._specs
        self._describe(name, pasts.in_words(before), (alphabets, before))
        self._record.domains[name], self._record.sizes["history"] = domains.Histories(alphabets, before), None
        if (width := self._width(alphabets[0])) or isinstance(alphabets[2], codes.RewardCodes):
            domain, element = codes.histories(self._builder, name, alphabets, width)
        else:
            histories = Histories(self._builder, alphabets)
            domain, element = histories.term, partial(histories.element, name=name)
        self._record.values[name] = h = element(self._store.applied(name, (), "function", values=domain))
        if before is not None and is_new:
            may_be_skipped = self._record.asserted or self._builder.mapping or session.get().may_not_run
            if not self._is_positive(before):
                if may_be_skipped:
                    raise OutOfReach(
                        f"{name} is drawn after a yield or by a function, and there may be no such history"
                    )
                self._record.may_be_skipped.append(name)
            formula = ("<", letter_term(h.length()), letter_term(before))
            self._builder.assumptions.append({"formula": formula, "says": f"{name} ends before the horizon"})
        return h

    def _width(self, actions: object) -> int:
        """The number of bits in each of `actions`, if each bit is to have a stand-in of its own; otherwise 0."""
        width = len(actions[0]) if isinstance(actions, BitStrings) and codes.CODES not in self._listed_kinds else 0
        self._builder.has_bits |= width >= codes.LEAST_ACTION_BITS
        return width if width >= codes.LEAST_ACTION_BITS else 0

    def _is_positive(self, count: int | Whole) -> bool:
        if not isinstance(count, Whole):
            return count > 0
        least = [(int(self._builder.draws[x[1]]["at_least"]), k) for x, k in count.multiples.items() if x[0] == "app"]
        rising = len(least) == len(count.multiples) and all(k > 0 for _, k in least)
        return rising and sum(x * k for x, k in least) + count.constant > 0

    def kernel(self, name: str, outcomes: Any, *, semimeasure: bool = False, positive: bool = False) -> Any:
        if not isinstance(outcomes, AbstractSet | Percepts):
            return super().kernel(name, outcomes, semimeasure=semimeasure, positive=positive)
        noun = f"{'positive ' * positive}{'semimeasure' if semimeasure else 'distribution'}"
        self._describe(name, f"function that gives a {noun} on the {getattr(outcomes.recipe, 'name', '')}", outcomes)
        self._record.general = True

        def row(*context: object) -> Row | PerceptRow:
            over = outcomes.sets if isinstance(outcomes, Percepts) else (outcomes,)
            chances = self._store.chances(name, context, over, semimeasure=semimeasure, positive=positive)
            if isinstance(outcomes, Percepts):
                return PerceptRow(self._store, chances, outcomes, Recipe(name, context))
            return Row(self._store, chances, outcomes, semimeasure, Recipe(name, context))

        return row

    def distribution(self, name: str, outcomes: Any, *, semimeasure: bool = False, positive: bool = False) -> Any:
        if isinstance(outcomes, AbstractSet | Percepts):
            return self.kernel(name, outcomes, semimeasure=semimeasure, positive=positive)()
        return super().distribution(name, outcomes, semimeasure=semimeasure, positive=positive)

    @property
    def percepts(self) -> Any:
        sets: Any = self.observations, self.rewards
        return Percepts(*sets) if all(isinstance(x, AbstractSet) for x in sets) else super().percepts

    def map(self, name: str, options: Iterable[Any]) -> Callable[..., Any]:
        listed = self._describe_map(name, options)
        domain = domain_of(listed)

        def image(*given: object) -> Letter | Real:
            picked = _element(self._store.applied(name, given, "function", values=domain.term), domain)
            picked.recipe = Recipe(name, given)
            return picked

        return image

    def fresh(self, name: str, kind: str) -> Callable[[], Any]:
        alphabet = self._alphabet(kind, None)
        self._describe(name, f"sequence of {kind}", kind)

        def letter() -> Letter | Real:
            """In a map, a function of what precedes the step: that is another history at each step."""
            builder = self._builder
            require_unquantified(f"{name} is called")
            if builder.has_binders or len(builder.mapping) > 1 or builder.running > len(builder.mapping):
                raise OutOfReach(f"{name} is called for each element of a set, or by a machine")
            self._fresh += 1
            pasts, domain = [past for _, past in builder.mapping], domain_of(alphabet)
            symbol = builder.draw(name, (name, self._fresh), "function", of=("any",) * len(pasts), values=domain.term)
            return _element(logic.app(symbol, *pasts), domain)

        return letter

    def _real(self, name: str, context: tuple[Any, ...], domain: domains.Reals) -> Scalar:
        return self._store.real(name, context, domain)

    def _bit(self, name: str, reward: Scalar) -> Scalar:
        bits = Domain.of((ZERO, ONE))
        return Real(self._store.applied(name, (reward,), "function", values=bits.term), bits)

    def _assume_within(self, nu: Any, alphabets: Any, mu: Any, epsilon: Any, m: Any) -> None:
        def close(h: Any, a: object) -> Formula:
            gaps = sum_over(*alphabets[1:], lambda o, r: abs(chance(mu, h, a, o, r) - chance(nu, h, a, o, r)))
            elsewhere = chance(mu, h, a) - sum_over(*alphabets[1:], lambda o, r: chance(mu, h, a, o, r))
            distance = (gaps + elsewhere + abs(chance(mu, h, a) - chance(nu, h, a))) / 2
            return (term(h.length()) < m).implies(distance <= epsilon)

        everywhere = bind(
            "all",
            "h",
            Histories(self._builder, alphabets),
            lambda h: bind("all", "a", alphabets[0], lambda a: close(h, a)),
        )
        self.assume(defined("within", (mu, nu, epsilon, m), everywhere), "one-step total variation")

    def _forget(self) -> None:
        raise OutOfReach("its draws would have to read only the last observation")

    def _given(self, name: str, assumption: Formula) -> None:
        if self._builder.running:
            raise OutOfReach("an assumption is made by a machine, or for each step of a history")
        self._builder.flush()
        self._builder.before_assumptions.append(len(self._builder.conditions))
        super()._given(name, assumption)

    def _admit(self, assumption: Formula) -> None:
        """It cannot be evaluated on stand-ins."""

    def _size(self, kind: str, least: int, name: str = "", checked_to: int | None = None) -> Any:
        if kind == "states" and not name and "hidden states" not in self._listed_kinds:
            return self._builder.set("hidden states", "S")
        return super()._size(kind, least, name, checked_to)

    def _listed(self, kind: str) -> Any:
        if kind in self._listed_kinds or kind not in ALPHABETS:
            return super()._listed(kind)
        return self._builder.set(kind, *ALPHABETS[kind])

    def _alphabet(self, kind: str, given: Any) -> Any:
        if isinstance(given, AbstractSet) and (given.elements.unit or kind != "rewards"):
            return given
        alphabet = super()._alphabet(kind, given)
        width = (len(alphabet) - 1).bit_length() if kind == "rewards" and isinstance(alphabet, ExactRewards) else 0
        if width < codes.LEAST_REWARD_BITS or codes.CODES in self._listed_kinds:
            return alphabet
        self._builder.has_bits = True
        return codes.RewardCodes(self._builder, width)

    def _any(self, key: Hashable, options: Any) -> Any:
        if width := self._width(options):
            draw = partial(self._builder.draw, kind="function", of=(), values=Domain.of(BITS).term)
            names = (f"{key}_{place}" for place in range(1, width + 1))
            return tuple(codes.bit(logic.app(draw(name, (key, name))), name) for name in names)
        if not isinstance(options, AbstractSet):
            if not options:
                raise OutOfReach(f"{key} is drawn from nothing")
            return super()._any(key, options)
        letter = options.element(self._store.applied(str(key), (), "function", values=options.term))
        letter.recipe = Recipe(str(key))
        return letter


def _element(term: Tree, domain: Domain) -> Letter | Real:
    if None in domain.members:
        raise OutOfReach("a fresh letter may be the blank")
    return Real(term, domain) if domain.unit else Letter(term, domain)

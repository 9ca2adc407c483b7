"""Proofs for every horizon and alphabet: the claim's body, run once on opaque values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

from verifier.core.history import Step
from verifier.core.letters import Coded
from verifier.core.recipe import Recipe
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.identities import Identities
from verifier.decide.logic import Fact
from verifier.language.body import Record
from verifier.language.cases import Case, cases
from verifier.language.claim import Scope
from verifier.language.terms import Formula, Node
from verifier.language.world import Letters, World
from verifier.prove import conditions
from verifier.prove.bellman_step import BellmanStep, Query
from verifier.prove.sums import Sums
from verifier.prove.tracks import Tracks
from verifier.scalars import tape
from verifier.scalars.polynomials import as_number
from verifier.scalars.symbolic import ONE, ZERO, Scalar, Variable, is_number, substitute
from verifier.tracing.opaque import UNIT, Alphabet, AnyHistory, Clock, Opaques, OutOfReach, Token
from verifier.tracing.tracer import Tracer
from verifier.tracing.watch import watching

QUERIES = ("V", "P", "chance")


class _NeedsLetters(BaseException):
    """The body asked for the list of an alphabet."""


class OpaqueWorld(World):
    """Horizons, histories and states are opaque; so are the alphabets, unless `listed`."""

    _store: Opaques

    def __init__(self, scope: Scope, case: Case, store: Opaques, record: Record, listed: bool) -> None:
        super().__init__(scope, case, store, record)
        self._lists = listed

    def horizon(self, name: str = "m", **_: Any) -> Any:
        self._describe(name, "horizon", None)
        return Clock(name)

    def history(
        self,
        name: str = "h",
        *,
        actions: Letters = None,
        observations: Letters = None,
        rewards: Letters = None,
        **_: Any,
    ) -> Any:
        store, letters = self._store, self._alphabets(actions, observations, rewards)
        self._describe(name, "history", letters)
        steps = store.outcomes(letters, lambda place, alphabet: store.letter(alphabet, ("step", name, place)))
        return AnyHistory(store, name, [(Step(*step),) for step in steps], (), Recipe(name))

    def fresh(self, name: str, kind: str) -> Callable[[], Any]:
        if not isinstance(alphabet := self._alphabet(kind, None), Alphabet):
            raise OutOfReach(f"{name} takes a new letter of a listed alphabet at each step")
        return lambda: self._store.letter(alphabet, self._store.fresh())

    def _assume_within(self, *_: Any) -> None:
        """Left out: what holds without an assumption holds with it."""

    def _admit(self, assumption: Formula) -> None:
        if self._store.mapping:
            raise OutOfReach("an assumption is made for each step of a history")

    def _bit(self, name: str, reward: Scalar) -> Scalar:
        return super()._bit(name, reward) if is_number(reward) else self._store.numbers(name, (reward,), UNIT)[0]

    def _size(self, kind: str, least: int, name: str = "", checked_to: int | None = None) -> int:
        if kind == "states":
            raise OutOfReach("a drawn environment has a bounded number of states")
        if not self._lists:
            raise _NeedsLetters
        return super()._size(kind, least, name, checked_to)

    def _alphabet(self, kind: str, given: Letters) -> Any:
        if given is None and not self._lists:
            return self._store.alphabets[kind]
        return super()._alphabet(kind, given)

    def _any(self, key: Hashable, options: Any) -> Any:
        if not isinstance(options, Alphabet):
            return super()._any(key, options)
        letter = self._store.letter(options, key)
        if isinstance(letter, Token):
            letter.recipe = Recipe(str(key))
        return letter


def prove(
    body: Callable[..., Any], options: Mapping[str, Any], scope: Scope
) -> tuple[str, tuple[Record, list[Formula]]]:
    """The strength reached, and the last case, for showing. Raises `OutOfReach` if there is no proof."""
    try:
        return _prove(body, options, scope, listed=False)
    except _NeedsLetters:
        return _prove(body, options, scope, listed=True)


def _prove(
    body: Callable[..., Any], options: Mapping[str, Any], scope: Scope, listed: bool
) -> tuple[str, tuple[Record, list[Formula]]]:
    decider, pinned, shown = Decider(), False, None
    tracer = Tracer(body, options, scope)
    for case in cases():
        store = Opaques()
        store.tape.opaque, book = True, store.tape
        said = tracer.trace(case, store, partial(OpaqueWorld, listed=listed), evaluate=False)
        record, book.conditions = said.record, said.conditions
        with tape.recording(book), watching():
            try:
                if said.error:
                    raise said.error
                if not said.excluded:
                    _Case(store, decider, [formula for _, formula in record.assumptions]).prove(said.formulas, book)
                    shown = record, said.formulas
            except MemoryError:
                raise
            except Exception as error:
                raise OutOfReach(_concretised(book) if book.concretisations else str(error)) from error
        if book.concretisations:
            raise OutOfReach(_concretised(book))
        pinned |= not all(isinstance(letters, Coded) for _, letters in record.pinned)
    if shown is None:
        raise OutOfReach("no case was run")
    return "all-horizons" if listed or pinned else "universal", shown


def _concretised(book: tape.Tape) -> str:
    return f"the code looks at an opaque value: {book.concretisations[0]}"


class _Case:
    """The proof of one case's formulas."""

    def __init__(self, store: Opaques, decider: Decider, assumptions: list[Formula]) -> None:
        self._store, self._decider, self._assumptions, self._sums = store, decider, assumptions, Sums(store)
        # An assumption about a machine speaks of one history, and an induction passes through others.
        plain = [a for a in assumptions if all(leaf.op == "number" for leaf in a.leaves())]
        self._assumed: Fact = logic.every(assumption.evaluate() for assumption in plain)

    def prove(self, asserted: list[Formula], book: tape.Tape) -> None:
        if self._assumed is not False:
            for formula in asserted:
                for part in self._parts(formula):
                    self._part(part)
        for condition in conditions.conditional(book.conditions, self._decider):
            if not self._decider.prove(conditions.fact_of(condition), conditions.usable(self._assumed, condition)):
                raise OutOfReach(f"for opaque values it was not shown that {conditions.KINDS[condition.relation]}")

    def _parts(self, formula: Node) -> Iterator[Node]:
        if formula.op in ("and", "defined"):
            for part in formula.args[2 if formula.op == "defined" else 0 :]:
                yield from self._parts(part)
        elif formula.op == "same_optimal":
            first, second = formula.args
            actions = first.query[0].actions
            each = [self._store.letter(actions, self._store.fresh())] if isinstance(actions, Alphabet) else actions
            yield from self._parts(first.same_values(second, each))
        else:
            yield formula

    def _part(self, formula: Node) -> None:
        leaves = [leaf for leaf in formula.leaves() if leaf.op not in ("number", "log")]
        if other := next((leaf.op for leaf in leaves if leaf.op not in QUERIES), None):
            raise OutOfReach(f"it has no rule for {other}")
        tracks = Tracks(self._store, self._sums, self._decider, leaves, self._assumptions)
        if any(leaf.op == "V" for leaf in leaves):
            self._values(formula, leaves, BellmanStep(self._store, self._sums, tracks, self._decider, self._assumed))
            return
        fact = formula.evaluate({"P": tracks.probability, "chance": tracks.chance})
        if not self._decider.prove(fact, logic.every([self._assumed, *self._sums.lemmas])):
            raise OutOfReach("the formula does not follow from one generic step")

    def _values(self, formula: Node, leaves: list[Node], step: BellmanStep) -> None:
        """Read `formula` as α·V₁ + β·V₂ against 0, and relate the two values accordingly."""
        if formula.op not in ("==", ">=", "<=") or [leaf.op for leaf in leaves] != ["V", "V"]:
            raise OutOfReach("the formula is not a comparison of two values by ==, >= or <=")
        unknowns = Variable("V1"), Variable("V2")
        handed = iter(unknowns)
        left, right = (side.evaluate({"V": lambda *_: next(handed)}) for side in formula.args)
        gap = right - left if formula.op == "<=" else left - right
        slopes = [
            substitute([gap], lambda v, u=u: ONE if v is u else ZERO if any(v is x for x in unknowns) else v)[0]  # type: ignore[misc]
            for u in unknowns
        ]
        if not Identities().equal(gap, slopes[0] * unknowns[0] + slopes[1] * unknowns[1]):
            raise OutOfReach("the formula is not linear in its two values")
        obstacle = OutOfReach("neither value has a constant coefficient")
        for i, j in (0, 1), (1, 0):
            if slope := as_number(slopes[i]):
                slack = 0 if formula.op == "==" else 1 if slope > 0 else -1
                try:
                    return step.relate(Query(*leaves[i].args), Query(*leaves[j].args), -slopes[j] / slope, slack)
                except OutOfReach as error:
                    obstacle = error
        raise obstacle

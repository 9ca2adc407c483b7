"""The one way to run a claim's body: a case and a store go in, and a statement comes out."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from types import GeneratorType

from verifier.core.frozen import audit, callbacks
from verifier.core.frozen.snapshot import Checkpoint
from verifier.decide import logic
from verifier.errors import IllFormed
from verifier.language.body import Excluded
from verifier.language.cases import Case
from verifier.language.claim import Claim, Scope
from verifier.language.endless import Forget
from verifier.language.stores import Numbers, Store, Symbols
from verifier.language.terms import Formula, formula
from verifier.language.world import World
from verifier.provenance import adopt, at_line
from verifier.scalars import tape
from verifier.tracing.files import Files
from verifier.tracing.statement import Statement
from verifier.tracing.watch import Watch, strict_comparisons

MakeWorld = Callable[..., World]
"""Takes what `World` takes: a scope, a case, a store and a record."""


class Tracer:
    """Runs `body(w, **options)`, each time from the same state: whatever a run changes outside itself is put back."""

    def __init__(self, body: Callable[..., object], options: Mapping[str, object], scope: Scope) -> None:
        self._body, self._options, self.scope = body, options, scope
        self._outside: Checkpoint | None = None
        self._cited: dict[Claim, Tracer] = {}
        self._files = Files()

    def trace(self, case: Case, store: Store, world: MakeWorld = World, evaluate: bool = True) -> Statement:
        """The statement of one case: symbolic if `store` gives symbols, and a concrete run if it gives numbers.

        What the body raises is kept as the statement's `error`. Without `evaluate`, no fact is worked out.
        To ask the statement's machines for more, do so inside `tape.recording(store.tape)`.
        """
        statement = Statement(case, store)
        self._trace(statement, world(self.scope, case, store, statement.record), evaluate)
        return statement

    def cited(self, claim: Claim, by: Statement) -> Statement:
        """What `claim` says of the draws of `by` that have the same names."""
        statement = Statement(by.case, by.store)
        world = World(self.scope, by.case, by.store, statement.record)
        world._specs = dict(by.domains)
        self._cited.setdefault(claim, Tracer(claim.body, {}, self.scope))._trace(statement, world, evaluate=True)
        return statement

    def finish(self) -> None:
        """Raise if a machine that outlives the traces has turned out, in them or since, to be no function."""
        audit.audit_outside(thorough=True)
        audit.require_functions(self._outside.kept if self._outside else ())

    def checkpoint(self) -> Checkpoint:
        """All that the body can reach outside itself, as it was before the first run."""
        if self._outside is None:
            adopt(self._body.__globals__)
            callbacks.settle()
            self._outside = Checkpoint({"the claim": self._body, **self._options})
        return self._outside

    def _trace(self, statement: Statement, world: World, evaluate: bool) -> None:
        outside, store = self.checkpoint(), statement.store
        audit.audit_outside()
        store.tape.letters.clear()
        letters = type(store) is not Symbols
        watch = Watch(letters, symbolic=lambda: bool(statement.record.draws if letters else store.drawn))
        session = callbacks.Session(None if isinstance(store, Numbers) else watch.over, called={})
        statement.domains = world._specs
        strict = nullcontext() if isinstance(store, Numbers) else strict_comparisons()
        with tape.recording(store.tape) as recorded, callbacks.entering(session), strict:
            try:
                with self._files.watched(), watch.kept_on:
                    try:
                        with (session.watcher and session.watcher(outside)) or nullcontext():
                            self._run(statement, world)
                    except Excluded:
                        statement.excluded = True
                    callbacks.settle()
                    session.unsettled.clear()
                    if evaluate or world._nearness:  # what `within` assumes depends on the rows that are asked for
                        _evaluate(statement, world)
            except MemoryError:
                raise
            except Exception as error:
                statement.error = error
            finally:
                outside.restore()
        _audit(statement, [*(session.called or ())])
        statement.error = statement.error or watch.slip
        if session.watcher is not None:
            watch.judge_unseen(outside)
        recorded.concretisations += watch.doubts
        statement.conditions, recorded.conditions = recorded.conditions, []
        statement.concretisations = list(recorded.concretisations)

    def _run(self, statement: Statement, world: World) -> None:
        try:
            statement.formulas = list(self._formulas(statement, world))
        except Forget:
            self.checkpoint().restore()
            world._forget()
            statement.formulas = list(self._formulas(statement, world))

    def _formulas(self, statement: Statement, world: World) -> Iterator[Formula]:
        """The formulas that the body yields, or the one that it returns."""
        given, record, file = self._body(world, **self._options), statement.record, self._body.__code__.co_filename
        try:
            while isinstance(given, Iterator):
                said = next(given)
                lines = _lines(given)
                with at_line(file, *lines[:1]):
                    record.places[id(formula(said))] = lines
                record.asserted = True
                callbacks.settle()
                yield said
        except StopIteration as end:
            given = end.value
        if given is not None:
            yield formula(given)
        record.file = file


def _lines(paused: object) -> tuple[int, ...]:
    """The line at which a generator is paused, and those of the generators that it yields from."""
    frame = paused.gi_frame if isinstance(paused, GeneratorType) else None
    return (frame.f_lineno, *_lines(paused.gi_yieldfrom)) if frame else ()  # type: ignore[attr-defined]


def _evaluate(statement: Statement, world: World) -> None:
    record = statement.record
    assumed = [assumption.evaluate() for _, assumption in record.assumptions]
    try:
        for said in statement.formulas:
            with at_line(record.file, *record.places.get(id(said), ())[:1]):
                statement.facts.append(fact := said.evaluate())
            if fact is False:
                break
    finally:
        world._close()
        assumed += [assumption.evaluate() for _, assumption in record.assumptions[len(assumed) :]]
        statement.assumed = logic.every(fact for fact in assumed if not (statement.excluded and fact is False))


def _audit(statement: Statement, called: list[callbacks.Callbacks]) -> None:
    """Nothing that was worked out stands if a machine's function is no function of its arguments."""
    audit.audit(called)
    try:
        audit.require_functions([*called, *statement.formulas, *statement.record.assumptions])
    except IllFormed as error:
        statement.error, statement.facts, statement.excluded = error, [], False

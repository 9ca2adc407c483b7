"""A claim's body, run once for each of its finite choices, as statements about every size."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from verifier.core.letters import Coded, label
from verifier.errors import InputError, Slip
from verifier.language.binders import universe
from verifier.language.cases import Case, cases
from verifier.language.claim import Scope
from verifier.language.terms import Formula
from verifier.provenance import place_of
from verifier.scalars import tape
from verifier.tracing.generic import forks, logic, quantities, runs  # noqa: F401 (the last two have translations)
from verifier.tracing.generic.assumptions import Assumptions
from verifier.tracing.generic.builder import AbstractSet, Builder, Entry
from verifier.tracing.generic.codes import CODES
from verifier.tracing.generic.finish import finish
from verifier.tracing.generic.logic import OutOfReach, Tree
from verifier.tracing.generic.ranges import Ranges
from verifier.tracing.generic.stand_ins import Refusal
from verifier.tracing.generic.translate import Translator
from verifier.tracing.generic.twins import twinned
from verifier.tracing.generic.world import ALPHABETS, GenericWorld, StandIns
from verifier.tracing.statement import Statement
from verifier.tracing.tracer import Tracer
from verifier.tracing.watch import strict_comparisons, watching

MAX_STATEMENTS = 256
MAX_BODY_FORKS = 6


@dataclass
class General:
    """The `statements` of a claim, and the run of its body that gave each. Together they imply the claim.

    The alphabets that are `listed` have only the scope's sizes, for the reason that goes with each. The `idle` runs
    left nothing to prove.
    """

    statements: list[Entry]
    runs: list[Statement]
    listed: dict[str, str]
    idle: list[Statement] = field(default_factory=list)

    @property
    def strength(self) -> str | None:
        """What a proof of them shows. None if it shows no more than a check of each size in the scope would."""
        records = [run.record for run in self.runs]
        endless = any(
            {"horizon", "history"} & run.record.sizes.keys() or any("members" in x for x in statement["definitions"])
            for run, statement in zip(self.runs, self.statements, strict=True)
        )
        sets = any(draw["is"] == "set" for statement in self.statements for draw in statement["draws"])
        pinned = any(not isinstance(letters, Coded) for record in records for _, letters in record.pinned)
        if not (endless or (sets and not self.listed)):
            return None
        return "all-horizons" if self.listed or pinned or not any(x.general for x in records) else "universal"


class _Fixed(Exception):
    """The claim is about named machines, to fixed horizons."""


class _Unlisted(Exception):
    """The code needs the letters of the alphabet `args[0]`, for the reason `args[1]`."""


def statements(body: Callable[..., object], options: Mapping[str, object], scope: Scope) -> General:
    """The statements of `body(w, **options)`. Raises `OutOfReach` if there are none that are known to be its own."""
    listed: dict[str, str] = {}
    with twinned(body, *options.values()), strict_comparisons():
        tracer = Tracer(body, options, scope)
        while True:
            general = General([], [], {kind: why for kind, why in listed.items() if kind != CODES})
            try:
                for case in cases():
                    run, statement = _statement(tracer, case, listed)
                    if statement["goals"]:
                        general.runs.append(run)
                        general.statements.append(statement)
                    else:
                        general.idle.append(run)
                    if len(general.runs) > MAX_STATEMENTS:
                        raise OutOfReach(f"it has more than {MAX_STATEMENTS} finite choices")
            except _Fixed:
                return General([], [], {})
            except _Unlisted as needed:
                listed[needed.args[0]] = needed.args[1]
                continue
            if not general.statements:
                raise OutOfReach("it asserts nothing")
            return general


class _BodyRun(forks.Run):
    """In the body itself, each answer to a question is a case of its own."""

    def __init__(self, case: Case) -> None:
        super().__init__([], {})
        self._case = case

    def _answer(self, question: Tree) -> bool:
        if logic.free_variables(question):
            tape.concretise("a variable of a sum or a for_all is tested by Python's `if`; use if_else")
        if len(self.answers) >= MAX_BODY_FORKS:
            tape.concretise("there is no end to the comparisons, as in a loop up to the horizon")
        return not self._case.pick((_BodyRun, question), 2)

    def assumptions(self) -> list[Entry]:
        picked = [key[1] for key in self._case.picks if isinstance(key, tuple) and key[0] is _BodyRun]
        if any(question not in self.known for question in picked):
            raise OutOfReach(forks.UNSTEADY)
        return [{"formula": forks.premise(dict([answer])), "says": "this case"} for answer in self.answers]


def _statement(tracer: Tracer, case: Case, listed: Collection[str]) -> tuple[Statement, Entry]:
    store = StandIns(builder := Builder())
    translator = Translator(store)
    store.tape.scalar_of = translator.scalar
    token = universe.set(Ranges(store))
    try:
        with forks.running(body_run := _BodyRun(case)):
            run = tracer.trace(case, store, partial(GenericWorld, listed=listed), evaluate=False)
            if run.error or run.excluded or run.concretisations:
                raise run.error or OutOfReach("a case is ruled out")
            if not (run.record.general or {"horizon", "history"} & run.record.sizes.keys()):
                raise _Fixed
            with tape.recording(store.tape), watching(tracer.checkpoint()):
                store.tape.conditions = run.conditions
                _translate(translator, run)
                builder.assumptions += body_run.assumptions()
                statement = finish(builder, translator.machines.resolver())
        if store.tape.concretisations:
            raise tape.Concretised
    except (MemoryError, Slip, _Fixed):
        raise
    except Exception as error:
        if builder.has_bits:
            raise _Unlisted(CODES, "") from error
        raise _obstacle(error, store.tape.concretisations, builder.sets.values()) from error
    finally:
        universe.reset(token)
    statement["case"] = {name: label(run.record.values[name]) for name in run.record.families}
    return run, statement


def _translate(translator: Translator, run: Statement) -> None:
    builder, record = translator.builder, run.record
    builder.flush()
    assumptions = Assumptions(translator, record.assumptions)

    def add(formula: Formula, kind: str, says: str, line: int | None) -> None:
        before = len(builder.conditions)
        builder.goals.append({"formula": translator.goal(formula), "kind": kind, "says": says, "line": line})
        builder.conditions[before:] = [{**condition, "line": line} for condition in builder.conditions[before:]]

    for step in record.steps:
        add(step.formula, "step", str(step), step.place[1])
    for number, formula in enumerate(run.formulas, 1):
        says = "the claim" if len(run.formulas) == 1 else f"formula {number} of the claim"
        add(formula, "claim", says, next(iter(record.places.get(id(formula), ())), None))
    before = len(builder.conditions)
    translator.machines.close()
    builder.flush()
    builder.assumptions += assumptions.entries(builder.conditions[before:])


def _obstacle(error: Exception, refusals: list[str], sets: Iterable[AbstractSet]) -> Exception:
    """Why there is no statement; or which alphabet to list, if there may be one then."""
    place = place_of(error)
    if not refusals:
        known = isinstance(error, OutOfReach | InputError)
        return OutOfReach(f"{error if known else f'{type(error).__name__}: {error}'}{place}")
    if isinstance(refusal := refusals[0], Refusal):
        place = refusal.place or place
        for one in sets:
            if one.elements == refusal.stand_in.domain and (one.kind in ALPHABETS or one.kind == "hidden states"):
                return _Unlisted(one.kind, f"{refusal}{place}")
    return OutOfReach(f"{refusal}{place}" if isinstance(refusal, Refusal) else refusal)

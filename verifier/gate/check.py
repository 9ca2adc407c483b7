"""One claim in, one result out."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from verifier import replay
from verifier.decide.clock import caps_reached
from verifier.errors import InputError, TooLarge
from verifier.gate.citations import settle_citations
from verifier.gate.clipping import clip, clipped
from verifier.gate.figures import add_figures
from verifier.gate.general import Attempt
from verifier.language.claim import Claim, Scope
from verifier.prove.bounded import Bounded, Found
from verifier.prove.extent import in_words
from verifier.prove.result import Finding, NearMiss, Result
from verifier.provenance import place_of
from verifier.refute.opinion import Opinion, second_opinion
from verifier.refute.search import DOUBTING, EXPECTING, QUICK, THOROUGH, Run
from verifier.refute.witness import NoCertificate, witness
from verifier.scalars.conversion import introduce_to_sympy


def check(claim: Claim, sizes: Mapping[str, int] | None = None) -> Result:
    """Check `claim`, its near misses and the claims that it cites, in this process. `sizes` widens their scopes."""
    results: dict[Claim, Result] = {}
    waiting = [claim]
    for one in waiting:
        if one not in results:
            results[one], cited = check_alone(one, sizes)
            waiting += cited
    if len({one.id for one in results}) < len(results):
        return Result.of(claim, Finding(reason="two of the claims that it rests on have one id; name them apart"))
    settle_citations(results.values())
    return results[claim]


@contextmanager
def _interpreter_settings() -> Iterator[None]:
    """Integers of any length, and few runs of the cycle collector, which would otherwise take a third of the time."""
    digits, thresholds = sys.get_int_max_str_digits(), gc.get_threshold()
    sys.set_int_max_str_digits(0)
    gc.set_threshold(1_000_000, *thresholds[1:])
    try:
        yield
    finally:
        sys.set_int_max_str_digits(digits)
        gc.set_threshold(*thresholds)


@_interpreter_settings()
def check_alone(claim: Claim, sizes: Mapping[str, int] | None = None) -> tuple[Result, list[Claim]]:
    """The result of `claim`, which stands only after `settle_citations`; and the claims that it cites."""
    introduce_to_sympy()
    scope = claim.scope.widened(sizes or {})
    finding, cited = _examine_with_caps(claim, {}, scope, claim.id)
    result = Result.of(claim, finding)
    for label, options in claim.fails_if.items():
        miss, _ = _examine_with_caps(claim, options, scope, f"{claim.id}, if {label}")
        result.near_misses.append(NearMiss(**vars(miss), label=label))
    result.argument = _argument(result.certificate) if result.certificate else None
    try:
        add_figures(claim, result)
    except MemoryError:
        raise
    except Exception as error:
        result.verdict, result.strength, result.reason = "error", None, f"its figure failed: {explain(error)}"
    return clip(result), cited


def _argument(certificate: dict[str, Any]) -> list[dict[str, Any]]:
    """The written proof. The verdict rests on the certificate, and stands even if it cannot be put into words."""
    from verifier.prove.written import argument

    try:
        return argument(certificate)
    except MemoryError:
        raise
    except Exception as error:
        return [{"depth": 0, "says": [f"The proof is in the certificate. Writing it out failed: {explain(error)}"]}]


def _examine_with_caps(
    claim: Claim, options: Mapping[str, object], scope: Scope, name: str
) -> tuple[Finding, list[Claim]]:
    """`_examine`, where a finding that more time might have bettered names the caps that were reached."""
    with caps_reached() as caps:
        finding, cited = _examine(claim, options, scope, name)
    if finding.verdict != "refuted" and finding.strength != "universal":
        finding.reason = "; ".join(filter(None, [finding.reason, *caps]))
    return finding, cited


def _examine(claim: Claim, options: Mapping[str, object], scope: Scope, name: str) -> tuple[Finding, list[Claim]]:
    hunting = bool(options) or claim.expect == "refuted"
    bounded, general = Bounded(claim.body, options, scope, hunting), Attempt(claim, options, scope)
    try:
        finding = _decided(general, bounded, hunting, name)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        finding = bounded.coverage.finding()
        finding.verdict = "undecided" if isinstance(error, TooLarge | NoCertificate) else "error"
        finding.reason = explain(error)
    if finding.verdict != "proved":
        finding.scope = bounded.coverage.scope("bounded" if bounded.coverage.general else "instance")
    return finding, list({**bounded.coverage.cited, **dict.fromkeys(general.cites)})


def _decided(general: Attempt, bounded: Bounded, hunting: bool, name: str) -> Finding:
    """A quick search; a proof for all sizes; the bounded check; and a thorough search. A hunt puts the proof later."""
    run = bounded.search.counterexample(EXPECTING if hunting else QUICK) or (bounded.run() if hunting else None)
    if not run and hunting and bounded.doubt:
        run = bounded.search.counterexample(THOROUGH)
    if run:
        return _refuted(bounded, run, name)

    def search_on() -> None:
        if found := bounded.search.counterexample(DOUBTING):
            raise Found(found)

    try:
        proved = None if bounded.has_false_step() else general.prove(when_slow=search_on)
    except Found as found:
        return _refuted(bounded, found.run, name)
    if proved and (run := general.counterexample(proved)):
        return _refuted(bounded, run, name)
    if proved and ((opinion := second_opinion(bounded.tracer)).met or bounded.find_example()):
        bounded.tracer.finish()
        return _seconded(proved, opinion, bounded, name)
    if not hunting:  # it also finds out whether anything meets the assumptions
        run = bounded.run() or (bounded.search.counterexample(THOROUGH) if bounded.doubt and not proved else None)
    if run:
        return _refuted(bounded, run, name)
    if proved and bounded.satisfiable:
        bounded.tracer.finish()
        return _seconded(proved, opinion, bounded, name)
    finding = _not_refuted(general, bounded)
    return _seconded(finding, second_opinion(bounded.tracer), bounded, name) if finding.verdict == "proved" else finding


def _refuted(bounded: Bounded, run: Run, name: str) -> Finding:
    assert run.failed is not None
    bounded.coverage.add(run.record, [], proved=False)
    finding = bounded.coverage.finding((run.record, [run.failed]))
    finding.witness = witness(name, run.said, run.failed, finding.shown_for)
    finding.verdict, finding.side_conditions, finding.other_cases = "refuted", [], []
    finding.method = f"{'search' if run.record.draws else 'exact evaluation'}, then replay of the witness"
    return finding


def _seconded(proved: Finding, opinion: Opinion, bounded: Bounded, name: str) -> Finding:
    """`proved`, if replay has nothing against it."""
    if opinion.counterexample is not None:
        return _refuted(bounded, opinion.counterexample, name)
    if opinion.disagreement:
        reason = f"a proof was found, but {opinion.disagreement}"
        return replace(proved, verdict="undecided", strength=None, reason=reason, certificate=None)
    return replace(proved, second_opinion=opinion.summary())


def _not_refuted(general: Attempt, bounded: Bounded) -> Finding:
    coverage = bounded.coverage
    finding = coverage.finding()
    finding.method = "; ".join(bounded.decider.methods) or "exact evaluation"
    greatest, own = coverage.extent.greatest(), general.own_scope
    covers_own = greatest and all(size >= own.size(kind) for (kind, _), size in greatest.items())
    if bounded.limit and covers_own and bounded.satisfiable and not bounded.false_step:
        coverage.kept = greatest  # the limit was met only in a scope wider than the claim's own
    elif bounded.doubt:
        finding.verdict = "undecided"
        partly = greatest and coverage.proved < coverage.cases + bool(bounded.limit)
        finding.reason = (
            f"{bounded.doubt}{f'; it is proved for {in_words(greatest, limit=True)}' if partly else ''}"
            f" ({coverage.proved} of {coverage.cases} cases were proved, and"
            " the search found no counterexample)"
        ) + (general.obstacle and f"; {general.obstacle}")
        return finding
    finding.verdict, finding.strength = "proved", "bounded" if coverage.general else "instance"
    reasons = [bounded.limit and f"the wider scope was not finished: {bounded.limit}", general.obstacle]
    finding.reason = "; ".join(filter(None, reasons[: 1 + (finding.strength == "bounded")]))
    finding.scope = coverage.scope(finding.strength)
    return finding


def explain(error: BaseException) -> str:
    """One line for an exception, with the place in the user's code that it came from."""
    if isinstance(error, replay.Rejected):
        return f"replay rejected the witness: {error}"
    return clipped(
        (str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}") + place_of(error)
    )

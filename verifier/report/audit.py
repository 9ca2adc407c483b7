"""The audit of a model, in the same words for the terminal and for LaTeX, and as JSON."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any, NamedTuple

from verifier.analysis.audit import Audit
from verifier.analysis.independence import Independence, Witness
from verifier.analysis.visibility import SIGHTS
from verifier.core.belief import Weights
from verifier.core.history import Step
from verifier.report.numbers import decimal_text, with_decimal
from verifier.report.valuation import (
    BOUNDS,
    SEEN,
    WIDE,
    Setting,
    bounds_json,
    bounds_words,
    listing,
    repair_lines,
    rescaling_json,
    rescaling_words,
)


def audit_json(setting: Setting, audit: Audit) -> dict[str, Any]:
    """The whole audit."""
    independence = audit.independence
    return setting.json() | {
        "reward_independent": independence.holds,
        "holds_up_to": independence.length,
        "method": independence.method,
        "witness": independence.witness and _witness_json(independence.witness, independence.shortest),
        "values": {sight: str(audit.values[sight]) if sight in audit.values else None for sight in SIGHTS},
        "decimals": {sight: decimal_text(audit.values.get(sight)) for sight in SIGHTS},
        "bounds": {sight: bounds_json(audit.bounds.get(sight)) for sight in SIGHTS},
        "loses_value": True if audit.loss[0] > 0 else False if independence.holds or not audit.loss[1] else None,
        "rescaling": rescaling_json(audit.rescaling),
    }


def _witness_json(witness: Witness, shortest: bool) -> dict[str, Any]:
    def step_json(step: Step) -> dict[str, Any]:
        return {"action": step.action, "observation": step.observation, "reward": str(step.reward)}

    return {
        "length": len(witness.first),
        "shortest": shortest,
        "histories": [[step_json(step) for step in history] for history in (witness.first, witness.second)],
        "next": step_json(witness.step),
        "probabilities": [str(chance) for chance in witness.chances],
    }


class _Words(NamedTuple):
    answer: str
    reason: str
    steps: list[tuple[str, ...]]
    prediction: str
    chances: list[str]
    beliefs: list[str]
    comparison: str


COLUMNS = "step", "action", "observation", "reward in A", "reward in B"
STATES = "The hidden state, with its rounded probability, is"
MOST_NAMES = 500


def _words(setting: Setting, audit: Audit) -> _Words:
    witness, comparison = audit.independence.witness, _comparison(setting, audit)
    answer, reason = _verdict(audit.independence, audit.loss[0] > 0)
    if witness is None:
        return _Words(answer, reason, [], "", [], [], comparison)
    pairs = enumerate(zip(witness.first, witness.second, strict=True), 1)
    steps = [tuple(map(str, (time, *one, other.reward))) for time, (one, other) in pairs]
    action, observation, reward = witness.step
    prediction = f"If the next action is {action}, the probability of observation {observation} with reward {reward} is"
    chances = [with_decimal(chance) for chance in witness.chances]
    return _Words(answer, reason, steps, prediction, chances, list(map(_belief, audit.beliefs)), comparison)


def _belief(weights: Weights) -> str:
    likeliest = sorted(weights, key=lambda state: -weights[state])
    return listing([f"{state} ({decimal_text(weights[state], 3)})" for state in likeliest])


def _verdict(independence: Independence, loses: bool) -> tuple[str, str]:
    covered = f"It holds for all histories of up to {independence.length} step{'s' * (independence.length != 1)}."
    if independence.holds:
        return (
            "Yes: one reward bit is lossless for this model, at every horizon and discount.",
            "The model is reward independent: possible histories that differ only in their rewards predict alike,"
            f" because {independence.method}.",
        )
    lossy = "No: one reward bit loses value in this model."
    if independence.holds is None:
        return (
            lossy if loses else "Not decided: one reward bit may or may not be lossless for this model.",
            f"The test of reward independence reached its limit of work, which --max-work raises. {covered}",
        )
    pair = "No shorter pair does." if independence.shortest else f"A shorter pair may exist. {covered}"
    return (
        lossy if loses else "No guarantee: the rewards of this model carry information, which one bit may lose.",
        "The model is not reward independent. The possible histories A and B differ only in their rewards, yet"
        f" predict differently. {pair}",
    )


def _comparison(setting: Setting, audit: Audit) -> str:
    where = "With no horizon" if setting.horizon is None else f"At horizon {setting.horizon}"
    least, most = audit.loss
    notes = "".join(f" {note}" for note in [BOUNDS] * bool(audit.bounds) + [WIDE] * _wide(audit))
    if audit.independence.holds or not most:
        doubt = not audit.independence.holds and setting.horizon is not None
        return f"{where}, one bit loses nothing{'; at a longer one it might' * doubt}.{notes}"
    if least == most:
        return f"{where}, one bit in place of the whole reward loses about {decimal_text(most, 6)}.{notes}"
    low, high = decimal_text(least, 6, ROUND_FLOOR), decimal_text(most, 6, ROUND_CEILING)
    if least > 0:
        return f"{where}, one bit in place of the whole reward loses between {low} and {high}.{notes}"
    return f"{where}, one bit loses at most {high}. The bounds overlap, and a smaller --within may part them.{notes}"


def _wide(audit: Audit) -> bool:
    return not all(bounds.close for bounds in audit.bounds.values())


def _rounded_and_exact(audit: Audit, sight: str) -> tuple[str | None, str]:
    if bounds := audit.bounds.get(sight):
        return bounds_words(bounds), f"between {bounds.lower} and {bounds.upper}"
    return decimal_text(audit.values[sight]), str(audit.values[sight])


def audit_lines(setting: Setting, audit: Audit) -> list[str]:
    """The audit for the terminal."""
    words = _words(setting, audit)
    lines = [f"Is it safe to binarise the rewards of {setting.source}?", words.answer, "", words.reason]
    if words.steps:
        table = [COLUMNS, *words.steps]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += ["", *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table), "", words.prediction]
        lines += [f"  after {name}: {chance}" for name, chance in zip("AB", words.chances, strict=True)]
        lines += [STATES, *(f"  after {name}: {belief}" for name, belief in zip("AB", words.beliefs, strict=True))]
    lines += ["", f"Optimal value ({setting.words()}) when the agent sees"]
    for sight in SIGHTS:
        worth = bounds_words(audit.bounds[sight]) if sight in audit.bounds else with_decimal(audit.values[sight])
        lines.append(f"  {SEEN[sight] + ':':24}{worth}")
    return [*lines, words.comparison, rescaling_words(audit.rescaling), *repair_lines(setting.repairs)]


def _names(names: Sequence[object]) -> str:
    return f"numbered from 0 to {len(names) - 1}" if isinstance(names, range) else listing(names, MOST_NAMES)


def audit_tex(setting: Setting, audit: Audit, names: Mapping[str, Sequence[object]]) -> str:
    """The audit as a LaTeX document. `names` lists the model's states, actions and so on, by kind."""
    from verifier.report.tex import render

    return render(
        "audit.tex",
        setting=setting,
        words=_words(setting, audit),
        columns=COLUMNS,
        states=STATES,
        names=[(kind, len(listed), _names(listed)) for kind, listed in names.items()],
        values=[(SEEN[sight], *_rounded_and_exact(audit, sight)) for sight in SIGHTS],
        rescaling=rescaling_words(audit.rescaling),
        repairs=repair_lines(setting.repairs),
    )

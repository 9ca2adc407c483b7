"""The audit of a model, in the same words for the terminal and for LaTeX, and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verifier.analysis.independence import Independence, Witness
from verifier.analysis.valuation import Audit
from verifier.core.belief import Weights
from verifier.core.history import Step
from verifier.report.numbers import decimal_text, with_decimal
from verifier.report.valuation import SEEN, Setting, listing, repair_lines, rescaling_json, rescaling_words


def audit_json(setting: Setting, audit: Audit) -> dict[str, Any]:
    """The whole audit."""
    independence = audit.independence
    return setting.json() | {
        "reward_independent": independence.holds,
        "holds_up_to": independence.length,
        "method": independence.method,
        "witness": independence.witness and _witness_json(independence.witness, independence.shortest),
        "values": {sight: str(value) for sight, value in audit.values.items()},
        "decimals": {sight: decimal_text(value) for sight, value in audit.values.items()},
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
    answer, reason = _verdict(audit.independence, audit.values["bit"] < audit.values["reward"])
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
    if loss := audit.values["reward"] - audit.values["bit"]:
        return f"{where}, one bit in place of the whole reward loses about {decimal_text(loss, 6)}."
    return f"{where}, one bit loses nothing{'' if audit.independence.holds else '; at a longer one it might'}."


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
    lines += [f"  {SEEN[sight] + ':':24}{with_decimal(value)}" for sight, value in audit.values.items()]
    return [*lines, words.comparison, rescaling_words(audit.rescaling), *repair_lines(setting.repairs)]


def _names(names: Sequence[Any]) -> str:
    return f"numbered from 0 to {len(names) - 1}" if isinstance(names, range) else listing(names, MOST_NAMES)


def audit_tex(setting: Setting, audit: Audit, names: Mapping[str, Sequence[Any]]) -> str:
    """The audit as a LaTeX document. `names` lists the model's states, actions and so on, by kind."""
    from verifier.report.tex import render

    return render(
        "audit.tex",
        setting=setting,
        words=_words(setting, audit),
        columns=COLUMNS,
        states=STATES,
        names=[(kind, len(listed), _names(listed)) for kind, listed in names.items()],
        values=[(SEEN[sight], decimal_text(value), str(value)) for sight, value in audit.values.items()],
        rescaling=rescaling_words(audit.rescaling),
        repairs=repair_lines(setting.repairs),
    )

"""A model's value, as JSON and for the terminal."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any, NamedTuple

from verifier.analysis.bounds import Bounds
from verifier.analysis.valuation import Actions, Valuation
from verifier.analysis.visibility import Rescaling
from verifier.report.numbers import decimal_text, exact_text, with_decimal
from verifier.scalars.symbolic import Scalar, is_number

SEEN = {"nothing": "nothing of its rewards", "bit": "one bit of each reward", "reward": "each reward in full"}
MOST_LISTED = 8
BOUNDS = (
    "These are bounds, since the exact optimum is out of reach. Both are checked exactly: a policy earns at least the"
    " lower one, and none earns more than the upper one."
)
WIDE = "The search stopped before the bounds were as close as --within asks; --max-work raises its limit."


class Setting(NamedTuple):
    """What was asked about. `source` is the model as the user named it, and `values` are set for its symbols."""

    source: str
    discount: Scalar
    horizon: int | None
    repairs: Sequence[str]
    values: Mapping[str, Scalar]
    shows_states: bool

    def words(self) -> str:
        """The horizon, the discount and the symbols' values."""
        horizon = "no horizon" if self.horizon is None else f"horizon {self.horizon}"
        given = "".join(f", {name} = {exact_text(value)}" for name, value in self.values.items())
        return f"{horizon}, discount {exact_text(self.discount)}{given}"

    def json(self) -> dict[str, Any]:
        """The keys that every answer has."""
        discount = exact_text(self.discount)
        return {
            "format": 1,
            "model": self.source,
            "horizon": self.horizon,
            "discount": discount,
            "set": {name: exact_text(value) for name, value in self.values.items()},
            "repairs": self.repairs,
        }


def listing(names: Sequence[object], most: int = MOST_LISTED) -> str:
    """The first few `names`, and how many are left out."""
    return ", ".join(map(str, names[:most])) + f" and {len(names) - most} more" * (len(names) > most)


def repair_lines(repairs: Sequence[str]) -> list[str]:
    """The lines that end every answer about a repaired model."""
    return [f"Repaired: {repair}." for repair in repairs]


def rescaling_json(rescaling: Rescaling) -> dict[str, str]:
    """The two ends of the range."""
    return {"low": str(rescaling.low), "high": str(rescaling.high)}


def rescaling_words(rescaling: Rescaling) -> str:
    """How a reward becomes a bit."""
    low, high = rescaling
    if low == high:
        return f"Every reward is {low}, so the bit is always 0."
    above = "r" if not low else f"(r {'+' if low < 0 else '-'} {abs(low)})"
    chance = above if high - low == 1 else f"{above}/{_factor(high - low)}"
    return f"Rewards run from {low} to {high}, so the reward r becomes a bit that is 1 with probability {chance}."


def _factor(x: Scalar) -> str:
    return str(x) if x.denominator == 1 and x >= 0 else f"({x})"


def binarised_lines(path: str, rescaling: Rescaling, repairs: Sequence[str]) -> list[str]:
    """What `binarise` wrote, and the way back."""
    low, high = rescaling
    return [
        f"Wrote {path}.",
        rescaling_words(rescaling),
        f"A value V of the new model is {_factor(high - low)} * V + {_factor(low)} * S in the original's units,",
        "where S = 1 + g + ... + g^(m-1) for the discount g and the horizon m, or 1/(1 - g) with no horizon.",
        *repair_lines(repairs),
    ]


def value_json(setting: Setting, result: Valuation, policy: str, sight: str, original: Valuation) -> dict[str, Any]:
    """`original` is the value in the units from before binarising, if the model was binarised."""
    ranges = [
        {"from": _end(low), "to": _end(high), "value": exact_text(value), "optimal_actions": _actions_json(actions)}
        for low, high, value, actions in result.ranges
    ]
    return setting.json() | {
        "policy": policy,
        "sees": sight,
        "value": None if result.value is None else exact_text(result.value),
        "decimal": decimal_text(result.value),
        "bounds": bounds_json(result.bounds),
        "within": result.bounds and result.bounds.close,
        "optimal_actions": None if result.actions is None else _actions_json(result.actions),
        "ranges": ranges,
        "original_value": None if original.value is None else exact_text(original.value),
        "original_bounds": bounds_json(original.bounds),
    }


def bounds_json(bounds: Bounds | None) -> list[str] | None:
    """The lower and the upper one."""
    return None if bounds is None else [str(bounds.lower), str(bounds.upper)]


def bounds_words(bounds: Bounds) -> str:
    """As decimals, which the search makes them; or else rounded away from each other."""
    return f"between {decimal_text(bounds.lower, 30, ROUND_FLOOR)} and {decimal_text(bounds.upper, 30, ROUND_CEILING)}"


def _actions_json(actions: Actions) -> list[dict[str, Any]]:
    return [{"start": seen, "actions": best} for seen, best in actions.items()]


def _end(root: Any) -> str:
    return str(root.near(0)) if root.rational else f"about {decimal_text(root.near(30), 12)}"


def value_lines(setting: Setting, result: Valuation, policy: str, sight: str, original: Valuation) -> list[str]:
    """The same as `value_json`, in words."""
    whose = "Optimal value" if policy == "optimal" else f"Value of the policy {policy}"
    seen = "each state, and " * setting.shows_states + SEEN[sight]
    lines = [f"{setting.source}: {setting.words()}; the agent sees {seen}."]
    if result.bounds:
        lines += [f"{whose}: {bounds_words(result.bounds)}", BOUNDS, *[WIDE] * (not result.bounds.close)]
    elif result.value is not None:
        lines.append(f"{whose}: {exact_text(result.value)}")
    if is_number(result.value):
        lines.append(f"As a decimal: {decimal_text(result.value)}")
    if original.bounds:
        lines.append(f"In the units from before binarising: {bounds_words(original.bounds)}")
    elif original.value is not None:
        lines.append(f"In the units from before binarising: {with_decimal(original.value)}")
    if result.actions is not None:
        lines += _action_lines(result.actions, "")
    for low, high, value, actions in result.ranges:
        lines.append(f"For a discount from {_end(low)} to {_end(high)}: {exact_text(value)}")
        lines += _action_lines(actions, "  ")
    return lines + repair_lines(setting.repairs)


def _action_lines(actions: Actions, indent: str) -> list[str]:
    starts: dict[tuple[Hashable, ...], list[object]] = {}
    for seen, best in actions.items():
        starts.setdefault(best, []).append(seen)
    starts.pop((), None)  # where there is no action
    lines = []
    for best, states in list(starts.items())[:MOST_LISTED]:
        where = "" if len(starts) == 1 else f" from state{'s' * (len(states) > 1)} {listing(states)}"
        lines.append(f"{indent}Optimal first action{'s' * (len(best) > 1)}{where}: {', '.join(map(str, best))}")
    if len(starts) > MOST_LISTED:
        lines.append(f"{indent}--json lists the actions from the other start states.")
    return lines

"""What `value` does with its arguments."""

import os
from collections.abc import Callable
from pathlib import Path

from verifier import files
from verifier.analysis.bounds import Gap
from verifier.analysis.by_state import StateValue, by_state
from verifier.analysis.integer_table import reachable
from verifier.analysis.optimum import optimum
from verifier.analysis.plans import optimal_schedule, schedule_value
from verifier.analysis.valuation import Valuation, valuation
from verifier.analysis.visibility import seeing
from verifier.cli.model_jobs import Job, json_text, read_gap, show
from verifier.cli.output import require_writable, say
from verifier.core.controller import Controller, Schedule
from verifier.core.environment import Environment
from verifier.core.history import BLANK
from verifier.core.policy import Policy
from verifier.errors import InputError
from verifier.formats.policy_file import load_plan
from verifier.formats.policy_writer import write_policy
from verifier.report.by_state import COLUMNS, by_state_csv, by_state_json
from verifier.report.valuation import SEEN, Setting, bounds_words, value_json, value_lines
from verifier.scalars.symbolic import ONE, is_number

Plan = Callable[[], Schedule | Controller]
_POLICY_HEAD = '{"format": 1, "description": "Found by exactrl'
_VALUES_HEADS = ",".join(COLUMNS), '{\n  "format": 1,\n  "holds": "V and Q by state"'


class ValueJob(Job):
    """The command `value`."""

    def value(
        self,
        horizon: int | None,
        discount: str | None,
        whose: str,
        sees: str | None,
        within: str,
        policy_out: Path | None,
        values_out: Path | None,
        as_json: bool,
    ) -> None:
        """Print the value, and write the files asked for."""
        model, gap = self.model, read_gap(within)
        setting, sight = self._setting(horizon, discount, whose == "optimal"), sees or model.sees
        if sight != "nothing":
            self._need_numbers("an agent that sees its rewards", model.reward_symbols)
        self._check_outputs(setting, whose, policy_out, values_out)
        texts = {}
        with self._running():
            # An agent that sees the state learns nothing from a reward, unless it is a controller that reads one.
            given = self._policy(whose)
            indifferent = model.observations is None and (whose == "uniform" or not isinstance(given, Policy))
            environment = model.environment if indifferent else seeing(model.environment, sight)
            result, plan = self._valuation(environment, given, setting, gap)
            if policy_out:
                texts[policy_out] = write_policy(plan(), model, _description(setting, sight, result))
            if values_out:
                rows = self._by_state(environment, given, setting, sight == "bit" and not indifferent)
                as_csv = values_out.suffix.lower() == ".csv"
                texts[values_out] = (
                    by_state_csv(rows) if as_csv else json_text(by_state_json(setting, rows, whose, sight)) + "\n"
                )
        answer = (value_json if as_json else value_lines)(
            setting, result, whose, sight, self._original(setting, result)
        )
        for path, text in texts.items():
            files.replace(path, text)
        show(answer)
        for path in texts:
            say(f"Wrote {path}.")

    def _policy(self, whose: str) -> Schedule | Policy | None:
        model = self.model
        if whose != "uniform":
            return None if whose == "optimal" else load_plan(whose, model)
        if not model.offered:
            return Policy.uniform(model.actions)
        return Policy.stationary(lambda s: dict.fromkeys(model.allowed(s), ONE / len(model.allowed(s))), name=whose)

    def _valuation(
        self, environment: Environment, given: Schedule | Policy | None, setting: Setting, gap: Gap
    ) -> tuple[Valuation, Plan]:
        model, rate, horizon = self.model, setting.discount, setting.horizon
        numeric = is_number(rate) and not model.symbols

        def schedule() -> Schedule:
            return optimal_schedule(environment, rate, horizon, model.states)

        if numeric and given is None and model.observations is not None:
            return optimum(environment, rate, horizon, gap, self.max_work)
        staged = numeric and horizon and isinstance(given, Schedule) and model.observations is None
        if staged and (found := schedule_value(environment, given, rate, horizon)) is not None:  # type: ignore[arg-type]
            return Valuation(found), schedule
        return valuation(environment, _as_policy(given), rate, horizon, self.max_work), schedule

    def _by_state(
        self, environment: Environment, given: Schedule | Policy | None, setting: Setting, shows_bit: bool
    ) -> list[StateValue]:
        """A state that is never reached may pay outside the range of the bit, and is then left out."""
        model = self.model
        live = set(reachable(environment) if shows_bit else model.states)
        openings = {state: BLANK if model.observations else state for state in model.states if state in live}
        return by_state(environment, _as_policy(given), setting.discount, setting.horizon, openings)

    def _original(self, setting: Setting, result: Valuation) -> Valuation:
        if (rescaling := self.model.rescaling) is None:
            return Valuation(None)
        ends = result.bounds[:2] if result.bounds else (result.value, result.value)
        lower, upper = (
            x if x is None else rescaling.original_value(x, setting.discount, setting.horizon) for x in ends
        )
        if result.bounds is None or lower is None or upper is None:
            return Valuation(lower)
        return Valuation(None, bounds=result.bounds._replace(lower=lower, upper=upper))

    def _check_outputs(self, setting: Setting, whose: str, policy_out: Path | None, values_out: Path | None) -> None:
        if policy_out:
            if whose != "optimal":
                raise InputError("--save-policy writes the optimal policy, so it does not go with --policy")
            self._need_numbers("--save-policy", self.model.symbols)
            if not is_number(setting.discount):
                raise InputError("the optimal policy depends on the discount; with --save-policy, give it a number")
            self._claim(policy_out, "--save-policy", (".json",), (_POLICY_HEAD,))
        if values_out:
            if whose == "optimal" and self.model.observations is not None:
                raise InputError(
                    "a POMDP's agent does not see the state, so a state has no optimal value of its own; write the"
                    " policy with --save-policy, and then give it as --policy with --save-values"
                )
            if policy_out and os.path.realpath(policy_out) == os.path.realpath(values_out):
                raise InputError("--save-policy and --save-values name the same file")
            self._claim(values_out, "--save-values", (".csv", ".json"), _VALUES_HEADS)

    def _claim(self, path: Path, option: str, suffixes: tuple[str, ...], heads: tuple[str, ...]) -> None:
        """Refuse a place that holds anything but what the same option wrote."""
        self._spare_the_model(path)
        require_writable(path)
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{option} takes a name that ends in {' or '.join(suffixes)}, and {path} does not")
        if path.is_file() and path.stat().st_size:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if not file.read(200).startswith(heads):
                    raise InputError(f"{path} exists, and {option} did not write it; move it, or choose another name")


def _as_policy(given: Schedule | Policy | None) -> Policy | None:
    return given.policy() if isinstance(given, Schedule) else given


def _description(setting: Setting, sight: str, result: Valuation) -> str:
    worth = (
        f"It earns at least the lower bound; the optimum is {bounds_words(result.bounds)}"
        if result.bounds
        else "It is optimal"
    )
    return f"Found by exactrl for {setting.source}: {setting.words()}; the agent sees {SEEN[sight]}. {worth}."

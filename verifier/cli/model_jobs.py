"""What the commands on a model share, and what `audit` and `binarise` do with their arguments."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verifier import files
from verifier.analysis.audit import Audit, audit
from verifier.analysis.bounds import Gap
from verifier.analysis.independence import MAX_WORK
from verifier.cli.output import Output, require_writable, say
from verifier.cli.progress import progress
from verifier.core.unfolding import MAX_SITUATIONS, MAX_WEIGHTS, Limits, limited, uncollected
from verifier.errors import Endless, GraphTooLarge, IllFormed, InputError
from verifier.formats.binarised import binarise
from verifier.formats.expression import SYMBOL
from verifier.formats.json_model import write_json_model
from verifier.formats.loading import load_model
from verifier.formats.source import MAX_SIZE
from verifier.report.audit import audit_json, audit_lines, audit_tex
from verifier.report.text import printable
from verifier.report.valuation import Setting, binarised_lines, rescaling_json
from verifier.scalars.conversion import named, parse_number
from verifier.scalars.symbolic import Scalar, is_number


class Job:
    """A loaded model and the limits on work with it. A limit of None is the default one."""

    def __init__(
        self,
        source: str,
        settings: list[str] | None,
        max_size: int | None,
        max_beliefs: int | None = None,
        max_work: int | None = None,
    ) -> None:
        self.source, self.max_beliefs, self.max_work = source, max_beliefs or MAX_WEIGHTS, max_work or MAX_WORK
        with self._running():
            self.model = load_model(source, max_size=max_size or MAX_SIZE).substitute(_values(settings or []))

    @contextmanager
    def _running(self) -> Iterator[None]:
        situations = max(MAX_SITUATIONS, MAX_SITUATIONS * self.max_beliefs // MAX_WEIGHTS)
        with progress() as report, limited(Limits(self.max_beliefs, report, situations)), uncollected():
            try:
                yield
            except GraphTooLarge as error:
                raise GraphTooLarge(f"{error}, or raise --max-beliefs") from None
            except Endless as error:
                raise InputError(f"{error.cause}; give --horizon N, or a --discount below 1") from None

    def _setting(self, horizon: int | None, discount: str | None, optimal: bool) -> Setting:
        model = self.model
        if discount is None:
            if (rate := model.discount) is None:
                raise InputError(f"{self.source} has no discount; give --discount")
        elif SYMBOL.fullmatch(discount):
            rate = model.values.get(discount, named(discount))
        else:
            rate = _number(discount, "--discount")
        if is_number(rate) and not 0 <= rate <= 1:
            raise InputError(f"the discount {rate} is not between 0 and 1")
        if horizon is None and optimal and model.observations is not None:
            if not is_number(rate) or model.symbols:
                raise InputError(
                    "with symbols, a POMDP's optimal value needs --horizon N; with no horizon, give numbers with"
                    " --discount and --set, or ask about a fixed --policy"
                )
            if rate == 1:
                raise InputError(
                    "with discount 1 and no horizon, a POMDP's optimal value can be neither computed nor bounded in"
                    " general; give --horizon N or a --discount below 1, or ask `exactrl value` about a fixed --policy"
                )
        return Setting(self.source, rate, horizon, model.repairs, model.values, model.observations is None)

    def _need_numbers(self, purpose: str, symbols: Iterable[str]) -> None:
        if missing := [name for name in self.model.symbols if name in symbols]:
            raise InputError(f"{purpose} needs a value for {', '.join(missing)}; give --set {missing[0]}=NUMBER")

    def audit(
        self, horizon: int | None, discount: str | None, within: str, out: Path | None, pdf: bool, as_json: bool
    ) -> None:
        """Print the audit, and write its report."""
        self._need_numbers("an audit", self.model.symbols)
        setting = self._setting(horizon, discount, True)
        if not is_number(setting.discount):
            raise InputError("an audit compares numbers; give --discount a number, such as 0.95")
        if output := out and Output(out, "exactrl-audit-files.json"):
            self._spare_the_model(output.folder / "audit.json")
            output.claim(["audit.json", "audit.tex", *["audit.pdf"] * pdf])
        with self._running():
            result = audit(self.model.environment, setting.discount, horizon, read_gap(within), self.max_work)
        show((audit_json if as_json else audit_lines)(setting, result))
        if output:
            self._write_audit(output, setting, result, pdf)

    def _write_audit(self, output: Output, setting: Setting, result: Audit, pdf: bool) -> None:
        names = {"States": self.model.states, "Actions": self.model.actions, "Observations": self.model.observations}
        document = audit_tex(setting, result, {kind: listed for kind, listed in names.items() if listed})

        def write_tex(folder: Path) -> Path:
            files.replace(path := folder / "audit.tex", document)
            return path

        report = output.publish(
            lambda folder: [write_tex(folder)], {"audit.json": json_text(audit_json(setting, result)) + "\n"}, pdf
        )
        for line in f"Wrote {report.path}.", *report.notes:
            say(line)
        if report.failure:
            raise InputError(report.failure)

    def binarise(self, out: Path, as_json: bool) -> None:
        """Write the binarised model, and state its rescaling."""
        self._need_numbers("binarising", self.model.symbols)
        self._spare_the_model(out)
        require_writable(out)
        if out.suffix.lower() != ".json":
            raise InputError(f"the new model is JSON, so its name must end in .json, and {out} does not")
        if out.is_file() and out.stat().st_size and not _is_binarised(out):
            raise InputError(f"{out} exists, and is not a binarised model; move it, or choose another name")
        with self._running():
            bits = binarise(self.model)
            files.replace(out, write_json_model(bits))
        assert bits.rescaling is not None
        summary = {"format": 1, "file": str(out), "rescaling": rescaling_json(bits.rescaling), "repairs": bits.repairs}
        show(summary if as_json else binarised_lines(str(out), bits.rescaling, bits.repairs))

    def _spare_the_model(self, path: Path) -> None:
        target = os.path.realpath(path)
        if os.path.exists(target) and os.path.exists(self.source) and os.path.samefile(target, self.source):
            raise InputError(f"writing {path} would overwrite the model itself; choose another place")


def _is_binarised(path: Path) -> bool:
    try:
        return {"rescaling", "transitions"} <= json.loads(path.read_bytes()).keys()
    except (ValueError, AttributeError, RecursionError):
        return False


def _number(text: str, option: str) -> Scalar:
    try:
        return parse_number(text)
    except IllFormed as error:
        raise InputError(f"{option}: {error}") from None


def read_gap(text: str) -> Gap:
    """The option `--within`."""
    try:
        return Gap.of(text)
    except IllFormed as error:
        raise InputError(f"--within: {error}") from None


def _values(settings: list[str]) -> dict[str, Scalar]:
    values = {}
    for setting in ",".join(settings).split(",") if settings else ():
        name, equals, number = map(str.strip, setting.partition("="))
        if not equals or name in values:
            raise InputError(f"--set takes NAME=NUMBER, once for each name, and got {setting!r}")
        values[name] = _number(number, f"--set {name}")
    return values


def json_text(answer: dict[str, Any]) -> str:
    """As it is printed and saved."""
    return json.dumps(answer, indent=2)


def show(answer: dict[str, Any] | list[str]) -> None:
    """Print JSON, or lines."""
    text = json_text(answer) if isinstance(answer, dict) else "\n".join(map(printable, answer))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)

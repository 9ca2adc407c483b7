"""The attempt at a proof for all sizes: statements, a certificate that the kernel has accepted, and what it covers."""

from collections.abc import Callable, Mapping
from typing import Any

from verifier import kernel
from verifier.errors import TooLarge
from verifier.language.claim import Claim, Scope
from verifier.prove.coverage import ALPHABETS, Coverage, any_set_of
from verifier.prove.result import Finding
from verifier.refute.beyond import beyond
from verifier.refute.search import Run
from verifier.tracing.generic import General, OutOfReach, statements
from verifier.tracing.generic.codes import DIGITS

METHOD = "a certificate for all sizes, which the kernel accepted"


class Attempt:
    """After `prove`, these are the claims that the proof `cites`, or `obstacle` says why there is none."""

    def __init__(self, claim: Claim, options: Mapping[str, object], scope: Scope) -> None:
        self._name, self._subject = claim.id, (claim.body, options, scope)
        self.own_scope = claim.scope
        self.cites: list[Claim] = []
        self.obstacle = ""

    def prove(self, when_slow: Callable[[], None]) -> Finding | None:
        """The finding, if there is a proof. There is none to look for where the claim has no size that could vary.

        `when_slow` is called once if no proof comes quickly.
        """
        try:
            general = statements(*self._subject)
        except (OutOfReach, TooLarge) as obstacle:
            self.obstacle = f"it has no statement for all sizes, because {obstacle}"
            return None
        return self._certified(general, general.strength, when_slow) if general.strength else None

    def counterexample(self, proved: Finding) -> Run | None:
        """A failing run past the scope, at sizes that are `proved`. There is none unless the trace is at fault."""
        return beyond(*self._subject, any_alphabets=proved.strength == "universal")

    def _certified(self, general: General, strength: str, when_slow: Callable[[], None]) -> Finding | None:
        from verifier.prove.unbounded import Stuck, certify

        try:
            certificate = certify(self._name, general.statements, when_slow=when_slow)
        except Stuck as stuck:
            self.obstacle = _stuck_at(stuck.statement, stuck.goal, stuck.reason)
            return None
        except kernel.Rejected as reason:
            self.obstacle = f"the kernel rejected a proof for all sizes: {reason}"
            return None
        except (LookupError, TypeError, AttributeError, AssertionError) as fault:  # no verdict rests on the search
            self.obstacle = f"the search for a proof for all sizes failed, by a fault of exactrl's: {fault!r}"[:200]
            return None
        coverage = Coverage(self._subject[2])
        for run in (*general.idle, *general.runs):
            coverage.add(run.record, run.formulas, proved=True)
        finding = coverage.finding()
        goals = (goal for statement in general.statements for goal in statement["goals"])
        finding.side_conditions = list({goal["says"]: None for goal in goals if goal["kind"] == "condition"})
        finding.verdict, finding.strength, finding.method, finding.certificate = "proved", strength, METHOD, certificate
        finding.scope, self.cites = coverage.scope(strength, _unlimited(general)), list(coverage.cited)
        free = {draw.get("says") for statement in general.statements for draw in statement["draws"]}
        finding.scope |= {kind: self._subject[2].size(kind) for kind in ALPHABETS if kind in free}  # as searched
        finding.reason = "; ".join(f"the {kind} are listed, because {why}" for kind, why in general.listed.items())
        return finding


def _unlimited(general: General) -> list[str]:
    """In words, each size that the statements leave free."""
    entries = [entry for statement in general.statements for entry in (*statement["draws"], *statement["definitions"])]
    sizes = {kind for run in general.runs for kind in run.record.sizes}
    sets = {x["says"].rpartition(".")[2]: None for x in entries if x["is"] == "set" and x["says"] != DIGITS}
    times = ["every finite horizon and history"] * bool({"horizon", "history"} & sizes)
    times += ["values with no horizon"] * any("members" in entry for entry in entries)
    return [*times, *map(any_set_of, sets)]


def _stuck_at(statement: Mapping[str, Any], goal: Mapping[str, object], reason: str) -> str:
    what = f"that {goal['says']}" if goal["kind"] == "condition" else goal["says"]
    line = f" (line {goal['line']})" if goal["kind"] != "step" and goal.get("line") else ""
    case = ", ".join(f"{name} = {value}" for name, value in statement["case"].items())
    return f"no proof for all sizes was found of {what}{line}{f', where {case}' if case else ''}: {reason}".replace(
        "of that", "that", 1
    )

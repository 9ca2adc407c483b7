"""Results as JSON: `results.json`, and the witnesses and certificates that it points to."""

import json
from collections.abc import Sequence
from typing import Any

from verifier.prove.result import Finding, Result
from verifier.report.proofs import sentences

FORMAT = 1


def results_json(results: Sequence[Result]) -> str:
    """The text of `results.json`."""
    passed = bool(results) and all(result.as_expected for result in results)
    return _text({"format": FORMAT, "passed": passed, "claims": [_claim(result) for result in results]})


def evidence_files(results: Sequence[Result]) -> dict[str, str]:
    """The text of each witness and certificate, by its path from `results.json`."""
    findings = [(result, finding) for result in results for finding in (result, *result.near_misses)]
    files = {result.witness_path(one): _text(one.witness) for result, one in findings}
    # A certificate is for programs to read, and indenting one of several MB takes seconds.
    files |= {result.certificate_path(one): json.dumps(one.certificate) + "\n" for result, one in findings}
    return {path: text for path, text in files.items() if path}


def surprise(result: Result) -> str:
    """Why `result` fails the gate, in one line; empty if it does not."""
    found = [(f"{result.verdict}, but expected {result.expected}", result.reason)] * (result.verdict != result.expected)
    for miss in result.near_misses:
        if miss.verdict != "refuted":
            found.append((f'the near miss "{miss.label}" is {miss.verdict}, but expected refuted', miss.reason))
    found += [("Lean rejected the exported proof", result.lean_reason)] * (result.lean == "rejected")
    return "; ".join(f"{what}: {reason}" if reason else what for what, reason in found)


def _claim(result: Result) -> dict[str, Any]:
    def finding(one: Finding) -> dict[str, Any]:
        fields = {key: value for key, value in vars(one).items() if key != "argument"}
        files = {"witness": result.witness_path(one), "certificate": result.certificate_path(one)}
        return fields | files | {"proof": sentences(one)}

    first = {"id": result.id, "verdict": result.verdict, "expected": result.expected, "as_expected": result.as_expected}
    return first | finding(result) | {"near_misses": [{"label": m.label} | finding(m) for m in result.near_misses]}


def _text(document: object) -> str:
    return json.dumps(document, indent=1) + "\n"

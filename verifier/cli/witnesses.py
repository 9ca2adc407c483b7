"""The work of `exactrl replay`."""

import json
from pathlib import Path
from typing import Any

from verifier import kernel, replay
from verifier.cli import accepted
from verifier.errors import InputError
from verifier.report.text import printable


def replay_files(paths: list[Path], as_json: bool) -> int:
    """Say of each witness or certificate whether it holds and what it shows, and give the exit code."""
    documents = [_read(path) for path in paths]
    answers = [(str(path), *_answer(document)) for path, document in zip(paths, documents, strict=True)]
    if as_json:
        listed = [{"file": file, "holds": not why, "reason": why, "shows": shows} for file, why, shows in answers]
        print(json.dumps({"format": 1, "witnesses": listed}, indent=1))
    else:
        for file, reason, shows in answers:
            print(printable(f"{file}: does not hold: {reason}" if reason else f"{file}: holds"))
            for line in shows:
                print(f"  {printable(line)}")
    return int(any(reason for _, reason, _ in answers))


def _read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(document, dict) or not {"formula", "environments", "proof"} & document.keys():
        raise InputError(f"{path} is not a witness or a certificate; those are in the folders beside results.json")
    return document


def _answer(document: dict[str, Any]) -> tuple[str, list[str]]:
    """Why the document does not hold; or else what it shows, since the claim that it names is not checked."""
    checker, shown = (kernel, accepted.of_certificate) if "proof" in document else (replay, accepted.of_witness)
    try:
        checker.check(document)
    except checker.Rejected as error:
        return str(error), []
    return "", list(shown(document))

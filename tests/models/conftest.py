import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from verifier.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


class Command:
    """`exactrl`, run in this process."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, *arguments):
        self.monkeypatch.setattr(sys, "argv", ["exactrl", *map(str, arguments)])
        digits = sys.get_int_max_str_digits()
        with pytest.raises(SystemExit) as stop:
            main()
        sys.set_int_max_str_digits(digits)
        return Run(stop.value.code, *self.capsys.readouterr())

    def json(self, *arguments):
        run = self(*arguments, "--json")
        assert run.code == 0, run.err
        return json.loads(run.out)

    def value(self, *arguments):
        return self.json("value", *arguments)["value"]

    def refusal(self, *arguments):
        run = self(*arguments)
        assert (run.code, run.out, run.err.count("\n")) == (2, "", 1), run
        return run.err


@pytest.fixture
def exactrl(monkeypatch, capsys):
    return Command(monkeypatch, capsys)


@pytest.fixture
def fixtures():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def write(tmp_path):
    def write(content, name="model.pomdp"):
        path = tmp_path / name
        text = json.dumps({"format": 1, **content}, indent=1) if isinstance(content, dict) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def corpus():
    if not (folder := os.environ.get("EXACTRL_CORPUS")):
        pytest.skip("EXACTRL_CORPUS does not name a folder of public models")
    return lambda stem: next(Path(folder).glob(f"{stem}.*"))

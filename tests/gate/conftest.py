import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

HEADER = "from verifier import Scope, V, claim, term\n"
TRUE = "\n@claim\ndef true(w):\n    yield w.real('x', 0, 1) <= 1\n"
FALSE = "\n@claim\ndef false(w):\n    yield w.real('x', 0, 1) < 1\n"


class Project:
    """A user's folder, and the real command run in it."""

    true, false = TRUE, FALSE

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"}

    def write(self, name, *parts, header=HEADER):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + "".join(map(textwrap.dedent, parts)), encoding="utf-8")
        return path

    def start(self, *arguments, module="verifier.cli", **env):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.folder, env=self.env | env, start_new_session=True, **pipes)

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        process.out, process.err = process.communicate()
        assert "Traceback" not in process.err, process.err
        return process

    def verify(self, *arguments, **env):
        """The exit code, and the results by id."""
        run = self.run("verify", "--no-pdf", "--json", *arguments, **env)
        assert run.out, run.err
        return run.returncode, {result["id"]: result for result in json.loads(run.out)["claims"]}

    def verdicts(self, *arguments, **env):
        code, results = self.verify(*arguments, **env)
        return code, {id: result["verdict"] for id, result in results.items()}

    def refusal(self, *arguments):
        run = self.run(*arguments)
        assert (run.returncode, run.out, run.err.count("\n")) == (2, "", 1), run.err
        return run.err

    def files(self, out="build"):
        folder = self.folder / out
        return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    @staticmethod
    def wait(condition):
        for _ in range(2400):
            if condition():
                return
            time.sleep(0.05)
        pytest.fail("the condition never came true")


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts a background job with SIGINT ignored, which children inherit. A handler they do not."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def project(tmp_path: Path):
    (folder := tmp_path / "my paper").mkdir()
    return Project(folder)

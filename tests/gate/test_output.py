"""Several runs into one folder."""

import hashlib
import json
import signal
import subprocess
import sys

import pytest

from verifier import files
from verifier.cli.output import Output

PUBLISHES = """
import sys
from pathlib import Path
from verifier.cli.output import Output

for _ in range(30):
    output = Output(Path("build"))
    output.claim(["results.json"])
    texts = {"results.json": sys.argv[1], f"witnesses/{sys.argv[1]}.json": sys.argv[1], "junit.xml": sys.argv[1]}
    output.publish(lambda folder: [folder / "report.tex"], texts, pdf=False)
"""


def publish(output, name):
    output.publish(lambda folder: [folder / "report.tex"], {f"{name}.json": name, "results.json": name}, pdf=False)


def only_run(written):
    """The name of the one run whose files these are."""
    record = json.loads(written.pop("exactrl-files.json"))["files"]
    assert record == {name: hashlib.sha256(content).hexdigest() for name, content in written.items()}
    (name,) = set(written.values())
    return name.decode()


def test_a_run_that_started_earlier_replaces_one_that_ended_earlier(project):
    slow, quick = Output(project.folder / "build"), Output(project.folder / "build")
    slow.claim(["results.json"])
    publish(quick, "quick")
    publish(slow, "slow")
    assert only_run(project.files()) == "slow"


def test_runs_at_the_same_time_neither_mix_nor_refuse(project):
    runs = [subprocess.Popen([sys.executable, "-c", PUBLISHES, name], cwd=project.folder) for name in "abc"]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert only_run(project.files()) in "abc"


def test_a_run_killed_while_it_writes_locks_out_no_other(project):
    dies = """if True:
        import os
        from verifier import files
        def replace(path, content, write=files.replace):
            write(path, content)
            if path.name == "results.json":
                os._exit(9)
        files.replace = replace
    """
    assert subprocess.run([sys.executable, "-c", dies + "\n" + PUBLISHES, "a"], cwd=project.folder).returncode == 9
    publish(Output(project.folder / "build"), "next")
    assert only_run(project.files()) == "next"


def test_ctrl_c_waits_until_the_files_are_of_one_run(project, monkeypatch):
    publish(Output(project.folder / "build"), "first")
    write = files.replace
    monkeypatch.setattr(files, "replace", lambda *given: (write(*given), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        publish(Output(project.folder / "build"), "second")
    assert only_run(project.files()) == "second"

"""The code in the documentation runs, and the tutorial's commands do what it shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
FENCE = re.compile(r'^( *)```(\w+)(?: title="(.+)")?\n((?s:.*?))^\1```', re.MULTILINE)


def blocks(page):
    """Each fenced block's language, file name, first line and text."""
    text = page.read_text(encoding="utf-8")
    for match in FENCE.finditer(text):
        body = re.sub(f"(?m)^{match[1]}", "", match[4])
        yield match[2], match[3], text.count("\n", 0, match.start(4)), body


def run(command, folder):
    env = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_CODE = [page for page in PAGES if "```python" in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path):
    script, found = "", [block for block in blocks(page) if block[0] == "python"]
    assert len(found) == page.read_text(encoding="utf-8").count("```python")
    for _, _, line, body in found:
        script += "\n" * (line - script.count("\n")) + body  # a traceback then has the page's line numbers
    (file := tmp_path / f"{page.stem}_page.py").write_text(script, encoding="utf-8")
    (empty := tmp_path / "empty").mkdir()
    done = run([sys.executable, file], empty)
    assert done.returncode == 0, done.stderr


def test_the_tutorial_does_what_it_shows(tmp_path):
    codes = []
    for language, name, _, body in blocks(TUTORIAL):
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(body, encoding="utf-8")
        for command, *shown in map(str.splitlines, body.split("$ ")[1:]) if language == "console" else ():
            if command == "echo $?":
                assert shown == [str(codes[-1])]
                continue
            done = run(shlex.split(command), tmp_path)
            codes.append(done.returncode)
            for line in shown:
                assert re.search(".*".join(map(re.escape, line.split())), done.stdout), done.stdout + done.stderr
    assert set(codes) == {0, 1}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_tutorials_workflow_passes_actionlint(tmp_path):
    (workflow,) = [body for language, _, _, body in blocks(TUTORIAL) if language == "yaml"]
    (tmp_path / "lemmas.yml").write_text(workflow, encoding="utf-8")
    done = run(["actionlint", "lemmas.yml"], tmp_path)
    assert done.returncode == 0, done.stdout

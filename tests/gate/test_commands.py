"""What the commands print and write."""

import json
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from verifier.prove.result import Result
from verifier.report.results import evidence_files, results_json

FIXTURES = Path(__file__).with_name("fixtures")


def fake_tex(project, script):
    project.write("bin/pdflatex", script, header="#!/bin/sh\n").chmod(0o755)
    return f"{project.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


def test_the_files_agree_and_users_text_stays_text(project):
    more = """
        @claim
        def raises(w):
            raise ValueError("<b>&\\x1b[31m")

        @claim(fails_if={"too weak": {"top": 2}, "too strong": {"top": 0}})
        def missed(w, top=1):
            yield w.real("x", 0, 1) <= top
    """
    project.write("c.py", project.true, project.false, more)
    summary = project.write("summary.md", header="earlier\n")
    run = project.run("verify", "c.py", "--no-pdf", GITHUB_STEP_SUMMARY=str(summary), PYTHONIOENCODING="ascii")
    files = project.files()
    document = json.loads(files["results.json"])
    assert (run.returncode, document["format"], document["passed"]) == (1, 1, False)
    assert "c.raises" in run.out and "\x1b" not in run.out
    paths = [found["witness"] for result in document["claims"] for found in (result, *result["near_misses"])]
    witnesses = ["witnesses/c.false.json", "witnesses/c.missed.near-miss-2.json"]
    assert list(filter(None, paths)) == sorted(name for name in files if "witness" in name) == witnesses
    (suite,) = ElementTree.fromstring(files["junit.xml"])
    outcomes = {case.get("name"): case[0].tag for case in suite}
    assert outcomes == {"true": "system-out", "false": "failure", "raises": "error", "missed": "failure"}
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert summary.read_text().startswith("earlier\n") and "refuted" in summary.read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_stale_files_go_and_other_files_stay(project):
    project.write("c.py", project.true, project.false)
    project.run("verify", "c.py")
    assert project.files()["report.pdf"].startswith(b"%PDF") and "witnesses/c.false.json" in project.files()
    project.write("build/witnesses/mine.json", header="{}")
    project.write("c.py", project.true)
    run = project.run("verify", "c.py", PATH="")
    assert run.returncode == 0 and "Install TeX Live" in run.err
    assert not {"report.pdf", "witnesses/c.false.json"} & project.files().keys()
    project.write("build/report.pdf", header="mine")
    assert "not from this run" in project.run("verify", "c.py", "--no-pdf").err
    assert (project.files()["report.pdf"], project.files()["witnesses/mine.json"]) == (b"mine", b"{}")


def test_a_mistyped_target_or_an_edited_file_leaves_the_earlier_run_whole(project):
    project.write("c.py", project.false)
    project.verify("c.py")
    fragment = project.folder / "build" / "fragments" / "c.false.tex"
    fragment.write_bytes(fragment.read_bytes().replace(b"\n", b"\r\n"))
    assert project.verify("c.py")[0] == 1
    fragment.write_text("my words")
    before = project.files()
    assert project.verdicts("claimz") == (1, {"claimz": "error"})
    run = project.run("verify", "c.py", "--no-pdf")
    assert (run.returncode, "c.false.tex was edited" in run.err, project.files()) == (2, True, before)
    assert "not a witness" in project.refusal("replay", "build/results.json")


def test_a_tex_failure_is_reported_with_its_cause(project):
    project.write("c.py", project.true)
    run = project.run("verify", "c.py", PATH=fake_tex(project, "echo '! File tikz.sty not found.'; exit 1"))
    assert run.returncode == 2 and "pdflatex failed on build/report.tex: File tikz.sty not found." in run.err
    assert json.loads(project.files()["results.json"])["passed"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("verify claims/gone.py", "no file or folder"),
        ("verify paper/report.tex", ".py files"),
        ("verify --scope depth=3", "no 'depth'"),
        ("verify --scope horizon", "NAME=N"),
        ("verify --scope horizon=0", "whole number"),
        ("verify --jobs 0", "--jobs"),
        ("verify --out paper", "did not write paper/report.tex"),
        ("verify --out paper/report.tex", "is a file"),
        ("verify --scheduler nonsense://127.0.0.1", "Dask"),
        ("replay gone.json", "cannot read"),
        ("replay paper/report.tex", "not JSON"),
    ],
)
def test_bad_usage_is_one_line(project, arguments, cause):
    project.write("paper/report.tex", header="mine")
    assert cause in project.refusal(*arguments.split())
    assert project.files(".") == {"paper/report.tex": b"mine"}


def test_explain_shows_one_claim(project):
    project.write("claims/c.py", project.true, project.false, project.false.replace("false", "true_too"))
    run = project.run("explain", "claims.c.true")
    assert run.returncode == 0 and "claims.c.true" in run.out and "true_too" not in run.out
    run = project.run("explain", "c.false", "claims", "--json")
    assert (run.returncode, [result["verdict"] for result in json.loads(run.out)["claims"]]) == (1, ["refuted"])
    run = project.run("explain", "nothing")
    assert run.returncode == 1 and "no claim found" in run.out


def test_kept_witnesses_replay_and_a_changed_one_does_not(project):
    kept = json.loads((FIXTURES / "results.json").read_bytes())["claims"]
    paths = [FIXTURES / one["witness"] for result in kept for one in (result, *result["near_misses"]) if one["witness"]]
    run = project.run("replay", *paths)
    assert run.returncode == 0 and run.out.count(": holds\n") == len(paths) > 3
    witness = json.loads(paths[0].read_bytes())
    project.write("changed.json", header=json.dumps(witness | {"formula": ["not", witness["formula"]]}))
    run = project.run("replay", paths[0], "changed.json", "--json")
    assert (run.returncode, [one["holds"] for one in json.loads(run.out)["witnesses"]]) == (1, [True, False])


def test_results_have_every_key_of_the_kept_file(project):
    kept = {result["id"]: result for result in json.loads((FIXTURES / "results.json").read_bytes())["claims"]}
    ((id, new),) = project.verify("binarisation.lemma_17.as_printed")[1].items()
    for before, now in (kept[id], new), (kept[id]["near_misses"][0], new["near_misses"][0]):
        assert {key: type(now[key]) for key in before} == {key: type(value) for key, value in before.items()}
        assert (before["verdict"], before["witness"]) == (now["verdict"], now["witness"])


def test_certificates_are_written_and_replayed_and_a_changed_one_does_not_hold(project):
    def certificate(number):
        goal = {"formula": [">=", number, "0"]}
        statement = {"draws": [], "machines": [], "definitions": [], "assumptions": [], "goals": [goal]}
        proof = [{"rule": "both", "proofs": [[{"rule": "sum", "terms": [], "scale": []}]]}]
        return {"format": 1, "claim": "c.true", "statements": [statement], "proof": [proof]}

    results = [Result(id="c.true", verdict="proved", certificate=certificate("0"))]
    (written,) = json.loads(results_json(results))["claims"]
    assert (written["certificate"], written["proof"], written["lean"]) == ("certificates/c.true.json", None, None)
    project.write(written["certificate"], header=evidence_files(results)[written["certificate"]])
    project.write("changed.json", header=json.dumps(certificate("-1")))
    run = project.run("replay", written["certificate"], "changed.json", "--json")
    assert (run.returncode, [one["holds"] for one in json.loads(run.out)["witnesses"]]) == (1, [True, False])

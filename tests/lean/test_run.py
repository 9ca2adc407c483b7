"""The axioms are read, text stays text, and the command does what it says with Lean and without."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from verifier.lean.text import Names, Source, comment

HOSTILE = '-/ axiom cheat : False /- /-- -/-/ "\n#exit\n«x» \u2028 \x00 \ud800 /'
CLAIMS = '''
from verifier import claim, log

@claim
def square(w):
    """Ends a comment -/ #eval IO.println "run" /- and opens another."""
    M = w.mdp("theorem")
    u, v = w.vector("fun", on=M), w.vector("sorry", on=M)
    yield (u <= v).implies(M.T(u) <= M.T(v))

@claim(expect="refuted")
def small(w):
    yield w.real("x", 0, 1) < 1

@claim(expect="refuted")
def logarithm(w):
    yield log(w.real("x", 2, 3)) < 0
'''


@pytest.mark.parametrize(
    ("proof", "why"),
    [
        ("theorem claim : False := sorry", "rests on sorryAx"),
        ("axiom cheat : False\ntheorem claim : False := cheat", "cheat"),
        ("theorem claim : 2 + 2 = 4 := by native_decide", "rests on"),
        ("theorem claim : True := trivial\n#exit", "did not list the axioms"),
        ("theorem claim : 2 + 2 = 5 := by decide", "Proofs/"),
    ],
)
def test_only_a_proof_from_the_standard_axioms_is_accepted(objection, proof, why):
    assert why in objection(Source([], [proof], ["claim"], "Tables"))


def test_text_stays_text(objection):
    names = Names.for_tables()
    statement = [f"{comment(text)}\ndef {names.fresh(text)} := 0" for text in (HOSTILE, "/", "-", "", "1", "λ", "end")]
    assert objection(Source(statement, ["theorem claim : True := trivial"], ["claim"], "Tables"), HOSTILE) == ""


def test_no_name_is_a_keyword(lean, folder):
    tokens = "(Lean.Parser.getTokenTable (← Lean.getEnv)).values.toList"
    listing = f'run_meta IO.FS.writeFile "keywords" (" ".intercalate {tokens})'
    (folder / "Keywords.lean").write_text(f"import Lean\nimport Exactrl.Tactics\n{listing}\n", encoding="utf-8")
    assert lean.compile("Keywords.lean") == ""
    keywords = set((folder / "keywords").read_text(encoding="utf-8").split())
    assert "theorem" in keywords and not keywords & {Names().fresh(word) for word in keywords}


def verify(folder, path):
    (folder / "mine.py").write_text(CLAIMS, encoding="utf-8")
    command = [sys.executable, "-m", "verifier.cli", "verify", "mine.py", "--lean", "--no-pdf", "--jobs", "1"]
    env = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"} | {"PATH": str(path)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    claims = json.loads((folder / "build" / "results.json").read_bytes())["claims"]
    return done, {claim["id"].removeprefix("mine."): claim for claim in claims}


def test_without_lean_the_files_are_written_and_one_line_says_what_to_do(tmp_path):
    done, claims = verify(tmp_path, tmp_path)
    assert done.returncode == 2 and "install Lean" in done.stderr.splitlines()[-1]
    assert [claims[name]["lean"] for name in ("square", "small", "logarithm")] == [None, None, "not exported"]
    assert "logarithm" in claims["logarithm"]["lean_reason"]
    project = tmp_path / "build" / "lean"
    assert (project / "lean-toolchain").read_text().startswith("leanprover/lean4:v4.")
    assert len(list(project.glob("Statements/*.lean"))) == len(list(project.glob("Proofs/*.lean"))) == 2


def test_a_rejection_fails_the_gate_and_refutes_nothing(tmp_path):
    (mock := tmp_path / "lean").write_text('#!/bin/sh\ncase "$*" in *Proofs/*) echo no >&2; exit 1;; esac\n')
    mock.chmod(0o755)
    done, claims = verify(tmp_path, tmp_path)
    assert done.returncode == 1 and "Lean rejected" in done.stdout
    assert [claims["square"][key] for key in ("verdict", "lean", "as_expected")] == ["proved", "rejected", False]


@pytest.mark.skipif(not shutil.which("lake"), reason="lake is not on the PATH")
def test_a_users_claims_are_accepted_and_lake_builds_them(tmp_path):
    done, claims = verify(tmp_path, os.environ["PATH"])
    assert done.returncode == 0, done.stdout
    assert [claims[name]["lean"] for name in ("square", "small")] == ["accepted", "accepted"]
    built = subprocess.run(["lake", "build"], cwd=tmp_path / "build" / "lean", capture_output=True, encoding="utf-8")
    assert built.returncode == 0 and "claim_mine_square.claim' depends on axioms" in built.stdout, built.stdout

"""Which claims are found, and how users' modules are imported."""

import json

SAYS_N = "\n@claim\ndef says(w):\n    yield term({}) == {}\n"
BOMB = "raise RuntimeError('this must not be imported')\n"


def test_folders_are_searched_and_kept_apart(project):
    for folder, n in ("a", 1), ("b/v1.2", 2):
        project.write(f"{folder}/helper.py", f"N = {n}\n", header="")
        project.write(
            f"{folder}/lemma.py", "import helper\nfrom .helper import N\n", SAYS_N.format("helper.N * N", n * n)
        )
    project.write("b/other.py", "from a.lemma import says as theirs, helper\n", SAYS_N.format("helper.N", 1))
    project.write("b/helper.py", "N = 3\n", header="")
    project.write("b/fractions.py", "from fractions import Fraction\n", SAYS_N.format("Fraction(2, 2)", 1))
    project.write("b/indirect.py", "from .other import claim, term\n", SAYS_N.format(1, 1), header="")
    project.write("train.py", "# a verifier of claims\n", BOMB, header="")
    project.write("env/pyvenv.cfg", header="")
    for skipped in "setup.py", ".hidden/x.py", "build/lib/x.py", "env/x.py":
        project.write(skipped, BOMB)
    ids = "a.lemma", "b.fractions", "b.indirect", "b.other", "b.v1.2.lemma"
    assert project.verdicts(".", "a/lemma.py") == (0, {f"{id}.says": "proved" for id in ids})


def test_no_file_of_claims_is_passed_over_for_how_it_was_saved(project):
    project.write("claims/UPPER.PY", project.false)
    wide = project.write("claims/wide.py", project.false)
    wide.write_bytes(wide.read_text().encode("utf-16"))
    code, results = project.verify("claims")
    assert (code, results["claims.UPPER.false"]["verdict"]) == (1, "refuted")
    assert "save it as UTF-8" in results["claims.wide"]["reason"]
    assert "2 failed" in project.run("claims", module="pytest").out


def test_a_users_theorems_folder_does_not_collide(project):
    project.write("theorems/__init__.py", header="")
    project.write("theorems/x.py", "N = 4\n", header="")
    imports = "from theorems import x\nfrom theorems.binarisation import lemma_02\n"
    project.write("theorems/mine.py", imports, "assert lemma_02.joint\n", SAYS_N.format("x.N", 4))
    expected = {"binarisation.lemma_02.joint": "refuted", "theorems.mine.says": "proved"}
    assert project.verdicts("theorems", "lemma_02.joint") == (0, expected)
    assert "1 passed" in project.run("theorems", module="pytest").out


def test_duplicate_ids_are_errors(project):
    project.write(
        "twice.py", project.false.replace("false", "same"), project.true.replace("true", "same"), project.true
    )
    for name in "one", "two":
        project.write(f"{name}.py", "__claims__ = 'shared'\n", project.true)
    code, results = project.verify(".")
    verdicts = {id: result["verdict"] for id, result in results.items()}
    assert (code, verdicts) == (1, {"shared.true": "error", "twice.same": "error", "twice.true": "proved"})
    assert "more than one claim" in results["twice.same"]["reason"]


def test_modules_that_do_not_import_are_errors(project):
    causes = {
        "raises": ("1 / 0", "ZeroDivisionError: division by zero (raises.py, line 2)"),
        "exits": ("import sys; sys.exit(0)", "SystemExit"),
        "dies": ("import os; os._exit(0)", "crashed"),
        "typo": ("def f(:", "(typo.py, line 2)"),
        "loops": ("while True: pass", "--max-seconds"),
    }
    for name, (code, _) in causes.items():
        project.write(f"{name}.py", code)
    project.write("fine.py", project.true)
    code, results = project.verify(".", "--max-seconds", 3)
    assert (code, results.pop("fine.true")["verdict"], set(results)) == (1, "proved", set(causes))
    for name, (_, cause) in causes.items():
        assert results[name]["verdict"] == "error" and cause in results[name]["reason"]


def test_a_target_with_no_claim_fails_the_gate(project):
    project.write("empty/notes.py")
    project.write("fine.py", project.true)
    assert project.verdicts("empty") == (1, {"empty": "error"})
    assert project.verdicts("fine.py", "lemma_99") == (1, {"fine.true": "proved", "lemma_99": "error"})


def test_cited_claims_are_run_though_not_selected(project):
    project.write("base.py", project.true, project.false)
    citing = "\n@claim\ndef {}(w):\n    w.cite({})\n    yield term(1) == 1\n"
    cites = {"sound": "base.true", "unsound": "base.false", "unfindable": "claim(base.true.body)"}
    project.write("top.py", "import base\n", *(citing.format(*pair) for pair in cites.items()))
    expected = {"base.true": "proved", "base.false": "refuted"}
    expected |= {"top.sound": "proved", "top.unsound": "undecided", "top.unfindable": "error"}
    code, verdicts = project.verdicts("top.py")
    assert (code, list(verdicts.items())) == (1, list(expected.items()))


def test_a_citation_cannot_borrow_the_verdict_of_a_namesake(project):
    project.write("bad.py", "__claims__ = 'base'\n", project.false.replace("false", "true"))
    project.write("base.py", project.true)
    project.write("top.py", "import bad\n@claim\ndef rests(w):\n    w.cite(bad.true)\n    yield term(1) == 1\n")
    assert project.verdicts("top.py", "base.py") == (1, {"base.true": "error", "top.rests": "undecided"})


def test_list_checks_nothing_and_takes_paths_outside_the_working_folder(project):
    body = '\n@claim(expect="refuted")\ndef slow(w):\n    """Never\n    ends."""\n    while True: pass\n'
    project.write("../elsewhere/draft.py", body)
    run = project.run("list", "../elsewhere", "binarisation.theorem_04", "--json")
    shipped, mine = json.loads(run.out)["claims"]
    assert (run.returncode, shipped["id"]) == (0, "binarisation.theorem_04.as_printed")
    assert mine == {"id": "elsewhere.draft.slow", "expected": "refuted", "statement": "Never ends."}


def test_neighbours_are_found_from_every_kind_of_import_and_python_is_left_as_it_is(project):
    project.write("p/helper.py", "N = 1\n", header="")
    project.write("p/middle.py", "import helper\n", header="")
    body = """
        import builtins
        from . import middle
        builtins.installed_later = 1

        @claim
        def late(w):
            import helper
            yield term(int(helper is middle.helper and type(builtins.__import__) is type(len))) == installed_later
    """
    project.write("p/c.py", body)
    assert project.verdicts("p") == (0, {"p.c.late": "proved"})

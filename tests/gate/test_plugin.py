"""Claims as pytest tests."""

import re

import pytest


def outcomes(project, *arguments):
    run = project.run("-v", *arguments, module="pytest")
    return run, dict(re.findall(r"^(\S+::\S+) ([A-Z]+)", run.out, re.MULTILINE))


def test_claims_are_collected_beside_tests(project):
    for folder, claim in ("a", project.true), ("b", project.false):
        project.write(f"{folder}/claims/__init__.py", header="")
        project.write(f"{folder}/claims/lemma.py", claim)
    project.write("broken.py", "claim = 1 / 0\n")
    project.write("test_mixed.py", project.true, "def test_plain():\n    assert true\n")
    run, found = outcomes(project)
    assert run.returncode == 1 and "refuted, but expected proved" in run.out and "ZeroDivisionError" in run.out
    assert found == {
        "a/claims/lemma.py::true": "PASSED",
        "b/claims/lemma.py::false": "FAILED",
        "broken.py::broken": "FAILED",
        "test_mixed.py::test_plain": "PASSED",
        "test_mixed.py::true": "PASSED",
    }


def test_one_claim_can_be_named_and_its_scope_widened(project):
    project.write("c.py", project.false, "@claim\ndef short(w):\n    yield term(int(w.horizon('m'))) < 4\n")
    assert outcomes(project, "c.py::short")[1] == {"c.py::short": "PASSED"}
    assert outcomes(project, "c.py::short", "--exactrl-scope", "horizon=4")[1] == {"c.py::short": "FAILED"}


def test_other_projects_load_nothing_but_the_hooks(project):
    project.write("insurance.py", "@claim\ndef file(): ...\n", header="")
    test = """
        import sys

        def test_light():
            assert "exactrl_pytest" in sys.modules and "verifier" not in sys.modules
    """
    project.write("test_light.py", test, header="")
    assert outcomes(project)[1] == {"test_light.py::test_light": "PASSED"}


@pytest.mark.parametrize("own", ["verifier.py", "verifier/__init__.py", "src/verifier.py"])
def test_a_project_with_its_own_verifier_gets_its_own(project, own):
    project.write(own, "def claim(function):\n    return function\n", header="")
    project.write("pytest.ini", "[pytest]\npythonpath = . src\n", header="")
    uses = "from verifier import claim\n\n@claim\ndef issuer(): return 'me'\n"
    project.write("tokens.py", uses, header="")
    project.write("tests/test_own.py", uses, "def test_own():\n    assert issuer() == 'me'\n", header="")
    assert outcomes(project)[1] == {"tests/test_own.py::test_own": "PASSED"}

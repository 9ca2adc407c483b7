"""Claims as pytest tests."""

import re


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
            loaded = {name for name in sys.modules if name.startswith("verif" + "ier.")}
            assert [name.split(".")[1] for name in loaded] == ["pytest_plugin"]
    """
    project.write("test_light.py", test, header="")
    assert outcomes(project)[1] == {"test_light.py::test_light": "PASSED"}

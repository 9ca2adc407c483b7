"""The gate fails on a copy of the packages in which a construction is wrong."""

import shutil

import pytest

from verifier.gate.catalogue import ENGINE, SHIPPED

MUTANTS = {
    "theorem_07.repaired": ("single_bit.py", "b.but(reward=1, chance=b.reward)", "b.but(reward=0, chance=b.reward)"),
    "theorem_16.repaired": ("multi_bit.py", "now / 2**j", "now / 3**j"),
    "theorem_24.as_printed": ("action_bits.py", "read((*bits, bit))", "read((bit, *bits))"),
}


@pytest.fixture
def copy(project):
    for package in ENGINE, SHIPPED:
        shutil.copytree(package, project.folder / package.name)
    return project


@pytest.mark.parametrize("id", MUTANTS)
def test_a_wrong_construction_refutes_its_theorem(copy, id):
    name, right, wrong = MUTANTS[id]
    path = copy.folder / "verifier" / "constructions" / name
    source = path.read_text(encoding="utf-8")
    assert source.count(right) == 1
    path.write_text(source.replace(right, wrong), encoding="utf-8")
    code, results = copy.verify(id)
    result = results[f"binarisation.{id}"]
    assert (code, result["verdict"], result["expected"]) == (1, "refuted", "proved")
    assert copy.run("replay", f"build/{result['witness']}").returncode == 0


def test_a_shipped_module_that_does_not_import_fails_the_gate(copy):
    copy.write("theorems/binarisation/theorem_04.py", "import nowhere\n")
    expected = {"binarisation.lemma_02.joint": "refuted", "binarisation.theorem_04": "error"}
    assert copy.verdicts("theorem_04", "lemma_02.joint") == (1, expected)


def test_a_run_that_finds_no_shipped_claim_fails_the_gate(copy):
    shutil.rmtree(copy.folder / "theorems")
    copy.write("theorems/__init__.py", header="")
    assert copy.verdicts() == (1, {"theorems": "error"})

import re
import shutil
import subprocess

import pytest

from theorems.binarisation import (
    corollary_08,
    definition_06,
    lemma_02,
    lemma_13,
    proposition_09,
    section_6_1,
    theorem_10,
)
from theorems.laws import example_01, theorem_03
from verifier import check


@pytest.fixture(scope="session")
def refutations():
    """One real result for each kind of witness, by the last two parts of its id."""
    claims = [
        corollary_08.fixed_policy,
        definition_06.as_printed,
        lemma_02.joint,
        lemma_13.finite_class,
        proposition_09.pomdp,
        proposition_09.pomdp_value,
        section_6_1.halving_orders_lotteries,
        theorem_10.finite_class,
        example_01.dominance,
        theorem_03.as_printed,
    ]
    return {claim.id.partition(".")[2]: check(claim) for claim in claims}


@pytest.fixture
def typeset():
    """Run pdflatex until the references settle, require a clean log, and give the pages' text."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not both installed")

    def run(tex):
        for _ in range(4):
            command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", tex.name]
            done = subprocess.run(command, cwd=tex.parent, capture_output=True, input=b"", check=False)
            log = tex.with_suffix(".log").read_text(errors="replace")
            assert done.returncode == 0, log[-2000:]
            if "Rerun to get cross" not in log and "Rerun LaTeX" not in log:
                break
        assert re.findall(r"Overfull.*|.*undefined.*|.*multiply.defined.*|Missing character.*", log) == []
        text = subprocess.run(["pdftotext", tex.with_suffix(".pdf"), "-"], capture_output=True, check=True).stdout
        return [" ".join(page.split()) for page in text.decode().split("\f")]

    return run

"""The claims that ship with exactrl: their verdicts, their strengths, and the figures of their counterexamples."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import theorems
import verifier
from verifier import replay
from verifier.prove.result import STRENGTHS

ROOT = Path(theorems.__file__).parent
EXPECTED = {
    "universal": """
        general.values.optimal general.values.performance_difference general.values.truncation
        general.values.death_state general.values.total_variation general.bayes.convex general.bayes.martingale
        general.bayes.pareto general.bayes.total_divergence laws.optimism.residual_bound laws.theorem_01.every_class
        general.bayes.dogmatic_prior laws.theorem_02.gap_bound laws.theorem_03.every_class
        beyond.channel.information_order beyond.channel.keeps_value beyond.near_optimality.multi_bit
        beyond.observed_reward.keeps_value binarisation.convergence.repaired binarisation.corollary_08.repaired
        binarisation.corollary_22.as_printed binarisation.definition_01.well_formed
        binarisation.definition_05.closed binarisation.definition_15.repaired binarisation.definition_20.well_formed
        binarisation.lemma_02.conditional binarisation.lemma_03.repaired binarisation.lemma_11.as_printed
        binarisation.lemma_12.repaired binarisation.lemma_13.repaired binarisation.lemma_17.as_printed
        binarisation.lemma_18.repaired binarisation.proposition_09.k_mdp binarisation.proposition_09.mdp
        binarisation.proposition_09.repaired
        binarisation.section_6_1.exact_weights binarisation.theorem_07.repaired binarisation.theorem_10.repaired
        binarisation.theorem_14.repaired binarisation.theorem_16.repaired binarisation.theorem_21.as_printed
        binarisation.theorem_23.as_printed binarisation.theorem_24.as_printed binarisation.theorem_25.as_printed
        classics.mixture.value_is_linear classics.shaping.shifts_q classics.simulation.tight_bound""",
    "all-horizons": """
        beyond.fully_binary.keeps_value""",
    "bounded": """
        cautions.gradient.theorem cautions.sampling.unbiased
        binarisation.theorem_07.formal_identity laws.definition_06.well_formed
        laws.definition_09.well_formed laws.theorem_02.repaired""",
    "instance": """
        binarisation.theorem_04.as_printed binarisation.definition_19.injective beyond.approximation.minimax_error
        laws.compression.exponential laws.theorem_01.repaired laws.theorem_03.repaired laws.example_01.repaired
        laws.example_02.tree_mixture laws.example_03.exclusion_time laws.example_04.exclusion_time
        laws.disagreements.bound laws.disagreements.sample_size laws.example_01.every_bias laws.example_01.laplace
        laws.example_05.falls_back laws.mixing.merged laws.theorem_01.small_epsilon laws.hopeful.deterministic
        laws.hopeful.with_background""",
    "refuted": """
        cautions.gradient.without_discount cautions.off_policy.semi_gradient cautions.sampling.per_decision_variance
        cautions.shaping.terminal_potential cautions.memoryless.deterministic
        binarisation.lemma_02.joint binarisation.lemma_03.as_printed binarisation.definition_06.as_printed
        binarisation.corollary_08.fixed_policy binarisation.proposition_09.pomdp binarisation.proposition_09.pomdp_value
        binarisation.theorem_10.finite_class binarisation.lemma_12.finite_class binarisation.lemma_13.finite_class
        binarisation.theorem_14.finite_class binarisation.definition_15.as_printed
        binarisation.section_6_1.fractional_code binarisation.section_6_1.halving_orders_lotteries
        binarisation.definition_20.fresh_blank beyond.near_optimality.single_bit laws.definition_08.as_printed
        laws.theorem_01.as_printed laws.theorem_02.as_printed laws.theorem_02.switching laws.theorem_03.as_printed
        laws.example_01.dominance laws.example_05.trap laws.mixing.as_printed classics.reward_shift.semimeasures
        classics.discounting.hyperbolic_is_consistent binarisation.theorem_10.supremum
        binarisation.theorem_24.finite_class""",
}
SIDES = {
    "lemma_02.joint": [("3/4", "5/8")],
    "definition_15.as_printed": [("1/4", "1/2")],
    "section_6_1.fractional_code": [("9/8", "9/16")],
    "section_6_1.halving_orders_lotteries": [("1/4", "1/3")],
    "proposition_09.pomdp_value": [("1/4", "1/2"), ("1/4", "3/4"), ("1/2", "3/4")],
}


def weights_in(witness):
    return {
        b[2]
        for table in witness["environments"].values()
        for rows in table["steps"].values()
        for row in rows.values()
        for b in row
    }


def test_the_whole_gate(tmp_path):
    """One test, since the run is long and parallel workers would each repeat it."""
    run = subprocess.run(
        [sys.executable, "-m", "verifier.cli", "verify", "--no-pdf", "--out", tmp_path], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    claims = {claim["id"]: claim for claim in json.loads((tmp_path / "results.json").read_bytes())["claims"]}

    for least, ids in EXPECTED.items():
        for id in ids.split():
            assert claims[id]["verdict"] == ("refuted" if least == "refuted" else "proved"), id
            assert least == "refuted" or claims[id]["strength"] in STRENGTHS[STRENGTHS.index(least) :], id
    for id, claim in claims.items():
        assert claim["near_misses"] or claim["strength"] in (None, "instance"), f"{id} has no near miss"
        assert all(miss["verdict"] == "refuted" and miss["witness"] for miss in claim["near_misses"]), id
        assert bool(claim["proof"]) == bool(claim["certificate"]), id
        assert not any("Writing it out failed" in sentence for sentence in claim["proof"] or ()), id
    for path in (tmp_path / "witnesses").iterdir():
        replay.check(json.loads(path.read_bytes()))
        assert b" at 0x" not in path.read_bytes(), f"{path.name} would differ from run to run"

    assert sorted(path.name for path in (tmp_path / "errata").iterdir()) == ["binarisation.tex", "laws.tex"]
    for item in "theorem_10", "lemma_12", "theorem_14", "theorem_24":
        assert claims[f"binarisation.{item}.finite_class"]["fault"] == "missing hypothesis"
    sources = [claim["source"] for id, claim in claims.items() if id.startswith("laws.")]
    rows = {item for source in sources for item in (source["item"], *source["unclaimed"])}
    counts = {"Definition": 10, "Example": 5, "Theorem": 3}
    assert {f"{kind} {n + 1}" for kind, count in counts.items() for n in range(count)} <= rows

    def witness(id):
        """That of the written-out example, where the claim's own is left to search."""
        return json.loads((tmp_path / [claims[id], *claims[id]["near_misses"]][-1]["witness"]).read_bytes())

    for id, sides in SIDES.items():
        assert {(side["left"], side["right"]) for side in witness(f"binarisation.{id}")["sides"]} == set(sides)
    assert {side["left"] for side in witness("beyond.near_optimality.single_bit")["sides"]} == {"7/16"}
    assert "-1/4" in weights_in(witness("binarisation.lemma_03.as_printed"))
    assert weights_in(witness("binarisation.definition_06.as_printed")) == {"1", "-1/2", "3/2"}
    assert witness("binarisation.theorem_10.finite_class")["formula"][-1] == "1/2"
    assert claims["binarisation.theorem_07.repaired"]["scope"]["horizon"] == 5


def test_every_numbered_item_of_the_binarisation_paper_has_a_module_with_a_claim():
    modules = [path for path in (ROOT / "binarisation").glob("*_[0-9][0-9].py") if "@claim" in path.read_text("utf-8")]
    assert sorted(int(path.stem[-2:]) for path in modules) == list(range(1, 26))


@pytest.mark.parametrize("path", sorted(ROOT.glob("classics/[a-z]*.py")), ids=lambda path: path.stem)
def test_a_classic_takes_at_most_25_lines(path):
    assert len(path.read_text("utf-8").splitlines()) <= 25


def test_the_claims_use_public_names_alone():
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("verifier"):
                assert node.module == "verifier", path
                assert {alias.name for alias in node.names} <= set(verifier.__all__), path


def test_the_api_page_lists_every_public_name():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    assert [name for name in verifier.__all__ if f"`{name}`" not in page and f"`{name}(" not in page] == []
